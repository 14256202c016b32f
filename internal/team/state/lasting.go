package state

import (
	"maps"
	"strings"

	"huddle/internal/team"
)

const lastingPrefix = "lasting:"

// LastingTopic returns a key in [Agent.Told] for something about the agent's checkout, which it still knows after
// its task has ended. The key is a digest, so that it gives away no name.
func LastingTopic(parts ...string) string { return lastingPrefix + team.Digest(parts...) }

// forgetPassingTopics forgets all that the agent has been told, except under a [LastingTopic].
func (a *Agent) forgetPassingTopics() {
	maps.DeleteFunc(a.Told, func(topic string, _ []team.Seq) bool { return !strings.HasPrefix(topic, lastingPrefix) })
	if len(a.Told) == 0 {
		a.Told = nil
	}
}
