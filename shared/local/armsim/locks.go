package armsim

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const typeLock = "Microsoft.Authorization/locks"

// LockAgainstDeletion puts a CanNotDelete lock on a subscription, a group or a resource, until unlock is called. As in
// Azure, it stops a DELETE, and not a PUT that leaves a child out. It is not saved in a folder.
func (s *Simulator) LockAgainstDeletion(scopeID string) (unlock func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lockedScopes[keyOf(scopeID)] = true
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.lockedScopes, keyOf(scopeID))
	}
}

// lockedScopesOf returns the locked scopes that a resource is in, or that are in it.
func (s *Simulator) lockedScopesOf(key string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.lockedScopes)), func(scope string) bool {
		return !strings.HasPrefix(key+"/", scope+"/") && !strings.HasPrefix(scope, key+"/")
	})
}

func (s *Simulator) checkUnlocked(path resourcePath) *Error {
	if scopes := s.lockedScopesOf(path.key); len(scopes) > 0 {
		return conflict("ScopeLocked",
			"The scope '%s' cannot perform delete operation because following scope(s) are locked: '%s'. "+
				"Please remove the lock and try again.", path.id, strings.Join(scopes, ","))
	}
	return nil
}

func (s *Simulator) listLocks(path resourcePath) reply {
	var items []json.RawMessage
	for _, scope := range s.lockedScopesOf(path.parentKey) {
		items = append(items, encode(object{
			"id":         encode(scope + "/providers/" + typeLock + "/lock"),
			"properties": json.RawMessage(`{"level":"CanNotDelete"}`),
		}))
	}
	return pageReply(items, "")
}
