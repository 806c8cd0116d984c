package state

import (
	"fmt"
	"slices"
	"time"

	"github.com/underlay/underlay/shared/resource"
)

// A Report is the result of a job. If it has no Change and no Fault and is not Busy, the piece is simply dispatched
// again.
type Report struct {
	// Change is a comparison that left nothing to write: ActionNone or ActionRetain.
	Change *resource.Change
	Fault  *resource.Fault
	// Busy means that Azure or another worker is still changing the resource.
	Busy bool
	// Behind is set with Busy if the piece waits its turn behind the write of another resource.
	Behind resource.ID
	// Operation is set if the job's write is still running in Azure.
	Operation string
	// Wait is the least time before the next dispatch.
	Wait time.Duration
	// WriteResult is what became of the job's write, if that is no longer running.
	WriteResult resource.WriteResult
	// WriteFault is set if Azure refused that write, or if it ended in failure.
	WriteFault *resource.Fault
	// FailedAttachment is, with a Fault of the VNet's write, a piece that Azure shows as Failed on one of its subnets.
	FailedAttachment resource.Key

	Started time.Time
	InAzure time.Duration
}

// Record saves a job's report. It returns false if the job is stale.
func (c *Cluster) Record(job Job, r Report, now time.Time, t Timing) bool {
	p := c.pieceOf(job)
	if p == nil {
		return false
	}
	p.Dispatch, p.NotBefore = Dispatch{}, now.Add(r.Wait)
	p.Span.Started = earliest(p.Span.Started, r.Started)
	p.Span.AzureMs += r.InAzure.Milliseconds()

	if r.Fault != nil || r.Change != nil {
		p.Span.Attempts++
	}

	if r.Behind != p.Behind {
		p.Behind, p.Since = r.Behind, time.Time{} // A queue that moves is not stuck, however long it is.
	}
	current := job.sameRevision(p) && !job.Outdated
	switch {
	case job.Token == 0:
		// The job held no lease.
	case r.Operation != "":
		p.Lease.Operation = r.Operation
	case p.Lease.Batch && r.WriteFault != nil:
		c.recordBatchFault(p, r, now, t)
		return true
	case c.mayBeRefusedForAPool(p, r) && current:
		c.retryWithoutPools(p, r.WriteFault, now, t)
		return true
	case r.WriteResult != resource.WriteUnknown:
		c.endLease(p, r.WriteResult)
	default:
		// The write has been sent, so time the lease from now and not from the deadline for sending.
		p.Lease.Operation, p.Lease.Deadline = "", earliest(p.Lease.Deadline, now)
	}
	switch {
	case !current && p.Lease == nil:
		p.recheck()
	case current && r.Change != nil:
		// Nothing differs, so any write of this revision whose result was unknown has landed.
		c.endLease(p, resource.WriteEnded)
		c.finish(job, p, *r.Change, now, t)
	case r.Fault != nil:
		c.recordFault(p, c.faultOf(r), now, t)
		p.noteFault(now)
	case r.Busy || p.Lease != nil:
		c.wait(p, r.Operation == "", now, t)
		p.noteWait(now)
	}
	if p.Lease != nil && p.Lease.Operation == "" {
		p.NotBefore = earliest(p.NotBefore, p.Lease.expiry(t))
	}
	return true
}

// finish handles a comparison that left nothing to write.
func (c *Cluster) finish(job Job, p *Piece, change resource.Change, now time.Time, t Timing) {
	switch {
	case change.Action == resource.ActionRetain && p.Waits == 0:
		// Azure's lists and back-references lag behind a deletion, so read once more before retaining the resource.
		c.wait(p, true, now, t)
	case change.Action == resource.ActionRetain:
		p.Fault = truncateFault(change.Obstacle)
		p.stop(PhaseRetained, now)
	case p.Untag && change.Exists:
		p.Untag, p.Dispatch = false, Dispatch{} // dropOrphans does the rest
	case p.Orphan && change.Exists:
		p.keep(now)
	case p.Deleting:
		c.finishDeletion(p, change, now)
		c.finishSubnets(job, p, change.Subnets, now)
	default:
		c.markReady(p, job.Task, change, now)
		c.finishSubnets(job, p, change.Subnets, now)
	}
}

// finishDeletion ends the deletion of a piece of which nothing is left that is the cluster's.
func (c *Cluster) finishDeletion(p *Piece, change resource.Change, now time.Time) {
	if change.TakenOver {
		c.leaveToNewOwner(p)
	}
	if p.Desired.Kind == resource.KindVNet && change.Exists && p.Known.Made {
		p.Orphan = true // it is someone else's now, and its range must stay reserved
		return
	}
	c.drop(p, now)
}

// finishSubnets ends the work of the subnets that were compared with another piece, their VNet or their batch's leader,
// and found to be as desired or gone.
func (c *Cluster) finishSubnets(job Job, with *Piece, changes []resource.Change, now time.Time) {
	for i, change := range changes {
		subnet := c.Piece(change.Key)
		asDesired := change.Action == resource.ActionNone && change.Obstacle == nil && !change.Busy
		if !asDesired || !job.sameRevision(subnet) || subnet.Phase != PhasePending || subnet.Deleting && change.Exists {
			continue
		}
		subnet.Span.Due, subnet.Span.Started, subnet.Span.Attempts = with.Span.Due, with.Span.Started, with.Span.Attempts
		subnet.Span.WaitedFor = with.Span.WaitedFor
		if subnet.Span.Action == resource.ActionCreate || subnet.Span.Action == resource.ActionDelete {
			subnet.Span.AzureMs = with.Span.AzureMs
		}
		if subnet.Deleting {
			c.drop(subnet, now)
		} else {
			c.markReady(subnet, job.Task.Subnets[i], change, now)
		}
	}
}

func (c *Cluster) markReady(p *Piece, task resource.Task, change resource.Change, now time.Time) {
	if !sameFacts(p.Facts, change.Facts) {
		// Other resources may have been written with the old addresses.
		for _, user := range c.Pieces {
			written := user.Announced || user.Lease != nil
			if written && !user.Deleting && slices.Contains(user.Desired.Needs, p.Desired.Key) {
				user.revise()
			}
		}
	}
	c.PendingReleases.add(p.FormerReservations, c.nextVersion())
	c.recordOwnership(p, task, change.Managed)
	p.Facts = change.Facts
	p.FormerNeeds, p.FormerReservations, p.Progress = nil, nil, Progress{}
	p.stop(PhaseReady, now)
	c.Drift.forget(p.Desired.ID)
	if !p.Announced || p.Span.Action != "" {
		p.Announced = true
		c.announce(p, "ready", now)
	}
}

// drop removes a piece whose resource is gone, or is not Underlay's to delete. Only now are its ranges released.
func (c *Cluster) drop(p *Piece, now time.Time) {
	p.stop(PhaseReady, now)
	if p.Span.Action == resource.ActionDelete {
		c.announce(p, "deleted", now)
	}
	p.Log.endSetback(now)
	c.Removed++
	for _, run := range c.Runs {
		if slices.Contains(run.Pieces, p.Desired.Key) {
			// Take the key out of the run, as a later piece may reuse it.
			run.Pieces = without(run.Pieces, p.Desired.Key)
			entry := p.entry(StatusRemoved)
			entry.PieceLog = p.Log.since(run.Received)
			run.Removed = append(run.Removed, entry)
		}
	}
	c.PendingReleases.add(p.reservations(), c.nextVersion())
	c.Drift.forget(p.Desired.ID)
	c.Pieces = without(c.Pieces, p)
}

// dropOrphans drops the pieces whose resources are to stay in Azure. A VNet's range stays reserved, as a cluster in
// another subscription may not see it in its scan.
func (c *Cluster) dropOrphans(now time.Time) {
	for _, p := range slices.Clone(c.Pieces) {
		if !p.Orphan || p.Untag || p.Kept || c.leased(p) {
			continue
		}
		ranges := slices.DeleteFunc(p.reservations(), func(r resource.Reservation) bool {
			return r.Scope != resource.VNetRanges
		})
		mayExist := p.Known.Made || p.Tried.Made
		if len(ranges) == 0 || !mayExist {
			if p.Span.Action != resource.ActionUpdate { // The removal of its tags stays in the timeline.
				p.Span = Span{}
			}
			c.drop(p, now)
			continue
		}
		c.PendingReleases.add(without(p.reservations(), ranges...), c.nextVersion())
		p.Desired.Reservations, p.Desired.Needs, p.FormerReservations, p.FormerNeeds = ranges, nil, nil, nil
		p.Known, p.Tried = resource.ManagedFields{}, resource.ManagedFields{}
		p.keep(now)
	}
}

func (p *Piece) keep(now time.Time) {
	p.Kept = true
	p.Fault = &resource.Fault{
		Class:   resource.Blocked,
		Message: "it is left in Azure, so its range stays reserved",
		Remedy:  "once it is gone from Azure, delete the cluster again to free the range",
	}
	p.stop(PhaseRetained, now)
}

func (p *Piece) stop(phase Phase, now time.Time) {
	p.Phase, p.Span.Ended = phase, now
	p.Dispatch, p.NotBefore = Dispatch{}, time.Time{}
}

// recordFault handles a fault by its class. A piece cannot fail while a write may still land.
func (c *Cluster) recordFault(p *Piece, fault *resource.Fault, now time.Time, t Timing) {
	p.Fault, p.NotBefore = truncateFault(fault), later(p.NotBefore, now.Add(fault.Wait))
	switch {
	case fault.Class == resource.Throttled:
		p.NotBefore = later(p.NotBefore, now.Add(t.backoff(1, 1, c.salt(p))))
	case fault.Class == resource.Conflict || (p.Lease != nil && p.Lease.Operation != ""):
		c.wait(p, true, now, t)
	case fault.Class == resource.Transient || fault.Class == resource.Missing || p.Lease != nil:
		p.Attempts++
		p.NotBefore = later(p.NotBefore, now.Add(t.backoff(p.Attempts, longestRetry, c.salt(p))))
		if p.Attempts >= t.Attempts && p.Lease == nil {
			p.stop(PhaseFailed, now)
		} else if fault.Class == resource.Missing && !p.Deleting {
			c.recheckNeeds(p)
		}
	case fault.Class == resource.Blocked:
		// A piece may be blocked for weeks. Reset its counters, so that occasional faults do not add up to a failure.
		p.Phase, p.Attempts, p.Since = PhaseBlocked, 0, time.Time{}
		p.Waits++
		p.NotBefore = now.Add(t.backoff(p.Waits+1, longestBlocked, c.salt(p)))
	default:
		p.stop(PhaseFailed, now)
	}
}

// wait schedules another try without using up an attempt. After Timing.Stuck the piece is reported as blocked, so that
// nothing hangs unnoticed.
func (c *Cluster) wait(p *Piece, backOff bool, now time.Time, t Timing) {
	p.Waits++
	p.Since = earliest(p.Since, now)
	if backOff {
		p.NotBefore = later(p.NotBefore, now.Add(t.backoff(p.Waits, longestPoll, c.salt(p))))
	}
	if now.Sub(p.Since) < t.Stuck {
		return
	}
	p.Phase, p.NotBefore = PhaseBlocked, later(p.NotBefore, now.Add(t.Pause*longestBlocked))
	if p.Fault == nil {
		p.Fault = &resource.Fault{
			Class:   resource.Blocked,
			Message: fmt.Sprintf("Azure has been working on it for over %s", t.Stuck),
			Remedy:  "look at the resource's activity log; the run goes on when the operation ends",
		}
	}
}

// recheckNeeds compares again everything that a piece's write refers to, as one of those resources is missing.
// A new VNet is written with its subnets, and so refers to their attachments too.
func (c *Cluster) recheckNeeds(p *Piece) {
	needs := p.Desired.Needs
	if p.Desired.Kind == resource.KindVNet {
		for _, subnet := range c.graph().dueSubnets(p) {
			needs = slices.Concat(needs, subnet.Desired.Needs)
		}
	}
	for _, key := range needs {
		if need := c.Piece(key); need != nil && need.Phase == PhaseReady {
			need.recheck()
		}
	}
}

func (c *Cluster) salt(p *Piece) string { return fmt.Sprint(c.Name, c.Version, p.Desired.Key) }

func sameFacts(a, b resource.Facts) bool {
	return a.FQDN == b.FQDN && slices.Equal(a.Addresses, b.Addresses)
}
