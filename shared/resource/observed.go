package resource

import (
	"encoding/json"
	"net/netip"
)

// A ReadRequest asks for one resource to be read.
type ReadRequest struct {
	Kind Kind
	ID   ID
}

// An Observed is a resource as it was found in Azure, or its absence.
type Observed struct {
	ID     ID
	Exists bool
	// Forbidden means that Underlay may not read the resource, so Exists is unknown.
	Forbidden bool
	// Failed means that the resource's last write left it in the provisioning state Failed.
	Failed bool `json:"-"`
	Resource
	Facts Facts
	// SKU is set for a public IP or prefix, NAT gateway, load balancer or storage account.
	SKU string
	// Children are a VNet's subnets and peerings, a DNS zone's links, an endpoint's zone group, or a hub's connections.
	Children []Child
	// UsedBy is what the resource is attached to or occupied by: the subnets of a security group, route table or
	// NAT gateway; the frontend or gateway of a public IP; the IP configurations in a subnet or a balancer's pools.
	UsedBy []ID
	// Connection is set for a private endpoint: Approved, or else the state of its first connection that is not.
	Connection ConnectionState
	// Encrypted is set for a VNet with encryption turned on.
	Encrypted bool
	// FlowLogs are those of a VNet.
	FlowLogs []ID
	// Hub is set for a virtual hub.
	Hub *VirtualHub
	// IPAMPool is set for a pool of Network Manager. Its Children are its static CIDRs.
	IPAMPool *IPAMPool
	// PrincipalID is set for an identity.
	PrincipalID string
	// FreeAddresses are, for a private address that is taken, others of its subnet that Azure suggests.
	FreeAddresses []netip.Addr
	// Usage has the rows of KindQuotas or KindAddressUsage.
	Usage []Usage
	// Raw is the whole resource as Azure gave it, so that it can be compared without a second read.
	Raw json.Marshaler `json:"-"`
}

// A Child is a resource that is read together with its parent.
type Child struct {
	Kind Kind
	Observed
}

// A ConnectionState is what a service's owner has decided about a private endpoint. Azure also has Rejected and
// Disconnected.
type ConnectionState string

// The states in which an endpoint works, or may come to.
const (
	ConnectionApproved ConnectionState = "Approved"
	ConnectionPending  ConnectionState = "Pending"
)
