// Package document parses YAML and JSON into trees whose nodes know where they were written, and reads values
// from them strictly.
//
// A [Node] is a value as written, and its methods never complain. A [View] is a node with its path, and its methods
// add what is wrong to a [Report]. The reader of a foreign format takes nodes from views and rearranges them into
// the tree of a native request. [Decode] then fills the Go types, and each problem still has its line.
package document

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Shape is the sort of value that a node holds.
type Shape uint8

// The shapes.
const (
	Absent Shape = iota // left out, or null
	Scalar
	List
	Mapping
)

func (s Shape) String() string {
	return [...]string{"nothing", "a single value", "a list", "a mapping"}[s]
}

// A Node is a value as it was written. A scalar is only ever text: the field that takes it decides what it means.
type Node struct {
	// Key is set for a field of a mapping. Pos is then the key's position.
	Key      string
	Text     string
	Children []Node
	Pos      Position
	Shape    Shape

	// unquoted marks a plain YAML scalar, and expanded one whose variables were filled in.
	unquoted, expanded bool
	// emptiedBy names the variable that left the value empty, unless it was written with a default.
	emptiedBy string
	// defect says why the value is unusable. It is reported only if the value is read.
	defect *defect
}

type defect struct {
	message, remedy string
	// unsetVariable names the variable that caused it, if one did.
	unsetVariable string
}

// Usable reports whether the value can be read. One with an unset variable, for instance, cannot.
func (n Node) Usable() bool { return n.defect == nil }

// FromVariable reports whether the value was written with a variable.
func (n Node) FromVariable() bool { return n.expanded }

// LacksVariable reports whether the value needs a variable that is not set.
func (n Node) LacksVariable() bool { return n.defect != nil && n.defect.unsetVariable != "" }

// Scalar returns a new scalar at p.
func (p Position) Scalar(text string) Node { return Node{Pos: p, Shape: Scalar, Text: text} }

// List returns a new list at p, of the items that are not empty. With none it is absent.
func (p Position) List(items ...Node) Node { return p.collection(List, items).OrAbsent() }

// Mapping returns a new mapping at p, of the fields that are not empty.
func (p Position) Mapping(fields ...Node) Node { return p.collection(Mapping, fields) }

func (p Position) collection(s Shape, children []Node) Node {
	return Node{Pos: p, Shape: s, Children: slices.DeleteFunc(slices.Clone(children), Node.Empty)}
}

// Empty reports whether the node is absent or blank text, which Kubernetes prints for a field that is not set.
func (n Node) Empty() bool {
	return n.defect == nil && (n.Shape == Absent || n.Shape == Scalar && n.Text == "")
}

// OrAbsent drops a collection that has nothing in it.
func (n Node) OrAbsent() Node {
	if len(n.Children) == 0 && n.Shape != Scalar && n.defect == nil {
		return Node{Pos: n.Pos}
	}
	return n
}

// Or returns n, or other if n is empty.
func (n Node) Or(other Node) Node {
	if n.Empty() {
		return other
	}
	return n
}

// As returns the node under another key, still at the place where it was written.
func (n Node) As(key string) Node {
	n.Key = key
	return n
}

// WithText returns a scalar with other text, unless there is none to replace.
func (n Node) WithText(text string) Node {
	if n.Shape == Scalar && n.defect == nil {
		n.Text = text
	}
	return n
}

// Field returns a mapping's field. One that is left out is absent, at the mapping's position.
func (n Node) Field(key string) (Node, bool) {
	if n.Shape == Mapping {
		for _, child := range n.Children {
			if child.Key == key {
				return child, true
			}
		}
	}
	return Node{Pos: n.Pos}, false
}

// Peek follows keys through mappings. Unlike [View.Get], it reports nothing.
func (n Node) Peek(keys ...string) Node {
	for _, key := range keys {
		n, _ = n.Field(key)
	}
	return n
}

// HasAny reports whether a mapping has any of the keys.
func (n Node) HasAny(keys ...string) bool {
	for _, key := range keys {
		if _, ok := n.Field(key); ok {
			return true
		}
	}
	return false
}

// With returns a mapping in which field is set. The original, which aliases may share, is untouched.
func (n Node) With(field Node) Node {
	n = n.Without(field.Key)
	n.Children = append(n.Children, field)
	return n
}

// Without returns a mapping that lacks the keys.
func (n Node) Without(keys ...string) Node {
	n.Children = slices.DeleteFunc(slices.Clone(n.Children), func(f Node) bool { return slices.Contains(keys, f.Key) })
	return n
}

// Find returns the node that the path of a spec.Problem names, or the nearest one around it.
func (n Node) Find(path string) Node {
	for path != "" {
		child, rest, ok := n.step(strings.TrimPrefix(path, "."))
		if !ok {
			break
		}
		n, path = child, rest
	}
	return n
}

// step follows the first part of a path: a key, or a name or an index in brackets.
func (n Node) step(path string) (child Node, rest string, ok bool) {
	inner, bracketed := strings.CutPrefix(path, "[")
	if !bracketed {
		end := strings.IndexAny(path+".", ".[")
		child, ok = n.Field(path[:end])
		return child, path[end:], ok
	}
	for _, child := range n.Children {
		name := child.Key
		if n.Shape == List {
			name = child.Peek("name").Text
		}
		if after, found := strings.CutPrefix(inner, name); found && name != "" && strings.HasPrefix(after, "]") {
			return child, after[1:], true
		}
	}
	digits, rest, _ := strings.Cut(inner, "]")
	if i, err := strconv.Atoi(digits); err == nil && n.Shape == List && i >= 0 && i < len(n.Children) {
		return n.Children[i], rest, true
	}
	return Node{}, "", false
}

// maxQuoted keeps a huge value from swelling the answer that reports it.
const maxQuoted = 200

// Quote returns a user's text for a message: quoted, and cut short if it is long.
func Quote(text string) string {
	if len(text) > maxQuoted {
		return strconv.Quote(text[:maxQuoted]) + "…"
	}
	return strconv.Quote(text)
}

// printable reports whether a name can stand in a path as it is.
func printable(name string) bool {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	return name != "" && len(name) <= maxQuoted && !strings.ContainsFunc(name, unprintable)
}
