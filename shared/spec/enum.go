package spec

import "strings"

// An enum is a text type with a fixed set of values.
type enum interface {
	~string
	Choices() []string
}

// Choices lists the values that a request may use.
func (ManifestForm) Choices() []string { return asStrings(FormClusterClass, FormASO) }

// Choices lists the values that a request may use.
func (InferredField) Choices() []string {
	return asStrings(InferredHosted, InferredEgress, InferredVNetName, InferredSubnetName)
}

// Choices lists the values that a request may use.
func (ClusterType) Choices() []string { return asStrings(SelfManaged, ManagedAKS) }

// Choices lists the values that a request may use.
func (PodMode) Choices() []string { return asStrings(PodsOverlay, PodsRouted, PodsFlat, PodsSubnet) }

// Choices lists the values that a request may use.
func (PodAllocation) Choices() []string { return asStrings(AllocationDynamic, AllocationStaticBlock) }

// Choices lists the values that a request may use.
func (SubnetRole) Choices() []string {
	return asStrings(RoleControlPlane, RoleNode, RoleCluster, RoleBastion, RolePod, RoleAPIServer, RoleAppGateway,
		RoleAppGatewayForContainers, RoleVirtualNode, RoleOther)
}

// Choices lists the values that a request may use.
func (Zone) Choices() []string { return []string{"1", "2", "3"} }

// Choices lists the values that a request may use.
func (LBType) Choices() []string { return asStrings(Public, Internal) }

// Choices lists the values that a request may use.
func (EgressType) Choices() []string {
	return asStrings(EgressNAT, EgressLoadBalancer, EgressFirewall, EgressNone)
}

// Choices lists the values that a request may use.
func (BastionType) Choices() []string { return asStrings(BastionAzure, BastionJumpHost) }

// Choices lists the values that a request may use.
func (BastionSKU) Choices() []string { return asStrings(BastionBasic, BastionStandard) }

// Choices lists the values that a request may use.
func (NextHopType) Choices() []string {
	return asStrings(HopVirtualAppliance, HopVirtualNetworkGateway, HopVNetLocal, HopInternet, HopNone)
}

// Choices lists the values that a request may use.
func (Direction) Choices() []string { return asStrings(Inbound, Outbound) }

// Choices lists the values that a request may use.
func (Action) Choices() []string { return asStrings(Allow, Deny) }

// Choices lists the values that a request may use.
func (Protocol) Choices() []string { return asStrings(TCP, UDP, ICMP, ESP, AH, AnyProtocol) }

func asStrings[E ~string](values ...E) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = string(v)
	}
	return out
}

var withoutSeparators = strings.NewReplacer("-", "", "_", "", " ", "")

// normalizeEnum replaces a value with the choice that it matches, ignoring case and word separators.
// For example, LoadBalancer becomes load-balancer.
func normalizeEnum[E enum](value *E) {
	if *value == "" {
		return
	}
	written := withoutSeparators.Replace(string(*value))
	for _, choice := range (*value).Choices() {
		if strings.EqualFold(written, withoutSeparators.Replace(choice)) {
			*value = E(choice)
			return
		}
	}
}
