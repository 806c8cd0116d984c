// Package api is what can be asked of an installation: in process, through [Local], or over HTTP, through
// [Handler] and [Client]. Both ways give the same values and the same errors. docs/openapi.yaml describes it.
package api

import (
	"context"
	"time"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/estate"
	"github.com/underlay/underlay/shared/outputs"
	"github.com/underlay/underlay/shared/plan/reach"
	"github.com/underlay/underlay/shared/spec"
)

// A Backend answers for one installation. Its errors can be tested for [engine.ErrNoCluster],
// [engine.ErrNotFound] (a run), [ErrNotBuilt], [spec.Problems] (bad input) and *resource.Fault (Azure's refusal).
type Backend interface {
	// Clusters lists the clusters by name.
	Clusters(ctx context.Context) ([]Summary, error)
	FindClusters(ctx context.Context, q ClusterQuery) (ClusterPage, error)
	Cluster(ctx context.Context, cluster string) (Cluster, error)
	// Request returns the request in force, with its pools.
	Request(ctx context.Context, cluster string) (spec.Cluster, error)
	// Runs lists a cluster's runs, newest first, without timelines or answers. They outlive the cluster.
	Runs(ctx context.Context, cluster string) ([]Run, error)
	Run(ctx context.Context, cluster, run string) (Run, error)
	FindRuns(ctx context.Context, q RunQuery) (RunPage, error)
	// FindRun returns a run by its id alone: once it is final, or as it is when the wait, of at most MaxWait, is over.
	FindRun(ctx context.Context, run string, wait time.Duration) (Run, error)
	Outputs(ctx context.Context, cluster string, q outputs.Query) ([]byte, error)
	// Addresses covers one cluster, for which it also counts the addresses in use, or with "" all of them. It includes
	// what others have: their subnets in the VNets, and their VNets in the pools.
	Addresses(ctx context.Context, cluster string) (Addresses, error)
	// Discover lists every VNet of some subscriptions.
	Discover(ctx context.Context, q estate.Query) (estate.Survey, error)
	// Import writes the request that adopts a VNet. It changes nothing.
	Import(ctx context.Context, q estate.ImportQuery) (estate.Imported, error)
	// Plan previews a file of any input format. No ${VAR} is set. Input that cannot be read is an error;
	// a request that would be rejected is a verdict.
	Plan(ctx context.Context, body []byte, defaults Defaults) (Plan, error)
	Drift(ctx context.Context, cluster string, repair bool) (engine.DriftReport, error)
	// Retry returns the runs that will be answered anew.
	Retry(ctx context.Context, cluster string) (runs []string, err error)
	Verify(ctx context.Context, cluster string) (reach.Report, error)
}

// These response bodies wrap a list in an object, so that fields can be added later.
type (
	runList struct {
		Runs []Run `json:"runs"`
	}
	retried struct {
		Runs []string `json:"runs"`
	}
	versioned struct {
		Version      string `json:"version"`
		Installation string `json:"installation,omitempty"`
	}
	verified struct {
		Findings reach.Report `json:"findings"`
	}
)

// nonNil makes an empty list [] in JSON, not null.
func nonNil[S ~[]E, E any](items S) S {
	if items == nil {
		return S{}
	}
	return items
}
