package engine

import (
	"context"
	"slices"

	"github.com/underlay/underlay/shared/resource"
)

// This file keeps a cluster from deleting its VNet, subnet or DNS zone under a guest: a cluster that has just begun to
// use it.
//
// The owner takes its lease and then reads the reservations. A guest reserves and then reads the owner, and waits for
// any lease. So whichever way they race, one of them sees the other.

// stillUnused reports, under the lease, whether a deletion or a batch is still free of other clusters' reservations.
// The comparison found none, but any time may have passed since.
func (a *attempt) stillUnused(ctx context.Context, change resource.Change) (bool, error) {
	task := a.job.Task
	if task.Batch != nil && len(change.Carries) > 0 {
		task = task.Batch.VNet
	} else if change.Action != resource.ActionDelete || isCoOwned(task.Desired) {
		return true, nil
	}
	others, err := a.otherUsers(ctx, task)
	return len(others) == 0, err
}

// ownerIsRemoving reports whether the job begins to use another cluster's VNet, subnet or zone while that cluster may
// be removing it. A VNet's job compares its subnets too. Once a piece has been ready, every removal has seen its
// reservation.
func (a *attempt) ownerIsRemoving(ctx context.Context) (bool, error) {
	takesGuests := []resource.Kind{resource.KindVNet, resource.KindSubnet, resource.KindDNSZone}
	for _, task := range append([]resource.Task{a.job.Task}, a.job.Task.Subnets...) {
		piece := task.Desired
		if !slices.Contains(takesGuests, piece.Kind) || !piece.Unmanaged || task.Delete || a.doc.HasBeenReady(piece.Key) {
			continue
		}
		if removing, err := a.ownerMayRemove(ctx, piece.ID); removing || err != nil {
			return removing, err
		}
	}
	return false, nil
}

// ownerMayRemove reports whether a resource's owner has a write under way that removes anything of its VNet or zone.
func (a *attempt) ownerMayRemove(ctx context.Context, id resource.ID) (bool, error) {
	name := resource.OwnReservation(id, false)
	l, err := a.readLedger(ctx, name.Scope)
	if err != nil {
		return false, err
	}
	for _, cluster := range l.doc.Owners(name.Name) {
		owner, err := a.begin(ctx, cluster)
		if err != nil {
			return false, err
		}
		if cluster != a.name && owner.doc.IsRemovingFrom(id.Top()) {
			return true, nil
		}
	}
	return false, nil
}
