package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/state"
)

const (
	// maxWrites limits the writes of one step. No change takes more than two.
	maxWrites = 3
	// maxStagger limits the wait behind pieces that were dispatched at the same time.
	maxStagger = 8
	// queuePauses is the wait, in Timing.Pause, behind another resource's write. Those of a virtual hub take minutes.
	queuePauses = 8
	// shutdownGrace is how long a step that is being shut down may take to save its progress.
	shutdownGrace = 5 * time.Second
)

// A Stepper advances pieces.
type Stepper struct{ *core }

// Step advances one piece. It is safe to repeat, and to kill at any line.
func (s Stepper) Step(ctx context.Context, m WorkMessage) (InvocationLog, error) {
	tx, err := s.beginWork(ctx, m)
	if err != nil {
		return tx.log, err
	}
	for recorded := false; !recorded; {
		job, ok := tx.doc.Job(m.WorkItem)
		if !ok {
			break
		}
		job, gatherUntil := tx.doc.WithBatch(job, now(), s.Timing)
		if wait := time.Until(gatherUntil); wait > 0 {
			// A scheduled message can be seconds late, so this short wait is spent here.
			if !sleep(ctx, wait) {
				return tx.log, ctx.Err()
			}
			if err := tx.load(ctx); err != nil {
				return tx.log, err
			}
			continue
		}
		tx.log.Run = tx.doc.CauseOf(m.Piece).Run
		a := attempt{clusterTxn: tx, job: job, report: state.Report{Started: now(), WriteResult: resource.WriteEnded}}
		if err := a.run(ctx); err != nil {
			return tx.log, err
		}
		if recorded, err = a.record(ctx); err != nil {
			return tx.log, err
		}
	}
	err = tx.send(ctx)
	return tx.log, err
}

// An attempt takes one job as far as it can go in one invocation, and fills in its report.
type attempt struct {
	*clusterTxn
	job    state.Job
	report state.Report
	// stale means that the piece changed before anything was written, so there is nothing to report.
	stale bool
}

func (a *attempt) run(ctx context.Context) error {
	subscription := a.job.Task.Desired.ID.Subscription()
	if a.job.Operation == "" {
		if waiting, err := a.awaitSlot(ctx, subscription, a.doc.WritesAhead(a.Timing)); waiting || err != nil {
			return err
		}
	}
	stagger := time.Duration(min(a.job.Behind, maxStagger)) * a.Timing.Stagger
	if stagger > 0 && !sleep(ctx, stagger) {
		return ctx.Err()
	}
	if err := a.converge(ctx); err != nil {
		return err
	}
	a.findFailedAttachment(ctx)
	if fault := a.report.Fault; fault != nil && fault.Class == resource.Throttled {
		return a.takeSlot(ctx, subscription, a.doc.WritesAhead(a.Timing), fault.Wait)
	}
	return nil
}

// converge compares and writes until nothing differs, or until it has to stop.
func (a *attempt) converge(ctx context.Context) error {
	resumed := a.job.Operation != ""
	if resumed && !a.resume(ctx) {
		return nil
	}
	if a.job.Outdated {
		return nil
	}
	var written []string
	a.job.Task.JustWritten = resumed
	for {
		change, ok, err := a.compare(ctx)
		if !ok {
			return err
		}
		summary := fmt.Sprint(change.Action, change.Writes[0].Method, change.Fields)
		if slices.Contains(written, summary) || len(written) == maxWrites {
			a.report.Fault = &resource.Fault{
				Class: resource.Transient, Code: "StillDiffers",
				Message: "Azure took the write, but the resource still differs: " + change.Summary(),
				Remedy:  "look for a policy or another tool that changes it back",
			}
			return nil
		}
		written = append(written, summary)
		if done, err := a.write(ctx, change); !done {
			return err
		}
		a.job.Task.JustWritten = true
	}
}

// compare returns the change to make. If there is none, it puts the reason in the report.
func (a *attempt) compare(ctx context.Context) (change resource.Change, ok bool, err error) {
	if a.report.Busy, err = a.ownerIsRemoving(ctx); a.report.Busy || err != nil {
		return change, false, err
	}
	change, err = a.diff(ctx, a.job.Task)
	// A child that now stays for another cluster may be one that another worker's write is still to remove.
	change.Busy = change.Busy || a.job.Watching && len(change.Handovers) > 0
	if err == nil && !change.Busy {
		var handedOver bool
		handedOver, err = a.handOver(ctx, change)
		change.Busy = !handedOver
	}
	fault, isFault := errors.AsType[*resource.Fault](err)
	switch {
	case isFault:
		a.report.Fault = fault
	case err != nil:
		return change, false, err
	case change.Behind != "":
		a.report.Busy, a.report.Behind, a.report.Wait = true, change.Behind, queuePauses*a.Timing.Pause
	case change.Busy:
		a.report.Busy = true
	case a.job.Watching && a.job.Task.Delete && !a.job.Task.Desired.Unmanaged && change.Exists:
		// There may now be a reason to retain the resource, but another worker's deletion may still land.
		a.report.Busy = true
	case change.Action == resource.ActionRetain, change.Action == resource.ActionNone && change.Obstacle == nil:
		a.report.Change = &change
	case a.job.Watching:
		a.report.Busy = true
	case change.Obstacle != nil:
		a.report.Fault = change.Obstacle
	default:
		return change, true, nil
	}
	return change, false, nil
}

// write leases the piece, sends the change's first write and polls it. It reports whether the write succeeded.
func (a *attempt) write(ctx context.Context, change resource.Change) (bool, error) {
	var job state.Job
	var deadline time.Time
	leased, err := a.update(ctx, func(c *state.Cluster, now time.Time) (ok bool) {
		job, deadline, ok = c.AcquireLease(a.job, change, a.report.Started, now, a.Timing)
		return ok
	})
	if !leased {
		a.stale = a.job.Token == 0
		return false, err
	}
	a.job = job
	for _, stillHolds := range []func(context.Context, resource.Change) (bool, error){a.sharersUnchanged, a.stillUnused} {
		if ok, err := stillHolds(ctx, change); !ok || err != nil {
			a.report.WriteResult, a.report.Busy = resource.WriteRefused, true
			return false, err
		}
	}

	sent := time.Now()
	sendCtx, cancel := context.WithDeadline(ctx, deadline)
	outcome := change.Writes[0].Send(sendCtx)
	cancel()
	return a.follow(ctx, outcome, sent), nil
}

// resume polls a saved operation, and reports whether it succeeded. If the operation cannot be polled it is dropped,
// and reading the resource will tell the result.
func (a *attempt) resume(ctx context.Context) bool {
	started := time.Now()
	outcome := a.Cloud.Poll(ctx, a.job.Operation)
	fault := outcome.Fault
	pollFailed := fault != nil && outcome.Operation != ""
	if pollFailed && fault.Class != resource.Throttled && ctx.Err() == nil {
		conflict := &resource.Fault{Class: resource.Conflict, Code: fault.Code, Message: fault.Message}
		outcome = resource.Outcome{Fault: conflict}
	}
	return a.follow(ctx, outcome, started)
}

// follow polls an operation for up to Timing.PollFor, and reports whether it succeeded.
func (a *attempt) follow(ctx context.Context, outcome resource.Outcome, since time.Time) bool {
	limit := a.report.Started.Add(a.Timing.PollFor)
	for outcome.Operation != "" && outcome.Fault == nil {
		inTime := time.Now().Add(outcome.Wait).Before(limit)
		if !inTime || !sleep(ctx, outcome.Wait) {
			break
		}
		outcome = a.Cloud.Poll(ctx, outcome.Operation)
	}
	a.report.InAzure += time.Since(since)
	a.report.Operation, a.report.Wait, a.report.Fault = outcome.Operation, outcome.Wait, outcome.Fault
	if outcome.Fault != nil {
		a.report.WriteResult = outcome.Fault.WriteResult
		if a.report.WriteResult != resource.WriteUnknown {
			a.report.WriteFault = outcome.Fault
		}
	}
	return outcome.Operation == "" && outcome.Fault == nil
}

// record saves the attempt's report. It returns false if the job has become stale.
func (a *attempt) record(ctx context.Context) (bool, error) {
	if ctx.Err() != nil {
		if a.job.Token == 0 {
			return false, ctx.Err()
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		// A shutdown must not use up one of the piece's attempts.
		a.report.Fault = nil
	}
	if a.stale || !a.doc.JobIsCurrent(a.job) {
		return false, nil
	}
	recorded, err := a.update(ctx, func(c *state.Cluster, now time.Time) bool {
		return c.Record(a.job, a.report, now, a.Timing)
	})
	if recorded {
		a.log.Outcome = a.doc.StatusOf(a.job.Task.Desired.Key)
		if a.report.Fault != nil {
			a.log.Cause = a.report.Fault.Error()
		}
	}
	return recorded, err
}
