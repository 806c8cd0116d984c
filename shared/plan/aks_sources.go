package plan

import (
	"fmt"
	"net/netip"

	"github.com/underlay/underlay/shared/shell"
	"github.com/underlay/underlay/shared/spec"
)

// AKS, and not Underlay, enforces the allowedSources of its public API. Nodes call that API from their egress
// addresses, so the outputs add those to the ranges.

const allowedSourcesPath = "apiServerLB.allowedSources"

// checkAuthorizedRanges reports the sources that az refuses.
func checkAuthorizedRanges(d *draft) {
	for i, p := range d.req.APIServerLB.AllowedSources {
		switch path := item(allowedSourcesPath, i); {
		case p.Addr().Is6():
			d.reject(spec.CodeUnsupported, path, fmt.Sprintf("AKS takes no IPv6 range, such as %s", p), "", "remove it")
		case p.Addr().IsPrivate() || sharedAddressSpace.Contains(p.Addr()):
			d.warn(spec.WarnClusterMayRefuse, path, fmt.Sprintf("az refuses %s, as it is not a public range", p), "",
				"give the public addresses that this network leaves from")
		}
	}
}

// sharedAddressSpace is private too (RFC 6598), though netip does not count it as such.
var sharedAddressSpace = netip.MustParsePrefix("100.64.0.0/10")

// aksMustAdmitEgress reports whether an AKS cluster's nodes reach its API only if their egress addresses are among the
// authorized ranges. AKS admits its own balancer unasked, and nodes call an API in the VNet from the inside.
func aksMustAdmitEgress(d *draft, net *network, egress EgressLayout) bool {
	return d.isAKS() && len(d.req.APIServerLB.AllowedSources) > 0 && net.first(spec.RoleAPIServer) == nil &&
		egress.Type != spec.EgressLoadBalancer
}

// AKSWarnings says when the next layout has egress addresses that the API of a running cluster keeps out. They are
// about a change, and so no part of a plan, which is the same whenever its request is.
func AKSWarnings(was, next Layout) spec.Problems {
	limited := len(was.AKSAllowedSources) > 0 && len(next.AKSAllowedSources) > 0 && next.AKSAPI.Subnet == ""
	if !limited || len(without(next.Egress.Sources, was.Egress.Sources)) == 0 {
		return nil
	}
	var r report
	r.warn(spec.WarnAuthorizedRanges, allowedSourcesPath,
		"the nodes get new egress addresses, which the API of a running cluster does not admit yet",
		"nodes that leave from them cannot reach the API",
		"give aks.authorizedIPRanges of the outputs to "+aksUpdate(next, "--api-server-authorized-ip-ranges")+" at once")
	return r.warnings
}

// aksUpdate returns the advice to update a layout's AKS cluster.
func aksUpdate(of Layout, flags ...string) string {
	cluster := []string{"--subscription", of.SubscriptionID, "--resource-group", of.ResourceGroup, "--name", of.Name}
	return shell.Advice("az aks update", append(cluster, flags...)...)
}
