package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/state"
)

// The kinds of document.
const (
	kindCluster       = "cluster"
	kindLedger        = "ledger"
	kindRun           = "run"
	kindRequest       = "request"
	kindDriftSchedule = "schedule"
	kindThrottleQueue = "pace"
	kindWatermark     = "watermark"
	kindInstallation  = "installation"
)

// maxConflicts limits the tries of a read-change-write loop. Each conflict means that another writer succeeded.
const maxConflicts = 40

func clusterKey(name string) Key { return Key{kindCluster, name} }
func throttleKey(subscription string) Key {
	return Key{kindThrottleQueue, strings.ToLower(subscription)}
}

// ledgerKey hashes the scope, as a resource id has characters that a document's id may not.
func ledgerKey(scope resource.Scope) Key { return Key{kindLedger, shortHash(string(scope), 16)} }

func shortHash(s string, bytes int) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:bytes])
}

// stored is a document with the ETag under which it was read. The ETag is empty if it is not in the store yet.
type stored[D state.Document] struct {
	doc  *D
	etag string
}

func decode[D state.Document](raw Document) (stored[D], error) {
	doc, err := state.Decode[D](raw.Body)
	if err != nil {
		return stored[D]{}, fmt.Errorf("read %s: %w", raw.Key, err)
	}
	return stored[D]{doc, raw.ETag}, nil
}

// read returns a document, or blank if there is none.
func read[D state.Document](ctx context.Context, store Store, key Key, blank *D) (stored[D], error) {
	return readWith(ctx, store, key, blank, decode[D])
}

// readWith is read with a decoder of the caller's own.
func readWith[D state.Document](
	ctx context.Context, store Store, key Key, blank *D, decode func(Document) (stored[D], error),
) (stored[D], error) {
	raw, err := store.Get(ctx, key)
	if errors.Is(err, ErrNotFound) {
		return stored[D]{doc: blank}, nil
	}
	if err != nil {
		return stored[D]{}, fmt.Errorf("read %s: %w", key, err)
	}
	return decode(raw)
}

func readAll[D state.Document](docs iter.Seq2[Document, error]) ([]*D, error) {
	var all []*D
	for raw, err := range docs {
		if err != nil {
			return nil, err
		}
		s, err := decode[D](raw)
		if err != nil {
			return nil, err
		}
		all = append(all, s.doc)
	}
	return all, nil
}

// A shrinkable is a document that can drop its timelines when it is too large to save.
type shrinkable interface{ DropTimelines() }

// A summarizer is a document that is saved with a summary of itself, for [Store.Summaries].
type summarizer interface{ StoreSummary() }

// save writes the document if nobody else has since it was read. The envelope gives its key, due time and TTL.
func (s *stored[D]) save(ctx context.Context, store Store, envelope Document) (err error) {
	if doc, ok := any(s.doc).(summarizer); ok {
		doc.StoreSummary()
	}
	envelope.Body, err = state.Encode(s.doc)
	if doc, ok := any(s.doc).(shrinkable); ok && len(envelope.Body) > documentLimit {
		doc.DropTimelines()
		envelope.Body, err = state.Encode(s.doc)
	}
	if err != nil {
		return fmt.Errorf("encode %s: %w", envelope.Key, err)
	}
	envelope.ETag = s.etag
	if s.etag, err = store.Put(ctx, envelope); err != nil {
		return fmt.Errorf("write %s: %w", envelope.Key, err)
	}
	return nil
}

// retryConflicts repeats a read-change-write until it meets no conflict.
func (c *core) retryConflicts(ctx context.Context, key Key, attempt func() error) error {
	release, err := c.locks.acquire(ctx, key.String())
	if err != nil {
		return err
	}
	defer release()
	for n := 1; ; n++ {
		if err := attempt(); !errors.Is(err, ErrConflict) || n == maxConflicts {
			return err
		}
		if !sleep(ctx, c.conflictPause(n)) {
			return ctx.Err()
		}
	}
}

// conflictPause spreads out competing writers. Its jitter comes from the clock and the engine's seed, so that a
// simulation can be replayed.
func (c *core) conflictPause(n int) time.Duration {
	span := time.Duration(min(n, 8)) * 25 * time.Millisecond
	return time.Duration(rand.New(rand.NewPCG(c.Seed, uint64(time.Now().UnixNano()))).Int64N(int64(span)))
}

func (c *core) readLedger(ctx context.Context, scope resource.Scope) (stored[state.Ledger], error) {
	decoder := decode[state.Ledger]
	if scope == resource.VNetRanges {
		decoder = c.ranges.decode
	}
	return readWith(ctx, c.Store, ledgerKey(scope), state.NewLedger(scope), decoder)
}

func (c *core) saveLedger(ctx context.Context, l *stored[state.Ledger]) error {
	envelope := Document{Key: ledgerKey(l.doc.Scope), Due: l.doc.NextSweepAt(c.Timing), TTL: l.doc.TTL()}
	return l.save(ctx, c.Store, envelope)
}

// reconcile removes the clusters' obsolete reservations from a ledger.
func (c *core) reconcile(ctx context.Context, scope resource.Scope, clusters ...state.ReservationSet) error {
	return c.retryConflicts(ctx, ledgerKey(scope), func() error {
		l, err := c.readLedger(ctx, scope)
		if err != nil || !l.doc.Reconcile(clusters...) {
			return err
		}
		return c.saveLedger(ctx, &l)
	})
}
