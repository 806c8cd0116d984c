package kinds

import (
	"context"
	"net/http"

	"github.com/underlay/underlay/shared/azure/arm"
	"github.com/underlay/underlay/shared/resource"
)

// compare is the one comparison behind intake, plan, apply and drift. live is nil if the resource is absent;
// otherwise it is edited in place, and becomes the body of the write.
func (k kind[T]) compare(ctx context.Context, a *Azure, task resource.Task, live *T) (resource.Change, error) {
	if task.InFlight != nil {
		task, live = k.assumeInFlight(task, live)
	}
	id := task.Desired.ID
	change := resource.Change{Key: task.Desired.Key, Action: resource.ActionNone, After: resource.Observed{ID: id}}
	if live == nil {
		switch {
		case task.Delete:
		case task.Desired.Unmanaged:
			change.Refuse(resource.Failf("NotFound", "restore it, or send a request that no longer names it",
				"%s is not Underlay's to create, and is not there", id))
		default:
			return k.create(a, task, new(T)), nil
		}
		return change, nil
	}

	common := k.common(live)
	change.Exists, change.Busy, change.After = true, common.state.Busy(), k.observed(id, live)
	before := change.After
	identity, owner := k.identity(task, live), owned
	if !task.Desired.Unmanaged {
		owner = k.ownership(task, live)
	}
	task = forgetOutdated(task, identity)
	var err error
	switch {
	case task.Untag:
		k.untag(a, task, live, &change)
	case task.Delete && (task.Desired.Keep || owner != owned):
		change.Busy, change.TakenOver = false, owner == takenOver
	case owner == takenOver && task.Desired.CoOwned:
		change.Managed = task.Known // it serves this cluster as well as before, and is no longer written
	case owner != owned:
		change.Refuse(notOurs(task, owner, change.After.Tags))
	case task.Desired.Unmanaged:
		err = k.compareUnmanaged(ctx, a, task, live, &change)
	case task.Delete:
		err = k.delete(ctx, a, task, live, &change)
	default:
		err = k.compareManaged(ctx, a, task, live, &change)
	}
	if err != nil {
		return resource.Change{}, err
	}
	change.Managed = change.Managed.Union(identity)
	change.After.Facts = change.Facts
	change.MarkDisruption(k.Kind, before)
	return change, nil
}

// assumeInFlight returns the task and the resource as they will be once the earlier revision has been written.
func (k kind[T]) assumeInFlight(task resource.Task, live *T) (resource.Task, *T) {
	earlier := task
	earlier.Desired, task.InFlight = *task.InFlight, nil
	e := newEdit(k.Kind, earlier)
	switch {
	case earlier.Desired.Unmanaged:
		return task, live
	case live == nil:
		live, e.creating = new(T), true
	case k.ownership(earlier, live) != owned:
		return task, live
	}
	k.apply(e, live)
	task.Tried = task.Tried.Union(resource.ManagedFields{Made: true, Creating: e.creating, Children: e.children})
	return task, live
}

// build fills an empty resource with everything that the piece declares.
func (k kind[T]) build(task resource.Task, body *T) *edit {
	e := newEdit(k.Kind, task)
	e.creating = true
	k.apply(e, body)
	return e
}

// apply edits a resource to match the piece, and reports whether anything other than tags changed.
func (k kind[T]) apply(e *edit, r *T) (beyondTags bool) {
	common := k.common(r)
	if common.location != nil && !e.unmanaged && e.desired.Location != "" {
		if e.immutable("location", region(text(*common.location)), region(e.desired.Location)) {
			*common.location = new(region(e.desired.Location))
		}
	}
	if k.edgeZone != nil && !e.unmanaged {
		overlayEdgeZone(e, k.edgeZone(r))
	}
	k.overlay(e, r)
	if common.state.Failed() && !e.unmanaged && !e.task.VNetWrittenFirst {
		e.note("provisioningState", string(common.state), "Succeeded")
	}
	beyondTags = len(e.fields) > 0
	if common.tags != nil && !e.unmanaged {
		k.tags.merge(e, common.tags)
	}
	return beyondTags
}

// create fills body from the piece, and returns the change that writes it as a new resource.
func (k kind[T]) create(a *Azure, task resource.Task, body *T) resource.Change {
	e := k.build(task, body)
	change := resource.Change{Key: task.Desired.Key, Action: resource.ActionCreate, After: k.observed(e.id, body)}
	e.finish(&change, k.put(a, e, body, arm.IfAbsent))
	change.Managed.Creating = k.guid != nil
	return change
}

// update edits live to match the piece, and puts the least write that does so into change.
func (k kind[T]) update(a *Azure, e *edit, live *T, change *resource.Change) {
	common := k.common(live)
	beyondTags := k.apply(e, live)
	ifUnchanged := arm.IfMatch(text(common.etag))
	if len(e.fields) > 0 {
		change.Action, change.After = resource.ActionUpdate, k.observed(e.id, live)
	}
	if e.foresee != nil {
		e.foresee(&change.After)
	}
	switch {
	case len(e.fields) == 0:
		e.finish(change)
	case e.replace:
		fresh := new(T)
		k.build(e.task, fresh)
		change.After = k.observed(e.id, fresh)
		e.finish(change, k.remove(a, e.id, ifUnchanged), k.put(a, e, fresh, arm.IfAbsent))
	case beyondTags || k.tags != tagsByPatch:
		e.finish(change, k.put(a, e, live, ifUnchanged))
	default:
		to := arm.Target{ID: e.id, API: k.api(), Condition: ifUnchanged}
		e.finish(change, arm.Write(a.Client, http.MethodPatch, to, &tagsPatch{Tags: *common.tags}))
	}
}

// compareManaged compares a resource of the cluster's own, and finds its Facts.
func (k kind[T]) compareManaged(
	ctx context.Context, a *Azure, task resource.Task, live *T, change *resource.Change,
) (err error) {
	change.Facts = change.After.Facts
	k.update(a, newEdit(k.Kind, task), live, change)
	if k.addedAddresses == nil || task.Observed != nil {
		return nil
	}
	change.Facts, err = publicFacts(ctx, a, k.addedAddresses(live, task.Desired))
	if arm.IsForbidden(err) {
		return nil // another owner's address that cannot be read must not stop the cluster's own changes
	}
	return err
}

// compareUnmanaged compares only the children that the piece declares, as the resource itself is someone else's.
func (k kind[T]) compareUnmanaged(
	ctx context.Context, a *Azure, task resource.Task, live *T, change *resource.Change,
) (err error) {
	switch {
	case task.Delete:
	case task.Observed != nil:
		change.Facts = task.Observed.Facts
	case k.publicAddresses != nil:
		if change.Facts, err = publicFacts(ctx, a, k.publicAddresses(live)); err != nil {
			return err
		}
	default:
		change.Facts = change.After.Facts
	}
	if k.takesChildren {
		e := newEdit(k.Kind, task)
		if task.Delete {
			e.desired = resource.Resource{}
		}
		k.update(a, e, live, change)
		if task.Delete && len(change.Writes) > 0 {
			return e.retainWhileAttached(ctx, a, change)
		}
	}
	if task.Delete && change.Action == resource.ActionNone && len(task.Tried.Children) == 0 {
		// No managed child is in it, and no write could still add one, so there is no need to wait for its owner.
		change.Busy = false
	}
	return nil
}

// delete puts the deletion of a managed resource into change, or the reason why it must wait or stay.
func (k kind[T]) delete(ctx context.Context, a *Azure, task resource.Task, live *T, change *resource.Change) error {
	change.Action = resource.ActionDelete
	change.Managed = resource.ManagedFields{Made: true, Children: task.Known.Union(task.Tried).Children}
	if k.guard != nil {
		e := newEdit(k.Kind, task)
		// What the piece declares counts as managed, even if the write that added it was never recorded.
		e.recorded = append(e.recorded, k.build(task, new(T)).children...)
		if err := k.guard(ctx, a, e, live); err != nil {
			return err
		}
		if len(e.held)+len(e.attachedTo) > 0 {
			change.Action = resource.ActionRetain
			change.Refuse(e.reasonToRetain())
			return nil
		}
		change.Refuse(e.obstacles...)
	}
	change.After = resource.Observed{ID: task.Desired.ID}
	change.Writes = []resource.Write{k.remove(a, task.Desired.ID, arm.IfMatch(text(k.common(live).etag)))}
	return nil
}

// put returns the PUT of body. If body lacks an address that is not known yet, the write can be shown but not sent.
func (k kind[T]) put(a *Azure, e *edit, body *T, c arm.Condition) resource.Write {
	to := arm.Target{ID: e.id, API: k.api(), Query: e.query, Condition: c}
	write := arm.Write(a.Client, http.MethodPut, to, body)
	if k.raw != nil && c != arm.IfAbsent {
		write = arm.Write(a.Client, http.MethodPut, to, &rawResource[T]{model: body, raw: k.raw})
	}
	if e.missingFacts != "" {
		write.Send = func(context.Context) resource.Outcome {
			return resource.Outcome{Fault: &resource.Fault{
				Class: resource.Missing, Code: "AddressNotKnown", WriteResult: resource.WriteRefused,
				Message: e.id.Name() + " needs the address of " + string(e.missingFacts) + ", which is not known yet",
			}}
		}
	}
	return write
}

func (k kind[T]) remove(a *Azure, id resource.ID, c arm.Condition) resource.Write {
	return a.Delete(arm.Target{ID: id, API: k.api(), Condition: c})
}
