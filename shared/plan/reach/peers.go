package reach

import (
	"cmp"
	"slices"

	"github.com/samber/lo"
	"go4.org/netipx"

	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/shell"
)

// peersReachAPI checks that each peer can resolve the private name and is let in. The peer's own security groups
// and routes are not checked, and a peer that allowedSources leaves out is not meant to get in.
func (n *network) peersReachAPI(result *checkResult) {
	front := n.internalFrontend()
	result.add("", front.obstacle, n.checkRecord())
	for _, id := range n.Peers {
		peer, unreadable := n.read(resource.KindVNet, id)
		if unreadable != nil {
			unreadable.path = peeringsPath
			result.add(id.Name(), unreadable)
		}
		local := peeringTo(n.peerings, id)
		clients := n.clients(peer, local)
		if len(clients) == 0 && (unreadable == nil || unreadable.broken()) {
			continue // no address of the peer is meant to reach the API, or the peer is gone
		}
		disconnected := n.checkPeering(id, local, peer.Exists)
		result.add(id.Name(), disconnected)
		if n.API.DNSRecord != "" {
			o := n.checkResolution(id, peer, peeringsPath)
			if unreadable != nil {
				o = o.downgrade("unless it has DNS servers of its own")
			}
			result.add(id.Name(), o)
		}
		if disconnected == nil {
			result.add(id.Name(), cmp.Or(n.checkSynchronised(id, *local, clients), n.checkPeerClients(clients)))
		}
	}
}

const peeringsPath = "vnet.peerings"

// clients returns the addresses of a peer that are meant to reach the API.
func (n *network) clients(peer resource.Observed, local *resource.Peering) (clients addressSet) {
	ranges := lo.FromPtr(peer.VNet).Ranges
	if len(ranges) == 0 {
		ranges = lo.FromPtr(local).RemoteRanges
	}
	allowed := anywhere
	if n.API.IsRestricted() {
		allowed = setOf(n.API.AllowedSources...)
	}
	for _, r := range setOf(ranges...) {
		if sameFamily(r, singleAddress(n.API.PrivateIP)) {
			in, _ := allowed.split(r)
			clients = append(clients, in...)
		}
	}
	return clients
}

func peeringTo(peerings []resource.Resource, remote resource.ID) *resource.Peering {
	child, _ := lo.Find(peerings, func(r resource.Resource) bool { return lo.FromPtr(r.Peering).Remote.Equal(remote) })
	return child.Peering
}

// checkPeering returns what keeps the two halves of a peering from carrying traffic.
func (n *network) checkPeering(peer resource.ID, local *resource.Peering, peerObserved bool) *obstacle {
	reverse := peeringTo(n.childrenOf(peer, resource.KindPeering), n.id(n.VNet))
	o := &obstacle{verdict: Broken, culprit: "the peering with " + peer.Name(), path: peeringsPath, remedy: n.repairRemedy()}
	switch {
	case local == nil:
		o.what = "does not exist"
	case reverse == nil && (peerObserved || !n.live):
		o.what, o.remedy = "has no half on that network", "have its owner add the half, or leave out reverse: false"
		if !n.live {
			return o.downgrade("unless its owner adds one")
		}
	case n.live && cmp.Or(local.State, "Connected") != "Connected":
		o.what = "is " + local.State
	case !local.AllowVirtualNetworkAccess || (reverse != nil && !reverse.AllowVirtualNetworkAccess):
		o.verdict = Unknown
		o.what = "has allowVirtualNetworkAccess off, so only explicit rules on both sides let traffic through"
		o.remedy = "turn it on if that network is meant to reach the API"
	default:
		return nil
	}
	return o
}

// checkSynchronised finds clients in a range that the peer has gained, and that replies have no route to yet.
// Only verify asks, as a request must not be rejected for a peer's growth.
func (n *network) checkSynchronised(peer resource.ID, local resource.Peering, clients addressSet) *obstacle {
	for _, gained := range local.NewRemoteRanges {
		unknown := setOf(gained).without(setOf(local.RemoteRanges...))
		if n.live && slices.ContainsFunc(unknown, func(r netipx.IPRange) bool { return slices.ContainsFunc(clients, r.Overlaps) }) {
			return &obstacle{
				verdict: Broken, culprit: "the peering with " + peer.Name(), path: peeringsPath,
				what: "is not synchronised, so it lacks " + gained.String(), remedy: n.synchroniseRemedy(peer),
			}
		}
	}
	return nil
}

// synchroniseRemedy says how to synchronise the half that leads from the cluster's VNet to a peer.
func (n *network) synchroniseRemedy(peer resource.ID) string {
	leadsToPeer := func(r resource.Resource) bool { return r.Peering != nil && r.Peering.Remote.Equal(peer) }
	piece, planned := lo.Find(n.pieces, func(p resource.Piece) bool { return leadsToPeer(p.Resource) })
	switch {
	case !planned || piece.Unmanaged:
		half, _ := lo.Find(n.vnet.Children, func(c resource.Child) bool { return leadsToPeer(c.Resource) })
		vnet := n.id(n.VNet)
		return "have its owner run " + shell.Advice("az network vnet peering sync", "--subscription", vnet.Subscription(),
			"--resource-group", vnet.Group().Name(), "--vnet-name", vnet.Name(), "--name", half.ID.Name())
	case piece.Peering.IgnoresResizing:
		return "send the cluster's request again"
	}
	return n.repairRemedy()
}

// checkPeerClients checks that a peer's addresses reach the API. If only some do, the verdict is Unknown and not
// Broken as for the cluster's own subnets, because blocking part of a hub can be deliberate.
func (n *network) checkPeerClients(clients addressSet) (o *obstacle) {
	partlyAllowed := false
	for _, source := range clients {
		p, returnRoute := n.filterAtControlPlane(source, false), n.checkReturnRoute(source)
		o = worse(o, worse(p.obstacle, returnRoute))
		if p.partlyAllowed && (!returnRoute.broken() || n.repliesInPart(source)) {
			partlyAllowed = true
		}
	}
	if partlyAllowed {
		return o.downgrade("so only part of that network gets through")
	}
	return o
}

// repliesInPart reports whether the control plane has a return route to any address of source.
func (n *network) repliesInPart(source netipx.IPRange) bool {
	return slices.ContainsFunc(n.controlPlane, func(s *subnet) bool {
		return slices.ContainsFunc(s.table.lookup(source), func(r *route) bool {
			return !n.checkNextHop(s.table, r, false).broken()
		})
	})
}
