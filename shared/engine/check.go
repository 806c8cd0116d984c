package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"golang.org/x/sync/errgroup"

	"github.com/underlay/underlay/shared/outputs"
	"github.com/underlay/underlay/shared/plan"
	"github.com/underlay/underlay/shared/plan/reach"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/spec"
	"github.com/underlay/underlay/shared/state"
)

// missingReads is the error by which a check asks for Azure to be read. Checks run under a lock that the whole process
// shares, so they never call Azure themselves.
type missingReads struct {
	reads     []resource.ReadRequest
	deletions []resource.Task
	// scans are subscriptions whose VNets are to be listed.
	scans  []string
	quotas *quotaRead
}

func (*missingReads) Error() string { return "more must be read from Azure" }

func (d *decision) read(ctx context.Context, missing *missingReads) error {
	var scans, quotas errgroup.Group // apart, so that the same faults always give the same error
	scans.Go(func() error { return d.scanAll(ctx, missing.scans) })
	if missing.quotas != nil {
		quotas.Go(func() error { return d.readQuotas(ctx, *missing.quotas) })
	}
	if err := cmp.Or(d.observe(ctx, missing.reads, d.observed), scans.Wait(), quotas.Wait()); err != nil {
		return err
	}
	changes, err := inParallel(ctx, missing.deletions, d.Cloud.Diff)
	for i, change := range changes {
		d.deletions[missing.deletions[i].Desired.ID.Fold()] = change
	}
	return err
}

// check runs the step's own comparison on a plan, and judges reachability on what that says the writes would leave.
// It returns the plan's warnings, or an error that is spec.Problems or *missingReads.
//
// A pool's removal is not checked, so that nothing in Azure can keep a pool from being removed.
func (d *decision) check(ctx context.Context, in plan.Input, next plan.Plan, ledgers ledgerCache) (spec.Problems, error) {
	pools := d.group.Pools()
	if d.group[0].Request.Removal != nil {
		return warningsWithoutPools(d.doc.Warnings, next, pools), nil
	}
	if problems := oversize(in.Request, next); len(problems) > 0 {
		return nil, problems
	}
	wholeCluster := len(pools) == 0
	tasks := d.doc.ProposedTasks(in, next)
	toRead := []state.Effect{state.Changed}
	// A cluster's request also undoes drift, so protect has to see the pieces that the request leaves as they were.
	if next.Layout.Protect && wholeCluster {
		toRead = append(toRead, state.Unchanged)
	}
	if missing := d.unread(reach.Reads(next), tasks, toRead...); missing != nil {
		return nil, missing
	}

	after := maps.Clone(d.observed)
	problems, warnings := spec.Problems(nil), slices.Clone(next.Warnings)
	for _, task := range tasks {
		var err error
		if task.Others, err = d.othersOf(ctx, task, ledgers); err != nil {
			return nil, err
		}
		change, compared, err := d.compareProposed(ctx, task)
		if err != nil {
			return nil, err
		}
		if !compared {
			continue
		}
		after[task.Desired.ID.Fold()] = change.After
		for _, obstacle := range change.Obstacles {
			if rejects(obstacle, task.Effect, wholeCluster) {
				problems = append(problems, next.Problem(task.Desired.Key, obstacle))
			}
		}
		willWrite := wholeCluster || task.Effect != state.Unchanged
		if next.Layout.Protect && change.Disruptive && willWrite {
			problems = append(problems, disruptionProblem(task.Desired, change))
		}
		for _, warning := range change.Warnings {
			warnings = append(warnings, next.Warning(task.Desired.Key, warning))
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}

	report := reach.Check(next, after, pools...)
	problems = report.Problems()
	if len(problems) == 0 {
		unchecked, err := d.checkQuotas(ctx, tasks)
		if inForce := d.doc.Plan(); inForce != nil {
			warnings = append(warnings, plan.AKSWarnings(inForce.Layout, next.Layout)...)
		}
		return slices.Concat(warnings, report.Warnings(), d.clusterAPIWarnings(next, wholeCluster), unchecked), err
	}
	// So far an unchanged resource was taken to be just as planned. Another owner's rule in it may let the traffic through.
	if missing := d.unread(nil, tasks, state.Unchanged); missing != nil {
		return nil, missing
	}
	return nil, problems
}

// warningsWithoutPools returns the warnings in force without the removed pools', and with the outbound ports counted anew.
func warningsWithoutPools(inForce spec.Problems, next plan.Plan, pools []string) spec.Problems {
	aboutPorts := func(w spec.Problem, _ int) bool { return w.Code == spec.Code(spec.WarnOutboundPorts) }
	kept := slices.DeleteFunc(lo.Reject(inForce, aboutPorts), func(w spec.Problem) bool {
		return lo.SomeBy(pools, func(pool string) bool { return strings.HasPrefix(w.Path, "pools["+pool+"]") })
	})
	return append(kept, lo.Filter(next.Warnings, aboutPorts)...)
}

// clusterAPIWarnings says what CAPZ would refuse of a cluster's request. It takes whatever a pool's request changes.
func (d *decision) clusterAPIWarnings(next plan.Plan, wholeCluster bool) spec.Problems {
	switch {
	case !wholeCluster:
		return nil
	case d.doc.Request == nil:
		return outputs.CAPZWarnings(nil, next)
	}
	return outputs.CAPZWarnings(new(d.doc.Outputs()), next)
}

func disruptionProblem(piece resource.Piece, change resource.Change) spec.Problem {
	return spec.Problem{
		Code: spec.CodeProtected,
		Path: "protect",
		Message: fmt.Sprintf("the cluster is protected, and the request would %s the %s %s",
			change.Action, piece.Kind.Noun(), piece.ID.Name()),
		Detail: "that stops " + strings.Join(change.Stops, "; "),
		Remedy: "leave it as it is, or send the request with protect: false and turn protect on again afterwards",
	}
}

// rejects reports whether an obstacle is a reason to reject the request.
func rejects(obstacle *resource.Fault, effect state.Effect, wholeCluster bool) bool {
	switch effect {
	case state.Dropped:
		// A resource that is still in use is retained, or deleted once its users have gone. They often can go only
		// after the rest of the request is built, as when machines move from a balancer to a NAT gateway.
		return obstacle.Class != resource.Blocked
	case state.Unchanged:
		return wholeCluster // a pool's run does not write the piece
	}
	return true
}

// unread returns what is still to be read of the wanted resources, of the pieces with an effect, and of the dropped
// pieces. An added piece never is: the planner has found it, or knows that it is absent.
func (d *decision) unread(wanted []resource.ReadRequest, tasks []state.ProposedTask, effects ...state.Effect) *missingReads {
	var missing missingReads
	var goFirst []resource.ID
	for _, task := range tasks {
		kind, id := task.Desired.Kind, task.Desired.ID
		if task.Effect == state.Changed || task.Effect == state.Dropped {
			goFirst = append(goFirst, id)
		}
		_, compared := d.deletions[id.Fold()]
		switch descriptor := kind.Descriptor(); {
		case task.Effect == state.Dropped && !compared:
			missing.deletions = append(missing.deletions, task.Task)
		case !slices.Contains(effects, task.Effect):
		case descriptor.Inline:
			wanted = append(wanted, resource.ReadRequest{Kind: descriptor.Parent, ID: id.Parent()})
		default:
			wanted = append(wanted, resource.ReadRequest{Kind: kind, ID: id})
		}
	}
	for i, task := range missing.deletions {
		missing.deletions[i].DeletedFirst = slices.DeleteFunc(slices.Clone(goFirst), task.Desired.ID.Equal)
	}
	asked := map[resource.ID]bool{}
	for _, read := range wanted {
		if _, done := d.observed[read.ID.Fold()]; !done && !asked[read.ID.Fold()] {
			asked[read.ID.Fold()] = true
			missing.reads = append(missing.reads, read)
		}
	}
	if len(missing.reads)+len(missing.deletions) == 0 {
		return nil
	}
	return &missing
}

// compareProposed compares a task with what has been read. A managed resource that was not read is compared with
// nothing, which gives it as it is planned. An unmanaged one that was not read is not compared.
func (d *decision) compareProposed(ctx context.Context, task state.ProposedTask) (resource.Change, bool, error) {
	id := task.Desired.ID
	if task.Effect == state.Dropped {
		return d.deletions[id.Fold()], true, nil
	}
	observed, wasRead := d.lookUp(task.Desired)
	switch {
	case observed.Forbidden && task.Effect == state.Changed:
		var change resource.Change
		change.Refuse(resource.Failf("Forbidden", "grant its identity access", "Underlay may not read %s", id))
		return change, true, nil
	case task.Desired.Unmanaged && (!wasRead || observed.Forbidden):
		return resource.Change{}, false, nil
	}
	d.inFlight[task.Desired.Key] = cmp.Or(task.InFlight, d.inFlight[task.Desired.Key])
	task.Observed, task.InFlight = &observed, d.inFlight[task.Desired.Key]
	task.Anchors = d.observedAnchors(task.Anchors)
	change, err := d.Cloud.Diff(ctx, task.Task)
	if !wasRead {
		change.After.Facts = task.OwnFacts
	}
	return change, true, err
}

// observedAnchors returns the anchors that have been read, as the comparison must make no call of its own.
func (d *decision) observedAnchors(anchors []resource.Task) (read []resource.Task) {
	for _, anchor := range anchors {
		if observed, wasRead := d.lookUp(anchor.Desired); wasRead {
			anchor.Observed = &observed
			read = append(read, anchor)
		}
	}
	return read
}

// lookUp returns what has been read of a piece's resource, by itself or with its parent.
func (d *decision) lookUp(piece resource.Piece) (observed resource.Observed, wasRead bool) {
	if observed, ok := d.observed[piece.ID.Fold()]; ok || !piece.Kind.Descriptor().Inline {
		return observed, ok
	}
	parent, ok := d.observed[piece.ID.Parent().Fold()]
	return resource.Observed{ID: piece.ID, Forbidden: parent.Forbidden}, ok
}
