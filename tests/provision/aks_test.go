package provision

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/local/armsim"
	"github.com/underlay/underlay/shared/outputs"
	"github.com/underlay/underlay/shared/plan/ipam"
	"github.com/underlay/underlay/shared/plan/policy"
	"github.com/underlay/underlay/shared/plan/reach"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/tests/rig"
)

const aksPrincipal = "00000000-0000-0000-0000-0000000000aa"

var (
	aksIdentity = "identityID: " + rig.Group("ids") + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/shop, principalID: " + aksPrincipal
	managedID   = rig.Group("shop") + "/providers/Microsoft.ContainerService/managedClusters/shop"
	hubPeering  = "peerings: [{remoteVnetID: " + rig.ID("hub-rg", "virtualNetworks/hub") + "}]"
)

func shopSubnet(name string) string { return rig.ID("shop", "virtualNetworks/shop-vnet/subnets/"+name) }

// aksFlags returns the lines of --format aks without what every line starts with, and with ids cut to their names.
func aksFlags(t *testing.T, r *rig.Rig, pool string) (lines []string) {
	t.Helper()
	for line := range strings.Lines(output(t, r, outputs.Query{Format: "aks", Pool: pool})) {
		words := strings.Fields(line)[6:]
		for i, word := range words {
			if strings.HasPrefix(word, "/") {
				words[i] = resource.ID(word).Name()
			}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

// grantedOn returns the names of the resources that have a role assignment.
func grantedOn(r *rig.Rig) (names []string) {
	for _, id := range r.All("roleAssignments") {
		names = append(names, resource.ID(id).Parent().Parent().Name())
	}
	return sorted(names)
}

func TestTheFlagsDescribeTheWholeCluster(t *testing.T) {
	const ranges = "--service-cidr 10.0.0.0/16 --dns-service-ip 10.0.0.10"
	for name, c := range map[string]struct {
		fields string
		lines  map[string][]string
	}{
		"static blocks, with add-ons": {
			`podNetwork: {mode: subnet, allocation: static-block}, aks: {systemPool: core},
			subnets: [{name: agw, role: app-gateway}, {name: aci, role: virtual-node}],
			pools: [{name: core, zones: [1, 2], maxPods: 31}, {name: web, dedicated: true, zones: [3, 1], splitByZone: false, maxNodes: 8, maxSurge: 25%}]`,
			map[string][]string{
				"": {"--location westeurope --nodepool-name core1 --vnet-subnet-id shop-node-subnet --pod-subnet-id shop-pod-subnet " +
					"--pod-ip-allocation-mode StaticBlock --zones 1 --max-pods 31 --outbound-type userAssignedNATGateway --network-plugin azure " +
					ranges + " --enable-addons ingress-appgw,virtual-node --appgw-subnet-id agw --aci-subnet-name aci"},
				"core": {"--name core2 --vnet-subnet-id shop-node-subnet --pod-subnet-id shop-pod-subnet " +
					"--pod-ip-allocation-mode StaticBlock --zones 2 --max-pods 31 --mode System"},
				"web": {"--name web --vnet-subnet-id shop-web --pod-subnet-id shop-web-pods " +
					"--pod-ip-allocation-mode StaticBlock --zones 1 3 --max-pods 110 --mode User --max-surge 25%"},
			},
		},
		"isolated, with nodes on demand": {
			`preset: private-aks, egress: {type: none}, aks: {nodeAutoProvisioning: true, ` + aksIdentity + `}, pools: [{name: a, maxSurge: 0}]`,
			map[string][]string{
				"": {"--location westeurope --vnet-subnet-id shop-node-subnet --max-pods 250 --outbound-type none --network-plugin azure " +
					"--network-plugin-mode overlay --pod-cidr 10.244.0.0/16 " + ranges + " --enable-private-cluster --private-dns-zone system " +
					"--enable-apiserver-vnet-integration --apiserver-subnet-id shop-apiserver-subnet --node-provisioning-mode Auto " +
					"--enable-managed-identity --assign-identity shop"},
				"a": {"--name a --vnet-subnet-id shop-node-subnet --max-pods 250 --mode User --max-surge 0 --max-unavailable 1"},
			},
		},
		"open to the nodes alone": {
			`apiServerLB: {allowedSources: [0.0.0.0/32]}`,
			map[string][]string{
				"": {"--location westeurope --vnet-subnet-id shop-node-subnet --max-pods 250 --outbound-type userAssignedNATGateway " +
					"--network-plugin azure --network-plugin-mode overlay --pod-cidr 10.244.0.0/16 " + ranges +
					" --api-server-authorized-ip-ranges 198.18.0.1/32"},
			},
		},
		"private, without a zone": {
			`podNetwork: {mode: flat}, egress: {type: load-balancer}, aks: {privateCluster: true}, privateDNS: {disabled: true},
			pools: [{name: system, dedicated: true, maxNodes: 3}]`,
			map[string][]string{
				"": {"--location westeurope --nodepool-name system --vnet-subnet-id shop-system --max-pods 30 --outbound-type loadBalancer " +
					"--network-plugin azure " + ranges + " --enable-private-cluster --private-dns-zone none"},
				"system": {"--name system --vnet-subnet-id shop-system --max-pods 30 --mode System --max-surge 1"},
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
				roundTrip(t, r, "{kind: Cluster, type: aks, "+c.fields+"}", func(events.ResultData) {
					for pool, want := range c.lines {
						equal(t, "the flags for pool "+pool, aksFlags(t, r, pool), want)
					}
				})
			})
		})
	}
}

func TestWhatAKSAddsToItsSubnetsSurvivesEveryUpdate(t *testing.T) {
	onEachAzure(t, func(t *testing.T, r *rig.Rig) {
		seedHub(r)
		request := rig.Parse(`{kind: Cluster, type: aks, podNetwork: {mode: subnet}, vnet: {cidrBlocks: [10.20.0.0/16]}, subnets: [
			{name: api, role: api-server}, {name: aci, role: virtual-node}, {name: plain, role: other}, {name: pods, role: pod}]}`)
		build(t, r, r.YAML(request.String()))
		uses := map[string]armsim.SubnetService{
			"api": armsim.AKSAPIServer, "pods": armsim.AKSDynamicPods, "aci": armsim.AKSVirtualNodes, "plain": armsim.AKSDynamicPods,
		}
		linked := func() map[string]string {
			all := map[string]string{}
			for name := range uses {
				s := r.Subnet(shopSubnet(name))
				all[name] = fmt.Sprint(len(s.Delegations), *s.Delegations[0].Name, len(s.ServiceAssociationLinks))
			}
			return all
		}
		for name, service := range uses {
			r.Must(r.Azure.JoinSubnet(shopSubnet(name), service, managedID))
		}
		before := linked()
		for _, update := range [][2]string{
			{"subnets[plain].serviceEndpoints", "[{service: Microsoft.Storage}]"},
			{"subnets[api].securityGroup", "{name: api}"},
			{"vnet.cidrBlocks", "[10.20.0.0/16, 10.21.0.0/16]"},
			{"vnet.peerings", strings.TrimPrefix(hubPeering, "peerings: ")},
			{"egress", "{type: firewall, nextHopIP: 10.250.0.4}"},
			{"pools[a]", "{dedicated: true, zones: [1, 2]}"},
			{"subnets[aci].role", "other"},
			{"subnets[plain].delegations", "[Microsoft.ContainerService/managedClusters]"},
			{"subnets[plain].delegations", "[]"},
		} {
			request = request.With(update[0], update[1])
			r.Apply(request.String())
			equal(t, "delegations and links after setting "+update[0], linked(), before)
		}
		r.Reject(request.With("subnets[aci].role", "app-gateway").String(), "subnets[aci].role")
		r.Reject(request.With("subnets[aci].delegations", "[Microsoft.Web/serverFarms]").String(), "while "+managedID[:15])
	})
}

func TestARunningClusterStaysPrivateOrPublic(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		const request = "{kind: Cluster, type: aks, aks: {privateCluster: %t}}"
		r.Apply(fmt.Sprintf(request, false))
		r.Apply(fmt.Sprintf(request, true))
		r.Must(r.Azure.AddNIC(rig.ID("shop", "networkInterfaces/node"), shopSubnet("shop-node-subnet")))
		r.Reject(fmt.Sprintf(request, false), "aks.privateCluster")
	})
}

// seedLandingZone makes a spoke of the hub, whose subnets have a security group and a route to the hub's firewall.
func seedLandingZone(r *rig.Rig) (table string) {
	hub, vnet := seedHub(r), r.SeedVNet("net", "spoke", "10.20.0.0/16")
	table = r.Seed(rig.ID("routes", "routeTables/firewall"), "{}")
	r.Must(r.Azure.AddRoute(table, "out", "0.0.0.0/0", "10.250.0.4"))
	peerBothWays(r, hub, vnet)
	seedSubnet(r, vnet, "a", "10.20.0.0/24", table, r.Seed(rig.ID("net", "networkSecurityGroups/corp"), "{}"))
	seedSubnet(r, vnet, "b", "10.20.1.0/24", table)
	seedSubnet(r, vnet, "bare", "10.20.2.0/24", r.Seed(rig.ID("net", "routeTables/empty"), "{}"))
	return table
}

func peerBothWays(r *rig.Rig, a, b string) {
	for _, ends := range [][2]string{{a, b}, {b, a}} {
		r.Seed(ends[0]+"/virtualNetworkPeerings/"+resource.ID(ends[1]).Name(),
			`{"allowVirtualNetworkAccess":true,"remoteVirtualNetwork":{"id":"`+ends[1]+`"}}`)
	}
}

const inLandingZone = "kind: Cluster, vnet: {name: spoke, resourceGroup: net, existing: true}"

func TestNewEgressAddressesOfALimitedAKSClusterGetAWarning(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		const limited = "{kind: Cluster, type: aks, apiServerLB: {allowedSources: [198.51.100.0/24]}"
		for _, step := range []struct {
			request string
			warns   bool
		}{
			{limited + "}", false},
			{"{kind: Pool, cluster: shop, name: a, dedicated: true}", false},
			{"{kind: Pool, cluster: shop, name: b, dedicated: true, zones: [1]}", true},
			{limited + ", egress: {natGateway: {publicIPCount: 2}}}", true},
			{limited + ", egress: {natGateway: {publicIPCount: 2}}}", false},
		} {
			warnings := r.Apply(step.request).Warnings.Error()
			equal(t, "a warning for "+step.request, strings.Contains(warnings, "--name shop --api-server-authorized-ip-ranges`"), step.warns)
		}
	})
}

func TestAKSInASubnetThatHasAFirewallUsesIt(t *testing.T) {
	for _, egress := range []string{"{}", "{type: firewall}", "{type: firewall, nextHopIP: 10.250.0.4}"} {
		rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
			table := seedLandingZone(r)
			roundTrip(t, r, "{"+inLandingZone+", type: aks, aks: {"+aksIdentity+"}, subnets: [{name: a}], egress: "+egress+
				", pools: [{name: gpu, dedicated: true}]}", func(answer events.ResultData) {
				contains(t, aksFlags(t, r, "")[0], "--outbound-type userDefinedRouting")
				equal(t, "the firewall", answer.Network.Egress.NextHopIP.String(), "10.250.0.4")
				equal(t, "the pool's table", answer.Network.Subnets[1].RouteTableID, table)
				equal(t, "grants", grantedOn(r), []string{"a", "corp", "firewall", "shop-gpu"})
				equal(t, "gateways", r.All("natGateways"), nil)
				equal(t, "warnings", len(answer.Warnings), 1)
				contains(t, answer.Warnings.Error(), "the firewall at 10.250.0.4 gets the traffic")
				contains(t, fmt.Sprint(*answer.Network.Egress.Firewall), "[10.20.0.0/24 10.20.3.0/24]", "*.hcp.westeurope.azmk8s.io")
			})
		})
	}
}

func TestAKSIsNotPromisedARouteOrAGrantThatItLacks(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		seedLandingZone(r)
		aks := "{" + inLandingZone + ", type: aks, aks: {" + aksIdentity + "}, "
		r.Reject(aks+"subnets: [{name: bare}], egress: {type: firewall}}", "egress.nextHopIP", "has no route for 0.0.0.0/0")
		r.Reject(aks+"subnets: [{name: bare}], egress: {type: firewall, nextHopIP: 10.250.0.4}}", "AKS refuses userDefinedRouting")
		contains(t, r.Apply(aks+"subnets: [{name: b}], egress: {type: load-balancer}}").Warnings.Error(), "set egress.type: firewall")
		r.Do(rig.Deletion("shop"))

		r.Azure.Fail(armsim.Fault{Method: "GET", IDSuffix: "routeTables/firewall", Status: 403, Code: "AuthorizationFailed", Times: 100})
		answer := r.Apply(aks + "subnets: [{name: b}], egress: {type: firewall, nextHopIP: 10.250.0.4}}")
		contains(t, answer.Warnings.Error(), "cannot read the route table firewall, so it grants AKS no access")
		equal(t, "grants", grantedOn(r), []string{"b"})
	})
}

func TestRoutedPodsDoNotShareATableWithAnotherClustersPods(t *testing.T) {
	cluster := func(name, subnet, fields, pods string) string {
		return fmt.Sprintf("{%s, name: %s, podNetwork: {mode: routed, cidrBlocks: [%s]}, subnets: [{name: %s, role: cluster}], %s}",
			inLandingZone, name, pods, subnet, fields)
	}
	const aks, selfManaged = "type: aks", "apiServerLB: {type: Internal}, egress: {type: firewall}"
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		seedLandingZone(r)
		const taken = "cluster one keeps the routes to its pods in the route table firewall"
		r.Apply(cluster("one", "a", aks, ""))
		r.Reject(cluster("two", "b", aks, ""), taken)
		r.Reject(cluster("two", "b", selfManaged, "192.168.0.0/16"), taken)
		r.Do(rig.Deletion("one"))

		r.Apply(cluster("one", "a", selfManaged, "192.168.0.0/17"))
		r.Reject(cluster("two", "b", selfManaged, "192.168.0.0/16"), taken)
		r.Reject(cluster("two", "b", aks, "192.168.128.0/17"), taken)
		r.Apply(cluster("two", "b", selfManaged, "192.168.128.0/17"))
	})
}

func TestChosenRangesAvoidAllThatIsReachableOrExcluded(t *testing.T) {
	settings := policy.Policy{AddressPools: []policy.AddressPool{
		{Name: "default", CIDRBlocks: ipam.MustParse("10.64.0.0/10")},
		{Name: "corp", CIDRBlocks: ipam.MustParse("172.16.0.0/12"), Exclude: ipam.MustParse("172.28.0.0/14")},
	}}
	for _, request := range []string{"{kind: Cluster, type: aks, vnet: {" + hubPeering + "}}", "{" + inLandingZone + ", type: aks}"} {
		rig.Run(t, rig.Options{Policy: settings}, func(t *testing.T, r *rig.Rig) {
			seedLandingZone(r)
			for name, prefix := range map[string]string{"old": "10.0.0.0/16", "older": "10.244.0.0/20"} {
				peerBothWays(r, rig.ID("hub-rg", "virtualNetworks/hub"), r.SeedVNet("net", name, prefix))
			}
			n := r.Apply(request).Network
			equal(t, "services and pods", fmt.Sprint(n.ServiceCIDRBlocks, n.PodNetwork.CIDRBlocks), "[192.168.0.0/16] [100.64.0.0/16]")
		})
	}
}

func TestPodsOnAPeersRangeAreNamed(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		seedLandingZone(r)
		request := rig.Parse("{kind: Cluster, vnet: {" + hubPeering + "}, podNetwork: {mode: routed, cidrBlocks: [192.168.0.0/16]}}")
		onHub := request.With("podNetwork.cidrBlocks", "[10.250.0.0/17]")
		const overlap = "podNetwork.cidrBlocks[0]: 10.250.0.0/17 overlaps the peered VNet hub's 10.250.0.0/16"
		r.Reject(onHub.With("type", "aks").String(), overlap)
		r.Reject(onHub.With("type", "aks").With("podNetwork.mode", "overlay").String(), overlap)

		equal(t, "warnings", r.Apply(request.String()).Warnings, nil)
		contains(t, r.Apply(onHub.String()).Warnings.Error(), overlap)
		contains(t, r.Apply(onHub.With("tags", "{a: b}").String()).Warnings.Error(), overlap)
		contains(t, r.Apply(request.With("serviceCIDRBlocks", "[10.20.0.0/20]").String()).Warnings.Error(), "the VNet spoke, also a peer of hub")
		equal(t, "warnings", r.Apply(request.String()).Warnings, nil)
	})
}

func TestAFirewallOrABypassThatLeadsNowhereIsNamed(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		seedHub(r)
		sound := rig.Parse("{kind: Cluster, preset: private, vnet: {" + hubPeering + "}, egress: {type: firewall, nextHopIP: 10.250.0.4}}")
		build(t, r, r.YAML(sound.String()))
		for says, request := range map[string]rig.Document{
			"the firewall at 10.251.0.4 is unreachable": sound.With("egress.nextHopIP", "10.251.0.4"),
			"the firewall at 10.250.0.4 is unreachable": sound.With("vnet.peerings", "[]"),
			"route direct in shop-node-routetable makes AzureCloud unreachable": sound.With("subnets[role=node].routeTable.routes[direct]",
				"{addressPrefix: AzureCloud, nextHopType: Internet}"),
		} {
			contains(t, r.Apply(request.String()).Warnings.Error(), says)
			contains(t, strings.Join(findings(t, r, "shop", reach.Broken), "\n"), says)
		}
	})
}

func TestTheNewPathsOfAKSAreChecked(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		request := rig.Parse(`{kind: Cluster, preset: private-aks, podNetwork: {mode: subnet},
			subnets: [{name: api, role: api-server}, {name: pods, role: pod}, {name: nodes}]}`)
		deny := func(subnet, fields string) string {
			return request.With("subnets["+subnet+"].securityGroup.rules[closed]", "{priority: 100, action: Deny, "+fields+"}").String()
		}
		r.Reject(deny("api", "destinationPorts: [4443]"), "subnets[api].securityGroup.rules[closed]: nodes cannot reach the API (nodes)")
		r.Reject(deny("api", "sources: [AzureLoadBalancer]"), "probe cannot get in", "TCP 9988")
		r.Reject(deny("pods", "direction: Outbound, destinations: [Internet]"), "pods have no way out (pods)")
		r.Reject(deny("nodes", "destinationPorts: [10250]"), "nodes cannot reach each other")

		// The default rules come before a denial of everything else, and follow the pools.
		request = request.With("subnets[api].securityGroup.rules[rest]", "{priority: 4000, action: Deny}")
		build(t, r, r.YAML(request.String()))
		build(t, r, r.YAML("{kind: Pool, cluster: shop, name: gpu, dedicated: true}"))
		passing := findings(t, r, "shop", reach.OK)
		equal(t, "what passes", slices.Contains(passing, "nodes reach the API") && slices.Contains(passing, "pods have a way out"), true)

		r.Must(r.Azure.Delete(rig.ID("shop", "networkSecurityGroups/shop-api-nsg/securityRules/allow_apiserver_cluster")))
		contains(t, strings.Join(findings(t, r, "shop", reach.Broken), "\n"), "nodes cannot reach the API")
	})
}

func TestTwoPrivateClustersShareAZoneAndAnIdentity(t *testing.T) {
	onEachAzure(t, func(t *testing.T, r *rig.Rig) {
		seedHub(r)
		r.Seed(rig.ID("dns", "privateDnsZones/privatelink.westeurope.azmk8s.io"), "{}")
		before := contents(r)
		for _, name := range []string{"one", "two"} {
			build(t, r, r.YAML("{kind: Cluster, name: "+name+", type: aks, aks: {privateCluster: true, "+aksIdentity+"}, vnet: {"+hubPeering+"}, "+
				"egress: {type: load-balancer}, privateDNS: {resourceGroup: dns, existing: true}}"))
		}
		r.Do(rig.Deletion("one"))
		equal(t, "grants", grantedOn(r), []string{"privatelink.westeurope.azmk8s.io", "two-node-subnet", "two-vnet"})
		equal(t, "what is broken", findings(t, r, "two", reach.Broken), nil)
		tearDown(t, r, before, "two")
	})
}
