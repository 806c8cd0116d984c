package input_test

import (
	"strings"
	"testing"
)

// Each file has VALUE in a field whose default is more open than what the variable was meant to hold.
func TestAnEmptyVariableOpensNothing(t *testing.T) {
	const (
		values = "clusterName: shop\n"
		rule   = "{name: r, priority: 200, "
	)
	nativeRule := func(field string) string {
		return shop + "subnets: [{securityGroup: {rules: [" + rule + field + "}]}}]"
	}
	manifestRule := func(field string) string {
		return network("subnets: [{securityGroup: {securityRules: [" + rule + field + "}]}}]")
	}
	byVariable := oldClass(clusterPatch("", "op: add, path: networkSpec/apiServerLB/type, valueFrom: {variable: size}"))
	byTemplate := oldClass(clusterPatch("{{ .closed }}", "op: add, path: networkSpec/apiServerLB/type, value: Internal"))
	for _, file := range []string{
		values + "global: {connectivity: {network: {mode: VALUE}}}",
		values + "connectivity: {network: VALUE}",
		values + "connectivity: {vpcMode: VALUE}",
		values + "nodePools: {}\ncontrolPlane: {apiMode: VALUE}",
		values + "network: {apiMode: VALUE}",
		values + "network: {mode: VALUE}",
		values + "network: {}\nbastion: {enabled: VALUE}",

		shop + "preset: VALUE",
		shop + "type: VALUE",
		shop + "apiServerLB: VALUE",
		shop + "apiServerLB: {type: VALUE}",
		shop + "apiServerLB: {restricted: VALUE}",
		shop + "controlPlane: {hosted: VALUE}",
		shop + "egress: {type: VALUE}",
		shop + "type: aks\naks: {privateCluster: VALUE}",
		shop + "vnet: {peerings: [{allowVirtualNetworkAccess: VALUE, remoteVnetID: /subscriptions/" + subscription +
			"/resourceGroups/hub/providers/Microsoft.Network/virtualNetworks/hub}]}",
		nativeRule("action: VALUE"), nativeRule("direction: VALUE"), nativeRule("protocol: VALUE"),

		network("apiServerLB: {type: VALUE}"),
		azure("AzureCluster", "controlPlaneEnabled: VALUE"),
		manifestRule("action: VALUE"), manifestRule("direction: VALUE"), manifestRule("protocol: VALUE"),
		aks("apiServerAccessProfile: VALUE"),
		aks("apiServerAccessProfile: {enablePrivateCluster: VALUE}"),
		aks("outboundType: VALUE"),
		byVariable + ofOldClass("{name: size, value: VALUE}"),
		byTemplate + ofOldClass("{name: closed, value: VALUE}"),
		oldClass(clusterPatch("", "op: add, path: networkSpec/apiServerLB, value: {type: VALUE}")) + ofOldClass(""),
	} {
		for _, written := range []string{"${EMPTY}", `"${EMPTY}"`, "${UNSET:=${EMPTY}}"} {
			t.Run(file, func(t *testing.T) {
				options := env("EMPTY", "")
				options.SubscriptionID, options.Location = subscription, "westeurope"
				problems := refuse(t, options, strings.Replace(file, "VALUE", written, 1))
				assertProblems(t, problems[:1], "a:…the variable EMPTY is empty…give EMPTY a value")
			})
		}
	}
}

func TestAnEmptyVariableMayStandForADefault(t *testing.T) {
	for _, file := range []string{
		shop + "apiServerLB: {type: ${EMPTY:=}}",
		shop + `apiServerLB: {type: ${UNSET:=""}}`,
		shop + "podNetwork: {mode: ${EMPTY}}\nresourceGroup: ${EMPTY}",
		oldClass() + ofOldClass("{name: size, value: ${EMPTY}}"),
	} {
		if got := readCluster(t, env("EMPTY", ""), file); got.APIServerLB.Type != "" || got.PodNetwork.Mode != "" {
			t.Errorf("%s gave %+v", file, got)
		}
	}
}
