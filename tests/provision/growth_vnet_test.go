package provision

import (
	"fmt"
	"math"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"

	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/local/armsim"
	"github.com/underlay/underlay/shared/plan/policy"
	"github.com/underlay/underlay/shared/plan/reach"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/tests/rig"
)

var shopVNet = rig.ID("shop", "virtualNetworks/shop-vnet")

// smallVNet is a cluster on a /22, in which the default subnets leave a /24 and less.
func smallVNet(fields string) string { return "vnet: {prefixLength: 22, " + fields + "}\n" }

func peeredWith(hub string) string { return "peerings: [{remoteVnetID: " + hub + "}]" }

func poolOfSize(name string, prefixLength int) string {
	return fmt.Sprintf("{kind: Pool, name: %s, dedicated: true, prefixLength: %d}", name, prefixLength)
}

func vnetRanges(r *rig.Rig, vnets ...string) (ranges []string) {
	for _, vnet := range vnets {
		for _, p := range r.RangesOf(vnet) {
			ranges = append(ranges, p.String())
		}
	}
	return ranges
}

// stalePeerings returns the halves that are not FullyInSync.
func stalePeerings(r *rig.Rig) (stale []string) {
	for _, id := range r.All("virtualNetworkPeerings") {
		if *rig.Get[armnetwork.VirtualNetworkPeering](r, id).Properties.PeeringSyncLevel != "FullyInSync" {
			stale = append(stale, nameOf(&id))
		}
	}
	return stale
}

func deny(r *rig.Rig, idSuffix string) {
	r.Azure.Fail(armsim.Fault{
		Method: http.MethodPut, IDSuffix: idSuffix, Times: math.MaxInt, Code: "RequestDisallowedByPolicy", Status: http.StatusForbidden,
	})
}

func fails(t *testing.T, r *rig.Rig, text string) {
	t.Helper()
	equal(t, "the answer to "+text, r.Await(r.Send(r.YAML(text)...)...)[0].Type, events.TypeRunFailed)
}

func TestAPeeredClusterGrowsThreeTimesWhileOthersAllocateBesideIt(t *testing.T) {
	onEachAzure(t, func(t *testing.T, r *rig.Rig) {
		hub := seedHub(r)
		// No scan covers this subscription, so only the hub tells of the spoke, which has the range next in line.
		far := string(resource.GroupID("00000000-0000-0000-0000-000000000009", "far").Network("virtualNetworks", "far"))
		before, cluster := contents(r), smallVNet("grow: true, "+peeredWith(hub))
		build(t, r, r.YAML(cluster))
		r.Seed(far, `{"addressSpace":{"addressPrefixes":["10.1.4.0/22"]}}`)
		r.Seed(hub+"/virtualNetworkPeerings/far", `{"remoteVirtualNetwork":{"id":"`+far+`"}}`)
		r.Seed(far+"/virtualNetworkPeerings/hub", `{"remoteVirtualNetwork":{"id":"`+hub+`"}}`)

		clusters, inUse := []string{"shop"}, map[string]string{}
		for i := 0; len(r.RangesOf(shopVNet)) < 4; i++ {
			for _, id := range r.All("subnets") {
				if _, known := inUse[id]; !known && resource.ID(id).Parent().Equal(resource.ID(shopVNet)) {
					r.Must(r.Azure.AddNIC(rig.ID("shop", fmt.Sprint("networkInterfaces/machine-", len(inUse))), id))
					inUse[id] = contents(r)[id]
				}
			}
			other := fmt.Sprint("other", i)
			clusters = append(clusters, other)
			r.Azure.ResetCalls()
			runs := r.Send(slices.Concat(
				r.YAML("name: "+other+"\n"+smallVNet(peeredWith(hub))), r.YAML(poolOfSize(fmt.Sprint("p", i), 23)))...)
			r.Succeed(runs[1])
			equal(t, "whether the hub knows the pool's range when it is ready",
				slices.Contains(stalePeerings(r), "hub-to-shop-vnet"), false)
			r.Succeed(runs[0])
			now := contents(r)
			for id, body := range inUse {
				equal(t, "a subnet in use", now[id], body)
				equal(t, "whether it was written", slices.Contains(r.Writes(), "PUT "+strings.ToLower(id)), false)
			}
		}
		equal(t, "pools until the third growth", len(clusters)-1, 5)
		requireDisjoint(t, vnetRanges(r, r.All("virtualNetworks")...), 4+5+2)
		requireDisjoint(t, subnetRanges(r), 2+5+5*2)
		equal(t, "stale peerings", stalePeerings(r), nil)
		equal(t, "what is broken", findings(t, r, "shop", reach.Broken), nil)
		equal(t, "what is unknown", findings(t, r, "shop", reach.Unknown), nil)

		for _, id := range slices.Concat(r.All("networkInterfaces"), []string{hub + "/virtualNetworkPeerings/far", far}) {
			r.Must(r.Azure.Delete(id))
		}
		tearDown(t, r, before, clusters...)
	})
}

func TestGrownRangesStayWhateverIsSentAgain(t *testing.T) {
	for name, size := range map[string]string{"allocated": "prefixLength: 22", "written": "cidrBlocks: [10.1.0.0/22]"} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
				fixed := "vnet: {" + size + ", " + peeredWith(seedHub(r)) + "}"
				growing := rig.Parse(fixed).With("vnet.grow", "true")
				r.Apply(fixed)
				r.Reject(poolOfSize("a", 22), "no room for the subnet shop-a", "set vnet.grow: true")
				r.Apply(growing.String())
				build(t, r, r.YAML(poolOfSize("a", 22)))
				build(t, r, r.YAML(poolOfSize("b", 20)))
				want := []string{"10.1.0.0/22", "10.1.4.0/22", "10.1.16.0/20"}
				equal(t, "ranges", vnetRanges(r, shopVNet), want)

				c, err := r.Engine.Inspector.Cluster(t.Context(), "shop")
				r.Must(err)
				inForce := c.Outputs().Request
				feedBack(t, r, bareManifest("shop"), &inForce)
				r.Do(events.Request{Cluster: &inForce})
				for _, text := range []string{growing.String(), fixed, growing.String()} {
					equal(t, "warnings", r.Apply(text).Warnings, nil)
				}
				r.LoseState()
				inForce.Adopt = true
				r.Do(events.Request{Cluster: &inForce})
				equal(t, "writes", r.Writes(), nil)

				r.Do(rig.Removal("shop", "a"))
				answer := build(t, r, r.YAML(poolOfSize("c", 23)))
				equal(t, "a later pool's range", answer.PoolNetwork.ScaleSets[0].Subnet.CIDRBlocks[0].String(), "10.1.4.0/23")
				equal(t, "ranges in the end", vnetRanges(r, shopVNet), want)
			})
		})
	}
}

func TestAGrownRangeIsReservedInNetworkManagerAndReachesTheHubFirst(t *testing.T) {
	withIPAMPool(t, func(t *testing.T, r *rig.Rig) {
		r.Seed(rig.IPAMPool+"/staticCidrs/on-premises", `{"addressPrefixes":["10.128.0.0/16","10.129.4.0/22"]}`)
		roundTrip(t, r, smallVNet("grow: true, addressPool: corp, virtualHubID: "+rig.VirtualHub), func(events.ResultData) {
			runs := r.Send(r.YAML(poolOfSize("a", 22))...)
			time.Sleep(90 * time.Second)
			c, err := r.Engine.Inspector.Cluster(t.Context(), "shop")
			r.Must(err)
			equal(t, "peerings that the hub is behind on", len(stalePeerings(r)), 1)
			equal(t, "whether the subnet is there", r.Has(shopVNet+"/subnets/shop-a"), true)
			equal(t, "whether the pool is ready", c.PoolReady("a"), false)

			r.Succeed(runs...)
			equal(t, "stale peerings", stalePeerings(r), nil)
			equal(t, "ranges", vnetRanges(r, shopVNet), []string{"10.129.0.0/22", "10.129.8.0/22"})
			equal(t, "reserved", reservedRanges(r), vnetRanges(r, shopVNet))
		})
	})
}

func TestAPoolCanBeRemovedWhenTheHubNeverLearnsOfItsRange(t *testing.T) {
	delays := armsim.MeasuredDelays()
	delays.HubConnection = 1000 * time.Hour
	rig.Run(t, rig.Options{Azure: armsim.Options{Delays: delays}}, func(t *testing.T, r *rig.Rig) {
		r.SeedLandingZone()
		seedConnection(r, rig.VirtualHub, r.SeedVNet("shop", "shop-vnet", "10.1.0.0/22"))
		cluster := "{adopt: true, vnet: {grow: true, virtualHubID: " + rig.VirtualHub + "}}"
		r.Apply(cluster)
		fails(t, r, poolOfSize("a", 22))
		r.Do(rig.Removal("shop", "a"))
		build(t, r, r.YAML(cluster))
		build(t, r, r.YAML(poolOfSize("b", 26)))
	})
}

func TestAFailedGrowthHasAWayBackWhileAzureStillRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		refused string
		ranges  int
	}{
		"the reservation": {"-10-129-4-0-22", 1},
		"the VNet":        {"/shop-vnet", 1},
		"the hub's half":  {"/hub-To-shop-vnet", 2},
		"the subnet":      {"/shop-a", 2},
	} {
		for way, back := range map[string]func(r *rig.Rig){
			"removal":        func(r *rig.Rig) { r.Do(rig.Removal("shop", "a")) },
			"a smaller pool": func(r *rig.Rig) { r.Apply("{kind: Pool, name: a}") },
		} {
			t.Run(name+"/"+way, func(t *testing.T) {
				o := rig.Options{}
				withCorpPool(&o)
				rig.Run(t, o, func(t *testing.T, r *rig.Rig) {
					r.SeedLandingZone()
					cluster := smallVNet("grow: true, addressPool: corp, " + peeredWith(seedHub(r)))
					r.Apply(cluster)
					deny(r, c.refused)
					fails(t, r, poolOfSize("a", 22))
					back(r)
					build(t, r, r.YAML(cluster))
					equal(t, "ranges", len(r.RangesOf(shopVNet)), c.ranges)
					equal(t, "reserved", reservedRanges(r), vnetRanges(r, shopVNet))

					r.Azure.ClearFaults()
					build(t, r, r.YAML(poolOfSize("b", 22)))
					equal(t, "ranges after a growth that works", vnetRanges(r, shopVNet), []string{"10.129.0.0/22", "10.129.4.0/22"})
					equal(t, "stale peerings", stalePeerings(r), nil)
				})
			})
		}
	}
}

func TestPoolsThatWaitForOneFailedRangeAreRemovedOneByOne(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		cluster := smallVNet("grow: true, " + peeredWith(seedHub(r)))
		r.Apply(cluster)
		deny(r, "/shop-vnet")
		fails(t, r, poolOfSize("a", 23))
		fails(t, r, poolOfSize("b", 23))
		r.Do(rig.Removal("shop", "a"))
		r.Do(rig.Removal("shop", "b"))
		build(t, r, r.YAML(cluster))
		equal(t, "ranges", vnetRanges(r, shopVNet), []string{"10.1.0.0/22"})
	})
}

func TestRemovingAPoolMendsAVNetThatFailedAsItGrew(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		r.SeedLandingZone()
		cluster := smallVNet("grow: true, virtualHubID: " + rig.VirtualHub)
		r.Apply(cluster)
		r.Azure.Fail(armsim.Fault{
			Method: http.MethodPut, IDSuffix: "/shop-vnet", Times: math.MaxInt, Code: "RequestDisallowedByPolicy", InResult: true,
		})
		fails(t, r, cluster+"pools: [{name: a, dedicated: true, prefixLength: 22}]")
		r.Azure.ClearFaults()
		r.Do(rig.Removal("shop", "a"))
		equal(t, "the VNet's state", *rig.Get[armnetwork.VirtualNetwork](r, shopVNet).Properties.ProvisioningState, "Succeeded")
	})
}

func TestAFullAddressPoolRefusesGrowthAndAnotherServesIt(t *testing.T) {
	pool := func(name, prefix string) policy.AddressPool {
		return policy.AddressPool{Name: name, CIDRBlocks: []netip.Prefix{netip.MustParsePrefix(prefix)}}
	}
	o := rig.Options{Policy: policy.Policy{AddressPools: []policy.AddressPool{
		pool("default", "10.64.0.0/22"), pool("spare", "172.24.0.0/16"),
	}}}
	rig.Run(t, o, func(t *testing.T, r *rig.Rig) {
		r.Apply(smallVNet("grow: true"))
		r.Reject(poolOfSize("a", 22), "the address pool default has no room to grow the VNet", "name another vnet.addressPool")
		r.Reject(smallVNet("grow: true, addressPool: typo"), `there is no address pool "typo"`)
		r.Apply(smallVNet("grow: true, addressPool: spare, dnsServers: [172.24.0.4]") + "serviceCIDRBlocks: [172.24.4.0/22]")
		build(t, r, r.YAML(poolOfSize("a", 22)))
		equal(t, "ranges", vnetRanges(r, shopVNet), []string{"10.64.0.0/22", "172.24.8.0/22"})
	})
}

func TestAHalfThatIsItsOwnersIsReportedAndAnExistingVNetNeverGrows(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		hub := seedHub(r)
		peering := "grow: true, peerings: [{remoteVnetID: " + hub + ", reverse: false}]"
		r.Apply(smallVNet(peering))
		r.Seed(hub+"/virtualNetworkPeerings/theirs", `{"remoteVirtualNetwork":{"id":"`+shopVNet+`"}}`)
		contains(t, r.Apply(poolOfSize("a", 22)).Warnings.Error(), "the VNet hub will not reach the subnet shop-a",
			"`az network vnet peering sync --subscription ", " --vnet-name hub --name`")
		r.Do(rig.Removal("shop", "a"))
		r.Apply(smallVNet(peering + ", dnsServers: [10.250.0.4]"))
		r.Reject(poolOfSize("a", 22), "nodes need 10.250.0.4, which is in that VNet")

		r.SeedVNet("network", "shared", "10.251.0.0/22")
		answer := r.Apply("{name: guest, vnet: {name: shared, resourceGroup: network, grow: true}}")
		contains(t, answer.Warnings.Error(), "vnet.grow: has no effect")
		r.Reject("{kind: Pool, cluster: guest, name: a, dedicated: true, prefixLength: 22}", "vnet.grow is only for a VNet that")
	})
}
