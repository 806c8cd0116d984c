package lifecycle

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/local/armsim"
	"github.com/underlay/underlay/shared/local/embedded"
	"github.com/underlay/underlay/shared/local/memory"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/spec"
	"github.com/underlay/underlay/shared/state"
	"github.com/underlay/underlay/tests/rig"
)

const (
	serviceFrontend = "a0123456789abcdef0123456789abcde"
	adopting        = "adopt: true\n"
)

var apiBalancer = rig.ID("shop", "loadBalancers/shop-public-lb")

// switchTo stops the installation, and starts the one with the name and the store.
func (s *site) switchTo(installation string, store engine.Store) {
	s.Store = store
	s.Restart(func(o *embedded.Options) { o.Installation.Name = installation })
}

// forgetFormat2 takes out of state what format 1 did not record: GUIDs, and reservations of declarations.
func (s *site) forgetFormat2() {
	s.t.Helper()
	isDeclaration := func(r resource.Reservation) bool { return strings.Contains(r.Name, "#") }
	rewriteAll(s, "cluster", func(c *state.Cluster) {
		for _, p := range c.Pieces {
			p.Known.GUID, p.Desired.Reservations = "", slices.DeleteFunc(p.Desired.Reservations, isDeclaration)
		}
	})
	rewriteAll(s, "ledger", func(l *state.Ledger) {
		l.Lines = slices.DeleteFunc(l.Lines, func(line state.LedgerLine) bool { return isDeclaration(line.Reservation) })
	})
}

func rewriteAll[D state.Document](s *site, kind string, edit func(*D)) {
	var docs []engine.Document
	for doc, err := range s.Store.List(s.t.Context(), kind, "") {
		s.Must(err)
		docs = append(docs, doc)
	}
	for _, doc := range docs {
		decoded := must(state.Decode[D](doc.Body))
		edit(decoded)
		doc.Body = must(json.Marshal(decoded))
		must(s.Store.Put(s.t.Context(), doc))
	}
}

// inBothFormats runs a test twice. It calls aged once it has built its clusters, which the second time leaves their
// state as format 1 had it.
func inBothFormats(t *testing.T, test func(s *site, aged func())) {
	t.Run("format 2", func(t *testing.T) { run(t, rig.Options{}, func(s *site) { test(s, func() {}) }) })
	t.Run("format 1", func(t *testing.T) { run(t, rig.Options{}, func(s *site) { test(s, s.forgetFormat2) }) })
}

// replace deletes a resource and makes another of its name, as someone else would.
func (s *site) replace(id, properties string) {
	s.t.Helper()
	s.Must(s.Azure.Delete(id))
	s.Seed(id, properties)
}

// appliesAsPlanned holds that a request ends well, with exactly the writes of its preview.
func (s *site) appliesAsPlanned(r events.Request) events.Result {
	s.t.Helper()
	planned := s.Planned(r)
	s.Azure.ResetCalls()
	answer := s.Do(r)[0]
	equal(s, "writes", slices.Sorted(slices.Values(s.Writes())), slices.Sorted(slices.Values(planned)))
	return answer
}

func TestAnUpdateRetainsWhatHoldsKubernetesChildren(t *testing.T) {
	const routed = "podNetwork: {mode: routed, cidrBlocks: [10.244.0.0/16]}\n"
	balancer := rig.ID("shop", "loadBalancers/shop")
	group, table := rig.ID("shop", "networkSecurityGroups/old"), rig.ID("shop", "routeTables/old")
	for _, c := range []struct {
		name, before, after, child string
		add                        func(s *site) error
	}{{
		name: "a Service's frontend", child: balancer + "/frontendIPConfigurations/" + serviceFrontend,
		before: shop + "egress: {type: load-balancer}", after: shop + "egress: {type: nat}",
		add: func(s *site) error {
			address := s.Seed(rig.ID("kubernetes", "publicIPAddresses/service"), `{"publicIPAllocationMethod":"Static"}`)
			return s.Azure.AddFrontend(balancer, serviceFrontend, address)
		},
	}, {
		name: "a Service's rule", child: group + "/securityRules/k8s-azure-lb_allow",
		before: nodes("securityGroup: {name: old}"), after: nodes("securityGroup: {name: new}"),
		add: func(s *site) error { return s.Azure.AddRule(group, "k8s-azure-lb_allow", 500) },
	}, {
		name: "a route to pods", child: table + "/routes/node-0",
		before: nodes("routeTable: {name: old}") + routed, after: nodes("routeTable: {name: new}") + routed,
		add: func(s *site) error { return s.Azure.AddRoute(table, "node-0", "10.244.0.0/24", "10.1.0.10") },
	}} {
		t.Run(c.name, func(t *testing.T) {
			for _, ending := range []string{"the child goes", "the cluster goes"} {
				run(t, rig.Options{}, func(s *site) {
					parent := string(resource.ID(c.child).Top())
					s.Apply(c.before)
					s.Must(c.add(s))
					s.says(s.appliesAsPlanned(s.request(c.after)), resource.ID(c.child).Name(), "request again")
					s.present(c.child)

					if ending == "the cluster goes" {
						s.Do(rig.Deletion("shop"))
					} else {
						s.removeChild(c.child)
						s.appliesAsPlanned(s.request(c.after))
					}
					s.absent(parent)
				})
			}
		})
	}
}

// removeChild takes a child out of its parent's body, as not every child can be deleted by itself.
func (s *site) removeChild(id string) {
	child := resource.ID(id)
	s.Must(s.Azure.Edit(string(child.Parent()), func(properties map[string]json.RawMessage) {
		children := slices.DeleteFunc(parse[[]json.RawMessage](properties[child.Collection()]), func(body json.RawMessage) bool {
			return parse[struct{ Name string }](body).Name == child.Name()
		})
		properties[child.Collection()] = must(json.Marshal(children))
	}))
}

func TestNothingIsTouchedOnceAnotherInstallationHasAdoptedTheNetwork(t *testing.T) {
	hub := rig.ID("hub", "virtualNetworks/hub")
	const (
		table = "routeTable: {name: egress, resourceGroup: hub, existing: true, routes: [" + toFirewall + "]}"
		aks   = "type: aks\naks: {principalID: 00000000-0000-0000-0000-0000000000aa}\n"
		guest = "vnet: {name: hub, resourceGroup: hub, existing: true}\n"
	)
	for name, request := range map[string]string{
		"a private spoke": nodes(table) + "apiServerLB: {type: Internal}\ndeleteResourceGroup: true\n" +
			"vnet: {peerings: [{remoteVnetID: " + hub + "}]}\n",
		"AKS, with its grants": shop + aks,
		"a guest in a VNet":    nodes(table) + guest,
	} {
		t.Run(name, func(t *testing.T) {
			inBothFormats(t, func(s *site, aged func()) {
				s.SeedVNet("hub", "hub", "10.250.0.0/16")
				s.Seed(rig.ID("hub", "routeTables/egress"), `{}`)
				taken := vnetRange(s.Apply(request))
				aged()
				s.asSecondInstallation(func() { s.Apply(request + adopting) })
				s.writesNothing(func() {
					answer := s.Await(s.start(s.request(pool("late"))))[0]
					s.says(answer, "taken over", `installation "second"`)
					equal(s, "planned writes", s.Planned(rig.Deletion("shop")), nil)
					s.Do(rig.Deletion("shop"))
				})
				equal(s, "whether the VNet's range is reserved", s.isReserved(taken), !strings.Contains(request, guest))
			})
		})
	}
}

func TestAGuestLeavesItsSubnetsOnceAnotherInstallationHasAdoptedTheVNet(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.SeedVNet("hub", "hub", "10.250.0.0/16")
		request := shop + "type: aks\negress: {type: load-balancer}\nvnet: {name: hub, resourceGroup: hub}\n"
		s.Apply(request)
		s.asSecondInstallation(func() { s.Apply(request + adopting) })
		s.writesNothing(func() { s.Do(rig.Deletion("shop")) })
	})
}

func TestAGuestOfAnotherInstallationsVNetRemovesItsOwnSubnets(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.Apply(shop)
		before := s.All("subnets")
		s.switchTo("second", memory.New())
		s.Apply("kind: Cluster\nname: guest\ntype: aks\nvnet: {name: shop-vnet, resourceGroup: shop, existing: true}")
		equal(s, "subnets with the guest", len(s.All("subnets")), len(before)+1)
		s.Do(rig.Deletion("guest"))
		equal(s, "subnets", s.All("subnets"), before)
	})
}

func TestAResourceThatSomeoneReplacedIsNeitherWrittenNorDeleted(t *testing.T) {
	const private = shop + "apiServerLB: {type: Internal}\n"
	record := rig.ID("shop", "privateDnsZones/shop.capz.io/A/apiserver")
	for name, c := range map[string]struct{ request, id, properties string }{
		"a balancer":                 {shop, apiBalancer, `{}`},
		"a balancer, after adoption": {shop + adopting, apiBalancer, `{}`},
		"a record, with no GUID":     {private, record, `{"ttl":60,"aRecords":[{"ipv4Address":"10.9.9.9"}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			inBothFormats(t, func(s *site, aged func()) {
				s.Apply(c.request)
				aged()
				s.replace(c.id, c.properties)
				s.Azure.ResetCalls()
				s.says(s.ends(s.drift(true).Run, events.TypeRunFailed), "not the one that this cluster made", "adopt: true")
				s.Do(rig.Deletion("shop"))
				s.present(c.id)
				s.neverWrote(c.id)
			})
		})
	}
}

func TestACopyWithTheOwnerTagsIsNotTheClustersUntilItIsAdopted(t *testing.T) {
	for request, stays := range map[string]bool{shop: true, shop + adopting: false} {
		run(t, rig.Options{}, func(s *site) {
			s.Apply(shop)
			s.replace(apiBalancer, `{}`)
			s.Must(s.Azure.SetTag(apiBalancer, resource.TagCluster, "shop"))
			s.Must(s.Azure.SetTag(apiBalancer, resource.TagInstallation, rig.Installation))
			answer := s.Await(s.start(s.request(request)))[0]
			equal(s, "whether the request failed", answer.Type == events.TypeRunFailed, stays)
			s.Do(rig.Deletion("shop"))
			equal(s, "whether the balancer is there", s.Has(apiBalancer), stays)
		})
	}
}

func TestAResourceThatOnlyLostItsTagsIsStillTheClusters(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.Apply(shop)
		s.Must(s.Azure.Put(nodeTable, `{"location":"westeurope"}`))
		s.Do(rig.Deletion("shop"))
		s.leftNothing()
	})
}

func TestAResourceThatWasMadeAgainIsTheClustersThoughTheAnswerWasLost(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.Apply(shop)
		s.Must(s.Azure.Delete(apiBalancer))
		s.drift(false) // This announces the finding, or the repair would still be clearing its outbox when the store fails.
		wiring := s.restart()
		wiring.refusePut.set(func(engine.Document) bool { return s.Has(apiBalancer) })
		s.drift(true)
		s.until("the new balancer", func() bool { return s.Has(apiBalancer) })
		s.restart()
		s.Do(rig.Deletion("shop"))
		s.leftNothing()
	})
}

func TestChildrenOfAReplacedParentAreNotTheClusters(t *testing.T) {
	const guest = shop + "type: aks\negress: {type: load-balancer}\n"
	for name, request := range map[string]string{
		"its own VNet":      guest,
		"an unmanaged VNet": guest + "vnet: {name: corp, resourceGroup: network}",
	} {
		t.Run(name, func(t *testing.T) {
			run(t, rig.Options{}, func(s *site) {
				s.SeedVNet("network", "corp", "10.50.0.0/16")
				space, subnet := vnetRange(s.Apply(request)), s.All("subnets")[0]
				prefix := s.rangeOf(subnet)
				parent := string(resource.ID(subnet).Parent())
				s.replace(parent, fmt.Sprintf(`{"addressSpace":{"addressPrefixes":[%q]}}`, space))
				s.Must(s.Azure.AddSubnet(parent, resource.ID(subnet).Name(), prefix.String()))
				s.writesNothing(func() {
					s.ask(s.request(request), events.TypeRunFailed)
					s.Do(rig.Deletion("shop"))
				})
			})
		})
	}
	t.Run("an unmanaged table", func(t *testing.T) {
		run(t, rig.Options{}, func(s *site) {
			s.Seed(sharedTable, `{}`)
			s.Apply(sharer("shop", inTable(toFirewall)))
			s.Must(s.Azure.Edit(vnet+"/subnets/nodes", func(p map[string]json.RawMessage) { delete(p, "routeTable") }))
			s.replace(sharedTable, `{}`)
			s.Must(s.Azure.AddRoute(sharedTable, "out", "0.0.0.0/0", "10.250.0.4"))
			s.Do(rig.Deletion("shop"))
			s.present(sharedRoute)
		})
	})
}

func TestASubnetThatWasReplacedByAnotherRangeIsNotDeleted(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.Apply(shop + "pools: [{name: a, dedicated: true}]")
		s.replace(subnetOf("a"), `{"addressPrefix":"10.1.31.0/24"}`)
		s.writesNothing(func() { s.Do(rig.Removal("shop", "a")) })
	})
}

func TestADeletionSparesWhatWasToBeAdoptedAndWasNeverTagged(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.SeedVNet("shop", "shop-vnet", "10.50.0.0/16")
		s.Seed(nodeSubnet, `{"addressPrefix":"10.50.0.0/24"}`)
		s.Seed(nodeTable, `{}`)
		for _, method := range []string{http.MethodPatch, http.MethodPut} {
			s.Azure.Fail(armsim.Fault{Method: method, Status: http.StatusForbidden, Code: "RequestDisallowedByPolicy", Times: 100})
		}
		s.ask(s.request(shop+adopting), events.TypeRunFailed)
		s.Azure.ClearFaults()
		s.Do(rig.Deletion("shop"))
		s.leftNothing(vnet, nodeSubnet, nodeTable)
	})
}

func TestAnAddressAddedToTheGatewayIsInTheOutputsAndTheAPIsRule(t *testing.T) {
	const request = shop + "apiServerLB: {allowedSources: [198.51.100.0/24]}"
	rule := rig.ID("shop", "networkSecurityGroups/shop-controlplane-nsg/securityRules/allow_apiserver_cluster")
	run(t, rig.Options{}, func(s *site) {
		own := s.Apply(request).Network.Egress.Addresses
		gateway := s.All("natGateways")[0]
		second := s.Seed(rig.ID("shop", "publicIPAddresses/second"), `{"publicIPAllocationMethod":"Static"}`)
		address := *rig.Get[armnetwork.PublicIPAddress](s.Rig, second).Properties.IPAddress
		isAllowed := func() bool {
			return strings.Contains(string(must(json.Marshal(s.Azure.Snapshot()[rule]))), `"`+address+`"`)
		}
		var before json.RawMessage
		s.Must(s.Azure.Edit(gateway, func(p map[string]json.RawMessage) {
			before = p["publicIpAddresses"]
			added := append(parse[[]armnetwork.SubResource](before), armnetwork.SubResource{ID: &second})
			p["publicIpAddresses"] = must(json.Marshal(added))
		}))

		drift := s.drift(true)
		equal(s, "the gateway's drift", drift.Drifted[0].Fields,
			[]resource.FieldChange{{Field: "recorded addresses", From: "[]", To: "[" + address + "]"}})
		answer := s.ends(drift.Run, events.TypeClusterReady)
		equal(s, "in the rule", isAllowed(), true)
		equal(s, "in the outputs", slices.Contains(answer.Data.Network.Egress.Addresses, netip.MustParseAddr(address)), true)
		requireSound(s.t, s.Rig)

		s.Must(s.Azure.Edit(gateway, func(p map[string]json.RawMessage) { p["publicIpAddresses"] = before }))
		equal(s, "the outputs without it", s.appliesAsPlanned(s.request(request)).Data.Network.Egress.Addresses, own)
		equal(s, "in the rule once it has gone", isAllowed(), false)
	})
}

func TestLimitingTheAPIWarnsOfAnotherOwnersRuleThatKeepsItOpen(t *testing.T) {
	const limited = shop + "apiServerLB: {allowedSources: [198.51.100.0/24]}\n"
	rule := rig.ID("shop", "networkSecurityGroups/shop-controlplane-nsg/securityRules/kube-api")
	for name, adopts := range map[string]bool{"in an update": false, "in an adoption": true} {
		t.Run(name, func(t *testing.T) {
			run(t, rig.Options{}, func(s *site) {
				s.Apply(shop)
				s.Must(s.Azure.Put(rule, `{"properties": {"priority": 150, "direction": "Inbound", "access": "Allow",
					"protocol": "Tcp", "sourceAddressPrefix": "*", "sourcePortRange": "*",
					"destinationAddressPrefix": "*", "destinationPortRange": "6443"}}`))
				if adopts {
					s.Do(keeping(rig.Deletion("shop")))
				}
				warnings := s.Apply(fmt.Sprint(limited, "adopt: ", adopts)).Warnings
				if len(warnings) != 1 || warnings[0].Code != spec.Code(spec.WarnOpenAccess) ||
					!strings.Contains(warnings[0].Message, "kube-api") {
					t.Errorf("want one open-access warning that names the rule, got: %v", warnings)
				}
				s.present(rule)

				s.Must(s.Azure.Delete(rule))
				equal(s, "the warnings once it has gone", s.Apply(limited).Warnings, nil)
			})
		})
	}
}
