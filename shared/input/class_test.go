package input_test

import (
	"os"
	"strings"
	"testing"
)

func example(tb testing.TB, name string) string {
	tb.Helper()
	data, err := os.ReadFile("../../examples/" + name)
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func classExample(tb testing.TB) (class, cluster string) {
	return example(tb, "clusterclass/class.yaml"), example(tb, "clusterclass/cluster.yaml")
}

func TestAWholeNetworkFromATemplatedPatch(t *testing.T) {
	class, cluster := classExample(t)
	parsed := read(t, env(), class, cluster)
	assertProblems(t, parsed.Warnings)
	assertValue(t, parsed.Requests[0].Cluster, shop+`readFrom: cluster-class
vnet: {cidrBlocks: [10.40.0.0/16]}
subnets:
  - name: shop-plane
    role: control-plane
    securityGroup: {rules: [{name: offices, priority: 200, protocol: Tcp, sources: [198.51.100.0/24], destinationPorts: ["6443"]}]}
  - {name: shop-general, role: node, cidrBlocks: [10.40.16.0/20]}
  - {name: shop-gpu, role: node, cidrBlocks: [10.40.32.0/24]}
controlPlane: {maxNodes: 3}
apiServerLB: {type: Public, restricted: true}
pools:
  - {name: web, subnetName: shop-general, maxNodes: 6}
  - {name: training, subnetName: shop-gpu, zones: ["2"], maxNodes: 2}`)
}

func TestAProblemPointsAtTheVariableOrPatchThatCausedIt(t *testing.T) {
	class, cluster := classExample(t)
	for _, tt := range []struct{ old, new, want string }{
		{"10.40.32.0/24", "10.41.32.0/24", "b:15:13: subnets[shop-gpu].cidrBlocks[0]: …outside the VNet"},
		{"[198.51.100.0/24]", "[198.51.100.0/42]", "b:17:17: …sources[0]"},
		{"[198.51.100.0/24]", "[${OFFICE}]", "b:17:17: …OFFICE is not set"},
		{"name: offices\n        value", "name: ofices\n        value", "b:16:9: …no variable…did you mean offices?"},
		{"range: 10.40.0.0/16", "range: 10.40.0.0/16\n          privat: true", "b:13:11: …did you mean private?"},
		{"range: 10.40.0.0/16", "range: 10.40.0.0/16\n          private: 'false'", `b:13:11: …must be of type "boolean"`},
		{"{class: worker, name: web", "{class: wroker, name: web", `b:20:12: …has no "wroker"`},
		{"overrides:", "overides:", "b:26:13: …did you mean overrides?"},
		{"priority: 200", "priority: 20", "a:47:17: …priority"},
		{"role: control-plane", "role: [", "a:47:17: …template: its result cannot be read"},
		{"{{ .network.range | quote }}", `{{ env "HOME" }}`, `a:47:17: …function \"env\" not defined`},
		{"{{ .network.range | quote }}", "{{ range 9000000000 }}{{ end }}", "a:47:17: …past a limit"},
		{"-{{ .tier }}", "-{{ .builtin.machineDeployment.name }}", "a:69:17: …makes up at random"},
		{"path: /spec/template/spec/networkSpec", "path: /spec/template/spec/networkSpec/subnets/0", "a:45:15: …not a place in the template"},
		{"{infrastructureCluster: true}", "{controlPlane: true}", "a:42:13: …does not select the AzureClusterTemplate"},
		{"v1beta1\n            kind: AzureClusterTemplate", "v1beta2\n            kind: AzureClusterTemplate",
			`a:40:13: …is not the apiVersion of the class's "AzureClusterTemplate"…write "infrastructure.cluster.x-k8s.io/v1beta1"`},
		{"AzureClusterTemplate\nmetadata: {name: standard}", "AzureClusterTemplate\nmetadata: {name: other}", `a:9:100: …"standard" is not in the input`},
	} {
		problems := refuse(t, env(), strings.Replace(class, tt.old, tt.new, 1), strings.Replace(cluster, tt.old, tt.new, 1))
		t.Run(tt.new, func(t *testing.T) { assertProblems(t, problems[:1], tt.want) })
	}
}

// oldClass is a v1beta1 class with patches, and its templates.
func oldClass(patches ...string) string {
	return object("ClusterClass", "c", `infrastructure: {ref: {kind: AzureClusterTemplate, name: t}}, `+
		`controlPlane: {ref: {kind: KubeadmControlPlaneTemplate, name: t}}, `+
		`workers: {machineDeployments: [{class: big-worker, failureDomain: "1", strategy: {rollingUpdate: {maxSurge: 3}}, `+
		`template: {metadata: {annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "9"}}, `+
		`infrastructure: {ref: {kind: AzureMachineTemplate, name: t}}}}]}, `+
		`variables: [{name: closed, schema: {openAPIV3Schema: {type: boolean, default: false}}}, `+
		`{name: ranges, schema: {openAPIV3Schema: {type: array, default: [10.7.0.0/16]}}}, {name: size}], `+
		"patches: ["+strings.Join(patches, ", ")+"]") +
		object("AzureClusterTemplate", "t", "template: {spec: {subscriptionID: "+subscription+", location: westeurope, "+
			"bastionSpec: {azureBastion: {}}}}") +
		object("AzureMachineTemplate", "t", "template: {spec: {}}") +
		"apiVersion: controlplane.cluster.x-k8s.io/v1beta1\nkind: KubeadmControlPlaneTemplate\nmetadata: {name: t}\nspec: {template: {spec: {}}}\n---\n"
}

func patchOf(kind, match, condition, operation string) string {
	operation = strings.Replace(operation, "path: ", "path: /spec/template/spec/", 1)
	return "{name: p, enabledIf: '" + condition + "', definitions: [{selector: {kind: " + kind + ", matchResources: {" + match +
		"}}, jsonPatches: [{" + operation + "}]}]}"
}

func clusterPatch(condition, operation string) string {
	return patchOf("AzureClusterTemplate", "infrastructureCluster: true", condition, operation)
}

func ofOldClass(variables string) string {
	return object("Cluster", "shop", "topology: {class: c, variables: ["+variables+"], "+
		"workers: {machineDeployments: [{class: big-worker, name: w}]}}")
}

func TestInlinePatches(t *testing.T) {
	const (
		bastion = "bastion: {type: azure}\n"
		pool    = `pools: [{name: w, zones: ["1"], maxNodes: 9, maxSurge: "3"}]`
	)
	internal := clusterPatch("{{ .closed }}", "op: replace, path: networkSpec/apiServerLB/type, value: Internal")
	for name, tt := range map[string]struct{ patch, variables, want string }{
		"off by default":    {internal, "", bastion + pool},
		"off by a YAML no":  {internal, "{name: closed, value: no}", bastion + pool},
		"on by a variable":  {internal, "{name: closed, value: true}", bastion + "apiServerLB: {type: Internal}\n" + pool},
		"a removal":         {clusterPatch("", "op: remove, path: bastionSpec"), "", pool},
		"part of a default": {clusterPatch("", "op: add, path: networkSpec/vnet/cidrBlocks/-, valueFrom: {variable: 'ranges[0]'}"), "", bastion + "vnet: {cidrBlocks: [10.7.0.0/16]}\n" + pool},
		"a built-in":        {clusterPatch("", "op: add, path: resourceGroup, valueFrom: {variable: builtin.cluster.name}"), "", bastion + "resourceGroup: shop\n" + pool},
		"the control plane": {patchOf("KubeadmControlPlaneTemplate", "controlPlane: true", "",
			"op: add, path: kubeadmConfigSpec/clusterConfiguration/controllerManager/extraArgs/configure-cloud-routes, value: 'true'"),
			"", bastion + "podNetwork: {mode: routed}\n" + pool},
		"another class of pool": {patchOf("AzureMachineTemplate", "machineDeploymentClass: {names: [small-*]}", "", "op: add, path: subnetName, value: x"), "", bastion + pool},
		"not about the network": {patchOf("AzureMachineTemplate", "machineDeploymentClass: {names: [big-*]}", "{{ fail `no` }}",
			"op: add, path: vmSize, valueFrom: {template: '{{ .size'}"), "{name: size, value: ${UNSET}}", bastion + pool},
		"an external patch that is off":  {"{name: x, enabledIf: '{{ .closed }}', external: {generateExtension: e}}", "", bastion + pool},
		"an external patch that is idle": {"{name: x, external: {validateExtension: e}}", "", bastion + pool},
	} {
		t.Run(name, func(t *testing.T) {
			assertValue(t, readCluster(t, env(), oldClass(tt.patch), ofOldClass(tt.variables)), shop+"readFrom: cluster-class\n"+tt.want)
		})
	}
}

func TestAPatchSelectsOnlyTemplatesOfItsAPIVersion(t *testing.T) {
	const group = "apiVersion: infrastructure.cluster.x-k8s.io/"
	patch := patchOf("AzureMachineTemplate, "+group+"v1alpha4", "controlPlane: true, machineDeploymentClass: {names: ['*']}", "",
		"op: add, path: subnetName, value: old")
	class := strings.NewReplacer(
		"controlPlane: {ref:", "controlPlane: {machineInfrastructure: {ref: {kind: AzureMachineTemplate, name: t, "+group+"v1alpha4}}, ref:",
		"infrastructure: {ref: {kind: AzureMachineTemplate,", "infrastructure: {ref: {kind: AzureMachineTemplate, "+group+"v1beta1,",
	).Replace(oldClass(patch))
	got := readCluster(t, env(), class, ofOldClass(""))
	if got.ControlPlane.SubnetName != "old" || got.Pools[0].SubnetName != "" {
		t.Errorf("the control plane is in %q and the pool in %q", got.ControlPlane.SubnetName, got.Pools[0].SubnetName)
	}
}

func TestAnExternalPatchIsRejectedByName(t *testing.T) {
	class := oldClass("{name: lockdown, external: {generateExtension: e}}")
	assertProblems(t, refuse(t, env(), class, ofOldClass("")), `a:4:…the patch "lockdown" is made by a service`)
	readCluster(t, env(), class,
		strings.Replace(ofOldClass(""), "metadata: {", "metadata: {annotations: {underlay/skip-patches: 'dns, lockdown'}, ", 1))
}

func TestAClusterThatWasReadBackNeedsNoClass(t *testing.T) {
	pool := strings.Replace(object("MachineDeployment", "shop-web-x7k2p", "clusterName: shop"),
		"metadata: {", "metadata: {labels: {topology.cluster.x-k8s.io/deployment-name: web}, ", 1)
	core := object("Cluster", "shop", "topology: {class: c}, infrastructureRef: {kind: AzureCluster, name: shop}")
	assertValue(t, readCluster(t, env(), core+network("")+pool), shop+"pools: [{name: web}]")
}

// aksClass is a class whose templates are of the kinds that start with prefix, and a Cluster with one pool.
func aksClass(prefix, controlPlane, pool, patches string) string {
	ref := func(kind string) string { return "{ref: {kind: " + prefix + kind + "Template, name: t}}" }
	return object("ClusterClass", "c", "infrastructure: "+ref("Cluster")+", controlPlane: "+ref("ControlPlane")+
		", workers: {machinePools: [{class: w, template: {infrastructure: "+ref("MachinePool")+"}}]}, patches: ["+patches+"]") +
		object(prefix+"ClusterTemplate", "t", "template: {spec: {}}") +
		object(prefix+"ControlPlaneTemplate", "t", "template: {spec: {"+controlPlane+"}}") +
		object(prefix+"MachinePoolTemplate", "t", "template: {spec: {"+pool+"}}") +
		object("Cluster", "shop", "topology: {class: c, workers: {machinePools: [{class: w, name: web, replicas: 4}]}}")
}

func TestClassesOfAKSClusters(t *testing.T) {
	const common = "type: aks\negress: {type: load-balancer}\n"
	private := patchOf("AzureManagedControlPlaneTemplate", "controlPlane: true", "",
		"op: add, path: apiServerAccessProfile/enablePrivateCluster, value: true")
	assertValue(t, readCluster(t, placement, aksClass("AzureManaged", "", "name: pool0", private)), shop+common+
		"readFrom: cluster-class\npodNetwork: {mode: flat}\naks: {privateCluster: true}\npools: [{name: pool0, maxNodes: 4}]")

	// The generated name goes only where the network does not depend on it.
	agentPool := patchOf("AzureASOManagedMachinePoolTemplate", "machinePoolClass: {names: [w]}", "",
		`op: add, path: resources, valueFrom: {template: '[{kind: ManagedClustersAgentPool, `+
			`metadata: {name: "{{ .builtin.machinePool.name }}"}, spec: {azureName: {{ .builtin.machinePool.topologyName }} }}]'}`)
	managed := "resources: [{kind: ManagedCluster, metadata: {name: m}, spec: {owner: {name: apps}}}]"
	assertValue(t, readCluster(t, placement, aksClass("AzureASOManaged", managed, "", agentPool)), shop+common+
		"readFrom: aso\nresourceGroup: apps\npodNetwork: {mode: overlay}\npools: [{name: web, maxNodes: 4}]")
}
