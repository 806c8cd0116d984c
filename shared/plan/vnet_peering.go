package plan

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/spec"
)

// planPeerings adds both halves of each peering.
func planPeerings(d *draft, net *network, peers []*peer) {
	vnet := net.vnet
	for _, p := range peers {
		if p.refused {
			continue
		}
		checkPeer(d, vnet, p, peers)
		spoke := spokeReservation(p.id, vnet.ID)
		forward := planHalf(d, vnet, p.path, vnet.ID, p.id, p.PeeringFlags, spoke)
		forward.Need(vnet.Key)
		if p.UseRemoteGateways && !lo.FromPtr(forward.was().Peering).UseRemoteGateways {
			checkHasGateway(d, p.path, p.id)
		}
		ranges := spokeRanges(vnet, spoke)
		forward.Reservations = append(forward.Reservations, ranges...)
		if !p.wantsReverse() {
			continue
		}
		reverse := planHalf(d, vnet, p.path+".reverseFlags", p.id, vnet.ID, p.ReverseFlags, spoke)
		needed, asked := rangesPeersNeed(net), lo.FromPtr(lo.FromPtr(reverse.earlier).Peering).RemoteRanges
		reverse.Peering.RemoteRanges = rangesToAnnounce(d, net, reverse, needed, asked)
		reverse.Peering.Withheld = without(needed, reverse.Peering.RemoteRanges)
		reverse.Need(vnet.Key)
		if p.ReverseFlags.UseRemoteGateways && !lo.FromPtr(reverse.was().Peering).UseRemoteGateways {
			checkHasGateway(d, p.path+".reverseFlags", vnet.ID)
		}
		reverse.Reservations = append(reverse.Reservations, ranges...)
		// A half can use a gateway only once the other half lends it. Otherwise neither waits, as Azure refuses
		// a new half until a disconnected one opposite has been replaced.
		if p.UseRemoteGateways {
			forward.Need(reverse.Key)
		} else if p.ReverseFlags.UseRemoteGateways {
			reverse.Need(forward.Key)
		}
		if (p.UseRemoteGateways && !reverse.Peering.AllowGatewayTransit) ||
			(p.ReverseFlags.UseRemoteGateways && !forward.Peering.AllowGatewayTransit) {
			d.reject(spec.CodeConflictingFields, p.path, "one half uses a gateway that the other half does not lend", "",
				"set allowGatewayTransit on the other half")
		}
	}
}

// rangesPeersNeed returns the VNet's ranges that a half which leads to it must have. Of an unmanaged VNet those are only
// the ones with the cluster's subnets. Its owner may remove any other, and the half could then never be given it.
func rangesPeersNeed(net *network) []netip.Prefix {
	return lo.Filter(net.vnet.VNet.Ranges, func(r netip.Prefix, _ int) bool {
		isInside := func(s *subnet) bool { return slices.ContainsFunc(s.Subnet.Ranges, r.Overlaps) }
		return !net.vnet.Unmanaged || slices.ContainsFunc(net.subnets, isInside)
	})
}

// checkHasGateway rejects borrowing from a VNet that has no subnet for a gateway, and so certainly has none.
func checkHasGateway(d *draft, path string, lender resource.ID) {
	live := d.snapshot.find(resource.KindVNet, lender)
	forGateway := func(c resource.Child) bool {
		name := strings.ToLower(c.ID.Name())
		return c.Kind == resource.KindSubnet && (name == "gatewaysubnet" || name == "routeserversubnet")
	}
	// A peer that is missing is rejected for that. The cluster's own VNet may be missing because it is still to be made.
	known := live.Exists || d.graph.byID[lender.Fold()] != nil && !live.Forbidden
	if known && !slices.ContainsFunc(live.Children, forGateway) {
		d.reject(spec.CodeUnsuitableResource, path+".useRemoteGateways",
			"the VNet "+lender.Name()+" has no gateway to lend", "it has no GatewaySubnet",
			"leave the flag out until it has one")
	}
}

func planHalf(
	d *draft, vnet *resolved, path string, local, remote resource.ID, flags spec.PeeringFlags, pair resource.Reservation,
) *resolved {
	name := local.Name() + "-To-" + remote.Name()
	r := connection{path: path, kind: resource.KindPeering, parent: local, far: remote, name: name, pair: pair}.reference(d)
	// A peering of another owner's VNet serves all of it, so adopt takes only one that has Underlay's own name.
	ownName := strings.EqualFold(r.id.Name(), name) || strings.HasSuffix(r.id.Name(), "-"+remote.Digest())
	if vnet.Unmanaged && r.origin == written && !ownName {
		r.origin = dictated
	}
	half := resolve(d, r)
	desired := resource.Peering{
		Remote:                    remote,
		AllowVirtualNetworkAccess: flags.AllowVirtualNetworkAccess == nil || *flags.AllowVirtualNetworkAccess,
		AllowForwardedTraffic:     flags.AllowForwardedTraffic,
		AllowGatewayTransit:       flags.AllowGatewayTransit,
		UseRemoteGateways:         flags.UseRemoteGateways,
	}
	half.Peering = &desired
	if !half.Unmanaged {
		return half
	}
	has := lo.FromPtr(half.was().Peering)
	if !has.AllowsAllOf(desired) {
		has = lo.FromPtr(d.snapshot.find(resource.KindPeering, half.ID).Peering)
	}
	if !has.AllowsAllOf(desired) {
		d.reject(spec.CodeUnsuitableResource, path,
			fmt.Sprintf("the existing %s lacks a flag that the request sets", half.ref), string(half.ID),
			"have its owner set the flag, leave the flag out, or set adopt: true")
	}
	has.Remote, has.Declared = remote, &desired
	has.RemoteRanges, has.NewRemoteRanges, has.State, has.RemoteIsStale = nil, nil, "", false
	half.Peering = &has
	return half
}
