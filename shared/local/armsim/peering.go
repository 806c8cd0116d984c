package armsim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

const typePeering = typeVNet + "/virtualNetworkPeerings"

// A peering is one half of a connection. Its reverse is the half on the remote network that points back.
const (
	peeringInitiated    = "Initiated"
	peeringConnected    = "Connected"
	peeringDisconnected = "Disconnected"
)

var peeringKind = &kind{
	typ: typePeering, inline: true, keptWhenOmitted: true, looseReferences: true,
	limit: 500, limitCode: "VnetPeeringCountLimitReached",
	readOnly:    []string{"peeringState", "peeringSyncLevel", "remoteAddressSpace", "remoteVirtualNetworkAddressSpace"},
	delay:       func(d Delays) time.Duration { return d.Peering },
	admit:       withDefaults(peeringProperties{AllowVirtualNetworkAccess: true, PeerCompleteVNets: true}, admitPeering),
	status:      peeringStatus,
	provisioned: connectPeering,
	removed:     disconnectReverse,
}

type peeringProperties struct {
	RemoteVirtualNetwork      *reference `json:"remoteVirtualNetwork"`
	AllowVirtualNetworkAccess bool       `json:"allowVirtualNetworkAccess"`
	AllowForwardedTraffic     bool       `json:"allowForwardedTraffic"`
	AllowGatewayTransit       bool       `json:"allowGatewayTransit"`
	UseRemoteGateways         bool       `json:"useRemoteGateways"`
	DoNotVerifyRemoteGateways bool       `json:"doNotVerifyRemoteGateways"`
	PeerCompleteVNets         bool       `json:"peerCompleteVnets"`
	ResourceGUID              string     `json:"resourceGuid,omitempty"`
}

func admitPeering(d *draft, p *peeringProperties) *Error {
	disconnected := d.old != nil && d.old.Peering == peeringDisconnected
	madeByHub := d.old != nil && isHubPeering(d.old)
	switch {
	case p.RemoteVirtualNetwork == nil:
		return badRequest("RemoteVirtualNetworkRequired", "Peering %s must name a remote virtual network.", d.id)
	case d.changesReference(p.RemoteVirtualNetwork):
		return badRequest("ChangingRemoteVirtualNetworkNotAllowed",
			"Changing the remote virtual network of peering %s is not allowed.", d.id)
	case disconnected && d.isRequestTarget():
		return badRequest("PeeringIsDisconnected",
			"Peering %s is in Disconnected state and cannot be updated. Delete it and create it again.", d.id)
	case disconnected, madeByHub:
		// A VNet that is read and written back may include such a peering, which stays as it is.
		d.record = d.old.record
		d.Properties, *p = maps.Clone(d.old.Properties), stored[peeringProperties](d.old)
		return nil
	}
	remote, err := d.follow(p.RemoteVirtualNetwork, typeVNet)
	if err != nil {
		return err
	}
	if remote.key == d.parentKey {
		return badRequest("CannotPeerVnetToItself", "Peering %s cannot refer to its own virtual network.", d.id)
	}
	if other := d.claim("peering", d.parentKey, remote.key); other != nil {
		return badRequest("AnotherPeeringAlreadyReferencesRemoteVnet",
			"Peering %s already references remote virtual network %s. "+
				"Cannot add another peering referencing the same remote virtual network.",
			other.id, remote.id)
	}
	reverse := d.write.reverseOf(d.resource)
	if reverse != nil && reverse.Peering == peeringDisconnected {
		return badRequest("RemotePeeringIsDisconnected",
			"Peering %s cannot be created or updated because remote peering %s referencing the parent virtual "+
				"network is in Disconnected state. Delete and re-create the remote peering.",
			d.id, reverse.id)
	}
	if err := d.write.checkPeerable(d.resource, d.parent, remote); err != nil {
		return err
	}
	if p.UseRemoteGateways {
		if err := admitRemoteGateways(d, remote, reverse); err != nil {
			return err
		}
	}

	d.Peering, d.Ranges = peeringInitiated, remote.Ranges
	if d.old != nil {
		d.Peering = d.old.Peering
		if !strings.EqualFold(d.write.call.query.Get("syncRemoteAddressSpace"), "true") {
			d.Ranges = d.old.Ranges
		}
	}
	p.ResourceGUID = peeringGUID(d.parent, remote)
	return nil
}

// peeringGUID depends on the two networks alone. As in Azure, both halves have the same one, so it
// cannot tell a peering from an earlier one between the same networks.
func peeringGUID(a, b *resource) string {
	pair := guid(min(a.Serial, b.Serial)) + guid(max(a.Serial, b.Serial))
	return uuid.NewSHA1(uuid.Nil, []byte(pair)).String()
}

// admitRemoteGateways takes a GatewaySubnet to mean that there is a gateway, as gateways are not modelled.
func admitRemoteGateways(d *draft, remote, reverse *resource) *Error {
	if d.write.resources[remote.key+"/subnets/"+keyOf(gatewaySubnet)] == nil {
		return badRequest("RemoteVnetHasNoGateways",
			"Peering %s cannot have UseRemoteGateways set to true because remote virtual network %s does not have "+
				"any gateways.",
			d.id, remote.id)
	}
	if reverse != nil && !stored[peeringProperties](reverse).AllowGatewayTransit {
		return badRequest("RemotePeeringDoesNotAllowGatewayTransit",
			"Peering %s cannot have UseRemoteGateways set to true because remote peering %s does not allow gateway "+
				"transit.",
			d.id, reverse.id)
	}
	if other := d.claim("remote gateways", d.parentKey); other != nil {
		return badRequest("AnotherPeeringAlreadyUsesRemoteGateways",
			"Peering %s cannot have UseRemoteGateways set to true because peering %s already has.", d.id, other.id)
	}
	return nil
}

// checkPeerable refuses two networks that overlap each other, or either of which overlaps a peer of the other.
func (s *Simulator) checkPeerable(peering, local, remote *resource) *Error {
	if overlaps(local.Ranges, remote.Ranges...) {
		return badRequest("VnetAddressSpacesOverlap",
			"Cannot create or update peering %s. "+
				"Virtual networks %s and %s cannot be peered because their address spaces overlap.",
			peering.id, local.id, remote.id)
	}
	for _, pair := range [][2]*resource{{local, remote}, {remote, local}} {
		hub, newcomer := pair[0], pair[1]
		for _, other := range s.childrenOf(hub.key, typePeering) {
			peer := s.remoteOf(other)
			if peer != nil && peer.key != newcomer.key && overlaps(peer.Ranges, newcomer.Ranges...) {
				return badRequest("VnetAddressSpaceOverlapsWithAlreadyPeeredVnet",
					"Cannot create or update peering %s. The address space of virtual network %s overlaps with "+
						"that of %s, which is already peered with %s.",
					peering.id, newcomer.id, peer.id, hub.id)
			}
		}
	}
	return nil
}

// remoteOf returns the network that a peering leads to, or nil if the peering is disconnected.
func (s *Simulator) remoteOf(peering *resource) *resource {
	if peering.Peering == peeringDisconnected {
		return nil
	}
	return s.resources[peering.References[0]]
}

func (s *Simulator) reverseOf(peering *resource) *resource {
	return s.holderOf(claimOf("peering", peering.References[0], peering.parentKey))
}

func (s *Simulator) setPeeringState(peering *resource, state string) {
	if peering.Peering != state {
		s.update(peering.key, func(r *resource) { r.Peering = state })
		s.renewETag(peering.resourcePath)
	}
}

// connectPeering connects both halves once the second has been provisioned.
func connectPeering(s *Simulator, r *resource) {
	reverse := s.reverseOf(r)
	if reverse == nil || reverse.State != stateSucceeded {
		return
	}
	if r.Peering == peeringInitiated && reverse.Peering == peeringInitiated {
		s.setPeeringState(r, peeringConnected)
		s.setPeeringState(reverse, peeringConnected)
	}
}

func disconnectReverse(s *Simulator, r *resource) {
	if reverse := s.reverseOf(r); reverse != nil && reverse.Peering == peeringConnected {
		s.setPeeringState(reverse, peeringDisconnected)
	}
}

func disconnectPeeringsTo(s *Simulator, vnet *resource) {
	for _, r := range slices.Clone(s.referrers[vnet.key]) {
		if r.kind.typ == typePeering {
			s.setPeeringState(r, peeringDisconnected)
		}
	}
}

func peeringStatus(s *Simulator, r *resource) object {
	spaceOf := func(holder *resource) (space addressSpace) {
		for _, prefix := range holder.Ranges {
			space.AddressPrefixes = append(space.AddressPrefixes, prefix.String())
		}
		return space
	}
	peered, current := spaceOf(r), spaceOf(cmp.Or(s.remoteOf(r), r))
	return objectOf(struct {
		State              string       `json:"peeringState"`
		SyncLevel          string       `json:"peeringSyncLevel"`
		RemoteSpace        addressSpace `json:"remoteAddressSpace"`
		RemoteNetworkSpace addressSpace `json:"remoteVirtualNetworkAddressSpace"`
	}{r.Peering, s.syncLevel(r), peered, current})
}

// syncLevel says which halves have yet to learn of a change to the other side's ranges.
func (s *Simulator) syncLevel(r *resource) string {
	stale := func(half *resource) bool {
		if half == nil { // A virtual hub's half is hidden, and catches up by itself.
			return !isHubPeering(r) || s.hubIsBehind(r)
		}
		remote := s.remoteOf(half)
		return remote != nil && !slices.Equal(half.Ranges, remote.Ranges)
	}
	switch local, remote := stale(r), stale(s.reverseOf(r)); {
	case local && remote:
		return "LocalAndRemoteNotInSync"
	case local:
		return "LocalNotInSync"
	case remote:
		return "RemoteNotInSync"
	}
	return "FullyInSync"
}
