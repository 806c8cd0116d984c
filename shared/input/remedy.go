package input

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/input/document"
	"github.com/underlay/underlay/shared/spec"
)

// A vocabulary rewords remedies for another tool's format. Validation and the planner see only native requests, so
// their remedies name native fields, which such a file would be rejected for. The nil vocabulary changes nothing.
type vocabulary struct {
	// terms maps a native field, a field with its value, or a phrase, to what the format has for it.
	terms map[string]string
	// elsewhere says where the fields that the format lacks can be set.
	elsewhere string
	// mention matches a command, which stays as it is, or a term, or else any word or path with the value that may follow it.
	mention *regexp.Regexp
}

func newVocabulary(elsewhere string, terms ...map[string]string) *vocabulary {
	v := &vocabulary{terms: lo.Assign(terms...), elsewhere: elsewhere}
	phrases := lo.Filter(slices.Collect(maps.Keys(v.terms)), func(term string, _ int) bool {
		return strings.Contains(term, " ")
	})
	slices.SortFunc(phrases, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	patterns := lo.Map(phrases, func(phrase string, _ int) string { return regexp.QuoteMeta(phrase) })
	v.mention = regexp.MustCompile(strings.Join(append(patterns, "`[^`]*`", `[\w-]+(?:\.\w+)*(?:: )?`), "|"))
	return v
}

// reword translates a remedy's fields, and drops the alternatives that the format cannot express. If that leaves
// none, it keeps them all and says where their fields can be set.
func (v *vocabulary) reword(remedy string) string {
	if v == nil {
		return remedy
	}
	const or = ", or "
	var all, possible, lacking []string
	for alternative := range strings.SplitSeq(remedy, or) {
		text, missing := v.translate(alternative)
		all, lacking = append(all, text), append(lacking, missing...)
		if len(missing) == 0 {
			possible = append(possible, text)
		}
	}
	if len(possible) == 0 {
		return strings.Join(all, or) + " (" + strings.Join(lo.Uniq(lacking), ", ") + ": " + v.elsewhere + ")"
	}
	text := strings.Join(possible, or)
	// A list such as "a, b, or c" that has lost its end would read as steps to take in turn.
	if last := strings.LastIndex(text, ", "); len(lacking) > 0 && last >= 0 && !strings.Contains(text[last:], " or ") {
		text = text[:last] + or + text[last+len(", "):]
	}
	return text
}

func (v *vocabulary) translate(text string) (translated string, missing []string) {
	translated = v.mention.ReplaceAllStringFunc(text, func(mention string) string {
		name, hasValue := strings.CutSuffix(mention, ": ")
		if term, ok := v.terms[name]; ok {
			return term + mention[len(name):]
		}
		// A field such as name or type is an ordinary word too, unless it is given a value.
		isWord := !hasValue && name == strings.ToLower(name) && !strings.Contains(name, ".") && name != "dedicated"
		if !isWord && lo.EveryBy(strings.Split(name, "."), func(part string) bool { return nativeFields[part] }) {
			missing = append(missing, name)
		}
		return mention
	})
	return translated, missing
}

// nativeFields has the name of every field of a request, at any depth.
var nativeFields = addFieldNames(map[string]bool{}, reflect.TypeFor[spec.Cluster]())

func addFieldNames(names map[string]bool, of reflect.Type) map[string]bool {
	if of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		return addFieldNames(names, of.Elem())
	}
	if of.Kind() != reflect.Struct {
		return names
	}
	for _, field := range reflect.VisibleFields(of) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names[name] = true
			addFieldNames(names, field.Type)
		}
	}
	return names
}

// formats has the vocabulary of each cluster and pool that was translated from another format, by its position.
type formats map[document.Position]*vocabulary

func (f formats) add(v *vocabulary, tree document.Node) {
	f[tree.Pos] = v
	for _, pool := range tree.Peek("pools").Children {
		f[pool.Pos] = v
	}
}

// Remedy rewords a remedy about the field at path for the format that the field was written in. A native Pool may
// belong to a cluster of any format.
func (r Request) Remedy(path, remedy string) string {
	owner := r.tree
	if pool, _, ok := strings.Cut(path, "]"); ok && strings.HasPrefix(pool, "pools[") {
		owner = r.tree.Find(pool + "]")
	}
	return r.formats[owner.Pos].reword(remedy)
}
