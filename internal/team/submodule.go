package team

import (
	"strings"

	"huddle/internal/team/target"
)

// inSubmodule reports whether a target is, or is inside, a submodule of one of the team's
// repositories. No station merges the files there, so only an overlap can tell of them.
func (t *Team) inSubmodule(name target.Target) bool {
	for _, s := range t.conflicts.surveys {
		for _, path := range s.submodules {
			if strings.HasPrefix(name.Key()+"/", target.Target(path).Key()+"/") {
				return true
			}
		}
	}
	return false
}
