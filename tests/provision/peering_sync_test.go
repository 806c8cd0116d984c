package provision

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"
	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/plan/reach"
	"github.com/underlay/underlay/tests/rig"
)

func drift(t *testing.T, r *rig.Rig, cluster string, repair bool) engine.DriftReport {
	t.Helper()
	report, err := r.Engine.Maintenance.Drift(t.Context(), cluster, repair)
	r.Must(err)
	return report
}

// resize gives a VNet other ranges, as its owner would.
func resize(r *rig.Rig, vnet string, ranges ...string) {
	live := rig.Get[armnetwork.VirtualNetwork](r, vnet)
	live.Properties.AddressSpace.AddressPrefixes = lo.ToSlicePtr(ranges)
	body, err := json.Marshal(live)
	r.Must(err, r.Azure.Put(vnet, string(body)))
}

func TestAHalfThatIsBehindItsPeerIsDrift(t *testing.T) {
	const half = "shop-vnet-To-other-vnet"
	cluster := smallVNet(peeredWith(rig.ID("other", "virtualNetworks/other-vnet")))
	for name, mend := range map[string]func(t *testing.T, r *rig.Rig){
		"a repair": func(t *testing.T, r *rig.Rig) { r.Succeed(drift(t, r, "shop", true).Run) },
		"the next request": func(t *testing.T, r *rig.Rig) {
			equal(t, "planned writes", len(r.Planned(r.YAML(cluster)...)), 1)
			r.Apply(cluster)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEachAzure(t, func(t *testing.T, r *rig.Rig) {
				r.Apply("name: other\n" + smallVNet("grow: true"))
				r.Apply(cluster)
				r.Apply("{kind: Pool, cluster: other, name: a, dedicated: true, prefixLength: 22}")
				equal(t, "drift in the cluster that grew", len(drift(t, r, "other", true).Drifted), 0)
				drifted := drift(t, r, "shop", false).Drifted
				if len(drifted) != 1 {
					t.Fatalf("drifted: %+v, want the half that leads to the grown VNet", drifted)
				}
				contains(t, drifted[0].Summary(), "remoteRanges", "10.1.8.0/22")

				r.Azure.ResetCalls()
				mend(t, r)
				equal(t, "writes", r.Writes(), []string{"PUT " + strings.ToLower(shopVNet+"/virtualNetworkPeerings/"+half)})
				equal(t, "stale peerings", stalePeerings(r), nil)
				equal(t, "drift afterwards", len(drift(t, r, "shop", false).Drifted), 0)
			})
		})
	}
}

func TestBothHalvesFollowRangesThatOthersAddOrRemove(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		hub := seedHub(r)
		r.Apply(smallVNet(peeredWith(hub)))
		for _, further := range []struct{ hub, own []string }{{[]string{"10.251.0.0/16"}, []string{"10.9.0.0/22"}}, {}} {
			resize(r, hub, append([]string{"10.250.0.0/16"}, further.hub...)...)
			resize(r, shopVNet, append([]string{"10.1.0.0/22"}, further.own...)...)
			report := drift(t, r, "shop", true)
			equal(t, "drifted", len(report.Drifted), 2)
			r.Succeed(report.Run)
			equal(t, "stale peerings", stalePeerings(r), nil)
		}
	})
}

func TestAHalfOfAnotherOwnerIsNeverSynchronised(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		hub, shared := seedHub(r), r.SeedVNet("network", "shared", "10.8.0.0/16")
		r.Seed(shared+"/virtualNetworkPeerings/out", `{"remoteVirtualNetwork":{"id":"`+hub+`"}}`)
		r.Seed(hub+"/virtualNetworkPeerings/back", `{"remoteVirtualNetwork":{"id":"`+shared+`"}}`)
		cluster := "vnet: {name: shared, resourceGroup: network, " + peeredWith(hub) + "}\napiServerLB: {type: Internal}"
		r.Apply(cluster)
		resize(r, hub, "10.250.0.0/16", "10.251.0.0/16")
		resize(r, shared, "10.8.0.0/16", "10.9.0.0/16")
		r.Azure.ResetCalls()
		equal(t, "the repair", drift(t, r, "shop", true).Run, "")
		r.Apply(cluster)
		equal(t, "writes", r.Writes(), nil)
		equal(t, "stale peerings", stalePeerings(r), []string{"back", "out"})

		report, err := r.Engine.Inspector.Verify(t.Context(), "shop")
		r.Must(err)
		contains(t, fmt.Sprint(report), "run `az network vnet peering sync --subscription "+rig.Subscription+
			" --resource-group network --vnet-name shared --name out`")
	})
}

func TestVerifyNamesAHalfThatKeepsPartOfAPeerFromTheAPI(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		hub := seedHub(r)
		cluster := smallVNet(peeredWith(hub)) + "apiServerLB: {type: Internal}\n"
		build(t, r, r.YAML(cluster))
		resize(r, hub, "10.250.0.0/16", "10.251.0.0/16")
		contains(t, strings.Join(findings(t, r, "shop", reach.Broken), "\n"),
			"the peering with hub", "is not synchronised", "10.251.0.0/16")

		// The request is judged on the half as it will be, which leads to the firewall in the new range.
		changed := strings.Replace(cluster, "}]", ", allowForwardedTraffic: true}]", 1)
		answer := build(t, r, r.YAML(changed+"egress: {type: firewall, nextHopIP: 10.251.0.4}"))
		if text := answer.Warnings.Error(); strings.Contains(text, "peering") {
			t.Errorf("warnings: %s", text)
		}
		equal(t, "stale peerings", stalePeerings(r), nil)
	})
}

func TestAHalfFollowsARangeThatTheOwnerOfAnExistingVNetRemoves(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		hub, shared := seedHub(r), r.SeedVNet("network", "shared", "10.8.0.0/16")
		resize(r, shared, "10.8.0.0/16", "10.9.0.0/16")
		cluster := "vnet: {name: shared, resourceGroup: network, " + peeredWith(hub) + "}"
		r.Apply(cluster)
		resize(r, shared, "10.8.0.0/16")
		r.Succeed(drift(t, r, "shop", true).Run)
		equal(t, "stale peerings", stalePeerings(r), nil)
		r.Azure.ResetCalls()
		r.Apply(cluster)
		equal(t, "writes", r.Writes(), nil)
	})
}
