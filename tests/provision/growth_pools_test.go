package provision

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/outputs"
	"github.com/underlay/underlay/shared/plan/reach"
	"github.com/underlay/underlay/tests/rig"
)

func growingPool(fields string, nodes int) string {
	return fmt.Sprintf("{kind: Pool, name: gpu, grow: true, maxNodes: %d, %s}", nodes, fields)
}

// shares describes each of a pool's scale sets in a line: its name, its nodes and the sizes of its subnets.
func shares(answer events.ResultData) (lines []string) {
	for _, set := range answer.PoolNetwork.ScaleSets {
		line := fmt.Sprintf("%s %d /%d", set.Name, *set.MaxNodes, set.Subnet.CIDRBlocks[0].Bits())
		if set.PodSubnet != nil {
			line += fmt.Sprintf(" /%d", set.PodSubnet.CIDRBlocks[0].Bits())
		}
		lines = append(lines, line)
	}
	return lines
}

func TestAPoolGrowsFromTwentyNodesToAThousand(t *testing.T) {
	const aks = "type: aks\naks: {principalID: 00000000-0000-0000-0000-0000000000aa}\n"
	for name, c := range map[string]struct {
		cluster, pool string
		want          []string
	}{
		"self-managed":     {"", "dedicated: true", []string{"gpu 26 /27", "gpu-part2 974 /22"}},
		"a shared subnet":  {"", "", []string{"gpu 404 /23", "gpu-part2 596 /22"}},
		"flat pods":        {"podNetwork: {mode: flat}", "dedicated: true", []string{"gpu 31 /22", "gpu-part2 969 /17"}},
		"AKS with overlay": {aks, "dedicated: true", []string{"gpu 26 /27", "gpup2 974 /22"}},
		"AKS with pod subnets": {aks + "podNetwork: {mode: subnet}", "dedicated: true",
			[]string{"gpu 26 /27 /20", "gpup2 510 /22 /16", "gpup3 464 /23 /16"}},
		"zones": {"", "dedicated: true, zones: [1, 2]",
			[]string{"gpu-1 10 /28", "gpu-2 10 /28", "gpu-1-part2 490 /23", "gpu-2-part2 490 /23"}},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
				before := contents(r)
				r.Apply(smallVNet("grow: true") + c.cluster)
				first := r.Apply(growingPool(c.pool, 20)).PoolNetwork.ScaleSets[0].Subnet
				r.Must(r.Azure.AddNIC(rig.ID("shop", "networkInterfaces/node"), first.ID))
				inUse := contents(r)[first.ID]
				r.Reject(strings.Replace(growingPool(c.pool, 1000), "grow: true", "grow: false", 1), "set grow: true on the pool")

				// Several new subnets share a write of the VNet, after the one that gives it their range.
				r.Azure.ResetCalls()
				planned := r.Planned(r.YAML(growingPool(c.pool, 1000))...)
				answer := r.Apply(growingPool(c.pool, 1000))
				equal(t, "writes, against the preview", sorted(r.Writes()), sorted(planned))
				equal(t, "what is broken", findings(t, r, "shop", reach.Broken), nil)
				equal(t, "scale sets", shares(answer), c.want)
				for _, set := range answer.PoolNetwork.ScaleSets {
					if set.Zone == first.Zone {
						equal(t, "the attachments of "+set.Name,
							[]string{set.Subnet.SecurityGroupID, set.Subnet.RouteTableID, set.Subnet.NATGatewayID},
							[]string{first.SecurityGroupID, first.RouteTableID, first.NATGatewayID})
					}
				}
				equal(t, "the first subnet", contents(r)[first.ID], inUse)

				r.Azure.ResetCalls()
				fixed := strings.Replace(growingPool(c.pool, 1000), "grow: true", "grow: false", 1)
				equal(t, "scale sets without grow", shares(r.Apply(fixed)), c.want)
				equal(t, "scale sets of a smaller pool", len(shares(r.Apply(growingPool(c.pool, 20)))), len(c.want))
				equal(t, "writes", r.Writes(), nil)
				r.Must(r.Azure.Delete(rig.ID("shop", "networkInterfaces/node")))
				tearDown(t, r, before, "shop")
			})
		})
	}
}

func TestAPoolThatRisesInSmallStepsGetsFewScaleSetsAndNoneShrinks(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		r.Apply(smallVNet("grow: true"))
		had := map[string]int{}
		for nodes := 20; nodes <= 1000; nodes += 35 {
			total := 0
			for _, set := range r.Apply(growingPool("dedicated: true", nodes)).PoolNetwork.ScaleSets {
				if *set.MaxNodes < had[set.Name] {
					t.Errorf("at %d nodes, %s goes from %d to %d", nodes, set.Name, had[set.Name], *set.MaxNodes)
				}
				had[set.Name], total = *set.MaxNodes, total+*set.MaxNodes
			}
			equal(t, "nodes in all", total, nodes)
		}
		equal(t, "scale sets", len(had), 6)
		r.Reject(growingPool("dedicated: true", 100_000), "the pool would need too many scale sets")
	})
}

func TestAGrownSelfManagedPoolHasOutputsForEachScaleSet(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		r.Apply(smallVNet("grow: true"))
		r.Apply(growingPool("dedicated: true", 20))
		r.Apply(growingPool("dedicated: true", 1000))
		contains(t, output(t, r, outputs.Query{Format: "azure-json", Pool: "gpu", ScaleSet: "gpu-part2"}),
			`"subnetName": "shop-gpu-part2"`, `"primaryScaleSetName": "gpu-part2"`)
		contains(t, strings.Join(strings.Fields(output(t, r, outputs.Query{Format: "tfvars"})), " "),
			"max_nodes = 26", "max_nodes = 974", `vnet_cidr_blocks = ["10.1.0.0/22", "10.1.4.0/22"]`)
		contains(t, output(t, r, outputs.Query{Format: "capz"}), `"name": "shop-gpu-part2"`, `"10.1.4.0/22"`)
		c, err := r.Engine.Inspector.Cluster(t.Context(), "shop")
		r.Must(err)
		for _, format := range []string{"azure-json", "capi"} {
			_, err = outputs.Render(c.Outputs(), outputs.Query{Format: format, Pool: "gpu"})
			contains(t, fmt.Sprint(err), "pool gpu has grown", "scale sets: gpu, gpu-part2")
		}

		// Each MachinePool has only its share, which must not be read as the size of the pool.
		m := bareManifest("shop").withOutput(t, r, "AzureCluster", "capz", "")
		for name, share := range map[string]string{"gpu": "26", "gpu-part2": "974"} {
			patch := output(t, r, outputs.Query{Format: "capi", Pool: "gpu", ScaleSet: name})
			contains(t, patch, `"cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": "`+share+`"`)
			m = append(m, manifest{rig.Parse(`{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachinePool, metadata: {name: ` + name + `},
 spec: {clusterName: shop, template: {spec: {infrastructureRef: {kind: AzureMachinePool, name: ` + name + `}}}}}`)}.
				patchedAt(r, "MachinePool", []byte(patch))[0],
				rig.Parse(`{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachinePool, metadata: {name: `+name+`},
 spec: {template: {networkInterfaces: [{subnetName: shop-`+name+`}]}}}`))
		}
		was := output(t, r, outputs.Query{})
		m.writesNothing(t, r)
		equal(t, "the outputs after the patched manifest", output(t, r, outputs.Query{}), was)
	})
}

// fakeAz logs each change. Its cluster has AKS's default pod range, two outbound addresses, and the node pools gpu, with
// a minimum of 5, and gpup3.
const fakeAz = `#!/bin/sh
case "$*" in
*"nodepool list"*"name=='gpu'"*) echo 5 ;;
*"nodepool list"*"name=='gpup3'"*) echo 0 ;;
*"nodepool list"*) ;;
"aks show"*managedOutboundIPs.count*) echo 2 ;;
"aks show"*) echo 10.244.0.0/16 ;;
*) echo "$*" >> "$CALLS" ;;
esac
`

// runScript runs a script with fakeAz as az, and returns what it printed and then its calls, without the flags that
// name the cluster.
func runScript(t *testing.T, script string) []string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "az"), []byte(fakeAz), 0o700); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.Env = []string{"PATH=" + dir, "CALLS=" + filepath.Join(dir, "calls")}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s\n%s", err, out, script)
	}
	calls, err := os.ReadFile(filepath.Join(dir, "calls"))
	if err != nil {
		t.Fatal(err)
	}
	noise := regexp.MustCompile(`--(subscription|resource-group|cluster-name) \S+ |/subscriptions/\S+/`)
	return strings.Split(strings.TrimSpace(noise.ReplaceAllString(string(out)+string(calls), "")), "\n")
}

func TestTheOutputsOfAGrownAKSPoolUpdateTheClusterFirst(t *testing.T) {
	var script string
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		r.Apply(smallVNet("grow: true") + "type: aks")
		r.Apply(growingPool("dedicated: true", 20))
		answer := r.Apply(growingPool("dedicated: true", 1000))
		contains(t, answer.Warnings.Error(),
			"`az aks update --subscription "+rig.Subscription+" --resource-group shop --name shop`")
		sets := answer.PoolNetwork.ScaleSets
		equal(t, "which need the update", []bool{sets[0].NeedsAKSUpdate, sets[1].NeedsAKSUpdate}, []bool{false, true})

		contains(t, output(t, r, outputs.Query{Format: "aks"}), "--pod-cidr 100.64.0.0/11")
		contains(t, output(t, r, outputs.Query{Format: "aks", Pool: "gpu"}), "--max-count 26 ", "--max-count 974 ")
		contains(t, output(t, r, outputs.Query{Format: "tfvars"}), "needs_aks_update = true")
		contains(t, output(t, r, outputs.Query{Format: "capz", Pool: "gpu", ScaleSet: "gpup2"}),
			`"subnetName": "shop-gpu-part2"`, `"maxSize": 974`)
		contains(t, output(t, r, outputs.Query{Format: "aso", Pool: "gpu", ScaleSet: "gpu"}), "/spec/maxCount", `"value": 26`)
		script = output(t, r, outputs.Query{Format: "aks-script", Pool: "gpu"})

		r.Apply(growingPool("dedicated: true", 20))
		equal(t, "lines for a pool that is small again", strings.Count(output(t, r, outputs.Query{Format: "aks", Pool: "gpu"}), "\n"), 1)
	})
	equal(t, "the calls", runScript(t, script), []string{
		"the pools are sized for the pod range 100.64.0.0/11; to widen the cluster's: az aks update --name shop --pod-cidr 100.64.0.0/11",
		"aks update --name shop --yes",
		"aks nodepool update --name gpu --update-cluster-autoscaler --min-count 5 --max-count 26",
		"aks nodepool add --name gpup2 --vnet-subnet-id shop-gpu-part2 --max-pods 250 " +
			"--enable-cluster-autoscaler --min-count 0 --max-count 974 --mode User --max-surge 1",
	})
}

func TestTheAKSScriptFollowsAPoolUpAndDown(t *testing.T) {
	scripts := map[int]string{}
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		r.Apply("{type: aks, podNetwork: {cidrBlocks: [10.244.0.0/16]}, egress: {type: load-balancer, portsPerNode: 1024}}")
		for _, nodes := range []int{20, 50, 200, 4} {
			r.Apply(growingPool("dedicated: true", nodes))
			scripts[nodes] = output(t, r, outputs.Query{Format: "aks-script", Pool: "gpu"})
		}
	})
	equal(t, "the first call for 200 nodes", runScript(t, scripts[200])[0],
		"aks update --name shop --load-balancer-managed-outbound-ip-count 4 --load-balancer-outbound-ports 1024")
	equal(t, "the calls for 4 nodes", runScript(t, scripts[4]), []string{
		"gpup3 is to have no nodes: delete that node pool, or scale it to 0",
		"aks nodepool update --name gpu --update-cluster-autoscaler --min-count 4 --max-count 4",
	})
}

func TestAPoolThatFailedToGrowGoesBackToItsOldSize(t *testing.T) {
	for name, c := range map[string]struct {
		refused   string
		byCluster bool
	}{
		"the VNet":                            {"/shop-vnet", false},
		"the subnet":                          {"/shop-gpu-part2", false},
		"the hub's half":                      {"/hub-To-shop-vnet", false},
		"the VNet, for the cluster's request": {"/shop-vnet", true},
		"the half, for the cluster's request": {"/hub-To-shop-vnet", true},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
				cluster := smallVNet("grow: true, " + peeredWith(seedHub(r)))
				r.Apply(cluster)
				r.Apply(growingPool("dedicated: true", 20))
				had := subnets(r)
				deny(r, c.refused)
				if c.byCluster {
					fails(t, r, cluster+"pools: [{name: gpu, dedicated: true, grow: true, maxNodes: 1000}]")
				} else {
					fails(t, r, growingPool("dedicated: true", 1000))
				}
				equal(t, "scale sets", shares(build(t, r, r.YAML(growingPool("dedicated: true", 20)))), []string{"gpu 20 /27"})
				equal(t, "subnets", subnets(r), had)
			})
		})
	}
}
