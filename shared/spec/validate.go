package spec

import (
	"fmt"
	"net/netip"
	"strconv"
)

// Limits on counts. Where Azure has one, it is Azure's.
const (
	maxPools       = 1000
	maxSubnets     = 3000
	maxPeerings    = 500
	maxRules       = 1000
	maxRoutes      = 400
	maxAddresses   = 4000 // in a rule's sources or destinations
	maxList        = 200  // any other list
	maxNodes       = 100_000
	maxPods        = 1000
	maxPort        = 65535
	maxDescription = 140 // characters in a description or a request message
)

// Validate lists every problem that shows in a normalized request alone. What depends on a preset,
// a default, a selector's match, capacity or Azure is left to the planner.
func (c Cluster) Validate() Problems {
	var check checker
	check.identity(c)
	check.extendedLocation(c.ExtendedLocation)
	check.notFromPreset(c.NotFromPreset)
	check.acknowledge(c.Acknowledge)
	vnet := check.vnet(c.VNet)
	subnets := check.subnets(c.Subnets, c.VNet.CIDRBlocks)
	pods := check.podNetwork(c.PodNetwork)
	services := check.kubernetesRanges("serviceCIDRBlocks", c.ServiceCIDRBlocks)
	if c.Type == ManagedAKS {
		for _, ranges := range [][]fieldRange{vnet, subnets, pods, services} {
			check.notReserved(ranges, reservedByAKS, "AKS")
		}
	}
	check.selector("controlPlane", c.ControlPlane.Selector)
	check.size("controlPlane", c.ControlPlane.Size)
	check.outboundLB("controlPlane.outboundLB", c.ControlPlane.OutboundLB)
	check.apiServerLB(c.APIServerLB)
	check.privateDNS(c.PrivateDNS)
	check.egress(c.Egress)
	check.selector("ingress", c.Ingress)
	check.bastion(c.Bastion)
	check.aks(c.AKS, c.Type)
	check.pools(c.Pools, c.Name)
	return check.problems
}

// Validate lists every problem of a normalized pool that is sent outside a Cluster, and so must name its cluster.
func (p Pool) Validate() Problems {
	var check checker
	path := itemPath("pools", 0, p.Name)
	if check.required(path+".cluster", p.Cluster, "name the cluster that the pool belongs to") {
		check.name(path+".cluster", p.Cluster, clusterNames)
	}
	check.name(path+".namespace", p.Namespace, namespaces)
	check.pool(path, p)
	return check.problems
}

// identity checks the fields that say which cluster this is and where it lives.
func (c *checker) identity(cluster Cluster) {
	c.kind("kind", cluster.Kind, KindCluster)
	c.requiredName("name", cluster.Name, clusterNames)
	c.required("subscriptionID", cluster.SubscriptionID, "give the subscription's GUID")
	c.guid("subscriptionID", cluster.SubscriptionID)
	if c.required("location", cluster.Location, "name a region, such as westeurope") {
		c.region("location", cluster.Location)
	}
	c.name("resourceGroup", cluster.ResourceGroup, groupNames)
	c.name("namespace", cluster.Namespace, namespaces)
	c.guid("tenantID", cluster.TenantID)
	oneOf(c, "type", cluster.Type)
	oneOf(c, "readFrom", cluster.ReadFrom)
	if c.atMost("inferred", len(cluster.Inferred), maxList) {
		for i, field := range cluster.Inferred {
			oneOf(c, indexPath("inferred", i), field)
		}
	}
	c.azureTags("tags", cluster.Tags)
}

func (c *checker) kind(path, kind, want string) {
	if kind != "" && kind != want {
		c.add(CodeInvalidValue, path, fmt.Sprintf("is %s where a %s is expected", quote(kind), want),
			"write "+want+", or leave it out")
	}
}

func (c *checker) podNetwork(pods PodNetwork) []fieldRange {
	oneOf(c, "podNetwork.mode", pods.Mode)
	oneOf(c, "podNetwork.allocation", pods.Allocation)
	return c.kubernetesRanges("podNetwork.cidrBlocks", pods.CIDRBlocks)
}

func (c *checker) kubernetesRanges(path string, list []netip.Prefix) []fieldRange {
	ranges := c.ranges(path, list, maxList)
	c.disjoint(ranges)
	return ranges
}

func (c *checker) aks(aks AKS, clusterType ClusterType) {
	if aks != (AKS{}) && clusterType == SelfManaged {
		c.add(CodeConflictingFields, "aks", "is only for a cluster of type aks", "set type: aks, or remove it")
	}
	if aks.IdentityID != "" {
		c.resourceID("aks.identityID", aks.IdentityID, identityType)
	}
	c.guid("aks.principalID", aks.PrincipalID)
	c.name("aks.nodeResourceGroup", aks.NodeResourceGroup, groupNames)
	c.name("aks.systemPool", aks.SystemPool, poolNames)
}

func (c *checker) pools(pools []Pool, cluster string) {
	if !c.atMost("pools", len(pools), maxPools) {
		return
	}
	seen := map[string]bool{}
	for i, p := range pools {
		path := itemPath("pools", i, p.Name)
		c.unique(seen, indexPath("pools", i)+".name", p.Name)
		if p.Cluster != "" && p.Cluster != cluster {
			c.add(CodeConflictingFields, path+".cluster",
				fmt.Sprintf("is %s, but the pool is listed in %s", quote(p.Cluster), quote(cluster)), "leave it out")
		}
		c.pool(path, p)
	}
}

func (c *checker) pool(path string, p Pool) {
	c.kind(path+".kind", p.Kind, KindPool)
	c.requiredName(path+".name", p.Name, poolNames)
	c.selector(path, p.Selector)
	if p.Dedicated && (p.SubnetName != "" || len(p.SubnetTags) > 0) {
		c.add(CodeConflictingFields, path+".dedicated", "a pool with its own subnets cannot also select one",
			"keep one of dedicated, subnetName and subnetTags")
	}
	c.name(path+".podSubnetName", p.PodSubnetName, resourceNames)
	c.zones(path+".zones", p.Zones)
	c.size(path, p.Size)
	c.between(path+".prefixLength", p.PrefixLength, minIPv4Prefix, maxIPv4Prefix)
	if p.PrefixLength != 0 && !p.Dedicated {
		c.add(CodeConflictingFields, path+".prefixLength", "sizes a pool's own subnets, and this pool has none",
			"set dedicated: true, or remove it")
	}
}

func (c *checker) selector(path string, s Selector) {
	c.name(path+".subnetName", s.SubnetName, resourceNames)
	c.stateTags(path+".subnetTags", s.SubnetTags)
	if s.SubnetName != "" && len(s.SubnetTags) > 0 {
		c.add(CodeConflictingFields, path+".subnetTags", "cannot be set together with subnetName", "keep one of the two")
	}
}

func (c *checker) size(path string, s Size) {
	c.between(path+".maxNodes", s.MaxNodes, 1, maxNodes)
	c.between(path+".maxPods", s.MaxPods, 1, maxPods)
	if s.MaxSurge == "" {
		return
	}
	if _, _, ok := s.MaxSurge.parse(); !ok {
		c.add(CodeInvalidValue, path+".maxSurge", quote(string(s.MaxSurge))+" is not a count or a percentage",
			"write a number from 0 to "+strconv.Itoa(maxSurge)+", such as 2 or 25%")
	}
}
