package resource

import (
	"fmt"
	"time"

	"github.com/underlay/underlay/shared/spec"
)

// A Class says what to do about a fault.
type Class string

// The classes.
const (
	// Transient is retried with back-off, a bounded number of times.
	Transient Class = "passing"
	// Conflict means that another writer was in the way or came first. It uses up no attempt.
	Conflict Class = "contended"
	// Throttled slows the whole subscription down. It uses up no attempt.
	Throttled Class = "throttled"
	// Missing means that something the resource refers to is gone, so what it needs is checked again.
	Missing Class = "missing"
	// Blocked is reported at once, and tried again until the blocker goes.
	Blocked Class = "blocked"
	// Failed needs a person.
	Failed Class = "failed"
)

// CodeOtherHalfDisconnected is Azure's code for a peering that cannot be written until its other half is replaced.
const CodeOtherHalfDisconnected = "RemotePeeringIsDisconnected"

// CodeNotProvisioned is Azure's code for a write that refers to a resource which is being changed, or has failed.
const CodeNotProvisioned = "ReferencedResourceNotProvisioned"

// A Fault is something that Azure refused or that went wrong on the way.
type Fault struct {
	Class   Class  `json:"class"`
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`

	// Field is, for an obstacle that a comparison found, the field concerned, as a FieldChange would name it.
	Field string `json:"-"`
	// Wait is how long Azure asked to be left alone.
	Wait time.Duration `json:"-"`
	// WriteResult says, for a fault of a write, what became of the write.
	WriteResult WriteResult `json:"-"`
}

// CodeImmutable is the Code of an obstacle that Azure does not let a field of an existing resource change.
const CodeImmutable = "Immutable"

func (f *Fault) Error() string {
	if f.Code == "" {
		return f.Message
	}
	return f.Code + ": " + f.Message
}

// A Warning says what a write leaves out of a piece.
type Warning struct {
	Code spec.WarningCode
	// Field is the field concerned, as a FieldChange would name it.
	Field, Message, Remedy string
}

// WriteResult is what became of a write that did not succeed.
type WriteResult int

// The results.
const (
	// WriteUnknown follows a time-out, a lost connection, a 5xx or a lost operation: the write may have landed, or may
	// yet.
	WriteUnknown WriteResult = iota
	// WriteRefused means that the first reply refused the write, or that it was never sent. Nothing changed.
	WriteRefused
	// WriteEnded means that Azure took the write and that its operation is over. The resource may have changed.
	WriteEnded
)

// Failf returns a fault that needs a person.
func Failf(code, remedy, format string, args ...any) *Fault {
	return &Fault{Class: Failed, Code: code, Message: fmt.Sprintf(format, args...), Remedy: remedy}
}
