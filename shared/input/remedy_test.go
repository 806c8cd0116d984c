package input_test

import (
	"testing"

	"github.com/underlay/underlay/shared/spec"
)

func TestRemediesNameTheFieldsOfTheFilesFormat(t *testing.T) {
	const (
		where = "subscriptionID: " + subscription + ", location: westeurope"
		api   = "apiVersion: infrastructure.cluster.x-k8s.io/v1beta1\nmetadata: {name: shop}\n"
		capz  = api + "kind: AzureCluster\nspec: {" + where + "}\n"
		aks   = api + "kind: AzureManagedControlPlane\nspec: {" + where + "}\n"
		chart = "clusterName: shop\nmachinePools: [{name: web}]\n"
		pool  = "---\n{cluster: shop, name: gpu}\n"

		selects = "select one with subnetName or subnetTags, or set dedicated: true to give the pool its own subnets"
		adopts  = "leave cidrBlocks out, have its owner add the range, or set adopt: true"
		lowers  = "lower maxNodes, maxPods or maxSurge, or put the machines in a new pool with dedicated: true"
	)
	options := env()
	options.SubscriptionID, options.Location = subscription, "westeurope"
	for _, test := range []struct{ file, path, remedy, want string }{
		{shop, "vnet", adopts, adopts},
		{capz, "vnet", adopts, `leave cidrBlocks out, have its owner add the range, or set the annotation underlay/adopt: "true"`},
		{aks, "vnet", adopts, `leave cidrBlock out, have its owner add the range, or set the annotation underlay/adopt: "true"`},
		{chart, "vnet", adopts, "leave cidrBlocks out, or have its owner add the range"},
		{capz, "controlPlane", lowers, "lower replicas, privateIPConfigs or maxSurge"},
		{chart + pool, "pools[web].subnetTags", selects, "select one with subnetTags"},
		{chart + pool, "pools[gpu].subnetTags", selects, selects},
		{aks, "egress.type", "set type: load-balancer", "set outboundType: loadBalancer"},
		{capz, "privateDNS", "give this cluster its own recordName",
			"give this cluster its own recordName (recordName: only in a native request, as this format has no such field)"},
		{aks, "tags", "run `az aks update --resource-group maxNodes`", "run `az aks update --resource-group maxNodes`"},
		// Ordinary words, settings and the names of resources are not fields.
		{capz, "vnet", "name another location, or have shop-subnetTags added to allowedPeers",
			"name another location, or have shop-subnetTags added to allowedPeers"},
	} {
		request := read(t, options, test.file).Requests[0]
		if got := request.Locate(spec.Problems{{Path: test.path, Remedy: test.remedy}})[0].Remedy; got != test.want {
			t.Errorf("%s\ngot  %s\nwant %s", test.file, got, test.want)
		}
	}
}
