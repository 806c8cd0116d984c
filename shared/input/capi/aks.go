package capi

import (
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/underlay/underlay/shared/input/document"
	"github.com/underlay/underlay/shared/spec"
)

var (
	aksFieldsRead = []string{
		"subscriptionID", "location", "resourceGroupName", "nodeResourceGroupName", "additionalTags", "virtualNetwork",
		"networkPlugin", "networkPluginMode", "outboundType", "loadBalancerSKU", "dnsServiceIP", "identity",
		"identityRef", "azureEnvironment", "extendedLocation", "asoManagedClusterPatches", "apiServerAccessProfile",
	}
	// aksFieldsSkipped are applied by AKS itself and ask nothing of the VNet.
	aksFieldsSkipped = []string{
		"networkPolicy", "networkDataplane", "loadBalancerProfile", "httpProxyConfig", "dnsPrefix",
		"controlPlaneEndpoint", "version", "sshPublicKey", "sku", "aadProfile", "addonProfiles", "autoscalerProfile",
		"autoUpgradeProfile", "disableLocalAccounts", "enablePreviewFeatures", "extensions", "fleetsMember",
		"kubeletUserAssignedIdentity", "machineTemplate", "oidcIssuerProfile", "securityProfile",
	}

	networkPatch = regexp.MustCompile(`(?i)networkProfile|subnet|apiServerAccess|publicNetworkAccess|privateLink|podIPAllocation`)
)

func checkManagedControlPlaneFields(azure document.View) {
	azure.SkipWithWarning(slices.Concat(aksFieldsRead, aksFieldsSkipped)...)
	azure.Get("loadBalancerSKU").ReadChoice("Standard")
}

// aks returns the fields of a cluster that come from an AzureManagedControlPlane and its pools.
func (c cluster) aks(azure document.View) []document.Node {
	checkManagedControlPlaneFields(azure)
	checkDNSServiceIP(azure.Get("dnsServiceIP"), c.core.Peek("spec", "clusterNetwork", "services", "cidrBlocks"))

	vnet := azure.Get("virtualNetwork")
	vnet.Only("name", "resourceGroup", "cidrBlock", "subnet")
	outboundType := azure.Get("outboundType")
	var inferred document.Node
	if adopt := c.annotation(spec.AnnotationAdopt); adopt.ReadBool() {
		inferred = leftOut(adopt.Pos, map[spec.InferredField]document.Node{
			spec.InferredEgress: outboundType.Node, spec.InferredVNetName: vnet.Peek("name"),
			spec.InferredSubnetName: vnet.Peek("subnet", "name"),
		})
		// What is there has CAPZ's defaults. Underlay's would make a second VNet, or change the cluster's egress.
		name := c.azure.Peek("metadata", "name")
		if c.azure.fromClass {
			name = adopt.Unusable("needs the names of the VNet and its subnet", "give them in the class's virtualNetwork")
		}
		vnet.Node = withDefault(withDefault(vnet.Node, name, "name"), name, "subnet", "name")
		outboundType.Node = outboundType.Node.Or(adopt.WithText("loadBalancer"))
	}
	if c.azure.fromClass { // the class serves other clusters too, so it should need no change for this one's egress
		outboundType.Node = outboundType.Node.Or(outboundType.Pos.Scalar("loadBalancer"))
	}
	network := aksNetwork{vnet: vnet.Pos.Mapping(vnet.Copy("name"), vnet.Copy("resourceGroup"), singleRange(vnet))}
	pools := c.placeAKSPools(&network, vnet.Get("subnet"))

	profile := azure.Get("apiServerAccessProfile")
	for _, field := range readPatches(azure.Get("asoManagedClusterPatches"), "apiServerAccessProfile").
		Get("apiServerAccessProfile").Fields() {
		profile.Node = withPath(profile.Node, []string{field.Key}, field.Node)
	}
	access := readAKSAccess(profile, outboundType)
	network.useID(access.subnet, spec.RoleAPIServer)
	identity := azure.Get("identity", "userAssignedIdentityResourceID")
	return slices.Concat(access.fields, network.fields(vnet.Get("subnet").Pos), []document.Node{
		c.azure.Pos.Scalar(string(spec.ManagedAKS)).As("type"),
		inferred.As("inferred"),
		azure.Get("resourceGroupName").As("resourceGroup"),
		c.aksPodNetwork(aksPodMode(azure), document.Node{}),
		c.aksEgress(outboundType),
		identity.Pos.Mapping(identity.WithText(withoutAzureScheme(identity.Text)).As("identityID"),
			azure.Get("nodeResourceGroupName").As("nodeResourceGroup"), access.private, ownCNI(azure)).As("aks"),
		c.azure.Pos.List(pools...).As("pools"),
	})
}

// leftOut returns a list of the fields that have no written value.
func leftOut(at document.Position, written map[spec.InferredField]document.Node) document.Node {
	var fields []document.Node
	for _, field := range slices.Sorted(maps.Keys(written)) {
		if written[field].Empty() {
			fields = append(fields, at.Scalar(string(field)))
		}
	}
	return at.List(fields...)
}

// withDefault returns n with a value at the path of keys, unless it has one there.
func withDefault(n, value document.Node, keys ...string) document.Node {
	return withPath(n, keys, n.Peek(keys...).Or(value))
}

func singleRange(v document.View) document.Node {
	return v.Get("cidrBlock").Pos.List(v.Copy("cidrBlock")).As("cidrBlocks")
}

// placeAKSPools adds the cluster's subnet, and one more for each other that a pool names. It returns the pools.
func (c cluster) placeAKSPools(network *aksNetwork, v document.View) (pools []document.Node) {
	v.Only("name", "cidrBlock", "serviceEndpoints", "privateEndpoints")
	role := v.Pos.Scalar(string(spec.RoleNode)).As("role")
	main := v.Pos.Mapping(role, v.Copy("name"), singleRange(v), v.Copy("serviceEndpoints"),
		c.privateEndpoints(v.Get("privateEndpoints")))
	mainName := v.Copy("name").Or(c.name.WithText(c.name.Text + "-node-subnet"))
	isMain := func(name document.Node) bool {
		// CAPZ names the subnet after the control plane unless told otherwise.
		isDefault := v.Get("name").Empty() && name.Text == c.azure.name
		return name.Empty() || isDefault || strings.EqualFold(name.Text, mainName.Text)
	}
	hasOthers := slices.ContainsFunc(c.pools, func(pool machines) bool { return !isMain(pool.subnetName) })
	if hasOthers || len(main.Without("role").Children) > 0 {
		network.subnets = append(network.subnets, main)
	}
	for _, pool := range c.pools {
		switch {
		case !isMain(pool.subnetName):
			network.use(pool.subnetName, spec.RoleNode)
		case hasOthers:
			pool.subnetName = mainName
		default:
			pool.subnetName = document.Node{}
		}
		network.useID(pool.agentPool.Get("podSubnetReference", "armId"), spec.RolePod)
		pools = append(pools, pool.tree())
	}
	return pools
}

// aksPodNetwork has pods in subnets of their own if a pool names one. ranges come before the Cluster's.
func (c cluster) aksPodNetwork(mode, ranges document.Node) document.Node {
	var allocation document.Node
	for _, pool := range c.pools {
		if pool.podSubnetName.Empty() {
			continue
		}
		if mode.Text != string(spec.PodsFlat) && mode.Text != string(spec.PodsSubnet) {
			pool.agentPool.Get("podSubnetReference").Fail(spec.CodeConflictingFields,
				"needs networkPlugin: azure, with no networkPluginMode", "set that on the cluster, or remove it")
		}
		mode = pool.podSubnetName.Pos.Scalar(string(spec.PodsSubnet))
		if v := pool.agentPool.Get("podIPAllocationMode"); v.ReadChoice("DynamicIndividual", "StaticBlock") == "StaticBlock" {
			allocation = v.WithText(string(spec.AllocationStaticBlock))
		}
	}
	pods := c.podNetwork(mode)
	if !ranges.Empty() && !spec.PodMode(mode.Text).InVNet() {
		pods = pods.With(ranges.As("cidrBlocks"))
	}
	return pods.With(allocation.As("allocation"))
}

// ownCNI keeps Underlay's patch and flags from giving AKS a plugin that the manifest declines.
func ownCNI(profile document.View) document.Node {
	if plugin := profile.Peek("networkPlugin"); strings.EqualFold(plugin.Text, "none") {
		return plugin.WithText("true").As("ownCNI")
	}
	return document.Node{}
}

func aksPodMode(azure document.View) document.Node {
	plugin, mode := azure.Get("networkPlugin"), azure.Get("networkPluginMode")
	name, overlay := plugin.ReadChoice("azure", "kubenet", "none"), mode.ReadChoice("overlay") != ""
	switch {
	case name == "kubenet" && overlay:
		mode.Fail(spec.CodeConflictingFields, "cannot be combined with kubenet", "set networkPlugin: azure, or remove it")
	case name == "kubenet":
		return plugin.WithText(string(spec.PodsRouted))
	case name == "none" || overlay:
		return mode.Or(plugin).WithText(string(spec.PodsOverlay))
	}
	return plugin.Pos.Scalar(string(spec.PodsFlat))
}

// egressTypes has Underlay's name for each outbound type that it can serve.
var egressTypes = map[string]spec.EgressType{
	"loadBalancer": spec.EgressLoadBalancer, "userAssignedNATGateway": spec.EgressNAT,
	"userDefinedRouting": spec.EgressFirewall, "none": spec.EgressNone, "block": spec.EgressNone,
}

func (c cluster) aksEgress(outboundType document.View) document.Node {
	var egressType document.Node
	if strings.EqualFold(outboundType.Text, "managedNATGateway") {
		outboundType.Unsupported("AKS manages a NAT gateway only in a VNet of its own",
			"use userAssignedNATGateway, and Underlay makes the gateway")
	} else if choice := outboundType.ReadChoice(slices.Sorted(maps.Keys(egressTypes))...); choice != "" {
		egressType = outboundType.WithText(string(egressTypes[choice]))
	}
	return outboundType.Pos.Mapping(egressType.As("type"), c.annotation(spec.AnnotationNextHopIP).As("nextHopIP")).As("egress")
}

// checkDNSServiceIP makes sure that the service range is not left to a default that the address would miss.
func checkDNSServiceIP(v document.View, ranges document.Node) {
	var address netip.Addr
	document.Decode(v, &address)
	if !address.IsValid() {
		return
	}
	if !slices.ContainsFunc(ranges.Children, func(block document.Node) bool {
		services, err := netip.ParsePrefix(block.Text)
		return err != nil || services.Contains(address)
	}) {
		v.Fail(spec.CodeOutsideRange, address.String()+" is not in a service range",
			"give a range that holds it in the Cluster's spec.clusterNetwork.services.cidrBlocks")
	}
}

// readPatches returns the fields of spec that CAPZ's merge patches for an ASO resource set, of those named in read.
// It rejects a patch that touches the network in any other way.
func readPatches(patches document.View, read ...string) document.View {
	set := patches.Pos.Mapping()
	for _, patch := range patches.Items() {
		if patch.Shape == document.Scalar && !networkPatch.MatchString(patch.Text) {
			continue
		}
		if patch.Shape == document.Scalar {
			parsed := patch.ReadJSON()
			for _, field := range parsed.Get("spec").Fields() {
				if slices.Contains(read, field.Key) {
					set = set.With(field.Node)
				}
			}
			rest := parsed.With(parsed.Peek("spec").Without(read...))
			if !networkPatch.MatchString(fmt.Sprint(rest.Value())) {
				continue
			}
		}
		patch.Unsupported("Underlay cannot follow this patch to the network",
			"use the object's own fields, or write a native request")
	}
	patches.Node = set
	return patches
}
