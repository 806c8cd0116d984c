package lifecycle

import (
	"math"
	"testing"
	"time"

	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/local/armsim"
	"github.com/underlay/underlay/tests/rig"
)

const ownDNS = "vnet: {dnsServers: [10.1.0.4]}\n"

func withNodeSubnet(fields string) string {
	return "subnets: [{role: control-plane}, {role: node, " + fields + "}]\n"
}

// leaveFailed has a number of writes to a resource end in an error, which leaves it in the state Failed.
func (s *site) leaveFailed(name, code string, times int) {
	s.Azure.Fail(armsim.Fault{Method: "PUT", IDSuffix: "/" + name, Code: code, InResult: true, Times: times})
}

// failsPromptly sends a request, which must have its final answer long before a piece would be called stuck.
func (s *site) failsPromptly(text string) events.Result {
	s.t.Helper()
	sent := time.Now()
	answer := s.ask(s.request(text), events.TypeRunFailed)
	if took := time.Since(sent); took > 2*time.Minute || !answer.Data.Final {
		s.t.Errorf("the answer came after %s, with final: %t", took, answer.Data.Final)
	}
	return answer
}

// Azure refuses a write of a VNet while anything that is attached to one of its subnets is in the state Failed.
func TestAVNetFailsPromptlyWithAnAttachmentThatHasFailed(t *testing.T) {
	for name, c := range map[string]struct{ change, replace string }{
		"shop-node-natgw": {"egress: {natGateway: {idleTimeoutMinutes: 9}}", "egress: {natGateway: {name: other}}"},
		"shop-node-nsg": {
			withNodeSubnet("securityGroup: {rules: [" + allowWeb + "]}"), withNodeSubnet("securityGroup: {name: other}"),
		},
		"shop-node-routetable": {
			withNodeSubnet("routeTable: {routes: [{name: drop, addressPrefix: 172.20.0.0/16, nextHopType: None}]}"),
			withNodeSubnet("routeTable: {name: other}"),
		},
	} {
		failed := func(t *testing.T, o rig.Options, then func(s *site)) {
			run(t, o, func(s *site) {
				s.Apply(shop)
				s.leaveFailed(name, "RequestDisallowedByPolicy", math.MaxInt)
				answer := s.failsPromptly(shop + ownDNS + c.change)
				equal(s, "the first cause", answer.Data.Pieces[0].Code, "RequestDisallowedByPolicy")
				s.says(answer, name+" is in the state Failed")
				then(s)
			})
		}
		t.Run(name+", then retried", func(t *testing.T) {
			failed(t, rig.Awkward(), func(s *site) {
				s.Azure.ClearFaults()
				s.Succeed(s.retry()...)
				equal(s, "drift", len(s.drift(false).Drifted), 0)
			})
		})
		t.Run(name+", then replaced", func(t *testing.T) {
			failed(t, rig.Options{}, func(s *site) {
				s.says(s.failsPromptly(shop+ownDNS+c.replace), name+" is in the state Failed", "leaves the VNet as it is")
				s.Apply(shop + c.replace)
				s.Apply(shop + ownDNS + c.replace)
			})
		})
	}
}

func TestAPoolThatGrowsItsVNetIsToldOfAnAttachmentThatFailedEarlier(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		const cluster = shop + "vnet: {prefixLength: 22, grow: true}\n"
		s.Apply(cluster)
		s.leaveFailed("shop-controlplane-nsg", "RequestDisallowedByPolicy", math.MaxInt)
		s.failsPromptly(cluster + "subnets: [{role: control-plane, securityGroup: {rules: [" + allowWeb + "]}}, {role: node}]")
		s.says(s.failsPromptly(pool("a")+"prefixLength: 22"), "shop-controlplane-nsg is in the state Failed", "RequestDisallowedByPolicy")
	})
}

func TestAVNetWaitsForAnAttachmentThatIsStillBeingRetried(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		const cluster = shop + "vnet: {prefixLength: 22, grow: true}\n"
		s.Apply(cluster)
		s.leaveFailed("shop-controlplane-nsg", "InternalServerError", 6)
		first := s.start(s.request(cluster + "subnets: [{role: control-plane, securityGroup: {rules: [" + allowWeb + "]}}, {role: node}]"))
		s.pass(20 * time.Second)
		s.Succeed(first, s.start(s.request(pool("a")+"prefixLength: 22")))
	})
}
