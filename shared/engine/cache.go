package engine

import (
	"bytes"
	"fmt"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/underlay/underlay/shared/state"
)

const (
	// cachedClusters is small, as each may take megabytes. A process works on few large clusters at a time.
	cachedClusters = 4
	// minCachedPieces keeps a fleet's many small clusters, which are quick to decode, from pushing out the large ones.
	minCachedPieces = 20
)

// A clusterCache saves a process from decoding the same bytes again. It never saves a read of the store, so nothing
// that it gives can be out of date.
type clusterCache struct {
	plans *lru.Cache[string, *state.PackedPlan]
	views *lru.Cache[string, *clusterView]
}

// A clusterView is one version of a cluster, for any number of invocations to read and for none to change.
type clusterView struct {
	etag   string
	decode func() (*state.Cluster, error)
}

func newClusterCache() clusterCache {
	// New fails only for a size that is not positive.
	plans, _ := lru.New[string, *state.PackedPlan](cachedClusters)
	views, _ := lru.New[string, *clusterView](cachedClusters)
	return clusterCache{plans, views}
}

// decode returns a cluster that is the caller's own to change. earlier is the caller's last copy, or nil. It most
// likely has the same plan.
func (c clusterCache) decode(raw Document, earlier *state.Cluster) (*state.Cluster, error) {
	known, cached := c.plans.Get(raw.Key.ID)
	if !cached && earlier != nil {
		known = earlier.PackedPlan()
	}
	cluster, err := state.DecodeCluster(raw.Body, known)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", raw.Key, err)
	}
	if len(cluster.Pieces) >= minCachedPieces {
		c.plans.Add(raw.Key.ID, cluster.PackedPlan())
	}
	return cluster, nil
}

// view returns a cluster that other invocations may be reading too.
func (c clusterCache) view(raw Document, earlier *state.Cluster) (*state.Cluster, error) {
	v, ok := c.views.Get(raw.Key.ID)
	if !ok || v.etag != raw.ETag {
		v = &clusterView{raw.ETag, sync.OnceValues(func() (*state.Cluster, error) { return c.decode(raw, earlier) })}
		c.views.Add(raw.Key.ID, v)
	}
	return v.decode()
}

// A lastLedger keeps the ledger that was decoded last. It serves the ledger of ranges, which has a line for each
// cluster, and which a request reads again after each wait for Azure.
type lastLedger struct{ atomic.Pointer[decodedLedger] }

type decodedLedger struct {
	body []byte
	doc  *state.Ledger
}

// decode returns a ledger that is the caller's own to change.
func (c *lastLedger) decode(raw Document) (stored[state.Ledger], error) {
	last := c.Load()
	if last == nil || !bytes.Equal(last.body, raw.Body) {
		l, err := decode[state.Ledger](raw)
		if err != nil {
			return l, err
		}
		last = &decodedLedger{raw.Body, l.doc}
		c.Store(last)
	}
	return stored[state.Ledger]{last.doc.Clone(), raw.ETag}, nil
}
