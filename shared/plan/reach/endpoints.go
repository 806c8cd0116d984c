package reach

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/plan"
	"github.com/underlay/underlay/shared/resource"
)

func (n *network) hasNamedEndpoints() bool {
	return slices.ContainsFunc(n.pieces, func(p resource.Piece) bool { return p.ZoneGroup != nil })
}

// endpointNamesResolve checks that the name of each service leads to its private endpoint, where that has a dnsZone.
func (n *network) endpointNamesResolve(result *checkResult) {
	for _, group := range n.pieces {
		if group.ZoneGroup == nil {
			continue
		}
		endpoint := n.byID[group.ID.Parent().Fold()]
		name, path := endpoint.ID.Name(), n.endpointPath(endpoint)
		for _, zone := range group.ZoneGroup.Zones {
			result.add(name, n.checkZoneResolves(zone, path+".dnsZone", n.id(n.VNet), n.vnet, "vnet.dnsServers"))
		}
		// A request makes the group itself, and is not rejected for what a service's owner has decided.
		if !n.live {
			continue
		}
		if o := n.checkEndpoint(endpoint.ID, group); o != nil {
			o.path = path
			result.add(name, o)
		}
	}
}

func (n *network) endpointPath(endpoint *resource.Piece) string {
	use, _ := lo.Find(n.Subnets, func(s plan.SubnetUse) bool { return n.id(s.Key).Equal(endpoint.PrivateEndpoint.Subnet) })
	return subnetUse{SubnetUse: use}.path() + ".privateEndpoints[" + endpoint.ID.Name() + "]"
}

// checkEndpoint returns what keeps a live endpoint's records from being in its zones.
func (n *network) checkEndpoint(id resource.ID, group resource.Piece) *obstacle {
	endpoint, unreadable := n.read(resource.KindPrivateEndpoint, id)
	if unreadable != nil {
		return unreadable
	}
	live, unreadable := n.read(resource.KindZoneGroup, group.ID)
	if unreadable != nil {
		return unreadable
	}
	o := &obstacle{verdict: Broken, culprit: describe(resource.KindPrivateEndpoint, id)}
	for _, zone := range group.ZoneGroup.Zones {
		if !slices.ContainsFunc(live.ZoneGroup.Zones, zone.Equal) {
			o.what, o.remedy = "has a zone group without "+zone.Name(), n.repairRemedy()
			return o
		}
	}
	switch state := endpoint.Connection; state {
	case resource.ConnectionApproved:
		o = nil
		for _, record := range group.ZoneGroup.Records {
			o = worse(o, n.checkEndpointRecord(record, endpoint))
		}
	case resource.ConnectionPending:
		o.verdict, o.what = Unknown, "has no records until the service's owner approves it"
		o.remedy = "have the owner approve it, as with `az network private-endpoint-connection approve`"
	default:
		o.what = "has a connection that is " + strings.ToLower(string(state))
		o.remedy = "ask the service's owner why; then take the endpoint out of the request, and add it again"
	}
	return o
}

func (n *network) checkEndpointRecord(id resource.ID, endpoint resource.Observed) *obstacle {
	const remedy = "Azure writes it anew when dnsZone is taken out of the request and put back"
	record, o := n.read(resource.KindDNSRecord, id)
	if o.broken() {
		o.remedy = remedy
	}
	has, own := lo.FromPtr(record.DNSRecord).Addresses, endpoint.Facts.Addresses
	// An endpoint's own addresses are unknown if its network interface may not be read.
	if o != nil || len(own) == 0 || len(has) > 0 && lo.Every(own, has) {
		return o
	}
	return &obstacle{
		verdict: Broken, culprit: describe(resource.KindDNSRecord, id), remedy: remedy,
		what: fmt.Sprintf("in %s holds %v, and the endpoint is at %v", id.Parent().Name(), has, own),
	}
}
