package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// minCompressedLines is about 8 KB. The ledger of ranges is read and written for each new cluster, and so is the one
// document whose cost grows faster than the fleet.
const minCompressedLines = 150

// A storedLedger has its lines either as a ledger has them or, in Rest, as one compressed text. That is smaller, and
// several times quicker to read and write than a JSON list.
type storedLedger struct {
	Ledger
	Rest []byte `json:"rest,omitempty"`
}

func (l *Ledger) marshal() ([]byte, error) {
	if len(l.Lines) < minCompressedLines {
		return json.Marshal(l)
	}
	var text []byte
	for _, line := range l.Lines {
		text = append(line.appendTo(text), '\n')
	}
	// A name with a line break in it would not be read back.
	if len(text) > maxCompressedBytes || bytes.Count(text, []byte("\n")) != len(l.Lines) {
		return json.Marshal(l)
	}
	s := storedLedger{Ledger: *l, Rest: compress(text)}
	s.Lines = nil
	return json.Marshal(s)
}

func (l *Ledger) unmarshal(body []byte) error {
	var s storedLedger
	if err := json.Unmarshal(body, &s); err != nil {
		return err
	}
	if *l = s.Ledger; s.Rest == nil {
		return nil
	}
	text, err := inflate(s.Rest)
	if err != nil {
		return fmt.Errorf("its compressed part cannot be read: %w", err)
	}
	whole, complete := strings.CutSuffix(string(text), "\n")
	if !complete {
		return errors.New(partMissing)
	}
	lines := strings.Split(whole, "\n")
	l.Lines = make([]LedgerLine, len(lines))
	for i, line := range lines {
		if l.Lines[i], err = parseLedgerLine(line); err != nil {
			return err
		}
	}
	return nil
}

// UnpackedLedger is [Unpacked] for a ledger.
func UnpackedLedger(body []byte) []byte {
	var s storedLedger
	if json.Unmarshal(body, &s) != nil || s.Rest == nil {
		return body
	}
	l, err := Decode[Ledger](body)
	if err != nil {
		return body
	}
	plain, _ := json.Marshal(l) // It was decoded from JSON.
	return plain
}
