package armsim

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
)

func (s *Simulator) read(c *call) (reply, *Error) {
	path := c.target
	if path.isPoll() {
		return s.poll(c)
	}
	parent, err := s.parentOf(path)
	if err != nil {
		return reply{}, err
	}
	switch path.form {
	case formQuery:
		return path.query.answer(s, parent, c.query)
	case formSubscription:
		return s.describeSubscription(path), nil
	case formQuotas:
		return s.quotas(path), nil
	case formLocks:
		return s.listLocks(path), nil
	case formTags:
		return tagsReply(path, parent)
	case formResource:
		r := s.resources[path.key]
		switch {
		case r == nil:
			return reply{}, notFound(path)
		case c.method == http.MethodHead:
			return reply{status: http.StatusNoContent}, nil
		}
		return okReply(s.render(r)), nil
	}
	return s.list(c, parent)
}

// parentOf finds the resource or group that a path is in. It returns nil for a path directly under a subscription.
func (s *Simulator) parentOf(path resourcePath) (*resource, *Error) {
	if path.parentKey == path.subscriptionKey {
		return nil, nil
	}
	if path.groupKey != "" && s.resources[path.groupKey] == nil {
		return nil, notFound(resourcePath{kind: groupKind, name: lastSegment(firstSegments(path.id, groupDepth))})
	}
	parent := s.resources[path.parentKey]
	if parent != nil && parent.State != stateCreating {
		return parent, nil
	}
	missing, err := parsePath(path.parentID)
	switch {
	case err != nil || missing.form != formResource:
		return nil, unknownPath(path.parentID)
	case missing.kind.typ == typeZone:
		return nil, refusal(http.StatusNotFound, "ParentResourceNotFound",
			"Failed to perform the operation on '%s', because the parent resource '%s' could not be found.",
			path.id, missing.id)
	}
	return nil, notFound(missing)
}

func (s *Simulator) list(c *call, parent *resource) (reply, *Error) {
	path, filter := c.target, c.query.Get("$filter")
	switch {
	case path.typ == typeRoleAssignment:
		assignments, err := s.listAssignments(path.parentKey, filter)
		if err != nil {
			return reply{}, err
		}
		return s.page(c, assignments, s.render)
	case filter != "":
		return reply{}, badRequest("InvalidFilterInQueryString",
			"The simulator does not model the filter '%s' here.", filter)
	case path.form == formGroupMembers:
		return s.page(c, s.groupMembers[path.groupKey], renderSummary)
	case path.form == formRecords:
		return s.page(c, oldestFirst(s.recordSetsOf(parent)), s.render)
	}
	return s.page(c, s.childrenOf(path.parentKey, path.typ), s.render)
}

// listSubscriptions answers with those that have a resource group, as the simulator takes any GUID for a subscription.
func (s *Simulator) listSubscriptions() reply {
	type subscription struct {
		ID   string `json:"id"`
		GUID string `json:"subscriptionId"`
	}
	var keys []string
	for collection := range s.collections {
		if collection.typ == typeGroup {
			keys = append(keys, collection.parentKey)
		}
	}
	slices.Sort(keys)
	var items []json.RawMessage
	for _, key := range keys {
		items = append(items, encode(subscription{ID: key, GUID: lastSegment(key)}))
	}
	return pageReply(items, "")
}

func oldestFirst(list []*resource) []*resource {
	slices.SortFunc(list, func(a, b *resource) int { return cmp.Compare(a.Serial, b.Serial) })
	return list
}

// pageReply joins the items as they are. json.Marshal would check each again, which takes longer than all the rest.
func pageReply(items []json.RawMessage, nextLink string) reply {
	parts := [][]byte{[]byte(`{"value":[`)}
	for i, item := range items {
		if i > 0 {
			parts = append(parts, []byte(","))
		}
		parts = append(parts, item)
	}
	parts = append(parts, []byte("]"))
	if nextLink != "" {
		parts = append(parts, []byte(`,"nextLink":`), encode(nextLink))
	}
	return okReply(slices.Concat(append(parts, []byte("}"))...))
}

// page answers with one page of a list that is oldest first. The token is a serial number,
// so changes between pages neither repeat an item nor skip one.
func (s *Simulator) page(c *call, all []*resource, render func(*resource) json.RawMessage) (reply, *Error) {
	if token := c.query.Get("$skiptoken"); token != "" {
		serial, err := strconv.ParseUint(token, 10, 64)
		if err != nil {
			return reply{}, badRequest("InvalidSkipToken", "The skip token '%s' is not valid.", token)
		}
		from, _ := slices.BinarySearchFunc(all, serial, bySerial)
		all = all[from:]
	}
	size := min(len(all), s.opts.PageSize)
	var nextLink string
	if size < len(all) {
		params := maps.Clone(c.query)
		params.Set("$skiptoken", strconv.FormatUint(all[size].Serial, 10))
		nextLink = c.link(c.target.id, params)
	}
	return pageReply(renderAll(all[:size], render), nextLink), nil
}
