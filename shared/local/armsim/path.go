package armsim

import (
	"slices"
	"strings"
)

// A pathForm is the sort of thing that a path names.
type pathForm int

const (
	formUnknown         pathForm = iota
	formResource                 // one resource of a kind
	formCollection               // those of a kind under a parent, or in a subscription
	formQuery                    // a question about one resource, such as whether an address of a VNet is free
	formGroupMembers             // everything in a resource group
	formRecords                  // every record set in a zone
	formTags                     // the tags of a scope
	formLocks                    // the locks that bear on a scope
	formSubscription             // how a subscription is set up
	formQuotas                   // the usages of a region
	formOperationStatus          // an Azure-AsyncOperation URL
	formOperationResult          // a Location URL
)

// These count the segments of /subscriptions/S, of that followed by /resourceGroups/G, and of that followed by
// /providers/NAMESPACE/TYPE/NAME.
const (
	subscriptionDepth = 2
	groupDepth        = 4
	topDepth          = 8
)

// A resourcePath is the parsed path of a request, or the id of a resource.
// A key is an id in lower case, as Azure compares ids without case.
type resourcePath struct {
	form  pathForm
	typ   string // the type that permissions and request limits go by
	kind  *kind  // of a resource or a collection
	query *query // for formQuery

	id, key             string
	name                string
	parentID, parentKey string // the parent resource, group or subscription; for an extension, its scope
	groupKey            string // empty above the level of a group
	subscriptionKey     string
}

func keyOf(id string) string { return strings.ToLower(id) }

func (p resourcePath) isPoll() bool {
	return p.form == formOperationStatus || p.form == formOperationResult
}

// lockKey names what has one writer at a time: a resource together with its inline children.
func (p resourcePath) lockKey() string {
	if p.kind.inline {
		return p.parentKey
	}
	return p.key
}

// child returns the path of a resource directly under p.
func (p resourcePath) child(k *kind, name string) resourcePath {
	id := p.id + "/" + k.segment() + "/" + name
	return resourcePath{
		form: formResource, typ: k.typ, kind: k, id: id, key: keyOf(id), name: name,
		parentID: p.id, parentKey: p.key, groupKey: p.groupKey, subscriptionKey: p.subscriptionKey,
	}
}

func parsePath(text string) (resourcePath, *Error) {
	// The SDK doubles the slash before a scope.
	id := "/" + strings.Trim(text, "/")
	p := resourcePath{id: id, key: keyOf(id), name: lastSegment(id)}
	segments := strings.Split(p.key[1:], "/")
	if len(segments) <= subscriptionDepth || segments[0] != "subscriptions" || slices.Contains(segments, "") {
		return resourcePath{}, unknownPath(text)
	}
	if !isGUID(segments[1]) {
		return resourcePath{}, badRequest("InvalidSubscriptionId",
			"The provided subscription identifier '%s' is malformed or invalid.", segments[1])
	}
	p.subscriptionKey = firstSegments(p.key, subscriptionDepth)
	if segments[2] == "resourcegroups" && len(segments) >= groupDepth {
		p.groupKey = firstSegments(p.key, groupDepth)
	}

	var parentDepth int
	if provider := lastProvider(segments); provider < 0 {
		parentDepth = p.classifyManagerPath(segments)
	} else {
		parentDepth = p.classifyProviderPath(segments, provider)
	}
	if p.form == formUnknown {
		return resourcePath{}, unknownPath(text)
	}
	p.parentID, p.parentKey = firstSegments(p.id, parentDepth), firstSegments(p.key, parentDepth)
	return p, nil
}

// lastProvider returns the index of the last "providers" segment, or -1. That provider answers
// for the path, and what comes before it is the scope.
func lastProvider(segments []string) int {
	at := -1
	for i := subscriptionDepth; i+2 < len(segments); i += 2 {
		if segments[i] == "providers" {
			at = i
		}
	}
	return at
}

// classifyManagerPath sets the form of a path without a provider, and returns how many segments its parent has.
func (p *resourcePath) classifyManagerPath(segments []string) (parentDepth int) {
	switch rest := segments[subscriptionDepth:]; {
	case rest[0] == "resourcegroups" && len(rest) <= 2:
		p.setKind(groupKind, len(rest) == 2)
	case rest[0] == "resourcegroups" && len(rest) == 3 && rest[2] == "resources":
		p.form, p.typ = formGroupMembers, "Microsoft.Resources/subscriptions/resourceGroups/resources"
		return groupDepth
	case slices.Equal(rest, []string{"providers", "microsoft.network"}):
		p.form, p.typ = formSubscription, typeProvider
	case rest[0] == "operationresults" && len(rest) == 2:
		p.form, p.typ = formOperationResult, "Microsoft.Resources/subscriptions/operationresults"
	}
	return subscriptionDepth
}

// classifyProviderPath is classifyManagerPath for SCOPE/providers/NAMESPACE/TYPE and the rest that follows.
func (p *resourcePath) classifyProviderPath(segments []string, provider int) (parentDepth int) {
	typ, rest := segments[provider+1]+"/"+segments[provider+2], segments[provider+3:]
	inSubscription, inGroup := provider == subscriptionDepth, provider == groupDepth && p.groupKey != ""
	switch {
	case typ == "microsoft.authorization/roleassignments" && len(rest) <= 1:
		p.setKind(roleAssignmentKind, len(rest) == 1)
	case typ == "microsoft.authorization/permissions" && inSubscription && len(rest) == 0:
		p.form, p.typ = formSubscription, typePermissions
	case typ == "microsoft.authorization/locks" && len(rest) == 0:
		p.form, p.typ = formLocks, typeLock
	case typ == "microsoft.resources/tags" && slices.Equal(rest, []string{"default"}):
		p.form, p.typ = formTags, typeTags
	case typ == "microsoft.network/locations" && inSubscription && len(rest) == 2 && rest[1] == "usages":
		p.form, p.typ = formQuotas, typeQuotas
	case typ == "microsoft.network/locations" && len(rest) == 3 && rest[1] == "operations":
		p.form, p.typ = formOperationStatus, "Microsoft.Network/locations/operations"
	case typ == "microsoft.network/locations" && len(rest) == 3 && rest[1] == "operationresults":
		p.form, p.typ = formOperationResult, "Microsoft.Network/locations/operationResults"
	case typ == "microsoft.network/privatednsoperationstatuses" && len(rest) == 1:
		p.form, p.typ = formOperationStatus, "Microsoft.Network/privateDnsOperationStatuses"
	case typ == "microsoft.network/privatednsoperationresults" && len(rest) == 1:
		p.form, p.typ = formOperationResult, "Microsoft.Network/privateDnsOperationResults"
	case inSubscription && len(rest) == 0, inGroup && len(rest) <= 1:
		// A type that is not modelled keeps the upper and lower case of the request.
		asSent := strings.Split(p.id[1:], "/")[provider+1 : provider+3]
		p.setKind(topLevelKind(strings.Join(asSent, "/")), len(rest) == 1)
	case inGroup:
		parent, depth := topLevelKind(typ), provider+4 // providers/NAMESPACE/TYPE/NAME
		for parent != nil && len(rest) > 3 {
			parent, rest, depth = parent.child(rest[1]), rest[2:], depth+2
		}
		if parent != nil {
			p.classifyChild(parent, rest[1], len(rest) == 3)
		}
		return depth
	}
	return provider
}

// classifyChild sets the form of a path under a resource. named is whether a name follows segment.
func (p *resourcePath) classifyChild(parent *kind, segment string, named bool) {
	switch child, query := parent.child(segment), parent.query(segment); {
	case child != nil:
		p.setKind(child, named)
	case query != nil && !named:
		p.form, p.typ, p.query = formQuery, query.typ, query
	case parent.typ == typeZone && !named && (segment == "all" || segment == "recordsets"):
		p.form, p.typ = formRecords, typeZone+"/recordsets"
	}
}

// setKind makes p one resource of a kind if it ends in a name, and otherwise their collection.
func (p *resourcePath) setKind(k *kind, named bool) {
	p.form, p.typ, p.kind = formCollection, k.typ, k
	if named {
		p.form = formResource
	}
}

// firstSegments returns the start of an id that has n segments.
func firstSegments(id string, n int) string {
	for i := 1; i < len(id); i++ {
		if id[i] != '/' {
			continue
		}
		n--
		if n == 0 {
			return id[:i]
		}
	}
	return id
}

func lastSegment(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// unknownPath is a 400 and not a 404, so that no client takes a path that is not modelled for a deleted resource.
func unknownPath(path string) *Error {
	return badRequest("InvalidResourceType", "The simulator does not model the path '%s'.", path)
}
