package engine

import (
	"context"
	"time"

	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/plan"
	"github.com/underlay/underlay/shared/plan/policy"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/state"
)

// Config has an engine's dependencies and settings.
type Config struct {
	Store        Store
	Bus          Bus
	Cloud        Cloud
	Policy       policy.Policy
	Installation plan.Installation
	Timing       state.Timing
	// WarmUp has a request start every function that its plan needs, for a host on which they scale from zero.
	WarmUp bool
	// Seed gives different jitter to engines that share a simulated clock.
	Seed uint64

	// readings is shared by every engine that is derived from one.
	readings *quotaReadings

	// scans is here so that an engine which is made from another's Config, as for a preview, shares its scans.
	scans *scanCache
}

// An Engine is one process's workers. Any number of engines can share a store and a bus.
type Engine struct {
	Intake      Intake
	Stepper     Stepper
	Maintenance Maintenance
	Sweeper     Sweeper
	Inspector   Inspector
}

// New returns an engine. It does no I/O.
func New(cfg Config) *Engine {
	if cfg.scans == nil {
		cfg.scans = newScanCache()
	}
	if cfg.readings == nil {
		cfg.readings = &quotaReadings{byRegion: map[resource.ReadRequest]quotaReading{}}
	}
	if !cfg.Policy.BatchesSubnetWrites() {
		cfg.Timing.Gather = 0
	}
	c := newCore(cfg)
	return &Engine{
		Intake:      Intake{c},
		Stepper:     Stepper{c},
		Maintenance: Maintenance{c},
		Sweeper:     Sweeper{c},
		Inspector:   Inspector{c},
	}
}

// core is what the workers of one process share. Its locks and caches only save conflicts and reads:
// correctness rests on the store's conditional writes alone.
type core struct {
	Config
	locks     locks
	clusters  clusterCache
	ranges    lastLedger
	arrivals  arrivals
	throttles throttleCache
	// upcoming is by region, and is used under the lock for reserving.
	upcoming map[resource.ReadRequest][]upcoming
}

func newCore(cfg Config) *core {
	return &core{Config: cfg, clusters: newClusterCache(), upcoming: map[resource.ReadRequest][]upcoming{}}
}

// An InvocationLog says what an invocation was about and how it ended.
type InvocationLog struct {
	Cluster     string
	Run         string
	Piece       string
	Outcome     string
	TraceParent string
	// Cause is the fault that the invocation handled, if any.
	Cause string
	// Answers are those that the invocation sent.
	Answers []state.History
	// Filling has the subnets and the VNet that a periodic check found to be nearly full.
	Filling []events.Filling
	// quotas are what each request that was decided would take, by its run.
	quotas map[string][]QuotaUse
}

// The outcomes of an invocation that are not the status of a run or a piece.
const (
	// outcomeStale is for a message whose dispatch has been handled or replaced.
	outcomeStale = "stale"
	// outcomeRepeat is for a request that has been answered before.
	outcomeRepeat = "repeat"
	// outcomeRescheduled is for dead-lettered work that will be tried again.
	outcomeRescheduled = "rescheduled"
)

// now returns the time in UTC and whole milliseconds, so that it is unchanged after being stored.
func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// sleep waits for d. It returns false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
