package team

import (
	"iter"
	"strings"

	"huddle/internal/fault"
)

// MemberShare returns how much of a team's limit one member may use up. Its rate limit
// alone would let a runaway agent reach any of them in seconds, and shut the others out.
func MemberShare(limit int) int { return limit * 3 / 4 }

// overShare reports whether a member has made its share of some things, given the name
// of each one's maker. The owner has no share, and nothing is counted until there are enough.
func overShare[E any](member string, limit, n int, all iter.Seq[E], maker func(E) Name) bool {
	left := MemberShare(limit)
	if member == "" || n < left {
		return false
	}
	prefix := member + "/"
	for e := range all {
		if strings.HasPrefix(string(maker(e)), prefix) {
			left--
		}
	}
	return left <= 0
}

func errOverShare(member string, limit int, things string) error {
	return fault.New(fault.Limit, "%s is at one member's limit of %d %s: look for an agent that is in a loop", member, MemberShare(limit), things)
}
