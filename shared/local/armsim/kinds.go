package armsim

import (
	"net/url"
	"strings"
	"time"
)

// topLevelKinds registers the types that live directly in a resource group. A child type is
// registered in its parent's children.
var topLevelKinds = []*kind{
	appGatewayKind,
	bastionKind,
	ddosPlanKind,
	identityKind,
	loadBalancerKind,
	natGatewayKind,
	networkManagerKind,
	nicKind,
	privateEndpointKind,
	publicIPKind,
	publicIPPrefixKind,
	routeTableKind,
	securityGroupKind,
	virtualHubKind,
	vnetKind,
	watcherKind,
	zoneKind,
}

// service is the part of Azure that answers for a kind. Services differ in ETags, operations and error codes.
type service int

const (
	serviceNetwork service = iota
	serviceDNS
	serviceManager // Resource Manager itself, and other providers
)

// A kind describes one resource type. The code that writes, deletes and reads is the same for all.
type kind struct {
	typ      string
	service  service
	children []*kind // in the order that a write admits them, so each may refer to earlier ones
	queries  []*query

	tracked         bool // has a location and tags, which is what Resource Manager means by the word
	inline          bool // is listed in its parent's body, and shares the parent's ETag and write lock
	unlisted        bool // is inline in all but the listing: it is read and written only by its own URL
	keptWhenOmitted bool // an inline list that survives a parent's PUT without it
	noEndpoint      bool // cannot be written by its own URL
	noResourceGUID  bool // lacks the resourceGuid that other tracked network resources have
	immediate       bool // a PUT has no long-running operation
	opaque          bool // only an outsider can write it
	looseReferences bool // what it refers to may be in any region or subscription, and may be deleted meanwhile

	limit     int               // under one parent; for a top-level kind, in a subscription and region
	limitCode string            // the error code for one more than limit
	inUseCode string            // the error code for deleting it while another resource refers to it
	validName func(string) bool // nil means the common rule for network resources
	readOnly  []string          // properties that a PUT cannot set

	// delay picks how long a write or a delete runs. A child without one takes as long as its parent.
	delay func(Delays) time.Duration
	// admit checks a write and fills in Azure's defaults. See withDefaults.
	admit func(*draft) *Error
	// afterChildren runs once the inline children of a write are stored, and can still refuse it.
	afterChildren func(*draft) *Error
	// status returns the read-only properties that Azure works out at each read. See forgetBodiesShowing for what it
	// may look at.
	status func(*Simulator, *resource) object
	// provisioned runs when a write has succeeded.
	provisioned func(*Simulator, *resource)
	// removed runs when the resource has gone.
	removed func(*Simulator, *resource)
}

// A query is a GET under a resource that answers a question about it.
type query struct {
	typ    string // the type that permissions go by; its last segment is the end of the path
	answer func(*Simulator, *resource, url.Values) (reply, *Error)
	// posted means that it is asked with a POST, and so needs the permission for an action.
	posted bool
}

// topLevelKind returns the registered kind of a type, or an opaque one.
func topLevelKind(typ string) *kind {
	for _, k := range topLevelKinds {
		if strings.EqualFold(k.typ, typ) {
			return k
		}
	}
	return &kind{typ: typ, service: serviceManager, tracked: true, immediate: true, opaque: true, validName: anyName}
}

// segment is how the kind appears in a path, such as subnets.
func (k *kind) segment() string { return lastSegment(k.typ) }

func (k *kind) child(segment string) *kind {
	for _, child := range k.children {
		if strings.EqualFold(child.segment(), segment) {
			return child
		}
	}
	return nil
}

func (k *kind) query(segment string) *query {
	for _, q := range k.queries {
		if strings.EqualFold(lastSegment(q.typ), segment) {
			return q
		}
	}
	return nil
}

// listed reports whether the kind appears in its parent's body.
func (k *kind) listed() bool { return k.inline && !k.unlisted }

func (k *kind) topLevel() bool { return strings.Count(k.typ, "/") == 1 }
