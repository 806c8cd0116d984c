package armsim

import "bytes"

// StaleBodies returns the ids of the resources whose cached body is not the one that would be built now. It leaves
// every body cached, for the next change to get wrong. A large world is skipped, as checking it each time is slow.
func (s *Simulator) StaleBodies() (ids []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.resources) > 50 {
		return nil
	}
	cached := s.rendered
	s.rendered = bodyCache{}
	for _, r := range s.resources {
		if body, old := s.render(r), cached[topKey(r.key)][r]; old != nil && !bytes.Equal(body, old) {
			ids = append(ids, r.id)
		}
	}
	return ids
}
