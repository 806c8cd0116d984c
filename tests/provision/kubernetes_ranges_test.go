package provision

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/plan/policy"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/state"
	"github.com/underlay/underlay/tests/rig"
)

// kubernetesInPool has ranges that follow the first /22 of the default address pool.
const kubernetesInPool = "podNetwork: {cidrBlocks: [10.1.4.0/22]}\nserviceCIDRBlocks: [10.1.8.0/22]\n"

func withDefaultPool(prefix string, others ...policy.AddressPool) rig.Options {
	pool := policy.AddressPool{Name: policy.DefaultPool, CIDRBlocks: []netip.Prefix{netip.MustParsePrefix(prefix)}}
	return rig.Options{Policy: policy.Policy{AddressPools: append(others, pool)}}
}

// ledgerOfRanges returns the lines that a cluster has in the ledger which the whole fleet shares.
func ledgerOfRanges(t *testing.T, r *rig.Rig, cluster string) (ranges []string) {
	for doc, err := range r.Store.List(t.Context(), "ledger", "") {
		r.Must(err)
		ledger, err := state.Decode[state.Ledger](doc.Body)
		r.Must(err)
		for _, entry := range ledger.Entries(state.ReservationSet{}) {
			if ledger.Scope == resource.VNetRanges && entry.Cluster == cluster {
				ranges = append(ranges, entry.Prefix.String())
			}
		}
	}
	return sorted(ranges)
}

func TestAllocationAvoidsOtherClustersPodAndServiceRanges(t *testing.T) {
	for name, connect := range map[string]func(r *rig.Rig) string{
		"spokes of a VNet":        func(r *rig.Rig) string { return peeredWith(seedHub(r)) },
		"spokes of a virtual hub": func(r *rig.Rig) string { r.SeedLandingZone(); return "virtualHubID: " + rig.VirtualHub },
		"not connected yet":       func(*rig.Rig) string { return "" },
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, withDefaultPool("10.1.0.0/16"), func(t *testing.T, r *rig.Rig) {
				vnet := smallVNet("grow: true, " + connect(r))
				r.Apply("name: other\n" + vnet + kubernetesInPool)
				build(t, r, r.YAML(vnet))
				equal(t, "a new cluster's range", vnetRanges(r, shopVNet), []string{"10.1.12.0/22"})

				r.Apply("name: other\n" + vnet + "podNetwork: {cidrBlocks: [10.1.4.0/22]}\nserviceCIDRBlocks: [10.1.8.0/22, 10.1.16.0/20]")
				build(t, r, r.YAML(poolOfSize("a", 22)))
				equal(t, "ranges after growth", vnetRanges(r, shopVNet), []string{"10.1.12.0/22", "10.1.32.0/22"})
			})
		})
	}
}

func TestAVNetGrowsAroundThePodRangeOfItsGuest(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		r.Apply(smallVNet("grow: true"))
		r.Apply("name: guest\nvnet: {name: shop-vnet, resourceGroup: shop}\n" + kubernetesInPool +
			"subnets: [{name: guest, role: cluster, prefixLength: 26}]")
		build(t, r, r.YAML(poolOfSize("a", 22)))
		equal(t, "ranges", vnetRanges(r, shopVNet), []string{"10.1.0.0/22", "10.1.12.0/22"})
		r.Do(rig.Deletion("guest"))
		equal(t, "the guest's reservations", ledgerOfRanges(t, r, "guest"), nil)
	})
}

func TestAPodRangeIsReservedOnlyWhileAnAddressPoolCouldGiveItAway(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		const vnet = "172.20.0.0/22"
		for _, step := range []struct {
			fields   string
			reserved []string
		}{
			{"podNetwork: {cidrBlocks: [192.168.0.0/16]}\nserviceCIDRBlocks: [10.96.0.0/12]", nil},
			{"podNetwork: {cidrBlocks: [10.244.0.0/16]}\nserviceCIDRBlocks: [10.0.0.0/16]", nil},
			{kubernetesInPool, []string{"10.1.4.0/22", "10.1.8.0/22"}},
			{"serviceCIDRBlocks: [10.1.8.0/22]", []string{"10.1.8.0/22"}},
		} {
			build(t, r, r.YAML("vnet: {cidrBlocks: ["+vnet+"]}\n"+step.fields))
			equal(t, "reserved with "+step.fields, ledgerOfRanges(t, r, "shop"), append(step.reserved, vnet))
		}
		r.Do(rig.Deletion("shop"))
		equal(t, "reserved in the end", ledgerOfRanges(t, r, "shop"), nil)
	})
}

func TestAPodRangeInNetworkManagersPoolIsAvoided(t *testing.T) {
	rig.Run(t, withDefaultPool("172.20.0.0/16", rig.CorpPool), func(t *testing.T, r *rig.Rig) {
		r.SeedLandingZone()
		for range 2 { // The second request does not read the pool again, and must keep the reservation.
			r.Apply("{name: other, podNetwork: {cidrBlocks: [10.129.0.0/16]}}")
		}
		r.Apply(smallVNet("addressPool: corp"))
		equal(t, "ranges", vnetRanges(r, shopVNet), []string{"10.130.0.0/22"})
	})
}

func TestAnOverlapWithAnotherClustersPodRangeThatIsNotAvoidedIsAWarning(t *testing.T) {
	for name, c := range map[string]struct{ pods, vnet, overlaps string }{
		"a written range":              {"10.1.0.0/16", "vnet: {cidrBlocks: [10.1.0.0/22]}", "10.1.0.0/22"},
		"pods that cover all the pool": {"10.0.0.0/8", "name: shop", "10.1.0.0/19"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
				r.Apply("{name: other, vnet: {cidrBlocks: [172.20.0.0/22]}, podNetwork: {cidrBlocks: [" + c.pods + "]}}")
				contains(t, r.Apply(c.vnet).Warnings.Error(),
					c.overlaps+" overlaps the pod or service range "+c.pods+" of cluster other")
			})
		})
	}
}

func TestAnAddressPoolReportsPodRangesApartFromVNets(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		r.Apply(smallVNet("") + kubernetesInPool)
		pools, err := r.Engine.Inspector.AddressPools(t.Context())
		r.Must(err)
		equal(t, "VNets' ranges", len(pools[0].Held), 1)
		contains(t, fmt.Sprint(pools[0].Reserved),
			"{10.1.4.0/22 kubernetes a cluster's pod or Service range}", "{10.1.8.0/22 kubernetes a cluster's pod or Service range}")
	})
}

func TestAKeptNetworkKeepsItsPodRangeReservedUntilItsVNetIsGone(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		r.Apply(smallVNet("") + kubernetesInPool)
		r.Do(events.Request{Deletion: &events.ClusterDeletion{Name: "shop", Keep: true}})
		equal(t, "reserved", ledgerOfRanges(t, r, "shop"), []string{"10.1.0.0/22", "10.1.4.0/22", "10.1.8.0/22"})
		r.Must(r.Azure.Delete(rig.Group("shop")))
		r.Do(rig.Deletion("shop"))
		equal(t, "reserved in the end", ledgerOfRanges(t, r, "shop"), nil)
	})
}
