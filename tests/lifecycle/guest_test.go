package lifecycle

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/local/embedded"
	"github.com/underlay/underlay/shared/state"
	"github.com/underlay/underlay/tests/rig"
)

var ownersVNet = rig.ID("owner", "virtualNetworks/owner-vnet")

// A stallingStore holds back the answer to one read of a ledger, so that its reader goes on with a stale copy.
type stallingStore struct {
	engine.Store
	// countdown is how many reads are left, the stalled one included.
	countdown atomic.Int32
	stalled   chan struct{}
}

func (w *stallingStore) Get(ctx context.Context, key engine.Key) (engine.Document, error) {
	doc, err := w.Store.Get(ctx, key)
	if key.Kind == "ledger" && w.countdown.Add(-1) == 0 {
		close(w.stalled)
		// That is long enough for the other request to end, and short enough that a leased write is still sent.
		time.Sleep(state.DefaultTiming().SendWindow - time.Second)
	}
	return doc, err
}

// overtake sends a request, and a second one while the first is stalled at its nth read of a ledger. It returns no
// answers if the first ends before that read, or has deleted the owner's VNet by then.
func (s *site) overtake(first, second events.Request, n int) []events.Result {
	w := &stallingStore{Store: s.Store, stalled: make(chan struct{})}
	w.countdown.Store(int32(n))
	s.Restart(func(o *embedded.Options) { o.Store = w })
	run := s.start(first)
	select {
	case <-w.stalled:
		if s.Has(ownersVNet) {
			return s.Await(run, s.start(second))
		}
	case <-time.After(time.Minute):
	}
	return nil
}

// Each order is tried with a stall at each of the first request's looks at a ledger. This Azure does not change a
// VNet's ETag for a new subnet, so no condition protects the guest.
func TestAGuestThatRacesItsOwnersDeletionIsWholeOrIsToldThatItLost(t *testing.T) {
	const inOwnersVNet = "vnet: {name: owner-vnet, resourceGroup: owner, existing: true}"
	for name, guest := range map[string]string{
		"in its own subnet":     strings.Replace(sharer("guest", "prefixLength: 24"), "name: nodes", "name: guest", 1),
		"in the owner's subnet": sharer("guest", "role: node"),
	} {
		for order, guestIsFirst := range map[string]bool{"the deletion first": false, "the guest first": true} {
			t.Run(name+"/"+order, func(t *testing.T) {
				won := map[bool]int{}
				for n, raced := 1, true; raced; n++ {
					run(t, rig.Options{Azure: rig.Awkward().Azure, Instances: 2}, func(s *site) {
						s.Apply(sharer("owner", "role: node"))
						s.pass(time.Minute)
						requests, guestAt := []events.Request{rig.Deletion("owner"), s.request(guest + inOwnersVNet)}, 1
						if guestIsFirst {
							requests[0], requests[1], guestAt = requests[1], requests[0], 0
						}
						answers := s.overtake(requests[0], requests[1], n)
						if raced = answers != nil; raced {
							won[s.guestWon(fmt.Sprint("at read ", n), answers[guestAt], answers[1-guestAt])]++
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
func (s *site) guestWon(when string, guest, owner events.Result) bool {
	s.t.Helper()
	s.is(owner, events.TypeClusterReleased)
	s.pass(time.Minute)
	won := guest.Type == events.TypeClusterReady
	equal(s, "whether the VNet is there, "+when, s.Has(ownersVNet), won)
	if won {
		s.says(owner, "owner-vnet", "guest")
		report, err := s.Engine.Maintenance.Drift(s.t.Context(), "guest", false)
		s.Must(err)
		equal(s, "the guest's drift, "+when, len(report.Drifted), 0)
	} else {
		equal(s, "whether the guest's answer is final, "+when, guest.Data.Final, true)
		s.says(guest, "owner-vnet")
	}
	s.Do(rig.Deletion("guest"))
	s.Do(rig.Deletion("owner"))
	s.leftNothing()
	return won
}
