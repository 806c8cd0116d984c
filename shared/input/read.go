package input

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/input/capi"
	"github.com/underlay/underlay/shared/input/document"
	"github.com/underlay/underlay/shared/input/giantswarm"
	"github.com/underlay/underlay/shared/spec"
)

// A reader sorts the documents of all files by format, and then makes requests of them.
type reader struct {
	report *document.Report
	opts   Options
	// clusters and pools are native trees, as written or translated.
	clusters, pools  []document.Node
	objects          capi.Reader
	events, removals []Request
	formats          formats
}

func newReader(opts Options) *reader {
	report := &document.Report{}
	return &reader{report: report, opts: opts, formats: formats{}, objects: capi.Reader{
		Report: report, Env: opts.Env, SubscriptionID: opts.SubscriptionID, Location: opts.Location,
	}}
}

func (r *reader) count() int {
	return len(r.clusters) + len(r.pools) + r.objects.Count() + len(r.events) + len(r.removals)
}

func (r *reader) addFile(f File) {
	found, problems := r.count(), r.report.Count()
	for n := range r.report.ParseFile(f.Name, f.Data) {
		for _, item := range unwrap(n) {
			r.addDocument(item)
		}
	}
	if r.count() == found && r.report.Count() == problems {
		start := document.Node{Pos: document.StartOf(f.Name)}
		r.report.View(start, "").Warn(spec.WarnSkippedInput, "the file holds nothing that Underlay reads", "")
	}
}

// unwrap returns the entries of a batch or of the list that kubectl prints, and otherwise the document itself.
func unwrap(n document.Node) []document.Node {
	items := n.Peek("items")
	switch {
	case n.Shape == document.List:
		return n.Children
	case n.HasAny("apiVersion") && strings.HasSuffix(n.Peek("kind").Text, "List") && items.Shape == document.List:
		return items.Children
	}
	return []document.Node{n}
}

func (r *reader) addDocument(n document.Node) {
	switch {
	case r.report.Full() || r.count() > document.MaxEntries:
		return
	case strings.HasPrefix(n.Text, "//"):
		r.report.Fail(spec.CodeSyntax, n.Pos, "", "expected a request, but found a line of //",
			"a comment starts with #, not //")
	case n.Shape != document.Mapping:
		r.report.Fail(spec.CodeSyntax, n.Pos, "", "expected a request, but found "+n.Shape.String(),
			"a request is a mapping with at least name, subscriptionID and location")
	case r.rejectOtherFormat(n):
	case n.Peek("kind").Text == KindSavedPlan:
		r.report.Fail(spec.CodeUnsupported, n.Pos, "", "expected a request, but found a saved plan",
			"give it to apply with --plan, and keep it out of the folders of requests")
	case capi.IsObject(n):
		r.objects.Add(n)
	case isEvent(n):
		r.events = append(r.events, structuredEvent(r.report, n))
	default:
		document.Environment(r.opts.Env).Expand(&n, r.report)
		r.addRequestOrValues(n)
	}
	if r.count() > document.MaxEntries {
		r.report.AddSyntax(document.LimitError(n.Pos, "requests and objects", document.MaxEntries))
	}
}

func (r *reader) addRequestOrValues(n document.Node) {
	v := r.report.View(n, "")
	kind := v.Get("kind")
	chosen := kind.ReadChoice(spec.KindCluster, spec.KindPool, spec.KindPoolRemoval, spec.KindClusterDeletion)
	switch {
	case kind.Empty() && giantswarm.IsValues(n):
		cluster, layout := giantswarm.Translate(v,
			giantswarm.Options{Name: r.opts.Name, SubscriptionID: r.opts.SubscriptionID, Location: r.opts.Location})
		r.clusters = append(r.clusters, cluster)
		r.formats.add(giantSwarmWords[layout], cluster)
	case kind.Empty() && looksLikePool(n), chosen == spec.KindPool:
		r.pools = append(r.pools, n)
	case kind.Empty(), chosen == spec.KindCluster:
		r.clusters = append(r.clusters, n)
	case chosen != "":
		r.addRemoval(n, chosen)
	}
}

func looksLikePool(n document.Node) bool {
	return n.HasAny("cluster", "dedicated", "subnetName", "subnetTags", "maxNodes") &&
		!n.HasAny("subscriptionID", "location")
}

// requests decodes and validates all that the files held.
func (r *reader) requests() []Request {
	clusters, pools := r.objects.Translate()
	for _, tree := range slices.Concat(clusters, pools) {
		r.formats.add(clusterAPIWords(tree), tree)
	}
	r.clusters, r.pools = append(r.clusters, clusters...), append(r.pools, pools...)
	alone := r.movePoolsIntoClusters()
	var requests []Request
	for _, tree := range r.clusters {
		request := clusterRequest(r.report, tree, optionFlags, r.formats)
		request.Cluster.Acknowledge = append(request.Cluster.Acknowledge,
			lo.Without(lo.Uniq(r.opts.Acknowledge), request.Cluster.Acknowledge...)...)
		requests = append(requests, request)
	}
	requests = append(requests, r.events...)
	for _, tree := range alone {
		requests = append(requests, poolRequest(r.report, tree, r.formats))
	}
	r.checkRemovals(slices.DeleteFunc(slices.Clone(requests), func(r Request) bool { return r.ID != "" }))
	return append(clustersFirst(requests), r.removals...)
}

// optionFlags names the flag that can give each field of a cluster. Some formats have no place to write them.
var optionFlags = map[string]string{"name": "--name", "subscriptionID": "--subscription", "location": "--location"}

// movePoolsIntoClusters also applies the options. It returns the pools whose cluster is not here.
func (r *reader) movePoolsIntoClusters() (alone []document.Node) {
	type poolID struct{ cluster, name string }
	clusters, pools := map[string]int{}, map[poolID]document.Position{}
	for i, n := range r.clusters {
		n = r.fill(n, "name", r.opts.Name)
		n = r.fill(n, "subscriptionID", r.opts.SubscriptionID)
		r.clusters[i] = r.fill(n, "location", r.opts.Location)
		name := n.Peek("name")
		if first, twice := clusters[name.Text]; twice && name.Text != "" {
			if !r.rejectNamesake(n, r.clusters[first]) {
				r.report.Repeated(name.Pos, "name", "cluster "+document.Quote(name.Text), r.clusters[first].Pos)
			}
			continue
		}
		clusters[name.Text] = i
		for _, pool := range n.Peek("pools").Children {
			pools[poolID{name.Text, pool.Peek("name").Text}] = pool.Pos
		}
	}
	moved := map[int][]document.Node{}
	for _, n := range r.pools {
		n = r.fill(n, "cluster", r.opts.Name)
		cluster, name := n.Peek("cluster").Text, n.Peek("name")
		if first, twice := pools[poolID{cluster, name.Text}]; twice && name.Text != "" {
			r.report.Repeated(name.Pos, "name", "pool "+document.Quote(name.Text), first)
			continue
		}
		pools[poolID{cluster, name.Text}] = n.Pos
		if i, here := clusters[cluster]; here && cluster != "" {
			r.rejectNamesake(n, r.clusters[i])
			moved[i] = append(moved[i], n.Without("namespace"))
		} else {
			alone = append(alone, n)
		}
	}
	for i, extra := range moved {
		r.clusters[i] = withPools(r.clusters[i], extra)
	}
	return alone
}

// rejectNamesake rejects a cluster or pool whose namespace is not that of the cluster which has its cluster's name.
func (r *reader) rejectNamesake(n, cluster document.Node) (rejected bool) {
	own, first, name := n.Peek("namespace"), cluster.Peek("namespace"), cluster.Peek("name").Text
	if own.Text == "" || first.Text == "" || own.Text == first.Text {
		return false
	}
	r.report.Fail(spec.CodeDuplicate, own.Pos, "namespace",
		fmt.Sprintf("%s and %s, at %s, are two clusters of one name",
			document.Quote(own.Text+"/"+name), document.Quote(first.Text+"/"+name), first.Pos),
		"rename one: a cluster's name is unique in an installation")
	return true
}

func withPools(cluster document.Node, extra []document.Node) document.Node {
	cluster.Children = slices.Clone(cluster.Children)
	i := slices.IndexFunc(cluster.Children, func(child document.Node) bool { return child.Key == "pools" })
	if i < 0 {
		i = len(cluster.Children)
		cluster.Children = append(cluster.Children, document.Node{Key: "pools", Pos: extra[0].Pos})
	}
	// Any other shape is left for the decoder to refuse.
	if pools := &cluster.Children[i]; pools.Shape == document.Absent || pools.Shape == document.List {
		pools.Shape, pools.Children = document.List, slices.Concat(pools.Children, extra)
	}
	return cluster
}

// fill sets a field that is left out, or whose variable is not set, from an option.
func (r *reader) fill(n document.Node, key, option string) document.Node {
	switch written := r.report.View(n, "").Get(key); {
	case option == "":
	case written.Empty() || written.LacksVariable():
		return n.With(written.Pos.Scalar(option).As(key))
	case document.Fold(written.Text) != document.Fold(option):
		written.Warn(spec.WarnNoEffect, fmt.Sprintf("the file says %s, so the default %s is not used",
			document.Quote(written.Text), document.Quote(option)), "")
	}
	return n
}

// clustersFirst moves each cluster's first request to the front, but never past a deletion or a removal.
func clustersFirst(requests []Request) []Request {
	var front, rest []Request
	// pinned has the clusters whose later requests must stay where they are.
	pinned := map[string]bool{}
	for _, request := range requests {
		cluster, _ := request.Names()
		if request.Cluster != nil && !pinned[cluster] {
			front = append(front, request)
		} else {
			rest = append(rest, request)
		}
		pinned[cluster] = pinned[cluster] || request.Pool == nil
	}
	return append(front, rest...)
}
