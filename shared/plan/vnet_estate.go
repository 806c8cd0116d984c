package plan

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/spec"
)

// rangesPath is where the warnings about a VNet's ranges are, so that a later plan can repeat them without a scan.
const rangesPath = "vnet.cidrBlocks"

// estateRanges returns the ranges of the other VNets that are in Azure and that no cluster has: in the request's
// subscriptions and in the allowed ones. It warns of a subscription that could not be read.
func estateRanges(d *draft, vnet resource.ID) []resource.LiveRange {
	subscriptions := append([]string{d.req.SubscriptionID, vnet.Subscription()}, d.policy.AllowedSubscriptions...)
	var live []resource.LiveRange
	for _, subscription := range lo.UniqMap(subscriptions, func(id string, _ int) string { return strings.ToLower(id) }) {
		if !d.policy.AllowsSubscription(subscription) {
			continue // The request is rejected for naming it.
		}
		scan := d.snapshot.scan(subscription)
		if scan.Unread != "" {
			d.warn(spec.WarnEstateUnread, rangesPath,
				"the VNets of subscription "+subscription+" could not be listed, so this VNet may overlap one of them",
				scan.Unread, "let Underlay's identity read them, and check with `underlay discover`")
		}
		live = append(live, scan.Ranges...)
	}
	live = slices.DeleteFunc(live, func(r resource.LiveRange) bool { return r.VNet.Equal(vnet) })
	return resource.Unreserved(live, d.snapshot.ledger(resource.VNetRanges))
}

// warnOfOverlaps warns if a range that is new to a managed VNet overlaps another cluster's, or any other VNet's.
func warnOfOverlaps(d *draft, vnet *resolved, p netip.Prefix, allocated bool) {
	const detail = "the two can never be peered, or share a hub"
	remedy := "leave cidrBlocks out to get a free range"
	if allocated { // It can overlap only a cluster that covers the whole pool.
		remedy = "if they must be, use an address pool outside that range"
	} else if slices.Contains(lo.FromPtr(vnet.was().VNet).Ranges, p) {
		remedy = "if they need not be, acknowledge this warning"
	}
	others := lo.Filter(d.snapshot.ledger(resource.VNetRanges), func(other resource.LedgerEntry, _ int) bool {
		return other.Cluster != d.req.Name && other.Prefix.Overlaps(p)
	})
	if other, found := lo.Find(others, func(e resource.LedgerEntry) bool { return !e.IsKubernetes() }); found {
		d.warn(spec.WarnOverlapsCluster, rangesPath,
			fmt.Sprintf("%s overlaps %s of cluster %s", p, other.Prefix, other.Cluster), detail, remedy)
	} else if len(others) > 0 {
		d.warn(spec.WarnOverlapsCluster, rangesPath,
			fmt.Sprintf("%s overlaps the pod or service range %s of cluster %s", p, others[0].Prefix, others[0].Cluster),
			"the two cannot be connected in full, as its pods cannot reach addresses that are in both", remedy)
	}
	if allocated {
		return
	}
	if live := overlapping(estateRanges(d, vnet.ID), p); len(live) > 0 {
		d.warn(spec.WarnOverlapsVNet, rangesPath, fmt.Sprintf("%s overlaps %s", p, describeRanges(live)), detail, remedy)
	}
}

// overlapping returns the live ranges that overlap any of the prefixes, in address order.
func overlapping(live []resource.LiveRange, prefixes ...netip.Prefix) []resource.LiveRange {
	found := lo.Filter(live, func(r resource.LiveRange, _ int) bool { return slices.ContainsFunc(prefixes, r.Prefix.Overlaps) })
	slices.SortFunc(found, resource.LiveRange.Compare)
	return found
}

// describeRanges names the first of some live ranges, and counts the rest.
func describeRanges(live []resource.LiveRange) string {
	first := live[0]
	text := fmt.Sprintf("%s of the VNet %s in resource group %s", first.Prefix, first.VNet.Name(), first.VNet.Group().Name())
	if len(live) > 1 {
		text += fmt.Sprintf(", and %d more", len(live)-1)
	}
	return text
}
