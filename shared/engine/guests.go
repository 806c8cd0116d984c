package engine

import (
	"context"

	"github.com/underlay/underlay/shared/resource"
)

// This file keeps a cluster from deleting its VNet or DNS zone under a guest: a cluster that has just begun to use it.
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

// ownerIsRemoving reports whether the piece is another cluster's VNet or zone, and that cluster has a write under way
// which may remove it or something in it. Once the piece has been ready, every such write has seen its reservation.
func (a *attempt) ownerIsRemoving(ctx context.Context) (bool, error) {
	piece := a.job.Task.Desired
	takesGuests := piece.Kind == resource.KindVNet || piece.Kind == resource.KindDNSZone
	if !takesGuests || !piece.Unmanaged || a.job.Task.Delete || a.doc.HasBeenReady(piece.Key) {
		return false, nil
	}
	name := resource.NameReservation(piece.ID, false)
	l, err := a.readLedger(ctx, name.Scope)
	if err != nil {
		return false, err
	}
	for _, cluster := range l.doc.Owners(name.Name) {
		owner, err := a.begin(ctx, cluster)
		if err != nil {
			return false, err
		}
		if cluster != a.name && owner.doc.IsRemovingFrom(piece.ID) {
			return true, nil
		}
	}
	return false, nil
}
