package engine

import (
	"context"
	"errors"
	"time"

	"github.com/underlay/underlay/shared/state"
)

func scheduleKey(cluster string) Key { return Key{kindDriftSchedule, cluster} }

// decodeSchedule replaces a damaged schedule with one that is due now. No export has one to restore it from.
func decodeSchedule(raw Document) (stored[state.DriftSchedule], error) {
	s, err := decode[state.DriftSchedule](raw)
	if damage, ok := errors.AsType[*state.FormatError](err); ok && damage.Found <= state.Format {
		s, err = stored[state.DriftSchedule]{state.NewDriftSchedule(raw.Key.ID), raw.ETag}, nil
		s.doc.Next = now()
	}
	return s, err
}

func (c *core) readSchedule(ctx context.Context, cluster string) (stored[state.DriftSchedule], error) {
	return readWith(ctx, c.Store, scheduleKey(cluster), state.NewDriftSchedule(cluster), decodeSchedule)
}

func (c *core) saveSchedule(ctx context.Context, s stored[state.DriftSchedule]) error {
	return s.save(ctx, c.Store, Document{Key: scheduleKey(s.doc.Cluster), Due: s.doc.Next, TTL: s.doc.TTL()})
}

// startDriftSchedule has a cluster checked at a time, and periodically from then on.
func (c *core) startDriftSchedule(ctx context.Context, cluster string, at time.Time) error {
	return c.retryConflicts(ctx, scheduleKey(cluster), func() error {
		s, err := c.readSchedule(ctx, cluster)
		if err != nil {
			return err
		}
		s.doc.Next = at
		return c.saveSchedule(ctx, s)
	})
}

// endDriftSchedule stops the checks of a cluster that has been deleted. The schedule is read before the cluster, so
// the write fails if a new cluster of the name has started it again in between.
func (tx *clusterTxn) endDriftSchedule(ctx context.Context) error {
	return tx.retryConflicts(ctx, scheduleKey(tx.name), func() error {
		s, err := tx.readSchedule(ctx, tx.name)
		if err == nil {
			err = tx.load(ctx)
		}
		if err != nil || tx.doc.Request != nil || s.doc.Next.IsZero() {
			return err
		}
		s.doc.Next = time.Time{}
		return tx.saveSchedule(ctx, s)
	})
}

// sendDriftChecks starts the periodic checks that are due, and reads no cluster to do so. A schedule moves on only after
// its message is sent. A message that is lost after that is not sent again: the next period makes up for it.
func (s Sweeper) sendDriftChecks(ctx context.Context, at time.Time) []error {
	docs, err := sortedByID(s.Store.Due(ctx, kindDriftSchedule, at))
	errs := []error{err}
	var due []stored[state.DriftSchedule]
	var out outgoing
	for _, doc := range docs {
		schedule, err := decodeSchedule(doc)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		due = append(due, schedule)
		out.add(s.workMessage(schedule.doc.Due(), ""))
	}
	if err := out.send(ctx, s.Bus); err != nil {
		return append(errs, err)
	}
	for _, schedule := range due {
		schedule.doc.Next = s.Timing.DriftCheckAfter(schedule.doc.Cluster, at)
		if err := s.saveSchedule(ctx, schedule); !errors.Is(err, ErrConflict) { // Another sweep may have come first.
			errs = append(errs, err)
		}
	}
	return errs
}
