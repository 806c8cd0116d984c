package armsim

import (
	"cmp"
	"encoding/json"
	"math"
	"net/url"
	"strconv"
	"strings"
)

const typeQuotas = "Microsoft.Network/locations/usages"

var addressUsageQuery = &query{typ: typeVNet + "/usages", answer: answerAddressUsage}

// quotaNames gives the type of resource that each regional quota counts.
var quotaNames = []struct{ name, typ string }{
	{"VirtualNetworks", typeVNet},
	{"NetworkSecurityGroups", typeSecurityGroup},
	{"PublicIPAddresses", typePublicIP},
	{"StandardSkuPublicIpAddresses", typePublicIP},
	{"PublicIpPrefixes", typePublicIPPrefix},
	{"NatGateways", typeNATGateway},
	{"StandardSkuLoadBalancers", typeLoadBalancer},
	{"PrivateEndpoints", typePrivateEndpoint},
	{"RouteTables", typeRouteTable},
	{"NetworkWatchers", typeWatcher},
}

type usageName struct {
	Value string `json:"value"`
}

type usageRow struct {
	ID      string      `json:"id"`
	Name    usageName   `json:"name"`
	Current json.Number `json:"currentValue"`
	Limit   json.Number `json:"limit"`
	Unit    string      `json:"unit"`
}

func usageReply(rows []usageRow) reply {
	return okReply(encode(struct {
		Value []usageRow `json:"value"`
	}{rows}))
}

// quotas answers a read of a region's usages.
func (s *Simulator) quotas(path resourcePath) reply {
	region := lastSegment(strings.TrimSuffix(path.key, "/usages"))
	var rows []usageRow
	for _, quota := range quotaNames {
		count := 0
		for _, r := range s.childrenOf(path.subscriptionKey, quota.typ) {
			if r.Location == region {
				count++
			}
		}
		if s.subscriptions[path.subscriptionKey].NegativeUsage {
			count = -1 - count
		}
		limit := cmp.Or(s.limitOf(topLevelKind(quota.typ)), math.MaxInt32)
		rows = append(rows, usageRow{
			ID: path.id + "/" + quota.name, Name: usageName{quota.name}, Unit: "Count",
			Current: json.Number(strconv.Itoa(count)), Limit: json.Number(strconv.Itoa(limit)),
		})
	}
	return usageReply(rows)
}

// answerAddressUsage counts the addresses that are taken in each subnet. Azure writes these figures as floats, and has
// none for a gateway's subnet.
func answerAddressUsage(s *Simulator, vnet *resource, _ url.Values) (reply, *Error) {
	rows := []usageRow{}
	for _, subnet := range s.childrenOf(vnet.key, typeSubnet) {
		taken, limit := 0, usableAddresses(subnet)
		prefix := claimOf("private ip", subnet.key, "")
		for _, user := range s.referrers[subnet.key] {
			for _, claim := range user.Claims {
				if address, isHere := strings.CutPrefix(claim, prefix); isHere && !strings.Contains(address, ":") {
					taken++
				}
			}
		}
		if strings.EqualFold(subnet.name, "GatewaySubnet") {
			taken, limit = -1, -1
		}
		rows = append(rows, usageRow{
			ID: subnet.id, Name: usageName{"SubnetSpace"}, Unit: "Count",
			Current: json.Number(strconv.Itoa(taken) + ".0"), Limit: json.Number(strconv.Itoa(limit) + ".0"),
		})
	}
	return usageReply(rows), nil
}
