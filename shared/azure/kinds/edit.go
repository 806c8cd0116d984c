package kinds

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/underlay/underlay/shared/resource"
)

// An edit is the working state of one comparison: the desired resource, and the differences found so far.
type edit struct {
	kind resource.Kind
	task resource.Task
	id   resource.ID
	// desired is the piece's resource. It is empty when managed children are being removed from an unmanaged resource.
	desired   resource.Resource
	unmanaged bool
	creating  bool
	// recorded are the keys of the children that were managed before the write, or that an unanswered write added.
	recorded []string

	fields []resource.FieldChange
	// children are the keys of the children that are managed after the write.
	children  []string
	obstacles []*resource.Fault
	warnings  []resource.Warning
	// handovers are the children that stay for other clusters, which manage them from now on.
	handovers []resource.Handover
	// replace asks for the resource to be deleted and created again.
	replace bool
	// query is added to the URL of the PUT.
	query string
	// foresee adds to the expected result what Azure will change of its own accord. It may be nil.
	foresee func(after *resource.Observed)
	// missingFacts is a piece whose address the write needs, and which does not exist yet.
	missingFacts resource.Key

	// For a resource that is to be deleted, held names its unmanaged children, and attachedTo what still uses it.
	held, attachedTo []string
}

func newEdit(kind resource.Kind, task resource.Task) *edit {
	return &edit{
		kind: kind, task: task, id: task.Desired.ID, desired: task.Desired.Resource, unmanaged: task.Desired.Unmanaged,
		recorded: slices.Concat(task.Known.Children, task.Tried.Children),
	}
}

// childKey names a child in the managed fields, such as "rule/ssh". It is stored, so the labels never change.
func childKey(label, name string) string { return label + "/" + strings.ToLower(name) }

// digest is a short stand-in for a resource id in the managed fields.
func digest(id resource.ID) string {
	sum := sha256.Sum256([]byte(id.Fold()))
	return hex.EncodeToString(sum[:5])
}

// manages reports whether a child was managed before the write.
func (e *edit) manages(label, name string) bool {
	return slices.Contains(e.recorded, childKey(label, name))
}

// manage records that a child is managed after the write.
func (e *edit) manage(label, name string) { e.children = append(e.children, childKey(label, name)) }

// note records a difference that the write removes.
func (e *edit) note(field, from, to string) {
	e.fields = append(e.fields, resource.FieldChange{Field: field, From: from, To: to})
}

// refuse notes why a field cannot be changed as desired.
func (e *edit) refuse(field string, obstacle *resource.Fault) {
	obstacle.Field = field
	e.obstacles = append(e.obstacles, obstacle)
}

// subject names the resource in messages.
func (e *edit) subject() string { return "the " + e.kind.Noun() + " " + e.id.Name() }

// differs compares a field that is always managed, and reports whether to set it.
func (e *edit) differs(field, have, want string) bool {
	if e.creating {
		have = ""
	}
	if strings.EqualFold(have, want) {
		return false
	}
	e.note(field, have, want)
	return true
}

// immutable compares a field that only creation can set, and reports whether to set it. In an existing resource a
// difference is an obstacle. An empty want accepts any value.
func (e *edit) immutable(field, have, want string) bool {
	if want == "" || !e.differs(field, have, want) {
		return false
	}
	if !e.creating {
		e.refuseChange(field, have, want)
	}
	return e.creating
}

func (e *edit) refuseChange(field, have, want string) {
	e.refuse(field, resource.Failf(resource.CodeImmutable, "ask for what it has, or for a new resource under another name",
		"%s has %s %s, not %s, and Azure cannot change that in place", e.subject(), field, cmp.Or(have, "none"), want))
}

// setting compares a field that is managed only while the piece declares it, and reports whether to set it. When the
// piece stops declaring it, it is reset once and then left alone. For an undeclared field, want is Azure's default.
func (e *edit) setting(field, have, want string, declared bool) bool {
	if declared {
		e.manage("set", field)
	} else if e.creating || !e.manages("set", field) {
		return false
	}
	return e.differs(field, have, want)
}

// attach compares a reference to another resource, and reports whether to set it to want, which may be none.
// A reference that the piece does not declare is removed only if it still points where Underlay pointed it.
func (e *edit) attach(label, field string, have, want resource.ID) bool {
	if want != "" {
		e.manage(label, digest(want))
	} else if have == "" || !e.manages(label, digest(have)) {
		return false
	}
	if have.Equal(want) {
		return false
	}
	if strings.EqualFold(have.Name(), want.Name()) {
		e.note(field, string(have), string(want))
	} else {
		e.note(field, have.Name(), want.Name())
	}
	return true
}

// finish puts the edit's results into a change. With an obstacle, nothing is sent or becomes managed.
func (e *edit) finish(change *resource.Change, writes ...resource.Write) {
	change.Fields, change.Warnings = e.fields, e.warnings
	if len(e.obstacles) > 0 {
		change.Refuse(e.obstacles...)
		change.Managed = e.task.Known
		return
	}
	slices.Sort(e.children)
	change.Writes, change.Handovers = writes, e.handovers
	change.Managed = resource.ManagedFields{Made: !e.unmanaged, Children: slices.Compact(e.children)}
}
