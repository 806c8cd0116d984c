package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/spec"
)

// checkJoinsInOneSubscription rejects a resource whose public IP, prefix or subnet is in another subscription, as Azure
// does.
func checkJoinsInOneSubscription(d *draft, net *network) {
	joiners := []resource.Kind{resource.KindNATGateway, resource.KindLoadBalancer, resource.KindBastion}
	joined := []resource.Kind{resource.KindPublicIP, resource.KindPublicIPPrefix, resource.KindSubnet}
	home := net.vnet.ID.Subscription()
	for _, user := range d.graph.pieces {
		if !slices.Contains(joiners, user.Kind) {
			continue
		}
		for _, key := range user.Needs {
			used := d.graph.byKey[key]
			isJoined := used != nil && slices.Contains(joined, used.Kind)
			if !isJoined || strings.EqualFold(used.ID.Subscription(), user.ID.Subscription()) {
				continue
			}
			stray, other := d.graph.byID[used.ID.Fold()].ref, d.graph.byID[user.ID.Fold()].ref
			if strings.EqualFold(used.ID.Subscription(), home) {
				stray, other = other, stray
			}
			d.reject(spec.CodeUnsuitableResource, stray.path,
				fmt.Sprintf("the %s is in another subscription than the %s", stray, other), "",
				"name one in subscription "+other.id.Subscription())
		}
	}
}
