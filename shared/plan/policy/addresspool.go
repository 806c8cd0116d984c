package policy

import (
	"net/netip"
	"slices"

	"github.com/underlay/underlay/shared/plan/ipam"
	"github.com/underlay/underlay/shared/resource"
)

// DefaultPool is the name of the address pool that a request gets unless it names another.
const DefaultPool = "default"

var (
	// kubernetesDefaults are ranges that Kubernetes installers take for pods and Services by default.
	kubernetesDefaults = ipam.MustParse("10.0.0.0/16", "10.96.0.0/12", "10.244.0.0/16")
	reservedByAzure    = ipam.MustParse(
		"127.0.0.0/8", "168.63.129.16/32", "169.254.0.0/16", "224.0.0.0/4", "255.255.255.255/32")
)

// An AddressPool is address space from which VNets are allocated.
type AddressPool struct {
	Name       string         `json:"name" jsonschema:"What vnet.addressPool selects it by. Requests that name none get the pool named default."`
	CIDRBlocks []netip.Prefix `json:"cidrBlocks,omitzero" jsonschema:"The ranges to allocate from. With ipamPoolID, the default is all of that pool."`
	Exclude    []netip.Prefix `json:"exclude,omitempty" jsonschema:"Parts of those ranges that are never allocated."`
	IPAMPoolID resource.ID    `json:"ipamPoolID,omitempty" jsonschema:"The resource id of a pool in Azure Virtual Network Manager. Ranges are taken from what is free there, and reserved there."`
}

// Pools returns the address pools, with the default one first unless the policy defines it.
func (p Policy) Pools() []AddressPool {
	if slices.ContainsFunc(p.AddressPools, func(a AddressPool) bool { return a.Name == DefaultPool }) {
		return slices.Clone(p.AddressPools)
	}
	return append([]AddressPool{{Name: DefaultPool, CIDRBlocks: ipam.MustParse("10.0.0.0/8")}}, p.AddressPools...)
}

// Unavailable returns what is never allocated from the pool: its exclusions, the ranges that installers
// take by default for pods and Services, and those that Azure reserves.
func (p AddressPool) Unavailable() []netip.Prefix {
	return slices.Concat(p.Exclude, kubernetesDefaults, reservedByAzure)
}

// IsCoveredBy reports whether a range holds all that the pool allocates from, which is IPv4 only.
func (p AddressPool) IsCoveredBy(r netip.Prefix) bool {
	return !slices.ContainsFunc(p.CIDRBlocks, func(block netip.Prefix) bool { return block.Addr().Is4() && !ipam.Covers(r, block) })
}

// A ReservedRange is a part of a pool that is not allocated although no VNet is known to have it.
type ReservedRange struct {
	Prefix netip.Prefix   `json:"prefix"`
	Reason ReservedReason `json:"reason"`
	// Label is the reason in words.
	Label string `json:"label"`
}

// A ReservedReason says why a range is not allocated.
type ReservedReason string

// The reasons.
const (
	ReservedExcluded   ReservedReason = "excluded"
	ReservedKubernetes ReservedReason = "kubernetes"
	ReservedAzure      ReservedReason = "azure"
	ReservedIPAM       ReservedReason = "ipam"
)

// ReservedRanges explains the parts of the pool that are [AddressPool.Unavailable], that clusters have for pods and
// Services, or that its IPAM pool has given to others. They are in address order, and do not overlap.
func (p AddressPool) ReservedRanges(kubernetes, givenToOthers []netip.Prefix) []ReservedRange {
	var reserved []ReservedRange
	unexplained := p.CIDRBlocks
	explain := func(ranges []netip.Prefix, reason ReservedReason, label string) {
		rest := ipam.Subtract(unexplained, ranges)
		for _, prefix := range ipam.Subtract(unexplained, rest) {
			reserved = append(reserved, ReservedRange{prefix, reason, label})
		}
		unexplained = rest
	}
	explain(p.Exclude, ReservedExcluded, "excluded")
	explain(kubernetesDefaults, ReservedKubernetes, "kept free for Kubernetes' default pod and Service ranges")
	explain(reservedByAzure, ReservedAzure, "reserved by Azure")
	explain(kubernetes, ReservedKubernetes, "a cluster's pod or Service range")
	explain(givenToOthers, ReservedIPAM, "allocated to others in Network Manager")
	slices.SortFunc(reserved, func(a, b ReservedRange) int { return a.Prefix.Compare(b.Prefix) })
	return reserved
}

// Resolved returns the pool with the ranges of its IPAM pool, as far as its own cidrBlocks allow them.
func (p AddressPool) Resolved(live resource.IPAMPool) AddressPool {
	if len(p.CIDRBlocks) == 0 {
		p.CIDRBlocks = live.Ranges
	} else {
		p.CIDRBlocks = ipam.Subtract(p.CIDRBlocks, ipam.Subtract(p.CIDRBlocks, live.Ranges))
	}
	return p
}
