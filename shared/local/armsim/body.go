package armsim

import (
	"encoding/json"
	"maps"
	"strings"
)

// A body is a resource as it appears in requests and replies, with properties of type P.
type body[P any] struct {
	Name       string            `json:"name,omitempty"`
	ID         string            `json:"id,omitempty"`
	Type       string            `json:"type,omitempty"`
	Location   string            `json:"location,omitempty"`
	Tags       map[string]string `json:"tags,omitzero"`
	Zones      []string          `json:"zones,omitempty"`
	SKU        sku               `json:"sku,omitzero"`
	ETag       string            `json:"etag,omitempty"`
	Properties P                 `json:"properties,omitzero"`
}

// bodyMembers names the fields of body. Any other top-level member of a request is kept in record.Other.
var bodyMembers = []string{"name", "id", "type", "location", "tags", "zones", "sku", "etag", "properties"}

type sku struct {
	Name string `json:"name"`
	Tier string `json:"tier,omitempty"`
}

// commonStatus holds the read-only properties that most kinds share.
type commonStatus struct {
	ProvisioningState string `json:"provisioningState,omitempty"`
	ResourceGUID      string `json:"resourceGuid,omitempty"`
}

// render returns what a GET of r answers.
func (s *Simulator) render(r *resource) json.RawMessage {
	build := func() json.RawMessage { return encodeResource(r, s.etag(r), s.shownProperties(r)) }
	if s.hubIsBehind(r) { // That ends with time alone, which the cache would not notice.
		return build()
	}
	return s.rendered.get(r, build)
}

// renderSummary returns what Resource Manager knows of r without asking its provider.
func renderSummary(r *resource) json.RawMessage { return encodeResource(r, "", nil) }

func renderAll(list []*resource, render func(*resource) json.RawMessage) []json.RawMessage {
	bodies := make([]json.RawMessage, len(list))
	for i, r := range list {
		bodies[i] = render(r)
	}
	return bodies
}

func encodeResource(r *resource, etag string, properties object) json.RawMessage {
	fields := body[object]{
		Name: r.name, ID: r.id, Type: r.kind.typ, Location: r.Location, Tags: r.Tags, Zones: r.Zones, SKU: r.SKU,
		ETag: etag, Properties: properties,
	}
	if len(r.Other) == 0 {
		return encode(fields)
	}
	return encode(extensible[body[object]]{fields, r.Other})
}

// shownProperties adds the read-only properties and the inline children to those that were written.
func (s *Simulator) shownProperties(r *resource) object {
	var common commonStatus
	if r.kind.tracked || r.kind.inline {
		common.ProvisioningState = r.State
	}
	if r.kind.tracked && r.kind.service == serviceNetwork && !r.kind.noResourceGUID {
		common.ResourceGUID = guid(r.Serial)
	}
	properties := objectOf(common)
	maps.Copy(properties, r.Properties)
	for _, k := range r.kind.children {
		if k.listed() {
			properties[k.segment()] = encode(renderAll(s.childrenOf(r.key, k.typ), s.render))
		}
	}
	if r.kind.status != nil {
		maps.Copy(properties, r.kind.status(s, r))
	}
	return properties
}

// lowerCaseIDs rewrites a reply for Options.LowerCaseIDs.
func lowerCaseIDs(data json.RawMessage) json.RawMessage {
	if len(data) == 0 {
		return data
	}
	document := mustDecode[any](data)
	lowerCaseIDsIn(document)
	return encode(document)
}

// lowerCaseIDsIn takes untyped JSON, because ids also appear in properties that are not modelled.
func lowerCaseIDsIn(value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			lowerCaseIDsIn(element)
		}
	case map[string]any:
		for name, member := range value {
			holdsID := name == "id" || name == "scope" || name == "roleDefinitionId"
			if text, _ := member.(string); holdsID && strings.HasPrefix(text, "/subscriptions/") {
				value[name] = strings.ToLower(text)
			}
			lowerCaseIDsIn(member)
		}
	}
}
