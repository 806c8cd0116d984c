package provision

import (
	"bytes"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/estate"
	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/local/armsim"
	"github.com/underlay/underlay/shared/local/embedded"
	"github.com/underlay/underlay/shared/local/memory"
	"github.com/underlay/underlay/shared/plan/policy"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/spec"
	"github.com/underlay/underlay/shared/state"
	"github.com/underlay/underlay/shared/web/api"
	"github.com/underlay/underlay/tests/rig"
)

const secondSubscription = "00000000-0000-0000-0000-000000000002"

var bothSubscriptions = rig.Options{Policy: policy.Policy{AllowedSubscriptions: []string{rig.Subscription, secondSubscription}}}

// seedEstate makes VNets on the /24s from 10.1.0.0 upwards. With 59 or more a scan is shared for a full minute.
func seedEstate(r *rig.Rig, subscription string, count int) {
	group := resource.GroupID(subscription, "estate")
	r.Must(r.Azure.AddGroup(string(group), rig.Location))
	for i := range count {
		id := resource.KindVNet.In(group, fmt.Sprint("old-", i))
		r.Must(r.Azure.AddVNet(string(id), rig.Location, fmt.Sprintf("10.%d.%d.0/24", 1+i/256, i%256)))
	}
}

func rangeOf(answer events.ResultData) string { return answer.Network.VNet.CIDRBlocks[0].String() }

func codesOf(warnings spec.Problems) (codes []spec.WarningCode) {
	for _, w := range warnings {
		codes = append(codes, spec.WarningCode(w.Code))
	}
	return codes
}

func scans(r *rig.Rig) (count int) {
	for _, call := range r.Azure.Calls() {
		if strings.HasSuffix(call.Path, "/providers/Microsoft.Network/virtualNetworks") {
			count++
		}
	}
	return count
}

func TestAllocationAvoidsTheEstateAndAWrittenOverlapIsAWarning(t *testing.T) {
	rig.Run(t, bothSubscriptions, func(t *testing.T, r *rig.Rig) {
		seedEstate(r, secondSubscription, 33) // the first /19, and the start of the second
		r.SeedVNet("lab", "lab", "10.1.64.0/18")
		answer := r.Apply("kind: Cluster")
		equal(t, "the range", rangeOf(answer), "10.1.128.0/19")
		equal(t, "warnings", len(answer.Warnings), 0)

		const written = "{kind: Cluster, name: second, vnet: {cidrBlocks: [10.1.0.0/22]}}"
		warnings := r.Apply(written).Warnings
		equal(t, "warnings", codesOf(warnings), []spec.WarningCode{spec.WarnOverlapsVNet})
		contains(t, warnings.Error(), "10.1.0.0/22 overlaps 10.1.0.0/24 of the VNet old-0 in resource group estate, and 3 more")
		r.Azure.ResetCalls()
		equal(t, "warnings of the same request", r.Apply(written).Warnings, warnings)
		equal(t, "its scans", scans(r), 0)

		addresses, err := api.Local{Engine: r.Engine}.Addresses(t.Context(), "")
		r.Must(err)
		pool := addresses.Pools[0]
		equal(t, "live ranges that are no cluster's", len(pool.Live), 34)
		if slices.ContainsFunc(pool.Usage.Free, netip.MustParsePrefix("10.1.64.0/18").Overlaps) {
			t.Errorf("a live range is shown as free: %v", pool.Usage.Free)
		}
	})
}

func TestAPoolThatALiveVNetCoversIsFull(t *testing.T) {
	rig.Run(t, rig.Options{}, func(_ *testing.T, r *rig.Rig) {
		r.SeedVNet("old", "everything", "10.0.0.0/8")
		r.Reject("kind: Cluster", "no room", "10.0.0.0/8 of the VNet everything")
	})
}

// failingLists fails the first few lists of the second subscription.
type failingLists struct {
	engine.Cloud
	left *int
}

func (c failingLists) List(ctx context.Context, request resource.ListRequest) ([]resource.Observed, error) {
	if request.In.Subscription() == secondSubscription && *c.left > 0 {
		*c.left--
		return nil, &resource.Fault{Class: resource.Transient, Code: "InternalServerError"}
	}
	return c.Cloud.List(ctx, request)
}

func TestASubscriptionThatCannotBeReadIsAWarning(t *testing.T) {
	unread := []spec.WarningCode{spec.WarnEstateUnread}
	for name, c := range map[string]struct {
		forbidden bool
		faults    int
		want      string
		warnings  []spec.WarningCode
	}{
		"forbidden":       {forbidden: true, want: "10.1.0.0/19", warnings: unread},
		"down":            {faults: 100, want: "10.1.0.0/19", warnings: unread},
		"a passing fault": {faults: 2, want: "10.1.32.0/19"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, bothSubscriptions, func(t *testing.T, r *rig.Rig) {
				seedEstate(r, secondSubscription, 1)
				if c.forbidden {
					r.Azure.SetSubscription(secondSubscription, armsim.Subscription{Actions: []string{}})
				}
				r.Restart(func(o *embedded.Options) { o.Cloud = failingLists{o.Cloud, &c.faults} })
				answer := r.Apply("{kind: Cluster, preset: minimal, vnet: {prefixLength: 19}}")
				equal(t, "the range", rangeOf(answer), c.want)
				equal(t, "warnings", codesOf(answer.Warnings), c.warnings)
			})
		})
	}
}

func TestASharedScanIsNeverWrongAboutUnderlaysOwnVNets(t *testing.T) {
	// With no delays, all of this happens while the first scan is still recent. The estate is under half of the
	// quota of VNets, so no request waits for a read of the quotas, after which it would be planned again.
	o := rig.Options{Azure: armsim.Options{PageSize: 1000, Delays: armsim.Delays{Bastion: 1}}}
	rig.Run(t, o, func(t *testing.T, r *rig.Rig) {
		seedEstate(r, rig.Subscription, 96)
		cluster := func(name string) string { return rangeOf(r.Apply("{kind: Cluster, name: team-" + name + "}")) }
		equal(t, "ranges", []string{cluster("a"), cluster("b")}, []string{"10.1.96.0/19", "10.1.128.0/19"})
		equal(t, "scans", scans(r), 1)

		r.Do(events.Request{Deletion: &events.ClusterDeletion{Name: "team-a", Keep: true}})
		equal(t, "the range after one was forgotten", cluster("c"), "10.1.160.0/19")
		r.Do(rig.Deletion("team-b"))
		equal(t, "the range after one was deleted", cluster("d"), "10.1.128.0/19")
		equal(t, "scans", scans(r), 2)
	})
}

func TestAfterARestoreNothingLiveIsHandedOutAndDiscoverShowsWhatWasLost(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		r.Apply("{kind: Cluster, name: early}")
		var export bytes.Buffer
		_, err := engine.Export(t.Context(), r.Store, &export)
		r.Must(err)
		equal(t, "the range", rangeOf(r.Apply("{kind: Cluster, name: late}")), "10.1.32.0/19")

		r.Store = memory.New()
		_, err = engine.Import(t.Context(), r.Store, &export, state.DefaultTiming())
		r.Must(err)
		r.Restart(func(*embedded.Options) {})
		equal(t, "the range after the restore", rangeOf(r.Apply("{kind: Cluster, name: next}")), "10.1.64.0/19")

		survey, err := estate.Discover(t.Context(), r.Engine.Inspector, estate.Query{})
		r.Must(err)
		var owners []string
		for _, v := range survey.VNets {
			owners = append(owners, v.Cluster+" "+string(v.Owner))
		}
		equal(t, "owners", owners, []string{"early managed", "late lost", "next managed"})
	})
}
