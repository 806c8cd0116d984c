package engine

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/shell"
	"github.com/underlay/underlay/shared/spec"
	"github.com/underlay/underlay/shared/state"
)

const (
	// quotaReadingAge is how long one read of a region's quotas serves a whole fleet, while they are under half used.
	quotaReadingAge = 30 * time.Second
	// upcomingAge is how long an accepted resource counts against a quota while it has not been made.
	upcomingAge = 15 * time.Minute
)

// A QuotaUse is what a request would take of one regional quota.
type QuotaUse struct {
	Name string `json:"name"`
	// Used includes what accepted requests are about to make.
	Used  int `json:"used"`
	Adds  int `json:"adds"`
	Limit int `json:"limit"`
}

// An upcoming is a resource that a request was accepted for. Azure does not count it until it is made.
type upcoming struct {
	cluster  string
	key      resource.Key
	quotas   []string
	accepted time.Time
}

// checkQuotas rejects a plan whose new resources would pass a regional quota, and otherwise notes them as upcoming.
// The caller holds the lock under which requests reserve. Each process knows only of what it has accepted itself, so
// requests that reach different instances at once can still take the same last place.
func (d *decision) checkQuotas(ctx context.Context, tasks []state.ProposedTask) (warnings spec.Problems, err error) {
	byRegion := d.additions(tasks)
	var problems spec.Problems
	run := d.group[0].Request.Run()
	d.log.quotas = lo.Assign(d.log.quotas, map[string][]QuotaUse{run: nil})
	for _, region := range slices.SortedFunc(maps.Keys(byRegion), compareReads) {
		reading, err := d.readingFor(region, byRegion[region])
		if err != nil {
			return nil, err
		}
		if !reading.Exists || slices.ContainsFunc(d.usesOf(region, reading, byRegion[region]), implausible) {
			warnings = append(warnings, quotaWarning(region))
		}
		if err := d.forgetMade(ctx, region, reading, byRegion[region]); err != nil {
			return nil, err
		}
		for _, use := range d.usesOf(region, reading, byRegion[region]) {
			if implausible(use) {
				continue
			}
			d.log.quotas[run] = append(d.log.quotas[run], use.QuotaUse)
			if exceeded(use) {
				problems = append(problems, quotaProblem(region, use.QuotaUse))
			}
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	for region, added := range byRegion {
		d.upcoming[region] = append(slices.Collect(d.othersUpcoming(region, added)), added...)
	}
	return warnings, nil
}

func compareReads(a, b resource.ReadRequest) int { return strings.Compare(string(a.ID), string(b.ID)) }

// additions returns the resources that the tasks would create and that a quota counts, by the read of their region.
func (d *decision) additions(tasks []state.ProposedTask) map[resource.ReadRequest][]upcoming {
	byRegion := map[resource.ReadRequest][]upcoming{}
	for _, task := range tasks {
		piece := task.Desired
		quotas := slices.DeleteFunc(slices.Clone(piece.Kind.Descriptor().Quotas), func(name string) bool {
			return name == resource.QuotaIPv4Addresses && piece.PublicIP.IPv6
		})
		observed, _ := d.lookUp(piece)
		mayCreate := task.Effect == state.Added || task.Effect == state.Changed && task.InFlight == nil
		if len(quotas) > 0 && mayCreate && !piece.Unmanaged && !observed.Exists {
			region := resource.ReadQuotas(piece.ID.Fold().Subscription(), piece.Location)
			byRegion[region] = append(byRegion[region], upcoming{d.name, piece.Key, quotas, now()})
		}
	}
	return byRegion
}

// readingFor returns a region's quotas, or a *missingReads. Near a limit, only a read since the decision began will do.
func (d *decision) readingFor(region resource.ReadRequest, added []upcoming) (resource.Observed, error) {
	read := quotaRead{region: region}
	latest, _ := d.readings.get(read, d.began)
	read.fresh = slices.ContainsFunc(d.usesOf(region, latest, added), halfUsed)
	if reading, ok := d.readings.get(read, d.began); ok {
		return reading, nil
	}
	return resource.Observed{}, &missingReads{quotas: &read}
}

// likelyQuotaRead returns the read that checkQuotas will probably ask for, if a new cluster's region is known to be near
// a limit. Making it with the planner's own reads saves a round trip, and planning once more.
func (d *decision) likelyQuotaRead(request spec.Cluster) *quotaRead {
	if d.doc.Request != nil {
		return nil
	}
	region := resource.ReadQuotas(strings.ToLower(request.SubscriptionID), request.Location)
	latest, _ := d.readings.get(quotaRead{region: region}, d.began)
	// Azure also lists quotas that no piece counts against. That of Network Watchers is 1, so it would always be near.
	oneOfEach := upcoming{
		quotas: lo.FlatMap(resource.Kinds(), func(k resource.Kind, _ int) []string { return k.Descriptor().Quotas }),
	}
	if !slices.ContainsFunc(d.usesOf(region, latest, []upcoming{oneOfEach}), halfUsed) {
		return nil
	}
	return &quotaRead{region: region, fresh: true}
}

// othersUpcoming yields what is upcoming in a region, without what has aged out or is being accepted again.
func (d *decision) othersUpcoming(region resource.ReadRequest, added []upcoming) iter.Seq[upcoming] {
	oldest := now().Add(-upcomingAge)
	return func(yield func(upcoming) bool) {
		for _, u := range d.upcoming[region] {
			again := u.cluster == d.name && slices.ContainsFunc(added, func(a upcoming) bool { return a.key == u.key })
			if !again && !u.accepted.Before(oldest) && !yield(u) {
				return
			}
		}
	}
}

// A quotaCount is a QuotaUse with the figures that Azure gave.
type quotaCount struct {
	QuotaUse
	read resource.Usage
}

func implausible(q quotaCount) bool { return !q.read.Plausible() }
func exceeded(q quotaCount) bool    { return !implausible(q) && q.Used+q.Adds > q.Limit }
func halfUsed(q quotaCount) bool    { return !implausible(q) && q.Used+q.Adds > q.Limit/2 }

// usesOf returns the quotas that the added resources count against.
func (d *decision) usesOf(region resource.ReadRequest, reading resource.Observed, added []upcoming) []quotaCount {
	count := func(all iter.Seq[upcoming], quota string) (n int) {
		for u := range all {
			if slices.Contains(u.quotas, quota) {
				n++
			}
		}
		return n
	}
	var uses []quotaCount
	others := d.othersUpcoming(region, added)
	for _, u := range reading.Usage {
		if adds := count(slices.Values(added), u.Name); adds > 0 {
			uses = append(uses, quotaCount{QuotaUse{u.Name, u.Current + count(others, u.Name), adds, u.Limit}, u})
		}
	}
	return uses
}

// forgetMade drops upcoming resources that have been made or never will be, for as long as they would make the request
// pass a quota. The reading may be older than such a resource, so after dropping any it returns a *missingReads.
func (d *decision) forgetMade(
	ctx context.Context, region resource.ReadRequest, reading resource.Observed, added []upcoming,
) error {
	checked, forgot := map[string]bool{}, false
	for _, oldest := range slices.Collect(d.othersUpcoming(region, added)) {
		if checked[oldest.cluster] {
			continue
		}
		if !slices.ContainsFunc(d.usesOf(region, reading, added), exceeded) {
			break
		}
		checked[oldest.cluster] = true
		made, err := d.noLongerUpcoming(ctx, region, oldest.cluster)
		if err != nil {
			return err
		}
		if len(made) > 0 {
			d.readings.outdate(region, d.scans.tick())
			d.upcoming[region], forgot = slices.DeleteFunc(d.upcoming[region], func(u upcoming) bool {
				return u.cluster == oldest.cluster && made[u.key]
			}), true
		}
	}
	if forgot {
		return &missingReads{quotas: &quotaRead{region: region, fresh: true}}
	}
	return nil
}

// noLongerUpcoming returns those of a cluster's upcoming resources that Azure has, or that nothing is about to make.
func (d *decision) noLongerUpcoming(
	ctx context.Context, region resource.ReadRequest, cluster string,
) (map[resource.Key]bool, error) {
	tx, err := d.begin(ctx, cluster)
	if err != nil && !isUnreadable(err) {
		return nil, err
	}
	readable, keys := err == nil, map[resource.Key]bool{}
	for _, u := range d.upcoming[region] {
		if u.cluster != cluster {
			continue
		}
		stays := false
		if readable {
			if stays, err = d.isStillUpcoming(ctx, tx.doc, u); err != nil {
				return nil, err
			}
		}
		if !stays {
			keys[u.key] = true
		}
	}
	return keys, nil
}

func (d *decision) isStillUpcoming(ctx context.Context, c *state.Cluster, u upcoming) (bool, error) {
	if c.YetToMake(u.key, u.cluster != d.name) {
		return true, nil
	}
	p := c.Piece(u.key)
	if p == nil || p.Lease == nil || p.Deleting {
		return false, nil
	}
	// A lease does not say whether its write has reached Azure.
	live, err := d.Cloud.Observe(ctx, resource.ReadRequest{Kind: p.Desired.Kind, ID: p.Desired.ID})
	return !live.Exists, err
}

func regionOf(read resource.ReadRequest) (subscription, location string) {
	return read.ID.Subscription(), resource.ID(strings.TrimSuffix(string(read.ID), "/usages")).Name()
}

func quotaProblem(region resource.ReadRequest, use QuotaUse) spec.Problem {
	subscription, location := regionOf(region)
	return spec.Problem{
		Code: spec.CodeQuota, Path: "location",
		Message: fmt.Sprintf("the quota %s has no room in %s", use.Name, location),
		Detail: fmt.Sprintf("subscription %s may have %d, and has or is making %d; the request needs %d more",
			subscription, use.Limit, use.Used, use.Adds),
		Remedy: fmt.Sprintf("delete what is not needed, or ask for at least %d under Quotas, Networking in the Azure portal",
			use.Used+use.Adds),
	}
}

func quotaWarning(region resource.ReadRequest) spec.Problem {
	subscription, location := regionOf(region)
	return spec.Problem{
		Code: spec.Code(spec.WarnUsageUnknown), Path: "location",
		Message: "the network quotas in " + location + " cannot be read, or make no sense, so they are not checked",
		Remedy:  "look at them with " + shell.Advice("az network list-usages", "--location", location, "--subscription", subscription),
	}
}
