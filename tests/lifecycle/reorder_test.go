package lifecycle

import (
	"fmt"
	"path"
	"slices"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"

	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/spec"
	"github.com/underlay/underlay/shared/state"
	"github.com/underlay/underlay/tests/rig"
)

const (
	deleteShop = "delete"
	removeA    = "remove a"
	northShop  = shop + "location: northeurope\n"
)

func (s *site) event(text string, second int) events.Request {
	r := rig.Deletion("shop")
	if text == removeA {
		r = rig.Removal("shop", "a")
	} else if text != deleteShop {
		r = s.request(text)
	}
	return s.dated(r, fmt.Sprint("t", second), second)
}

// Package state tries every order of every short story. These are the ones that need the real planner and Azure.
func TestLateEventsEndAsTheirOrderInTimeDoes(t *testing.T) {
	for name, tt := range map[string]struct {
		story    []string
		orders   [][]int
		location string
		pools    []string
	}{
		"a deleted cluster's pool is not in the next one": {
			story:  []string{shop, pool("a"), deleteShop, shop},
			orders: [][]int{{0, 3, 2, 1}, {0, 1, 3, 2}, {3, 1, 0, 2}}, location: rig.Location,
		},
		"a late request still adds the pools that only it lists": {
			story:  []string{shop + "pools: [{name: a, dedicated: true}, {name: b, dedicated: true}]", removeA, shop},
			orders: [][]int{{2, 1, 0}, {2, 0, 1}}, location: rig.Location, pools: []string{"b"},
		},
		"a re-creation in another region": {
			story:  []string{shop + "pools: [{name: a, dedicated: true}]", deleteShop, northShop, pool("b")},
			orders: [][]int{{0, 2, 1, 3}, {0, 2, 3, 1}, {2, 0, 3, 1}}, location: "northeurope", pools: []string{"b"},
		},
		"a pool added again in another size": {
			story:  []string{shop, pool("a"), removeA, pool("a") + "prefixLength: 26"},
			orders: [][]int{{0, 1, 3, 2}}, location: rig.Location, pools: []string{"a"},
		},
	} {
		for _, order := range tt.orders {
			t.Run(fmt.Sprint(name, order), func(t *testing.T) {
				run(t, rig.Options{}, func(s *site) {
					for _, i := range order {
						s.start(s.event(tt.story[i], i))
						s.pass(90 * time.Second)
					}
					s.pass(time.Hour)
					subnets := []string{"shop-controlplane-subnet", "shop-node-subnet"}
					for _, name := range tt.pools {
						subnets = append(subnets, "shop-"+name)
					}
					var got []string
					for _, id := range s.All("subnets") {
						got = append(got, path.Base(id))
					}
					equal(s, "subnets", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(subnets)))
					equal(s, "location", *rig.Get[armnetwork.VirtualNetwork](s.Rig, vnet).Location, tt.location)
					equal(s, "rejections", s.eventsOfType(events.TypeRequestRejected), nil)
					equal(s, "unanswered", s.document().Underway(), nil)
				})
			})
		}
	}
}

func TestAChangeOfRegionWithNoDeletionIsRejectedAfterTheWait(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.Do(s.event(shop, 0))
		moved := s.event(northShop, 2)
		verdicts, err := s.Engine.Inspector.Check(s.t.Context(), []events.Request{moved, s.event(pool("a"), 3)})
		s.Must(err)
		equal(s, "the plan's problem", verdicts[0].Problems[0].Code, spec.CodeImmutable)

		s.writesNothing(func() {
			sent := time.Now()
			answer := s.ask(moved, events.TypeRequestRejected)
			s.says(answer, "cannot change", "northeurope")
			equal(s, "waited", answer.Time.Sub(sent).Round(time.Minute), 5*time.Minute)
		})
	})
}

func TestThePlanOfALateEventHasItsFollowUps(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.Do(s.event(shop, 5))
		for _, late := range []events.Request{s.event(shop+"pools: [{name: a, dedicated: true}]", 1), s.event(deleteShop, 2)} {
			preview, err := s.Engine.Inspector.Preview(s.t.Context(), []events.Request{late})
			s.Must(err)
			s.Azure.ResetCalls()
			s.ask(late, events.TypeRequestSuperseded)
			s.until("the follow-up's answer", func() bool { return len(s.document().Underway()) == 0 })
			equal(s, "any writes", len(s.Writes()) > 0, true)
			equal(s, "writes", slices.Sorted(slices.Values(s.Writes())), slices.Sorted(slices.Values(rig.WritesOf(preview))))
		}
		equal(s, "the source", s.eventsOfType(events.TypePoolReleased)[0].Data.Request.Source, state.FollowUpSource)
	})
}

func TestARemovalOfNothingWarns(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.Apply(shop + "pools: [{name: gpu}, {name: cpu}]")
		warnings := s.ask(rig.Removal("shop", "gpuu"), events.TypePoolReleased).Data.Warnings
		equal(s, "the pools", warnings[0].Detail, "pools: cpu, gpu")
		warnings = s.ask(rig.Deletion("shopp"), events.TypeClusterReleased).Data.Warnings
		equal(s, "the code", warnings[0].Code, spec.Code(spec.WarnNothingRemoved))
		equal(s, "a real removal", s.ask(rig.Removal("shop", "gpu"), events.TypePoolReleased).Data.Warnings, nil)
		equal(s, "a real deletion", s.ask(rig.Deletion("shop"), events.TypeClusterReleased).Data.Warnings, nil)
	})
}

func TestOneEventIDForTwoClustersGivesTwoRunsAndTwoAnswers(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		for id, second := range map[string]int{"built": 0, "rejected as from the future": 7200} {
			one, other := s.dated(s.request(shop), id, second), s.dated(s.request("kind: Cluster\nname: other"), id, second)
			s.Send(one, other)
			s.pass(5 * time.Minute)
			first, _ := s.AnswerIn("shop", one.Run())
			next, _ := s.AnswerIn("other", other.Run())
			equal(s, "clusters", []string{first.Data.Cluster, next.Data.Cluster}, []string{"shop", "other"})
			equal(s, "the answers share an id", first.ID == next.ID, false)
			history, err := s.Engine.Inspector.Run(s.t.Context(), "other", other.Run())
			s.Must(err)
			equal(s, "the stored answer", history.Answer.ID, next.ID)
		}
	})
}

func TestALateDeletionTakesNoPoolOfAProtectedCluster(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.Do(s.event(shop+"protect: true\npools: [{name: a, dedicated: true}]", 0))
		s.Do(s.event(shop+"protect: true", 4))
		s.writesNothing(func() {
			s.ask(s.event(deleteShop, 2), events.TypeRequestSuperseded)
			s.until("the answer to the pool's follow-up", func() bool { return len(s.eventsOfType(events.TypeRequestRejected)) > 0 })
		})
		s.says(s.eventsOfType(events.TypeRequestRejected)[0], "protected", "pool a")
	})
}

func TestALateRequestStillTurnsProtectOn(t *testing.T) {
	const on, off = shop + "protect: true", shop + "protect: false"
	for name, tt := range map[string]struct {
		story     []string
		order     []int
		protected bool
	}{
		"a later request leaves it out":     {[]string{on, shop}, []int{1, 0}, true},
		"it was turned off before":          {[]string{off, on, shop}, []int{0, 2, 1}, true},
		"a later request turned it off":     {[]string{on, off, shop}, []int{1, 2, 0}, false},
		"that request was late too":         {[]string{on, off, shop}, []int{2, 1, 0}, false},
		"it was for a deleted cluster":      {[]string{on, deleteShop, shop}, []int{1, 2, 0}, false},
		"a late request never turns it off": {[]string{on, off, shop}, []int{0, 2, 1}, true},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, rig.Options{}, func(s *site) {
				for _, i := range tt.order {
					s.Await(s.Send(s.event(tt.story[i], i))...)
				}
				s.Await(s.Send(s.event(deleteShop, len(tt.story)))...)
				equal(s, "the VNet survives a deletion", len(s.All("virtualNetworks")) == 1, tt.protected)
			})
		})
	}
}
