package plan

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/plan/ipam"
	"github.com/underlay/underlay/shared/plan/policy"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/spec"
)

// allocateVNet returns the VNet's first range from the request's address pool, or the zero Prefix.
func allocateVNet(d *draft, net *network, peers []*peer) netip.Prefix {
	if _, found := findAddressPool(d); !found {
		return netip.Prefix{}
	}
	if net.vnet.ref.origin != generated && d.snapshot.waitsFor(net.vnet.ID) {
		return netip.Prefix{} // it may well exist, and the ledger of ranges is large
	}
	for _, s := range net.subnets {
		if p := ipam.IPv4.First(s.decl.CIDRBlocks); p.IsValid() {
			d.reject(spec.CodeRequired, "vnet.cidrBlocks", "is required when a subnet's range is written",
				fmt.Sprintf("the subnet %s has %s", s.name(), p),
				"write a range that holds the subnets, or give them a prefixLength instead")
			return netip.Prefix{}
		}
	}
	source, ok := openAddressPool(d, net, peers, nil)
	if !ok {
		return netip.Prefix{}
	}
	length := cmp.Or(d.req.VNet.PrefixLength, defaultVNetLength(d, net))
	p, ok := source.take(length)
	if !ok {
		d.reject(spec.CodeNoRoom, "vnet", fmt.Sprintf("the address pool %s has no room for the VNet", source.Name),
			source.shortage(length), "set a longer vnet.prefixLength, choose another addressPool, or have the pool extended")
	}
	return p
}

// findAddressPool returns the request's address pool, and rejects a name that the settings lack.
func findAddressPool(d *draft) (policy.AddressPool, bool) {
	name, pools := cmp.Or(d.req.VNet.AddressPool, policy.DefaultPool), d.policy.Pools()
	pool, found := lo.Find(pools, func(p policy.AddressPool) bool { return p.Name == name })
	if !found {
		names := lo.Map(pools, func(p policy.AddressPool, _ int) string { return p.Name })
		d.reject(spec.CodeUnknownReference, "vnet.addressPool", fmt.Sprintf("there is no address pool %q", name),
			"address pools: "+list(names), "choose one of them")
	}
	return pool, found
}

// A rangeSource hands out what is free of an address pool to one VNet.
type rangeSource struct {
	policy.AddressPool
	taken []netip.Prefix
	// reserved are the ranges that an unfinished attempt left for the VNet, so that a retry takes no others.
	reserved []netip.Prefix
	// outside are the ranges in the pool of VNets that no cluster has.
	outside []resource.LiveRange
}

// openAddressPool finds what the VNet can have of the request's address pool. If it cannot, it rejects the request.
func openAddressPool(d *draft, net *network, peers []*peer, avoid []netip.Prefix) (*rangeSource, bool) {
	pool, found := findAddressPool(d)
	if !found {
		return nil, false
	}
	if id := pool.IPAMPoolID; id != "" &&
		!readNamed(d, reference{path: "vnet.addressPool", kind: resource.KindIPAMPool, id: id}).Exists {
		return nil, false
	}
	pool = withLiveRanges(d, pool)
	own := resource.RangeReservation(net.vnet.ID, netip.Prefix{}, true)
	source := &rangeSource{
		AddressPool: pool,
		taken:       slices.Concat(avoid, unavailableRanges(d, pool, own, peers), takenInIPAMPools(d, net.vnet.ID)),
		reserved:    d.snapshot.reserved(own),
		outside:     overlapping(estateRanges(d, net.vnet.ID), pool.CIDRBlocks...),
	}
	for _, r := range source.outside {
		source.taken = append(source.taken, r.Prefix)
	}
	return source, true
}

func (s *rangeSource) space() *ipam.Space { return ipam.NewSpace(ipam.Merge(s.CIDRBlocks), s.taken) }

// take returns a free IPv4 range of the prefix length.
func (s *rangeSource) take(length int) (netip.Prefix, bool) {
	p, found := lo.Find(s.reserved, func(p netip.Prefix) bool {
		return p.Addr().Is4() && p.Bits() == length && ipam.Within(ipam.Subtract(s.CIDRBlocks, s.taken), p)
	})
	if !found {
		p, found = s.space().Take(ipam.IPv4, length)
	}
	s.taken = append(s.taken, listOf(p)...)
	return p, found
}

// shortage gives the figures behind a take that failed.
func (s *rangeSource) shortage(length int) string {
	detail := shortage(s.space(), ipam.IPv4, length)
	if len(s.outside) > 0 {
		detail += "; outside Underlay, Azure has " + describeRanges(s.outside)
	}
	return detail
}

// unavailableRanges returns all that an allocated VNet avoids, apart from the rest of the estate.
func unavailableRanges(d *draft, pool policy.AddressPool, own resource.Reservation, peers []*peer) []netip.Prefix {
	taken := slices.Concat(pool.Unavailable(), d.req.PodNetwork.CIDRBlocks, d.req.ServiceCIDRBlocks)
	if d.isAKS() {
		taken = append(taken, barredByAKS...)
	}
	entries := d.snapshot.ledger(own.Scope)
	taken = slices.Grow(taken, len(entries))
	for _, entry := range entries {
		isOwn := entry.Cluster == d.req.Name && entry.Name == own.Name
		// One cluster on 10.0.0.0/8, as Cluster API likes, must not use up the pool.
		coversPool := entry.Shared && pool.IsCoveredBy(entry.Prefix)
		if !isOwn && !coversPool {
			taken = append(taken, entry.Prefix)
		}
	}
	for _, p := range d.previous.deleting {
		taken = append(taken, lo.FromPtr(p.VNet).Ranges...)
	}
	for _, p := range peers {
		taken = append(taken, p.reachable().Prefixes()...)
	}
	return taken
}

// shortage gives the figures behind a failed allocation.
func shortage(space *ipam.Space, family ipam.Family, length int) string {
	if largest := space.Largest(family); largest.IsValid() {
		return fmt.Sprintf("a /%d is needed, and the largest free block is %s", length, largest)
	}
	return fmt.Sprintf("a /%d is needed, and nothing is free", length)
}

// reserveVNet reserves each of the VNet's ranges, also one outside every address pool: a pool may cover it later.
func reserveVNet(d *draft, vnet *resolved, allocated []netip.Prefix) {
	d.repeatWarnings(spec.WarnOverlapsCluster, d.previous.warnings, rangesPath)
	earlier := lo.FromPtr(vnet.earlier)
	for _, p := range vnet.VNet.Ranges {
		if slices.Contains(lo.FromPtr(earlier.VNet).Ranges, p) {
			for _, reservation := range earlier.Reservations {
				if reservation.Prefix == p && !reservation.IsKubernetes() {
					vnet.Reservations = append(vnet.Reservations, reservation)
				}
			}
			continue
		}
		vnet.Reservations = append(vnet.Reservations, resource.RangeReservation(vnet.ID, p, slices.Contains(allocated, p)))
		if !vnet.Unmanaged {
			warnOfOverlaps(d, vnet, p, slices.Contains(allocated, p))
		}
	}
}
