package alerts

import (
	"cmp"
	"fmt"
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/messages"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/verdict"
)

// directiveKind brings an agent a message that has the authority of the team's lead. It is a message
// in all that it does not override.
type directiveKind struct{ messageKind }

// leadsTeam follows the name of a directive's author.
const leadsTeam = ", who leads this team,"

func (directiveKind) Rank(*team.Alert) Rank { return rankUrgent }

func (directiveKind) Interrupts(*state.State, *team.Alert) Interruption { return StartsTurn }

func (directiveKind) Text(st *state.State, a *state.Agent, q *state.Queued) string {
	return messageText(st.Now, a, speaker(a, q.With[0])+leadsTeam, q)
}

func (directiveKind) Reason(al *team.Alert) team.Reason {
	to := cmp.Or(viaOf(al), "it by name")
	return because("directive", fmt.Sprintf("%s, who leads the team, directed %s", quote.Few(al.With), to))
}

// Ask makes no demand, since the hub cannot tell what following a directive would look like.
func (directiveKind) Ask(verdict.Case, *team.Alert) {}

// DeliveredDirectives returns the directives that an agent has been told, oldest first.
func DeliveredDirectives(st *state.State, a *state.Agent) (delivered []*messages.Message) {
	for _, m := range st.Messages.All {
		carries := func(q *state.Queued) bool { return team.DetailOf[team.MessageDetail](&q.Alert).Sent == m.Seq }
		if m.Directive && slices.Contains(m.Recipients, a.Name) && !slices.ContainsFunc(a.Queue, carries) {
			delivered = append(delivered, m)
		}
	}
	return delivered
}
