// Package connect joins a playbook to the hub and the bridge, which know nothing of
// it. It only translates: every rule stays in the playbook.
package connect

import (
	"context"
	"path"
	"time"

	"huddle/internal/config"
	"huddle/internal/playbook"
	"huddle/internal/repo"
	"huddle/internal/rpc"
	"huddle/internal/station/enrol"
	"huddle/internal/station/machine"
	"huddle/internal/team"
)

// sender is the name under which a playbook speaks to a team.
const sender = "playbook"

// alertTimeout limits the time spent telling agents of one handoff.
const alertTimeout = 10 * time.Second

// Alerter returns a [playbook.Options.Alert] that tells the live agents of the
// repository's team. Failures are ignored, since the handoff is in the next brief. The
// connection must not start a hub.
func Alerter(h rpc.Conn, home config.Home) func(context.Context, playbook.Notice) {
	return func(ctx context.Context, n playbook.Notice) {
		ctx, cancel := context.WithTimeout(ctx, alertTimeout)
		defer cancel()
		checkout, _ := repo.Find(n.Dir)
		teamName, err := enrol.List{Home: home}.Team(ctx, checkout)
		if err != nil {
			return
		}
		status, _ := rpc.Status.DoFor(ctx, h, teamName, rpc.None{})
		who := team.Who{Name: sender}
		sent := false
		for _, a := range status.Agents {
			shortName := path.Base(string(a.Name)) // a member's agent is named MEMBER/name
			text, ok := n.For(string(a.Name), shortName, string(a.Role))
			branch := checkout.Branch()
			switch { // say where the row is, if the agent's own checkout may not have it
			case !ok:
				continue
			case machine.Of(a.Checkout) == "" && a.Checkout != checkout.Root:
				text += " (in " + n.Dir + ")"
			case machine.Of(a.Checkout) != "" && branch != "" && a.Branch != branch:
				text += " (on branch " + branch + ")"
			}
			message := &team.Message{To: a.Name, Text: text}
			call := team.Call{Who: who, Message: message, Carry: team.CarryNone}
			_, _ = rpc.Call.DoFor(ctx, h, teamName, rpc.CallRequest{Call: call})
			sent = true
		}
		if sent {
			leave := team.Call{Who: who, Then: team.Gone, Carry: team.CarryNone}
			_, _ = rpc.Call.DoFor(ctx, h, teamName, rpc.CallRequest{Call: leave})
		}
	}
}
