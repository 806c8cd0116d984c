package spec

import "strings"

// Normalize gives one spelling to values that people write in several ways: the letter case of
// enums and GUIDs, and regions such as "West Europe". It fills in no defaults.
func (c *Cluster) Normalize() {
	normalizeKind(&c.Kind, KindCluster)
	lowerCase(&c.SubscriptionID, &c.TenantID, &c.VNet.SubscriptionID, &c.PrivateDNS.SubscriptionID, &c.AKS.PrincipalID,
		&c.APIServerLB.SubscriptionID, &c.APIServerLB.PublicIP.SubscriptionID)
	normalizeRegion(&c.Location)
	normalizeRegion(&c.ExtendedLocation.Name)
	normalizeEnum(&c.Type)
	normalizeEnum(&c.PodNetwork.Mode)
	normalizeEnum(&c.PodNetwork.Allocation)
	normalizeEnum(&c.APIServerLB.Type)
	normalizeEnum(&c.Egress.Type)
	c.Egress.NATGateway.normalize()
	for _, lb := range []*OutboundLB{c.Egress.LoadBalancer, c.ControlPlane.OutboundLB} {
		if lb != nil {
			lowerCase(&lb.SubscriptionID)
		}
	}
	if b := c.Bastion; b != nil {
		lowerCase(&b.SubscriptionID, &b.PublicIP.SubscriptionID)
		normalizeEnum(&b.Type)
		normalizeEnum(&b.SKU)
	}
	for i := range c.Inferred {
		normalizeEnum(&c.Inferred[i])
	}
	for i := range c.Acknowledge {
		normalizeEnum(&c.Acknowledge[i])
	}
	for i := range c.Subnets {
		c.Subnets[i].normalize()
	}
	for i := range c.Pools {
		c.Pools[i].Normalize()
	}
}

// Normalize corrects the letter case of the pool's kind. It fills in no defaults.
func (p *Pool) Normalize() { normalizeKind(&p.Kind, KindPool) }

func (s *Subnet) normalize() {
	normalizeEnum(&s.Role)
	for i := range s.PrincipalIDs {
		lowerCase(&s.PrincipalIDs[i])
	}
	if strings.EqualFold(s.Name, bastionSubnetName) {
		s.Name = bastionSubnetName
	}
	if t := s.RouteTable; t != nil {
		lowerCase(&t.SubscriptionID)
		for i := range t.Routes {
			normalizeEnum(&t.Routes[i].NextHopType)
		}
	}
	if g := s.SecurityGroup; g != nil {
		lowerCase(&g.SubscriptionID)
		for i := range g.Rules {
			g.Rules[i].normalize()
		}
	}
	s.NATGateway.normalize()
	for _, endpoint := range s.PrivateEndpoints {
		if zone := endpoint.DNSZone; zone != nil {
			lowerCase(&zone.SubscriptionID)
		}
	}
	for _, endpoint := range s.ServiceEndpoints {
		for i := range endpoint.Locations {
			normalizeRegion(&endpoint.Locations[i])
		}
	}
}

func (r *Rule) normalize() {
	normalizeEnum(&r.Direction)
	normalizeEnum(&r.Action)
	normalizeEnum(&r.Protocol)
	// The portal shows * as Any.
	if strings.EqualFold(string(r.Protocol), "any") {
		r.Protocol = AnyProtocol
	}
	for _, addresses := range [][]string{r.Sources, r.Destinations} {
		for i, address := range addresses {
			if strings.EqualFold(address, "any") {
				addresses[i] = "*"
			}
		}
	}
}

func normalizeKind(kind *string, want string) {
	if strings.EqualFold(*kind, want) {
		*kind = want
	}
}

func normalizeRegion(region *string) {
	*region = strings.ToLower(strings.Join(strings.Fields(*region), ""))
}

func lowerCase(guids ...*string) {
	for _, guid := range guids {
		*guid = strings.ToLower(*guid)
	}
}
