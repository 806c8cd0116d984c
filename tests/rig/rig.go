// Package rig runs a whole installation on the Azure simulator, for tests that assert what ends up in Azure.
package rig

import (
	"os"
	"testing"
	"testing/synctest"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/local/armsim"
	"github.com/underlay/underlay/shared/local/embedded"
	"github.com/underlay/underlay/shared/local/memory"
	"github.com/underlay/underlay/shared/plan"
	"github.com/underlay/underlay/shared/plan/policy"
	"github.com/underlay/underlay/shared/state"
	"github.com/underlay/underlay/tests/need"
)

// Where requests go unless they say otherwise, and the installation's name.
const (
	Subscription = "00000000-0000-0000-0000-000000000001"
	Location     = "westeurope"
	Installation = "rig"
)

// Options configure a Rig. The zero value is a plain simulator with the measured delays, and no sweep.
type Options struct {
	Azure  armsim.Options
	Policy policy.Policy
	// Timers runs the sweep on its schedule.
	Timers    bool
	Instances int
	// Env fills the variables of files.
	Env map[string]string
	// Store defaults to an empty one in memory.
	Store engine.Store
	// Timing defaults to that of a deployed installation.
	Timing *state.Timing
}

// Awkward returns the options of an Azure that takes every liberty which the contract leaves it.
func Awkward() Options {
	return Options{Azure: armsim.Options{LowerCaseIDs: true, PageSize: 1, Switches: armsim.Switches{
		IgnoreIfNoneMatch: true, IgnoreIfMatchOnSubnets: true, IgnoreIfMatchOnNATGateways: true, ChildWriteKeepsParentETag: true,
		OmittedSubnetsAreDeleted: true, BareNotProvisioned: true, BusyAsRetryable: true, DNSBusyAsConflict: true,
		StandardV2ShowsZones: true,
	}}}
}

// A Rig is a started installation with a simulator of its own. Its methods end the test on an error.
type Rig struct {
	*embedded.Stack
	Azure *armsim.Simulator
	Store engine.Store

	t       *testing.T
	options Options
	sent    int
	// simulatedTime is set by Run.
	simulatedTime bool
}

// Run calls test with a new rig, in simulated time.
func Run(t *testing.T, o Options, test func(t *testing.T, r *Rig)) {
	t.Helper()
	if o.Azure.Delays == (armsim.Delays{}) {
		o.Azure.Delays = armsim.MeasuredDelays()
	}
	synctest.Test(t, func(t *testing.T) {
		r := New(t, o)
		r.simulatedTime = true
		test(t, r)
	})
}

// New returns a rig that stops when the test ends. It is for a test that needs real time, as one with a socket does.
// Unlike Run, it adds no delays to the simulator.
func New(t *testing.T, o Options) *Rig {
	t.Helper()
	r := &Rig{Azure: armsim.New(o.Azure), Store: o.store(), t: t, options: o}
	r.start(func(*embedded.Options) {})
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// Restart replaces the installation with a new process on r.Store and r.Azure. Messages under way are lost.
// adjust may change how it is put together.
func (r *Rig) Restart(adjust func(*embedded.Options)) {
	r.t.Helper()
	r.Must(r.Close())
	r.start(adjust)
}

// LoseState replaces the installation with one of the same name that has an empty store.
func (r *Rig) LoseState() {
	r.t.Helper()
	r.Store = memory.New()
	r.Restart(func(*embedded.Options) {})
}

func (r *Rig) start(adjust func(*embedded.Options)) {
	r.t.Helper()
	options := r.options.stack(r.t, r.Store, r.Azure)
	adjust(&options)
	stack, err := embedded.New(options)
	r.Must(err)
	r.Stack = stack
	r.Must(r.Start(r.t.Context()))
}

func (o Options) store() engine.Store {
	if o.Store == nil {
		return memory.New()
	}
	return o.Store
}

// stack returns the parts of an installation on a store and a simulator.
func (o Options) stack(t *testing.T, store engine.Store, azure *armsim.Simulator) embedded.Options {
	t.Helper()
	cloud, err := embedded.SimulatedCloud(azure)
	if err != nil {
		t.Fatal(err)
	}
	timing := state.DefaultTiming()
	if o.Timing != nil {
		timing = *o.Timing
	}
	return embedded.Options{
		Files: os.DirFS(need.Root(t)), Store: store, Cloud: cloud, Policy: o.Policy, Timing: timing,
		Instances: o.Instances, Timers: o.Timers,
		Installation: plan.Installation{Name: Installation, Cloud: "AzurePublicCloud"},
	}
}

// Must ends the test if any of errs is an error.
func (r *Rig) Must(errs ...error) {
	r.t.Helper()
	for _, err := range errs {
		if err != nil {
			r.t.Fatal(err)
		}
	}
}
