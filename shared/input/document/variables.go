package document

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/drone/envsubst/v2"
	"github.com/drone/envsubst/v2/parse"
	"github.com/samber/lo"
)

// An Environment looks up variables. In a nil one, none is set.
type Environment func(string) (string, bool)

func (env Environment) lookup(name string) (string, bool) {
	if env == nil {
		return "", false
	}
	return env(name)
}

// Expand fills in the variables of a parsed tree, so that a value can never become structure.
// What cannot be filled keeps its text and becomes unusable, which matters only if the field is read.
func (env Environment) Expand(n *Node, r *Report) {
	env.expand(n)
	if hasEmptied(*n) {
		checkEmptied(n, r.View(*n, ""), "$")
	}
}

func hasEmptied(n Node) bool { return n.emptiedBy != "" || slices.ContainsFunc(n.Children, hasEmptied) }

func (env Environment) expand(n *Node) {
	for i := range n.Children {
		env.expand(&n.Children[i])
	}
	// Aliases share nodes, and a variable's own value must not be expanded on a second visit.
	if n.expanded || n.defect != nil {
		return
	}
	if strings.Contains(n.Key, "${") {
		n.expanded = true
		if n.Key, n.defect = env.fill(n.Key); n.defect != nil {
			return
		}
	}
	if n.Shape != Scalar || !strings.Contains(n.Text, "${") {
		return
	}
	n.expanded = true
	written := n.Text
	if n.Text, n.defect = env.fill(written); n.defect == nil && n.Text == "" {
		n.emptiedBy = variableWithoutDefault(written)
	}
	if n.defect != nil || !n.unquoted {
		return
	}
	// clusterctl fills variables before it parses, so there ${KEY:=""} is empty text and ${KEY:=} is nothing.
	last := len(n.Text) - 1
	if last > 0 && n.Text[0] == n.Text[last] && strings.ContainsAny(n.Text[:1], `"'`) {
		n.Text = n.Text[1:last]
	} else if n.Text == "" {
		n.Shape = Absent
	}
}

// spacedVariable is the older ${ VAR }, which clusterctl still takes. It also matches the escape $$, so that
// the brace after one is left alone.
var spacedVariable = regexp.MustCompile(`\$\$|\$\{ *\w+ *\}`)

// variableWithoutDefault names the first variable in a text that would have to be set, if there is one.
func variableWithoutDefault(written string) string {
	_, problem := Environment(nil).fill(written)
	return lo.FromPtr(problem).unsetVariable
}

func (env Environment) fill(written string) (filled string, problem *defect) {
	if len(written) > maxTemplateBytes {
		return written, &defect{
			message: "holds a variable and " + OverLimit("bytes", maxTemplateBytes), remedy: "shorten it",
		}
	}
	malformed := &defect{
		message: Quote(written) + " has a malformed variable",
		remedy:  "write ${VAR} or ${VAR:=default}; $${ is a literal ${",
	}
	// envsubst panics on some forms, such as a substring of negative length.
	defer func() {
		if recover() != nil {
			filled, problem = written, malformed
		}
	}()
	template := spacedVariable.ReplaceAllStringFunc(written, func(v string) string { return strings.ReplaceAll(v, " ", "") })
	tree, err := parse.Parse(template)
	if err != nil || !withinLimits(tree.Root, 0, false) {
		return written, malformed
	}
	if name := env.firstUnset(tree.Root); name != "" {
		problem = &defect{
			message:       "the variable " + name + " is not set",
			remedy:        fmt.Sprintf("export %s, or give it a default as in ${%[1]s:=value}", name),
			unsetVariable: name,
		}
		if _, set := env.lookup(name); set { // It is written as ${VAR:?}.
			problem.message, problem.remedy = "the variable "+name+" is empty", "give it a value"
		}
		return written, problem
	}
	filled, err = envsubst.Eval(template, func(name string) string {
		value, _ := env.lookup(name)
		return value
	})
	if err != nil {
		return written, malformed
	}
	return filled, nil
}

func hasDefault(f *parse.FuncNode) bool { return slices.Contains([]string{"=", ":=", ":-"}, f.Name) }

func parts(n parse.Node) []parse.Node {
	switch n := n.(type) {
	case *parse.ListNode:
		return n.Nodes
	case *parse.FuncNode:
		return n.Args
	}
	return nil
}

// withinLimits is false for deep nesting, and for a replacement inside a replacement, which can grow exponentially.
func withinLimits(n parse.Node, depth int, replacing bool) bool {
	if f, ok := n.(*parse.FuncNode); ok {
		if depth++; depth > maxTemplateDepth || replacing && f.Name == "//" {
			return false
		}
		replacing = replacing || f.Name == "//"
	}
	tooMuch := func(part parse.Node) bool { return !withinLimits(part, depth, replacing) }
	return !slices.ContainsFunc(parts(n), tooMuch)
}

// firstUnset names an unset variable that the result depends on. One in an unused default does not count.
func (env Environment) firstUnset(n parse.Node) string {
	if f, ok := n.(*parse.FuncNode); ok {
		value, set := env.lookup(f.Param)
		switch {
		case !set && !hasDefault(f):
			return f.Param
		case value != "" && (hasDefault(f) || f.Name == ":?"):
			return ""
		case f.Name == ":?":
			return f.Param
		}
	}
	for _, part := range parts(n) {
		if name := env.firstUnset(part); name != "" {
			return name
		}
	}
	return ""
}
