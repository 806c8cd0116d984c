package capi

import (
	"slices"
	"strconv"

	"github.com/underlay/underlay/shared/input/document"
	"github.com/underlay/underlay/shared/spec"
)

const (
	autoscalerMaxSize = coreGroup + "/cluster-api-autoscaler-node-group-max-size"
	defaultSubnet     = "these machines take the default subnet"
)

// machines is a pool or a control plane, as far as the network cares.
type machines struct {
	// source is the pool's or the control plane's object, which may be missing.
	source object
	// infrastructure is a pool's Azure object. agentPool is what it says in the form of an ASO agent pool's spec.
	infrastructure              object
	agentPool                   document.View
	podSubnetName, splitByZone  document.Node
	pos                         document.Position
	cluster, name               document.Node
	subnetName, zones           document.Node
	maxNodes, maxPods, maxSurge document.Node
}

// tree returns the machines as a native pool or controlPlane.
func (m machines) tree() document.Node {
	return m.pos.Mapping(m.name.As("name"), m.subnetName.As("subnetName"), m.zones.As("zones"),
		m.maxNodes.As("maxNodes"), m.maxPods.As("maxPods"), m.maxSurge.As("maxSurge"),
		m.podSubnetName.As("podSubnetName"), m.splitByZone.As("splitByZone"))
}

var machineKinds = []string{kindMachineTemplate, kindAzureMachinePool, kindManagedPool, kindASOPool}

// pool reads a MachineDeployment or a MachinePool. It reports false for another provider's.
func (c catalog) pool(o object) (machines, bool) {
	template := o.Get("spec", "template", "spec")
	ref := template.Get("infrastructureRef")
	if kind := ref.Get("kind"); kind.ReadString() != "" && !slices.Contains(machineKinds, kind.Text) {
		// A pool that was skipped for a slip would be pruned.
		if !rejectMisspeltKind(kind, machineKinds) {
			kind.Warn(spec.WarnSkippedInput,
				"the pool is skipped, as "+document.Quote(kind.Text)+" is not a kind of Azure machine", "")
		}
		return machines{}, false
	}
	infrastructure := c.followOrWarn(o, ref, defaultSubnet)
	label, zone := o.Get("metadata", "labels", clusterNameLabel), template.Get("failureDomain")
	m := machines{
		source: o, infrastructure: infrastructure, agentPool: c.none.View,
		pos:     o.Pos,
		cluster: o.Get("spec", "clusterName").Or(template.Get("clusterName")).Or(label).Node,
		zones:   o.Get("spec", "failureDomains").OrAbsent().Or(zone.Pos.List(zone.Node)),
	}
	m.name = c.poolName(o, m.cluster.Text)
	m.maxSurge = surge(o).Or(surge(infrastructure))
	m.maxNodes = document.LargestCount(o.Get("spec", "replicas"), o.Get("metadata", "annotations", autoscalerMaxSize),
		infrastructure.Get("spec", "scaling", "maxSize"))
	switch infrastructure.kind {
	case kindManagedPool:
		m.readAKSPool(infrastructure.Get("spec"))
	case kindASOPool:
		m.readASOPool(infrastructure)
	case kindAzureMachinePool:
		infrastructure.Get("spec").Skip("template", "strategy")
		m.readInterfaces(infrastructure.Get("spec", "template"))
	default:
		m.readMachineTemplate(infrastructure)
	}
	return m, true
}

func (c cluster) controlPlaneMachines() machines {
	o := c.controlPlane
	if !o.found() || c.hasNoControlPlane() {
		return machines{pos: c.azure.Pos}
	}
	m := machines{source: o, pos: o.Pos, maxNodes: document.LargestCount(o.Get("spec", "replicas")), maxSurge: surge(o)}
	template := o.Get("spec", "machineTemplate")
	// Each version and kind of control plane keeps the reference in one of these places.
	ref := template.Get("infrastructureRef").Or(template.Get("spec", "infrastructureRef")).
		Or(o.Get("spec", "infrastructureRef"))
	m.readMachineTemplate(c.followOrWarn(o, ref, defaultSubnet))
	return m
}

// surge looks where each kind and version keeps maxSurge.
func surge(o object) document.Node {
	for _, strategy := range [][]string{{"strategy"}, {"rolloutStrategy"}, {"rollout", "strategy"}} {
		if v := o.Get("spec").Get(strategy...).Get("rollingUpdate", "maxSurge"); !v.Empty() {
			return v.Node
		}
	}
	return document.Node{}
}

func (m *machines) readMachineTemplate(o object) {
	o.Get("spec").Skip("template")
	o.Get("spec", "template").Skip("metadata", "spec")
	m.readInterfaces(o.Get("spec", "template", "spec"))
}

// readInterfaces reads where a machine's first interface is, and how many addresses the machine takes there.
func (m *machines) readInterfaces(machine document.View) {
	// The last three are the machine's own, and CAPZ applies them.
	machine.Skip("subnetName", "networkInterfaces", "acceleratedNetworking", "allocatePublicIP", "sshPublicKey")
	m.subnetName = machine.Copy("subnetName")
	interfaces := machine.Get("networkInterfaces").Items()
	if len(interfaces) == 0 {
		return
	}
	primary := interfaces[0].Get("subnetName")
	if !m.subnetName.Empty() && m.subnetName.Text != primary.Text {
		machine.Get("subnetName").Fail(spec.CodeConflictingFields, "cannot be set together with networkInterfaces",
			"name the subnet in the first interface")
	}
	m.subnetName = primary.Node
	addresses := 0
	var spare document.View // the field that asks for addresses for pods, if one does
	for _, nic := range interfaces {
		nic.Only("subnetName", "privateIPConfigs", "acceleratedNetworking")
		configs := nic.Get("privateIPConfigs")
		if nic.Get("subnetName").ReadString() != primary.ReadString() {
			nic.Warn(spec.WarnInputApproximated, "addresses in a second subnet are not counted towards its capacity",
				"leave room for them")
			continue
		}
		addresses += max(1, configs.ReadInt())
		if configs.ReadInt() > 1 {
			spare = configs
		}
	}
	// One of the addresses is the machine's own.
	m.maxPods = spare.WithText(strconv.Itoa(addresses - 1))
}

func (m *machines) readAKSPool(pool document.View) {
	// AKS gives the nodes their public addresses itself.
	pool.Skip("subnetName", "availabilityZones", "maxPods", "scaling", "enableNodePublicIP", "nodePublicIPPrefixID")
	m.agentPool = readPatches(pool.Get("asoManagedClustersAgentPoolPatches"), "podSubnetReference", "podIPAllocationMode")
	m.agentPool.Get("podSubnetReference").Only("armId")
	m.podSubnetName = subnetNameIn(m.agentPool.Get("podSubnetReference", "armId"))
	m.name = pool.Get("name").Node.Or(m.name)
	m.subnetName = pool.Copy("subnetName")
	m.zones = pool.Get("availabilityZones").OrAbsent().Or(m.zones)
	m.maxPods = pool.Copy("maxPods")
}
