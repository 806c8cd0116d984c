package input_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/underlay/underlay/shared/input"
	"github.com/underlay/underlay/shared/spec"
)

// The files of these tests have VALUE in a field whose default is more open than what the variable was meant to hold.
const (
	shopValues   = "clusterName: shop\n"
	emptyMessage = "a:…the variable EMPTY is empty…give EMPTY a value"
)

func withEmptyVariable(t *testing.T, files []string, check func(t *testing.T, options input.Options, file, written string)) {
	options := env("EMPTY", "")
	options.SubscriptionID, options.Location = subscription, "westeurope"
	for _, file := range files {
		for _, written := range []string{"${EMPTY}", `"${EMPTY}"`, "${UNSET:=${EMPTY}}"} {
			t.Run(file, func(t *testing.T) { check(t, options, file, written) })
		}
	}
}

func aboutEmpty(problems spec.Problems) spec.Problems {
	return slices.DeleteFunc(problems, func(p spec.Problem) bool { return !strings.Contains(p.Message, "is empty") })
}

func TestAnEmptyVariableOpensNothingThatIsNewSinceTheFirstRelease(t *testing.T) {
	byVariable := oldClass(clusterPatch("", "op: add, path: networkSpec/apiServerLB/type, valueFrom: {variable: size}"))
	byTemplate := oldClass(clusterPatch("{{ .closed }}", "op: add, path: networkSpec/apiServerLB/type, value: Internal"))
	withEmptyVariable(t, []string{
		shopValues + "global: {connectivity: {network: {mode: VALUE}}}",
		shopValues + "connectivity: {network: VALUE}",
		shopValues + "connectivity: {vpcMode: VALUE}",
		shopValues + "global: {controlPlane: {apiMode: VALUE}}",
		shop + "apiServerLB: {restricted: VALUE}",
		shop + "controlPlane: {hosted: VALUE}",
		shop + "type: aks\naks: {privateCluster: VALUE}",
		byVariable + ofOldClass("{name: size, value: VALUE}"),
		byTemplate + ofOldClass("{name: closed, value: VALUE}"),
		oldClass(clusterPatch("", "op: add, path: networkSpec/apiServerLB, value: {type: VALUE}")) + ofOldClass(""),
	}, func(t *testing.T, options input.Options, file, written string) {
		assertProblems(t, refuse(t, options, strings.Replace(file, "VALUE", written, 1))[:1], emptyMessage)
	})
}

func TestAnEmptyVariableThatTheFirstReleaseTookGivesTheDefaultAndAWarning(t *testing.T) {
	const rule = "{name: r, priority: 200, "
	nativeRule := func(field string) string {
		return shop + "subnets: [{securityGroup: {rules: [" + rule + field + "}]}}]"
	}
	manifestRule := func(field string) string {
		return network("subnets: [{securityGroup: {securityRules: [" + rule + field + "}]}}]")
	}
	withEmptyVariable(t, []string{
		shopValues + "network: {}\ncontrolPlane: {apiMode: VALUE}",
		shopValues + "network: {apiMode: VALUE}",
		shopValues + "network: {mode: VALUE}",
		shopValues + "network: {vpcMode: VALUE}",
		shopValues + "network: {}\nbastion: {enabled: VALUE}",

		shop + "preset: VALUE",
		shop + "type: VALUE",
		shop + "apiServerLB: VALUE",
		shop + "preset: private\napiServerLB: {type: VALUE}",
		shop + "egress: {type: VALUE}",
		shop + "vnet: {peerings: [{allowVirtualNetworkAccess: VALUE, remoteVnetID: /subscriptions/" + subscription +
			"/resourceGroups/hub/providers/Microsoft.Network/virtualNetworks/hub}]}",
		nativeRule("action: VALUE"), nativeRule("direction: VALUE"), nativeRule("protocol: VALUE"),

		network("apiServerLB: {type: VALUE}"),
		azure("AzureCluster", "controlPlaneEnabled: VALUE"),
		manifestRule("action: VALUE"), manifestRule("direction: VALUE"), manifestRule("protocol: VALUE"),
		aks("apiServerAccessProfile: VALUE"),
		aks("apiServerAccessProfile: {enablePrivateCluster: VALUE}"),
		aks("outboundType: VALUE"),
	}, func(t *testing.T, options input.Options, file, written string) {
		parsed := read(t, options, strings.Replace(file, "VALUE", written, 1))
		assertProblems(t, aboutEmpty(parsed.Warnings), emptyMessage)
		got, want := parsed.Requests[0].Cluster, readCluster(t, options, strings.Replace(file, "VALUE", "null", 1))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestAnEmptyVariableMayStandForADefault(t *testing.T) {
	for _, file := range []string{
		shop + "apiServerLB: {type: ${EMPTY:=}}",
		shop + `apiServerLB: {type: ${UNSET:=""}}`,
		shop + "podNetwork: {mode: ${EMPTY}}\nresourceGroup: ${EMPTY}",
		shop + "tags: {variables.team: ${EMPTY}}",
		oldClass() + ofOldClass("{name: size, value: ${EMPTY}}"),
	} {
		parsed := read(t, env("EMPTY", ""), file)
		if got := parsed.Requests[0].Cluster; got.APIServerLB.Type != "" || got.PodNetwork.Mode != "" {
			t.Errorf("%s gave %+v", file, got)
		}
		assertProblems(t, aboutEmpty(parsed.Warnings))
	}
}

func TestARequiredVariableMayNotBeEmpty(t *testing.T) {
	assertProblems(t, refuse(t, env("EMPTY", ""), shop+"preset: ${EMPTY:?required}"),
		"a:4:1: preset: the variable EMPTY is empty…give it a value")
}
