package capi

import (
	"slices"
	"strings"

	"github.com/underlay/underlay/shared/input/document"
	"github.com/underlay/underlay/shared/spec"
)

// This file reads a manifest that has Underlay's own patch in it. The patch tells CAPZ that the network is
// someone else's, and leaves out whatever CAPZ need not know. Read as written, the manifest would ask Underlay to
// delete all that. So the request comes from an annotation, and the fields that the patch set are only checked.

func (c cluster) annotation(key string) document.View {
	own := c.azure.Get("metadata", "annotations", key)
	if c.form() != "" { // the capi patch, and a user with no manifest for the Azure object, annotate the Cluster
		return own.Or(c.core.Get("metadata", "annotations", key))
	}
	return own
}

// checkAnnotations rejects a misspelling of Underlay's annotations, and one that the kind cannot have.
func (c cluster) checkAnnotations() {
	known := []string{spec.AnnotationAdopt, spec.AnnotationRequest, spec.AnnotationPatch, spec.AnnotationAsWritten}
	if c.azure.kind != kindAzureCluster {
		known = append(known, spec.AnnotationNextHopIP)
	}
	annotations := c.azure.Get("metadata", "annotations")
	for _, field := range annotations.Children {
		if strings.HasPrefix(strings.ToLower(field.Key), "underlay/") && !slices.Contains(known, field.Key) {
			annotations.Unknown(field, known)
		}
	}
}

// isPatched reports whether the request is to come from the annotations. It rejects a patched manifest that has none.
func (c cluster) isPatched() bool {
	if c.annotation(spec.AnnotationAsWritten).ReadBool() {
		return false
	}
	// A class or ASO manifest gets the request only if it was not read from that manifest.
	if !c.annotation(spec.AnnotationRequest).Empty() || c.form() == "" && !c.annotation(spec.AnnotationPatch).Empty() {
		return true
	}
	if network := c.azure.Get("spec", "networkSpec"); looksPatched(network.Node) {
		network.Fail(spec.CodeRequired,
			"has Underlay's capz patch in it, but not the annotation "+spec.AnnotationRequest+
				"; as written it would delete any peerings, rules, private zone and bastion that the patch leaves out",
			"patch it again with the output format capz, or annotate it with "+spec.AnnotationAsWritten+`: "true"`)
	}
	return false
}

// looksPatched recognises a networkSpec by what every version of the patch sets, and nobody writes all at once.
func looksPatched(network document.Node) bool {
	hasID := func(n document.Node) bool { return !n.Peek("id").Empty() }
	lb := network.Peek("apiServerLB")
	return hasID(network.Peek("vnet")) && slices.ContainsFunc(network.Peek("subnets").Children, hasID) &&
		network.Peek("privateDNSZone").Text == "None" &&
		lb.Peek("frontendIPsCount").Text == "1" && lb.HasAny("backendPool")
}

// translatePatched returns the annotated request, with what the manifest says outside the patch laid over it.
func (c cluster) translatePatched(azure document.View) document.Node {
	request, record := c.readAnnotation(spec.AnnotationRequest), c.readAnnotation(spec.AnnotationPatch)
	if request.Shape != document.Mapping || record.Shape != document.Mapping {
		return document.Node{}
	}
	if name := request.Get("name"); c.Report.View(c.name, "name").ReadString() != name.ReadString() {
		name.Fail(spec.CodeConflictingFields,
			"is "+document.Quote(name.Text)+", but the manifest is for "+document.Quote(c.name.Text),
			"start another cluster from a manifest that is not patched")
	}
	c.checkUnedited(azure, record.Get("spec"))

	network := c.core.Get("spec", "clusterNetwork")
	controlPlane := machines{source: c.none}
	var mode, port, hosted document.Node
	if c.azure.kind == kindAzureCluster {
		controlPlane, port = c.controlPlaneMachines(), network.Copy("apiServerPort")
		mode = c.podMode(controlPlane)
	}
	if c.hasNoControlPlane() {
		port = document.Node{}
	}
	if c.hasNoControlPlane() || request.Peek("controlPlane").HasAny("hosted") {
		hosted = c.writtenHosted()
	}
	pods := c.podNetwork(mode.Or(request.Peek("podNetwork", "mode")))
	tree := request.With(c.namespace().As("namespace"))
	for _, field := range []manifestField{
		{c.azure, "adopt", c.annotation(spec.AnnotationAdopt).Node},
		{c.azure, "tags", azure.Copy("additionalTags")},
		{c.none, "tenantID", c.tenant()},
		{c.none, "extendedLocation", extendedLocation(azure)},
		{c.none, "controlPlane.hosted", hosted},
		{c.core, "serviceCIDRBlocks", network.Get("services").Copy("cidrBlocks")},
		{c.core, "podNetwork.cidrBlocks", pods.Peek("cidrBlocks")},
		{c.core, "apiServerLB.backendPort", port},
		{controlPlane.source, "podNetwork.mode", mode},
	} {
		tree = c.overlay(tree, "", field)
	}
	saved := c.overlayMachines(tree.Peek("controlPlane"), "controlPlane.", controlPlane)
	return tree.With(saved.As("controlPlane")).With(c.patchedPools(request, record.Get("scaleSets")).As("pools"))
}

// readAnnotation returns the mapping that a required annotation holds as JSON.
func (c cluster) readAnnotation(key string) document.View {
	v := c.annotation(key).ReadJSON()
	if v.Empty() {
		v.ReadRequired()
	} else {
		v.Is(document.Mapping)
	}
	return v
}

// A manifestField is a field of a request that a manifest has a place for outside the patch.
type manifestField struct {
	// holder is the object that has the place.
	holder object
	path   string
	value  document.Node
}

// overlay sets a field of saved, which is the part of the annotated request at prefix. The manifest's value wins.
// A value that the manifest lacks stays, with a warning, as the user may have removed it on purpose.
func (c cluster) overlay(saved document.Node, prefix string, field manifestField) document.Node {
	keys := strings.Split(field.path, ".")
	if !field.value.Empty() {
		return withPath(saved, keys, field.value)
	}
	if kept := saved.Peek(keys...); !kept.Empty() && field.holder.found() {
		c.Report.View(kept, prefix+field.path).Warn(spec.WarnInputApproximated,
			"is not in the manifest, so it comes from the annotation "+spec.AnnotationRequest,
			"to be rid of it, remove it from the annotation")
	}
	return saved
}

func withPath(n document.Node, keys []string, value document.Node) document.Node {
	if len(keys) > 1 {
		value = withPath(n.Peek(keys[0]), keys[1:], value)
	}
	if n.Shape == document.Absent {
		n = value.Pos.Mapping()
	}
	return n.With(value.As(keys[0]))
}

func (c cluster) overlayMachines(saved document.Node, prefix string, m machines) document.Node {
	if !m.subnetName.Empty() {
		saved = withPath(saved.Without("subnetTags", "dedicated", "prefixLength"), []string{"subnetName"}, m.subnetName)
	}
	for _, field := range []manifestField{
		{m.source, "zones", m.zones},
		{m.source, "maxNodes", m.maxNodes},
		{m.source, "maxPods", m.maxPods},
		{m.source, "maxSurge", m.maxSurge},
	} {
		saved = c.overlay(saved, prefix, field)
	}
	return saved
}

// patchedPools returns the manifest's pools, each laid over the annotated one of its name. The other annotated
// pools are left out: they stay without being listed, and listing one would bring it back after its removal.
func (c cluster) patchedPools(request, scaleSets document.View) document.Node {
	saved := map[string]document.Node{}
	for _, pool := range request.Get("pools").Items() {
		saved[pool.Peek("name").Text] = pool.Node
	}
	sets := scaleSets.Items()
	var pools []document.Node
	for _, m := range c.pools {
		set := scaleSetPlacedAsTold(m, sets)
		name, owner := m.name.Text, set.Peek("pool").Text
		switch {
		case owner != "" && (owner != name || hasGrown(owner, sets)):
			if share := set.Peek("maxNodes"); share.Empty() || share.Text != m.maxNodes.Text {
				c.Report.View(m.name, "pools["+owner+"]").Warn(spec.WarnSkippedInput,
					document.Quote(name)+" is one of this pool's scale sets, so its size is not read",
					"to resize the pool, change its request")
			}
		case saved[name].Empty():
			pools = append(pools, m.tree())
		default:
			if owner == name {
				m.subnetName = document.Node{} // the annotated selector is what led to that subnet
			}
			pools = append(pools, c.overlayMachines(saved[name], "pools["+name+"].", m))
		}
	}
	return c.azure.Pos.List(pools...)
}

// hasGrown reports whether a pool has further scale sets. Its first then has the pool's name, but only a share of its size.
func hasGrown(pool string, scaleSets []document.View) bool {
	return slices.ContainsFunc(scaleSets, func(set document.View) bool {
		return set.Peek("pool").Text == pool && !set.Peek("part").Empty()
	})
}

// scaleSetPlacedAsTold returns the scale set that the machines are, if they are in its subnet, or else an empty node.
func scaleSetPlacedAsTold(m machines, scaleSets []document.View) document.Node {
	for _, set := range scaleSets {
		pool := set.Peek("pool").Text
		named := m.name.Text == pool || m.name.Text == set.Peek("name").Text
		if named && (m.subnetName.Empty() || strings.EqualFold(m.subnetName.Text, set.Peek("subnet").Text)) {
			return set.Node
		}
	}
	return document.Node{}
}
