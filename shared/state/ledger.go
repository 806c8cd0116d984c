package state

import (
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/resource"
)

// A Ledger lists the reservations in one scope: the ranges of all VNets, a VNet, a DNS zone or a resource group.
//
// A reservation is written before the request that needs it is accepted, and no other request ever takes it over. So
// once that request has left the inbox and no piece has the reservation, it can never be used again. Anyone may then
// remove it, however old their copy of the cluster.
type Ledger struct {
	Versioned
	Scope resource.Scope `json:"scope"`
	Lines []LedgerLine   `json:"reservations,omitempty"`
	// Complete, in the ledger of ranges, means that it has those of the clusters that format 1 accepted too.
	Complete bool `json:"complete,omitempty"`
	// Releases, in the ledger of ranges, counts the reservations that have been removed. A scan of Azure from before one
	// of them may be wrong about that VNet.
	Releases int `json:"releases,omitempty"`
}

// NewLedger returns an empty ledger.
func NewLedger(scope resource.Scope) *Ledger {
	return &Ledger{Versioned: Versioned{Format}, Scope: scope}
}

// Clone returns a copy that shares nothing that can change.
func (l *Ledger) Clone() *Ledger {
	clone := *l
	clone.Lines = slices.Clone(l.Lines)
	return &clone
}

// Entries returns the reservations that a plan for a cluster must respect: all but that cluster's obsolete ones.
func (l *Ledger) Entries(set ReservationSet) []resource.LedgerEntry {
	entries := make([]resource.LedgerEntry, 0, len(l.Lines))
	for _, line := range l.Lines {
		if !l.obsolete(line, set) {
			entries = append(entries, line.LedgerEntry)
		}
	}
	return entries
}

// Reserve adds reservations under a request's sequence number, and reports whether any was new.
func (l *Ledger) Reserve(cluster string, seq int, reservations []resource.Reservation, now time.Time) bool {
	have := make(map[resource.Reservation]bool)
	for _, line := range l.Lines {
		if line.Cluster == cluster && line.RequestSeq == seq {
			have[line.Reservation] = true
		}
	}
	before := len(l.Lines)
	for _, reservation := range reservations {
		reservation.Scope = "" // The ledger has it once, for all its lines.
		if have[reservation] {
			continue
		}
		have[reservation] = true
		entry := resource.LedgerEntry{Cluster: cluster, Reservation: reservation}
		l.Lines = append(l.Lines, LedgerLine{LedgerEntry: entry, RequestSeq: seq, ReservedAt: now.Unix()})
	}
	return len(l.Lines) > before
}

// AddMissing adds the clusters' reservations that the ledger lacks. They are unconfirmed, so the sweep frees one
// whose cluster was deleted in the meantime.
func (l *Ledger) AddMissing(clusters []*Cluster, now time.Time) {
	listed := make(map[resource.LedgerEntry]bool, len(l.Lines))
	for _, line := range l.Lines {
		listed[line.LedgerEntry] = true
	}
	for _, c := range clusters {
		for _, p := range c.Pieces {
			for _, reservation := range p.reservations() {
				entry := resource.LedgerEntry{Cluster: c.Name, Reservation: reservation}
				entry.Scope = ""
				if reservation.Scope == l.Scope && !listed[entry] {
					listed[entry] = true
					l.Lines = append(l.Lines, LedgerLine{LedgerEntry: entry, ReservedAt: now.Unix()})
				}
			}
		}
	}
}

// Reconcile removes the clusters' obsolete reservations, and confirms those that are in use. It reports whether
// anything changed.
func (l *Ledger) Reconcile(clusters ...ReservationSet) (changed bool) {
	byName := make(map[string]ReservationSet, len(clusters))
	for _, set := range clusters {
		byName[set.cluster] = set
	}
	kept := l.Lines[:0]
	for _, line := range l.Lines {
		set, given := byName[line.Cluster]
		if given && l.obsolete(line, set) {
			changed = true
			continue
		}
		if given && line.ReservedAt != 0 && !set.undecided(line.RequestSeq) {
			line.ReservedAt, changed = 0, true
		}
		kept = append(kept, line)
	}
	if l.Scope == resource.VNetRanges {
		l.Releases += len(l.Lines) - len(kept)
	}
	l.Lines = kept
	return changed
}

// ReleasesAfter returns what Releases will be once a cluster's obsolete reservations have been removed.
func (l *Ledger) ReleasesAfter(set ReservationSet) int {
	return l.Releases + lo.CountBy(l.Lines, func(line LedgerLine) bool { return l.obsolete(line, set) })
}

// obsolete reports whether a line belongs to the set's cluster and can never be used again.
func (l *Ledger) obsolete(line LedgerLine, set ReservationSet) bool {
	line.Scope = l.Scope
	return line.Cluster == set.cluster && !set.undecided(line.RequestSeq) && !set.Has(line.Reservation)
}

// Unconfirmed returns the clusters with a reservation that was made by the given time and is not known to be in use.
func (l *Ledger) Unconfirmed(by time.Time) []string {
	return l.clustersWith(func(line LedgerLine) bool { return line.ReservedAt != 0 && line.ReservedAt <= by.Unix() })
}

// Clusters returns the clusters that have reserved a name, or anything at all if name is empty.
func (l *Ledger) Clusters(name string) []string {
	return l.clustersWith(func(line LedgerLine) bool { return name == "" || line.Name == name })
}

// Owners returns those of a name's Clusters that own it, and do not only use it.
func (l *Ledger) Owners(name string) []string {
	return l.clustersWith(func(line LedgerLine) bool { return line.Name == name && !line.Shared })
}

// Declarations returns, by cluster, the reservations of declarations for the resource that name reserves.
func (l *Ledger) Declarations(name resource.Reservation) map[string][]resource.Reservation {
	byCluster := make(map[string][]resource.Reservation)
	for _, line := range l.Lines {
		if line.IsDeclarationOf(name) {
			line.Scope = l.Scope
			byCluster[line.Cluster] = append(byCluster[line.Cluster], line.Reservation)
		}
	}
	return byCluster
}

// UndecidedDeclarations returns those of one cluster's Declarations that a request in its inbox has reserved.
func (l *Ledger) UndecidedDeclarations(name resource.Reservation, set ReservationSet) (undecided []resource.Reservation) {
	for _, line := range l.Lines {
		line.Scope = l.Scope
		if line.Cluster == set.cluster && line.IsDeclarationOf(name) && !set.Has(line.Reservation) && !l.obsolete(line, set) {
			undecided = append(undecided, line.Reservation)
		}
	}
	return undecided
}

func (l *Ledger) clustersWith(match func(LedgerLine) bool) []string {
	names := make(map[string]bool)
	for _, line := range l.Lines {
		if match(line) {
			names[line.Cluster] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// NextSweepAt returns when the sweep should check for reservations that were never accepted, or the zero time.
func (l *Ledger) NextSweepAt(t Timing) time.Time {
	var oldest int64
	for _, line := range l.Lines {
		if line.ReservedAt != 0 && (oldest == 0 || line.ReservedAt < oldest) {
			oldest = line.ReservedAt
		}
	}
	if oldest == 0 {
		return time.Time{}
	}
	return time.Unix(oldest, 0).Add(t.Stall)
}

// A ReservationSet is what one version of a cluster has reserved, and which of its requests may still reserve more.
type ReservationSet struct {
	cluster  string
	lastSeq  int
	pending  map[int]bool
	reserved map[resource.Reservation]bool
}

// Reservations returns the cluster's current reservations.
func (c *Cluster) Reservations() ReservationSet {
	set := ReservationSet{
		cluster:  c.Name,
		lastSeq:  c.LastRequestSeq,
		pending:  make(map[int]bool),
		reserved: make(map[resource.Reservation]bool),
	}
	if c.Expiring {
		// The next document of this name will count its requests from 1, so this copy must not judge any line.
		set.lastSeq = -1
	}
	for _, p := range c.Inbox {
		set.pending[p.RequestSeq] = true
	}
	for _, p := range c.Pieces {
		for _, reservation := range p.reservations() {
			set.reserved[reservation] = true
		}
	}
	return set
}

// Has reports whether one of the cluster's pieces has the reservation.
func (set ReservationSet) Has(reservation resource.Reservation) bool {
	return set.reserved[reservation]
}

// undecided reports whether a request is in the inbox, or came after this version of the cluster.
func (set ReservationSet) undecided(seq int) bool { return seq > set.lastSeq || set.pending[seq] }
