// Package spec is the request: what a cluster's network and its pools should look like.
//
// It is meant for import, together with package events. Only Name, SubscriptionID and Location
// are required; the zero value of every other field asks for the preset's value or the default.
package spec

import "net/netip"

// The values of a document's kind.
const (
	KindCluster         = "Cluster"
	KindPool            = "Pool"
	KindPoolRemoval     = "PoolRemoval"
	KindClusterDeletion = "ClusterDeletion"
)

// A Cluster asks for one cluster's network.
type Cluster struct {
	Kind           string `json:"kind,omitempty" jsonschema:"Cluster."`
	Name           string `json:"name" jsonschema:"The cluster's name, unique in an installation."`
	SubscriptionID string `json:"subscriptionID" jsonschema:"The Azure subscription."`
	Location       string `json:"location" jsonschema:"The Azure region. It cannot change."`
	ResourceGroup  string `json:"resourceGroup,omitempty" jsonschema:"The cluster's resource group. Default: the name."`
	TenantID       string `json:"tenantID,omitempty" jsonschema:"The tenant written to azure.json. Default: the installation's."`
	Namespace      string `json:"namespace,omitempty" jsonschema:"The Kubernetes namespace of its manifest. While a cluster has one, a request from another is rejected."`

	Type                ClusterType       `json:"type,omitempty" jsonschema:"Who runs the control plane. Default: self-managed."`
	Preset              string            `json:"preset,omitempty" jsonschema:"A predefined layout. Any field that the request writes overrides it."`
	Adopt               bool              `json:"adopt,omitempty" jsonschema:"Take over and manage matching resources that already exist."`
	AdoptAsIs           bool              `json:"adoptAsIs,omitempty" jsonschema:"What is adopted gets none of the default rules, security groups, route tables, probes and DNS labels."`
	DeleteResourceGroup bool              `json:"deleteResourceGroup,omitempty" jsonschema:"Delete the resource group with the cluster, if Underlay made it and it is empty. A deployed installation needs the Bicep parameter deleteResourceGroups."`
	Protect             *bool             `json:"protect,omitempty" jsonschema:"Reject deletion, pool removal and disruptive changes. It stays on until a request says false."`
	Tags                map[string]string `json:"tags,omitempty" jsonschema:"Azure tags for everything that Underlay creates."`

	ExtendedLocation ExtendedLocation `json:"extendedLocation,omitzero" jsonschema:"An edge zone of the region to build in. Egress is then by load balancer. It cannot change."`

	VNet              VNet           `json:"vnet,omitzero" jsonschema:"The virtual network."`
	PodNetwork        PodNetwork     `json:"podNetwork,omitzero" jsonschema:"How pods get their addresses."`
	ServiceCIDRBlocks []netip.Prefix `json:"serviceCIDRBlocks,omitempty" jsonschema:"The ranges of Kubernetes Services."`
	Subnets           []Subnet       `json:"subnets,omitempty" jsonschema:"Default: one control-plane and one node subnet."`

	ControlPlane ControlPlane `json:"controlPlane,omitzero" jsonschema:"Where the control plane runs, and how big it is."`
	APIServerLB  APIServerLB  `json:"apiServerLB,omitzero" jsonschema:"The load balancer in front of the API server."`
	PrivateDNS   PrivateDNS   `json:"privateDNS,omitzero" jsonschema:"The private name of an internal API server, or the zone of a private AKS cluster."`
	Egress       Egress       `json:"egress,omitzero" jsonschema:"How machines reach the internet."`
	Ingress      Selector     `json:"ingress,omitzero" jsonschema:"The subnet for the frontends of internal Services."`
	Bastion      *Bastion     `json:"bastion,omitempty" jsonschema:"Azure Bastion, or a subnet for a jump host."`
	AKS          AKS          `json:"aks,omitzero" jsonschema:"Settings for type aks."`

	ReadFrom ManifestForm `json:"readFrom,omitempty" jsonschema:"Set for a manifest of these forms. Underlay's patches leave its description of the network in place, so they need not carry the request."`

	Inferred []InferredField `json:"inferred,omitempty" jsonschema:"Set for a Cluster API manifest: the fields that it only implies. A cluster that was built with Underlay's default for one keeps that, with a warning."`

	// NotFromPreset is how Go code overrides a preset with false or an empty value, which in any other field cannot
	// be told from leaving the field out: NotFromPreset: []string{"adopt"}.
	NotFromPreset []string `json:"notFromPreset,omitempty" jsonschema:"Fields that take no value from the preset, such as bastion or vnet.dnsServers. A field written as false or empty is added for you."`

	Acknowledge []WarningCode `json:"acknowledge,omitempty" jsonschema:"The codes of warnings that are understood, and are no longer shown."`

	Pools []Pool `json:"pools,omitempty" jsonschema:"Pools to add or update. Pools that are not listed stay."`
}

// A ManifestForm is a way in which Cluster API objects describe a network, other than in fields of their own.
type ManifestForm string

// The manifest forms.
const (
	FormClusterClass ManifestForm = "cluster-class"
	// FormASO is Azure Service Operator resources inside the AzureASOManaged kinds.
	FormASO ManifestForm = "aso"
)

// An InferredField is a field of a request whose value was worked out from a manifest that does not write it.
type InferredField string

// The fields that can be inferred.
const (
	InferredHosted   InferredField = "controlPlane.hosted"
	InferredEgress   InferredField = "egress.type"
	InferredVNetName InferredField = "vnet.name"
	// InferredSubnetName is the name of the first subnet.
	InferredSubnetName InferredField = "subnets.name"
)

// ClusterType says who runs the control plane.
type ClusterType string

// The cluster types.
const (
	SelfManaged ClusterType = "self-managed"
	ManagedAKS  ClusterType = "aks"
)

// A Ref names an Azure resource. If the named resource already exists, Underlay uses it without managing it.
type Ref struct {
	Name           string `json:"name,omitempty" jsonschema:"The resource's name."`
	ResourceGroup  string `json:"resourceGroup,omitempty" jsonschema:"Its resource group, if not the default."`
	SubscriptionID string `json:"subscriptionID,omitempty" jsonschema:"Its subscription, if not the cluster's."`
	Existing       bool   `json:"existing,omitempty" jsonschema:"It must already exist."`
}

// A Selector picks a subnet, or a zonal group of them. At most one field is set.
type Selector struct {
	SubnetName string            `json:"subnetName,omitempty" jsonschema:"The name of a subnet or of a zonal group."`
	SubnetTags map[string]string `json:"subnetTags,omitempty" jsonschema:"Tags that the subnet must all have."`
}

// PodNetwork says how pods get their addresses.
type PodNetwork struct {
	Mode       PodMode        `json:"mode,omitempty" jsonschema:"Default: overlay."`
	CIDRBlocks []netip.Prefix `json:"cidrBlocks,omitempty" jsonschema:"The pod ranges, for overlay and routed."`
	Allocation PodAllocation  `json:"allocation,omitempty" jsonschema:"How nodes take addresses from a pod subnet, for mode subnet. Default: dynamic. It cannot change."`
}

// PodMode is the way in which pod traffic crosses the network.
type PodMode string

// The pod modes.
const (
	// PodsOverlay tunnels pod traffic between nodes.
	PodsOverlay PodMode = "overlay"
	// PodsRouted has Kubernetes write one route for each node into the route table.
	PodsRouted PodMode = "routed"
	// PodsFlat gives pods addresses from their node's subnet.
	PodsFlat PodMode = "flat"
	// PodsSubnet gives the pods of an AKS cluster addresses from subnets of their own.
	PodsSubnet PodMode = "subnet"
)

// InVNet reports whether pods have addresses of the VNet, and so no range of their own.
func (m PodMode) InVNet() bool { return m == PodsFlat || m == PodsSubnet }

// PodAllocation is how AKS hands out the addresses of a pod subnet.
type PodAllocation string

// The pod allocations.
const (
	// AllocationDynamic gives a node batches of 16 addresses as its pods need them.
	AllocationDynamic PodAllocation = "dynamic"
	// AllocationStaticBlock gives a node the /28 blocks for all its pods when it is made.
	AllocationStaticBlock PodAllocation = "static-block"
)

// ControlPlane places and sizes the control-plane machines.
type ControlPlane struct {
	Hosted bool `json:"hosted,omitempty" jsonschema:"It runs elsewhere, so it gets no subnet, balancer or DNS name here. It cannot change."`
	Selector
	Size
	OutboundLB *OutboundLB `json:"outboundLB,omitempty" jsonschema:"For an Internal API: egress through a load balancer, not through NAT."`
}

// AKS holds what only a cluster of type aks has.
type AKS struct {
	IdentityID        string `json:"identityID,omitempty" jsonschema:"The resource id of the cluster's user-assigned identity."`
	PrincipalID       string `json:"principalID,omitempty" jsonschema:"The object id that gets Network Contributor. Default: that of identityID."`
	NodeResourceGroup string `json:"nodeResourceGroup,omitempty" jsonschema:"The group that AKS makes for nodes. Underlay never creates it."`
	OwnCNI            bool   `json:"ownCNI,omitempty" jsonschema:"You install the network plugin, so AKS gets none. The pod mode must be overlay."`
	PrivateCluster    bool   `json:"privateCluster,omitempty" jsonschema:"The API has no public address. The flags for az aks create say so."`

	SystemPool           string `json:"systemPool,omitempty" jsonschema:"The pool that az aks create makes. Default: the pool named system, if there is one."`
	NodeAutoProvisioning bool   `json:"nodeAutoProvisioning,omitempty" jsonschema:"AKS makes nodes as pods need them, in any of the node subnets."`
}
