package state

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// minCompressedLedger is about 150 reservations. The ledger of ranges is read and written for each new cluster, and so
// is the one cost that grows faster than the fleet.
const minCompressedLedger = 8_000

// A storedLedger has either a ledger's own members or, in Rest, all of them compressed.
type storedLedger struct {
	Ledger
	Rest []byte `json:"rest,omitempty"`
}

func (l *Ledger) marshal() ([]byte, error) {
	plain, err := json.Marshal(l)
	if err != nil || len(plain) < minCompressedLedger || len(plain) > maxCompressedBytes {
		return plain, err
	}
	return json.Marshal(storedLedger{Ledger{Versioned: l.Versioned, Scope: l.Scope}, compress(plain)})
}

func (l *Ledger) unmarshal(body []byte) error {
	var s storedLedger
	if err := json.Unmarshal(body, &s); err != nil {
		return err
	}
	if *l = s.Ledger; s.Rest == nil {
		return nil
	}
	plain, err := inflate(s.Rest)
	if err != nil {
		return fmt.Errorf("its compressed part cannot be read: %w", err)
	}
	// A comma follows each line. Left to itself, the decoder would copy the list many times as it grows.
	l.Lines = make([]LedgerLine, 0, bytes.Count(plain, []byte(",")))
	return json.Unmarshal(plain, l)
}

// UnpackedLedger is [Unpacked] for a ledger.
func UnpackedLedger(body []byte) []byte {
	var s storedLedger
	if json.Unmarshal(body, &s) != nil || s.Rest == nil {
		return body
	}
	if plain, err := inflate(s.Rest); err == nil {
		return plain
	}
	return body
}
