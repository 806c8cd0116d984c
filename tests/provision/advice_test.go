package provision

import (
	"testing"

	"github.com/underlay/underlay/tests/rig"
)

func TestAnAdvisedCommandIsInBackticksAndQuotesNames(t *testing.T) {
	rig.Run(t, rig.Options{}, func(t *testing.T, r *rig.Rig) {
		r.Apply("{resourceGroup: old(2019), tags: {team: a}}")
		contains(t, r.Apply("{resourceGroup: old(2019), tags: {team: b}}").Warnings.Error(),
			"`az tag update --resource-id '/subscriptions/"+rig.Subscription+"/resourceGroups/old(2019)' --operation Merge --tags`")
	})
}
