package topology

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/input/capi/sandbox"
	"github.com/underlay/underlay/shared/input/document"
	"github.com/underlay/underlay/shared/spec"
)

// A target is a template in the use that the class makes of it, which is what a patch selects.
type target struct {
	apiVersion, kind string
	// role is its field in a selector's matchResources. A pool has a class and a name too.
	role, class, name string
	scope             scope
}

// checkPatch checks a patch's form. A slip there would keep it from being applied, and might leave the network open.
func (x *expansion) checkPatch(patch document.View, versions templateVersions) {
	patch.Only("name", "description", "enabledIf", "definitions", "external")
	infrastructure := templateRef(x.class.Get("infrastructure")).Peek("kind").Text
	for _, definition := range patch.Get("definitions").Items() {
		definition.Only("selector", "jsonPatches")
		selector := definition.Get("selector")
		selector.Only("apiVersion", "kind", "matchResources")
		kind, match := selector.Get("kind"), selector.Get("matchResources")
		match.Only("infrastructureCluster", "controlPlane", "machineDeploymentClass", "machinePoolClass")
		isForCluster := match.Get("infrastructureCluster").ReadBool()
		switch text := kind.ReadRequired(); {
		case text == infrastructure && !isForCluster:
			match.Fail(spec.CodeInvalidValue, "does not select the "+infrastructure, "set infrastructureCluster: true")
		case text != infrastructure && isForCluster:
			kind.Fail(spec.CodeInvalidValue, "is not the kind of the class's infrastructure", "write "+infrastructure)
		case len(match.Children) == 0:
			match.Fail(spec.CodeRequired, "selects nothing", "say which templates the patch is for")
		}
		versions.check(selector)
		for _, operation := range definition.Get("jsonPatches").Items() {
			operation.Only("op", "path", "value", "valueFrom")
			operation.Get("valueFrom").Only("variable", "template")
			if at := operation.Get("path"); !strings.HasPrefix(at.ReadRequired(), "/spec/") && at.Usable() {
				at.Fail(spec.CodeInvalidValue, "must start with /spec/", "a template's fields are under /spec/template/spec/")
			}
		}
	}
}

// templateVersions has, by kind, the apiVersions by which a class refers to its templates.
type templateVersions map[string]map[string]bool

// check rejects a selector whose kind the class has only in other versions, as Cluster API's webhook does.
func (v templateVersions) check(selector document.View) {
	kind, version := selector.Peek("kind").Text, selector.Get("apiVersion")
	if known := v[kind]; version.ReadString() != "" && len(known) > 0 && !known[version.Text] && !known[""] {
		version.Fail(spec.CodeInvalidValue,
			"is not the apiVersion of the class's "+document.Quote(kind)+", so the patch would select nothing",
			"write "+document.Quote(lo.Min(lo.Keys(known))))
	}
}

// sameAPIVersion lets one that is left out match any, as nothing else here needs it.
func sameAPIVersion(a, b string) bool { return a == b || a == "" || b == "" }

func (t target) isSelectedBy(selector document.View) bool {
	match := selector.Get("matchResources", t.role)
	switch {
	case selector.Peek("kind").Text != t.kind, !sameAPIVersion(selector.Peek("apiVersion").Text, t.apiVersion):
		return false
	case t.class == "":
		return match.ReadBool()
	}
	return slices.ContainsFunc(match.Get("names").Items(), func(name document.View) bool {
		matches, _ := path.Match(name.Text, t.class) // a name may start or end with *
		return matches || name.Text == t.class
	})
}

// patch returns a template's spec after the patches that bear on the network. No other patch is evaluated.
func (x *expansion) patch(template document.View, t target) document.Node {
	edited := editor{expander: x.Expander, original: template}
	for _, patch := range x.class.Get("patches").Items() {
		var operations []document.View
		for _, definition := range patch.Get("definitions").Items() {
			if t.isSelectedBy(definition.Get("selector")) {
				operations = append(operations, definition.Get("jsonPatches").Items()...)
			}
		}
		operations = slices.DeleteFunc(operations, func(op document.View) bool { return !x.bearsOnNetwork(op, t) })
		external := isExternal(patch) && !x.isSkipped(patch)
		if len(operations) == 0 && !external || !x.isEnabled(patch, t.scope) {
			continue
		}
		if external {
			patch.Get("external").Unsupported("the patch "+document.Quote(patch.Peek("name").Text)+
				" is made by a service, and could change the network",
				"if it does not, list its name in the Cluster's annotation "+spec.AnnotationSkipPatches)
		}
		for _, operation := range operations {
			if value, ok := x.value(operation, t.scope); !ok || !edited.apply(operation, value) {
				return template.Node
			}
		}
	}
	return edited.result()
}

func (x *expansion) bearsOnNetwork(operation document.View, t target) bool {
	at := operation.Peek("path").Text
	if rest, inside := strings.CutPrefix(at, "/spec/template/spec/"); inside {
		return x.Reads(t.kind, strings.Split(rest, "/"))
	}
	return (at == "/spec/template" || at == "/spec/template/spec") && x.Reads(t.kind, nil)
}

// isExternal reports whether a service makes the patch. One that only validates changes nothing.
func isExternal(patch document.View) bool {
	return patch.Peek("external").HasAny("generateExtension", "generatePatchesExtension")
}

func (x *expansion) hasExternalPatch() bool {
	return slices.ContainsFunc(x.class.Get("patches").Items(), func(patch document.View) bool {
		return patch.HasAny("external")
	})
}

func (x *expansion) isSkipped(patch document.View) bool {
	names := x.cluster.Get("metadata", "annotations", spec.AnnotationSkipPatches).ReadString()
	return slices.Contains(strings.Fields(strings.ReplaceAll(names, ",", " ")), patch.Peek("name").Text)
}

func (x *expansion) isEnabled(patch document.View, variables scope) bool {
	condition := patch.Get("enabledIf")
	if condition.Empty() {
		return true
	}
	result, _ := x.render(condition, variables)
	return result.Shape == document.Scalar && result.Value() == true
}

// value returns what an operation adds, or replaces something with.
func (x *expansion) value(operation document.View, variables scope) (value document.Node, ok bool) {
	variable, template := operation.Get("valueFrom", "variable"), operation.Get("valueFrom", "template")
	switch {
	case operation.Peek("op").Text == opRemove:
	case !template.Empty():
		return x.render(template, variables)
	case !variable.Empty():
		if value = variables.lookUp(variable.ReadString()); isUnset(value) {
			variable.Fail(spec.CodeUnknownReference, document.Quote(variable.Text)+" is not set",
				"set it in the Cluster's spec.topology.variables, give it a default, or add enabledIf to the patch")
			return value, false
		}
	case !operation.HasAny("value"):
		operation.Fail(spec.CodeRequired, "has no value", "give value or valueFrom")
		return value, false
	default:
		value = operation.Copy("value")
	}
	return value, true
}

// render runs a template. A value in the result that only one variable has gets that variable's position.
func (x *expansion) render(source document.View, variables scope) (result document.Node, ok bool) {
	template, err := x.sandbox.Parse(source.ReadString())
	if err != nil {
		failTemplate(source, err)
		return result, false
	}
	data, origins, ok := variables.dataFor(template)
	if !ok || !source.Usable() {
		return result, false
	}
	text, err := template.Run(data)
	if err != nil {
		failTemplate(source, err)
		return result, false
	}
	result, ok = source.ParseResult(text)
	return result.MapAll(func(n document.Node) document.Node {
		if at := origins[n.Text]; len(at) == 1 && n.Shape == document.Scalar {
			n.Pos = at[0]
		}
		return markGenerated(n)
	}), ok
}

func failTemplate(source document.View, err error) {
	if errors.Is(err, sandbox.ErrLimit) {
		source.Fail(spec.CodeLimitExceeded, "the template is past a limit: "+err.Error(), "simplify it")
		return
	}
	source.Fail(spec.CodeInvalidValue, "the template fails: "+document.Quote(strings.TrimPrefix(err.Error(), "template: ")),
		"correct it or its variables; it has Sprig's functions, but none that is random or looks outside the files")
}

// dataFor returns the variables that a template uses, and where each text in them is written.
// It reports false if one of them needs an environment variable that is not set.
func (s scope) dataFor(template *sandbox.Template) (data map[string]any, origins map[string][]document.Position, ok bool) {
	data, origins, ok = map[string]any{}, map[string][]document.Position{}, true
	uses := slices.Clone(template.Uses)
	if slices.ContainsFunc(uses, func(use []string) bool { return len(use) == 0 }) {
		uses = slices.Collect(slices.Chunk(s.names(), 1))
	}
	slices.SortFunc(uses, slices.Compare)
	variables := map[string]document.View{}
	for _, use := range slices.CompactFunc(uses, slices.Equal) {
		variable, known := variables[use[0]]
		if !known {
			variable = s.variable(use[0])
			if variables[use[0]] = variable; !isUnset(variable.Node) {
				data[use[0]] = variable.Value()
			}
		}
		ok = ok && variable.Usable()
		variable = variable.Get(use[1:]...)
		variable.Node = variable.MapAll(func(n document.Node) document.Node {
			if n.Text == generatedName { // it may go where the network does not depend on it
				return n.Pos.Scalar(n.Text)
			}
			if n.Shape == document.Scalar && !slices.Contains(origins[n.Text], n.Pos) && len(origins[n.Text]) < 2 {
				origins[n.Text] = append(origins[n.Text], n.Pos)
			}
			return n
		})
		ok = variable.AllUsable() && ok
	}
	return data, origins, ok
}
