// Package connect joins a playbook to the hub and the bridge, which know nothing of
// it. It only carries: every rule stays in the playbook.
package connect

import (
	"context"
	"path"
	"time"

	"huddle/internal/config"
	"huddle/internal/hub"
	"huddle/internal/playbook"
	"huddle/internal/repo"
	"huddle/internal/station/enrol"
	"huddle/internal/station/machine"
	"huddle/internal/team"
)

// sender is the name under which a playbook speaks to a team.
const sender = "playbook"

// A Hub is one in this process, or a client of one that starts none.
type Hub interface {
	Status(ctx context.Context, teamName string) (hub.Status, error)
	Call(ctx context.Context, teamName string, c team.Call) (team.Reply, error)
}

// Alerter returns a [playbook.Options.Alert] that tells the live agents of the
// repository's team. Failures are ignored, since the handoff is in the next brief.
func Alerter(h Hub, home config.Home) func(context.Context, playbook.Notice) {
	return func(ctx context.Context, n playbook.Notice) {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		checkout, _ := repo.Find(n.Dir)
		teamName, err := enrol.List{Home: home}.Team(ctx, checkout)
		if err != nil {
			return
		}
		status, _ := h.Status(ctx, teamName)
		who, spoke := team.Who{Name: sender}, false
		for _, a := range status.Agents {
			text, ok := n.For(string(a.Name), path.Base(string(a.Name)), string(a.Role)) // a member's is MEMBER/name
			switch branch := checkout.Branch(); {                                        // its own files may lack the row
			case !ok:
				continue
			case machine.Of(a.Checkout) == "" && a.Checkout != checkout.Root:
				text += " (in " + n.Dir + ")"
			case machine.Of(a.Checkout) != "" && branch != "" && a.Branch != branch:
				text += " (on branch " + branch + ")"
			}
			_, _ = h.Call(ctx, teamName, team.Call{Who: who, Message: &team.Message{To: a.Name, Text: text}, Carry: team.CarryNone})
			spoke = true
		}
		if spoke {
			_, _ = h.Call(ctx, teamName, team.Call{Who: who, Then: team.Gone, Carry: team.CarryNone})
		}
	}
}
