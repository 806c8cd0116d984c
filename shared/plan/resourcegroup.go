package plan

import (
	"fmt"
	"maps"

	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/shell"
	"github.com/underlay/underlay/shared/spec"
)

// resolveGroup returns the piece for a resource group. One that exists is simply used.
func resolveGroup(d *draft, path string, id resource.ID) *resolved {
	if group := d.graph.byID[id.Fold()]; group != nil {
		return group
	}
	group := &resolved{
		Piece: d.graph.add(resource.KindResourceGroup, id, id.Name()), earlier: d.previous.piece(id),
		ref: reference{path: path},
	}
	d.graph.byID[id.Fold()] = group
	if group.earlier != nil {
		group.ID, group.Unmanaged = group.earlier.ID, group.earlier.Unmanaged
	} else {
		live := d.snapshot.find(resource.KindResourceGroup, id)
		group.Unmanaged = live.Exists
		warnIfOwnedByCAPZ(d, live)
		if live.Forbidden {
			d.reject(spec.CodeAccessDenied, path, "Underlay may not read the resource group "+id.Name(), string(id),
				"grant its identity access to it")
		}
	}
	if !group.Unmanaged {
		group.Location, group.Tags, group.Keep = d.req.Location, d.tags(), !d.req.DeleteResourceGroup
		checkNotNodeGroup(d, path, id)
		if group.earlier != nil && isCoOwned(d, group.earlier.Tags) {
			group.Keep, group.Tags = true, group.earlier.Tags // it was made for a region's network watcher
		}
		if group.earlier != nil && !d.previous.neverReady(group.Key) && !maps.Equal(group.earlier.Tags, group.Tags) {
			group.Tags = group.earlier.Tags
			d.warn(spec.WarnTagsNotApplied, "tags",
				fmt.Sprintf("the resource group %s keeps the tags that it was created with", id.Name()),
				"Azure takes no condition on a write to a group, so one could wipe what others put there",
				"give them to "+shell.Advice("az tag update", "--resource-id", string(id), "--operation", "Merge", "--tags"))
		}
	}
	return group
}
