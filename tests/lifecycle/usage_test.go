package lifecycle

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/local/armsim"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/web/api"
	"github.com/underlay/underlay/tests/rig"
)

func nicOf(n int) string { return rig.ID("machines", fmt.Sprint("networkInterfaces/vm-", n)) }

// occupy puts machines with the numbers from first to last in a subnet.
func (s *site) occupy(subnet string, first, last int) {
	s.Must(s.Azure.AddGroup("/subscriptions/"+rig.Subscription+"/resourceGroups/machines", rig.Location))
	for n := first; n <= last; n++ {
		s.Must(s.Azure.AddNIC(nicOf(n), subnet))
	}
}

// readsOf counts the reads of paths that end so.
func (s *site) readsOf(suffix string) int {
	return len(slices.DeleteFunc(s.Azure.Calls(), func(c armsim.Call) bool { return !strings.HasSuffix(c.Path, suffix) }))
}

func TestOtherMachinesCountAgainstAnExistingSubnet(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		shared := rig.ID("net", "virtualNetworks/shared")
		s.SeedVNet("net", "shared", "172.16.0.0/16")
		s.Must(s.Azure.AddSubnet(shared, "nodes", "172.16.0.0/26")) // 59 addresses
		s.occupy(shared+"/subnets/nodes", 1, 30)
		request := func(nodes int) string {
			return fmt.Sprintf(`{vnet: {name: shared, resourceGroup: net}, subnets: [{name: nodes, existing: true}],
				egress: {type: load-balancer}, pools: [{name: a, maxNodes: %d}]}`, nodes)
		}
		s.Reject(request(29), "pools[a].maxNodes", "30 are needed, surge included; it has 59, and other machines use 30")
		s.Apply(request(10))

		s.occupy(shared+"/subnets/nodes", 31, 40) // These are the pool's own.
		s.Reject(request(29), "other machines use 30")
		s.Apply(request(28))
		s.Azure.ResetCalls()
		s.Apply(request(28))
		equal(s, "reads of usage for an unchanged request", s.readsOf("/usages"), 0)
	})
}

func TestAFurtherPoolCountsOnlyWhatTheClustersOwnCannotExplain(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.Apply("{subnets: [{name: nodes, prefixLength: 26}], pools: [{name: a, maxNodes: 9}]}")
		s.occupy(vnet+"/subnets/nodes", 1, 40)
		s.Reject("{kind: Pool, cluster: shop, name: b, maxNodes: 19}", "other machines use 30")
		s.Apply("{kind: Pool, cluster: shop, name: b, maxNodes: 18}")

		addresses, err := api.Local{Engine: s.Engine}.Addresses(s.t.Context(), "shop")
		s.Must(err)
		at := slices.IndexFunc(addresses.VNets[0].Subnets, func(r api.SubnetRange) bool { return r.Name == "nodes" })
		equal(s, "in use", *addresses.VNets[0].Subnets[at].InUse, 40)
	})
}

func TestRaisingMaxNodesWarnsOfMachinesThatCameSince(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.Apply("{subnets: [{name: nodes, prefixLength: 26}], pools: [{name: a, maxNodes: 9}]}")
		s.occupy(vnet+"/subnets/nodes", 1, 40)
		warnings := s.Apply("{kind: Pool, cluster: shop, name: a, maxNodes: 29}").Warnings.Error()
		equal(s, "whether "+warnings+" gives the figures",
			strings.Contains(warnings, "30 are needed, surge included; it has 59, and 30 are in use beyond"), true)
		equal(s, "warnings where there is room", len(s.Apply("{kind: Pool, cluster: shop, name: a, maxNodes: 40}").Warnings), 0)
	})
}

func TestFillingIsAnnouncedOnceForEachTimeThatItPassesTheMark(t *testing.T) {
	run(t, rig.Options{Timers: true}, func(s *site) {
		s.Apply("subnets: [{name: nodes, prefixLength: 28}]") // 11 addresses
		subnet := vnet + "/subnets/nodes"
		announced := func(want ...int) {
			s.t.Helper()
			time.Sleep(2 * time.Hour)
			var used []int
			for _, r := range s.eventsOfType(events.TypeSubnetFilling) {
				equal(s, "the event", *r.Data.Filling, events.Filling{Kind: "subnet", ID: subnet, Used: r.Data.Filling.Used, Capacity: 11})
				used = append(used, r.Data.Filling.Used)
			}
			equal(s, "the figures announced", used, want)
		}
		s.occupy(subnet, 1, 8)
		announced()
		s.occupy(subnet, 9, 9)
		announced(9)
		s.Must(s.Azure.Delete(nicOf(9))) // 73% is not low enough to count as cleared.
		announced(9)
		s.occupy(subnet, 9, 9)
		announced(9)
		s.Must(s.Azure.Delete(nicOf(9)), s.Azure.Delete(nicOf(8)))
		announced(9)
		s.occupy(subnet, 8, 10)
		announced(9, 10)
	})
}

func TestARequestPastAQuotaIsRejectedBeforeAnyWrite(t *testing.T) {
	run(t, rig.Options{Azure: armsim.Options{PublicIPLimit: 5}}, func(s *site) {
		s.Apply(shop) // Each cluster takes two addresses.
		s.Apply("name: second")
		s.Reject("name: third", "the quota PublicIPAddresses has no room in westeurope",
			"may have 5, and has or is making 4; the request needs 2 more", "at least 6")
		s.Apply("{name: third, location: northeurope}")
		s.Apply("bastion: {}")
		s.Reject("{kind: Pool, cluster: shop, name: zonal, dedicated: true, zones: [1]}", "has or is making 5")
		s.Apply(pool("gpu"))
		s.Do(rig.Deletion("second"))
		s.Apply("name: fourth")
	})
}

func TestRequestsThatComeTogetherShareAQuotaAndItsRead(t *testing.T) {
	for limit, want := range map[int]struct{ ready, mostReads int }{6: {3, 14}, 1000: {8, 1}} {
		run(t, rig.Options{Azure: armsim.Options{PublicIPLimit: limit}}, func(s *site) {
			var requests []events.Request
			for i := range 8 {
				requests = append(requests, s.YAML(fmt.Sprint("name: shop-", i))...)
			}
			verdicts, err := s.Engine.Inspector.Check(s.t.Context(), requests)
			s.Must(err)
			accepted := slices.DeleteFunc(verdicts, func(v engine.Verdict) bool { return len(v.Problems) > 0 })
			equal(s, "accepted by plan", len(accepted), want.ready)

			time.Sleep(time.Minute)
			s.Azure.ResetCalls()
			outcomes := map[string]int{}
			for _, answer := range s.Await(s.Send(requests...)...) {
				outcomes[answer.Type]++
			}
			equal(s, "ready and failed", [2]int{outcomes[events.TypeClusterReady], outcomes[events.TypeRunFailed]}, [2]int{want.ready, 0})
			if reads := s.readsOf("westeurope/usages"); reads == 0 || reads > want.mostReads {
				s.t.Errorf("with a limit of %d there were %d reads", limit, reads)
			}
		})
	}
}

func TestANewClusterReadsQuotasWithItsFirstReadsOnlyNearALimit(t *testing.T) {
	for limit, want := range map[int]int{5: 1, 1000: 0} {
		// With no delays, the first cluster's reading is still recent for the others.
		run(t, rig.Options{Azure: armsim.Options{PublicIPLimit: limit, Delays: armsim.Delays{Bastion: 1}}}, func(s *site) {
			s.Apply(shop)
			s.Azure.ResetCalls()
			// This is rejected for what the planner reads, and so never comes to the check of the quotas.
			s.Reject("{name: lost, vnet: {name: absent, existing: true}}", "absent")
			equal(s, "early reads", s.readsOf("westeurope/usages"), want)

			s.Azure.ResetCalls()
			s.Apply("{name: second, apiServerLB: {type: Internal}}") // It takes one address.
			equal(s, "reads for a cluster that is accepted", s.readsOf("westeurope/usages"), want)
		})
	}
}

func TestUsageThatCannotBeReadOrMakesNoSenseIsAWarning(t *testing.T) {
	withoutUsage := slices.DeleteFunc(resource.RoleActions(), func(a string) bool { return strings.HasSuffix(a, "/usages/read") })
	for _, setup := range []armsim.Subscription{{NegativeUsage: true}, {Actions: withoutUsage}} {
		run(t, rig.Options{}, func(s *site) {
			s.Azure.SetSubscription(rig.Subscription, setup)
			if warnings := s.Apply(shop).Warnings.Error(); !strings.Contains(warnings, "they are not checked") {
				s.t.Errorf("the warnings: %s", warnings)
			}
			for _, nodes := range []string{"3", "4"} {
				warnings := s.Apply("{kind: Pool, cluster: shop, name: a, maxNodes: " + nodes + "}").Warnings.Error()
				equal(s, "a warning about the subnet", strings.Contains(warnings, "other machines are not counted"), setup.Actions != nil)
			}
			warnings := s.Apply("{kind: Pool, cluster: shop, name: b, dedicated: true, zones: [1]}").Warnings.Error()
			equal(s, "a warning for a pool that adds a gateway", strings.Contains(warnings, "they are not checked"), true)
		})
	}
}
