package cli

import (
	"slices"

	"github.com/underlay/underlay/shared/spec"
)

// adviseUpgrade rewords an installation's complaints of unknown fields. This program has read the same request without
// them, so the installation is older, and the user's file may not even have the field.
func adviseUpgrade(problems spec.Problems) spec.Problems {
	advised := slices.Clone(problems)
	for i, p := range advised {
		// The first release gives no codes, so only the message tells.
		if p.Message == "unknown field" {
			advised[i].Code = spec.CodeUnknownField
			advised[i].Message = "the installation does not know this field, as its release is older than this command's"
			advised[i].Remedy = "upgrade the installation first; until then, use the command of its release"
		}
	}
	return advised
}
