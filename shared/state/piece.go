package state

import (
	"net/netip"
	"slices"
	"time"

	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/resource"
)

// A Phase is the stored state of a piece.
type Phase string

// The phases. A piece whose resource is gone is dropped from the cluster.
const (
	PhasePending Phase = "pending"
	// PhaseReady means that the resource was as desired when it was last read.
	PhaseReady Phase = "ready"
	// PhaseBlocked is retried without limit, and goes on once the blocker is gone.
	PhaseBlocked Phase = "blocked"
	// PhaseFailed waits for a retry or a new request.
	PhaseFailed Phase = "failed"
	// PhaseRetained is no longer desired but stays in Azure, and so keeps its ranges.
	PhaseRetained Phase = "retained"
)

// A Piece is one resource: its desired state, and the progress towards that.
type Piece struct {
	// Desired shares memory with the stored plan. Replace a list or a map in it, and never change one in place.
	Desired resource.Piece `json:"want,omitzero"`
	// Revision counts the changes to the desired state.
	Revision int  `json:"revision"`
	Deleting bool `json:"leaving,omitempty"`
	// Orphan means that the piece is to be forgotten while its resource stays in Azure. Kept means that this is done,
	// and that only the reservation of its range is left.
	Orphan bool `json:"forget,omitempty"`
	Kept   bool `json:"kept,omitempty"`
	// Untag means that an orphan's owner tags are still to be removed, before it is forgotten.
	Untag bool  `json:"untag,omitempty"`
	Phase Phase `json:"phase"`

	// FormerNeeds and FormerReservations come from earlier revisions. The resource may still use them until the piece
	// is ready again.
	FormerNeeds        []resource.Key         `json:"formerNeeds,omitempty"`
	FormerReservations []resource.Reservation `json:"formerHolds,omitempty"`

	// Known has the fields that Underlay is known to have written, and Tried those that it may have written.
	Known resource.ManagedFields `json:"known,omitzero"`
	Tried resource.ManagedFields `json:"tried,omitzero"`
	// Readopt means that the latest request has adopt: true, and may take over a resource that replaced this one.
	Readopt bool `json:"readopt,omitempty"`
	// Facts are the addresses and names that Azure chose.
	Facts resource.Facts `json:"facts,omitzero"`
	// Announced means that the piece has been ready at least once. A kept piece that is desired again starts anew.
	Announced bool `json:"announced,omitempty"`

	Lease *Lease `json:"claim,omitempty"`
	// LastLease is the token of the latest lease, even if that has ended.
	LastLease int `json:"claimed,omitempty"`
	Progress
	Span Span     `json:"span,omitzero"`
	Log  PieceLog `json:"log,omitzero"`
}

// A Lease is a saved intent to write. While it lasts, no other worker writes or deletes the piece, or frees its range.
type Lease struct {
	// Token is the version of the document that granted the lease, so a later piece with the same key never shares it.
	Token    int `json:"token"`
	Revision int `json:"revision"`
	// Deadline is the last moment to send the write. A lease without an Operation expires Timing.SettlingTime after it.
	Deadline  time.Time `json:"deadline"`
	Operation string    `json:"operation,omitempty"`
	// Managed has the fields that the write would make Underlay's. It is by piece, as a VNet is written with its
	// subnets.
	Managed map[resource.Key]resource.ManagedFields `json:"footprints,omitempty"`
	// Batch means that the piece is a subnet, and that the write is one of its VNet.
	Batch bool `json:"batch,omitempty"`
}

// Progress tracks the scheduling and the retries of a piece or a request.
type Progress struct {
	Dispatch  Dispatch  `json:"call,omitzero"`
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Attempts counts transient faults in a row. Waits counts the tries that use up no attempt, and Since is when the
	// first of those was.
	Attempts int             `json:"attempts,omitempty"`
	Waits    int             `json:"waits,omitempty"`
	Since    time.Time       `json:"since,omitzero"`
	Fault    *resource.Fault `json:"fault,omitempty"`
	// Behind is the other resource whose write the piece last waited for.
	Behind resource.ID `json:"behind,omitempty"`
	// FailedBatches counts the writes that carried this piece together with subnets, and did not succeed. One that
	// there is no point in repeating counts as maxFailedBatches.
	FailedBatches int `json:"failedBatches,omitempty"`
	// MendOnly means that a subnet is pending only because a batch that sent it again did not succeed.
	MendOnly bool `json:"mendOnly,omitempty"`
}

// A Span times the latest work on a piece, for timelines.
type Span struct {
	// Due is when the work could first start, and Started when a function began it.
	Due     time.Time `json:"due,omitzero"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// AzureMs is the time from sending each write to its end.
	AzureMs int64           `json:"azureMs,omitempty"`
	Action  resource.Action `json:"action,omitempty"`
	// Attempts counts the tries that ended, in a fault or with the piece done.
	Attempts int `json:"attempts,omitempty"`
	// WaitedFor is the last of the pieces that had to finish before the work could start.
	WaitedFor resource.Key `json:"waitedFor,omitempty"`
}

// Ranges returns the ranges of a VNet or subnet.
func (p *Piece) Ranges() []netip.Prefix {
	switch {
	case p.Desired.VNet != nil:
		return p.Desired.VNet.Ranges
	case p.Desired.Subnet != nil:
		return p.Desired.Subnet.Ranges
	}
	return nil
}

func (p *Piece) done() bool { return p.Phase == PhaseReady || p.Phase == PhaseRetained }

func (p *Piece) beingRemoved() bool { return p.Deleting && p.Phase != PhaseRetained }

// references returns the pieces that the resource in Azure may refer to.
func (p *Piece) references() []resource.Key { return slices.Concat(p.Desired.Needs, p.FormerNeeds) }

func (p *Piece) reservations() []resource.Reservation {
	return slices.Concat(p.Desired.Reservations, p.FormerReservations)
}

// recheck makes the piece pending, so that it is compared with Azure again. A write under way is left to finish.
func (p *Piece) recheck() {
	if p.Lease != nil {
		return
	}
	if p.Phase != PhasePending {
		p.Span = Span{}
	}
	p.Phase, p.Progress = PhasePending, Progress{}
}

// retry is recheck for the same runs, whose timelines must still show when the work began and what it has taken.
func (p *Piece) retry() {
	span := p.Span
	p.recheck()
	if p.Lease == nil {
		span.Ended, span.Action = time.Time{}, ""
		p.Span = span
	}
}

// revise records a change to the desired state, which makes every comparison under way stale.
func (p *Piece) revise() {
	p.Revision++
	p.recheck()
}

func (p *Piece) setDesired(next resource.Piece) {
	if p.Kept {
		p.Announced = false // Its name was released, so another cluster may own the resource by now.
	}
	p.FormerNeeds = without(p.references(), next.Needs...)
	p.FormerReservations = without(p.reservations(), next.Reservations...)
	p.Desired, p.Deleting, p.Orphan, p.Kept, p.Untag = next, false, false, false, false
	p.revise()
}

// markDeleting has the resource deleted or, with orphan, left in Azure. Once orphaned, it is never deleted.
func (p *Piece) markDeleting(orphan bool) {
	newlyOrphaned := orphan && !p.Orphan
	if p.Deleting && !newlyOrphaned {
		p.recheck()
		return
	}
	p.Deleting, p.Orphan = true, orphan
	p.revise()
}

func (p *Piece) report() events.PieceReport {
	r := events.PieceReport{Kind: string(p.Desired.Kind), ID: string(p.Desired.ID)}
	if p.Fault != nil {
		r.Code, r.Message, r.Remedy = p.Fault.Code, p.Fault.Message, p.Fault.Remedy
	}
	return r
}

// FunctionsAhead returns the functions of the pieces that wait for others, and so have had no message yet.
func (c *Cluster) FunctionsAhead() []string {
	var functions []string
	for _, p := range c.Pieces {
		if p.Phase == PhasePending && p.Dispatch.Number == 0 && !p.Orphan {
			functions = append(functions, p.Desired.Kind.Function())
		}
	}
	slices.Sort(functions)
	return slices.Compact(functions)
}

// YetToMake reports whether a piece's resource is still to be made, and no write for it has been sent. With
// beingAccepted, a piece that the cluster lacks counts too while a request is in the inbox.
func (c *Cluster) YetToMake(key resource.Key, beingAccepted bool) bool {
	p := c.Piece(key)
	if p == nil {
		return beingAccepted && len(c.Inbox) > 0
	}
	return p.Phase == PhasePending && !p.Deleting && p.Lease == nil && !p.Known.Made && !p.Tried.Made
}
