// Package topology makes the objects that Cluster API would make of a Cluster's topology and its ClusterClass, as far
// as they bear on the network. Each value in them keeps the position of the template, patch or variable that gave it.
package topology

import (
	"cmp"
	"strings"

	"github.com/underlay/underlay/shared/input/capi/sandbox"
	"github.com/underlay/underlay/shared/input/document"
	"github.com/underlay/underlay/shared/spec"
)

// KindClass is the kind of the object that a topology names.
const KindClass = "ClusterClass"

// An Expander expands the topologies of one input.
type Expander struct {
	// Find returns an object of the input.
	Find func(kind, namespace, name string) (document.View, bool)
	// Reads reports whether the network depends on a field in the spec of a kind's template, or on one inside it.
	Reads func(templateKind string, path []string) bool

	sandbox *sandbox.Sandbox
	// values counts those that went through a patch.
	values int
}

// An expansion is the work on one Cluster.
type expansion struct {
	*Expander
	cluster, topology, class document.View
	className                document.Node
	classNamespace           string
	objects                  []document.Node
}

// Expand returns a Cluster with its references filled in, and the objects that belong to it.
// It returns nothing, and reports why, if the class is missing or is not for Azure.
func (e *Expander) Expand(cluster document.View) []document.Node {
	x := &expansion{Expander: e, cluster: cluster, topology: cluster.Get("spec", "topology")}
	if !x.findClass() {
		return nil
	}
	infrastructure := templateRef(x.class.Get("infrastructure"))
	if kind := infrastructure.Get("kind"); !strings.HasPrefix(kind.ReadRequired(), "Azure") {
		kind.Warn(spec.WarnSkippedInput, "its clusters are skipped, as "+document.Quote(kind.Text)+" is not for Azure", "")
		return nil
	}
	if e.sandbox == nil {
		e.sandbox = sandbox.New()
	}
	x.checkFields()
	variables := x.clusterScope()
	infrastructureRef, found := x.require(infrastructure, target{role: "infrastructureCluster", scope: variables})
	controlPlaneRef, alsoFound := x.controlPlane(variables)
	if !found || !alsoFound {
		return nil
	}
	for _, kind := range workerKinds {
		for _, worker := range x.topology.Get("workers", kind.list).Items() {
			x.worker(kind, worker, variables)
		}
	}
	linked := cluster.Peek("spec").With(infrastructureRef.As("infrastructureRef")).
		With(controlPlaneRef.As("controlPlaneRef"))
	return append(x.objects, cluster.With(linked))
}

func (x *expansion) findClass() bool {
	name := x.topology.Get("classRef", "name").Or(x.topology.Get("class"))
	namespace := x.topology.Get("classRef", "namespace").Or(x.topology.Get("classNamespace"))
	if name.Empty() {
		name.ReadRequired()
		return false
	}
	x.className, x.classNamespace = name.Node, cmp.Or(namespace.Text, x.cluster.Peek("metadata", "namespace").Text)
	class, found := x.Find(KindClass, x.classNamespace, name.Text)
	if !found {
		name.Fail(spec.CodeUnknownReference, "the ClusterClass "+document.Quote(name.Text)+" is not in the input",
			"add the file that holds it and its templates")
		return false
	}
	x.class = class.Get("spec")
	return true
}

// checkFields catches a slip that would leave a variable or a patch unread.
func (x *expansion) checkFields() {
	x.topology.Skip("class", "classRef", "classNamespace", "version", "controlPlane", "workers", "variables")
	x.topology.Get("workers").Only("machineDeployments", "machinePools")
	x.class.Skip("infrastructure", "controlPlane", "workers", "variables", "patches")
	versions := x.templateVersions()
	for _, patch := range x.class.Get("patches").Items() {
		x.checkPatch(patch, versions)
	}
}

// templateRef returns the reference that a part of a class has, in either version's place.
func templateRef(part document.View) document.View {
	return part.Get("templateRef").Or(part.Get("ref"))
}

// templateVersions covers the templates that are read.
func (x *expansion) templateVersions() templateVersions {
	controlPlane := x.class.Get("controlPlane")
	parts := []document.View{x.class.Get("infrastructure"), controlPlane, controlPlane.Get("machineInfrastructure")}
	for _, kind := range workerKinds {
		for _, class := range x.class.Get("workers", kind.list).Items() {
			parts = append(parts, class.Get("template").Or(class).Get("infrastructure"))
		}
	}
	versions := templateVersions{}
	for _, part := range parts {
		ref := templateRef(part)
		kind := ref.Peek("kind").Text
		if versions[kind] == nil {
			versions[kind] = map[string]bool{}
		}
		versions[kind][ref.Peek("apiVersion").Text] = true
	}
	return versions
}

// generate adds the object that a template gives, with further fields in its spec, and returns a reference to it.
// If the template is not in the input, the reference leads nowhere.
func (x *expansion) generate(ref document.View, t target, extra ...document.Node) (generated document.Node, found bool) {
	if ref.Empty() {
		return document.Node{}, false
	}
	t.apiVersion, t.kind = ref.Get("apiVersion").ReadString(), ref.Get("kind").ReadRequired()
	kind, name := ref.Copy("kind"), ref.Get("name")
	// A machine's template stays one, as it makes many machines.
	if !strings.HasSuffix(t.kind, "MachineTemplate") {
		kind = kind.WithText(strings.TrimSuffix(t.kind, "Template"))
	}
	template, found := x.Find(t.kind, cmp.Or(ref.Peek("namespace").Text, x.classNamespace), name.Text)
	if !found {
		return ref.Pos.Mapping(kind, name.Node), false
	}
	template.Get("spec").Skip("template")
	template.Get("spec", "template").Skip("metadata", "spec")
	patched := x.patch(template.Get("spec"), t)
	if kind.Text != t.kind {
		patched = patched.Peek("template", "spec")
	}
	for _, field := range extra {
		if !field.Empty() {
			patched.Shape = cmp.Or(patched.Shape, document.Mapping)
			patched = patched.With(field)
		}
	}
	// No object of the input has a slash in its name.
	unique := name.Pos.Scalar(strings.Join([]string{x.name().Text, t.role, t.name}, "/")).As("name")
	x.add(template.Pos, template.Peek("apiVersion"), kind, unique, template.Peek("spec", "template", "metadata"), patched)
	return ref.Pos.Mapping(kind, unique), true
}

// require is generate for a template without which the network is not known.
func (x *expansion) require(ref document.View, t target, extra ...document.Node) (generated document.Node, ok bool) {
	generated, found := x.generate(ref, t, extra...)
	kind := ref.Peek("kind").Text
	if found || !strings.HasPrefix(kind, "Azure") || !x.Reads(kind, nil) {
		return generated, true
	}
	name := ref.Get("name")
	name.Fail(spec.CodeUnknownReference, "the "+kind+" "+document.Quote(name.Text)+" is not in the input",
		"add the file that holds it, in the class's namespace")
	return generated, false
}

func (x *expansion) name() document.Node { return x.cluster.Peek("metadata", "name") }

func (x *expansion) add(at document.Position, apiVersion, kind, name, metadata, fields document.Node) {
	metadata = at.Mapping(name.As("name"), x.cluster.Peek("metadata", "namespace"), metadata.Peek("annotations"))
	x.objects = append(x.objects,
		at.Mapping(apiVersion.As("apiVersion"), kind.As("kind"), metadata.As("metadata"), fields.As("spec")))
}

func (x *expansion) controlPlane(variables scope) (ref document.Node, ok bool) {
	class, own := x.class.Get("controlPlane"), x.topology.Get("controlPlane")
	own.Skip("replicas", "variables", "metadata")
	t := target{role: "controlPlane", scope: x.withOverrides(variables, own, x.controlPlaneBuiltins(class, own))}
	machines, _ := x.generate(templateRef(class.Get("machineInfrastructure")), t)
	return x.require(templateRef(class), t, own.Copy("replicas"), own.Copy("rollout"),
		machines.Pos.Mapping(machines.As("infrastructureRef")).OrAbsent().As("machineTemplate"))
}

// A workerKind is the names that MachineDeployments, or MachinePools, have in each place.
type workerKind struct{ kind, list, role, builtin string }

var workerKinds = []workerKind{
	{"MachineDeployment", "machineDeployments", "machineDeploymentClass", "machineDeployment"},
	{"MachinePool", "machinePools", "machinePoolClass", "machinePool"},
}

// worker adds a pool and its machines. Cluster API gives it a random suffix, which is left out.
func (x *expansion) worker(kind workerKind, own document.View, variables scope) {
	own.Skip("class", "name", "replicas", "failureDomain", "failureDomains", "strategy", "rollout", "variables", "metadata")
	name, className := own.Get("name"), own.Get("class")
	class, found := entry(x.class.Get("workers", kind.list), "class", className.Text)
	if name.ReadRequired() == "" || className.Empty() && className.ReadRequired() == "" {
		return
	}
	if !found {
		className.Fail(spec.CodeUnknownReference, "the ClusterClass has no "+document.Quote(className.Text),
			"use a class from its workers."+kind.list)
		return
	}
	// In v1beta1 these parts are one level down.
	parts := class.Get("template").Or(class)
	metadata := mergedMetadata(parts, own)
	machines, _ := x.generate(templateRef(parts.Get("infrastructure")), target{
		role: kind.role, class: className.Text, name: name.Text,
		scope: x.withOverrides(variables, own, x.workerBuiltins(own, metadata).As(kind.builtin)),
	})
	setting := func(key string) document.Node { return own.Get(key).Or(class.Get(key)).Node }
	at := own.Pos
	x.add(at, x.cluster.Peek("apiVersion"), at.Scalar(kind.kind), name.WithText(x.name().Text+"-"+name.Text), metadata,
		at.Mapping(x.name().As("clusterName"), own.Copy("replicas"),
			setting("failureDomains"), setting("strategy"), setting("rollout"),
			at.Mapping(at.Mapping(setting("failureDomain"), machines.As("infrastructureRef")).As("spec")).As("template")))
}

// entry returns the entry of a list whose field has a value.
func entry(list document.View, key, value string) (document.View, bool) {
	for _, item := range list.Items() {
		if item.Peek(key).Text == value {
			return item, true
		}
	}
	return document.View{}, false
}

// mergedMetadata returns the labels and annotations of a part of the class, with the topology's laid over them.
func mergedMetadata(class, own document.View) document.Node {
	merged := own.Pos.Mapping()
	for _, key := range []string{"labels", "annotations"} {
		entries := own.Pos.Mapping(class.Peek("metadata", key).Children...)
		for _, field := range own.Get("metadata", key).Fields() {
			entries = entries.With(field.Node)
		}
		merged = merged.With(entries.As(key))
	}
	return merged.As("metadata")
}
