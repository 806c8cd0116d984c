package property

import "strings"

// A mutation sets one field of a request to one of some YAML values, or removes the field.
// rig.Document explains paths, and the names after $ are those in variables.
type mutation struct {
	path   string
	values []string
	// fixed means that no cluster may change the field once it is ready.
	fixed bool
	// alwaysRejected means that no cluster of these tests can take any of the values.
	alwaysRejected bool
}

func (m mutation) String() string { return m.path + ": " + m.values[0] }

// A change is a mutation as it was drawn.
type change struct {
	mutation
	removed bool
}

func (c change) overlaps(other change) bool {
	return strings.HasPrefix(c.path, other.path) || strings.HasPrefix(other.path, c.path)
}

func set(path string, values ...string) mutation { return mutation{path: path, values: values} }

func fixed(path string, values ...string) mutation {
	return mutation{path: path, values: values, fixed: true}
}

func never(path string, values ...string) mutation {
	return mutation{path: path, values: values, alwaysRejected: true}
}

const (
	nodes        = "subnets[role=node]"
	controlPlane = "subnets[role=control-plane]"
	denyAPI      = "{name: no-api, priority: 200, action: Deny, destinationPorts: [6443]}"
	// existing ends a reference to something that furnish made.
	existing = "resourceGroup: edge, subscriptionID: $SUB, existing: true}"
)

// mutations is the generator. A new field of the request needs an entry, and a test says so if it has none.
// A value need not suit every cluster: a request that is not valid by itself is drawn again, and one that is
// rejected is a case like any other.
var mutations = []mutation{
	fixed("subscriptionID", "$OTHER_SUB"),
	fixed("location", "northeurope"),
	fixed("extendedLocation", "{name: losangeles}"),
	fixed("resourceGroup", "elsewhere"),
	fixed("type", "aks"),
	set("namespace", "team-a"),
	set("readFrom", "cluster-class", "aso"),
	set("inferred", "[vnet.name]"),
	set("acknowledge", "[no-egress]", "[reachability-unknown, open-access]"),
	set("tenantID", "00000000-0000-0000-0000-0000000000cc"),
	set("preset", "standard", "minimal", "zonal", "private", "private-aks"),
	set("notFromPreset", "[bastion]", "[apiServerLB.type]", "[subnets]"),
	set("adopt", "true"),
	set("adoptAsIs", "true"),
	set("protect", "true", "false"),
	set("deleteResourceGroup", "true"),
	set("tags", "{team: web}", "{team: data, tier: gold}", "$MANY_TAGS"),

	fixed("vnet.name", "renamed"),
	set("vnet.resourceGroup", "network"),
	set("vnet.subscriptionID", "$SUB", "$OTHER_SUB"),
	set("vnet.existing", "true"),
	set("vnet.cidrBlocks",
		"[10.20.0.0/16]", "[10.20.0.0/16, 10.21.0.0/16]", "[10.20.0.0/16, 'fd00:20::/48']", "[10.22.0.0/16]"),
	set("vnet.prefixLength", "18", "20"),
	set("vnet.addressPool", "default", "spare", "corp"),
	set("vnet.grow", "true"),
	set("vnet.dnsServers", "[10.250.0.4]", "[10.250.0.5, 10.250.0.4]"),
	set("vnet.virtualHubID", "$WAN", "$SECURED_WAN"),
	set("vnet.ddosProtectionPlanID", "$DDOS"),
	set("vnet.flowLogs", "{storageAccountID: $FLOWS}", "{storageAccountID: $STORAGE, retentionDays: 30}"),
	set("vnet.peerings",
		"[{remoteVnetID: $HUB}]",
		"[{remoteVnetID: $HUB, reverse: false}]",
		"[{remoteVnetID: $HUB, allowForwardedTraffic: true, reverseFlags: {allowForwardedTraffic: true}}]",
		"[{remoteVnetID: $HUB, allowVirtualNetworkAccess: false, reverseFlags: {allowVirtualNetworkAccess: false}}]",
		"[{remoteVnetID: $HUB}, {remoteVnetID: $PARTNER}]",
		"[{remoteVnetID: $PARTNER}]"),
	set("vnet.peerings",
		"[{remoteVnetID: $HUB, useRemoteGateways: true, reverseFlags: {allowGatewayTransit: true}}]",
		"[{remoteVnetID: $PARTNER, allowGatewayTransit: true}]",
		"[{remoteVnetID: $PARTNER, allowGatewayTransit: true, reverseFlags: {useRemoteGateways: true}}]"),

	set("podNetwork.mode", "overlay", "routed", "flat", "subnet"),
	set("podNetwork.allocation", "dynamic", "static-block"),
	set("podNetwork.cidrBlocks", "[192.168.0.0/16]", "[100.64.0.0/16]", "[10.20.0.0/17]"),
	set("serviceCIDRBlocks", "[172.20.0.0/16]", "[10.96.0.0/16]"),

	set(nodes+".name", "workers"),
	set(nodes+".existing", "true"),
	set(nodes+".cidrBlocks", "[10.20.0.0/22]", "[10.20.0.0/22, 'fd00:20:0:1::/64']", "[10.20.64.0/22]"),
	set(nodes+".prefixLength", "22", "23"),
	set(nodes+".zones", "[1, 2]", "[1, 2, 3]"),
	set(nodes+".tags", "{tier: general}", "{tier: gpu}"),
	set(nodes+".serviceEndpoints",
		"[{service: Microsoft.KeyVault}]", "[{service: Microsoft.Storage, locations: [westeurope]}]"),
	set(nodes+".routeTable", "{name: custom-table}", "{name: edge-table, "+existing),
	set(nodes+".routeTable.disableBgpRoutePropagation", "true"),
	set(nodes+".routeTable.routes[on-prem]",
		"{addressPrefix: 172.16.0.0/16, nextHopType: VirtualAppliance, nextHopIP: 10.250.0.4}",
		"{addressPrefix: 172.17.0.0/16, nextHopType: VirtualNetworkGateway}"),
	set(nodes+".routeTable.routes[out]",
		"{addressPrefix: 0.0.0.0/0, nextHopType: Internet}",
		"{addressPrefix: 0.0.0.0/0, nextHopType: None}",
		"{addressPrefix: 172.16.0.0/16, nextHopType: None}"),
	set(nodes+".securityGroup", "{name: custom-nsg}", "{name: edge-nsg, "+existing),
	set(nodes+".securityGroup.rules[web]",
		"{priority: 300, protocol: Tcp, sources: [203.0.113.0/24], destinationPorts: [443], description: From the office}",
		"{priority: 2200, sources: [Internet], sourcePorts: [1024-65535], destinationPorts: [80, 443]}",
		"{priority: 4096, direction: Outbound, action: Deny, destinations: [198.51.100.0/24]}"),
	set(nodes+".securityGroup.rules[deny_ssh]", "{priority: 300, action: Deny, protocol: Tcp, destinationPorts: [22]}"),
	set(nodes+".natGateway", "{name: custom-natgw}", "{name: edge-natgw, "+existing),
	set(nodes+".natGateway.publicIP", "{name: custom-natgw-ip}", "{name: edge-nat-ip, "+existing),
	set(nodes+".natGateway.sku", "Standard", "StandardV2"),
	set(nodes+".natGateway.publicIPCount", "1", "3"),
	set(nodes+".natGateway.publicIPPrefixLength", "30", "31"),
	set(nodes+".natGateway.publicIPPrefix", "{name: edge-prefix, "+existing),
	set(nodes+".natGateway.zone", "1", "2"),
	set(nodes+".natGateway.idleTimeoutMinutes", "10", "120"),
	set(nodes+".privateEndpoints[backups]",
		"{connections: [{serviceID: $STORAGE, groupIDs: [blob]}]}",
		"{connections: [{serviceID: $STORAGE, groupIDs: [file]}]}",
		"{connections: [{serviceID: $STORAGE, groupIDs: [blob], name: link}], networkInterfaceName: backups-nic}",
		"{connections: [{serviceID: $STORAGE, groupIDs: [blob], requestMessage: Please}], manualApproval: true}",
		"{connections: [{serviceID: $STORAGE, groupIDs: [blob]}], privateIPs: [10.20.0.200], memberNames: [blob]}"),
	set(nodes+".privateEndpoints[backups].dnsZone",
		"{}", "{resourceGroup: zones}", "{linkVnetIDs: [$HUB]}", "{resourceGroup: zones, linkVnetIDs: [$HUB]}",
		"{name: privatelink.blob.core.windows.net, resourceGroup: dns, subscriptionID: $OTHER_SUB, existing: true}"),
	set(nodes+".privateEndpoints[logs]",
		"{connections: [{serviceID: $LOGS, groupIDs: [blob]}], dnsZone: {}}",
		"{connections: [{serviceID: $LOGS, groupIDs: [queue]}], dnsZone: {resourceGroup: zones}, manualApproval: true}",
		"{connections: [{serviceID: $STORAGE, groupIDs: [blob]}], dnsZone: {}}"),

	set(controlPlane+".cidrBlocks", "[10.20.4.0/24]", "[10.20.4.0/24, 'fd00:20:0:2::/64']"),
	set(controlPlane+".tags", "{tier: control}"),
	set(controlPlane+".routeTable", "{name: control-table}"),
	set(controlPlane+".natGateway", "{name: control-natgw}"),
	set(controlPlane+".securityGroup.rules",
		"[{name: api, priority: 100, destinationPorts: [6443]}, "+denyAPI+"]",
		"["+denyAPI+", {name: web, priority: 300, destinationPorts: [80]}]",
		"[{name: web, priority: 2200, destinationPorts: [80]}]",
		"[{name: allow_apiserver, priority: 500, protocol: Tcp, destinationPorts: [6443]}]"),

	set("subnets[extra]",
		"{role: other, tags: {tier: extra}}",
		"{role: node, tags: {tier: extra}}",
		"{role: node, zones: [1, 2], prefixLength: 25}",
		"{role: other, cidrBlocks: [10.20.200.0/24]}",
		"{role: other, cidrBlocks: [10.20.200.0/24, 'fd00:20:0:3::/64']}",
		"{role: other, cidrBlocks: [10.21.0.0/24]}",
		"{role: other, privateEndpoints: [{name: backups, connections: [{serviceID: $STORAGE, groupIDs: [blob]}]}]}"),
	set("subnets[apps]",
		"{role: other}",
		"{role: other, delegations: [Microsoft.Web/serverFarms]}",
		"{role: other, delegations: [Microsoft.ContainerInstance/containerGroups]}",
		"{role: other, natGateway: {name: apps-natgw}, securityGroup: {name: apps-nsg}, routeTable: {name: apps-table}}"),

	set("subnets[apps].principalIDs", "[00000000-0000-0000-0000-0000000000bb]", "[00000000-0000-0000-0000-0000000000aa]"),
	set("subnets[api]", "{role: api-server}", "{role: api-server, securityGroup: {name: api-nsg}}"),
	set("subnets[service]", "{role: app-gateway}", "{role: app-gateway, securityGroup: {name: gateway-nsg}}",
		"{role: app-gateway-for-containers}", "{role: virtual-node}", "{role: pod}", "{role: other}"),

	set("controlPlane.subnetName", "extra", "shop-controlplane-subnet"),
	set("controlPlane.subnetTags", "{tier: control}"),
	fixed("controlPlane.hosted", "true"),
	set("controlPlane.maxNodes", "3", "60"),
	set("controlPlane.maxPods", "10"),
	set("controlPlane.maxSurge", "2", "50%"),
	set("controlPlane.outboundLB", "{publicIPCount: 1}", "{publicIPCount: 2, idleTimeoutMinutes: 10}", "{zones: [1, 2, 3]}",
		"{name: control-out, backendPoolName: machines}", "{name: edge-lb, "+existing),

	set("apiServerLB", "{name: custom-lb}", "{name: edge-api, "+existing),
	set("apiServerLB.type", "Public", "Internal"),
	set("apiServerLB.subnetName", "extra", "shop-node-subnet"),
	set("apiServerLB.subnetTags", "{tier: control}"),
	set("apiServerLB.privateIP", "10.20.4.10", "10.20.4.20"),
	set("apiServerLB.publicIP", "{name: custom-api-ip}", "{dnsLabel: shop-api}", "{name: edge-api-ip, "+existing),
	set("apiServerLB.port", "443", "8443"),
	set("apiServerLB.backendPort", "443", "7443"),
	set("apiServerLB.extraPorts", "[{name: join, port: 9345}]", "[{name: join, port: 8132}, {name: web, port: 443}]"),
	set("apiServerLB.zones", "[1, 2, 3]", "[1]"),
	set("apiServerLB.allowedSources", "[198.51.100.0/24]", "[198.51.100.0/24, 203.0.113.7/32]", "['2001:db8::/32']"),
	set("apiServerLB.idleTimeoutMinutes", "15", "30"),
	set("apiServerLB.restricted", "true"),
	set("apiServerLB.frontendName", "front"),
	set("apiServerLB.privateFrontendName", "inner"),
	set("apiServerLB.backendPoolName", "back"),

	set("privateDNS", "{zone: shop.example.internal}", "{disabled: true}", "$CENTRAL_ZONE",
		"{zone: shop.privatelink.westeurope.azmk8s.io}"),
	set("privateDNS.recordName", "api", "shop"),
	set("privateDNS.linkVnetIDs", "[$HUB]", "[$HUB, $PARTNER]"),
	set("privateDNS.linkPeers", "false"),

	set("egress.portsPerNode", "512", "8000", "32000"),
	set("egress.natGateway",
		"{sku: StandardV2}", "{name: wide-natgw, sku: StandardV2, publicIPCount: 2}", "{zone: 1, idleTimeoutMinutes: 10}",
		"{name: edge-natgw, "+existing),
	set("egress.natGateway",
		"{publicIPCount: 2}", "{publicIPPrefixLength: 30}", "{publicIPPrefix: {name: custom-prefix}, publicIPPrefixLength: 31}",
		"{publicIPPrefix: {name: edge-prefix, "+existing+"}", "{publicIPCount: 2, publicIP: {name: edge-nat-ip, "+existing+"}"),
	set("egress", "{type: nat}", "{type: load-balancer}",
		"{type: firewall, nextHopIP: 10.250.0.4}", "{type: firewall, nextHopIP: 10.250.0.5}", "{type: firewall}", "{type: none}"),
	set("egress", "{type: load-balancer, loadBalancer: {publicIPCount: 3}}",
		"{type: load-balancer, loadBalancer: {publicIPCount: 2, idleTimeoutMinutes: 20}}",
		"{type: load-balancer, loadBalancer: {zones: [1, 2, 3]}}",
		"{type: load-balancer, loadBalancer: {name: nodes-out, backendPoolName: machines}}",
		"{type: load-balancer, loadBalancer: {name: edge-lb, "+existing+"}"),
	set("ingress", "{subnetName: extra}", "{subnetName: shop-node-subnet}", "{subnetTags: {tier: extra}}"),

	set("bastion", "{type: azure}", "{sku: Basic}", "{sku: Standard}", "{sku: Standard, enableTunneling: true}"),
	set("bastion", "{type: jump-host}", "{type: jump-host, subnetName: extra}", "{type: jump-host, subnetTags: {tier: extra}}",
		"{name: gate}"),
	never("bastion", "{name: missing, "+existing),
	set("bastion.publicIP", "{name: gate-ip}", "{name: edge-bastion-ip, "+existing),

	set("aks.identityID", "$IDENTITY", "$OTHER_IDENTITY"),
	set("aks.principalID", "00000000-0000-0000-0000-0000000000aa", "00000000-0000-0000-0000-0000000000bb"),
	set("aks.nodeResourceGroup", "shop-nodes"),
	set("aks.privateCluster", "true"),
	set("aks.ownCNI", "true"),
	set("aks.systemPool", "web", "gpu"),
	set("aks.nodeAutoProvisioning", "true"),
}

// poolMutations are sent as a pool's event or inside the cluster's request. Removing a whole pool is its removal.
var poolMutations = append([]mutation{
	set("pools[web]", "{maxNodes: 10}", "{subnetName: extra}", "{subnetTags: {tier: general}}", "{zones: [1, 2]}", "{dedicated: true}"),
	set("pools[gpu]", "{dedicated: true}", "{dedicated: true, zones: [1]}", "{dedicated: true, zones: [1, 2], maxNodes: 20}"),
	set("pools[big]", "{dedicated: true, prefixLength: 23}", "{dedicated: true, prefixLength: 26}", "{dedicated: true, maxNodes: 400}"),
	set("pools[gpu].grow", "true"),
	set("pools[gpu].dedicated", "true"),
	set("pools[gpu].zones", "[1, 2]", "[1, 2, 3]", "[2]"),
	set("pools[gpu].maxNodes", "5", "40", "5000"),
	set("pools[gpu].splitByZone", "false", "true"),
	set("pools[gpu].podSubnetName", "shop-pod-subnet", "service"),
	set("pools[gpu].maxPods", "10", "110"),
	set("pools[gpu].maxSurge", "3", "25%"),
}, growthMutations...)

// growthMutations outgrow a small VNet, or a pool's subnets.
var growthMutations = []mutation{
	set("pools[wide]", "{dedicated: true, prefixLength: 22}", "{dedicated: true, prefixLength: 19}",
		"{dedicated: true, prefixLength: 23, zones: [1, 2, 3]}"),
	set("pools[rising]", "{grow: true, maxNodes: 20}", "{grow: true, dedicated: true, maxNodes: 20}",
		"{grow: true, dedicated: true, maxNodes: 20, zones: [1, 2]}"),
	set("pools[rising].maxNodes", "10", "60", "200", "1500"),
	set("pools[rising].grow", "true"),
}
