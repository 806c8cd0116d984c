package plan

import (
	"net/netip"
	"slices"

	"github.com/underlay/underlay/shared/plan/policy"
	"github.com/underlay/underlay/shared/resource"
)

// A reader answers questions from the snapshot, and notes what the snapshot lacks. Until the caller has read that,
// it counts as absent.
type reader struct {
	snapshot Snapshot
	cluster  string
	policy   policy.Policy
	previous history

	missing    MissingInputs
	unanswered map[resource.ID]bool // resources that were asked for, or that wait for their group
	askedFor   map[resource.Scope]bool
	children   map[resource.ID]map[resource.ID]resource.Observed
	byName     map[resource.Scope]map[string][]resource.LedgerEntry
	// ownRanges is apart from byName, so that one cluster's plan does not index a whole fleet's ranges.
	ownRanges map[resource.Scope]map[string][]netip.Prefix
}

func newReader(in Input, previous history) *reader {
	return &reader{
		snapshot: in.Snapshot, cluster: in.Request.Name, policy: in.Policy, previous: previous,
		unanswered: map[resource.ID]bool{}, askedFor: map[resource.Scope]bool{},
		children:  map[resource.ID]map[resource.ID]resource.Observed{},
		byName:    map[resource.Scope]map[string][]resource.LedgerEntry{},
		ownRanges: map[resource.Scope]map[string][]netip.Prefix{},
	}
}

func (r *reader) missingInputs() *MissingInputs {
	if len(r.missing.Reads)+len(r.missing.Scopes)+len(r.missing.Subscriptions) == 0 {
		return nil
	}
	return &r.missing
}

// find returns a resource by the cheapest way: a child comes with its parent, and a missing group holds nothing.
func (r *reader) find(kind resource.Kind, id resource.ID) resource.Observed {
	descriptor := kind.Descriptor()
	if descriptor.Inline {
		return r.child(descriptor.Parent, id)
	}
	if observed, ok := r.snapshot.Observed[id.Fold()]; ok {
		return observed
	}
	if r.waitsFor(id) || !r.policy.AllowsSubscription(id.Subscription()) {
		return resource.Observed{}
	}
	outerKind, outer := resource.KindResourceGroup, id.Group()
	if descriptor.Parent != "" {
		outerKind, outer = descriptor.Parent, id.Parent()
	}
	if kind != resource.KindResourceGroup && r.previous.piece(outer) == nil && r.previous.piece(id) == nil {
		if container := r.find(outerKind, outer); !container.Exists && !container.Forbidden {
			r.unanswered[id.Fold()] = r.waitsFor(outer)
			return resource.Observed{}
		}
	}
	return r.read(kind, id)
}

// read returns a resource that is expected to exist, without reading its group first.
func (r *reader) read(kind resource.Kind, id resource.ID) resource.Observed {
	observed, ok := r.snapshot.Observed[id.Fold()]
	if !ok && !r.waitsFor(id) {
		r.unanswered[id.Fold()] = true
		r.missing.Reads = append(r.missing.Reads, resource.ReadRequest{Kind: kind, ID: id})
	}
	return observed
}

// waitsFor reports whether a resource that was asked about counts as absent only for now.
func (r *reader) waitsFor(id resource.ID) bool { return r.unanswered[id.Fold()] }

func (r *reader) child(parentKind resource.Kind, id resource.ID) resource.Observed {
	parent := id.Parent()
	byID, ok := r.children[parent.Fold()]
	if !ok {
		byID = map[resource.ID]resource.Observed{}
		for _, c := range r.find(parentKind, parent).Children {
			c.Exists = true
			byID[c.ID.Fold()] = c.Observed
		}
		r.children[parent.Fold()] = byID
	}
	return byID[id.Fold()]
}

func (r *reader) ledger(scope resource.Scope) []resource.LedgerEntry {
	entries, ok := r.snapshot.Ledgers[scope]
	if !ok && !r.askedFor[scope] {
		r.askedFor[scope] = true
		r.missing.Scopes = append(r.missing.Scopes, scope)
	}
	return entries
}

func (r *reader) scan(subscription string) resource.Scan {
	scan, ok := r.snapshot.Estate[subscription]
	if !ok && r.snapshot.Estate != nil && !slices.Contains(r.missing.Subscriptions, subscription) {
		r.missing.Subscriptions = append(r.missing.Subscriptions, subscription)
	}
	return scan
}

// named returns every cluster's ledger entries of the same name as h.
func (r *reader) named(h resource.Reservation) []resource.LedgerEntry {
	index, ok := r.byName[h.Scope]
	if !ok {
		index = map[string][]resource.LedgerEntry{}
		for _, entry := range r.ledger(h.Scope) {
			index[entry.Name] = append(index[entry.Name], entry)
		}
		r.byName[h.Scope] = index
	}
	return index[h.Name]
}

// others returns another cluster that owns what h names, and one that owns or only uses it.
func (r *reader) others(h resource.Reservation) (owner, user string) {
	for _, entry := range r.named(h) {
		if entry.Cluster == r.cluster {
			continue
		}
		user = entry.Cluster
		if !entry.Shared {
			return user, user
		}
	}
	return "", user
}

// reserved returns the ranges that an unfinished attempt at this request left under h's name.
func (r *reader) reserved(h resource.Reservation) []netip.Prefix {
	byName, ok := r.ownRanges[h.Scope]
	if !ok {
		byName = map[string][]netip.Prefix{}
		for _, entry := range r.ledger(h.Scope) {
			if entry.Cluster == r.cluster && entry.Prefix.IsValid() {
				byName[entry.Name] = append(byName[entry.Name], entry.Prefix)
			}
		}
		r.ownRanges[h.Scope] = byName
	}
	return byName[h.Name]
}
