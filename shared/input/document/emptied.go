package document

import (
	"cmp"
	"fmt"
	"slices"
)

// A fieldName is a key and the key of the mapping or list around it, which is empty at the top of a document.
type fieldName struct{ parent, key string }

const anyParent = "*"

// What leaving a field out can do.
const (
	opensAPI    = "make the API public"
	opensRule   = "let the rule admit more"
	opensEgress = "let machines connect straight to the internet"
	opensClass  = "leave out what closes the network"
)

// openByDefault has the fields, of every format, whose default is more open than a value that they can be given.
var openByDefault = map[fieldName]string{
	{"", "preset"}:                           opensAPI,
	{"", "type"}:                             opensAPI,
	{"", "apiServerLB"}:                      opensAPI,
	{"networkSpec", "apiServerLB"}:           opensAPI,
	{"apiServerLB", "type"}:                  opensAPI,
	{"apiServerLB", "restricted"}:            opensAPI,
	{"controlPlane", "hosted"}:               opensAPI,
	{"spec", "controlPlaneEnabled"}:          opensAPI,
	{"aks", "privateCluster"}:                opensAPI,
	{"spec", "apiServerAccessProfile"}:       opensAPI,
	{anyParent, "enablePrivateCluster"}:      opensAPI,
	{"connectivity", "network"}:              opensAPI,
	{"network", "mode"}:                      opensAPI,
	{anyParent, "apiMode"}:                   opensAPI,
	{anyParent, "vpcMode"}:                   opensAPI,
	{"rules", "action"}:                      opensRule,
	{"rules", "direction"}:                   opensRule,
	{"rules", "protocol"}:                    opensRule,
	{"securityRules", "action"}:              opensRule,
	{"securityRules", "direction"}:           opensRule,
	{"securityRules", "protocol"}:            opensRule,
	{"spec", "direction"}:                    opensRule,
	{"spec", "protocol"}:                     opensRule,
	{"egress", "type"}:                       opensEgress,
	{anyParent, "outboundType"}:              opensEgress,
	{anyParent, "allowVirtualNetworkAccess"}: "let the two networks reach each other",
	{"bastion", "enabled"}:                   "make room for a jump host and open SSH to it",
}

// classValues hold a ClusterClass's values. A patch may put those in any field, so none of them may be emptied.
var classValues = []string{"variables", "jsonPatches"}

// refuseEmptied makes a field unusable if a variable has left it empty and its default is more open. An empty field
// would be dropped as a format is translated, while an unusable one is reported as soon as it is read.
func refuseEmptied(n *Node, parent string, inClassValue bool) {
	if n.emptiedBy != "" && n.defect == nil {
		risk := cmp.Or(openByDefault[fieldName{parent, n.Key}], openByDefault[fieldName{anyParent, n.Key}])
		if inClassValue {
			risk = opensClass
		}
		if risk != "" {
			n.defect = &defect{
				message: fmt.Sprintf("the variable %s is empty, and the default could %s", n.emptiedBy, risk),
				remedy:  fmt.Sprintf("give %s a value; if empty is to mean the default, write ${%[1]s:=}", n.emptiedBy),
			}
		}
	}
	for i := range n.Children {
		refuseEmptied(&n.Children[i], cmp.Or(n.Key, parent), inClassValue || slices.Contains(classValues, n.Key))
	}
}
