package state

import (
	"cmp"
	"slices"

	"github.com/underlay/underlay/shared/plan"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/spec"
)

// An upgrader is a document that can be brought up to the current format. Every document is one, through Versioned.
//
// The upgrade is saved with the document's next write, and never by itself. From then on an earlier release refuses the
// document, where it would otherwise drop the fields that it does not know.
type upgrader interface{ upgrade() }

func (v *Versioned) upgrade() { v.Format = Format }

func (c *Cluster) upgrade() {
	if c.Format == 1 {
		c.reserveEveryRange()
		if n := len(c.Recent); n > 0 && c.Recent[n-1].Outcome == OutcomeRejected {
			c.RejectedRun = c.Recent[n-1].Run
		}
		if c.Request != nil {
			c.upgradeFromFormat1()
		}
	}
	for _, event := range c.Outbox {
		if event.History != nil {
			event.History.upgrade()
		}
	}
	c.Versioned.upgrade()
}

// upgradeFromFormat1 works out what format 2 stores and format 1 did not. It changes nothing that is written to Azure.
func (c *Cluster) upgradeFromFormat1() {
	c.Layout.OneWay = plan.OneWayOf(*c.Request)
	if api := c.Layout.API; api != nil && api.Type == spec.Public {
		c.Layout.OneWay.PrivateIP = api.PrivateIP // it may have come from a preset
	}

	subnets := c.Request.Subnets
	c.Layout.AddressPool = c.Request.VNet.AddressPool
	if preset := c.Layout.Preset; preset != nil {
		c.Layout.AddressPool = cmp.Or(c.Layout.AddressPool, preset.Fields.VNet.AddressPool)
		subnets = slices.Concat(subnets, preset.Fields.Subnets)
	}
	// A declared rule has its name and its priority from the request, and any other is a default one.
	isDeclared := func(r resource.Rule) bool {
		return slices.ContainsFunc(subnets, func(s spec.Subnet) bool {
			return s.SecurityGroup != nil && slices.ContainsFunc(s.SecurityGroup.Rules, func(d spec.Rule) bool {
				return d.Name == r.Name && d.Priority == r.Priority
			})
		})
	}
	for _, p := range c.Pieces {
		if group := p.Desired.SecurityGroup; group != nil {
			for i, r := range group.Rules {
				group.Rules[i].Default = !isDeclared(r)
			}
		}
		if half := p.Desired.Peering; half != nil && !p.Desired.Unmanaged {
			half.IgnoresResizing = true
		}
	}
}

// reserveEveryRange gives each range of a VNet its reservation in the one ledger of ranges. Format 1 had a ledger for
// each address pool, and reserved nothing outside them. Those reservations stay until the VNet goes.
func (c *Cluster) reserveEveryRange() {
	for _, p := range c.Pieces {
		piece := &p.Desired
		if piece.VNet == nil {
			continue
		}
		for _, prefix := range piece.VNet.Ranges {
			allocated := slices.ContainsFunc(piece.Reservations, func(r resource.Reservation) bool {
				return r.Prefix == prefix && !r.Shared
			})
			if r := resource.RangeReservation(piece.ID, prefix, allocated); !slices.Contains(piece.Reservations, r) {
				piece.Reservations = append(piece.Reservations, r)
			}
		}
	}
}
