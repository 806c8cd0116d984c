package kinds

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"
	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/resource"
)

const (
	peeringConnected    = "Connected"
	peeringDisconnected = "Disconnected"
)

var peerings = kind[armnetwork.VirtualNetworkPeering]{
	Kind: resource.KindPeering,
	common: func(half *armnetwork.VirtualNetworkPeering) commonFields {
		return commonFields{etag: half.Etag, state: stateOf(ensure(&half.Properties).ProvisioningState)}
	},
	describe: func(half *armnetwork.VirtualNetworkPeering) resource.Observed {
		return resource.Observed{Resource: resource.Resource{Peering: new(describePeering(half.Properties))}}
	},
	overlay: overlayPeering,
	same: func(half *armnetwork.VirtualNetworkPeering, want resource.Piece) bool {
		return refID(half.Properties.RemoteVirtualNetwork).Equal(lo.FromPtr(want.Peering).Remote)
	},
}

func overlayPeering(e *edit, half *armnetwork.VirtualNetworkPeering) {
	want, p := lo.FromPtr(e.desired.Peering), half.Properties
	have := describePeering(p)
	if e.immutable("remote", string(have.Remote), string(want.Remote)) {
		p.RemoteVirtualNetwork = refTo(want.Remote)
	}
	overlayFlag := func(field string, live **bool, in func(resource.Peering) bool) {
		desired := in(want)
		if !e.differs(field, boolText(*live), boolText(&desired)) {
			return
		}
		*live = &desired
		if !desired {
			e.refuseIfUsed(field, "true", func(r resource.Resource) bool { return in(*cmp.Or(r.Peering.Declared, r.Peering)) })
		}
	}
	overlayFlag("allowVirtualNetworkAccess", &p.AllowVirtualNetworkAccess,
		func(p resource.Peering) bool { return p.AllowVirtualNetworkAccess })
	overlayFlag("allowForwardedTraffic", &p.AllowForwardedTraffic,
		func(p resource.Peering) bool { return p.AllowForwardedTraffic })
	overlayFlag("allowGatewayTransit", &p.AllowGatewayTransit, func(p resource.Peering) bool { return p.AllowGatewayTransit })
	overlayFlag("useRemoteGateways", &p.UseRemoteGateways, func(p resource.Peering) bool { return p.UseRemoteGateways })

	unsynchronised := func(r netip.Prefix) bool { return !slices.Contains(have.RemoteRanges, r) }
	notWithheld := func(ranges []netip.Prefix) []netip.Prefix { return lo.Without(ranges, want.Withheld...) }
	otherHalfGoes := slices.ContainsFunc(e.task.DeletedFirst, func(id resource.ID) bool {
		return id.Equal(resource.KindPeering.In(want.Remote, id.Name()))
	})
	switch {
	case have.State == peeringDisconnected, have.State == peeringConnected && otherHalfGoes:
		// Once the other half is deleted, Azure never connects this one again, so it must be re-created.
		e.note("state", have.State, "Initiated")
		e.replace = true
	case len(have.RemoteRanges) > 0 && slices.ContainsFunc(want.RemoteRanges, unsynchronised):
		synchronise(e, have.RemoteRanges, want.RemoteRanges)
	case want.IgnoresResizing:
	case len(have.NewRemoteRanges) > 0 && !sameRanges(notWithheld(have.RemoteRanges), notWithheld(have.NewRemoteRanges)):
		synchronise(e, have.RemoteRanges, have.NewRemoteRanges)
	}
}

// synchronise has the write bring the other network's ranges into the half. Azure fills those in by itself.
func synchronise(e *edit, from, to []netip.Prefix) {
	e.note("remoteRanges", setText(stringsOf(from)), setText(stringsOf(to)))
	e.query = "&syncRemoteAddressSpace=true"
	e.foresee = func(after *resource.Observed) { after.Peering.RemoteRanges, after.Peering.NewRemoteRanges = to, nil }
}

func sameRanges(a, b []netip.Prefix) bool { return lo.Every(a, b) && lo.Every(b, a) }

// newRemoteRanges returns the other network's ranges if a half is behind on them. It compares the ranges, as Azure does
// not document which half a sync level speaks of. A half that peers only some subnets differs and is still in sync.
func newRemoteRanges(p *armnetwork.VirtualNetworkPeeringPropertiesFormat) []netip.Prefix {
	peered, current := rangesOf(p.RemoteAddressSpace), rangesOf(p.RemoteVirtualNetworkAddressSpace)
	inSync := lo.FromPtr(p.PeeringSyncLevel) == armnetwork.VirtualNetworkPeeringLevelFullyInSync
	if inSync || !lo.FromPtrOr(p.PeerCompleteVnets, true) || len(peered) == 0 || sameRanges(peered, current) {
		return nil
	}
	return current
}

func describePeering(p *armnetwork.VirtualNetworkPeeringPropertiesFormat) resource.Peering {
	level := lo.FromPtr(p.PeeringSyncLevel)
	return resource.Peering{
		Remote:                    refID(p.RemoteVirtualNetwork),
		AllowVirtualNetworkAccess: lo.FromPtr(p.AllowVirtualNetworkAccess),
		AllowForwardedTraffic:     lo.FromPtr(p.AllowForwardedTraffic),
		AllowGatewayTransit:       lo.FromPtr(p.AllowGatewayTransit),
		UseRemoteGateways:         lo.FromPtr(p.UseRemoteGateways),
		RemoteRanges:              rangesOf(p.RemoteAddressSpace),
		NewRemoteRanges:           newRemoteRanges(p),
		State:                     canonical(text(p.PeeringState), "Initiated", peeringConnected, peeringDisconnected),
		RemoteIsStale: level == armnetwork.VirtualNetworkPeeringLevelRemoteNotInSync ||
			level == armnetwork.VirtualNetworkPeeringLevelLocalAndRemoteNotInSync,
	}
}
