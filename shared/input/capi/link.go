package capi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/input/document"
	"github.com/underlay/underlay/shared/spec"
)

// A catalog finds a Reader's objects by kind and name.
type catalog struct {
	*Reader
	byName map[objectKey][]object
	// none is what a search gives when it finds nothing. All its fields are absent.
	none object
}

type objectKey struct{ kind, name string }

// catalog indexes the objects. One that repeats another is rejected and dropped.
func (r *Reader) catalog() catalog {
	c := catalog{r, map[objectKey][]object{}, object{View: r.Report.View(document.Node{}, "")}}
	r.objects = slices.DeleteFunc(r.objects, func(o object) bool {
		key := objectKey{o.kind, o.name}
		for _, other := range c.byName[key] {
			if other.namespace == o.namespace {
				r.Report.Repeated(o.Pos, "", document.Quote(o.kind+" "+o.name), other.Pos)
				return true
			}
		}
		c.byName[key] = append(c.byName[key], o)
		return false
	})
	return c
}

// follow returns the object that a reference in from names.
func (c catalog) follow(from object, ref document.View) object {
	return c.find(ref.Get("kind").Text, cmp.Or(ref.Peek("namespace").Text, from.namespace), ref.Get("name").Text)
}

// followOrWarn is follow for an object that the network can do without.
func (c catalog) followOrWarn(from object, ref document.View, consequence string) object {
	o := c.follow(from, ref)
	if !o.found() && !ref.Empty() {
		ref.Warn(spec.WarnSkippedInput, document.Quote(ref.Peek("name").Text)+" is not in the input, so "+consequence,
			"add the file that holds it")
	}
	return o
}

// sameNamespace lets a namespace that is left out match any, as kubectl would supply it.
func sameNamespace(a, b string) bool { return a == b || a == "" || b == "" }

// find prefers an object in exactly that namespace.
func (c catalog) find(kind, namespace, name string) object {
	best := c.none
	for _, o := range c.byName[objectKey{kind, name}] {
		if o.namespace == namespace {
			return o
		}
		if sameNamespace(o.namespace, namespace) {
			best = o
		}
	}
	return best
}

// A cluster is the objects that describe one cluster.
type cluster struct {
	catalog
	name document.Node
	// azure is the object that holds the network. core is the Cluster. It and controlPlane may be missing.
	azure, core, controlPlane object
	pools                     []machines
}

// Translate returns the trees of native clusters, and of the pools whose cluster is not among the objects.
func (r *Reader) Translate() (clusters, pools []document.Node) {
	c := r.catalog()
	c.expandTopologies()
	var named []string
	byCluster := map[string][]machines{}
	for _, o := range r.objects {
		if o.kind != kindMachineDeployment && o.kind != kindMachinePool {
			continue
		}
		if pool, ok := c.pool(o); ok {
			named = append(named, pool.cluster.Text)
			byCluster[pool.cluster.Text] = append(byCluster[pool.cluster.Text], pool)
		}
	}
	for _, found := range c.clusters() {
		found.pools, byCluster[found.name.Text] = lo.FilterReject(byCluster[found.name.Text],
			func(pool machines, _ int) bool {
				return sameNamespace(pool.source.usableNamespace().Text, found.namespace().Text)
			})
		if tree := found.translate(); !tree.Empty() {
			clusters = append(clusters, tree)
		}
	}
	for _, name := range lo.Uniq(named) {
		for _, pool := range byCluster[name] {
			namespace := pool.source.usableNamespace().As("namespace")
			pools = append(pools, pool.tree().With(pool.cluster.As("cluster")).With(namespace))
		}
	}
	return clusters, pools
}

// clusters returns a cluster for each Cluster on Azure, and for each Azure object that no Cluster points at.
func (c catalog) clusters() []cluster {
	var clusters []cluster
	linked := map[document.Position]bool{}
	for _, o := range c.objects {
		if o.kind != kindCluster {
			continue
		}
		azure := c.azureObject(o)
		if !azure.found() {
			continue
		}
		linked[azure.Pos] = true
		ref := o.Get("spec", "controlPlaneRef")
		found := cluster{catalog: c, name: o.Get("metadata", "name").Node, azure: azure, core: o, controlPlane: c.none}
		if !found.inferredHosted().Empty() {
			found.controlPlane = c.follow(o, ref)
		} else if !found.hasNoControlPlane() {
			found.controlPlane = c.followOrWarn(o, ref, "the control plane's size and routed pods cannot be read from it")
		}
		clusters = append(clusters, found)
	}
	for _, o := range c.objects {
		if holdsNetwork(o.kind) && !linked[o.Pos] {
			name := o.Get("metadata", "labels", clusterNameLabel).Or(o.Get("metadata", "name"))
			clusters = append(clusters, cluster{
				catalog: c, name: name.Node, azure: o, core: c.none, controlPlane: c.controlPlaneOf(o.namespace, name.Text),
			})
		}
	}
	return clusters
}

// controlPlaneOf finds a control plane that no Cluster points at, by its label or by its usual name.
func (c catalog) controlPlaneOf(namespace, clusterName string) object {
	for _, o := range c.objects {
		labelled := o.Peek("metadata", "labels", clusterNameLabel).Text == clusterName
		isControlPlane := o.group == controlPlaneGroup && !strings.HasSuffix(o.kind, templateSuffix)
		if isControlPlane && sameNamespace(o.namespace, namespace) && (labelled || o.name == clusterName+"-control-plane") {
			return o
		}
	}
	return c.none
}

// networkRef returns a Cluster's reference to the object that holds its network.
func networkRef(core object) document.View {
	if controlPlane := core.Get("spec", "controlPlaneRef"); holdsNetwork(controlPlane.Peek("kind").Text) {
		return controlPlane
	}
	return core.Get("spec", "infrastructureRef")
}

// azureObject returns the object that holds a Cluster's network.
func (c catalog) azureObject(core object) object {
	ref := networkRef(core)
	switch kind := ref.Get("kind"); {
	case ref.Empty():
		if azure := c.find(kindAzureCluster, core.namespace, core.name); azure.found() {
			return azure
		}
		ref.ReadRequired()
	case kind.ReadRequired() == "":
	case kind.Text == kindManagedCluster || kind.Text == kindASOCluster:
		kind.Fail(spec.CodeRequired, "an "+kind.Text+" needs an "+strings.TrimSuffix(kind.Text, "Cluster")+"ControlPlane",
			"name one in spec.controlPlaneRef")
	case !holdsNetwork(kind.Text):
		kind.Warn(spec.WarnSkippedInput, "the cluster is skipped, as "+document.Quote(kind.Text)+" is not an Azure cluster",
			"")
	default:
		azure := c.follow(core, ref)
		if name := ref.Get("name"); !azure.found() && name.ReadRequired() != "" {
			name.Fail(spec.CodeUnknownReference, "the "+kind.Text+" "+document.Quote(name.Text)+" is not in the input",
				"add the file that holds it, in the same namespace")
		}
		return azure
	}
	return c.none
}
