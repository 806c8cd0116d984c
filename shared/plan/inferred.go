package plan

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/spec"
)

// settleInferred returns the request to plan. The first release inferred none of these fields, so a cluster that it
// built has Underlay's defaults in them, and an unchanged manifest must not take those away. Only a Cluster API
// manifest has such fields, so the remedies name its own.
func settleInferred(d *draft, req spec.Cluster) spec.Cluster {
	was := d.previous.layout
	isBuilt := was.VNet != ""
	infers := func(field spec.InferredField) bool { return slices.Contains(req.Inferred, field) }
	keep := func(path, what, implied, field string) {
		d.warn(spec.WarnInputApproximated, path, "the cluster keeps "+what, "a new cluster would "+implied,
			"to say so in the manifest, set "+field)
	}
	if infers(spec.InferredHosted) && req.ControlPlane.Hosted {
		if isBuilt && !was.Hosted {
			req.ControlPlane.Hosted = false
			keep("controlPlane.hosted", "its control-plane subnet and its API's balancer",
				"get neither, as this kind of control plane is hosted", "controlPlaneEnabled: true")
		} else {
			req = withoutControlPlane(d, req)
		}
	}
	if infers(spec.InferredEgress) && was.Egress.Type == spec.EgressNAT && req.Egress.Type == spec.EgressLoadBalancer {
		req.Egress.Type = spec.EgressNAT
		keep("egress.type", "its NAT gateway", "be adopted with egress by load balancer",
			"outboundType: userAssignedNATGateway")
	}
	vnet := lo.FromPtr(d.previous.byKey[was.VNet]).ID.Name()
	if infers(spec.InferredVNetName) && vnet == req.Name+"-vnet" && !strings.EqualFold(vnet, req.VNet.Name) {
		keep("vnet.name", "its VNet "+vnet, "adopt "+req.VNet.Name, "virtualNetwork.name: "+vnet)
		req.VNet.Name = vnet
	}
	if infers(spec.InferredSubnetName) && len(req.Subnets) > 0 {
		usual, inferred := req.Name+"-node-subnet", req.Subnets[0].Name
		if d.previous.hasSubnet(usual) && !d.previous.hasSubnet(inferred) {
			keep(item("subnets", inferred), "its subnet "+usual, "adopt "+inferred, "virtualNetwork.subnet.name: "+usual)
			req = withFirstSubnetNamed(req, usual)
		}
	}
	return req
}

// withoutControlPlane drops what a request says about a control plane in its own network.
func withoutControlPlane(d *draft, req spec.Cluster) spec.Cluster {
	leaveOut := func(path string, written bool) {
		if written {
			d.warn(spec.WarnInputApproximated, path, "is not made, as the control plane is hosted outside this network", "",
				"remove it, or set controlPlaneEnabled: true")
		}
	}
	req.Subnets = lo.Reject(req.Subnets, func(s spec.Subnet, i int) bool {
		leaveOut(lo.Ternary(s.Name == "", item("subnets", i), item("subnets", s.Name)), s.Role == spec.RoleControlPlane)
		return s.Role == spec.RoleControlPlane
	})
	req.APIServerLB.Port, req.APIServerLB.BackendPort = 0, 0 // a hosted control plane has these too
	leaveOut("apiServerLB", isSet(req.APIServerLB))
	leaveOut("controlPlane.outboundLB", req.ControlPlane.OutboundLB != nil)
	leaveOut("privateDNS", req.PrivateDNS.Zone != "")
	req.ControlPlane, req.APIServerLB, req.PrivateDNS = spec.ControlPlane{Hosted: true}, spec.APIServerLB{}, spec.PrivateDNS{}
	return req
}

// withFirstSubnetNamed renames a request's first subnet, and has its pools follow. A further subnet of that name is
// then the same one.
func withFirstSubnetNamed(req spec.Cluster, name string) spec.Cluster {
	first := req.Subnets[0]
	req.Pools = slices.Clone(req.Pools)
	for i, pool := range req.Pools {
		if strings.EqualFold(pool.SubnetName, first.Name) {
			req.Pools[i].SubnetName = name
		}
	}
	first.Name = name
	others := lo.Reject(req.Subnets[1:], func(s spec.Subnet, _ int) bool { return strings.EqualFold(s.Name, name) })
	req.Subnets = append([]spec.Subnet{first}, others...)
	return req
}

func (h history) hasSubnet(name string) bool {
	return slices.ContainsFunc(h.pieces, func(p resource.Piece) bool {
		return p.Kind == resource.KindSubnet && strings.EqualFold(p.ID.Name(), name)
	})
}
