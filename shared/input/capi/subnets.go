package capi

import (
	"cmp"
	"fmt"

	"github.com/underlay/underlay/shared/input/document"
	"github.com/underlay/underlay/shared/spec"
)

// subnets returns the declared subnets and those that CAPZ would add, or none to get the default pair.
func (c cluster) subnets(declared document.View, bastion document.Node) []document.Node {
	var subnets []document.Node
	count := map[spec.SubnetRole]int{}
	hosted := c.hasNoControlPlane()
	for _, v := range declared.Items() {
		subnet := c.subnet(v)
		role := roleOf(subnet)
		if hosted && role == spec.RoleControlPlane {
			warnNotMade(v)
			continue
		}
		count[role]++
		// Only here does CAPZ's default name differ from ours.
		if role == spec.RoleNode && !subnet.HasAny("name") {
			name := c.name.WithText(fmt.Sprintf("%s-node-subnet-%d", c.name.Text, count[role]))
			name.Pos = v.Pos
			subnet = subnet.With(name.As("name"))
		}
		subnets = append(subnets, subnet)
	}
	if len(subnets) == 0 && bastion.Empty() {
		return nil
	}
	for _, role := range []spec.SubnetRole{spec.RoleControlPlane, spec.RoleNode} {
		needed := role == spec.RoleNode || !hosted && c.inferredHosted().Empty()
		if needed && count[role] == 0 && count[spec.RoleCluster] == 0 {
			subnets = append(subnets, declared.Pos.Mapping(declared.Pos.Scalar(string(role)).As("role")))
		}
	}
	return append(subnets, bastion)
}

// roleOf returns a translated subnet's role, or "" if it is not a valid one.
func roleOf(subnet document.Node) spec.SubnetRole {
	written := cmp.Or(subnet.Peek("role").Text, string(spec.RoleNode))
	for _, role := range spec.RoleNode.Choices() {
		if document.Fold(role) == document.Fold(written) {
			return spec.SubnetRole(role)
		}
	}
	return ""
}

// preferredSubnet names the subnet for machines that name none, where Underlay would find that ambiguous:
// CAPZ prefers the only subnet of a role to a cluster subnet.
func (c cluster) preferredSubnet(subnets []document.Node, role spec.SubnetRole) document.Node {
	var own []document.Node
	shared := false
	for _, subnet := range subnets {
		if subnet.Shape == document.Mapping && roleOf(subnet) == role {
			own = append(own, subnet)
		}
		shared = shared || roleOf(subnet) == spec.RoleCluster
	}
	if !shared || len(own) != 1 {
		return document.Node{}
	}
	return own[0].Peek("name").Or(c.name.WithText(c.name.Text + "-controlplane-subnet"))
}

func (c cluster) subnet(v document.View) document.Node {
	v.Only("name", "id", "role", "cidrBlocks", "securityGroup", "routeTable", "natGateway",
		"serviceEndpoints", "privateEndpoints")
	v.Get("routeTable").Only("name", "id")
	// A subnet is wherever its VNet is, so only these two parts of its reference count.
	ref := v.Pos.Mapping(reference(v)...)
	return v.Pos.Mapping(
		ref.Peek("name"), ref.Peek("existing"), v.Copy("role"), v.Copy("cidrBlocks"),
		c.securityGroup(v.Get("securityGroup")).As("securityGroup"),
		referenceWith(v.Get("routeTable")).As("routeTable"),
		natGateway(v.Get("natGateway")).As("natGateway"),
		v.Copy("serviceEndpoints"),
		c.privateEndpoints(v.Get("privateEndpoints")),
	)
}

func (c cluster) securityGroup(v document.View) document.Node {
	v.Only("name", "id", "securityRules", "tags")
	c.warnOfUnappliedTags(v.Get("tags"))
	return referenceWith(v, v.Get("securityRules").Map(securityRule).As("rules"))
}

func securityRule(v document.View) document.Node {
	v.Only("name", "description", "priority", "direction", "action", "protocol",
		"source", "sources", "sourcePorts", "destination", "destinationPorts")
	if !v.Get("source").Empty() && !v.Get("sources").OrAbsent().Empty() {
		v.Get("sources").Fail(spec.CodeConflictingFields, "cannot be set together with source", "keep one of the two")
	}
	single := func(key string) document.Node {
		field := v.Get(key)
		if field.FromVariable() && field.Empty() {
			field.Fail(spec.CodeRequired, "its variable is empty, and the rule would match everything",
				"give the variable a value, or write '*'")
		}
		return field.Pos.List(field.Node)
	}
	return v.Pos.Mapping(
		v.Copy("name"), v.Copy("description"), v.Copy("priority"),
		v.Copy("direction"), v.Copy("action"), v.Copy("protocol"),
		single("source").Or(v.Get("sources").ReadList()).As("sources"), single("sourcePorts").As("sourcePorts"),
		single("destination").As("destinations"), single("destinationPorts").As("destinationPorts"),
	)
}

func natGateway(v document.View) document.Node {
	v.Only("name", "id", "ip", "zones")
	var zone document.Node
	if zones := v.Get("zones").Items(); len(zones) > 1 {
		v.Get("zones").Unsupported("a Standard NAT gateway is in one zone or none", "keep one zone")
	} else if len(zones) == 1 {
		zone = zones[0].Node
	}
	return referenceWith(v, ipWithoutDNS(v.Get("ip")).As("publicIP"), zone.As("zone"))
}

// publicIP returns an address's name and leaves its dnsName to the caller.
func publicIP(v document.View) document.Node {
	v.Only("name", "dnsName", "ipTags")
	v.Get("ipTags").Unsupported("Underlay sets no IP tags", "make the address yourself, and give only its name")
	return v.Pos.Mapping(v.Copy("name"))
}

// ipWithoutDNS is publicIP for an address that can have no DNS name.
func ipWithoutDNS(v document.View) document.Node {
	v.Get("dnsName").Unsupported("only the API server's address gets a DNS name",
		"make the address yourself, and give only its name")
	return publicIP(v).OrAbsent()
}

func (c cluster) privateEndpoints(endpoints document.View) document.Node {
	return PrivateEndpoints(endpoints, TextOr(c.azure.Peek("spec", "location"), c.Location))
}

// PrivateEndpoints translates the private endpoints of one of CAPZ's subnets, for a cluster in a location.
func PrivateEndpoints(endpoints document.View, location string) document.Node {
	return endpoints.Map(func(v document.View) document.Node {
		v.Only("name", "location", "privateLinkServiceConnections", "customNetworkInterfaceName",
			"privateIPAddresses", "applicationSecurityGroups", "manualApproval")
		v.Get("applicationSecurityGroups").Unsupported("Underlay does not manage application security groups",
			"remove them")
		own := v.Get("location")
		if location != "" && own.ReadString() != "" && document.Fold(own.Text) != document.Fold(location) {
			own.Unsupported("a private endpoint is in its VNet's region", "remove it")
		}
		return v.Pos.Mapping(
			v.Copy("name"), v.Copy("manualApproval"),
			v.Get("customNetworkInterfaceName").As("networkInterfaceName"),
			v.Get("privateIPAddresses").As("privateIPs"),
			v.Get("privateLinkServiceConnections").Map(privateLinkConnection).As("connections"),
		)
	}).As("privateEndpoints")
}

func privateLinkConnection(v document.View) document.Node {
	v.Only("name", "privateLinkServiceID", "groupIDs", "requestMessage")
	return v.Pos.Mapping(v.Copy("name"), v.Get("privateLinkServiceID").As("serviceID"),
		v.Copy("groupIDs"), v.Copy("requestMessage"))
}

// bastion also returns the bastion's subnet, if the manifest says more about it than its fixed name and role.
func (c cluster) bastion(bastionSpec document.View) (bastion, subnet document.Node) {
	bastionSpec.Only("azureBastion")
	v := bastionSpec.Get("azureBastion")
	if !v.Is(document.Mapping) {
		return document.Node{}, document.Node{}
	}
	v.Only("name", "sku", "enableTunneling", "publicIP", "subnet")
	v.Get("subnet", "name").ReadChoice(bastionSubnetName)
	subnet = c.subnet(v.Get("subnet"))
	subnet = subnet.With(subnet.Pos.Scalar(bastionSubnetName).As("name")).
		With(subnet.Pos.Scalar(string(spec.RoleBastion)).As("role"))
	if len(subnet.Without("name", "role").Children) == 0 {
		subnet = document.Node{}
	}
	return v.Pos.Mapping(v.Pos.Scalar(string(spec.BastionAzure)).As("type"),
		v.Copy("name"), v.Copy("sku"), v.Copy("enableTunneling"),
		ipWithoutDNS(v.Get("publicIP")).As("publicIP")), subnet
}
