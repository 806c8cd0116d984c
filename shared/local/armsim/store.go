package armsim

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"time"
)

const (
	stateCreating  = "Creating"
	stateUpdating  = "Updating"
	stateDeleting  = "Deleting"
	stateSucceeded = "Succeeded"
	stateFailed    = "Failed"
)

// A resource is one thing with an id; a subnet or a rule is a resource of its own.
// It never changes once it is in the store.
type resource struct {
	resourcePath
	record
}

// A record is the part of a resource that is saved. Its JSON names are the format on disk.
type record struct {
	Serial     uint64            `json:"serial"`  // order of creation
	Version    uint64            `json:"version"` // behind the ETag
	State      string            `json:"state"`   // provisioningState
	Location   string            `json:"location,omitempty"`
	Tags       map[string]string `json:"tags,omitzero"`
	Zones      []string          `json:"zones,omitempty"`
	SKU        sku               `json:"sku,omitzero"`
	Other      object            `json:"other,omitempty"` // top-level fields that are not modelled
	Properties object            `json:"properties"`      // as sent, with Azure's defaults

	References []string       `json:"references,omitempty"` // the keys of the resources that it uses
	Claims     []string       `json:"claims,omitempty"`     // see draft.claim
	Ranges     []netip.Prefix `json:"ranges,omitempty"`     // for a peering, the remote's when last synced
	IP         netip.Addr     `json:"ip,omitzero"`          // the public or private address that it was given
	Peering    string         `json:"peering,omitempty"`    // a peering's peeringState
	HubSyncAt  time.Time      `json:"hubSyncAt,omitzero"`   // when a network's virtual hub learns of its latest ranges

	ServiceLinks []serviceLink `json:"serviceLinks,omitempty"` // a subnet's
	Members      []member      `json:"members,omitempty"`      // a private endpoint's
}

// sameSettings reports whether writing r over old would change nothing.
func (r *resource) sameSettings(old *resource) bool {
	if old == nil || old.State != stateSucceeded {
		return false
	}
	return r.Properties.equal(old.Properties) && r.Other.equal(old.Other) &&
		maps.Equal(r.Tags, old.Tags) && r.SKU == old.SKU && slices.Equal(r.Ranges, old.Ranges)
}

// An index lists resources under a key, oldest first. Its lists are valid until the next change.
type index[K comparable] map[K][]*resource

func bySerial(r *resource, serial uint64) int { return cmp.Compare(r.Serial, serial) }

// update adds r to the list under key if present is true, and otherwise removes it.
func (x index[K]) update(key K, r *resource, present bool) {
	list := x[key]
	at, found := slices.BinarySearchFunc(list, r.Serial, bySerial)
	switch {
	case present && !found:
		x[key] = slices.Insert(list, at, r)
	case !present && found && len(list) == 1:
		delete(x, key)
	case !present && found:
		x[key] = slices.Delete(list, at, at+1)
	}
}

// A collectionKey names the resources of one type under one parent or subscription.
type collectionKey struct{ parentKey, typ string }

// A store holds the resources, indexed so that no request has to look at all of them.
type store struct {
	resources    map[string]*resource
	collections  index[collectionKey]
	groupMembers index[string] // tracked resources by group
	referrers    index[string] // by the key that they refer to
	assignments  index[string] // role assignments by their scope and every scope above it
	claims       index[string]
	changes      []change // of the call in progress, to undo or to save
	rendered     bodyCache
}

// A change records what was under a key, so that it can be put back.
type change struct {
	key    string
	before *resource
}

func newStore() store {
	return store{
		resources:    map[string]*resource{},
		collections:  index[collectionKey]{},
		groupMembers: index[string]{},
		referrers:    index[string]{},
		assignments:  index[string]{},
		claims:       index[string]{},
		rendered:     bodyCache{},
	}
}

// set stores r under key; nil removes what is there.
func (s *store) set(key string, r *resource) {
	s.changes = append(s.changes, change{key, s.resources[key]})
	s.swap(key, r)
}

// update stores an edited copy of a resource, if it exists.
func (s *store) update(key string, edit func(*resource)) {
	if old := s.resources[key]; old != nil {
		r := *old
		edit(&r)
		s.set(key, &r)
	}
}

// undo takes back the changes after the first n.
func (s *store) undo(n int) {
	for _, c := range slices.Backward(s.changes[n:]) {
		s.swap(c.key, c.before)
	}
	s.changes = s.changes[:n]
}

// swap is set without a record of the change.
func (s *store) swap(key string, r *resource) {
	if old := s.resources[key]; old != nil {
		s.reindex(old, false)
		delete(s.resources, key)
	}
	if r != nil {
		s.resources[key] = r
		s.reindex(r, true)
	}
}

func (s *store) reindex(r *resource, present bool) {
	s.forgetBodiesShowing(r)
	s.collections.update(collectionKey{r.parentKey, r.kind.typ}, r, present)
	if r.kind.tracked && r.kind.typ != typeGroup {
		s.groupMembers.update(r.groupKey, r, present)
		s.collections.update(collectionKey{r.subscriptionKey, r.kind.typ}, r, present)
	}
	for _, key := range r.References {
		s.referrers.update(key, r, present)
	}
	for _, claim := range r.Claims {
		s.claims.update(claim, r, present)
	}
	if r.kind.typ == typeRoleAssignment {
		for _, scope := range enclosingScopes(r.parentKey) {
			s.assignments.update(scope, r, present)
		}
	}
}

func (s *store) childrenOf(key, typ string) []*resource {
	return s.collections[collectionKey{key, typ}]
}

// withChildren returns r and its children, in a list that later changes leave alone.
func (s *store) withChildren(r *resource) []*resource {
	all := []*resource{r}
	for _, k := range r.kind.children {
		for _, child := range s.childrenOf(r.key, k.typ) {
			all = append(all, s.withChildren(child)...)
		}
	}
	return all
}

// regionOf returns the location of a network resource, which for an inline child is its parent's.
func (s *store) regionOf(path resourcePath) string { return s.resources[path.lockKey()].Location }

// holderOf returns the resource that has a claim, or nil.
func (s *store) holderOf(claim string) *resource {
	if holders := s.claims[claim]; len(holders) > 0 {
		return holders[0]
	}
	return nil
}
