package armsim_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/underlay/underlay/shared/local/armsim"
)

func TestVNetPutReplacesItsSubnets(t *testing.T) {
	for _, tc := range []struct {
		name, subnets, left string
		switches            armsim.Switches
	}{
		{name: "absent keeps", left: "nodes"},
		{name: "null keeps", subnets: `,"subnets":null`, left: "nodes"},
		{name: "absent deletes when switched", switches: armsim.Switches{OmittedSubnetsAreDeleted: true}},
		{name: "empty deletes", subnets: `,"subnets":[]`},
		{name: "partial deletes the rest", subnets: `,"subnets":[{"name":"new","properties":{"addressPrefix":"10.0.0.0/25"}}]`, left: "new"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := newCloud(t, armsim.Options{Switches: tc.switches})
			c.ok(c.AddVNet(hub, "westeurope", "10.1.0.0/16"), c.Put(vnet+"/virtualNetworkPeerings/hub", peerTo(hub)))
			c.put(vnet, located("%s%s", space("10.0.0.0/16"), tc.subnets)).is(201)
			c.get(vnet).has("properties.subnets.0.name", tc.left, "properties.subnets.1", "", "properties.virtualNetworkPeerings.#", "1")
		})
	}
}

func TestPutKeepsWhatItSendsAndLosesWhatItOmits(t *testing.T) {
	c := newCloud(t, armsim.Options{})
	c.ok(c.Put(nsg, bare), c.AddRule(nsg, "theirs", 500), c.Put(table, bare), c.AddRoute(table, "node", "192.168.0.0/24", "10.0.0.4"))
	c.put(subnet, props(`"addressPrefix":"10.0.0.0/24","routeTable":{"id":%q,"location":"x"},"defaultOutboundAccess":false,"future":{"a":[1]},
		"serviceEndpoints":[{"service":"Microsoft.Storage"}],"delegations":[{"name":"d","properties":{"serviceName":"Microsoft.Web/serverFarms"}}]`, strings.ToUpper(table))).is(200)
	c.get(subnet).has("properties.routeTable", "map[id:"+table+"]", "properties.defaultOutboundAccess", "false", "properties.future.a.0", "1",
		"properties.serviceEndpoints.0.locations.0", "westeurope", "properties.delegations.0.id", subnet+"/delegations/d")
	c.get(table).has("properties.subnets.0.id", subnet)

	c.put(subnet, props(`"addressPrefixes":["10.0.0.0/24"]`)).is(200)
	c.get(subnet).has("properties.routeTable", "", "properties.future", "", "properties.addressPrefix", "", "properties.delegations.#", "0")
	c.put(table, bare).has("properties.routes.#", "0", "properties.subnets", "")
	c.put(nsg, bare).has("properties.securityRules.#", "0", "properties.defaultSecurityRules.#", "6")
}

func TestWritingBackWhatWasReadChangesNothing(t *testing.T) {
	c := newCloud(t, armsim.Options{})
	c.ok(c.Put(nsg, bare), c.AddRule(nsg, "web", 500), c.Attach(subnet, nsg), c.AddNIC(nic, subnet), c.Put(pip, standardIP), c.Put(pip+"2", standardIP),
		c.Put(balancer, publicBalancer(`"loadBalancingRules":[{"name":"r","properties":{`+listener+`,"disableOutboundSnat":true}}],`+outboundRule)),
		c.AddFrontend(balancer+"2", "a", subnet), c.AddFrontend(balancer+"2", "b", subnet), c.AddSubnet(vnet, "AzureBastionSubnet", "10.0.1.0/26"),
		c.Put(bastion, located(`"ipConfigurations":[{"name":"c","properties":{"subnet":{"id":%q},"publicIPAddress":{"id":%q}}}]`, vnet+"/subnets/AzureBastionSubnet", pip+"2")),
		c.Put(endpoint, located(`"subnet":{"id":%q},"privateLinkServiceConnections":[{"name":"c","properties":{"privateLinkServiceId":"/subscriptions/x"}}]`, subnet)),
		c.AddVNet(hub, "eastus", "10.1.0.0/16"), c.Put(vnet+"/virtualNetworkPeerings/hub", peerTo(hub)))
	for _, id := range []string{nsg, vnet, subnet, nic, pip, balancer, balancer + "2", bastion, endpoint} {
		c.put(id, string(c.get(id).body)).has("properties.provisioningState", "Succeeded")
	}
	c.get(balancer+"2").has("properties.frontendIPConfigurations.1.properties.privateIPAddress", "10.0.0.6")
	c.get(subnet).has("properties.ipConfigurations.#", "4", "properties.privateEndpoints.0.id", endpoint)
	c.get(pip).has("properties.ipConfiguration.id", balancer+"/frontendIPConfigurations/f")
	c.get(balancer+"/backendAddressPools/p").has("properties.loadBalancingRules.#", "1", "properties.outboundRules.#", "1")
	c.send("DELETE", balancer+"/backendAddressPools/p", "").refused(400, "LoadBalancerBackendAddressPoolInUse")
}

func TestRulesCanSwapPrioritiesInOneWrite(t *testing.T) {
	c := newCloud(t, armsim.Options{})
	c.ok(c.Put(nsg, bare), c.AddRule(nsg, "a", 100), c.AddRule(nsg, "b", 200))
	c.ok(c.Edit(nsg, func(p map[string]json.RawMessage) {
		p["securityRules"] = []byte(`[{"name":"a",` + rule(200, fromAnywhere)[1:] + `,{"name":"b",` + rule(100, fromAnywhere)[1:] + `]`)
	}))
	c.get(nsg+"/securityRules/a").has("properties.priority", "200", "properties.sourceAddressPrefixes", "[]")
}

func TestASubnetRunsOutOfAddresses(t *testing.T) {
	c := newCloud(t, armsim.Options{})
	c.ok(c.AddSubnet(vnet, "tiny", "10.0.1.0/29"))
	for i := range 3 {
		c.ok(c.AddNIC(fmt.Sprint(nic, i), vnet+"/subnets/tiny"))
	}
	c.refuses(c.AddNIC(nic, vnet+"/subnets/tiny"), "SubnetIsFull")
}

func TestPublicIPGetsItsAddressWhenDoneAndKeepsIt(t *testing.T) {
	c := newCloud(t, armsim.Options{})
	c.put(pip, standardIP).has("properties.ipAddress", "")
	c.put(pip, standard(`"publicIPAllocationMethod":"Static","dnsSettings":{"domainNameLabel":"shop"}`))
	c.get(pip).has("properties.ipAddress", "198.18.0.1", "properties.dnsSettings.fqdn", "shop.westeurope.cloudapp.azure.com")
	c.put(pip+"6", standard(`"publicIPAllocationMethod":"Static","publicIPAddressVersion":"IPv6"`))
	c.get(pip+"6").has("properties.ipAddress", "2001:db8::2")
	c.put(nat, standard(`"publicIpAddresses":[{"id":%q}]`, pip+"6")).refused(400, "NatGatewayPublicIPVersionMismatch")
	c.put(nat, standard(`"publicIpAddresses":[{"id":%q}]`, pip))
	c.get(pip).has("properties.natGateway.id", nat)
}

func TestPeeringLifeCycle(t *testing.T) {
	const (
		out, back   = vnet + "/virtualNetworkPeerings/out", hub + "/virtualNetworkPeerings/back"
		state, sync = "properties.peeringState", "properties.peeringSyncLevel"
		ranges      = "properties.remoteAddressSpace.addressPrefixes"
	)
	c := newCloud(t, armsim.Options{})
	c.ok(c.AddVNet(hub, "eastus", "10.1.0.0/16"))
	c.put(out, peerTo(hub)).is(201)
	c.get(out).has(state, "Initiated", ranges, "[10.1.0.0/16]")
	c.put(back, peerTo(vnet)).is(201)
	c.get(out).has(state, "Connected", sync, "FullyInSync")

	c.ok(c.AddVNet(vnet, "westeurope", "10.0.0.0/16", "10.2.0.0/16"))
	c.get(out).has(sync, "RemoteNotInSync")
	c.put(back, peerTo(vnet)).has(sync, "LocalNotInSync", ranges, "[10.0.0.0/16]")
	c.get(back).has("properties.remoteVirtualNetworkAddressSpace.addressPrefixes", "[10.0.0.0/16 10.2.0.0/16]")
	c.put(back+"?api-version=1&syncRemoteAddressSpace=true", peerTo(vnet))
	c.get(back).has(sync, "FullyInSync", ranges, "[10.0.0.0/16 10.2.0.0/16]")

	c.send("DELETE", out, "").is(202)
	c.get(back).has(state, "Disconnected")
	c.put(out, peerTo(hub)).refused(400, "RemotePeeringIsDisconnected")
	c.put(back, peerTo(vnet)).refused(400, "PeeringIsDisconnected")
	c.put(hub, string(c.get(hub).body)).has("properties.virtualNetworkPeerings.0."+state, "Disconnected")
	c.ok(c.Delete(back), c.Put(out, peerTo(hub)), c.Put(back, peerTo(vnet)))
	c.get(back).has(state, "Connected")
	c.ok(c.Delete(vnet))
	c.get(back).has(state, "Disconnected")
}

func TestPrivateDNS(t *testing.T) {
	c := newCloud(t, armsim.Options{})
	record := props(`"ttl":60,"metadata":{"owner":"shop"},"aRecords":[{"ipv4Address":"10.0.0.4"}]`)
	c.put(zone, global, "If-None-Match", "*").is(202)
	c.get(zone+"/SOA/@").has("properties.soaRecord.host", "azureprivatedns.net")
	etag := c.put(zone+"/A/API", record, "If-None-Match", "*").is(201).has("properties.fqdn", "api.shop.internal.", "properties.metadata.owner", "shop").at("etag")
	c.put(zone+"/A/api", record, "If-None-Match", "*").is(412)
	c.put(zone+"/A/api", record, "If-Match", etag).is(200)
	c.send("DELETE", zone+"/A/api", "", "If-Match", etag).is(412)
	c.get(zone+"/ALL").has("value.#", "2")
	c.get(zone).has("properties.numberOfRecordSets", "2")
	c.send("DELETE", zone+"/A/api", "").is(200)
	c.get(zone+"/A/api").refused(404, "NotFound")
}

func TestRoleAssignments(t *testing.T) {
	const grants, principal = "/providers/Microsoft.Authorization/roleAssignments", "00000000-0000-0000-0000-0000000000aa"
	name := func(n int) string { return fmt.Sprintf("%s/00000000-0000-0000-0000-%012d", grants, n) }
	grant := func(to string) string {
		return props(`"principalId":%q,"roleDefinitionId":"/providers/Microsoft.Authorization/roleDefinitions/4d97b98b-1d4f-4787-a291-c67834d212e7"`, to)
	}
	c := newCloud(t, armsim.Options{PrincipalNotFoundTries: 2})
	c.put(subnet+name(1), grant(principal)).refused(400, "PrincipalNotFound")
	c.put(subnet+name(1), grant(principal)).refused(400, "PrincipalNotFound")
	c.put(subnet+name(1), grant(principal)).is(201).has("properties.scope", subnet)
	c.put(subnet+name(2), grant(principal)).refused(409, "RoleAssignmentExists")
	c.put(subnet+"x"+name(2), grant(principal)).is(404)
	c.ok(c.Put(subscription+name(3), grant(principal)), c.Put(vnet+name(4), grant(principal[:35]+"b")))

	c.get(vnet+grants).has("value.#", "3")
	c.get(vnet+grants+"?api-version=1&$filter=atScope()").has("value.#", "2")
	c.get(vnet+grants+"?api-version=1&$filter=principalId+eq+'"+principal+"'").has("value.#", "2", "value.1.properties.scope", subscription)
	c.ok(c.Delete(subnet))
	c.get(group+grants).has("value.#", "2")
	c.send("DELETE", vnet+name(4), "").is(200)
	c.send("DELETE", vnet+name(4), "").is(204)
}

func TestASeededIdentityCanBeRead(t *testing.T) {
	const id = group + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/aks"
	c := newCloud(t, armsim.Options{})
	c.get(id).refused(404, "ResourceNotFound")
	c.ok(c.Put(id, located(`"principalId":"p"`)))
	c.get(id).has("properties.principalId", "p")
}

func TestTags(t *testing.T) {
	const atScope = vnet + "/providers/Microsoft.Resources/tags/default"
	c := newCloud(t, armsim.Options{})
	c.ok(c.SetTag(vnet, "Policy", "1"), c.SetTag(vnet, "team", "web"))
	c.send("PATCH", atScope, `{"operation":"Merge","properties":{"tags":{"policy":"2","a":"b"}}}`).has("properties.tags", "map[a:b policy:2 team:web]")
	c.send("PATCH", atScope, `{"operation":"Delete","properties":{"tags":{"a":"b","team":"other"}}}`).has("properties.tags", "map[policy:2 team:web]")
	c.send("PATCH", vnet, `{"tags":{"only":"this"}}`).has("tags", "map[only:this]", "properties.subnets.#", "1")
	c.get(subnet + "/providers/Microsoft.Resources/tags/default").is(405)
}

func TestDeletingAGroupTakesAllThatIsNotHeldFromOutside(t *testing.T) {
	const machines = subscription + "/resourceGroups/machines"
	c := newCloud(t, armsim.Options{})
	c.ok(c.Put(nsg, bare), c.Attach(subnet, nsg), c.Put(table, bare), c.Put(group+"/providers/Microsoft.Storage/storageAccounts/logs", bare),
		c.AddGroup(machines, "westeurope"), c.AddNIC(machines+"/providers/Microsoft.Network/networkInterfaces/vm", subnet))
	c.get(group+"/resources").has("value.#", "4")
	c.wait(c.send("DELETE", group, "").is(202)).refused(409, "ResourceGroupDeletionBlocked").names("networkInterfaces/vm")
	c.get(group+"/resources").has("value.#", "2")
	c.send("HEAD", group, "").is(204)
	c.ok(c.Delete(machines), c.Delete(group))
	c.send("HEAD", group, "").is(404)
	equal(t, "resources left", len(c.IDs()), 0)
}

func TestPagingSurvivesADeletionBetweenPages(t *testing.T) {
	c := newCloud(t, armsim.Options{PageSize: 2})
	for i := range 5 {
		c.ok(c.Put(fmt.Sprint(nsg, i), bare))
	}
	page := c.get(subscription+"/providers/Microsoft.Network/networkSecurityGroups").has("value.#", "2")
	c.ok(c.Delete(nsg + "0"))
	page = c.get(page.at("nextLink")).has("value.0.name", "nsg2", "value.1.name", "nsg3")
	c.get(page.at("nextLink")).has("value.#", "1", "nextLink", "")
}

func TestIDsIgnoreCase(t *testing.T) {
	newCloud(t, armsim.Options{}).get(strings.ToUpper(subnet)).has("id", subnet)
	newCloud(t, armsim.Options{LowerCaseIDs: true}).get(vnet).has("id", strings.ToLower(vnet), "properties.subnets.0.id", strings.ToLower(subnet))
}
