// Package lifecycle tests the whole life of a network, from the outside: requests go in, and the tests look at
// the events that come out and at what is in the simulated Azure.
package lifecycle

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/local/broker"
	"github.com/underlay/underlay/shared/local/embedded"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/state"
	"github.com/underlay/underlay/tests/rig"
)

const shop = "kind: Cluster\nname: shop\n"

var (
	vnet       = rig.ID("shop", "virtualNetworks/shop-vnet")
	nodeSubnet = vnet + "/subnets/shop-node-subnet"
	nodeNSG    = rig.ID("shop", "networkSecurityGroups/shop-node-nsg")
	nodeTable  = rig.ID("shop", "routeTables/shop-node-routetable")
	machine    = rig.ID("shop", "networkInterfaces/machine")
)

func pool(name string) string {
	return "kind: Pool\ncluster: shop\ndedicated: true\nname: " + name + "\n"
}
func subnetOf(pool string) string { return vnet + "/subnets/shop-" + pool }

// A site is a rig that remembers every event.
type site struct {
	*rig.Rig
	t     *testing.T
	began time.Time
	topic rig.Topic
}

// run also holds that no request gets two different final answers, unless it failed and was retried.
func run(t *testing.T, o rig.Options, test func(s *site)) {
	t.Helper()
	rig.Run(t, o, func(t *testing.T, r *rig.Rig) {
		s := &site{Rig: r, t: t, began: time.Now()}
		s.topic.Listen(t, r.Broker)
		test(s)
		synctest.Wait()
		answers := map[string]string{}
		for _, e := range s.events(func(e events.Result) bool { return e.Data.Final }) {
			run := e.Data.Cluster + "/" + e.Data.Run
			if first, ok := answers[run]; ok && first != e.Type && first != events.TypeRunFailed {
				t.Errorf("request %s was answered both %s and %s", e.Data.Request.ID, first, e.Type)
			}
			answers[run] = e.Type
		}
	})
}

// restart starts a new process, whose store and bus can be made to fail.
func (s *site) restart() *wiring {
	w := &wiring{Store: s.Store, broker: broker.New()}
	s.topic.Listen(s.t, w.broker)
	s.Restart(func(o *embedded.Options) { o.Store, o.Broker, o.Bus = w, w.broker, w })
	return w
}

func (s *site) events(match func(events.Result) bool) []events.Result {
	return slices.DeleteFunc(s.topic.Events(), func(e events.Result) bool { return !match(e) })
}

func (s *site) eventsOfType(eventType string) []events.Result {
	return s.events(func(e events.Result) bool { return e.Type == eventType })
}

// pass lets simulated time go by.
func (s *site) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// until waits, in simulated time, for something to come true.
func (s *site) until(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Hour); !done(); s.pass(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("an hour passed without %s", what)
		}
	}
}

func (s *site) request(yaml string) events.Request { return s.YAML(yaml)[0] }

// dated gives a request an id, and a time that is so many seconds into the test.
func (s *site) dated(r events.Request, id string, second int) events.Request {
	r.Origin, r.Time = events.Origin{Source: "/upstream", ID: id}, s.began.Add(time.Duration(second)*time.Second)
	return r
}

func (s *site) start(r events.Request) (run string) { return s.Send(r)[0] }

// ask sends a request, whose first answer must be of the type.
func (s *site) ask(r events.Request, eventType string) events.Result {
	s.t.Helper()
	return s.is(s.Await(s.start(r))[0], eventType)
}

// ends waits for a run's final answer, which must be of the type.
func (s *site) ends(run, eventType string) (answer events.Result) {
	s.t.Helper()
	for deadline := time.Now().Add(2 * time.Hour); !answer.Data.Final; answer, _ = s.Answer(run) {
		if s.pass(time.Second); time.Now().After(deadline) {
			s.t.Fatalf("no final answer, and the last was %+v", answer)
		}
	}
	return s.is(answer, eventType)
}

func (s *site) is(answer events.Result, eventType string) events.Result {
	s.t.Helper()
	if answer.Type != eventType {
		s.t.Fatalf("request %s was answered %s, want %s\n%v\n%+v", answer.Data.Request.ID, answer.Type, eventType, answer.Data.Problems, answer.Data.Pieces)
	}
	return answer
}

func (s *site) retry() []string {
	s.t.Helper()
	s.pass(time.Second)
	// The old answers go first, as a piece that is refused again is answered at once.
	for _, open := range s.document().Runs {
		s.Forget(open.Run)
	}
	runs, err := s.Engine.Maintenance.Retry(s.t.Context(), "shop")
	s.Must(err)
	return runs
}

// document returns the state of shop.
func (s *site) document() *state.Cluster {
	s.t.Helper()
	c, err := s.Engine.Inspector.Cluster(s.t.Context(), "shop")
	s.Must(err)
	return c
}

func (s *site) present(ids ...string) {
	s.t.Helper()
	for _, id := range ids {
		if !s.Has(id) {
			s.t.Errorf("%s is not in Azure", id)
		}
	}
}

func (s *site) absent(ids ...string) {
	s.t.Helper()
	for _, id := range ids {
		if s.Has(id) {
			s.t.Errorf("%s is in Azure", id)
		}
	}
}

// writesNothing holds that Azure is not written to while f runs, or in the minutes after.
func (s *site) writesNothing(f func()) {
	s.t.Helper()
	s.Azure.ResetCalls()
	f()
	s.pass(5 * time.Minute)
	if n := s.Azure.Counts().Writes; n > 0 {
		s.t.Errorf("%d writes, of which Azure took %v", n, s.Writes())
	}
}

func (s *site) rangeOf(subnet string) netip.Prefix {
	s.t.Helper()
	return netip.MustParsePrefix(*s.Subnet(subnet).AddressPrefix)
}

// reserved returns every hold in every ledger.
func (s *site) reserved() (held []resource.LedgerEntry) {
	s.t.Helper()
	for doc, err := range s.Store.List(s.t.Context(), "ledger", "") {
		s.Must(err)
		ledger, err := state.Decode[state.Ledger](doc.Body)
		s.Must(err)
		held = append(held, ledger.Entries(state.ReservationSet{})...)
	}
	return held
}

func (s *site) isReserved(p netip.Prefix) bool {
	return slices.ContainsFunc(s.reserved(), func(h resource.LedgerEntry) bool { return h.Prefix == p })
}

// leftNothing holds that no reservation is left, and nothing in Azure but resource groups and the given ids.
func (s *site) leftNothing(but ...string) {
	s.t.Helper()
	ids := slices.DeleteFunc(s.Azure.IDs(), func(id string) bool { return !strings.Contains(id, "/providers/") })
	if diff := cmp.Diff(but, ids, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		s.t.Errorf("left in Azure (-want +got):\n%s", diff)
	}
	if held := s.reserved(); len(held) > 0 {
		s.t.Errorf("still reserved: %v", held)
	}
}

// says holds that an answer's problems or pieces have all the words.
func (s *site) says(answer events.Result, words ...string) {
	s.t.Helper()
	text := fmt.Sprint(answer.Data.Problems, answer.Data.Pieces)
	for _, w := range words {
		if !strings.Contains(text, w) {
			s.t.Errorf("%s does not say %q:\n%s", answer.Type, w, text)
		}
	}
}

func equal[T any](s *site, what string, got, want T) {
	s.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateComparable(netip.Prefix{}, netip.Addr{})); diff != "" {
		s.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
