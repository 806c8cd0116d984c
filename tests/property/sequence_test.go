package property

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/input"
	"github.com/underlay/underlay/shared/local/embedded"
	"github.com/underlay/underlay/shared/spec"
	"github.com/underlay/underlay/tests/rig"
)

// updates is how many steps lie between a sequence's first request and its deletion.
const updates = 10

// A sequence is one seed's requests, and what came of them so far.
type sequence struct {
	*rig.Rig
	t     *testing.T
	rng   *rand.Rand
	tally *tally

	// good is the last request of shop that ended ready, with every pool that is in force. It is nil before the first.
	good rig.Document
	// first is the request that made shop, which settled its fixed fields.
	first rig.Document
	// neighbour says whether the cluster next exists.
	neighbour bool
	// mayBeProtected says whether any request has set protect, which stays on when a later one leaves it out.
	mayBeProtected bool
	// ranges are those that the VNet of shop had grown by when they were last checked.
	ranges []netip.Prefix
	// hasGrown says whether the VNet of shop, or one of its pools, ever has.
	hasGrown bool
	trace    strings.Builder
}

// A message is a request, with its text for the trace.
type message struct {
	events.Request
	text string
}

// An update leads from the last good request to another.
type update struct {
	want    rig.Document
	applied []change
	// there asks for want, and back for the last good request.
	there, back message
	// correction draws another update from the same start. It is nil for a pool's update.
	correction func() (update, bool)
}

func (s *sequence) play(begin start) {
	furniture := furnish(s.Rig)
	if begin.seed != nil {
		begin.seed(s.Rig)
	}
	s.create(begin)
	for range updates {
		switch n := s.rng.IntN(20); {
		case n == 0 && s.canAdoptAll():
			s.loseState()
		case n < 6:
			s.try(s.draw(func() (update, bool) { return s.poolUpdate(poolMutations) }))
		case n < 14 && begin.grows:
			s.try(s.draw(func() (update, bool) { return s.poolUpdate(growthMutations) }))
		default:
			s.try(s.draw(func() (update, bool) { return s.clusterUpdate(s.good, 1+s.rng.IntN(2)) }))
		}
	}
	if s.mayBeProtected {
		s.good = s.good.With("protect", "false")
		s.mustAccept("lifting the protection", s.valid(s.good))
	}
	if s.rng.IntN(4) == 0 && s.sendAndRefuse(deletion("shop")) && s.rng.IntN(2) == 0 {
		s.comeBack()
	}
	s.delete("shop")
	if s.neighbour {
		s.delete("next")
	}
	for _, id := range furniture {
		if !s.Has(id) {
			s.fail("an unmanaged resource is gone: "+collection(id), id)
		}
	}
}

// comeBack follows a failed deletion with the last good request. The cluster starts afresh, so the request may be
// rejected for relying on what only the deleted cluster had, such as its VNet or that VNet's range.
func (s *sequence) comeBack() {
	problems, _ := s.plan(s.valid(s.good))
	incomplete := func(p spec.Problem) bool {
		inOldRange := strings.Contains(p.Path, "privateIP") && s.good.At("vnet.cidrBlocks") == nil
		return reliesOnState(p) || inOldRange || s.reliesOnGrowth(p) ||
			p.Code == spec.CodeRequired || p.Code == spec.CodeNotFound
	}
	if !slices.ContainsFunc(problems, incomplete) {
		s.mustAccept("the way back from a deletion", s.valid(s.good))
	}
}

// create sends the start's request with ever fewer mutations, until one is accepted.
func (s *sequence) create(begin start) {
	first := cluster("shop", begin.request)
	// A neighbour's request counts on the start as it is written.
	for n := s.rng.IntN(5); n > 0 && s.good == nil && begin.neighbour == ""; n-- {
		s.try(s.draw(func() (update, bool) { return s.clusterUpdate(first, n) }))
	}
	if s.good == nil {
		s.mustAccept("a start", s.valid(first))
		s.good = first
	}
	s.first = s.good
	if begin.neighbour != "" {
		s.mustAccept("a neighbour", s.valid(cluster("next", begin.neighbour)))
		s.neighbour = true
	}
}

func cluster(name, text string) rig.Document {
	return rig.Parse(expand(text)).With("kind", "Cluster").With("name", name).
		With("subscriptionID", rig.Subscription).With("location", rig.Location)
}

// try sends an update. One time in three, Azure refuses one of its writes and the sender recovers.
func (s *sequence) try(u update) {
	s.announce(u)
	canGoBack := u.back.Removal == nil || !s.mayBeProtected
	if s.rng.IntN(3) == 0 && canGoBack && s.sendAndRefuse(u.there) {
		s.tally.count(refused, u.applied)
		s.recoverFrom(u)
		return
	}
	s.offer(u)
}

func (s *sequence) announce(u update) {
	s.mayBeProtected = s.mayBeProtected || u.want.At("protect") == true
	for _, m := range u.applied {
		s.note("changed: %s", m.path)
	}
}

// offer sends an update that may be rejected, and reports whether it was accepted.
func (s *sequence) offer(u update) bool {
	if answer := s.send(u.there); answer.Type == events.TypeRequestRejected {
		s.tally.count(rejected, u.applied)
		return false
	}
	for _, m := range u.applied {
		// A cluster keeps its VNet's name if the request only infers another.
		isKept := m.path == "vnet.name" && u.want.At("inferred") != nil
		if m.fixed && !isKept && s.first != nil && u.want.At(m.path) != nil && u.want.At(m.path) != s.first.At(m.path) {
			s.fail("a fixed field changed: " + m.path)
		}
	}
	s.tally.count(accepted, u.applied)
	s.good = u.want
	return true
}

// recoverFrom follows a failed update with another one or, if that is rejected, with the last good request.
func (s *sequence) recoverFrom(failed update) {
	if failed.correction != nil && s.rng.IntN(2) == 0 {
		u := s.draw(failed.correction)
		s.announce(u)
		if s.offer(u) {
			s.tally.count(corrected, nil)
			return
		}
	}
	if s.good == nil {
		s.good, failed.back = failed.want, failed.there
	}
	if problems, _ := s.plan(failed.back); len(problems) > 0 && s.mayBeProtected && failed.back.Cluster != nil {
		// What the failed request did build may carry traffic, so protection covers it too.
		s.good = s.good.With("protect", "false")
		failed.back = s.valid(s.good)
	}
	if failed.there.Removal != nil {
		failed.back = s.withGrowIfNeeded(failed.back, failed.there.Removal.Name)
	}
	if failed.there.Cluster != nil && failed.back.Cluster == nil && s.good.At("egress.portsPerNode") != nil {
		// The addresses that a cluster's request added for a pool are the cluster's, so its request takes them back.
		s.apply(failed.back)
		failed.back = s.valid(s.good)
	}
	s.mustAccept("the way back", failed.back)
}

// canAdoptAll reports whether adoption would take back all that the cluster made. It takes nothing that is marked
// as existing, and a neighbour would lose its state too.
func (s *sequence) canAdoptAll() bool {
	return !s.neighbour && s.good.At("vnet.existing") == nil && s.good.At(nodes+".existing") == nil
}

// reliesOnState reports whether a problem is with something that an update may leave to state: the subnet that a pool
// once chose, a range or a bastion's SKU that a failed request left, or a system pool that has been removed since.
func reliesOnState(p spec.Problem) bool {
	return p.Code == spec.CodeSubnetSelection || slices.Contains([]string{"vnet.cidrBlocks", "bastion.sku", "aks.systemPool"}, p.Path)
}

// loseState adopts the cluster's own network from an empty store.
func (s *sequence) loseState() {
	s.note("the state is lost")
	store, adoption := s.Store, s.good.With("adopt", "true")
	s.LoseState()
	if problems, _ := s.plan(s.valid(adoption)); slices.ContainsFunc(problems, reliesOnState) {
		s.note("the state is restored, as the request does not describe the network without it")
		s.Store = store
		s.Restart(func(*embedded.Options) {})
		return
	}
	s.good = adoption
	s.mustAccept("an adoption", s.valid(s.good))
	s.tally.count(readopted, nil)
	s.first = s.good
}

// draw calls generate until it gives an update that is valid and changes something.
func (s *sequence) draw(generate func() (update, bool)) update {
	for range 1000 {
		if u, ok := generate(); ok {
			return u
		}
	}
	s.fail("the generator finds no valid update")
	return update{}
}

func (s *sequence) clusterUpdate(from rig.Document, changes int) (u update, ok bool) {
	u.want = from
	u.correction = func() (update, bool) { return s.clusterUpdate(from, changes) }
	for range changes {
		var m change
		u.want, m = s.mutate(u.want, mutations)
		if slices.ContainsFunc(u.applied, m.overlaps) {
			return u, false // The tally would count a change that the other has undone.
		}
		u.applied = append(u.applied, m)
	}
	sent := u.want
	if s.good != nil {
		u.back = s.valid(s.good)
		if s.rng.IntN(2) == 0 {
			sent = sent.With("pools", "") // Pools that are not listed stay.
		}
	}
	u.there, ok = s.read(sent)
	return u, ok && u.want.String() != from.String()
}

func (s *sequence) poolUpdate(table []mutation) (u update, ok bool) {
	want, m := s.mutate(s.good, table)
	pool, _, _ := strings.Cut(m.path, ".")
	u = update{want: want, applied: []change{m}}
	u.back, _ = s.poolEvent(s.good, pool)
	u.there, ok = s.poolEvent(want, pool)
	if ok && want.At(pool) != nil && s.rng.IntN(3) == 0 {
		u.there, ok = s.read(want)
	}
	return u, ok
}

// poolEvent returns the event that makes the pool at a path what it is in a cluster's request.
func (s *sequence) poolEvent(d rig.Document, path string) (message, bool) {
	if pool, ok := d.At(path).(map[string]any); ok {
		return s.read(rig.Document(pool).With("kind", "Pool").With("cluster", "shop"))
	}
	name := strings.Trim(strings.TrimPrefix(path, "pools"), "[]")
	return message{rig.Removal("shop", name), "# underlay delete shop --pool " + name + "\n"}, true
}

// mutate changes one field. It favours those that are set, or few would ever be changed twice or removed.
func (s *sequence) mutate(d rig.Document, table []mutation) (rig.Document, change) {
	inUse := slices.DeleteFunc(slices.Clone(table), func(m mutation) bool { return m.fixed || d.At(m.path) == nil })
	if len(inUse) > 0 && s.rng.IntN(3) == 0 {
		table = inUse
	}
	for {
		m := pick(s.rng, table)
		value := pick(s.rng, m.values)
		if s.rng.IntN(3) == 0 {
			value = ""
		}
		if changed := d.With(m.path, expand(value)); changed.String() != d.String() {
			return changed, change{m, value == ""}
		}
	}
}

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }

// read reports whether a document is valid by itself.
func (s *sequence) read(d rig.Document) (message, bool) {
	text := d.String()
	requests, err := s.Read(input.File{Name: "request.yaml", Data: []byte(text)})
	if err != nil {
		return message{}, false
	}
	return message{requests[0], text}, true
}

func (s *sequence) valid(d rig.Document) message { return message{s.YAML(d.String())[0], d.String()} }

// note adds a comment to the trace.
func (s *sequence) note(format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		fmt.Fprintln(&s.trace, "#", strings.TrimSuffix(line, "\n"))
	}
}

// fail ends the sequence. The class names no resource and no seed, so that like failures have the same line.
func (s *sequence) fail(class string, details ...any) {
	s.t.Helper()
	s.t.Fatalf("\nclass: %s\n%s", class, fmt.Sprintln(details...))
}
