package state

import (
	"slices"
	"time"

	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/outputs"
	"github.com/underlay/underlay/shared/plan"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/spec"
)

// A Cluster is everything that is known about one cluster name. After a deletion the document stays for TombstoneLife,
// with the tombstone and with counters that must not run backwards while anything refers to them.
type Cluster struct {
	Versioned
	Name string `json:"name"`
	// Stored is the listing as it was last saved. It comes early, so that a store finds it without reading on.
	Stored *Listing `json:"summary,omitempty"`
	// Version counts writes, and Generation the requests that were accepted.
	Version    int       `json:"version"`
	Generation int       `json:"generation"`
	Updated    time.Time `json:"updated,omitzero"`

	// Request is the request in force, without its pools. It is nil before the first one and after a deletion.
	Request  *spec.Cluster `json:"request,omitempty"`
	Layout   *plan.Layout  `json:"layout,omitempty"`
	Warnings spec.Problems `json:"warnings,omitempty"`
	// LastGood has the irreversible choices of the last request that ended ready. It is set only until the request in
	// force is ready too.
	LastGood *plan.LastGood `json:"lastGood,omitempty"`
	// Stamp is that of the last request or deletion that was accepted, and Tombstone that of the last deletion.
	Stamp     Stamp   `json:"stamp,omitzero"`
	Tombstone Stamp   `json:"tombstone,omitzero"`
	Pools     []*Pool `json:"pools,omitempty"`
	// TombstoneWatermark is the latest of the pool tombstones that were dropped. Any older pool request loses to it.
	TombstoneWatermark Stamp `json:"horizon,omitzero"`
	// Unprotected is the stamp of the latest request that said protect: false. Any older protect: true loses to it.
	Unprotected Stamp    `json:"unprotected,omitzero"`
	Pieces      []*Piece `json:"pieces,omitempty"`

	// HandedBack lists the resources of a cluster that was forgotten, until it is requested or deleted again.
	HandedBack []outputs.Importable `json:"handedBack,omitempty"`

	// Inbox has the requests that are neither accepted nor answered. LastRequestSeq numbers them.
	Inbox          []*Pending `json:"inbox,omitempty"`
	LastRequestSeq int        `json:"tickets"`
	// Runs has the runs that are under way, and those that failed and can be retried.
	Runs   []*Run        `json:"runs,omitempty"`
	Recent []AnsweredRun `json:"recent,omitempty"`
	Outbox []OutboxEvent `json:"outbox,omitempty"`
	// RejectedRun, RejectedFor and Removed are kept for the [Summary].
	RejectedRun string       `json:"rejectedRun,omitempty"`
	RejectedFor spec.Problem `json:"rejectedFor,omitzero"`
	Removed     int          `json:"removed,omitempty"`

	PendingReleases PendingReleases `json:"tidy,omitzero"`
	Drift           Drift           `json:"drift,omitzero"`
	// Filling is what was nearly full at the last check of the whole cluster.
	Filling []events.Filling `json:"filling,omitempty"`
	// Slot is when the cluster may next call Azure, while its subscription is throttled.
	Slot time.Time `json:"turn,omitzero"`
	// Swept is when the sweep last resent the cluster's messages.
	Swept time.Time `json:"swept,omitzero"`
	// Expiring means that the store will drop the document after ExpiryGrace, unless it changes.
	Expiring bool `json:"expiring,omitempty"`

	// packed is the plan as it was last read or encoded.
	packed *PackedPlan
	bytes  int
}

// NewCluster returns the document for a name that has none yet.
func NewCluster(name string) *Cluster {
	return &Cluster{Versioned: Versioned{Format}, Name: name}
}

// Unreadable returns a placeholder for a cluster whose document cannot be read, so that a list can show the reason.
func Unreadable(name string, why error) *Cluster {
	c := NewCluster(name)
	fault := &resource.Fault{Class: resource.Failed, Message: why.Error()}
	c.Pieces = []*Piece{{Phase: PhaseFailed, Progress: Progress{Fault: fault}}}
	return c
}

const partMissing = "a part of it is missing"

func (c Cluster) check() error {
	if err := c.Versioned.check(); err != nil {
		return err
	}
	lacksLayout := c.Request != nil && c.Layout == nil
	hasNull := slices.Contains(c.Pools, nil) || slices.Contains(c.Inbox, nil) || slices.Contains(c.Runs, nil)
	if lacksLayout || hasNull {
		return &FormatError{Found: c.Format, Damage: partMissing}
	}
	return nil
}

// Advance works out the consequences of a change. It must run after every change, just before the document is saved.
func (c *Cluster) Advance(now time.Time, t Timing) {
	c.expireLeases(now, t)
	c.rejectStale(now)
	c.acceptRemovals(now)
	c.rejectStale(now) // A deletion changes the revision too.
	c.dropOrphans(now)
	c.advanceInbox(now, t)
	g := c.graph()
	c.endSetbacks(now)
	c.concludeRuns(g, now)
	c.trimPieceLogs(now)
	// A removal's run outlasts its last piece, and its progress must not fall back to nothing meanwhile.
	removing := func(run *Run) bool { return run.removes() && !run.Failed }
	if !slices.ContainsFunc(c.Pieces, (*Piece).beingRemoved) && !slices.ContainsFunc(c.Runs, removing) {
		c.Removed = 0
	}
	if c.Request == nil && !c.BeingDeleted() {
		c.Layout, c.Warnings, c.LastGood = nil, nil, nil
	}
	c.schedulePieces(g, now, t)
	c.scheduleReleases(now)
	c.scheduleDrift(now, t)
	c.Version++
	c.Updated, c.Expiring = now, false
}

// Present reports whether there is more to the cluster than a tombstone or a record of rejections.
func (c *Cluster) Present() bool {
	return c.Request != nil || len(c.Pieces) > 0 || len(c.Inbox) > 0 || len(c.Runs) > 0
}

// BeingDeleted reports whether a deletion was accepted and is not over.
func (c *Cluster) BeingDeleted() bool {
	return c.Request == nil && slices.ContainsFunc(c.Pieces, (*Piece).beingRemoved)
}

// Plan returns the plan in force, or nil.
func (c *Cluster) Plan() *plan.Plan {
	if c.Request == nil {
		return nil
	}
	p := &plan.Plan{Layout: *c.Layout, Warnings: c.Warnings}
	for _, piece := range c.Pieces {
		if !piece.Deleting {
			p.Pieces = append(p.Pieces, piece.Desired)
		}
	}
	return p
}

// DeletingPieces returns the pieces that are no longer desired and that Underlay still manages.
func (c *Cluster) DeletingPieces() []resource.Piece {
	var deleting []resource.Piece
	for _, p := range c.Pieces {
		if p.Deleting && !p.Orphan {
			deleting = append(deleting, p.Desired)
		}
	}
	return deleting
}

// Facts returns the addresses and names that Azure chose, by piece.
func (c *Cluster) Facts() map[resource.Key]resource.Facts {
	facts := make(map[resource.Key]resource.Facts)
	for _, p := range c.Pieces {
		if p.Facts.FQDN != "" || len(p.Facts.Addresses) > 0 {
			facts[p.Desired.Key] = p.Facts
		}
	}
	return facts
}

// Outputs returns the source from which outputs are made. The cluster must have a plan in force.
func (c *Cluster) Outputs() outputs.Source {
	managed := make(map[resource.Key]bool, len(c.Pieces))
	for _, p := range c.Pieces {
		managed[p.Desired.Key] = p.Known.Made
	}
	return outputs.Source{Plan: *c.Plan(), Facts: c.Facts(), Request: c.requestWithPools(), Managed: managed}
}

// Piece returns the piece with the key, or nil.
func (c *Cluster) Piece(key resource.Key) *Piece {
	return find(c.Pieces, func(p *Piece) bool { return p.Desired.Key == key })
}

// PieceFor returns the piece for a resource, or nil.
func (c *Cluster) PieceFor(id resource.ID) *Piece {
	return find(c.Pieces, func(p *Piece) bool { return p.Desired.ID.Equal(id) })
}

// HasBeenReady reports whether the cluster has the piece, and it has been ready at least once.
func (c *Cluster) HasBeenReady(key resource.Key) bool {
	p := c.Piece(key)
	return p != nil && p.Announced
}

// IsRemovingFrom reports whether a write may be under way that deletes a resource, or something in it. A batch counts,
// as it removes any subnet that it does not list.
func (c *Cluster) IsRemovingFrom(top resource.ID) bool {
	return slices.ContainsFunc(c.Pieces, func(p *Piece) bool {
		return p.Lease != nil && (p.Deleting || p.Lease.Batch) && p.Desired.ID.Top().Equal(top)
	})
}

// Unfinished counts the pieces that still have work ahead.
func (c *Cluster) Unfinished() int {
	n := 0
	for _, p := range c.Pieces {
		if !p.done() {
			n++
		}
	}
	return n
}

// WritesAhead estimates how many writes to Microsoft.Network the unfinished pieces will take.
func (c *Cluster) WritesAhead(t Timing) int {
	n, newVNet, batched, g := 0, false, false, c.graph()
	for _, p := range c.Pieces {
		kind := p.Desired.Kind
		otherProvider := kind == resource.KindResourceGroup || kind == resource.KindRoleAssignment
		if p.done() || g.leased(p) || p.Desired.Unmanaged || otherProvider {
			continue
		}
		if kind == resource.KindVNet && !p.Known.Made {
			newVNet = true
		}
		// The subnets of a new VNet are written with it, and those of a batch with its first.
		inBatch := t.batches() && g.batchable(p)
		if carried := kind == resource.KindSubnet && newVNet || inBatch && batched; !carried {
			n++
		}
		batched = batched || inBatch
	}
	return max(n, 1)
}

// AwaitSlot delays all work that has not started until the cluster's throttling slot. It reports whether that changed
// anything.
func (c *Cluster) AwaitSlot(at time.Time) bool {
	if !at.After(c.Slot) {
		return false
	}
	c.Slot = at
	for _, p := range c.Pieces {
		if p.Lease == nil {
			p.Dispatch = Dispatch{}
		}
	}
	for _, p := range c.Inbox {
		p.Dispatch = Dispatch{}
	}
	return true
}

// nextVersion is the version that the document will have once the current change is saved.
func (c *Cluster) nextVersion() int { return c.Version + 1 }
