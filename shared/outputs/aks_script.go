package outputs

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/underlay/underlay/shared/plan"
	"github.com/underlay/underlay/shared/shell"
)

// FormatAKSScript is a shell script that gives a running AKS cluster its pools' scale sets, and each its share.
const FormatAKSScript = "aks-script"

func writeAKSScript(v *view, pool *plan.PoolLayout, _ Query) ([]byte, error) {
	pools := v.Pools
	if pool != nil {
		pools = []plan.PoolLayout{*pool}
	}
	var script bytes.Buffer
	script.WriteString("#!/bin/sh\n# Adds the node pools that the cluster lacks. It can be run again.\nset -eu\n")
	if slices.ContainsFunc(pools, func(p plan.PoolLayout) bool { return slices.ContainsFunc(p.ScaleSets, v.needsAKSUpdate) }) {
		script.WriteString("\n# The VNet has grown, and AKS uses a new range only after an update.\n")
		fmt.Fprintf(&script, "az aks update %s --yes\n", v.clusterFlags("name"))
	}
	if slices.ContainsFunc(pools, func(p plan.PoolLayout) bool { return p.Grows }) {
		v.writePodRangeCheck(&script)
		v.writeOutboundAddresses(&script)
	}
	for _, p := range pools {
		for _, set := range p.ScaleSets {
			v.writeNodePool(&script, p, set)
		}
	}
	return script.Bytes(), nil
}

// writePodRangeCheck says how to widen an overlay's pod range, which limits the number of nodes. It leaves that to the
// user, as the cluster may have been given another range on purpose.
func (v *view) writePodRangeCheck(script *bytes.Buffer) {
	pods := first(v.PodNetwork.CIDRBlocks)
	if _, mode := v.networkPlugin(); mode != "overlay" || !pods.IsValid() {
		return
	}
	cluster := v.clusterFlags("name")
	advice := fmt.Sprintf("the pools are sized for the pod range %s; to widen the cluster's: az aks update %s --pod-cidr %[1]s",
		pods, cluster)
	fmt.Fprintf(script, "\npods=$(az aks show %s --query networkProfile.podCidr --output tsv)\n", cluster)
	fmt.Fprintf(script, "[ \"$pods\" = %s ] || echo %s >&2\n", pods, shell.Quote(advice))
}

// writeOutboundAddresses gives AKS's balancer the addresses for portsPerNode, as AKS refuses more nodes than it has
// ports for. It takes none away, and leaves alone a balancer with the user's own addresses, which has no count.
func (v *view) writeOutboundAddresses(script *bytes.Buffer) {
	needed := v.Egress.AKSAddresses
	if needed == 0 {
		return
	}
	update := v.clusterFlags("name")
	update.addOutboundPorts(v.Egress)
	fmt.Fprintf(script, "\naddresses=$(az aks show %s --query %s --output tsv)\n",
		v.clusterFlags("name"), "networkProfile.loadBalancerProfile.managedOutboundIPs.count")
	fmt.Fprintf(script, "[ \"${addresses:-%d}\" -ge %[1]d ] || az aks update %s\n", needed, update)
}

// writeNodePool adds a scale set if AKS lacks it, and otherwise holds it to its share. The query gives nothing for a
// node pool that is missing, null for one that has no autoscaler, and otherwise the minimum.
func (v *view) writeNodePool(script *bytes.Buffer, pool plan.PoolLayout, set plan.ScaleSet) {
	list := v.clusterFlags("cluster-name")
	list.add("query", fmt.Sprintf("[?name=='%s'].to_string(minCount)", set.Name))
	list.add("output", "tsv")
	fmt.Fprintf(script, "\nminimum=$(az aks nodepool list %s)\ncase $minimum in\n", list)
	if isEmpty(set) {
		fmt.Fprintf(script, "'') ;;\n*) echo %s >&2 ;;\nesac\n",
			shell.Quote(set.Name+" is to have no nodes: delete that node pool, or scale it to 0"))
		return
	}
	fmt.Fprintf(script, "'') az aks nodepool add %s ;;\n", v.addFlags(pool, set))
	if limit := limitOf(pool, set); limit != nil {
		update := v.clusterFlags("cluster-name")
		update.add("name", set.Name)
		update.addIf(true, "update-cluster-autoscaler")
		fmt.Fprintf(script, "null) echo %s >&2 ;;\n",
			shell.Quote(fmt.Sprintf("%s has no autoscaler: scale it to no more than %d nodes", set.Name, *limit)))
		// az refuses a minimum above the maximum.
		fmt.Fprintf(script, "*) az aks nodepool update %s --min-count $((minimum < %d ? minimum : %[2]d)) --max-count %[2]d ;;\n",
			update, *limit)
	}
	script.WriteString("esac\n")
}
