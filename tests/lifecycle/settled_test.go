package lifecycle

import (
	"testing"

	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/tests/rig"
)

// Many tests count writes, export state or restart straight after an answer, and would be flaky without this.
func TestAnAwaitedRunHasClearedItsOutboxAndReleasedItsRanges(t *testing.T) {
	run(t, rig.Options{}, func(s *site) {
		story := []events.Request{s.request(shop)}
		for range 5 {
			story = append(story, s.request(pool("a")), rig.Removal("shop", "a"))
		}
		for _, request := range story {
			s.Do(request)
			c := s.document()
			equal(s, "events in the outbox, and messages that are due", []int{len(c.Outbox), len(c.Due())}, []int{0, 0})
		}
	})
}
