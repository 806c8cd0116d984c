package spec

import "slices"

// A Code names a kind of trouble. Programs may rely on it, while a message may be reworded in any release.
type Code string

// The codes of problems, which reject a request.
const (
	CodeSyntax             Code = "syntax"
	CodeUnreadableFile     Code = "unreadable-file"
	CodeUnknownField       Code = "unknown-field"
	CodeRequired           Code = "required"
	CodeInvalidValue       Code = "invalid-value"
	CodeDuplicate          Code = "duplicate"
	CodeConflictingFields  Code = "conflicting-fields"
	CodeUnsupported        Code = "unsupported"
	CodeLimitExceeded      Code = "limit-exceeded"
	CodeUnknownReference   Code = "unknown-reference"
	CodeSubnetSelection    Code = "subnet-selection"
	CodeRangeOverlap       Code = "range-overlap"
	CodeOutsideRange       Code = "outside-range"
	CodeQuota              Code = "quota"
	CodeNoRoom             Code = "no-room"
	CodeImmutable          Code = "immutable"
	CodeProtected          Code = "protected"
	CodeNotAllowed         Code = "not-allowed"
	CodeAccessDenied       Code = "access-denied"
	CodeNotFound           Code = "not-found"
	CodeAlreadyExists      Code = "already-exists"
	CodeInUse              Code = "in-use"
	CodeUnsuitableResource Code = "unsuitable-resource"
	CodeUnreachable        Code = "unreachable"
	CodeInvalidEvent       Code = "invalid-event"
	CodeStalePlan          Code = "stale-plan"
	CodeBusy               Code = "busy"
	CodeOutputUnavailable  Code = "output-unavailable"
	CodeTruncated          Code = "truncated"
)

// A WarningCode is the code of a warning. Its own type keeps a reason to reject from being acknowledged.
type WarningCode Code

// The codes of warnings, which do not stop a request.
const (
	WarnNoEffect            WarningCode = "no-effect"
	WarnNothingRemoved      WarningCode = "nothing-removed"
	WarnUnknownName         WarningCode = "unknown-name"
	WarnSkippedInput        WarningCode = "skipped-input"
	WarnInputApproximated   WarningCode = "input-approximated"
	WarnPoolNotInFiles      WarningCode = "pool-not-in-files"
	WarnTagsNotApplied      WarningCode = "tags-not-applied"
	WarnRangeKept           WarningCode = "range-kept"
	WarnRangeUnannounced    WarningCode = "range-unannounced"
	WarnShareLowered        WarningCode = "share-lowered"
	WarnSubnetCrowded       WarningCode = "subnet-crowded"
	WarnOverlapsCluster     WarningCode = "overlaps-cluster"
	WarnOverlapsVNet        WarningCode = "overlaps-vnet"
	WarnEstateUnread        WarningCode = "estate-unread"
	WarnPodRangeOverlap     WarningCode = "pod-range-overlap"
	WarnPeerUnchecked       WarningCode = "peer-unchecked"
	WarnOtherOwner          WarningCode = "other-owner"
	WarnNoIdentity          WarningCode = "no-identity"
	WarnNoEgress            WarningCode = "no-egress"
	WarnOutboundPorts       WarningCode = "outbound-ports"
	WarnAuthorizedRanges    WarningCode = "authorized-ranges"
	WarnClusterAPI          WarningCode = "cluster-api"
	WarnOpenAccess          WarningCode = "open-access"
	WarnMissingRules        WarningCode = "missing-rules"
	WarnProviderUnfilled    WarningCode = "provider-unfilled"
	WarnDeletedWithCluster  WarningCode = "deleted-with-cluster"
	WarnAgainstPolicy       WarningCode = "against-policy"
	WarnSettingsMissing     WarningCode = "settings-missing"
	WarnUsageUnknown        WarningCode = "usage-unknown"
	WarnReachabilityUnknown WarningCode = "reachability-unknown"
	WarnGrantNotMade        WarningCode = "grant-not-made"
	WarnClusterMayRefuse    WarningCode = "cluster-may-refuse"
)

// A CodeInfo says what a code means.
type CodeInfo[C Code | WarningCode] struct {
	Code    C
	Meaning string
}

// ProblemCodes lists every code of a problem. The table in docs/problems.md is generated from it.
func ProblemCodes() []CodeInfo[Code] {
	return []CodeInfo[Code]{
		{CodeSyntax, "The input is not well-formed YAML or JSON, or holds no request"},
		{CodeUnreadableFile, "A file or folder cannot be opened"},
		{CodeUnknownField, "The format has no field or kind of this name"},
		{CodeRequired, "A value is missing"},
		{CodeInvalidValue, "A value has the wrong type or form, or is out of range"},
		{CodeDuplicate, "A name, port, priority or object is given twice"},
		{CodeConflictingFields, "Values that are valid alone cannot go together"},
		{CodeUnsupported, "The input asks for something that Underlay does not build"},
		{CodeLimitExceeded, "A count, length or size is past a limit of Azure or of Underlay"},
		{CodeUnknownReference, "The cluster, pool, preset, address pool or object that is named is not known"},
		{CodeSubnetSelection, "A selector matches no suitable subnet, or more than one"},
		{CodeRangeOverlap, "A range overlaps another, or one that is reserved"},
		{CodeOutsideRange, "A range or an address is outside the one that must hold it"},
		{CodeQuota, "The subscription's quota in the region has no room for the new resources"},
		{CodeNoRoom, "An address pool, VNet, subnet or pod range has too few free addresses"},
		{CodeImmutable, "The request changes something that cannot change in place"},
		{CodeProtected, "The cluster has `protect`, and the request would delete or disrupt something"},
		{CodeNotAllowed, "The installation's settings forbid it"},
		{CodeAccessDenied, "Azure does not let Underlay's identity read a resource"},
		{CodeNotFound, "An Azure resource that must exist does not"},
		{CodeAlreadyExists, "A resource or rule of this name exists, and is not this cluster's"},
		{CodeInUse, "A resource, address, port or priority is in use by something else"},
		{CodeUnsuitableResource, "An existing resource does not fit the request, and is not Underlay's to change"},
		{CodeUnreachable, "A rule or route would cut traffic that the cluster needs"},
		{CodeInvalidEvent, "An event is on the wrong queue, or its time is in the future or too long ago"},
		{CodeStalePlan, "The cluster's request has changed since the plan was made, or the plan is for another installation"},
		{CodeBusy, "The request waited too long, or too many are waiting; send it again later"},
		{CodeOutputUnavailable, "The network cannot be expressed in the output format"},
		{CodeTruncated, "The list was cut short; this entry stands for the rest"},
	}
}

// WarningCodes lists every code of a warning. The table in docs/problems.md is generated from it.
func WarningCodes() []CodeInfo[WarningCode] {
	return []CodeInfo[WarningCode]{
		{WarnNoEffect, "A value is accepted and changes nothing"},
		{WarnNothingRemoved, "The cluster or pool to remove was not there"},
		{WarnUnknownName, "A region or an Azure service is not one that this release knows"},
		{WarnSkippedInput, "A file, object or field of another tool's format is not read"},
		{WarnInputApproximated, "The network differs from what the input's own tool would build"},
		{WarnPoolNotInFiles, "The cluster has a pool that the files do not have, and `--prune` was not given"},
		{WarnTagsNotApplied, "A resource does not get some of the tags"},
		{WarnRangeKept, "The VNet keeps a range that the request does not list"},
		{WarnRangeUnannounced, "A peer's owner, or a running AKS cluster, has to be told of a range that the VNet has grown by"},
		{WarnShareLowered, "A scale set of a pool that grows has room for fewer nodes than before"},
		{WarnSubnetCrowded, "A raised `maxNodes` does not fit in its subnet if the machines beyond the old one are others'"},
		{WarnOverlapsCluster, "The VNet overlaps another cluster's VNet, pods or Services, so the two cannot be connected"},
		{WarnOverlapsVNet, "The VNet overlaps one that is in Azure and is no cluster's"},
		{WarnEstateUnread, "A subscription's VNets could not be listed, so overlaps with them are not ruled out"},
		{WarnPodRangeOverlap, "A range of pods or Services overlaps the VNet, a peer or the other"},
		{WarnPeerUnchecked, "A peered VNet may not be read, so overlaps with it are not checked"},
		{WarnOtherOwner, "Another tool still takes an adopted resource for its own"},
		{WarnNoIdentity, "AKS is not given the user-assigned identity that needs, or gets, access to the network"},
		{WarnNoEgress, "Some traffic has no way out, or not the one that was asked for"},
		{WarnOutboundPorts, "The outbound addresses have too few ports for the nodes that the pools can have"},
		{WarnAuthorizedRanges, "A running AKS cluster's API has to be told of the nodes' new egress addresses"},
		{WarnClusterAPI, "If Cluster API runs the cluster, it will refuse or ignore a change"},
		{WarnOpenAccess, "The network is more open than the request suggests"},
		{WarnMissingRules, "A security group may lack or override rules that the cluster needs"},
		{WarnProviderUnfilled, "The cloud provider does not write to a subnet's route table or security group"},
		{WarnDeletedWithCluster, "A resource marked as existing is Underlay's own, and goes with the cluster"},
		{WarnAgainstPolicy, "The cluster was accepted before a setting that it does not meet"},
		{WarnSettingsMissing, "The state folder was last used with `--config`, and this command has none"},
		{WarnUsageUnknown, "Azure's count of a quota or of a subnet's addresses cannot be read, or makes no sense"},
		{WarnReachabilityUnknown, "Whether traffic arrives depends on something that cannot be read"},
		{WarnGrantNotMade, "AKS's identity needs access to a resource that Underlay may not touch"},
		{WarnClusterMayRefuse, "The network can be built, and AKS or Kubernetes may not take one of its values"},
	}
}

// Choices lists the values that a request may use.
func (WarningCode) Choices() []string {
	var choices []string
	for _, info := range WarningCodes() {
		choices = append(choices, string(info.Code))
	}
	return choices
}

// Unacknowledged returns the warnings that have none of the codes.
func (ps Problems) Unacknowledged(codes []WarningCode) Problems {
	return slices.DeleteFunc(slices.Clone(ps), func(p Problem) bool { return slices.Contains(codes, WarningCode(p.Code)) })
}

func (c *checker) acknowledge(codes []WarningCode) {
	if !c.atMost("acknowledge", len(codes), maxList) {
		return
	}
	for i, code := range codes {
		path := indexPath("acknowledge", i)
		if slices.ContainsFunc(ProblemCodes(), func(info CodeInfo[Code]) bool { return info.Code == Code(code) }) {
			c.add(CodeInvalidValue, path, quote(string(code))+" is a reason to reject a request, and not a warning",
				"remove it, and correct what the problem names")
		} else if c.required(path, string(code), "give the code of a warning") {
			oneOf(c, path, code)
		}
	}
}
