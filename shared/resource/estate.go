package resource

import (
	"cmp"
	"net/netip"

	"github.com/samber/lo"
)

// A ListRequest asks for every resource of a kind in a subscription, or under a resource such as a DNS zone.
type ListRequest struct {
	Kind Kind
	In   ID
	// RangesOnly, for VNets, asks for no more than their ranges and those of their subnets.
	RangesOnly bool
}

// SubscriptionID returns the id of the subscription with a GUID.
func SubscriptionID(guid string) ID { return ID("/subscriptions/" + guid) }

// A LiveRange is one range of a VNet that is in Azure, whoever made it.
type LiveRange struct {
	VNet   ID           `json:"vnet"`
	Prefix netip.Prefix `json:"prefix"`
}

// A LiveVNet is the address space of a VNet that is in Azure.
type LiveVNet struct {
	Ranges  []netip.Prefix
	Subnets []LiveSubnet
}

// A LiveSubnet is a subnet of a [LiveVNet].
type LiveSubnet struct {
	Name   string
	Ranges []netip.Prefix
}

// LiveVNetOf returns the address space of a VNet that was read and exists.
func LiveVNetOf(vnet Observed) LiveVNet {
	live := LiveVNet{Ranges: vnet.VNet.Ranges}
	for _, child := range vnet.Children {
		if child.Subnet != nil {
			live.Subnets = append(live.Subnets, LiveSubnet{child.ID.Name(), child.Subnet.Ranges})
		}
	}
	return live
}

// A Scan has the ranges of all the VNets in one subscription.
type Scan struct {
	Ranges []LiveRange
	// VNets are by folded id.
	VNets map[ID]LiveVNet
	// Unread says why the subscription could not be read. Ranges is then empty.
	Unread string
}

// Compare orders ranges by address, with a range before those inside it.
func (r LiveRange) Compare(other LiveRange) int {
	return cmp.Or(r.Prefix.Addr().Compare(other.Prefix.Addr()), r.Prefix.Bits()-other.Prefix.Bits(),
		cmp.Compare(r.VNet, other.VNet))
}

// Unreserved returns the live ranges that are not among the entries of the ledger of ranges.
func Unreserved(live []LiveRange, entries []LedgerEntry) []LiveRange {
	// The live ranges are indexed, as they are of a few subscriptions and the entries are of all.
	keys := lo.Map(live, func(r LiveRange, _ int) Reservation { return Reservation{Name: r.VNet.Digest(), Prefix: r.Prefix} })
	unreserved := lo.Keyify(keys)
	for _, entry := range entries {
		delete(unreserved, Reservation{Name: entry.Name, Prefix: entry.Prefix})
	}
	return lo.Filter(live, func(_ LiveRange, i int) bool { return lo.HasKey(unreserved, keys[i]) })
}
