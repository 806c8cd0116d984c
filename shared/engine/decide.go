package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/plan"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/spec"
	"github.com/underlay/underlay/shared/state"
)

const (
	// maxRounds limits how often one invocation plans a request again after losing a race.
	maxRounds = 24
	// maxGroup limits how many requests are planned as one. After a split, each group is groupGrowth times the last.
	maxGroup, groupGrowth = 128, 8
	// newClusterWrites estimates the writes of a cluster that needs a throttling slot before it has a plan.
	newClusterWrites = 8
)

var (
	errLostRace     = errors.New("another request came first")
	errAwaitingSlot = errors.New("the subscription is throttled")
	errSplitGroup   = errors.New("the requests must be planned apart")
)

// A decision plans a group of requests, reserves what the plan needs, and accepts the group or rejects its one request.
type decision struct {
	*clusterTxn
	// seq is the group's first request, under which everything is reserved, and dispatch is what it had at first.
	seq, dispatch int
	// group is as the latest round found it, with at most limit requests.
	group    state.Group
	limit    int
	observed map[resource.ID]resource.Observed
	// deletions has the comparison for each resource that the plan drops, by folded id.
	deletions map[resource.ID]resource.Change
	// inFlight has the pieces that were being written when observed was read, even if they have finished since.
	inFlight map[resource.Key]*resource.Piece
	// hasRead says that this round has read Azure.
	hasRead bool
	// basis is the Basis of the proposal for which observed and deletions were read.
	basis string
	// scopes and subscriptions are the ledgers and the scans that planning has asked for so far.
	scopes        []resource.Scope
	subscriptions []string
	// reserved has every reservation that is known to have been written for this request.
	reserved map[resource.Reservation]bool
	// subscription is the request's, and began the scan cache's tick at which work on it started.
	subscription string
	began        int64
	// unreadable has the subscriptions that this request has given up scanning.
	unreadable map[string]resource.Scan
}

// decide accepts or rejects a request. If it can do neither yet, it leaves the request in the inbox with a new
// dispatch.
//
// The requests that wait in a row with it are planned with it, as a [state.Group]. If a group cannot be accepted
// whole, its first request is decided alone, and then ever larger groups of the rest. So a request is only ever rejected
// by itself, and for its own reasons.
func (tx *clusterTxn) decide(ctx context.Context, seq int) error {
	release, err := tx.locks.acquire(ctx, "decide/"+tx.name)
	if err != nil {
		return err
	}
	defer release()

	if err := tx.view(ctx); err != nil {
		return err
	}
	// todo has this request, and those that a split has cut off.
	todo := []int{seq}
	for d := tx.newDecision(tx.doc.FirstInGroup(seq, maxGroup), maxGroup); ; {
		err := d.run(ctx)
		if errors.Is(err, errSplitGroup) {
			d.limit, todo = 1, lo.Union(d.group.Seqs(), todo)
			continue
		}
		if err != nil {
			return err
		}
		p := tx.doc.Pending(d.seq)
		putOff := p != nil && p.WaitingFor == ""
		todo = slices.DeleteFunc(todo, func(other int) bool {
			// What put one off would do so to the others. They have dispatches of their own.
			return other == d.seq || tx.doc.Pending(other) == nil || putOff && other != seq
		})
		if len(todo) == 0 {
			return nil
		}
		d = tx.newDecision(todo[0], min(groupGrowth*d.limit, maxGroup))
	}
}

func (tx *clusterTxn) newDecision(seq, limit int) *decision {
	return &decision{
		clusterTxn: tx, seq: seq, limit: limit, reserved: make(map[resource.Reservation]bool),
		began: tx.scans.tick(), unreadable: map[string]resource.Scan{},
	}
}

// run plans until the decision is saved, or has to be put off.
func (d *decision) run(ctx context.Context) error {
	for n := 1; ; n++ {
		err := d.round(ctx)
		fault, isFault := errors.AsType[*resource.Fault](err)
		switch {
		case isFault && ctx.Err() == nil && len(d.group) > 1 && fault.Class == resource.Failed:
			return errSplitGroup // It is final, and may be another request's.
		case isFault && ctx.Err() == nil:
			return d.postpone(ctx, fault)
		case errors.Is(err, errAwaitingSlot):
			return d.deferRequest(ctx, d.seq, d.dispatch)
		case !errors.Is(err, errLostRace) && !errors.Is(err, ErrConflict):
			return err
		case n == maxRounds:
			return d.postpone(ctx, &resource.Fault{Class: resource.Conflict, Message: errLostRace.Error()})
		case !sleep(ctx, d.conflictPause(n)):
			return ctx.Err()
		}
		if err := d.view(ctx); err != nil {
			return err
		}
	}
}

// round plans the group once, on the copy in hand, and saves the decision unless the cluster has changed meanwhile.
func (d *decision) round(ctx context.Context) error {
	if d.group = d.doc.Group(d.seq, d.limit); len(d.group) == 0 {
		return nil
	}
	d.dispatch = cmp.Or(d.dispatch, d.group[0].Dispatch.Number)
	proposal := d.doc.Proposal(d.group...)
	if proposal.Basis != d.basis {
		d.basis, d.inFlight = proposal.Basis, map[resource.Key]*resource.Piece{}
		d.observed, d.deletions = map[resource.ID]resource.Observed{}, map[resource.ID]resource.Change{}
	}
	proposal.Policy, proposal.Installation = d.Policy, d.Installation
	d.subscription, d.hasRead = proposal.Request.SubscriptionID, false
	loaded := d.doc.Version
	next, err := d.planAndReserve(ctx, proposal.Input)
	problems, rejected := errors.AsType[spec.Problems](err)
	switch {
	case rejected && len(d.group) > 1:
		return errSplitGroup
	case err != nil && !rejected:
		return err
	}

	decided, err := d.update(ctx, func(c *state.Cluster, now time.Time) bool {
		group := c.Group(d.seq, len(d.group))
		switch {
		case len(group) == 0 || c.Proposal(group...).Basis != proposal.Basis:
			return false
		case rejected && d.hasRead && c.Version != loaded:
			// Azure was read after the cluster, and may show a write of its own that the older copy knew nothing of.
			// The next round has the same reads and a newer copy.
			return false
		case rejected:
			c.RejectOrDefer(group[0], problems, now, d.Timing)
		case len(d.unreserved(next, c.Reservations())) > 0:
			// The plan reuses a piece that has been deleted since, and whose range has been released.
			return false
		default:
			c.Accept(group, next, now)
		}
		own := c.Reservations()
		c.Release(slices.DeleteFunc(slices.Collect(maps.Keys(d.reserved)), own.Has))
		return true
	})
	if err == nil && !decided {
		return errLostRace
	}
	return err
}

// planAndReserve reads what planning asks for until it has a plan, and reserves that plan's ranges and names.
func (d *decision) planAndReserve(ctx context.Context, in plan.Input) (plan.Plan, error) {
	for {
		next, err := d.reserve(ctx, in)
		missing, ok := errors.AsType[*missingReads](err)
		if !ok {
			return next, err
		}
		waiting, err := d.awaitSlot(ctx, in.Request.SubscriptionID, d.writesAhead())
		if waiting && err == nil {
			err = errAwaitingSlot
		}
		if err == nil {
			d.hasRead, err = true, d.read(ctx, missing)
		}
		if err != nil {
			return plan.Plan{}, err
		}
	}
}

// reserve is the part of planning that needs only the store. It returns a *missingReads when Azure must be read. Each
// ledger is written only if it is still the version that the planner saw, so no other request can have taken the same
// range in between.
func (d *decision) reserve(ctx context.Context, in plan.Input) (plan.Plan, error) {
	release, err := d.locks.acquire(ctx, "reserve")
	if err != nil {
		return plan.Plan{}, err
	}
	defer release()

	own := d.doc.Reservations()
	ledgers := make(ledgerCache)
	in.Snapshot = plan.Snapshot{Observed: d.observed, Ledgers: make(map[resource.Scope][]resource.LedgerEntry)}
	in.Snapshot.Estate = map[string]resource.Scan{}
	// The ledgers are read afresh, but there is no need to plan just to learn again which they are.
	for unread := d.scopes; ; {
		for _, scope := range unread {
			l, err := d.readForPlanning(ctx, scope)
			if err != nil {
				return plan.Plan{}, err
			}
			ledgers[scope], in.Snapshot.Ledgers[scope] = &l, l.doc.Entries(own)
			if scope == resource.VNetRanges {
				d.scans.noteReleases(l.doc.ReleasesAfter(own))
			}
		}
		// Scans are taken after the ledgers have been read, as the ledger of ranges says which scans are out of date.
		if unscanned := d.takeScans(d.subscriptions, in.Snapshot.Estate); len(unscanned) > 0 {
			return plan.Plan{}, &missingReads{scans: unscanned}
		}
		next, err := d.build(in, own)
		missing, ok := errors.AsType[*plan.MissingInputs](err)
		switch {
		case err == nil && !d.doc.SameAsInTurn(d.group, next):
			return plan.Plan{}, errSplitGroup
		case err == nil:
			if next.Warnings, err = d.check(ctx, in, next, ledgers); err != nil {
				return plan.Plan{}, err
			}
			return next, d.writeLedgers(ctx, d.unreserved(next, own), ledgers)
		case !ok:
			return plan.Plan{}, err
		case len(missing.Reads) > 0:
			return plan.Plan{}, &missingReads{
				reads: missing.Reads, scans: missing.Subscriptions, quotas: d.likelyQuotaRead(in.Request),
			}
		}
		unread, d.scopes = missing.Scopes, lo.Union(d.scopes, missing.Scopes)
		d.subscriptions = lo.Union(d.subscriptions, missing.Subscriptions)
	}
}

// build returns a plan once every ledger that it adds to has been read. Its errors are those of [plan.Build].
func (d *decision) build(in plan.Input, own state.ReservationSet) (plan.Plan, error) {
	next, err := plan.Build(in)
	if err != nil {
		return plan.Plan{}, err
	}
	var unread []resource.Scope
	for scope := range d.unreserved(next, own) {
		if _, ok := in.Snapshot.Ledgers[scope]; !ok {
			unread = append(unread, scope)
		}
	}
	if len(unread) > 0 {
		slices.Sort(unread)
		return plan.Plan{}, &plan.MissingInputs{Scopes: unread}
	}
	return next, nil
}

// unreserved returns, by ledger, the reservations of a plan that neither the cluster nor this request has yet.
func (d *decision) unreserved(next plan.Plan, own state.ReservationSet) map[resource.Scope][]resource.Reservation {
	missing := make(map[resource.Scope][]resource.Reservation)
	for _, piece := range next.Pieces {
		for _, reservation := range piece.Reservations {
			if !own.Has(reservation) && !d.reserved[reservation] {
				missing[reservation.Scope] = append(missing[reservation.Scope], reservation)
			}
		}
	}
	return missing
}

// writeLedgers saves reservations. Address pools go first: requests compete for those, so the loser of a race has
// written the least.
func (d *decision) writeLedgers(
	ctx context.Context,
	reservations map[resource.Scope][]resource.Reservation,
	ledgers ledgerCache,
) error {
	for _, scope := range slices.Backward(slices.Sorted(maps.Keys(reservations))) {
		l := ledgers[scope]
		if l.doc.Reserve(d.name, d.seq, reservations[scope], now()) {
			if err := d.saveLedger(ctx, l); err != nil {
				return err
			}
		}
		for _, reservation := range reservations[scope] {
			d.reserved[reservation] = true
		}
	}
	return nil
}

func (d *decision) writesAhead() int {
	if d.doc.Request == nil {
		return newClusterWrites
	}
	return d.doc.WritesAhead(d.Timing)
}

func (d *decision) postpone(ctx context.Context, fault *resource.Fault) error {
	d.log.Cause = fault.Error()
	if p := d.doc.Pending(d.seq); p != nil && fault.Class == resource.Throttled {
		subscription := d.doc.Proposal(p).Request.SubscriptionID
		if err := d.takeSlot(ctx, subscription, d.writesAhead(), fault.Wait); err != nil {
			return err
		}
	}
	_, err := d.update(ctx, func(c *state.Cluster, now time.Time) bool {
		p := c.Pending(d.seq)
		if p != nil {
			c.Postpone(p, fault, now, d.Timing)
		}
		return p != nil
	})
	return err
}

func (tx *clusterTxn) deferRequest(ctx context.Context, seq, dispatch int) error {
	_, err := tx.update(ctx, func(c *state.Cluster, _ time.Time) bool { return c.Defer(seq, dispatch) })
	return err
}
