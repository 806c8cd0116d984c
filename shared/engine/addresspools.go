package engine

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	"github.com/underlay/underlay/shared/plan"
	"github.com/underlay/underlay/shared/plan/ipam"
	"github.com/underlay/underlay/shared/plan/policy"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/state"
)

// An AddressPool is a configured address pool, with its reservations.
type AddressPool struct {
	policy.AddressPool
	Usage ipam.Usage  `json:"usage"`
	Held  []plan.Held `json:"held"`
	// Live are the ranges in the pool of VNets that no cluster has, if the estate was scanned.
	Live []resource.LiveRange `json:"live,omitempty"`
	// Reserved are the parts of the pool that cannot be allocated for any other reason, in address order.
	Reserved []policy.ReservedRange `json:"reserved,omitempty"`
}

// AddressPools reports on each of the installation's pools. It counts as used what state has, and the live ranges.
func (in Inspector) AddressPools(ctx context.Context, live ...resource.LiveRange) ([]AddressPool, error) {
	l, err := in.readForPlanning(ctx, resource.VNetRanges)
	if err != nil {
		return nil, err
	}
	entries := l.doc.Entries(state.ReservationSet{})
	live = resource.Unreserved(live, entries)
	var pools []AddressPool
	for _, configured := range in.Policy.Pools() {
		configured, givenAway := in.withIPAMPool(ctx, configured)
		pool := AddressPool{AddressPool: configured, Held: heldIn(configured, entries)}
		for _, r := range live {
			if slices.ContainsFunc(configured.CIDRBlocks, r.Prefix.Overlaps) {
				pool.Live = append(pool.Live, r)
			}
		}
		pool.measure(kubernetesIn(configured, entries), givenAway)
		pools = append(pools, pool)
	}
	return pools, nil
}

// withIPAMPool fills in the ranges of a pool that Network Manager keeps, and returns what it has given away. A pool
// that cannot be read just now is reported with the ranges of its settings, so that it does not hide the others.
func (in Inspector) withIPAMPool(ctx context.Context, pool policy.AddressPool) (policy.AddressPool, []netip.Prefix) {
	if pool.IPAMPoolID == "" {
		return pool, nil
	}
	live, err := in.Cloud.Observe(ctx, resource.ReadRequest{Kind: resource.KindIPAMPool, ID: pool.IPAMPoolID})
	if err != nil || !live.Exists {
		pool.CIDRBlocks = append([]netip.Prefix{}, pool.CIDRBlocks...) // the API always has the list
		return pool, nil
	}
	return pool.Resolved(*live.IPAMPool), ipam.Subtract(live.IPAMPool.Ranges, live.IPAMPool.Free)
}

// heldIn returns the reservations of VNets that overlap a pool, in address order.
func heldIn(pool policy.AddressPool, entries []resource.LedgerEntry) []plan.Held {
	held := []plan.Held{}
	for _, entry := range entries {
		if !entry.IsKubernetes() && slices.ContainsFunc(pool.CIDRBlocks, entry.Prefix.Overlaps) {
			held = append(held, plan.Held{Cluster: entry.Cluster, Hold: entry.Reservation})
		}
	}
	slices.SortFunc(held, func(a, b plan.Held) int {
		return cmp.Or(a.Prefix.Compare(b.Prefix), cmp.Compare(a.Cluster, b.Cluster))
	})
	return slices.Compact(held)
}

// kubernetesIn returns the pod and service ranges that allocation from a pool avoids.
func kubernetesIn(pool policy.AddressPool, entries []resource.LedgerEntry) (ranges []netip.Prefix) {
	for _, entry := range entries {
		if entry.IsKubernetes() && !pool.IsCoveredBy(entry.Prefix) {
			ranges = append(ranges, entry.Prefix)
		}
	}
	return ranges
}

// measure sets Usage and Reserved. givenAway is what Network Manager has allocated, to Underlay or to others.
func (p *AddressPool) measure(kubernetes, givenAway []netip.Prefix) {
	var taken []netip.Prefix
	for _, entry := range p.Held {
		// A declared range that covers the whole pool does not count as used, as the planner still allocates inside it.
		if !p.IsCoveredBy(entry.Prefix) {
			taken = append(taken, entry.Prefix)
		}
	}
	for _, r := range p.Live {
		taken = append(taken, r.Prefix)
	}
	p.Reserved = p.ReservedRanges(ipam.Subtract(kubernetes, taken), ipam.Subtract(givenAway, taken))
	// A VNet counts as used even where Underlay would not have put one, unless the settings exclude that range.
	// Otherwise a pool whose only VNet has Azure's default range, 10.0.0.0/16, would be called empty.
	uncounted := slices.Concat(p.Exclude, ipam.Subtract(slices.Concat(p.Unavailable(), kubernetes), taken))
	p.Usage = ipam.Measure(p.CIDRBlocks, uncounted, slices.Concat(taken, givenAway))
}
