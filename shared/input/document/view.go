package document

import (
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"

	"github.com/underlay/underlay/shared/spec"
)

// A View reads a node and reports what is wrong with it. After a problem it gives a zero value, so reading can go on.
type View struct {
	Node
	path   string
	report *Report
}

// View returns a view of n, whose problems are reported under path.
func (r *Report) View(n Node, path string) View { return View{n, path, r} }

// Fail reports a problem with the value.
func (v View) Fail(code spec.Code, message, remedy string) {
	v.report.markUnreadable(v.Pos, v.path)
	v.report.Fail(code, v.Pos, v.path, message, remedy)
}

// Warn reports something that does not stop the request.
func (v View) Warn(code spec.WarningCode, message, remedy string) {
	warning := spec.Problem{Code: spec.Code(code), Path: v.path, Message: message, Remedy: remedy}
	v.report.add(&v.report.warnings, finding{warning, v.Pos})
}

// Is reports whether the value is there, usable and of the wanted shape.
func (v View) Is(want Shape) bool {
	switch {
	case v.defect != nil:
		v.reportDefect()
	case v.Shape == want:
		return true
	case v.expanded && (v.Shape == Scalar || v.Shape == Absent && want == List):
		v.Fail(spec.CodeInvalidValue, "must be "+want.String()+", and a variable holds only a single value",
			"put a variable in each entry, as in [${VAR}]")
	case v.Shape == Scalar && want == List:
		v.Fail(spec.CodeInvalidValue, "must be a list, not a single value", "put it in brackets: ["+Quote(v.Text)+"]")
	case v.Shape != Absent:
		v.Fail(spec.CodeInvalidValue, fmt.Sprintf("must be %s, not %s", want, v.Shape),
			"check the indentation and the dashes")
	}
	return false
}

// reportDefect names an unset variable only once, however many fields use it.
func (v View) reportDefect() {
	name := v.defect.unsetVariable
	if name != "" && v.report.unsetVariables[name] {
		v.report.markUnreadable(v.Pos, v.path)
		return
	}
	if v.report.unsetVariables == nil {
		v.report.unsetVariables = map[string]bool{}
	}
	v.report.unsetVariables[name] = true
	v.Fail(spec.CodeInvalidValue, v.defect.message, v.defect.remedy)
}

// Child returns a view of a node as the field key of this value.
func (v View) Child(child Node, key string) View {
	if !printable(key) {
		key = Quote(key)
	}
	if v.path != "" {
		key = v.path + "." + key
	}
	return View{child, key, v.report}
}

// Get follows keys through mappings. A field that is left out is absent, at its parent's position.
func (v View) Get(keys ...string) View {
	for _, key := range keys {
		found := Node{Pos: v.Pos}
		if v.Is(Mapping) {
			seen := false
			for _, child := range v.Children {
				if child.Key == key && seen {
					v.Child(child, key).duplicate(found.Pos)
				} else if child.Key == key {
					found, seen = child, true
				}
			}
		}
		v = v.Child(found, key)
	}
	return v
}

func (v View) duplicate(first Position) {
	message := "appears twice"
	if first.file != nil {
		message += fmt.Sprintf("; the first is on line %d", first.line)
	}
	v.Fail(spec.CodeDuplicate, message, "keep one of the two")
}

// Copy returns a field for a native tree that gives it the same name.
func (v View) Copy(key string) Node { return v.Get(key).Node }

// Or returns v, or other if v is empty.
func (v View) Or(other View) View {
	if v.Empty() {
		return other
	}
	return v
}

// Items returns a list's entries. Like validation, it calls them by name where they have one.
func (v View) Items() []View {
	if !v.Is(List) || v.tooLong() {
		return nil
	}
	items := make([]View, len(v.Children))
	for i, child := range v.Children {
		items[i] = v.item(i)
		if child.Shape == Absent && child.defect == nil {
			items[i].Fail(spec.CodeRequired, "is an empty entry", "fill it in, or remove it")
		}
	}
	return items
}

func (v View) item(i int) View {
	child, label := v.Children[i], strconv.Itoa(i)
	if name := child.Peek("name"); name.Shape == Scalar && name.defect == nil && printable(name.Text) {
		label = name.Text
	}
	return View{child, v.path + "[" + label + "]", v.report}
}

// Fields returns a mapping's fields.
func (v View) Fields() []View {
	if !v.Is(Mapping) || v.tooLong() {
		return nil
	}
	fields := make([]View, len(v.Children))
	for i, child := range v.Children {
		fields[i] = v.Child(child, child.Key)
	}
	return fields
}

// Map returns a list of what translate makes of each entry.
func (v View) Map(translate func(View) Node) Node {
	var items []Node
	for _, item := range v.Items() {
		items = append(items, translate(item))
	}
	return v.Pos.List(items...)
}

// tooLong rejects a list or mapping that is past the limit.
func (v View) tooLong() bool {
	if len(v.Children) > MaxEntries {
		v.Fail(spec.CodeLimitExceeded, OverLimit("entries", MaxEntries), "remove some")
	}
	return len(v.Children) > MaxEntries
}

// ReadString returns a scalar's text, or "" if there is no value.
func (v View) ReadString() string {
	if !v.Is(Scalar) {
		return ""
	}
	return v.Text
}

// ReadList returns a list for a native tree. Unlike Copy, it rejects one that a variable has left empty, which
// would otherwise be dropped from the tree and read as "anyone".
func (v View) ReadList() Node {
	return v.Map(func(item View) Node {
		item.ReadRequired()
		return item.Node
	})
}

// ReadSources is ReadList for the ranges that another tool's format admits. Such tools ignore host bits, and
// take an address for the range that holds only it.
func (v View) ReadSources() Node {
	sources := v.ReadList()
	for i, source := range sources.Children {
		if parsed, err := netip.ParsePrefix(source.Text); err == nil {
			sources.Children[i] = source.WithText(parsed.Masked().String())
		} else if address, err := netip.ParseAddr(source.Text); err == nil {
			sources.Children[i] = source.WithText(netip.PrefixFrom(address, address.BitLen()).String())
		}
	}
	return sources
}

// ReadRequired is ReadString for a field that may not be left out.
func (v View) ReadRequired() string {
	if v.Empty() && !v.report.unreadable[fieldID{v.Pos, v.path}] {
		v.Fail(spec.CodeRequired, "is required", "add it")
	}
	return v.ReadString()
}

// ReadChoice returns the one of choices that the value is, whatever its case, or "" if there is no value.
func (v View) ReadChoice(choices ...string) string {
	text := v.ReadString()
	for _, choice := range choices {
		if strings.EqualFold(text, choice) {
			return choice
		}
	}
	if text != "" {
		v.Fail(spec.CodeUnsupported, Quote(text)+" is not supported", "use one of: "+strings.Join(choices, ", "))
	}
	return ""
}

// ReadInt takes only plain decimal digits: 0755 and 1e3 mean different things to different readers.
func (v View) ReadInt() int {
	if !v.Is(Scalar) {
		return 0
	}
	// Programs that hold every number as a float write 300.0.
	digits := strings.TrimSuffix(v.Text, ".0")
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil || strconv.FormatInt(n, 10) != digits {
		v.Fail(spec.CodeInvalidValue, Quote(v.Text)+" is not a whole number in range",
			"write plain digits with no leading zero, such as 24")
		return 0
	}
	return int(n)
}

// ReadFloat reads a finite number.
func (v View) ReadFloat() float64 {
	if !v.Is(Scalar) {
		return 0
	}
	n, err := strconv.ParseFloat(v.Text, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		v.Fail(spec.CodeInvalidValue, Quote(v.Text)+" is not a number", "write one such as 0.045")
		return 0
	}
	return n
}

// ReadBool also takes YAML 1.1's yes, no, on and off. No value is false.
func (v View) ReadBool() bool {
	if !v.Is(Scalar) {
		return false
	}
	switch strings.ToLower(v.Text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		v.Fail(spec.CodeInvalidValue, Quote(v.Text)+" is not true or false", "write true or false")
	}
	return false
}

// LargestCount returns the largest of some counts of machines, or nothing if none is above zero.
func LargestCount(counts ...View) Node {
	var largest Node
	most := 0
	for _, count := range counts {
		switch n := count.ReadInt(); {
		case n < 0:
			count.Fail(spec.CodeInvalidValue, "cannot be negative", "give a count of machines")
		case n > most:
			largest, most = count.Node, n
		}
	}
	return largest
}
