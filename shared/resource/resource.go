package resource

import (
	"net/netip"
	"strings"

	"github.com/underlay/underlay/shared/spec"
)

// A Resource is the part of an Azure resource that Underlay cares about: as desired in a Piece, or as found
// in an Observed. At most one of the pointers is set; a resource group and a DNS zone have none in a Piece.
type Resource struct {
	Location string `json:"location,omitempty"`
	// EdgeZone is empty for a resource in the region itself.
	EdgeZone string `json:"edgeZone,omitempty"`
	// Tags in a managed piece include TagCluster and TagInstallation.
	Tags map[string]string `json:"tags,omitempty"`

	SecurityGroup   *SecurityGroup   `json:"securityGroup,omitempty"`
	RouteTable      *RouteTable      `json:"routeTable,omitempty"`
	PublicIP        *PublicIP        `json:"publicIP,omitempty"`
	PublicIPPrefix  *PublicIPPrefix  `json:"publicIPPrefix,omitempty"`
	NATGateway      *NATGateway      `json:"natGateway,omitempty"`
	VNet            *VNet            `json:"vnet,omitempty"`
	Subnet          *Subnet          `json:"subnet,omitempty"`
	Peering         *Peering         `json:"peering,omitempty"`
	LoadBalancer    *LoadBalancer    `json:"loadBalancer,omitempty"`
	DNSLink         *DNSLink         `json:"dnsLink,omitempty"`
	DNSRecord       *DNSRecord       `json:"dnsRecord,omitempty"`
	RoleAssignment  *RoleAssignment  `json:"roleAssignment,omitempty"`
	Bastion         *Bastion         `json:"bastion,omitempty"`
	PrivateEndpoint *PrivateEndpoint `json:"privateEndpoint,omitempty"`
	ZoneGroup       *ZoneGroup       `json:"zoneGroup,omitempty"`
	HubConnection   *HubConnection   `json:"hubConnection,omitempty"`
	FlowLog         *FlowLog         `json:"flowLog,omitempty"`
	StaticCIDR      *StaticCIDR      `json:"staticCIDR,omitempty"`
}

// SecurityGroup is a network security group's own rules, without Azure's default ones.
type SecurityGroup struct {
	Rules []Rule `json:"rules,omitempty"`
}

// A Rule has its direction, action and protocol filled in. An empty list matches anything.
type Rule struct {
	spec.Rule
	// SourcesFrom adds the addresses in these pieces' Facts to Sources; the rule then never matches just anything.
	// The pieces are among the group's Needs.
	SourcesFrom []Key `json:"sourcesFrom,omitempty"`
	// Default marks a rule that Underlay adds by itself. If another owner's rule has its priority, it takes the next
	// free one.
	Default bool `json:"default,omitempty"`
	// Opaque marks a rule that was found and that matches on something else too, such as an application security group.
	Opaque bool `json:"opaque,omitempty"`
	// FromGroups marks an opaque rule whose sources are application security groups, although Sources is empty.
	FromGroups bool `json:"fromGroups,omitempty"`
}

// RouteTable is a route table.
type RouteTable struct {
	DisableBGPRoutePropagation bool         `json:"disableBgpRoutePropagation,omitempty"`
	Routes                     []spec.Route `json:"routes,omitempty"`
	// PodRanges and NodeRanges tell the cloud provider's routes, which lead from the one to an address in the
	// other, from anyone else's. Only those may be deleted with the table. With no PodRanges, any destination counts
	// that is no larger than a node's share.
	PodRanges  []netip.Prefix `json:"podRanges,omitempty"`
	NodeRanges []netip.Prefix `json:"nodeRanges,omitempty"`
}

// PublicIP is a static public address.
type PublicIP struct {
	IPv6     bool        `json:"ipv6,omitempty"`
	Zones    []spec.Zone `json:"zones,omitempty"`
	DNSLabel string      `json:"dnsLabel,omitempty"`
	// StandardV2 is the SKU for a NAT gateway of that SKU. The default is Standard.
	StandardV2 bool `json:"standardV2,omitempty"`
}

// VNet is a virtual network. Its subnets and peerings are pieces of their own.
type VNet struct {
	Ranges     []netip.Prefix `json:"ranges"`
	DNSServers []netip.Addr   `json:"dnsServers,omitempty"`
	DDoSPlan   ID             `json:"ddosPlan,omitempty"`
}

// Subnet is a subnet. In an unmanaged piece, Ranges and the attachments record what was found and are never written.
type Subnet struct {
	Ranges           []netip.Prefix         `json:"ranges"`
	SecurityGroup    ID                     `json:"securityGroup,omitempty"`
	RouteTable       ID                     `json:"routeTable,omitempty"`
	NATGateway       ID                     `json:"natGateway,omitempty"`
	ServiceEndpoints []spec.ServiceEndpoint `json:"serviceEndpoints,omitempty"`
	Delegations      []string               `json:"delegations,omitempty"`
	// Private is defaultOutboundAccess: false. It is sent only on creation, as changing it needs the machines stopped.
	Private bool `json:"private,omitempty"`
	// AnyGroup and AnyTable say that nothing in the request relies on the subnet's own security group or route table, so
	// that one which Network Manager or Policy puts in its place will do.
	AnyGroup bool `json:"anyGroup,omitempty"`
	AnyTable bool `json:"anyTable,omitempty"`
}

// Peering is one half of a peering.
type Peering struct {
	Remote                    ID   `json:"remote"`
	AllowVirtualNetworkAccess bool `json:"allowVirtualNetworkAccess,omitempty"`
	AllowForwardedTraffic     bool `json:"allowForwardedTraffic,omitempty"`
	AllowGatewayTransit       bool `json:"allowGatewayTransit,omitempty"`
	UseRemoteGateways         bool `json:"useRemoteGateways,omitempty"`
	// RemoteRanges is the other network's address space. In a piece it is set only on the half that points at
	// the cluster's VNet, which must be synchronised when that VNet gains a range.
	RemoteRanges []netip.Prefix `json:"remoteRanges,omitempty"`
	// Withheld are, in a piece, the VNet's ranges that the half is not synchronised for, since that has failed.
	Withheld []netip.Prefix `json:"withheld,omitempty"`
	// IgnoresResizing marks a piece that the first release planned. Its half is not drift for being behind the other
	// network's ranges, as an upgrade must show none. The cluster's next request plans it without the mark.
	IgnoresResizing bool `json:"ignoresResizing,omitempty"`
	// NewRemoteRanges is, in a peering that was found, the other network's address space if that has changed since
	// the half was last synchronised.
	NewRemoteRanges []netip.Prefix `json:"-"`
	// State is Initiated, Connected or Disconnected, in a peering that was found.
	State string `json:"state,omitempty"`
	// RemoteIsStale means, in a peering that was found, that the other half lacks a range of this half's VNet.
	RemoteIsStale bool `json:"remoteIsStale,omitempty"`
	// Declared is, in an unmanaged piece, what the request asks for. The flags above are then those that were found.
	Declared *Peering `json:"declared,omitempty"`
}

// LoadBalancer is a Standard load balancer. Its children refer to each other by name.
type LoadBalancer struct {
	Frontends     []Frontend     `json:"frontends,omitempty"`
	BackendPools  []string       `json:"backendPools,omitempty"`
	Probes        []Probe        `json:"probes,omitempty"`
	Rules         []BalancerRule `json:"rules,omitempty"`
	OutboundRules []OutboundRule `json:"outboundRules,omitempty"`
}

// A Frontend is a public IP, or a static address in a subnet.
type Frontend struct {
	Name      string      `json:"name"`
	PublicIP  ID          `json:"publicIP,omitempty"`
	Subnet    ID          `json:"subnet,omitempty"`
	PrivateIP netip.Addr  `json:"privateIP,omitzero"`
	Zones     []spec.Zone `json:"zones,omitempty"`
}

// A Probe checks a backend's health.
type Probe struct {
	Name            string `json:"name"`
	Protocol        string `json:"protocol"`
	Port            int    `json:"port"`
	Path            string `json:"path,omitempty"`
	IntervalSeconds int    `json:"intervalSeconds"`
	Threshold       int    `json:"threshold"`
}

// A BalancerRule passes a TCP port to a backend pool, with floating IP off.
type BalancerRule struct {
	Name               string `json:"name"`
	Frontend           string `json:"frontend"`
	BackendPool        string `json:"backendPool"`
	Probe              string `json:"probe,omitempty"`
	Port               int    `json:"port"`
	BackendPort        int    `json:"backendPort"`
	IdleTimeoutMinutes int    `json:"idleTimeoutMinutes"`
	// OutboundSNAT lets the pool leave through the frontend without an outbound rule. Only an adopted rule has it.
	OutboundSNAT bool `json:"outboundSNAT,omitempty"`
}

// An OutboundRule lets a backend pool leave through frontends, for all protocols.
type OutboundRule struct {
	Name               string   `json:"name"`
	Frontends          []string `json:"frontends"`
	BackendPool        string   `json:"backendPool"`
	IdleTimeoutMinutes int      `json:"idleTimeoutMinutes"`
	// PortsPerMachine is Azure's allocatedOutboundPorts: zero lets Azure choose by the size of the pool. In a piece,
	// nil leaves the figure as it is.
	PortsPerMachine *int `json:"portsPerMachine,omitempty"`
}

// DNSLink makes a private zone resolve in a VNet, without auto-registration.
type DNSLink struct {
	VNet ID `json:"vnet"`
}

// DNSRecord is an A record set. Its piece's Tags are written as the set's metadata.
type DNSRecord struct {
	Addresses []netip.Addr `json:"addresses"`
	TTL       int          `json:"ttl"`
}

// NetworkContributor is the GUID of the built-in role of that name.
const NetworkContributor = "4d97b98b-1d4f-4787-a291-c67834d212e7"

// RoleAssignment grants a service principal a built-in role.
type RoleAssignment struct {
	Scope       ID     `json:"scope"`
	PrincipalID string `json:"principalID"`
	// Role is the role definition's GUID.
	Role string `json:"role"`
}

// Bastion is an Azure Bastion host.
type Bastion struct {
	SKU             spec.BastionSKU `json:"sku"`
	EnableTunneling bool            `json:"enableTunneling,omitempty"`
	Subnet          ID              `json:"subnet"`
	PublicIP        ID              `json:"publicIP"`
}

// PrivateEndpoint is a private endpoint, with its connections' names filled in.
type PrivateEndpoint struct {
	spec.PrivateEndpoint
	Subnet ID `json:"subnet"`
}

// A ZoneGroup has Azure keep its private endpoint's A records in private DNS zones.
type ZoneGroup struct {
	Zones []ID `json:"zones"`
	// Records are, in a piece, those of Azure's record sets whose names are known beforehand. Underlay never writes them.
	Records []ID `json:"records,omitempty"`
}

// Attachment returns the field of a subnet that names its security group, route table or NAT gateway.
func (s *Subnet) Attachment(kind Kind) *ID {
	switch kind {
	case KindSecurityGroup:
		return &s.SecurityGroup
	case KindRouteTable:
		return &s.RouteTable
	}
	return &s.NATGateway
}

// RemoteVNet returns the VNet that a peering, a DNS link or a hub connection leads to.
func (r Resource) RemoteVNet() ID {
	switch {
	case r.Peering != nil:
		return r.Peering.Remote
	case r.DNSLink != nil:
		return r.DNSLink.VNet
	case r.HubConnection != nil:
		return r.HubConnection.VNet
	}
	return ""
}

// AllowsAllOf reports whether p has every flag that q sets.
func (p Peering) AllowsAllOf(q Peering) bool {
	return (p.AllowVirtualNetworkAccess || !q.AllowVirtualNetworkAccess) &&
		(p.AllowForwardedTraffic || !q.AllowForwardedTraffic) &&
		(p.AllowGatewayTransit || !q.AllowGatewayTransit) &&
		(p.UseRemoteGateways || !q.UseRemoteGateways)
}

// ReservedWord returns the word for which Azure refuses a public DNS label, or "".
func ReservedWord(label string) string {
	label = strings.ToLower(label)
	for _, word := range []string{"microsoft", "windows"} {
		if strings.Contains(label, word) {
			return word
		}
	}
	if strings.HasPrefix(label, "login") {
		return "login"
	}
	return ""
}

// A RuleSlot is a priority in a direction, which one rule of a group can have.
type RuleSlot struct {
	Direction spec.Direction
	Priority  int
}

// Slot returns the rule's place in its group.
func (r Rule) Slot() RuleSlot { return RuleSlot{r.Direction, r.Priority} }

// MoveToFreeSlot moves a default rule until its slot is not taken: an allowing one up, and a denying one down, so
// that the two never change places.
func (r *Rule) MoveToFreeSlot(taken map[RuleSlot]bool) {
	step := 1
	if r.Action == spec.Deny {
		step = -1
	}
	for taken[r.Slot()] {
		r.Priority += step
	}
}
