package provision

import (
	"fmt"
	"testing"

	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/tests/rig"
)

// withControlPlane is a manifest whose Cluster names a kind of control plane. fields are the AzureCluster's.
func withControlPlane(kind, fields string) manifest {
	return append(bareManifest("shop").with("AzureCluster", "spec", "{"+fields+"}"),
		rig.Parse(`{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: shop},
			spec: {clusterNetwork: {apiServerPort: 7443}, controlPlaneRef: {kind: `+kind+`, name: shop}}}`))
}

// resend sends requests that must write nothing, and returns their warnings.
func resend(t *testing.T, r *rig.Rig, requests []events.Request) string {
	t.Helper()
	r.Azure.ResetCalls()
	warnings := r.Do(requests...)[0].Data.Warnings
	equal(t, "writes", r.Writes(), nil)
	return fmt.Sprint(warnings)
}

const ownControlPlane = `networkSpec: {apiServerLB: {type: Internal}, privateDNSZoneName: shop.example.internal,
	subnets: [{name: masters, role: control-plane}, {name: workers, role: node}]}`

func TestAHostedKindOfControlPlaneGetsNoSubnetOrBalancer(t *testing.T) {
	for fields, warning := range map[string]string{"": "", ownControlPlane: "is not made"} {
		rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
			m := withControlPlane("KamajiControlPlane", fields)
			built := r.Do(m.requests(r)...)[0].Data
			equal(t, "the number of subnets", len(built.Network.Subnets), 1)
			equal(t, "balancers", r.All("loadBalancers"), nil)
			equal(t, "zones", r.All("privateDnsZones"), nil)
			equal(t, "whether it warns", len(built.Warnings) > 0, warning != "")
			contains(t, resend(t, r, m.requests(r)), warning)
			r.Apply("{kind: Pool, name: gpu, dedicated: true}")
			equal(t, "balancers after a pool", r.All("loadBalancers"), nil)
			feedBack(t, r, m, m.requests(r)[0].Cluster)
		})
	}
}

// The first release built these as it built any other kind of control plane.
func TestAControlPlaneThatWasBuiltOutlastsAHostedKind(t *testing.T) {
	for kind, fields := range map[string]string{"KamajiControlPlane": "", "K0smotronControlPlane": ownControlPlane} {
		rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
			r.Do(withControlPlane("KubeadmControlPlane", fields).requests(r)...)
			m := withControlPlane(kind, fields)
			contains(t, resend(t, r, m.requests(r)), "keeps its control-plane subnet", "set controlPlaneEnabled: true")
			r.Apply("{kind: Pool, name: gpu, dedicated: true}")
			equal(t, "the number of balancers", len(r.All("loadBalancers")), 1)

			patch, err := patchOf(t, r, "shop")
			r.Must(err)
			for _, form := range []manifest{m, m.patched(r, patch)} {
				resend(t, r, form.requests(r))
				settled := form.with("AzureCluster", "spec.controlPlaneEnabled", "true")
				equal(t, "warnings once it is settled", resend(t, r, settled.requests(r)), "")
			}
			r.Reject(m.with("AzureCluster", "spec.controlPlaneEnabled", "false")[0].String(), "cannot change")
		})
	}
}

// The first release gave an adopting manifest the same defaults as any other.
func TestAnAKSNetworkThatWasBuiltOutlastsTheDefaultsOfAdoption(t *testing.T) {
	const cluster = `{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedControlPlane,
		metadata: {name: shop, annotations: {underlay/adopt: "%t"}}}`
	const pool = `
		---
		{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachinePool, metadata: {name: %s},
		spec: {clusterName: shop, template: {spec: {infrastructureRef: {kind: AzureManagedMachinePool, name: %[1]s}}}}}
		---
		{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePool, metadata: {name: %[1]s},
		spec: {subnetName: %q}}`
	for _, pools := range []string{
		"",
		fmt.Sprintf(pool, "system", "") + fmt.Sprintf(pool, "web", "shop-node-subnet") + fmt.Sprintf(pool, "gpu", "fast"),
	} {
		rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
			r.Apply(fmt.Sprintf(cluster, false) + pools)
			contains(t, resend(t, r, r.YAML(fmt.Sprintf(cluster, true)+pools)),
				"set outboundType: userAssignedNATGateway", "set virtualNetwork.name: shop-vnet",
				"set virtualNetwork.subnet.name: shop-node-subnet")
			r.Apply("{kind: Pool, name: more, dedicated: true}")
			equal(t, "the number of NAT gateways", len(r.All("natGateways")), 1)
		})
	}
}
