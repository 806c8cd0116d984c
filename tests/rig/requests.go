package rig

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing/synctest"
	"time"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/input"
	"github.com/underlay/underlay/shared/spec"
)

// patience is simulated time.
const patience = 3 * time.Hour

// Read returns the requests in files. Subscription and Location fill a cluster that lacks them,
// and the name "shop" a cluster or pool that lacks one.
func (r *Rig) Read(files ...input.File) ([]events.Request, error) {
	parsed, err := input.Read(files, input.Options{
		Name: "shop", SubscriptionID: Subscription, Location: Location,
		Env: func(name string) (string, bool) { value, ok := r.options.Env[name]; return value, ok },
	})
	var requests []events.Request
	for _, request := range parsed.Requests {
		requests = append(requests, request.Request)
	}
	return requests, err
}

// YAML is Read for one valid text. Tabs that start a line are dropped, so that it can be indented with the code.
func (r *Rig) YAML(text string) []events.Request {
	r.t.Helper()
	var data []byte
	for line := range strings.Lines(text) {
		data = append(data, strings.TrimLeft(line, "\t")...)
	}
	requests, err := r.Read(input.File{Name: "request.yaml", Data: data})
	r.Must(err)
	return requests
}

// File is Read for one valid file.
func (r *Rig) File(path string) []events.Request {
	r.t.Helper()
	data, err := os.ReadFile(path)
	r.Must(err)
	requests, err := r.Read(input.File{Name: path, Data: data})
	r.Must(err)
	return requests
}

// Deletion returns the request that deletes a cluster.
func Deletion(cluster string) events.Request {
	return events.Request{Deletion: &events.ClusterDeletion{Name: cluster}}
}

// Removal returns the request that removes a pool.
func Removal(cluster, pool string) events.Request {
	return events.Request{Removal: &events.PoolRemoval{Cluster: cluster, Name: pool}}
}

// Send publishes requests at once, and returns their runs. One without an id gets a new id, and the time.
func (r *Rig) Send(requests ...events.Request) (runs []string) {
	r.t.Helper()
	time.Sleep(time.Second) // Later than anything sent before.
	requests = slices.Clone(requests)
	for i := range requests {
		if requests[i].ID == "" {
			r.sent++
			requests[i].Origin, requests[i].Time = events.Origin{Source: "/rig", ID: fmt.Sprintf("%06d", r.sent)}, time.Now()
		}
	}
	runs, err := r.Publish(requests...)
	r.Must(err)
	return runs
}

// Await returns each run's answer: the final one, or the report that it is blocked.
//
// An answer is sent before its handler has cleared the outbox. In simulated time Await lets such work end, so that what
// a test sees next does not depend on the scheduler.
func (r *Rig) Await(runs ...string) []events.Result {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	answers, err := r.Wait(ctx, runs...)
	if err != nil {
		r.t.Fatalf("after %d of %d answers: %v", len(answers), len(runs), err)
	}
	if r.simulatedTime {
		synctest.Wait()
	}
	return answers
}

// Do sends requests at once. Each must end ready or released.
func (r *Rig) Do(requests ...events.Request) []events.Result {
	r.t.Helper()
	return r.Succeed(r.Send(requests...)...)
}

// Succeed is Await for runs that must each end ready or released.
func (r *Rig) Succeed(runs ...string) []events.Result {
	r.t.Helper()
	answers := r.Await(runs...)
	for _, a := range answers {
		if !strings.HasSuffix(a.Type, ".ready") && !strings.HasSuffix(a.Type, ".released") {
			r.t.Fatalf("%s for %s %s:\n%v\n%+v", a.Type, a.Data.Cluster, a.Data.Pool, a.Data.Problems, a.Data.Pieces)
		}
	}
	return answers
}

// Apply is Do for a YAML text. It returns the first answer's data.
func (r *Rig) Apply(text string) events.ResultData {
	r.t.Helper()
	return r.Do(r.YAML(text)...)[0].Data
}

// Reject sends a YAML text of one request. It must be rejected with no write, in words that include all of wanted.
func (r *Rig) Reject(text string, wanted ...string) []spec.Problem {
	r.t.Helper()
	before := len(r.Writes())
	answer := r.Await(r.Send(r.YAML(text)...)...)[0]
	if answer.Type != events.TypeRequestRejected {
		r.t.Fatalf("got %s, want a rejection: %v %+v", answer.Type, answer.Data.Warnings, answer.Data.Pieces)
	}
	for _, words := range wanted {
		if !strings.Contains(answer.Data.Problems.Error(), words) {
			r.t.Errorf("the rejection does not say %q:\n%v", words, answer.Data.Problems)
		}
	}
	if writes := r.Writes()[before:]; len(writes) > 0 {
		r.t.Errorf("a rejected request wrote: %v", writes)
	}
	return answer.Data.Problems
}

// Planned returns the writes that the preview lists for requests, in the form of Writes. All must be acceptable.
func (r *Rig) Planned(requests ...events.Request) []string {
	r.t.Helper()
	time.Sleep(time.Second)
	preview, err := r.Engine.Inspector.Preview(r.t.Context(), requests)
	r.Must(err)
	for _, v := range preview.Verdicts {
		if len(v.Problems) > 0 || v.WaitingFor != "" {
			r.t.Fatalf("the preview does not accept %s %s: %v %s", v.Cluster, v.Pool, v.Problems, v.WaitingFor)
		}
	}
	return WritesOf(preview)
}

// WritesOf returns the writes that a preview lists, in the form of Writes.
func WritesOf(preview engine.Preview) (writes []string) {
	for _, cluster := range preview.Clusters {
		for _, piece := range cluster.Pieces {
			for _, w := range piece.Writes {
				writes = append(writes, w.Method+" "+string(w.ID.Fold()))
			}
		}
	}
	return writes
}
