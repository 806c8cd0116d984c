package resource

import (
	"net/netip"
	"strings"
)

// A Scope names a ledger: VNetRanges, or the folded id of a VNet, DNS zone or resource group.
type Scope string

// VNetRanges is the one ledger of the ranges of every cluster's VNet, so that a range stays reserved however the
// address pools are renamed or redrawn. Its key is that of the default pool's ledger in format 1.
const VNetRanges Scope = "pool:default"

// Pool returns the name of the address pool whose ledger this was in format 1. The API client offers it.
func (s Scope) Pool() (name string, ok bool) { return strings.CutPrefix(string(s), "pool:") }

// ScopeOf returns the scope of what is reserved inside a resource.
func ScopeOf(id ID) Scope { return Scope(id.Fold()) }

// A Reservation reserves a range or a name in a ledger that clusters share. Reservations are comparable.
type Reservation struct {
	Scope Scope `json:"scope,omitempty"`
	// Name says what the reservation is for, in lower case, such as "subnets/workers".
	Name   string       `json:"name"`
	Prefix netip.Prefix `json:"prefix,omitzero"`
	// Shared marks use without ownership: other clusters may reserve the same.
	Shared bool `json:"shared,omitempty"`
}

// NameReservation returns the reservation by which a cluster owns, or if shared only uses, a resource directly in a
// group. It keeps two clusters from creating one resource, and leads from a changed resource to its clusters.
func NameReservation(id ID, shared bool) Reservation {
	top := id.Top().Fold()
	return Reservation{Scope: ScopeOf(top.Group()), Name: top.Collection() + "/" + top.Name(), Shared: shared}
}

// OwnReservation returns the reservation of a resource's own name: in its group or, for a child, in its parent.
func OwnReservation(id ID, shared bool) Reservation {
	if id == id.Top() {
		return NameReservation(id, shared)
	}
	name := strings.ToLower(id.Collection() + "/" + id.Name())
	return Reservation{Scope: ScopeOf(id.Parent()), Name: name, Shared: shared}
}

// RangeReservation returns the reservation of one of a VNet's ranges. It is named by a digest, because a whole fleet
// is in that one ledger. Only a range that Underlay allocated is exclusive; requests may write ranges that overlap.
func RangeReservation(vnet ID, prefix netip.Prefix, allocated bool) Reservation {
	return Reservation{Scope: VNetRanges, Name: vnet.Digest(), Prefix: prefix, Shared: !allocated}
}

const kubernetesRange = "kubernetes"

// KubernetesReservation returns the reservation that keeps VNets from being allocated in a cluster's pod or service
// range. Any number of clusters can have the same range.
func KubernetesReservation(prefix netip.Prefix) Reservation {
	return Reservation{Scope: VNetRanges, Name: kubernetesRange, Prefix: prefix, Shared: true}
}

// IsKubernetes reports whether a reservation in the ledger of ranges is of a pod or service range, and not of a VNet's.
func (r Reservation) IsKubernetes() bool { return r.Name == kubernetesRange }

// A LedgerEntry is a reservation as a ledger lists it, where Scope is left empty.
type LedgerEntry struct {
	Cluster string `json:"cluster"`
	Reservation
}
