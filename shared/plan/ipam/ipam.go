// Package ipam allocates address ranges. It is pure, and all that it knows of Azure is how subnets are sized.
package ipam

import (
	"math/bits"
	"net/netip"
	"slices"

	"go4.org/netipx"
)

// A Family is IPv4 or IPv6.
type Family int

// The families.
const (
	IPv4 Family = iota
	IPv6
)

// FamilyOf returns the family of p.
func FamilyOf(p netip.Prefix) Family {
	if p.Addr().Is6() {
		return IPv6
	}
	return IPv4
}

// Only returns the prefixes of the family, in their order.
func (f Family) Only(prefixes []netip.Prefix) []netip.Prefix {
	var only []netip.Prefix
	for _, p := range prefixes {
		if FamilyOf(p) == f {
			only = append(only, p)
		}
	}
	return only
}

// First returns the first prefix of the family, or the zero Prefix.
func (f Family) First(prefixes []netip.Prefix) netip.Prefix {
	if i := slices.IndexFunc(prefixes, func(p netip.Prefix) bool { return FamilyOf(p) == f }); i >= 0 {
		return prefixes[i]
	}
	return netip.Prefix{}
}

// Covers reports whether every address of inner is in outer.
func Covers(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}

// Within reports whether one of ranges covers p.
func Within(ranges []netip.Prefix, p netip.Prefix) bool {
	return slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return Covers(r, p) })
}

// Subtract returns the fewest prefixes that cover what is in ranges and not in taken, in address order.
// Invalid prefixes count as empty.
func Subtract(ranges, taken []netip.Prefix) []netip.Prefix {
	var b netipx.IPSetBuilder
	for _, p := range ranges {
		b.AddPrefix(p)
	}
	for _, r := range joinConsecutive(taken) {
		b.RemoveRange(r)
	}
	set, _ := b.IPSet() // the error only lists the invalid prefixes that were left out
	return set.Prefixes()
}

// joinConsecutive joins each prefix to the one before it in the list, if it starts where that one ends. Ranges are
// mostly handed out in that order, so this leaves few of a fleet's to be sorted.
func joinConsecutive(prefixes []netip.Prefix) []netipx.IPRange {
	var joined []netipx.IPRange
	for _, p := range prefixes {
		r := netipx.RangeOfPrefix(p)
		if last := len(joined) - 1; last >= 0 && r.IsValid() && r.From() == joined[last].To().Next() {
			joined[last] = netipx.IPRangeFrom(joined[last].From(), r.To())
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}

// Merge returns the fewest prefixes that cover the same addresses as ranges, in address order.
func Merge(ranges []netip.Prefix) []netip.Prefix { return Subtract(ranges, nil) }

// Azure reserves the first four addresses of a subnet and the last, and makes no subnet smaller than a /29.
const (
	reservedLow = 4
	// Reserved is how many addresses of each subnet Azure reserves.
	Reserved = reservedLow + 1
	// SmallestSubnet is the longest prefix that an IPv4 subnet may have.
	SmallestSubnet = 29
	// IPv6Subnet is the prefix length of every IPv6 subnet.
	IPv6Subnet = 64
)

// Capacity returns how many addresses machines can have in an IPv4 subnet of the prefix length.
func Capacity(length int) int { return max(0, 1<<(32-length)-Reserved) }

// LengthFor returns the prefix length of the smallest IPv4 subnet with room for n addresses, or 0 if there is none.
func LengthFor(n int) int {
	return max(0, min(SmallestSubnet, 32-bits.Len(uint(n+Reserved-1))))
}

// Usable returns the first and the last address that Azure lets a machine have in the subnet.
func Usable(subnet netip.Prefix) (first, last netip.Addr) {
	first = subnet.Masked().Addr()
	for range reservedLow {
		first = first.Next()
	}
	return first, netipx.PrefixLastIP(subnet).Prev()
}

// IsUsable reports whether Azure lets a machine in the subnet have the address.
func IsUsable(subnet netip.Prefix, a netip.Addr) bool {
	first, last := Usable(subnet)
	return netipx.IPRangeFrom(first, last).Contains(a)
}

// MustParse reads ranges that are written in the source.
func MustParse(texts ...string) []netip.Prefix {
	parsed := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		parsed[i] = netip.MustParsePrefix(text)
	}
	return parsed
}
