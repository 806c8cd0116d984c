package plan

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/plan/ipam"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/shell"
	"github.com/underlay/underlay/shared/spec"
)

// This file sees to it that peers, hubs and AKS learn of a range that the VNet has grown by.

// rangesToAnnounce returns those of the ranges that a peering or a hub connection must bring to the far side, given
// those that it was last asked to. A grown range without a subnet is left out once that has failed, so that the request
// from before the growth ends ready even if the far side never takes the range.
func rangesToAnnounce(d *draft, net *network, link *resolved, ranges, asked []netip.Prefix) []netip.Prefix {
	_, stuck := d.previous.stuck[link.Key]
	return lo.Reject(ranges, func(r netip.Prefix, _ int) bool {
		if link.earlier == nil || !slices.Contains(net.grown, r) || !stuck && slices.Contains(asked, r) {
			return false
		}
		return !slices.ContainsFunc(net.subnets, func(s *subnet) bool { return r.Overlaps(s.ipv4()) })
	})
}

// awaitPeers makes each pool in a grown range wait for both halves of each peering. The far one learns of the range by
// being synchronised.
func awaitPeers(d *draft, net *network, pools []pool) {
	var halves []resource.Key
	for _, p := range d.graph.pieces {
		if p.Peering != nil {
			halves = append(halves, p.Key)
		}
	}
	isGrown := func(key resource.Key) bool { return net.inGrownRange(net.byKey[key]) }
	for i, p := range pools {
		if slices.ContainsFunc(p.ScaleSets, func(set ScaleSet) bool { return slices.ContainsFunc(set.Subnets(), isGrown) }) {
			pools[i].Needs = halves
		}
	}
}

// checkGrownSubnets says what others must do before a new subnet in a grown range works.
func checkGrownSubnets(d *draft, net *network) {
	if net.vnet.isNew() {
		return
	}
	for _, s := range net.subnets {
		if !s.isNew() || !net.inGrownRange(s) {
			continue
		}
		if d.isAKS() && s.Role.RunsKubernetes() {
			d.warn(spec.WarnRangeUnannounced, s.path,
				"the VNet has grown, and a running AKS cluster must be updated before it can use the subnet "+s.name(), "",
				"run "+aksUpdate(d.layout())+", as the output format aks-script does")
		}
		live := d.snapshot.find(resource.KindVNet, net.vnet.ID)
		rangeIsNew := !ipam.Within(lo.FromPtr(live.VNet).Ranges, s.ipv4())
		for _, child := range live.Children {
			if isLeftToPeer(d, child) && (rangeIsNew || child.Peering.RemoteIsStale) {
				reportStalePeer(d, s, *child.Peering, rangeIsNew)
			}
		}
	}
}

// isLeftToPeer reports whether a child of the VNet is a peering that stays, and whose other half only the peer's owner
// can synchronise.
func isLeftToPeer(d *draft, child resource.Child) bool {
	half := child.Peering
	if half == nil || half.State != "Connected" || resource.IsHubPeering(child.ID) {
		return false
	}
	if earlier := d.previous.piece(child.ID); earlier != nil && !earlier.Unmanaged && d.graph.byID[child.ID.Fold()] == nil {
		return false // the request drops it
	}
	return !slices.ContainsFunc(d.graph.pieces, func(p *resource.Piece) bool {
		return p.Peering != nil && !p.Unmanaged && p.ID.Parent().Equal(half.Remote)
	})
}

// reportStalePeer warns of a peer that does not know a subnet's range. Nodes that need that peer could not join the
// cluster, so then it rejects the request.
func reportStalePeer(d *draft, s *subnet, half resource.Peering, rangeIsNew bool) {
	message := fmt.Sprintf("the VNet %s will not reach the subnet %s, which is in a grown range, until its peering is synchronised",
		half.Remote.Name(), s.name())
	remedy := "have that VNet's owner run " + shell.Advice("az network vnet peering sync",
		"--subscription", half.Remote.Subscription(), "--resource-group", half.Remote.Group().Name(),
		"--vnet-name", half.Remote.Name(), "--name") + " with the name of its half"
	host, isNeeded := lo.Find(neededHosts(d), func(a netip.Addr) bool {
		return ipam.Within(half.RemoteRanges, netip.PrefixFrom(a, a.BitLen()))
	})
	if !isNeeded || !s.Role.RunsKubernetes() {
		d.warn(spec.WarnRangeUnannounced, s.path, message, string(half.Remote), remedy)
		return
	}
	if rangeIsNew {
		remedy = "first list the VNet's ranges and a further one in vnet.cidrBlocks, and " + remedy
	}
	d.reject(spec.CodeUnreachable, s.path, message, fmt.Sprintf("nodes need %s, which is in that VNet", host), remedy)
}
