package state

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/underlay/underlay/shared/resource"
)

// A LedgerLine is one reservation, made for one request.
//
// The ledger of ranges has one for each cluster of a fleet, and is rewritten for each new cluster. So it is stored
// as a line of text, at half the size of a JSON object:
//
//	CLUSTER REQUEST_SEQ RESERVED_AT owns|uses RANGE|- NAME
type LedgerLine struct {
	resource.LedgerEntry
	RequestSeq int
	// ReservedAt is in Unix seconds. It becomes zero once the sweep has confirmed that the request was accepted.
	ReservedAt int64
}

const (
	owns    = "owns"
	uses    = "uses"
	noRange = "-"
)

// MarshalText implements encoding.TextMarshaler.
func (l LedgerLine) MarshalText() ([]byte, error) { return l.appendTo(nil), nil }

func (l LedgerLine) appendTo(text []byte) []byte {
	verb := owns
	if l.Shared {
		verb = uses
	}
	text = append(text, l.Cluster...)
	text = strconv.AppendInt(append(text, ' '), int64(l.RequestSeq), 10)
	text = strconv.AppendInt(append(text, ' '), l.ReservedAt, 10)
	text = append(text, " "+verb+" "...)
	if l.Prefix.IsValid() {
		text = l.Prefix.AppendTo(text)
	} else {
		text = append(text, noRange...)
	}
	return append(append(text, ' '), l.Name...)
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *LedgerLine) UnmarshalText(text []byte) (err error) {
	*l, err = parseLedgerLine(string(text))
	return err
}

func parseLedgerLine(text string) (l LedgerLine, err error) {
	cluster, rest, _ := strings.Cut(text, " ")
	seq, rest, _ := strings.Cut(rest, " ")
	reservedAt, rest, _ := strings.Cut(rest, " ")
	verb, rest, _ := strings.Cut(rest, " ")
	prefix, name, complete := strings.Cut(rest, " ")
	if !complete || (verb != owns && verb != uses) {
		return l, fmt.Errorf("%q is not a reservation", text)
	}
	l.Cluster, l.Name, l.Shared = cluster, name, verb == uses
	l.RequestSeq, err = strconv.Atoi(seq)
	if err == nil {
		l.ReservedAt, err = strconv.ParseInt(reservedAt, 10, 64)
	}
	if err == nil && prefix != noRange {
		l.Prefix, err = netip.ParsePrefix(prefix)
	}
	if err != nil {
		return l, fmt.Errorf("reservation %q: %w", text, err)
	}
	return l, nil
}
