package document

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/underlay/underlay/shared/spec"
)

// What leaving a field out can do.
const (
	opensAPI    = "make the API public"
	opensRule   = "let the rule admit more"
	opensEgress = "let machines connect straight to the internet"
	opensClass  = "leave out what closes the network"
)

// An openField is a field whose default is more open than a value that it can be given.
type openField struct {
	// keys are the last keys that lead to the field. With a $ in front, they start at the top of the document.
	keys string
	risk string
}

// rejectedIfEmptied has the open fields that the first release accepted in no file, so no pipeline relies on them.
var rejectedIfEmptied = []openField{
	{"$.apiServerLB.restricted", opensAPI},
	{"$.controlPlane.hosted", opensAPI},
	{"$.aks.privateCluster", opensAPI},
	{".connectivity.network", opensAPI},
	{".connectivity.network.mode", opensAPI},
	{".connectivity.vpcMode", opensAPI},
	{"$.global.controlPlane.apiMode", opensAPI},
	{"$.spec.direction", opensRule},
	{"$.spec.protocol", opensRule},
}

// warnedIfEmptied has the open fields for which the first release took an empty variable to mean the default.
// Such files must keep working.
var warnedIfEmptied = []openField{
	{"$.preset", opensAPI},
	{"$.type", opensAPI},
	{".apiServerLB", opensAPI},
	{".apiServerLB.type", opensAPI},
	{".spec.controlPlaneEnabled", opensAPI},
	{".apiServerAccessProfile", opensAPI},
	{".apiServerAccessProfile.enablePrivateCluster", opensAPI},
	{"$.network.mode", opensAPI},
	{"$.network.apiMode", opensAPI},
	{"$.network.vpcMode", opensAPI},
	{"$.controlPlane.apiMode", opensAPI},
	{".rules.action", opensRule},
	{".rules.direction", opensRule},
	{".rules.protocol", opensRule},
	{".securityRules.action", opensRule},
	{".securityRules.direction", opensRule},
	{".securityRules.protocol", opensRule},
	{"$.egress.type", opensEgress},
	{".outboundType", opensEgress},
	{".allowVirtualNetworkAccess", "let the two networks reach each other"},
	{".bastion.enabled", "make room for a jump host and open SSH to it"},
}

// classValue matches the keys that lead to a value of a ClusterClass. A patch may put it in any field, so it is
// rejected if it is emptied and then read.
var classValue = regexp.MustCompile(`^\$\.spec\.(topology\.(.+\.)?variables|variables|patches\..+\.jsonPatches)\.`)

// riskOf returns what the default of the field that keys lead to can do, or "" if it is not one of fields.
func riskOf(keys string, fields []openField) string {
	if i := slices.IndexFunc(fields, func(f openField) bool { return strings.HasSuffix(keys, f.keys) }); i >= 0 {
		return fields[i].risk
	}
	return ""
}

// checkEmptied finds the open fields that a variable has left empty. Translating a format drops an empty field, so
// this cannot wait until the request is decoded. n is the node that v shows, and keys lead to it, as in $.egress.type.
func checkEmptied(n *Node, v View, keys string) {
	if n.emptiedBy != "" && n.defect == nil {
		checkEmptiedField(n, v, keys)
	}
	for i := range n.Children {
		child := &n.Children[i]
		if n.Shape == List {
			checkEmptied(child, v.item(i), keys)
		} else {
			checkEmptied(child, v.Child(*child, child.Key), keys+"."+child.Key)
		}
	}
}

func checkEmptiedField(n *Node, v View, keys string) {
	message := fmt.Sprintf("the variable %s is empty, and the default could ", n.emptiedBy)
	remedy := fmt.Sprintf("give %s a value; if empty is to mean the default, write ${%[1]s:=}", n.emptiedBy)
	rejected, warned := riskOf(keys, rejectedIfEmptied), riskOf(keys, warnedIfEmptied)
	switch {
	case classValue.MatchString(keys):
		n.defect = &defect{message: message + opensClass, remedy: remedy}
	case rejected != "":
		n.defect = &defect{message: message + rejected, remedy: remedy}
	case warned != "":
		v.Warn(spec.WarnOpenAccess, message+warned, remedy)
		n.Shape = Absent // Empty text in quotes would override a preset, and is not a boolean.
	}
}
