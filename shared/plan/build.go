package plan

import (
	"slices"

	"github.com/underlay/underlay/shared/spec"
)

// Build plans a cluster's network. The error is spec.Problems, with every reason to refuse the request, or a
// *MissingInputs. The caller then adds what is missing to in.Snapshot and calls again.
//
// Only what is new or changed since in.Previous is checked against the snapshot, so an unchanged
// request reads nothing and gives the same plan. The plan may share memory with in, which is never changed.
func Build(in Input) (Plan, error) {
	next, problems, err := applyRules(in)
	if err == nil && in.InForce != nil {
		next, problems, err = limitToPool(in, next, problems)
	}
	switch {
	case err != nil:
		return Plan{}, err
	case len(problems) > 0:
		return Plan{}, problems
	}
	if unread := reserveDeclarations(in, &next); len(unread) > 0 {
		return Plan{}, &MissingInputs{Scopes: unread}
	}
	return next, nil
}

// applyRules returns the plan that today's rules make of a request, and the reasons to refuse it.
func applyRules(in Input) (Plan, spec.Problems, error) {
	d, err := newDraft(in)
	if err != nil {
		return Plan{}, nil, err
	}
	// Each rule goes on past a problem and past what is still unread, which counts as absent.
	// So one pass finds every problem, or everything that can be read at once.
	resolveGroup(d, "resourceGroup", d.group())
	net := declareNetwork(d)
	findFirewall(d, net)
	places := choosePlacement(d, net)
	pools := placePools(d, net)

	peers, hubs := findPeers(d, net), findHub(d, net)
	addressVNet(d, net, slices.Concat(peers, hubs))
	pods, services := kubernetesRanges(d, net, slices.Concat(peers, hubs))
	checkPodCapacity(d, pods, pools)
	kubernetes := slices.Concat(pods.CIDRBlocks, services)
	if unplaced := addressSubnets(d, net, kubernetes); len(unplaced) > 0 {
		net.outgrown = true // so the peers are now read, if they were not
		peers, hubs = findPeers(d, net), findHub(d, net)
		growVNet(d, net, unplaced, slices.Concat(peers, hubs), kubernetes)
	}
	reserveRanges(d, net)
	reserveKubernetesRanges(d, net.vnet, pods, services)
	planPeerings(d, net, peers)
	hubConnection := planHubConnection(d, net, hubs, peers)
	planDDoS(d, net.vnet)
	flowLog := planFlowLog(d, net.vnet)
	checkVNetMayGrow(d, net)
	checkGrownSubnets(d, net)
	awaitPeers(d, net, pools)
	checkServiceSubnets(d, net)
	checkCapacity(d, net, pools)
	checkRealUsage(d, net, pools)

	countMachines(d, net, places, pools)
	egress := planEgress(d, net, places)
	api := planAPI(d, net, places)
	planPrivateDNS(d, net, api)
	egress.Sources = egressSources(d, net, egress, api)
	planRouteTables(d, net, pods, pools)
	guarded := planSecurityGroups(d, net, accessRules(d, net, places, api, pods, egress.Sources))
	bastion := planBastion(d, net, places)
	markReplaceable(d, net, api)
	checkServiceTraffic(d, net)
	planPrivateEndpoints(d, net)
	aks, aksAPI := planAKS(d, net, pools)
	grants := planGrants(d, net, places, aks.PrincipalID, aksAPI)

	oneWay := checkAKSStays(d, net, aksAPI)
	checkEdgeZone(d, pools)
	if !in.removesPool() {
		checkSubscriptions(d)
	}
	checkJoinsInOneSubscription(d, net)
	checkPublicAddresses(d)
	if in.InForce == nil {
		checkRequiredTags(d)
	}
	readLedgersOfNewReservations(d)
	if missing := d.snapshot.missingInputs(); missing != nil {
		return Plan{}, nil, missing
	}

	layout := d.layout()
	layout.VNet, layout.Subnets, layout.Peers = net.vnet.Key, net.uses(), peerIDs(peers)
	layout.Pools = poolLayouts(pools, grants, append(guarded, egress.NodeLB, hubConnection.Key))
	layout.GrownRanges, layout.HubConnection, layout.FlowLog = net.grown, hubConnection.ID, flowLog
	layout.PodNetwork, layout.ServiceRanges = pods, services
	layout.ControlPlane, layout.ServiceSubnet = keysOf(places.controlPlane), places.services.Key
	layout.NodeSecurityGroup, layout.NodeRouteTable = net.primary.Subnet.SecurityGroup, net.primary.Subnet.RouteTable
	layout.API, layout.Egress, layout.Bastion, layout.AKS = api, egress, bastion, aks
	layout.AKSAPI, layout.OneWay.AKS = aksAPI, oneWay
	next := Plan{Layout: layout, Pieces: inOrder(d.graph.pieces), Warnings: d.sortedWarnings(), paths: d.graph.paths()}
	return next, d.problems, nil
}

// removesPool reports whether the request is a pool's removal. A cluster's own request can drop a pool too.
func (in Input) removesPool() bool {
	return in.InForce != nil && len(in.Request.Pools) < len(in.InForce.Pools)
}

// checkSubscriptions keeps a request from changing anything in a subscription that is no longer allowed.
// New resources were checked as they were resolved, and a pool can always be removed.
func checkSubscriptions(d *draft) {
	for _, p := range d.graph.pieces {
		if isAllowedApart(p.Kind) || d.policy.AllowsSubscription(p.ID.Subscription()) {
			continue
		}
		if earlier := d.previous.piece(p.ID); earlier != nil && !sameJSON(earlier.Resource, p.Resource) {
			d.refuseSubscription("subscriptionID", p.ID.Subscription())
		}
	}
}

// readLedgersOfNewReservations asks for every ledger that the plan adds to, as the caller writes on the version read.
func readLedgersOfNewReservations(d *draft) {
	for _, p := range d.graph.pieces {
		for _, reservation := range p.Reservations {
			if !d.previous.reservations[reservation] {
				d.snapshot.ledger(reservation.Scope)
			}
		}
	}
}
