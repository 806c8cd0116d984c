// Package capi translates Cluster API objects for Azure into native requests.
//
// CAPZ is the Azure provider of Cluster API. The package's functions take a view of a part of a manifest, and
// return the same part of a native request.
package capi

import (
	"regexp"
	"slices"
	"strings"

	"github.com/underlay/underlay/shared/input/capi/topology"
	"github.com/underlay/underlay/shared/input/document"
	"github.com/underlay/underlay/shared/spec"
)

const (
	coreGroup           = "cluster.x-k8s.io"
	controlPlaneGroup   = "controlplane." + coreGroup
	infrastructureGroup = "infrastructure." + coreGroup
	clusterNameLabel    = coreGroup + "/cluster-name"

	kindCluster             = "Cluster"
	kindMachineDeployment   = "MachineDeployment"
	kindMachinePool         = "MachinePool"
	kindKubeadmControlPlane = "KubeadmControlPlane"
	kindAzureCluster        = "AzureCluster"
	kindManagedControlPlane = "AzureManagedControlPlane"
	kindManagedCluster      = "AzureManagedCluster"
	kindManagedPool         = "AzureManagedMachinePool"
	kindAzureMachinePool    = "AzureMachinePool"
	kindMachineTemplate     = "AzureMachineTemplate"
	kindIdentity            = "AzureClusterIdentity"
	asoKindPrefix           = "AzureASOManaged"
)

// kindsRead lists, by API group, the kinds that bear on the network. Every kind of control plane does too.
var kindsRead = map[string][]string{
	coreGroup: {kindCluster, kindMachineDeployment, kindMachinePool, topology.KindClass},
	infrastructureGroup: {
		kindAzureCluster, kindManagedControlPlane, kindManagedPool,
		kindAzureMachinePool, kindMachineTemplate, kindIdentity,
		kindAzureCluster + templateSuffix, kindManagedControlPlane + templateSuffix,
		kindManagedPool + templateSuffix, kindAzureMachinePool + templateSuffix,
		kindASOCluster, kindASOControlPlane, kindASOPool,
		kindASOCluster + templateSuffix, kindASOControlPlane + templateSuffix, kindASOPool + templateSuffix,
	},
}

var (
	// A field that only v1alpha4 has is rejected like any unknown one.
	versionsRead = []string{"v1alpha4", "v1beta1", "v1beta2"}

	apiGroups = []string{coreGroup, controlPlaneGroup, infrastructureGroup}
	groupName = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)+$`)
	kindName  = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
)

// A Reader collects objects, which may refer to others in later files, and then translates them together.
type Reader struct {
	Report *document.Report
	Env    document.Environment
	// SubscriptionID and Location stand in for those of a manifest that lacks them.
	SubscriptionID, Location string

	// asoObjects are Azure Service Operator resources, which are read only if a cluster refers to them.
	objects, asoObjects []object
}

// An object is a Kubernetes object. One without a kind stands for an object that is not in the input.
// Objects are matched by their names as written, so linking them demands no variable.
type object struct {
	document.View
	group, kind, namespace, name string
	// fromClass marks an object that was made from a ClusterClass, and the Cluster that asked for it.
	fromClass bool
}

func (o object) found() bool { return o.kind != "" }

// holdsNetwork reports whether a kind of object is the one from which a cluster's network is read.
func holdsNetwork(kind string) bool {
	return kind == kindAzureCluster || kind == kindManagedControlPlane || kind == kindASOControlPlane
}

// usableNamespace is absent if the namespace's variable is not set, as a request can do without one.
func (o object) usableNamespace() document.Node {
	if namespace := o.Peek("metadata", "namespace"); namespace.Usable() {
		return namespace
	}
	return document.Node{}
}

// IsObject reports whether a document is a Kubernetes object, and not a native request with a stray apiVersion.
func IsObject(n document.Node) bool {
	kind := n.Peek("kind").Text
	nativeKind := kind == "" || kind == spec.KindCluster || kind == spec.KindPool
	return n.HasAny("apiVersion") && (n.HasAny("metadata", "spec") || !nativeKind)
}

// Count returns the number of objects that were kept.
func (r *Reader) Count() int { return len(r.objects) + len(r.asoObjects) }

// Add keeps an object if it bears on the network.
func (r *Reader) Add(n document.Node) {
	group, version, _ := strings.Cut(n.Peek("apiVersion").Text, "/")
	if slices.Contains(asoGroups, group) {
		r.Env.Expand(&n, r.Report)
		r.asoObjects = append(r.asoObjects, r.object(n))
		return
	}
	if !slices.Contains(apiGroups, group) {
		checkForeignObject(r.Report.View(n, ""), group)
		return
	}
	kind := r.Report.View(n, "").Get("kind")
	if !isKindRead(kind, group) {
		return
	}
	r.Env.Expand(&n, r.Report)
	o := r.object(n)
	// A part of the spec that has lost its indentation would otherwise go unread.
	o.Skip("apiVersion", "kind", "metadata", "spec", "status")
	isASO := strings.HasPrefix(o.kind, asoKindPrefix) // these began later, at v1alpha1
	if group != controlPlaneGroup && !isASO && !slices.Contains(versionsRead, version) {
		o.Get("apiVersion").Fail(spec.CodeUnsupported, document.Quote(version)+" is not supported",
			"convert the manifest to v1beta1 or v1beta2")
	}
	if name := o.Get("metadata", "name"); name.Empty() {
		name.ReadRequired()
	}
	r.objects = append(r.objects, o)
}

func (r *Reader) object(n document.Node) object {
	group, _, _ := strings.Cut(n.Peek("apiVersion").Text, "/")
	return object{
		View: r.Report.View(n, ""), group: group, kind: n.Peek("kind").Text,
		namespace: n.Peek("metadata", "namespace").Text, name: n.Peek("metadata", "name").Text,
	}
}

// isKindRead also rejects a kind that is misspelt or unsupported.
func isKindRead(kind document.View, group string) bool {
	switch text := kind.ReadRequired(); {
	case text == "":
	case !kindName.MatchString(text):
		kind.Fail(spec.CodeInvalidValue, document.Quote(text)+" is not a kind",
			"write it in plain letters and digits with a capital first, as in MachineDeployment")
	case group == controlPlaneGroup || slices.Contains(kindsRead[group], text):
		return true
	default:
		rejectMisspeltKind(kind, kindsRead[group])
	}
	return false
}

// rejectMisspeltKind rejects a kind that is not read, if it looks like a slip for one that is.
func rejectMisspeltKind(kind document.View, read []string) (rejected bool) {
	meant := document.Closest(kind.Text, read)
	if meant != "" {
		kind.Fail(spec.CodeUnknownField, "unknown kind "+document.Quote(kind.Text), "did you mean "+meant+"?")
	}
	return meant != ""
}

// checkForeignObject passes over an add-on, but rejects a Cluster API kind whose apiVersion is misspelt.
func checkForeignObject(v document.View, group string) {
	kind := v.Peek("kind").Text
	for _, own := range apiGroups {
		inGroup := slices.Contains(kindsRead[own], kind) || own == controlPlaneGroup && kind == kindKubeadmControlPlane
		if !inGroup {
			continue
		}
		// Other projects have a Cluster or a MachinePool too, under groups of their own.
		misspelt := !groupName.MatchString(group) || document.Closest(group, apiGroups) == own
		if misspelt || strings.HasPrefix(kind, "Azure") {
			v.Get("apiVersion").Fail(spec.CodeInvalidValue, document.Quote(group)+" is not the API group of "+kind,
				"write "+own+"/v1beta1")
		}
	}
}
