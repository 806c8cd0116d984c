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
// An address pool's ledger has one for each cluster of a fleet, and is rewritten for each new cluster. So it is stored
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
func (l LedgerLine) MarshalText() ([]byte, error) {
	verb, prefix := owns, noRange
	if l.Shared {
		verb = uses
	}
	if l.Prefix.IsValid() {
		prefix = l.Prefix.String()
	}
	seq, reservedAt := strconv.Itoa(l.RequestSeq), strconv.FormatInt(l.ReservedAt, 10)
	return []byte(l.Cluster + " " + seq + " " + reservedAt + " " + verb + " " + prefix + " " + l.Name), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *LedgerLine) UnmarshalText(text []byte) (err error) {
	fields := strings.SplitN(string(text), " ", 6)
	if len(fields) != 6 || (fields[3] != owns && fields[3] != uses) {
		return fmt.Errorf("%q is not a reservation", text)
	}
	cluster, seq, reservedAt, verb, prefix, name := fields[0], fields[1], fields[2], fields[3], fields[4], fields[5]
	*l = LedgerLine{}
	l.Cluster, l.Name, l.Shared = cluster, name, verb == uses
	l.RequestSeq, err = strconv.Atoi(seq)
	if err == nil {
		l.ReservedAt, err = strconv.ParseInt(reservedAt, 10, 64)
	}
	if err == nil && prefix != noRange {
		l.Prefix, err = netip.ParsePrefix(prefix)
	}
	if err != nil {
		return fmt.Errorf("reservation %q: %w", text, err)
	}
	return nil
}
