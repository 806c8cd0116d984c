package lifecycle

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/state"
	"github.com/underlay/underlay/tests/rig"
)

// A fixture is the state of one format with work in flight, the simulator at that moment, and the requests
// behind them. It stands for what users have on disk: when a test fails on one, the release is at fault.
type fixture int

func (f fixture) state() string { return fmt.Sprintf("testdata/format-%d.jsonl", f) }
func (f fixture) azure() string { return fmt.Sprintf("testdata/format-%d.azure.jsonl", f) }

// requests reads each document by itself, or a pool would become part of its cluster's request.
func (f fixture) requests(s *site) (all []events.Request) {
	for document := range strings.SplitSeq(string(must(os.ReadFile(fmt.Sprintf("testdata/format-%d.yaml", f)))), "---\n") {
		all = append(all, s.request(document))
	}
	return all
}

func forEachFormat(t *testing.T, test func(t *testing.T, f fixture)) {
	for format := 1; format <= state.Format; format++ {
		t.Run(fmt.Sprint("format ", format), func(t *testing.T) { test(t, fixture(format)) })
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// documents returns the bodies in a fixture by their kind.
func (f fixture) documents() map[string][]json.RawMessage {
	byKind := map[string][]json.RawMessage{}
	for line := range bytes.Lines(must(os.ReadFile(f.state()))) {
		if l := parse[struct {
			Kind string
			Body json.RawMessage
		}](line); l.Kind != "" {
			byKind[l.Kind] = append(byKind[l.Kind], l.Body)
		}
	}
	return byKind
}

func (f fixture) clusters() (all []*state.Cluster) {
	for _, body := range f.documents()["cluster"] {
		all = append(all, must(state.Decode[state.Cluster](body)))
	}
	return all
}

func parse[T any](text []byte) T {
	value := new(T)
	return *must(value, json.Unmarshal(text, value))
}

func rewrite[D state.Document](body []byte) []byte {
	return must(json.Marshal(must(state.Decode[D](body))))
}

// withoutAdditions takes what an upgrade adds out of a rewritten document, and puts its format back.
func withoutAdditions(stored, rewritten any) {
	switch now := rewritten.(type) {
	case map[string]any:
		was, _ := stored.(map[string]any)
		for key := range now {
			if old, ok := was[key]; !ok {
				delete(now, key)
			} else if key == "format" {
				now[key] = old
			} else {
				withoutAdditions(old, now[key])
			}
		}
	case []any:
		was, _ := stored.([]any)
		for i := range min(len(was), len(now)) {
			withoutAdditions(was[i], now[i])
		}
	}
}

func TestRewritingADocumentOfAnyReleaseLosesNoField(t *testing.T) {
	forEachFormat(t, func(t *testing.T, f fixture) {
		documents := f.documents()
		for kind, rewrite := range map[string]func([]byte) []byte{
			"installation": rewrite[state.Installation], "cluster": rewrite[state.Cluster],
			"ledger": rewrite[state.Ledger], "run": rewrite[state.History],
		} {
			if len(documents[kind]) == 0 {
				t.Errorf("the fixture has no %s", kind)
			}
			for _, body := range documents[kind] {
				stored, rewritten := parse[map[string]any](body), parse[map[string]any](rewrite(body))
				if rewritten["format"] != float64(state.Format) {
					t.Errorf("a %s is rewritten in format %v", kind, rewritten["format"])
				}
				if int(f) < state.Format {
					withoutAdditions(stored, rewritten)
				}
				if diff := cmp.Diff(stored, rewritten); diff != "" {
					t.Errorf("a %s (-stored +rewritten):\n%s", kind, diff)
				}
			}
		}
	})
}

func TestTheFirstFixtureHasEveryKindOfPieceAndOfUnfinishedWork(t *testing.T) {
	has := map[string]bool{}
	note := func(what string, found bool) { has[what] = has[what] || found }
	for _, c := range fixture(1).clusters() {
		note("a waiting request", len(c.Inbox) > 0)
		note("an owed answer", slices.ContainsFunc(c.Outbox, func(o state.OutboxEvent) bool { return o.Result.Data.Final }))
		note("a cluster's tombstone", c.Tombstone.ID != "")
		note("a pool's tombstone", slices.ContainsFunc(c.Pools, func(p *state.Pool) bool { return p.Request == nil }))
		note("a failed run", slices.ContainsFunc(c.Runs, func(r *state.Run) bool { return r.Failed }))
		for _, p := range c.Pieces {
			note(string(p.Desired.Kind), true)
			note("a claim in doubt", p.Lease != nil && p.Lease.Operation == "")
			note("a saved operation", p.Lease != nil && p.Lease.Operation != "")
			note("a retained piece", p.Phase == state.PhaseRetained && !p.Kept)
			note("a kept piece", p.Kept)
			note("a blocked piece", p.Phase == state.PhaseBlocked)
		}
	}
	// These are the kinds that format 1 could hold.
	for _, kind := range []resource.Kind{
		resource.KindResourceGroup, resource.KindSecurityGroup, resource.KindRouteTable, resource.KindPublicIP, resource.KindNATGateway,
		resource.KindVNet, resource.KindSubnet, resource.KindLoadBalancer, resource.KindDNSZone, resource.KindDNSLink, resource.KindDNSRecord,
		resource.KindPeering, resource.KindRoleAssignment, resource.KindBastion, resource.KindPrivateEndpoint,
	} {
		note(string(kind), false)
	}
	for _, what := range slices.Sorted(maps.Keys(has)) {
		if !has[what] {
			t.Errorf("the fixture lacks %s", what)
		}
	}
}

// restore takes up the fixture's Azure and its state, at the time that they were saved.
func (f fixture) restore(s *site) {
	for _, c := range f.clusters() {
		time.Sleep(time.Until(c.Updated))
	}
	s.Azure = openAzure(s, restoreAzure(s, f.azure()))
	must(engine.Import(s.t.Context(), s.Store, bytes.NewReader(must(os.ReadFile(f.state()))), state.DefaultTiming()))
	s.restart()
}

func TestAPeeringThatTheFirstReleaseLeftBehindItsPeerWaitsForTheNextRequest(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		f := fixture(1)
		f.restore(s)
		s.pass(time.Hour) // The work in flight ends.
		grow := func(ranges ...string) { s.Must(s.Azure.AddVNet(hub, rig.Location, append(ranges, "10.250.0.0/16")...)) }
		isBehind := func() bool { return strings.Contains(fmt.Sprint(s.drift(false).Drifted), "remoteRanges") }
		grow("10.251.0.0/16")
		equal(s, "drift after the upgrade", isBehind(), false)
		report := fmt.Sprint(must(s.Engine.Inspector.Verify(s.t.Context(), "shop")))
		equal(s, "whether verify has the remedy", strings.Contains(report, "send the cluster's request again"), true)

		s.Azure.ResetCalls()
		s.Await(s.start(s.dated(f.requests(s)[0], "again", int(time.Since(s.began).Seconds()))))
		half := strings.ToLower("PUT " + rig.ID("shop", "virtualNetworks/shop-vnet/virtualNetworkPeerings/shop-vnet-To-hub"))
		equal(s, "whether the request synchronised the half", strings.Contains(strings.ToLower(fmt.Sprint(s.Writes())), half), true)
		grow("10.251.0.0/16", "10.252.0.0/16")
		equal(s, "drift from then on", isBehind(), true)
	})
}

func TestTheStateOfAnyReleaseIsTakenUpAndSeenThrough(t *testing.T) {
	forEachFormat(t, func(t *testing.T, f fixture) {
		run(t, rig.Options{}, func(s *site) {
			var unanswered []state.Cause
			for _, c := range f.clusters() {
				for _, h := range c.Underway() {
					unanswered = append(unanswered, h.Cause)
				}
			}
			f.restore(s)

			// The rig's own ids are those that the fixture's requests had.
			do := func(r events.Request) {
				r.Origin, r.Time = events.Origin{Source: "/later-release", ID: time.Now().String()}, time.Now()
				s.Do(r)
			}
			s.Must(s.Azure.Delete(machine))
			do(s.request("kind: Cluster\nname: later"))
			for _, cause := range unanswered {
				s.ends(cause.Run, map[string]string{events.TypePoolAdded: events.TypePoolReady, events.TypePoolRemoved: events.TypePoolReleased}[cause.Type])
			}
			s.ends(s.retry()[0], events.TypePoolReady)
			s.present(subnetOf("in-doubt"), subnetOf("failed"), rig.ID("managed", "virtualNetworks/managed-vnet/subnets/managed-running"))
			s.absent(subnetOf("blocked"), subnetOf("removed"))

			s.writesNothing(func() {
				for _, r := range f.requests(s) {
					do(r)
				}
				s.ask(s.dated(s.request("kind: Cluster\nname: retained"), "older than its tombstone", 0), events.TypeRequestSuperseded)
			})

			s.Must(s.Azure.Delete(foreignSubnet), s.Azure.Delete(rig.Group("kept")))
			for _, c := range f.clusters() {
				do(rig.Deletion(c.Name))
			}
			s.leftNothing(hub, storage)
		})
	})
}
