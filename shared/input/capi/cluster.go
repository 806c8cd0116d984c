package capi

import (
	"cmp"
	"strings"

	"github.com/underlay/underlay/shared/input/document"
	"github.com/underlay/underlay/shared/spec"
)

// translate returns the cluster as a native tree. The tree is absent if the annotations that hold it are damaged.
func (c cluster) translate() document.Node {
	azure := c.azure.Get("spec")
	c.checkCommonFields(azure)
	c.checkAnnotations()
	if c.isPatched() {
		return c.translatePatched(azure)
	}
	fields := []document.Node{
		c.name.As("name"),
		c.namespace().As("namespace"),
		c.annotation(spec.AnnotationAdopt).As("adopt"),
		c.azure.Pos.Scalar(string(c.form())).As("readFrom"),
	}
	if c.azure.kind == kindASOControlPlane {
		managed, found := single(c.azure, "ManagedCluster")
		if !found {
			return document.Node{}
		}
		return c.azure.Pos.Mapping(append(fields, c.aso(managed)...)...)
	}
	fields = append(fields,
		azure.Copy("subscriptionID"),
		azure.Copy("location"),
		extendedLocation(azure).As("extendedLocation"),
		c.tenant().As("tenantID"),
		azure.Get("additionalTags").As("tags"),
		c.core.Get("spec", "clusterNetwork", "services", "cidrBlocks").As("serviceCIDRBlocks"),
	)
	if c.azure.kind == kindManagedControlPlane {
		return c.azure.Pos.Mapping(append(fields, c.aks(azure)...)...)
	}
	return c.azure.Pos.Mapping(append(fields, c.selfManaged(azure)...)...)
}

// form is empty if the network is described in fields of the Azure object, which Underlay's capz patch replaces.
func (c cluster) form() spec.ManifestForm {
	switch {
	case c.azure.kind == kindASOControlPlane:
		return spec.FormASO
	case c.azure.fromClass:
		return spec.FormClusterClass
	}
	return ""
}

// checkCommonFields covers the Cluster, and what an AzureCluster and an AzureManagedControlPlane both have.
func (c cluster) checkCommonFields(azure document.View) {
	core := c.core.Get("spec")
	core.Skip("clusterNetwork", "controlPlaneEndpoint", "controlPlaneRef", "infrastructureRef", "topology")
	core.Get("clusterNetwork").Only("apiServerPort", "pods", "services", "serviceDomain")
	core.Get("clusterNetwork", "pods").Only("cidrBlocks")
	core.Get("clusterNetwork", "services").Only("cidrBlocks")
	core.Get("controlPlaneEndpoint").Only("host", "port")
	azure.Get("controlPlaneEndpoint").Only("host", "port")
	azure.Get("identityRef").Skip()

	cloud := azure.Get("azureEnvironment")
	if !cloud.Empty() && !strings.EqualFold(cloud.ReadString(), "AzurePublicCloud") {
		cloud.Warn(spec.WarnSkippedInput, "the cloud is a setting of the installation, not of a request",
			"make sure that the installation is set to "+document.Quote(cloud.Text))
	}
}

// extendedLocation leaves out the type, as an edge zone is the only one.
func extendedLocation(azure document.View) document.Node {
	at := azure.Get("extendedLocation")
	if at.OrAbsent().Empty() {
		return document.Node{}
	}
	at.Only("name", "type")
	at.Get("type").ReadChoice(spec.EdgeZoneType)
	at.Get("name").ReadRequired()
	return at.Pos.Mapping(at.Copy("name"))
}

func (c cluster) namespace() document.Node {
	return c.core.usableNamespace().Or(c.azure.usableNamespace())
}

// tenant is optional in a request, so an unset variable is no reason to refuse.
func (c cluster) tenant() document.Node {
	ref := c.azure.Get("spec", "identityRef")
	identity := c.find(kindIdentity, cmp.Or(ref.Peek("namespace").Text, c.azure.namespace), ref.Peek("name").Text)
	if tenant := identity.Peek("spec", "tenantID"); tenant.Usable() {
		return tenant
	}
	return document.Node{}
}

// TextOr returns a field's text, or the option that stands in for it.
func TextOr(field document.Node, option string) string {
	if !field.Usable() || field.Text == "" {
		return option
	}
	return field.Text
}

func checkAzureClusterFields(azure document.View) {
	azure.Only("subscriptionID", "location", "resourceGroup", "additionalTags", "networkSpec", "bastionSpec",
		"controlPlaneEndpoint", "controlPlaneEnabled", "extendedLocation", "azureEnvironment",
		"cloudProviderConfigOverrides", "failureDomains", "identityRef")
	if overrides := azure.Get("cloudProviderConfigOverrides"); !overrides.OrAbsent().Empty() {
		overrides.Skip("rateLimits", "backOffs")
		overrides.Warn(spec.WarnSkippedInput, "rate limits and back-offs are not copied into Underlay's azure.json",
			"add them where you use that file")
	}
}

// selfManaged returns the fields of a cluster that come from an AzureCluster and its machines.
func (c cluster) selfManaged(azure document.View) []document.Node {
	checkAzureClusterFields(azure)
	network := azure.Get("networkSpec")
	network.Only("vnet", "subnets", "apiServerLB", "nodeOutboundLB", "controlPlaneOutboundLB",
		"additionalAPIServerLBPorts", "privateDNSZoneName", "privateDNSZoneResourceGroup", "privateDNSZone",
		"privateDNSZoneMode")

	bastion, bastionSubnet := c.bastion(azure.Get("bastionSpec"))
	balancer := c.apiServerLB(network)
	restricted, subnets := c.apiRestriction(balancer, c.subnets(network.Get("subnets"), bastionSubnet))
	controlPlane := c.controlPlaneMachines()
	controlPlane.subnetName = controlPlane.subnetName.Or(c.preferredSubnet(subnets, spec.RoleControlPlane))
	var pools []document.Node
	for _, pool := range c.pools {
		pool.subnetName = pool.subnetName.Or(c.preferredSubnet(subnets, spec.RoleNode))
		pools = append(pools, pool.tree())
	}
	nodeLB, controlPlaneLB := network.Get("nodeOutboundLB"), network.Get("controlPlaneOutboundLB")
	fields := []document.Node{
		azure.Copy("resourceGroup"),
		c.vnet(network.Get("vnet")).As("vnet"),
		network.Get("subnets").Pos.List(subnets...).As("subnets"),
		c.podNetwork(c.podMode(controlPlane)),
		nodeLB.Pos.Mapping(c.outboundLB(nodeLB).As("loadBalancer")).As("egress"),
		bastion.As("bastion"),
		c.azure.Pos.List(pools...).As("pools"),
	}
	if c.hasNoControlPlane() {
		hosted := c.writtenHosted()
		warnOfControlPlaneParts(network)
		return append(fields, hosted.Pos.Mapping(hosted.As("hosted")).As("controlPlane"))
	}
	hosted := c.inferredHosted()
	return append(fields,
		hosted.Pos.List(hosted.WithText(string(spec.InferredHosted))).As("inferred"),
		controlPlane.tree().With(c.outboundLB(controlPlaneLB).As("outboundLB")).With(hosted.As("hosted")).As("controlPlane"),
		balancer.With(restricted.As("restricted")).As("apiServerLB"),
		privateDNS(network).As("privateDNS"))
}

// podMode is flat if any machine has addresses for pods, and routed if the controller manager writes routes.
func (c cluster) podMode(controlPlane machines) document.Node {
	flat := controlPlane.maxPods
	for _, pool := range c.pools {
		flat = flat.Or(pool.maxPods)
	}
	manager := c.controlPlane.Get("spec", "kubeadmConfigSpec", "clusterConfiguration", "controllerManager")
	routes := c.argument(manager.Get("extraArgs"), "configure-cloud-routes")
	if !routes.ReadBool() {
		return flat.WithText(string(spec.PodsFlat))
	}
	if !flat.Empty() {
		routes.Fail(spec.CodeConflictingFields,
			"asks for routed pods, but privateIPConfigs at "+flat.Pos.String()+" asks for flat ones", "keep one of the two")
	}
	return routes.WithText(string(spec.PodsRouted))
}

// argument finds a flag in a mapping, as v1beta1 writes them, or in v1beta2's list.
func (c cluster) argument(arguments document.View, name string) document.View {
	if arguments.Shape != document.List {
		return arguments.Get(name)
	}
	value := c.none.View
	for _, item := range arguments.Items() {
		if item.Peek("name").Text == name {
			value = item.Get("value")
		}
	}
	return value
}

// podNetwork leaves out the pod ranges when pods take their addresses from the subnets.
func (c cluster) podNetwork(mode document.Node) document.Node {
	var ranges document.Node
	if !spec.PodMode(mode.Text).InVNet() {
		ranges = c.core.Get("spec", "clusterNetwork", "pods").Copy("cidrBlocks")
	}
	return ranges.Or(mode).Pos.Mapping(mode.As("mode"), ranges).OrAbsent().As("podNetwork")
}

func privateDNS(network document.View) document.Node {
	var disabled document.Node
	mode := network.Get("privateDNSZone").Or(network.Get("privateDNSZoneMode"))
	if mode.ReadChoice("System", "None") == "None" {
		disabled = mode.WithText("true")
	}
	zone := network.Get("privateDNSZoneName")
	return zone.Pos.Mapping(
		zone.As("zone"), network.Get("privateDNSZoneResourceGroup").As("resourceGroup"), disabled.As("disabled"))
}
