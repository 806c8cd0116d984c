package lifecycle

import (
	"slices"
	"testing"

	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/local/armsim"
	"github.com/underlay/underlay/tests/rig"
)

// These tests are the shortest forms of faults that the random sequences of tests/property can show.

func TestAPeerCannotBorrowAGatewayThatTheClustersVNetLacks(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		peering := "peerings: [{remoteVnetID: " + s.SeedVNet("hub", "hub", "10.250.0.0/16") +
			", allowGatewayTransit: true, reverseFlags: {useRemoteGateways: true}}]"
		lends := shop + "vnet: {cidrBlocks: [10.20.0.0/16], " + peering + "}"
		s.Reject(lends, "reverseFlags.useRemoteGateways", "shop-vnet has no gateway")
		s.Apply(shop + "vnet: {cidrBlocks: [10.20.0.0/16]}")
		s.Reject(lends, "reverseFlags.useRemoteGateways", "shop-vnet has no gateway")

		s.Must(s.Azure.AddSubnet(vnet, "GatewaySubnet", "10.20.255.0/24"))
		applyAsPlanned(s.t, s.Rig, lends)
	})
}

func TestNamingAnotherVNetIsOneProblem(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.Apply(shop)
		equal(s, "problems", len(s.Reject(shop+"vnet: {name: renamed}", "VNet cannot change")), 1)
	})
}

func TestAPlanDeletesNothingThatARetainedResourceKeeps(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.Apply(shop + "deleteResourceGroup: true")
		theirs := s.Seed(rig.ID("edge", "publicIPAddresses/theirs"), `{"publicIPAllocationMethod":"Static"}`)
		s.Must(s.Azure.AddFrontend(rig.ID("shop", "loadBalancers/shop-public-lb"), "theirs", theirs))

		planned := s.Planned(rig.Deletion("shop"))
		s.Azure.ResetCalls()
		s.Do(rig.Deletion("shop"))
		equal(s, "the writes, against the plan", slices.Sorted(slices.Values(s.Writes())), slices.Sorted(slices.Values(planned)))
		s.present(rig.ID("shop", "publicIPAddresses/pip-shop-apiserver"))
	})
}

func TestDroppingOnePeeringPlansNothingForAnother(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		toHub := "{remoteVnetID: " + s.SeedVNet("hub", "hub", "10.250.0.0/16") + "}"
		toPartner := "{remoteVnetID: " + s.SeedVNet("hub", "partner", "10.251.0.0/16") + "}"
		s.Apply(shop + "vnet: {peerings: [" + toHub + ", " + toPartner + "]}")
		s.Azure.ResetCalls()
		applyAsPlanned(s.t, s.Rig, shop+"vnet: {peerings: ["+toPartner+"]}")
		equal(s, "writes", len(s.Writes()), 2)
	})
}

// refuse sends a request while a policy refuses the writes of one resource.
func (s *site) refuse(id string, r events.Request) {
	s.t.Helper()
	s.Azure.Fail(armsim.Fault{IDSuffix: id, Code: "RequestDisallowedByPolicy", Times: 100})
	s.ask(r, events.TypeRunFailed)
	s.Azure.ClearFaults()
}

func TestAPoolDoesNotWaitForARemovalThatHasFailed(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.Apply(shop + "pools: [{name: a, dedicated: true}]")
		s.refuse(subnetOf("a"), rig.Removal("shop", "a"))
		s.writesNothing(func() { s.Apply(pool("a")) })

		s.refuse(subnetOf("a"), rig.Removal("shop", "a"))
		s.Apply("{kind: Pool, name: a}")
		s.absent(subnetOf("a"))
	})
}

func TestAClusterDoesNotWaitForADeletionThatHasFailed(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		before := vnetRange(s.Apply(shop + "pools: [{name: a, dedicated: true}]"))
		s.refuse(subnetOf("a"), rig.Deletion("shop"))
		equal(s, "the VNet's range", vnetRange(s.Apply(shop)), before)
		s.absent(subnetOf("a"))
		requireSound(s.t, s.Rig)
	})
}

func TestAHalfThatBorrowsAGatewayIsReplacedOnceItIsDisconnected(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		hub := s.SeedVNet("hub", "hub", "10.250.0.0/16")
		s.Must(s.Azure.AddSubnet(hub, "GatewaySubnet", "10.250.255.0/24"))
		borrows := shop + "vnet: {peerings: [{remoteVnetID: " + hub +
			", useRemoteGateways: true, reverseFlags: {allowGatewayTransit: true}}]}"
		s.Apply(borrows)
		s.Must(s.Azure.Delete(hub + "/virtualNetworkPeerings/hub-To-shop-vnet"))
		s.Apply(borrows)
		requireSound(s.t, s.Rig)
	})
}

func TestAnAddressOrSubnetInAnotherSubscriptionIsRejected(t *testing.T) {
	const elsewhere = "resourceGroup: far, subscriptionID: 00000000-0000-0000-0000-000000000002"
	run(t, rig.Options{}, func(s *site) {
		for request, path := range map[string]string{
			"apiServerLB: {publicIP: {" + elsewhere + "}}":                                          "apiServerLB.publicIP:",
			"bastion: {publicIP: {" + elsewhere + "}}":                                              "bastion.publicIP:",
			"subnets: [{name: a, natGateway: {publicIP: {" + elsewhere + "}}}]":                     "subnets[a].natGateway.publicIP:",
			"apiServerLB: {type: Internal, " + elsewhere + "}":                                      "apiServerLB:",
			"egress: {natGateway: {publicIPPrefixLength: 30, publicIPPrefix: {" + elsewhere + "}}}": "egress.natGateway.publicIPPrefix:",
			"bastion: {" + elsewhere + "}":                                                          "bastion:",
		} {
			s.Reject(shop+request, path, "is in another subscription than the")
		}
	})
}

func TestAWrittenZoneDoesNotBindTheAdoptedGatewayOfAZonalSubnet(t *testing.T) {
	const request = shop + "egress: {natGateway: {zone: 1}}\npools: [{name: gpu, dedicated: true, zones: [1, 2]}]\n"
	run(t, rig.Options{}, func(s *site) {
		s.Apply(request)
		s.LoseState()
		s.writesNothing(func() { s.Apply(request + "adopt: true") })
	})
}

func TestARequestRetriesThePoolThatHoldsUpItsDeletions(t *testing.T) {
	const balanced = shop + "egress: {type: load-balancer}"
	run(t, rig.Options{}, func(s *site) {
		s.Apply(shop + "pools: [{name: a, dedicated: true}]")
		s.refuse(subnetOf("a"), s.request(balanced))
		s.Azure.ResetCalls()
		applyAsPlanned(s.t, s.Rig, balanced)
		equal(s, "gateways", s.All("natGateways"), nil)
	})
}

func TestAZonalGatewayTakesNoPrefixWithoutAZone(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.Must(s.Azure.AddGroup(rig.Group("edge"), rig.Location), s.Azure.Put(rig.ID("edge", "publicIPPrefixes/theirs"),
			`{"location":"westeurope","sku":{"name":"Standard"},"properties":{"prefixLength":30}}`))
		s.Reject(shop+"egress: {natGateway: {zone: 2, publicIPPrefix: {name: theirs, resourceGroup: edge, existing: true}}}",
			"publicIPPrefix", "not in the gateway's zone 2")
	})
}
