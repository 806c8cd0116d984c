package arm

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/underlay/underlay/shared/resource"
)

// A handling says what to do about an error: its class is for Underlay, and its remedy for a person.
type handling struct {
	class  resource.Class
	remedy string
}

// InUseRemedy is the advice for a deletion that another resource blocks.
const InUseRemedy = "delete or detach what the message names; the deletion then goes on by itself"

// forbiddenRemedy belongs to every refusal of a read for lack of rights, and to no other cause.
// IsForbidden relies on that.
const forbiddenRemedy = "grant Underlay's identity the action on the scope that the message names, then retry"

// mayNotApproveRemedy is for a private endpoint whose connection is to be approved at once.
const mayNotApproveRemedy = "Underlay may not approve a private endpoint to this service: set manualApproval: true " +
	"on a new endpoint, so that the service's owner approves it, or grant Underlay's identity the action and retry"

func failed(remedy string) handling    { return handling{resource.Failed, remedy} }
func blocked(remedy string) handling   { return handling{resource.Blocked, remedy} }
func transient(remedy string) handling { return handling{resource.Transient, remedy} }

var (
	conflict    = handling{class: resource.Conflict}
	throttled   = handling{class: resource.Throttled}
	missing     = handling{resource.Missing, "restore what the message names, or take it out of the request"}
	serverError = transient("check Azure's service health for the region, then retry")
	inUse       = blocked(InUseRemedy)
	forbidden   = failed(forbiddenRemedy)
	notSignedIn = failed("check that Underlay signs in to the tenant and cloud of this subscription, then retry")
	overQuota   = failed("raise the quota or free some of it, then retry")
	noZones     = failed("take the zones out of the request, or choose a region that has them")
	rangeInUse  = failed("empty the subnet first, or ask for a new subnet instead")
)

// knownCodes is keyed by error code, in lower case. It takes precedence over codeFamilies.
var knownCodes = lowerCaseKeys(map[string]handling{
	resource.CodeNotProvisioned:      conflict,
	"PreconditionFailed":             conflict,
	"PreconditionFailedEtagMismatch": conflict,
	// Azure is still cleaning up after a deleted machine. That can take longer than a piece's attempts last.
	"NetworkSecurityGroupOldReferencesNotCleanedUp": conflict,

	// Microsoft.Network reports its throttling with the same prefix as a second writer's conflict.
	"RetryableErrorDueToTooManyCalls":      throttled,
	"RetryableErrorDueTooHighReadDataSize": throttled,

	"InternalServerError":        serverError,
	"InternalError":              serverError,
	"InternalOperationError":     serverError,
	"ServiceUnavailable":         serverError,
	"ServerTimeout":              serverError,
	"GatewayTimeout":             serverError,
	"OperationTimedOut":          serverError,
	"ExpiredAuthenticationToken": transient("sign in again, and check this machine's clock"),
	"PrincipalNotFound": transient(
		"check that aks.principalID is the object id, not the client id, of a principal in this tenant"),
	// The other half of the peering is usually Underlay's too, and about to be replaced.
	resource.CodeOtherHalfDisconnected: transient("delete the disconnected peering on the other VNet, then retry"),

	"InvalidResourceReference": missing,
	"ResourceGroupNotFound":    missing,
	"ParentResourceNotFound":   missing,
	"ResourceNotFound":         missing,
	"NotFound":                 missing,

	"LoadBalancerBackendAddressPoolInUse": inUse,
	"ScopeLocked": blocked(
		"remove the lock on the scope that the message names; the work then goes on by itself"),
	"ResourceGroupBeingDeleted": blocked(
		"wait until Azure has deleted the resource group; the work then goes on by itself"),

	// These refuse an update, not a deletion, so waiting would not help.
	"InUseSubnetCannotBeUpdated": rangeInUse,
	"InUsePrefixCannotBeDeleted": rangeInUse,
	"PublicIPAddressInUse":       failed("detach the address from what the message names, or name another public IP"),
	"SubnetMissingRequiredDelegation": failed(
		"keep the delegation that the message names, or first delete the service that uses the subnet"),

	"AuthorizationFailed":              forbidden,
	"LinkedAuthorizationFailed":        forbidden,
	"AuthenticationFailed":             notSignedIn,
	"InvalidAuthenticationToken":       notSignedIn,
	"InvalidAuthenticationTokenTenant": notSignedIn,

	"SubscriptionNotFound": failed(
		"check subscriptionID, and that Underlay's identity has a role in that subscription"),
	"ReadOnlyDisabledSubscription": failed("enable the subscription again, then retry"),
	"MissingSubscriptionRegistration": failed(
		"run `az provider register --namespace Microsoft.Network` in the subscription, then retry"),
	"NoRegisteredProviderFound": failed(
		"check that the location offers this resource type, and that the cloud has this API version"),
	"InvalidResourceType": failed("check that the cloud has this resource type and API version"),
	"RequestDisallowedByPolicy": failed(
		"change the request to satisfy the policy that the message names, or get an exemption, then retry"),

	"NetcfgSubnetRangesOverlap": failed("remove the subnet that took the range and retry, " +
		"or get a new range: remove the pool and add it again, or rename the subnet"),
	"NetcfgSubnetRangeOutsideVnet": failed("add the range to the VNet, or give the subnet a range inside it"),
	"InvalidCIDRNotation":          failed("write the range with no host bits set, such as 10.0.0.0/24"),
	"InvalidResourceName":          failed("choose a name that Azure allows for this resource type"),
	"SecurityRuleConflict":         failed("give one of the two rules another priority"),
	"RouteConflict":                failed("keep only one route for the destination"),
	"DnsRecordInUse":               failed("choose another dnsLabel: it must be unique in the region"),
	"DomainNameLabelReserved":      failed("choose a dnsLabel without a reserved word or a trademark"),

	"PrivateIPAddressInReservedRange": failed(
		"choose an address that is not among the subnet's first four or its last"),
	"PrivateIPAddressIsAllocated": failed("free the address, or choose another one in the subnet"),
	"PrivateIPAddressNotInSubnet": failed("choose an address inside the subnet's range"),

	"VnetAddressSpacesOverlap": failed("peer only with networks whose ranges differ from the VNet's"),
	"VnetAddressSpaceOverlapsWithAlreadyPeeredVnet": failed(
		"remove the overlapping peer that the message names, or use another range"),

	"LocationNotAvailableForResourceType": failed("choose a location that offers this resource type"),
	"LocationNotAvailableForResourceGroup": failed(
		"check the spelling of location, and that the subscription may use it"),
	"LocationNotSupportAvailabilityZones": noZones,
	"AvailabilityZoneNotSupported":        noZones,
})

// codeFamilies match codes in lower case, as Azure has a variant for each resource type. The first match wins.
var codeFamilies = []struct {
	pattern *regexp.Regexp
	handling
}{
	{regexp.MustCompile(`throttled|toomanyrequests|ratelimit`), throttled},
	{regexp.MustCompile(`^retryableerror|^canceled|operationinprogress$`), conflict},
	{regexp.MustCompile(`^inuse|inuseby|^cannotdelete|cannotbedeleted`), inUse},
	{regexp.MustCompile(`quota|limitreached$|limitexceeded$`), overQuota},
}

func handlingOfCode(code, message string) (h handling, known bool) {
	code = strings.ToLower(code)
	if code == "linkedauthorizationfailed" && strings.Contains(strings.ToLower(message), "connectionsapproval/action") {
		return failed(mayNotApproveRemedy), true
	}
	if h, ok := knownCodes[code]; ok {
		return h, true
	}
	// Private DNS has one code for every sort of conflict, so only its message tells a second writer from the rest.
	if code == "conflict" && strings.Contains(strings.ToLower(message), "another operation") {
		return conflict, true
	}
	for _, family := range codeFamilies {
		if family.pattern.MatchString(code) {
			return family.handling, true
		}
	}
	return handling{}, false
}

// statusRetryWith is Microsoft's own HTTP status for a call that may succeed if it is sent again.
const statusRetryWith = 449

func handlingOfStatus(status int) handling {
	switch {
	case status == http.StatusPreconditionFailed:
		return conflict
	case status == http.StatusTooManyRequests:
		return throttled
	case status >= 500, status == http.StatusRequestTimeout, status == statusRetryWith:
		return serverError
	case status == http.StatusNotFound:
		return missing
	case status == http.StatusForbidden:
		return forbidden
	case status == http.StatusUnauthorized:
		return notSignedIn
	case status >= 300 && status < 400:
		return failed("give Resource Manager's final address as the endpoint: redirects are not followed")
	}
	return failed("correct what Azure's message describes, then retry")
}

func lowerCaseKeys(codes map[string]handling) map[string]handling {
	lower := make(map[string]handling, len(codes))
	for code, h := range codes {
		lower[strings.ToLower(code)] = h
	}
	return lower
}
