package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/underlay/underlay/shared/state"
)

// A clusterTxn is one invocation's work on one cluster: load it, change it, and send the messages that the change made
// due.
type clusterTxn struct {
	*core
	stored[state.Cluster]
	name string
	// shared means that other invocations may be reading doc. Only load gives a copy that may be changed.
	shared bool
	// bytes is the size of the document when it was last read.
	bytes int
	// wrote has the versions that this transaction wrote. It must send the messages that they made due.
	wrote map[int]bool
	// resendAll makes it send everything that is due, as an earlier invocation may have died between saving and
	// sending.
	resendAll bool
	log       InvocationLog
}

func (c *core) newTxn(name string) *clusterTxn {
	return &clusterTxn{core: c, name: name, wrote: make(map[int]bool), log: InvocationLog{Cluster: name}}
}

// begin loads a cluster, which is empty if the name is new. It returns a transaction even with an error, for its log.
func (c *core) begin(ctx context.Context, name string) (*clusterTxn, error) {
	tx := c.newTxn(name)
	return tx, tx.load(ctx)
}

// beginViewing is begin for work that comes in bursts, where many invocations read one version and few change it.
func (c *core) beginViewing(ctx context.Context, name string) (*clusterTxn, error) {
	tx := c.newTxn(name)
	return tx, tx.view(ctx)
}

// beginWork loads the cluster that a work message is for.
func (c *core) beginWork(ctx context.Context, m WorkMessage) (*clusterTxn, error) {
	tx, err := c.begin(ctx, m.Cluster)
	tx.noteWork(m)
	return tx, err
}

func (tx *clusterTxn) noteWork(m WorkMessage) {
	tx.resendAll = m.Redelivered
	tx.log.Piece, tx.log.TraceParent, tx.log.Outcome = string(m.Piece), m.TraceParent, outcomeStale
}

// A mutation changes a cluster, and reports whether it did.
type mutation func(c *state.Cluster, now time.Time) bool

// load reads the latest version of the cluster, into a copy that is the transaction's own.
func (tx *clusterTxn) load(ctx context.Context) error { return tx.refresh(ctx, false) }

// view is load for reading only: the process's other invocations may be given the same copy.
func (tx *clusterTxn) view(ctx context.Context) error { return tx.refresh(ctx, true) }

func (tx *clusterTxn) refresh(ctx context.Context, mayShare bool) error {
	raw, err := tx.Store.Get(ctx, clusterKey(tx.name))
	switch {
	case errors.Is(err, ErrNotFound):
		tx.stored, tx.shared = stored[state.Cluster]{doc: state.NewCluster(tx.name)}, false
		return nil
	case err != nil:
		return fmt.Errorf("read cluster %s: %w", tx.name, err)
	case raw.ETag == tx.etag && (mayShare || !tx.shared):
		return nil
	}
	decode := tx.clusters.decode
	if mayShare {
		decode = tx.clusters.view
	}
	doc, err := decode(raw, tx.doc)
	if err == nil {
		tx.doc, tx.etag, tx.shared, tx.bytes = doc, raw.ETag, mayShare, doc.Bytes()
	}
	return err
}

// update applies a mutation to the latest version of the cluster, advances the cluster and saves it. After a conflict
// the mutation runs again. It can return false to save nothing, and must then have changed nothing.
func (tx *clusterTxn) update(ctx context.Context, change mutation) (changed bool, err error) {
	key := clusterKey(tx.name)
	err = tx.retryConflicts(ctx, key, func() error {
		if err := tx.load(ctx); err != nil {
			return err
		}
		at := now()
		changed = change(tx.doc, at)
		if !changed {
			return nil
		}
		tx.doc.Advance(at, tx.Timing)
		return tx.save(ctx, tx.Store, Document{Key: key, Due: tx.doc.NextSweepAt(tx.Timing)})
	})
	if err != nil {
		return false, err
	}
	if changed {
		tx.wrote[tx.doc.Version] = true
	}
	return changed, nil
}

// updateIfNews is update for a mutation that seldom changes anything. It is tried on the copy in hand, if that is the
// transaction's own, and the cluster is read again only if it changes that.
func (tx *clusterTxn) updateIfNews(ctx context.Context, change mutation) error {
	if !tx.shared && !change(tx.doc, now()) {
		return nil
	}
	tx.etag = "" // The copy is no longer any stored version.
	_, err := tx.update(ctx, change)
	return err
}

// always adapts a mutation so that update always saves it.
func always(change func(c *state.Cluster, now time.Time)) mutation {
	return func(c *state.Cluster, now time.Time) bool {
		change(c, now)
		return true
	}
}
