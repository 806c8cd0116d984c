package cli

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/spec"
)

// asksForChange is what plan --check goes by. It leaves out what an unchanged file adds to a request that the first
// release stored, so that an upgrade alone does not fail a pipeline.
func asksForChange(preview engine.Preview) bool {
	return changesAzure(preview) || slices.ContainsFunc(preview.Clusters, func(c engine.ClusterPreview) bool {
		return c.Request != nil && (c.Request.Action != resource.ActionUpdate || !areNewlyRead(c.Request.Fields))
	})
}

// areNewlyRead reports whether changes only add what the first release did not take from a file: its namespace, which
// fields it writes as empty, and the fields that it implies.
func areNewlyRead(changes []resource.FieldChange) bool {
	adds := func(c resource.FieldChange, fields ...string) bool {
		return c.From == "" && slices.Contains(fields, c.Field)
	}
	startsInferring := slices.ContainsFunc(changes, func(c resource.FieldChange) bool { return adds(c, "inferred") })
	return lo.EveryBy(changes, func(c resource.FieldChange) bool {
		// Inferring adds the first subnet or names it, or drops the control plane's from the list.
		isSubnet := strings.HasPrefix(c.Field, "subnets[") && strings.HasSuffix(c.Field, "]")
		relistsSubnets := c.Field == "subnets" || isSubnet && c.From == ""
		return adds(c, "namespace", "notFromPreset", "inferred") ||
			startsInferring && (relistsSubnets || adds(c, spec.InferredField("").Choices()...))
	})
}
