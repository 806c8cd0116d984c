package lifecycle

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/local/armsim"
	"github.com/underlay/underlay/shared/local/embedded"
	"github.com/underlay/underlay/shared/state"
	"github.com/underlay/underlay/tests/rig"
)

const inOwnersVNet = "vnet: {name: owner-vnet, resourceGroup: owner, existing: true}\n"

var (
	ownersVNet       = rig.ID("owner", "virtualNetworks/owner-vnet")
	guestInOwnSubnet = strings.Replace(sharer("guest", "prefixLength: 24"), "name: nodes", "name: guest", 1) + inOwnersVNet
)

// A stallingStore holds back the answer to one read of a ledger, so that its reader goes on with a stale copy.
type stallingStore struct {
	engine.Store
	// about, if it is set, leaves out the ledgers that do not mention it.
	about string
	// countdown is how many reads are left, the stalled one included.
	countdown atomic.Int32
	stalled   chan struct{}
}

func (w *stallingStore) Get(ctx context.Context, key engine.Key) (engine.Document, error) {
	doc, err := w.Store.Get(ctx, key)
	if key.Kind == "ledger" && bytes.Contains(doc.Body, []byte(w.about)) && w.countdown.Add(-1) == 0 {
		close(w.stalled)
		// That is long enough for the other request to end, and short enough that a leased write is still sent.
		time.Sleep(state.DefaultTiming().SendWindow - time.Second)
	}
	return doc, err
}

// A race is between an owner's deletion and a guest's request, for a contested resource.
type race struct {
	owner, guest, contested string
	// about is for the stallingStore. It keeps a race between larger clusters to the reads that matter.
	about string
}

// overtake sends a request, and a second one while the first is stalled at its nth read of a ledger. It returns no
// answers if the first ends before that read, or has deleted the contested resource by then.
func (s *site) overtake(first, second events.Request, n int, r race) []events.Result {
	w := &stallingStore{Store: s.Store, about: r.about, stalled: make(chan struct{})}
	w.countdown.Store(int32(n))
	s.Restart(func(o *embedded.Options) { o.Store = w })
	run := s.start(first)
	select {
	case <-w.stalled:
		if s.Has(r.contested) {
			return s.Await(run, s.start(second))
		}
	case <-time.After(time.Minute):
	}
	return nil
}

// Each order is tried with a stall at each of the first request's looks at a ledger. This Azure does not change a
// VNet's ETag for a new subnet, so no condition protects the guest.
func TestAGuestThatRacesItsOwnersDeletionIsWholeOrIsToldThatItLost(t *testing.T) {
	const inZone = "apiServerLB: {type: Internal}\negress: {type: none}\nprivateDNS: {zone: k8s.internal, resourceGroup: dns, "
	owner, azure := sharer("owner", "role: node"), rig.Awkward().Azure
	azure.Delays = armsim.Delays{Bastion: 1} // With no delays, a zone's links and the zone can all go during one stall.
	for name, c := range map[string]race{
		"in its own subnet":     {owner: owner, guest: guestInOwnSubnet, contested: ownersVNet},
		"in the owner's subnet": {owner: owner, guest: sharer("guest", "role: node") + inOwnersVNet, contested: ownersVNet},
		"in the owner's zone": {
			owner:     "name: owner\n" + inZone + "recordName: owner}",
			guest:     "name: guest\n" + inZone + "recordName: guest, existing: true}",
			contested: rig.ID("dns", "privateDnsZones/k8s.internal"), about: "k8s.internal",
		},
	} {
		for order, guestIsFirst := range map[string]bool{"the deletion first": false, "the guest first": true} {
			t.Run(name+"/"+order, func(t *testing.T) {
				won := map[bool]int{}
				for n, raced := 1, true; raced; n++ {
					run(t, rig.Options{Azure: azure, Instances: 2}, func(s *site) {
						s.Apply(c.owner)
						s.pass(time.Minute)
						requests, guestAt := []events.Request{rig.Deletion("owner"), s.request(c.guest)}, 1
						if guestIsFirst {
							requests[0], requests[1], guestAt = requests[1], requests[0], 0
						}
						answers := s.overtake(requests[0], requests[1], n, c)
						if raced = answers != nil; raced {
							won[s.guestWon(c.contested, fmt.Sprint("at read ", n), answers[guestAt], answers[1-guestAt])]++
						}
					})
				}
				if won[true] == 0 || won[false] == 0 {
					t.Errorf("the guest won %d races and lost %d, want some of each", won[true], won[false])
				}
			})
		}
	}
}

// guestWon checks the end of a race, and that both clusters can then be deleted.
func (s *site) guestWon(contested, when string, guest, owner events.Result) bool {
	s.t.Helper()
	s.is(owner, events.TypeClusterReleased)
	s.pass(time.Minute)
	won, name := guest.Type == events.TypeClusterReady, path.Base(contested)
	equal(s, "whether "+name+" is there, "+when, s.Has(contested), won)
	if won {
		s.says(owner, name, "guest")
		report, err := s.Engine.Maintenance.Drift(s.t.Context(), "guest", false)
		s.Must(err)
		equal(s, "the guest's drift, "+when, len(report.Drifted), 0)
	} else {
		equal(s, "whether the guest's answer is final, "+when, guest.Data.Final, true)
		s.says(guest, name)
	}
	s.Do(rig.Deletion("guest"))
	s.Do(rig.Deletion("owner"))
	s.leftNothing()
	return won
}

// The guest is in the owner's VNet already, so only the subnet is new to it.
func TestAGuestThatTakesUpASubnetAsItsOwnerRemovesItIsNotReadyWithoutIt(t *testing.T) {
	r := race{
		owner:     sharer("owner", "role: node") + "pools: [{name: gpu, dedicated: true}]",
		guest:     strings.Replace(guestInOwnSubnet, "}]", "}, {name: owner-gpu, existing: true}]", 1),
		contested: ownersVNet + "/subnets/owner-gpu",
	}
	raceRemoval(t, r, rig.Removal("owner", "gpu"), func(s *site) {
		s.Apply(r.owner)
		s.Apply(guestInOwnSubnet)
	})
}

func TestAClusterThatReturnsAsAGuestOfItsKeptVNetIsNotReadyWithoutIt(t *testing.T) {
	r := race{
		owner:     sharer("owner", "role: node") + "adopt: true",
		guest:     sharer("guest", "role: node") + inOwnersVNet,
		contested: ownersVNet,
	}
	raceRemoval(t, r, rig.Deletion("owner"), func(s *site) {
		s.Apply(sharer("guest", "role: node") + "resourceGroup: owner\nvnet: {name: owner-vnet}")
		s.Do(keeping(rig.Deletion("guest")))
		s.Apply(r.owner)
	})
}

// raceRemoval has the guest overtake a removal at each of that one's looks at a ledger.
func raceRemoval(t *testing.T, r race, removal events.Request, prepare func(*site)) {
	won := map[bool]int{}
	for n, raced := 1, true; raced; n++ {
		run(t, rig.Options{Azure: rig.Awkward().Azure, Instances: 2}, func(s *site) {
			prepare(s)
			s.pass(time.Minute)
			answers := s.overtake(removal, s.request(r.guest), n, r)
			if raced = answers != nil; raced {
				s.pass(time.Minute)
				ready := answers[1].Type == events.TypeClusterReady
				equal(s, fmt.Sprint("whether ", path.Base(r.contested), " is there, at read ", n), s.Has(r.contested), ready)
				won[ready]++
			}
		})
	}
	if won[true] == 0 || won[false] == 0 {
		t.Errorf("the guest won %d races and lost %d", won[true], won[false])
	}
}

func TestAGuestThatHasBeenReadyDoesNotDependOnItsOwnersDocument(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.Apply(sharer("owner", "role: node"))
		s.Apply(guestInOwnSubnet)
		owner := must(s.Store.Get(s.t.Context(), engine.Key{Kind: "cluster", ID: "owner"}))
		owner.Body = []byte(`{"format":2,"pieces":7}`)
		must(s.Store.Put(s.t.Context(), owner))
		s.Apply(guestInOwnSubnet + "tags: {team: web}")
	})
}
