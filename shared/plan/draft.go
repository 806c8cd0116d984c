package plan

import (
	"cmp"
	"maps"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/plan/policy"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/spec"
)

// A draft is a plan being made: the request, and what every rule needs to add pieces for it.
type draft struct {
	// req is the request, merged with its preset.
	req          spec.Cluster
	preset       *SavedPreset
	policy       policy.Policy
	installation Installation
	groupName    string

	// firewall is the default route of a cluster that leaves through a firewall, once findFirewall has run.
	firewall spec.Route

	previous history
	snapshot *reader
	graph    *graph
	defaults defaults
	report
}

func newDraft(in Input) (*draft, error) {
	d := &draft{policy: in.Policy, installation: in.Installation, previous: newHistory(in)}
	in.Request = settleInferred(d, in.Request)
	var byDefault bool
	in.Request.Preset, byDefault = presetOf(in)
	d.req, d.preset, d.problems = applyPreset(in.Request, d.previous.layout.Preset, in.Policy)
	if d.preset != nil {
		d.preset = &SavedPreset{Name: d.preset.Name, Fields: d.preset.Fields, Default: byDefault}
	}
	addDefaultTags(d)
	// A request in force was valid when it was accepted, and can be planned even if this release would refuse it.
	if len(d.problems) > 0 && in.InForce == nil {
		return nil, d.problems
	}
	d.snapshot, d.graph = newReader(in, d.previous), newGraph(d.previous)
	d.defaults = defaults{earlier: d.previous.layout.Defaults, chosen: map[string]string{}}
	d.groupName = groupName(d)
	if in.Previous != nil {
		d.installation = in.Previous.Layout.Installation
	}
	if in.InForce == nil {
		checkLocation(d)
		checkIdentity(d)
		if len(d.problems) > 0 { // nothing else can be checked, or may be read
			return nil, d.problems
		}
	} else {
		for _, pool := range d.req.Pools {
			checkNamespace(d, item("pools", pool.Name)+".namespace", pool.Namespace)
		}
	}
	checkCombinations(d)
	warnOfUnknownNames(d)
	d.installation.TenantID = cmp.Or(d.req.TenantID, d.installation.TenantID)
	return d, nil
}

func (d *draft) isAKS() bool { return d.req.Type == spec.ManagedAKS }

// hasControlPlane reports whether the control plane runs in the cluster's own network.
func (d *draft) hasControlPlane() bool { return hasControlPlane(d.req) }

func hasControlPlane(req spec.Cluster) bool {
	return req.Type != spec.ManagedAKS && !req.ControlPlane.Hosted
}

func (d *draft) podMode() spec.PodMode { return cmp.Or(d.req.PodNetwork.Mode, spec.PodsOverlay) }

// podAllocation is empty unless pods have subnets of their own.
func (d *draft) podAllocation() spec.PodAllocation {
	if d.podMode() != spec.PodsSubnet || !d.isAKS() {
		return ""
	}
	return cmp.Or(d.req.PodNetwork.Allocation, spec.AllocationDynamic)
}

func (d *draft) egressType() spec.EgressType {
	if leadsToFirewall(d.firewall) {
		return spec.EgressFirewall
	}
	if d.edgeZone() != "" {
		return cmp.Or(d.req.Egress.Type, spec.EgressLoadBalancer)
	}
	return cmp.Or(d.req.Egress.Type, spec.EgressNAT)
}

func (d *draft) hasPublicAPI() bool {
	return d.hasControlPlane() && d.req.APIServerLB.Type != spec.Internal
}

func (d *draft) hasInternalAPI() bool {
	return d.hasControlPlane() && (d.req.APIServerLB.Type == spec.Internal || d.req.APIServerLB.PrivateIP.IsValid())
}

func (d *draft) group() resource.ID {
	return resource.GroupID(d.req.SubscriptionID, d.groupName)
}

// tags returns the tags of a managed resource.
func (d *draft) tags() map[string]string {
	tags := make(map[string]string, len(d.req.Tags)+2)
	maps.Copy(tags, d.req.Tags)
	tags[resource.TagCluster], tags[resource.TagInstallation] = d.req.Name, d.installation.Name
	return tags
}

func (d *draft) refuseSubscription(path, id string) {
	d.reject(spec.CodeNotAllowed, path, "this installation may not work in subscription "+id, "",
		"use an allowed subscription, or have it added to allowedSubscriptions")
}

// layout returns the part of the layout that says which cluster it is.
func (d *draft) layout() Layout {
	layout := Layout{
		Name:           d.req.Name,
		Namespace:      d.req.Namespace,
		Hosted:         d.req.ControlPlane.Hosted,
		Type:           cmp.Or(d.req.Type, spec.SelfManaged),
		SubscriptionID: d.req.SubscriptionID,
		Location:       d.req.Location,
		EdgeZone:       d.edgeZone(),
		ResourceGroup:  d.group().Name(),
		Installation:   d.installation,
		Preset:         d.preset,
		Defaults:       d.defaults.chosen,
		Adopt:          d.req.Adopt,
		Protect:        lo.FromPtrOr(d.req.Protect, d.previous.layout.Protect),
		AddressPool:    d.req.VNet.AddressPool,
		OneWay:         OneWayOf(d.req),
	}
	if d.isAKS() {
		layout.AKSAllowedSources = d.req.APIServerLB.AllowedSources
	}
	return layout
}
