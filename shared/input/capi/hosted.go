package capi

import (
	"slices"
	"strconv"

	"github.com/underlay/underlay/shared/input/document"
	"github.com/underlay/underlay/shared/spec"
)

// hostedKinds are the control planes that run as pods of the management cluster.
var hostedKinds = []string{"KamajiControlPlane", "K0smotronControlPlane", "HostedControlPlane", "NestedControlPlane"}

const whyNotMade = "is not made, as the control plane is hosted outside this network"

// writtenHosted returns controlPlane.hosted as the AzureCluster says it, which is absent if it does not.
func (c cluster) writtenHosted() document.Node {
	enabled := c.azure.Get("spec", "controlPlaneEnabled")
	if enabled.Empty() {
		return document.Node{}
	}
	return enabled.Pos.Scalar(strconv.FormatBool(!enabled.ReadBool()))
}

// hasNoControlPlane reports whether the AzureCluster itself says that the control plane is hosted.
func (c cluster) hasNoControlPlane() bool { return c.writtenHosted().Text == "true" }

// inferredHosted returns controlPlane.hosted if only the control plane's kind says so. The request then has the
// control plane's parts all the same, as only the planner knows whether the cluster was built with them.
func (c cluster) inferredHosted() document.Node {
	kind := c.core.Peek("spec", "controlPlaneRef", "kind")
	if !c.writtenHosted().Empty() || !slices.Contains(hostedKinds, kind.Text) {
		return document.Node{}
	}
	return kind.Pos.Scalar("true")
}

// warnOfControlPlaneParts covers what a manifest with a hosted control plane still says about one of its own.
func warnOfControlPlaneParts(network document.View) {
	for _, key := range []string{"apiServerLB", "controlPlaneOutboundLB", "privateDNSZoneName"} {
		if part := network.Get(key); !part.OrAbsent().Empty() {
			warnNotMade(part)
		}
	}
}

func warnNotMade(part document.View) {
	part.Warn(spec.WarnInputApproximated, whyNotMade, "remove it, or set controlPlaneEnabled: true")
}
