package armsim

import "encoding/json"

// A bodyCache keeps the bodies that have been built, so that listing hundreds of VNets builds only those that have
// changed. They are grouped by top-level resource, as a body shows the resource's children and its parent's ETag.
type bodyCache map[string]map[*resource]json.RawMessage

// topKey returns the key of the resource directly in a group that is, or holds, the one with the given key.
func topKey(key string) string { return firstSegments(key, topDepth) }

func (c bodyCache) get(r *resource, build func() json.RawMessage) json.RawMessage {
	top := topKey(r.key)
	if c[top] == nil {
		c[top] = map[*resource]json.RawMessage{}
	}
	if c[top][r] == nil {
		c[top][r] = build()
	}
	return c[top][r]
}

// forgetBodiesShowing drops each body that a change of r may alter. A kind's status may therefore look only at its own
// top-level resource, at its users, and at the top-level resources that it refers to, each with their children.
func (s *store) forgetBodiesShowing(r *resource) {
	top := topKey(r.key)
	delete(s.rendered, top)
	for _, used := range r.References {
		delete(s.rendered, topKey(used))
	}
	for _, user := range s.referrers[top] {
		delete(s.rendered, topKey(user.key))
	}
}
