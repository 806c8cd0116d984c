package plan

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/plan/ipam"
	"github.com/underlay/underlay/shared/plan/policy"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/spec"
)

const (
	podRangesPath     = "podNetwork.cidrBlocks"
	serviceRangesPath = "serviceCIDRBlocks"
)

// widestServices is, by family, the shortest prefix that the API server takes for a service range.
var widestServices = []int{ipam.IPv4: 12, ipam.IPv6: 108}

// kubernetesRanges returns the pod network and the service ranges, and reports those that overlap something.
func kubernetesRanges(d *draft, net *network, peers []*peer) (spec.PodNetwork, []netip.Prefix) {
	pods := spec.PodNetwork{Mode: d.podMode(), CIDRBlocks: d.req.PodNetwork.CIDRBlocks, Allocation: d.podAllocation()}
	services := d.req.ServiceCIDRBlocks
	checkServiceSizes(d, services)
	near := neighboursOf(d, net, peers)
	if d.isAKS() {
		pods.CIDRBlocks, services = aksRanges(d, net, near)
	}

	apart := func(path string, ranges, written []netip.Prefix, others []ipam.Owned, barredOnAKS bool) {
		for _, p := range ranges {
			if i := slices.IndexFunc(others, func(o ipam.Owned) bool { return o.Prefix.Overlaps(p) }); i >= 0 {
				reportOverlap(d, item(path, max(0, slices.Index(written, p))), p, others[i], barredOnAKS)
			}
		}
	}
	connected := append(owned(net.vnet.VNet.Ranges, "the VNet's"), near.peers...)
	if !pods.Mode.InVNet() {
		apart(podRangesPath, pods.CIDRBlocks, d.req.PodNetwork.CIDRBlocks, connected, true)
		apart(podRangesPath, pods.CIDRBlocks, d.req.PodNetwork.CIDRBlocks, near.spokes, false)
		apart(serviceRangesPath, services, d.req.ServiceCIDRBlocks, owned(pods.CIDRBlocks, "the pods'"), true)
	}
	apart(serviceRangesPath, services, d.req.ServiceCIDRBlocks, connected, true)
	apart(serviceRangesPath, services, d.req.ServiceCIDRBlocks, near.spokes, false)
	if !near.read {
		for _, w := range d.previous.warnings {
			if spec.WarningCode(w.Code) == spec.WarnPodRangeOverlap {
				d.add(&d.warnings, w)
			}
		}
	}
	return pods, services
}

// reserveKubernetesRanges keeps other clusters' VNets out of the pod and service ranges, as the cluster's pods could
// not reach such a VNet once the two are connected. A whole fleet is in the ledger of ranges, so a range that no address
// pool could give away is left out of it.
func reserveKubernetesRanges(d *draft, vnet *resolved, pods spec.PodNetwork, services []netip.Prefix) {
	ranges, was := services, d.previous.layout
	if !pods.Mode.InVNet() {
		ranges = slices.Concat(pods.CIDRBlocks, services)
	}
	for _, p := range lo.Uniq(ipam.IPv4.Only(ranges)) {
		isNew := !slices.Contains(was.PodNetwork.CIDRBlocks, p) && !slices.Contains(was.ServiceRanges, p)
		couldGive := func(pool policy.AddressPool) bool {
			available := ipam.Subtract(listOf(p), pool.Unavailable())
			if isNew && len(available) > 0 { // An unchanged request reads nothing.
				pool = withLiveRanges(d, pool)
			}
			return slices.ContainsFunc(available, func(a netip.Prefix) bool { return slices.ContainsFunc(pool.CIDRBlocks, a.Overlaps) })
		}
		if r := resource.KubernetesReservation(p); d.previous.reservations[r] || slices.ContainsFunc(d.policy.Pools(), couldGive) {
			vnet.Reservations = append(vnet.Reservations, r)
		}
	}
}

func reportOverlap(d *draft, path string, p netip.Prefix, other ipam.Owned, barredOnAKS bool) {
	const detail, remedy = "pods cannot reach addresses that are in both", "choose ranges that are apart"
	message := fmt.Sprintf("%s overlaps %s %s", p, other.Owner, other.Prefix)
	if barredOnAKS && d.isAKS() {
		d.reject(spec.CodeRangeOverlap, path, message, detail, remedy)
	} else {
		d.warn(spec.WarnPodRangeOverlap, path, message, detail, remedy)
	}
}

func checkServiceSizes(d *draft, services []netip.Prefix) {
	for i, p := range services {
		path, widest := item(serviceRangesPath, i), widestServices[ipam.FamilyOf(p)]
		if d.isAKS() && p.Addr().Is4() {
			widest++ // AKS wants one that is smaller than Kubernetes' limit
		}
		switch remedy := fmt.Sprintf("use a /%d or smaller", widest); {
		case p.Bits() >= widest:
		case d.isAKS():
			d.reject(spec.CodeInvalidValue, path, fmt.Sprintf("%s is too large for AKS", p), "", remedy)
		default:
			d.warn(spec.WarnClusterMayRefuse, path, fmt.Sprintf("%s is too large for kubeadm, and for many API servers", p),
				"", remedy)
		}
	}
}

// neighbours are the ranges of the networks that the cluster's is connected to.
type neighbours struct {
	// read is false if nothing that bears on them has changed, and they were not looked at again.
	read bool
	// peers are peered with the VNet, and spokes with those peers. Each owner is worded to precede its range.
	peers, spokes []ipam.Owned
}

// neighboursOf includes the peerings of an existing VNet that the request does not list.
func neighboursOf(d *draft, net *network, peers []*peer) neighbours {
	near := neighbours{read: mustReadPeers(d, net)}
	if !near.read {
		return near
	}
	for _, p := range slices.Concat(peers, unlistedPeers(d, net, peers)) {
		near.peers = append(near.peers, owned(p.ranges, "the peered VNet "+p.id.Name()+"'s")...)
		for _, spoke := range p.spokes {
			spoke.Owner += ", at"
			near.spokes = append(near.spokes, spoke)
		}
	}
	return near
}

func owned(ranges []netip.Prefix, owner string) []ipam.Owned {
	all := make([]ipam.Owned, len(ranges))
	for i, p := range ranges {
		all[i] = ipam.Owned{Prefix: p, Owner: owner}
	}
	return all
}
