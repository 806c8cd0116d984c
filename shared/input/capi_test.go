package input_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/underlay/underlay/shared/input"
	"github.com/underlay/underlay/shared/spec"
)

const groups = "/subscriptions/" + subscription + "/resourceGroups/"

// object writes a document of four lines. Its spec is the last.
func object(kind, name, fields string) string {
	group := "cluster.x-k8s.io"
	if strings.HasPrefix(kind, "Azure") {
		group = "infrastructure." + group
	}
	return fmt.Sprintf("apiVersion: %s/v1beta1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n---\n", group, kind, name, fields)
}

func azure(kind, fields string) string {
	return object(kind, "shop", "subscriptionID: "+subscription+", location: westeurope, "+fields)
}

func network(fields string) string { return azure("AzureCluster", "networkSpec: {"+fields+"}") }

func aks(fields string) string { return azure("AzureManagedControlPlane", fields) }

func machinePool(name, fields, kind, machine string) string {
	return object("MachinePool", name, "clusterName: shop, template: {spec: {infrastructureRef: {kind: "+kind+", name: "+name+"}}}, "+fields) +
		object(kind, name, machine)
}

func everyField(tb testing.TB) string {
	tb.Helper()
	data, err := os.ReadFile("testdata/every-field.yaml")
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func TestEveryHonouredFieldOfAzureCluster(t *testing.T) {
	parsed := read(t, env(), everyField(t))
	assertProblems(t, parsed.Warnings)
	assertValue(t, parsed.Requests[0].Cluster, shop+`namespace: team
resourceGroup: apps
tags: {team: web}
podNetwork: {mode: routed, cidrBlocks: [192.168.0.0/16]}
serviceCIDRBlocks: [172.20.0.0/16]
vnet:
  {name: spoke, resourceGroup: net, subscriptionID: `+subscription+`, existing: true, peerings: [{
    remoteVnetID: `+groups+`apps/providers/Microsoft.Network/virtualNetworks/hub,
    useRemoteGateways: true, allowVirtualNetworkAccess: false, reverseFlags: {allowGatewayTransit: true, allowForwardedTraffic: true}}]}
subnets:
  - role: control-plane
    cidrBlocks: [10.0.0.0/24]
    securityGroup:
      rules:
        - {name: ssh, description: Office, priority: 200, direction: Inbound, action: Deny, protocol: Tcp,
           sources: [203.0.113.0/24, 198.51.100.7], sourcePorts: ["*"], destinations: [VirtualNetwork], destinationPorts: ["22"]}
        - {name: web, priority: 201, sources: [Internet]}
  - name: shop-node-subnet-1
    role: node
    natGateway: {name: nat, zone: "2", publicIP: {name: nat-ip}}
    routeTable: {name: routes, resourceGroup: net, subscriptionID: `+subscription+`, existing: true}
    serviceEndpoints: [{service: Microsoft.Storage, locations: [westeurope]}]
    privateEndpoints:
      - {name: blobs, manualApproval: true, networkInterfaceName: blobs-nic, privateIPs: [10.0.1.9], connections: [
          {name: link, groupIDs: [blob], requestMessage: Please, serviceID: `+groups+`data/providers/Microsoft.Storage/storageAccounts/files}]}
  - {name: theirs, role: node, existing: true}
controlPlane: {subnetName: shop-controlplane-subnet, maxNodes: 3, maxSurge: "0"}
apiServerLB: {name: api, type: Internal, privateIP: 10.0.0.10, port: 443, backendPort: 7443, extraPorts: [{name: rke2, port: 9345}],
  idleTimeoutMinutes: 10, frontendName: api-front, backendPoolName: api-pool}
privateDNS: {zone: k8s.example.internal, resourceGroup: dns}
egress: {loadBalancer: {publicIPCount: 2}}
pools: [{name: web, subnetName: theirs, zones: ["2"], maxNodes: 20, maxSurge: 10%}]`)
	assertProblems(t, parsed.Requests[0].Locate(spec.Problems{{Path: "apiServerLB.privateIP"}, {Path: "pools[web].subnetName"}, {Path: "vnet.peerings[0].remoteVnetID"}}),
		"a:37:43", "a:108:51", "a:47:15")
}

func TestClusterAPITranslations(t *testing.T) {
	const flatAKS = "type: aks\npodNetwork: {mode: flat}\n"
	identity := groups + "ids/providers/Microsoft.ManagedIdentity/userAssignedIdentities/shop"
	for name, tt := range map[string]struct{ text, want string }{
		"CAPZ's default names stay empty": {network(""), ""},
		"a missing role is added":         {network("subnets: [{name: w, role: node}]"), "subnets: [{name: w, role: node}, {role: control-plane}]"},
		"a bastion's subnet keeps the default pair": {azure("AzureCluster", "bastionSpec: {azureBastion: {subnet: {cidrBlocks: [10.0.0.0/26]}}}"),
			"bastion: {type: azure}\nsubnets: [{role: control-plane}, {role: node}, {name: AzureBastionSubnet, role: bastion, cidrBlocks: [10.0.0.0/26]}]"},
		"a node subnet beats a cluster subnet": {network("subnets: [{role: cluster}, {name: w, role: node}]") + machinePool("p", "", "AzureMachinePool", ""),
			"subnets: [{role: cluster}, {name: w, role: node}]\npools: [{name: p, subnetName: w}]"},
		"a control plane without its Cluster": {network("") + "apiVersion: controlplane.cluster.x-k8s.io/v1beta1\nkind: KubeadmControlPlane\n" +
			"metadata: {name: shop-control-plane}\nspec: {replicas: 5}", "controlPlane: {maxNodes: 5}"},
		"v1alpha4":         {strings.Replace(network("apiServerLB: {type: Internal}"), "v1beta1", "v1alpha4", 1), "apiServerLB: {type: Internal}"},
		"no control plane": {azure("AzureCluster", "controlPlaneEnabled: false"), "controlPlane: {hosted: true}"},
		"a hosted kind of control plane": {network("subnets: [{role: control-plane}, {name: w, role: node}], apiServerLB: {type: Public}") +
			object("Cluster", "shop", "controlPlaneRef: {kind: KamajiControlPlane, name: k}"), "inferred: [controlPlane.hosted]\n" +
			"controlPlane: {hosted: true}\napiServerLB: {type: Public}\nsubnets: [{role: control-plane}, {name: w, role: node}]"},
		"a hosted kind that is overruled": {azure("AzureCluster", "controlPlaneEnabled: true") +
			object("Cluster", "shop", "controlPlaneRef: {kind: KamajiControlPlane, name: k}"), ""},
		"no private zone": {network("privateDNSZoneMode: None"), "privateDNS: {disabled: true}"},
		"two interfaces": {network("") + machinePool("p", "failureDomains: [1, 3]", "AzureMachinePool", "template: {networkInterfaces: [{privateIPConfigs: 30}, {}]}"),
			`podNetwork: {mode: flat}` + "\n" + `pools: [{name: p, zones: ["1", "3"], maxPods: 30}]`},
		"an address that may reach AKS": {aks("apiServerAccessProfile: {authorizedIPRanges: [198.51.100.7]}"),
			"type: aks\npodNetwork: {mode: flat}\napiServerLB: {allowedSources: [198.51.100.7/32]}"},
		"kubenet": {aks("networkPlugin: kubenet, outboundType: loadBalancer"), "type: aks\npodNetwork: {mode: routed}\negress: {type: load-balancer}"},
		"overlay": {aks("networkPlugin: azure, networkPluginMode: overlay, networkPolicy: cilium"), "type: aks\npodNetwork: {mode: overlay}"},
		"an AKS network": {aks("nodeResourceGroupName: nodes, identity: {type: UserAssigned, userAssignedIdentityResourceID: " + identity + "}, " +
			"virtualNetwork: {name: vv, resourceGroup: net, cidrBlock: 10.8.0.0/16, subnet: {name: s, cidrBlock: 10.8.0.0/20}}"),
			flatAKS + "aks: {nodeResourceGroup: nodes, identityID: " + identity + "}\nvnet: {name: vv, resourceGroup: net, cidrBlocks: [10.8.0.0/16]}\n" +
				"subnets: [{name: s, role: node, cidrBlocks: [10.8.0.0/20]}]"},
		"an AKS pool in CAPZ's default subnet": {aks("") + machinePool("p", "", "AzureManagedMachinePool", "subnetName: shop"), flatAKS + "pools: [{name: p}]"},
		"an AKS pool in another subnet": {aks("") + machinePool("p", "", "AzureManagedMachinePool", "") +
			machinePool("q", "replicas: 1", "AzureManagedMachinePool", "name: gpu, subnetName: accel, maxPods: 50, scaling: {maxSize: 9}, availabilityZones: ['1']"),
			flatAKS + "subnets: [{role: node}, {name: accel, role: node}]\n" +
				`pools: [{name: p, subnetName: shop-node-subnet}, {name: gpu, subnetName: accel, zones: ["1"], maxNodes: 9, maxPods: 50}]`},
	} {
		t.Run(name, func(t *testing.T) { assertValue(t, readCluster(t, env(), tt.text), shop+tt.want) })
	}
}

func TestWhatCannotBeHonouredIsRejectedByName(t *testing.T) {
	const net = "a:4:…spec.networkSpec."
	for text, want := range map[string]string{
		network("vnets: {}"): net + "vnets: unknown field…did you mean vnet?",
		network("subnets: [{name: s, routeTable: {routes: []}}]"):                                              net + "subnets[s].routeTable.routes: unknown field",
		network("subnets: [{name: s, natGateway: {zones: [1, 2]}}]"):                                           net + "subnets[s].natGateway.zones: is not supported",
		network("subnets: [{name: s, natGateway: {ip: {dnsName: x}}}]"):                                        net + "subnets[s].natGateway.ip.dnsName: is not supported",
		network("subnets: [{name: s, id: s}]"):                                                                 net + "subnets[s].id: …not a resource id",
		network("subnets: {name: s}"):                                                                          net + "subnets: must be a list",
		network("vnet: {name: a1, name: a2}"):                                                                  net + "vnet.name: appears twice",
		network("vnet: {peerings: [{resourceGroup: g}]}"):                                                      net + "vnet.peerings[0].remoteVnetName: is required",
		network("apiServerLB: {sku: Basic}"):                                                                   net + "apiServerLB.sku: ",
		network("apiServerLB: {privateLinks: []}"):                                                             net + "apiServerLB.privateLinks: unknown field",
		network("apiServerLB: {frontendIPsCount: 2}"):                                                          net + "apiServerLB.frontendIPsCount: is not supported",
		network("apiServerLB: {frontendIPs: [{publicIP: {ipTags: [{}]}}]}"):                                    net + "apiServerLB.frontendIPs[0].publicIP.ipTags: is not supported",
		network("apiServerLB: {frontendIPs: [{name: f}, {name: g}]}"):                                          net + "apiServerLB.frontendIPs[g]: is not supported",
		network("nodeOutboundLB: {frontendIPs: [{publicIP: {name: my}}]}"):                                     net + "nodeOutboundLB.frontendIPs[0].publicIP.name: is not supported",
		network("subnets: [{securityGroup: {securityRules: [{name: r, priority: 100, source: '${EMPTY}'}]}}]"): net + "…source: its variable is empty",
		network("vnet: {cidrBlocks: [10.0.0.0/16]}, subnets: [{name: s, cidrBlocks: [10.0.0.0/8]}]"):           "a:4:166: subnets[s].cidrBlocks[0]: …outside the VNet",
		azure("AzureCluster", "networkspec: {}"):                                                               "a:4:…did you mean networkSpec?",
		aks("outboundType: managedNATGateway"):                                                                 "a:4:…spec.outboundType: is not supported",
		aks("loadBalancerSKU: Basic"):                                                                          "a:4:…spec.loadBalancerSKU: ",
		aks("dnsServiceIP: 10.0.0.10"):                                                                         "a:4:…spec.dnsServiceIP: …not in a service range",
		aks("networkPlugin: kubenet, networkPluginMode: overlay"):                                              "a:4:…spec.networkPluginMode: cannot be combined",
		aks("virtualNetwrok: {}"):                                                                              "a:4:…did you mean virtualNetwork?",
		aks(`asoManagedClusterPatches: ['{"spec":{"networkProfile":{}}}']`):                                    "a:4:…spec.asoManagedClusterPatches[0]: is not supported",
		object("Cluster", "shop", "topology: {class: c}"):                                                      `a:4:19: spec.topology.class: the ClusterClass "c" is not in the input`,
		object("Cluster", "shop", "infrastructureRef: {kind: AzureCluster, name: x}"):                          `a:4:48: …AzureCluster "x" is not in the input`,
		strings.Replace(network(""), "v1beta1", "v1alpha3", 1):                                                 "a:1:1: apiVersion: ",
		network("") + object("Ｃluster", "shop", ""):                                                            "a:7:1: kind: …is not a kind",
		network("") + object("MachineDeploymnet", "shop", ""):                                                  "a:7:1: kind: …did you mean MachineDeployment?",
		strings.Replace(network(""), "infrastructure.", "infra.", 1):                                           "a:1:1: apiVersion: …write infrastructure.cluster.x-k8s.io/",
		network("") + strings.Replace(object("Cluster", "shop", ""), "x-k8s", "xk8s", 1):                       "a:6:1: apiVersion: …write cluster.x-k8s.io/",
		network("") + network(""):                                                                              "a:6:1: …described twice",
	} {
		assertProblems(t, refuse(t, env("EMPTY="), text), want)
	}
}

func TestASlipInAMachinesKindDoesNotDropItsPool(t *testing.T) {
	pool := strings.Replace(machinePool("p", "", "AzureMachinePool", ""), "AzureMachinePool", "AzureMachinPool", 1)
	assertProblems(t, refuse(t, env(), network("")+pool), "a:9:…infrastructureRef.kind: …did you mean AzureMachinePool?")
	assertProblems(t, read(t, env(), network("")+machinePool("p", "", "AWSMachinePool", "")).Warnings,
		"a:9:…the pool is skipped")
}

func TestObjectsMaySpanFilesAndClusters(t *testing.T) {
	pools := machinePool("shop-web", "replicas: 4", "AzureMachinePool", "template: {subnetName: w}")
	other := strings.ReplaceAll(aks(""), "shop", "other")
	foreign := object("Cluster", "far", "infrastructureRef: {kind: AWSCluster, name: far}")
	parsed := read(t, env(), strings.ReplaceAll(pools, "shop", "absent")+pools, other+foreign, network(""), "apiVersion: postgresql.example.io/v1\nkind: Cluster\nspec: {}\n")
	if diff := cmp.Diff([]string{"cluster-requested other", "cluster-requested shop", "pool-added absent web"}, summary(parsed)); diff != "" {
		t.Fatal(diff)
	}
	assertValue(t, parsed.Requests[1].Cluster.Pools, "[{name: web, subnetName: w, maxNodes: 4}]")
	assertValue(t, parsed.Requests[2].Pool, "{cluster: absent, name: web, subnetName: w, maxNodes: 4}")
	assertProblems(t, parsed.Warnings, "b:9:28: …the cluster is skipped", "d:1:1: the file holds nothing")
}

// BenchmarkReadWithAddOns reads a cluster among 8 MB of other objects, half as structure and half as embedded text.
func BenchmarkReadWithAddOns(b *testing.B) {
	properties := strings.Repeat("    field:\n      description: What this field is for, at the usual length of such a text.\n      type: string\n", 1000)
	addOns := "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec:\n  properties:\n" + properties + "---\n" +
		"apiVersion: v1\nkind: ConfigMap\ndata:\n  resources: |\n" + properties + "---\n"
	parsed := files(strings.Repeat(addOns, 8_000_000/len(addOns)) + everyField(b))
	b.SetBytes(int64(len(parsed[0].Data)))
	for b.Loop() {
		if _, err := input.Read(parsed, input.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestNoFieldThatMayCloseANetworkIsSkipped(t *testing.T) {
	const mayClose = ": is not supported: it may make the network private or closed"
	template := func(machine string) string {
		return network("") + machinePool("p", "", "AzureMachineTemplate", machine)
	}
	withCluster := func(fields string) string { return network("") + object("Cluster", "shop", fields) }
	for text, want := range map[string]string{
		strings.Replace(network(""), "---", "networkSpec: {apiServerLB: {type: Internal}}\n---", 1): "networkSpec" + mayClose,
		azure("AzureCluster", "identityRef: {name: i, networkSpec: {vnet: {name: v}}}"):             "identityRef.networkSpec" + mayClose,
		azure("AzureCluster", "cloudProviderConfigOverrides: {subnets: [{}]}"):                      "Overrides.subnets" + mayClose,
		azure("AzureCluster", "controlPlaneEndpoint: {private: true}"):                              "controlPlaneEndpoint.private: unknown field",
		network("apiServerLB: {frontendIPs: [{name: f, privateIP: 10.0.0.9}]}"):                     "frontendIPs: has only a private frontend",
		withCluster("clusterNetwork: {service: {cidrBlocks: [10.1.0.0/16]}}"):                       "did you mean services?",
		withCluster("clusterNetwork: {pods: {cidrs: [10.1.0.0/16]}}"):                               "pods.cidrs: unknown field",
		withCluster("networkSpec: {vnet: {name: v}}"):                                               "spec.networkSpec" + mayClose,
		template("template: {spec: {subnetname: closed}}"):                                          "did you mean subnetName?",
		template("template: {subnetName: closed}"):                                                  "template.subnetName" + mayClose,
		template("template: {spec: {securityGroups: [closed]}}"):                                    "securityGroups" + mayClose,
		network("") + machinePool("p", "", "AzureMachinePool", "subnetName: closed"):                "spec.subnetName" + mayClose,
		aks("") + machinePool("p", "", "AzureManagedMachinePool", "podSubnetName: pods"):            "podSubnetName" + mayClose,
		aks("apiServerAccessProfile: {enableVnetIntegration: true}"):                                "subnetId: is required",
		aks("enablePrivateCluster: true"):                                                           "spec.enablePrivateCluster" + mayClose,
		aks("future: {publicNetworkAccess: Disabled}"):                                              "future.publicNetworkAccess" + mayClose,
		aks(`asoManagedClusterPatches: ['{"spec":{"publicNetworkAccess":"Disabled"}}']`):            "Patches[0]: is not supported",
		aks("asoManagedClusterPatches: [{spec: {networkProfile: {}}}]"):                             "Patches[0]: is not supported",
	} {
		assertProblems(t, refuse(t, env(), text), "a:…"+want)
	}
	for _, text := range []string{
		aks("apiServerAccessProfile: {authorizedIPRanges: ${OFFICES:=}}"),
		aks("apiServerAccessProfile: {authorizedIPRanges: ['${OFFICES:=}']}"),
		network("subnets: [{securityGroup: {securityRules: [{name: r, priority: 100, sources: ${OFFICES:=}}]}}]"),
		"clusterName: shop\nnetwork: {}\ncontrolPlane: {loadBalancerIngressAllowCidrBlocks: ${OFFICES:=}}",
	} {
		if _, err := input.Read(files(text), placement); err == nil {
			t.Errorf("an empty variable opens this to anyone: %s", text)
		}
	}
	assertValue(t, readCluster(t, env(), aks("apiServerAccessProfile: {authorizedIPRanges: [198.51.100.7/24]}")).APIServerLB,
		"allowedSources: [198.51.100.0/24]")
	assertProblems(t, read(t, env(), aks("future: {colour: red}")).Warnings, "a:4:…spec.future: …is skipped")
}

func inNamespace(namespace, objects string) string {
	return strings.ReplaceAll(objects, "metadata: {", "metadata: {namespace: "+namespace+", ")
}

func TestOneNameInTwoNamespacesIsAConflict(t *testing.T) {
	pool := machinePool("p", "", "AzureMachinePool", "")
	first := inNamespace("team-a", network("")+pool)
	for _, second := range []string{network("") + pool, machinePool("q", "", "AzureMachinePool", "")} {
		assertProblems(t, refuse(t, env(), first, inNamespace("team-b", second)),
			`b:3:12: namespace: "team-b/shop" and "team-a/shop", at a:3:12, are two clusters of one name`)
	}
	assertValue(t, readCluster(t, env(), inNamespace("${UNSET}", network(""))), shop)
}

func TestAnotherToolsFormatIsNamedInOneProblem(t *testing.T) {
	for text, want := range map[string]string{
		"apiVersion: core.gardener.cloud/v1beta1\nkind: Shoot\nspec: {region: westeurope}":                "Gardener Shoot…controlPlane.hosted",
		"apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1\nkind: InfrastructureConfig":       "Gardener Shoot",
		"apiVersion: v1\nbaseDomain: example.com\nmetadata: {name: shop}\nplatform: {azure: {region: x}}": "OpenShift install-config.yaml…platform.azure",
		"networkSpec: {vnet: {name: v}}":         "part of a Cluster API AzureCluster…whole object",
		"spec: {networkSpec: {vnet: {name: v}}}": "part of a Cluster API AzureCluster",
	} {
		assertProblems(t, refuse(t, env(), text), "a:1:1: this is …"+want)
	}
}
