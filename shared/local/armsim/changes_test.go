package armsim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/underlay/underlay/shared/local/armsim"
)

const bastion = network + "/bastionHosts/b"

func withSKU(name, body string) string {
	return fmt.Sprintf(`{"sku":{"name":%q},%s`, name, body[1:])
}

// bastionBody makes what a bastion needs, and returns a body without a SKU.
func bastionBody(c cloud) string {
	c.ok(c.Put(pip+"-bastion", standardIP), c.AddSubnet(vnet, "AzureBastionSubnet", "10.0.1.0/26"))
	return located(`"ipConfigurations":[{"name":"c","properties":{"subnet":{"id":%q},"publicIPAddress":{"id":%q}}}]`,
		vnet+"/subnets/AzureBastionSubnet", pip+"-bastion")
}

func TestABastionGoesUpInPlaceAndNeverDown(t *testing.T) {
	c := newCloud(t, armsim.Options{})
	body := bastionBody(c)
	name := c.put(bastion, withSKU("Basic", body)).is(201).at("properties.dnsName")
	c.put(bastion, withSKU("Standard", body)).is(200).has("properties.dnsName", name)
	c.put(bastion, withSKU("Basic", body)).refused(400, "BastionHostSkuDowngradeNotAllowed")
	c.get(bastion).has("sku.name", "Standard")
}

func TestASubnetInUseCanGainAnIPv6Range(t *testing.T) {
	c := newCloud(t, armsim.Options{})
	c.ok(c.AddNIC(nic, subnet), c.AddVNet(vnet, "westeurope", "10.0.0.0/16", "fd00::/48"))
	c.put(subnet, props(`"addressPrefixes":["10.0.0.0/24","fd00::/64"]`)).is(200)
	c.get(subnet).has("properties.addressPrefixes", "[10.0.0.0/24 fd00::/64]")
}

func TestASubnetCannotSpanTwoRangesOfItsVNet(t *testing.T) {
	c := newCloud(t, armsim.Options{})
	c.ok(c.AddVNet(hub, "westeurope", "10.250.0.0/24", "10.250.1.0/24"))
	c.put(hub+"/subnets/a", props(`"addressPrefix":"10.250.0.0/23"`)).refused(400, "NetcfgSubnetRangeOutsideVnet")
}

func TestStandardV2KeepsItsSKU(t *testing.T) {
	c := newCloud(t, armsim.Options{})
	c.ok(c.Put(pip, withSKU("StandardV2", located(`"publicIPAllocationMethod":"Static"`))),
		c.Put(nat, withSKU("StandardV2", located(`"publicIpAddresses":[{"id":%q}]`, pip))), c.Attach(subnet, nat))
	c.get(nat).has("sku.name", "StandardV2")
	c.put(pip, standardIP).refused(400, "SkuCannotBeChangedOnUpdate")
	c.put(nat, standard("")).refused(400, "SkuCannotBeChangedOnUpdate")
}

func TestAResourceMadeAgainHasAnotherIdentity(t *testing.T) {
	const guid = "properties.resourceGuid"
	for _, tc := range []struct{ id, body, identity string }{
		{hub, located("%s", space("10.1.0.0/16")), guid},
		{nsg, bare, guid},
		{table, bare, guid},
		{pip, standardIP, guid},
		{nat, bare, guid},
		{balancer, internalAt("10.0.0.9"), guid},
		{prefix, standard(`"prefixLength":30`), guid},
		{nic, located(`"ipConfigurations":[{"name":"c","properties":{"subnet":{"id":%q}}}]`, subnet), guid},
		{endpoint, endpointTo(automatic, storage, "blob", ""), guid},
		{zone, global, "properties.internalId"},
	} {
		c := newCloud(t, armsim.Options{})
		c.ok(c.Put(tc.id, tc.body))
		first := c.get(tc.id).at(tc.identity)
		c.ok(c.Put(tc.id, `{"tags":{"a":"b"},`+tc.body[1:]), c.SetTag(tc.id, "c", "d"))
		before := c.get(tc.id).has(tc.identity, first)
		// Not even a body that carries the old identity gets it back.
		c.ok(c.Delete(tc.id), c.Put(tc.id, string(before.body)))
		if second := c.get(tc.id).at(tc.identity); first == "" || second == "" || first == second {
			t.Errorf("%s had the identity %q, and then %q", tc.id, first, second)
		}
	}
}

func TestBastionsAndPeeringsHaveNoIdentityOfTheirOwn(t *testing.T) {
	const guid, out = "properties.resourceGuid", vnet + "/virtualNetworkPeerings/out"
	c := newCloud(t, armsim.Options{})
	c.put(bastion, bastionBody(c)).is(201).has(guid, "")

	c.ok(c.AddVNet(hub, "eastus", "10.1.0.0/16"))
	first := c.put(out, peerTo(hub)).is(201).at(guid)
	equal(t, "length of the GUID", len(first), 36)
	c.ok(c.Delete(out))
	c.put(out, peerTo(hub)).has(guid, first)
	c.put(hub+"/virtualNetworkPeerings/back", peerTo(vnet)).has(guid, first)
}

func TestTagLimits(t *testing.T) {
	tagged := func(n int, body string) string {
		tags := make([]string, n)
		for i := range tags {
			tags[i] = fmt.Sprintf(`"t%d":""`, i)
		}
		return `{"tags":{` + strings.Join(tags, ",") + `},` + body[1:]
	}
	c := newCloud(t, armsim.Options{})
	for _, tc := range []struct {
		id, body, kept string
		limit          int
	}{
		{nsg, bare, "map[a:1 b c:2 d:e:3 f:g:4]", 50},
		{zone, global, "map[a:1]", 15},
		{zone + "/virtualNetworkLinks/l", linkToVNet, "map[a:1]", 15},
	} {
		c.put(tc.id, tagged(tc.limit+1, tc.body)).refused(400, "InvalidTag")
		c.ok(c.Put(tc.id, tagged(tc.limit, tc.body)))
		c.send("PATCH", tc.id, tagged(tc.limit+1, tc.body)).refused(400, "InvalidTag")
		c.ok(c.Put(tc.id, `{"tags":{"a":"1","b c":"2","d:e":"3"},`+tc.body[1:]), c.SetTag(tc.id, "f:g", "4"))
		c.get(tc.id).has("tags", tc.kept)
	}
}

func TestReservedWordsInADNSLabel(t *testing.T) {
	labelled := func(label string) string {
		return standard(`"publicIPAllocationMethod":"Static","dnsSettings":{"domainNameLabel":%q}`, label)
	}
	c := newCloud(t, armsim.Options{})
	for _, label := range []string{"ci-windows-1", "mymicrosoft", "login-api"} {
		c.put(pip, labelled(label)).refused(400, "DomainNameLabelReserved")
	}
	c.put(pip, labelled("api-login")).is(201)
}

func TestCheckIPAddressAvailability(t *testing.T) {
	const check = "/CheckIPAddressAvailability?api-version=1&ipAddress="
	c := newCloud(t, armsim.Options{})
	c.ok(c.AddNIC(nic, subnet), c.Put(balancer, internalAt("10.0.0.6")))
	const free = "[10.0.0.5 10.0.0.7 10.0.0.8 10.0.0.9 10.0.0.10]"
	c.get(vnet+check+"10.0.0.5").has("available", "true", "isPlatformReserved", "false", "availableIPAddresses", "")
	c.get(vnet+check+"10.0.0.6").has("available", "false", "isPlatformReserved", "false", "availableIPAddresses", free)
	c.get(vnet+check+"10.0.0.255").has("available", "false", "isPlatformReserved", "true", "availableIPAddresses", free)
	c.get(vnet+check+"10.0.9.9").refused(400, "PrivateIPAddressNotInAnySubnet")
	c.get(vnet + check + "ten").is(400)
	c.get(hub+check+"10.0.0.5").refused(404, "ResourceNotFound")
	c.put(vnet+check+"10.0.0.5", "{}").is(405)
	equal(t, "action", c.Calls()[0].Action, "Microsoft.Network/virtualNetworks/checkIpAddressAvailability/read")
}

func TestABalancersChildrenMustAgree(t *testing.T) {
	const second = `{"id":"` + balancer + `/frontendIPConfigurations/g"}`
	withRules := func(list, a, b string) string {
		return standard(`"frontendIPConfigurations":[{"name":"f","properties":{"publicIPAddress":{"id":%q}}},
			{"name":"g","properties":{"publicIPAddress":{"id":%q}}}],"backendAddressPools":[{"name":"p"},{"name":"q"}],
			%q:[{"name":"a","properties":{%s}},{"name":"b","properties":{%s}}]`, pip, pip+"2", list, a, b)
	}
	inbound := func(other string) string { return withRules("loadBalancingRules", listener, other) }
	out := func(protocol, frontend, pool string) string {
		return fmt.Sprintf(`"protocol":%q,"frontendIPConfigurations":[%s],%s`, protocol, frontend, pool)
	}
	outbound := func(other string) string { return withRules("outboundRules", out("Tcp", onFrontend, toPool), other) }
	onSecond := strings.Replace(listener, onFrontend, second, 1)
	toOtherPool := strings.Replace(toPool, "Pools/p", "Pools/q", 1)
	const twoOutbound = "MoreThanOneOutboundRuleUsingSame%sAndProtocolIsNotSupported"

	for _, tc := range []struct{ name, body, code string }{
		{"one frontend port", inbound(listener), "RulesUseSameFrontendPortAndProtocol"},
		{"one port in two protocols", inbound(strings.Replace(listener, "Tcp", "Udp", 1)), ""},
		{"one backend port", inbound(onSecond), "RulesUseSameBackendPortProtocolAndPool"},
		{"one backend port with floating IP", inbound(onSecond + `,"enableFloatingIP":true`), ""},
		{"one outbound pool", outbound(out("All", second, toPool)), fmt.Sprintf(twoOutbound, "BackendAddressPool")},
		{"one outbound frontend", outbound(out("Tcp", onFrontend, toOtherPool)), fmt.Sprintf(twoOutbound, "FrontendIPConfiguration")},
		{"outbound in two protocols", outbound(out("Udp", onFrontend, toPool)), ""},
		{"missing pool", inbound(strings.Replace(onSecond, "Pools/p", "Pools/x", 1)), "InvalidResourceReference"},
		{"missing frontend", outbound(out("Udp", strings.Replace(second, `/g"`, `/x"`, 1), toPool)), "InvalidResourceReference"},
		{"public and private", standard(`"frontendIPConfigurations":[{"name":"f","properties":{"publicIPAddress":{"id":%q}}},
			{"name":"g","properties":{"subnet":{"id":%q}}}]`, pip, subnet), "LoadBalancerCannotHaveBothPublicAndPrivateFrontends"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := newCloud(t, armsim.Options{})
			c.ok(c.Put(pip, standardIP), c.Put(pip+"2", standardIP))
			c.put(balancer, tc.body).has("error.code", tc.code)
		})
	}
}

func TestAVNetShowsItsFlowLogWhileThereIsOne(t *testing.T) {
	const (
		watcher = network + "/networkWatchers/watcher"
		log     = watcher + "/flowLogs/log"
		storage = group + "/providers/Microsoft.Storage/storageAccounts/flows"
	)
	c := newCloud(t, armsim.Options{})
	c.ok(c.Put(watcher, bare), c.Put(storage, bare))
	c.put(log, located(`"targetResourceId":%q,"storageId":%q`, vnet, storage)).is(201)
	c.get(vnet).has("properties.flowLogs", "[map[id:"+log+"]]")
	c.ok(c.Delete(log))
	c.get(vnet).has("properties.flowLogs", "")
}
