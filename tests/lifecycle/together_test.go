package lifecycle

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/local/memory"
	"github.com/underlay/underlay/shared/spec"
	"github.com/underlay/underlay/tests/rig"
)

func dedicatedPools(n int) []events.Request {
	return lo.Times(n, func(i int) events.Request {
		return events.Request{Pool: &spec.Pool{Cluster: "shop", Name: fmt.Sprint("p", i), Dedicated: true, PrefixLength: 26}}
	})
}

func TestInABurstEachRequestIsAnsweredAndABadOneIsRejectedAlone(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		s.Apply(shop)
		requests := dedicatedPools(16)
		bad := map[int]bool{0: true, 9: true}
		for i := range bad {
			requests[i].Pool = &spec.Pool{Cluster: "shop", Name: fmt.Sprint("p", i)}
			requests[i].Pool.SubnetName = "missing"
		}
		runs := s.Send(requests...)
		for i, a := range s.Await(runs...) {
			pool := requests[i].Pool.Name
			equal(s, "the answer's run and pool", []string{a.Data.Run, a.Data.Pool}, []string{runs[i], pool})
			equal(s, pool, a.Type, lo.Ternary(bad[i], events.TypeRequestRejected, events.TypePoolReady))
			if bad[i] && (len(a.Data.Problems) != 1 || !strings.HasPrefix(a.Data.Problems[0].Path, "pools["+pool+"]")) {
				s.t.Errorf("%s was rejected for: %v", pool, a.Data.Problems)
			}
		}
		equal(s, "pools", len(s.document().Layout.Pools), 14)
	})
}

func TestPoolsThatAreReceivedInOrderTakeOneAcceptance(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		w := s.restart()
		s.Apply(shop)
		var runs []string
		// Stop counting at the first message, as the step that it starts writes the cluster too.
		w.lose.set(func(engine.Message) bool {
			w.refusePut.clear()
			return false
		})
		writes := w.writesDuring(func() { runs = s.receiveInOrder(dedicatedPools(20)) })
		equal(s, "writes of the VNet's ledger", writes["ledger"], 1)
		equal(s, "writes of the cluster: the inbox, and the acceptance", writes["cluster"], 2)
		s.Succeed(runs...)

		removals := []events.Request{rig.Removal("shop", "p1"), rig.Removal("shop", "p2"), rig.Removal("shop", "p3")}
		removals[1].Removal.Keep = true
		s.Succeed(s.receiveInOrder(removals)...)
		s.absent(vnet+"/subnets/shop-p1", vnet+"/subnets/shop-p3")
		s.present(vnet+"/subnets/shop-p2", vnet+"/subnets/shop-p4")
	})
}

// receiveInOrder hands requests to intake as the command line does, and returns their runs.
func (s *site) receiveInOrder(requests []events.Request) (runs []string) {
	s.t.Helper()
	s.pass(time.Second)
	for i := range requests {
		requests[i].Time = time.Now().Add(time.Duration(i))
		requests[i].Origin = events.Origin{Source: "urn:underlay:test", ID: requests[i].Time.Format(time.RFC3339Nano)}
		runs = append(runs, requests[i].Run())
	}
	for _, list := range engine.RequestLists(requests) {
		s.Must(s.PublishInOrder(s.t.Context(), list))
	}
	return runs
}

// randomPools returns requests of which some repeat a pool, gain zones, need a gateway, or find no room.
func randomPools(seed uint64, n int) []events.Request {
	random := rand.New(rand.NewPCG(seed, 0))
	return lo.Times(n, func(int) events.Request {
		name := random.IntN(12)
		return events.Request{Pool: &spec.Pool{
			Cluster: "shop", Name: fmt.Sprint("p", name), Dedicated: name > 0, PrefixLength: lo.Ternary(name > 0, 23+name%5, 0),
			Zones: []spec.Zone{"1", "2", "3"}[:lo.Ternary(name%3 == 0, 0, 1+random.IntN(3))],
		}}
	})
}

// A saved plan, and apply through the API, send their requests one by one. The dry run must say what those will get.
func TestAPoolGetsNoRoomFromALaterRequest(t *testing.T) {
	shared := func(name, size string) string {
		return fmt.Sprintf("{kind: Pool, cluster: shop, name: %s, %s}", name, size)
	}
	for name, c := range map[string]struct {
		before, first, second string
		rejected              []bool
	}{
		"which shrinks its pool": {
			shared("old", "maxNodes: 50"), shared("new", "maxNodes: 30"), shared("old", "maxNodes: 10"), []bool{true, false},
		},
		"and leaves none for it by growing": {
			shared("old", "maxNodes: 5"), shared("a", "maxNodes: 80, grow: true"), shared("b", "maxNodes: 30"), []bool{false, true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, rig.Options{}, func(s *site) {
				s.Apply(lean + "subnets: [{role: node, prefixLength: 26}]")
				s.Do(s.request(c.before))
				verdicts, err := s.Engine.Inspector.Check(s.t.Context(), []events.Request{s.request(c.first), s.request(c.second)})
				s.Must(err)
				var planned, applied []bool
				for i, text := range []string{c.first, c.second} {
					planned = append(planned, len(verdicts[i].Problems) > 0)
					applied = append(applied, s.Await(s.Send(s.request(text))...)[0].Type == events.TypeRequestRejected)
				}
				equal(s, "rejected one by one", applied, c.rejected)
				equal(s, "rejected in the dry run", planned, c.rejected)
			})
		})
	}
}

func TestPlanningTogetherEndsAsPlanningInTurn(t *testing.T) {
	type ending struct {
		Rejections, Revisions []string
		Ranges                map[string]string
	}
	tell := func(t *testing.T, seed uint64, send func(s *site, requests []events.Request, e *ending)) (e ending) {
		run(t, rig.Options{}, func(s *site) {
			s.Apply(shop + []string{"", "vnet: {prefixLength: 21}", "vnet: {prefixLength: 21, grow: true}"}[seed%3])
			for round := range uint64(2) {
				send(s, randomPools(2*seed+round, 8), &e)
			}
			e.Ranges = map[string]string{}
			for _, p := range s.document().Pieces {
				e.Ranges[string(p.Desired.ID)] = fmt.Sprint(p.Ranges())
			}
		})
		return e
	}
	codes := func(problems spec.Problems) string {
		return fmt.Sprint(lo.Map(problems, func(p spec.Problem, _ int) string { return string(p.Code) + " at " + p.Path }))
	}
	together := func(s *site, requests []events.Request, e *ending) {
		verdicts, err := s.Engine.Inspector.Check(s.t.Context(), requests)
		s.Must(err)
		for i, a := range s.Await(s.receiveInOrder(requests)...) {
			equal(s, "the problems of the dry run", codes(verdicts[i].Problems), codes(a.Data.Problems))
			e.Rejections, e.Revisions = append(e.Rejections, codes(a.Data.Problems)), append(e.Revisions, verdicts[i].Revision)
		}
	}
	inTurn := func(s *site, requests []events.Request, e *ending) {
		var runs []string
		for i := range requests {
			e.Revisions = append(e.Revisions, s.document().Revision())
			runs = append(runs, s.receiveInOrder(requests[i:i+1])...)
		}
		for _, a := range s.Await(runs...) {
			e.Rejections = append(e.Rejections, codes(a.Data.Problems))
		}
	}
	first, last := rig.Seeds(t, 3)
	for seed := first; seed <= last; seed++ {
		if diff := cmp.Diff(tell(t, seed, inTurn), tell(t, seed, together)); diff != "" {
			t.Errorf("seed %d (-in turn +together):\n%s", seed, diff)
		}
	}
}

// unsureStore reports a time-out for the first write of several requests to an inbox, which lands all the same. Its
// writes take a moment, so that requests gather behind them.
type unsureStore struct {
	engine.Store
	failed atomic.Bool
}

func (u *unsureStore) Put(ctx context.Context, doc engine.Document) (string, error) {
	time.Sleep(10 * time.Millisecond)
	etag, err := u.Store.Put(ctx, doc)
	if err == nil && bytes.Count(doc.Body, []byte(`"ticket"`)) > 1 && u.failed.CompareAndSwap(false, true) {
		return "", errDown
	}
	return etag, err
}

func TestRequestsThatWereSavedByAnInvocationWhichThenFailedNeedNoSweep(t *testing.T) {
	store := &unsureStore{Store: memory.New()}
	run(t, rig.Options{Store: store}, func(s *site) {
		s.Apply(shop)
		s.Do(dedicatedPools(8)...)
		equal(s, "a write of several requests failed", store.failed.Load(), true)
		equal(s, "requests in all", s.document().LastRequestSeq, 9)
	})
}
