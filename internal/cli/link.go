package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"huddle/internal/daemon/instance"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/station/enrol"
	"huddle/internal/team"
)

// linkStatus tests the link to the session's team and returns its status, or nil if the team is not on
// another hub. It starts the station only for a team that is.
func (a *app) linkStatus(ctx context.Context, s session) (*api.LinkStatus, error) {
	home, err := a.home()
	if err != nil {
		return nil, err
	}
	bindings, _ := enrol.List{Home: home}.Bindings() // one that cannot be read has no link
	if !slices.ContainsFunc(bindings, func(b enrol.Binding) bool { return b.Handle == s.team }) {
		return nil, nil
	}
	station := instance.StartingClient(home)
	defer station.Close()
	status, err := api.Link.DoFor(ctx, station, s.team, rpc.None{})
	return &status, err
}

// joinedStatus is huddle status for a team on another hub. If that cannot be asked, it
// still shows the link, and fails.
func (a *app) joinedStatus(ctx context.Context, s session, r statusReport, of team.Selector) error {
	link := r.Link
	if link.Problem != "" && link.State != api.LinkSlow {
		return cmp.Or(a.reportStatus(r, linkText(link)), error(exitError(exitFailed)))
	}
	status, err := s.status(ctx, of)
	if err != nil {
		return cmp.Or(a.reportStatus(r, linkText(link)), err)
	}
	r.Status = &status
	return a.reportStatus(r, linkText(link)+"\n"+a.statusText(status, time.Now()))
}

// linkText describes a binding and its link.
func linkText(l *api.LinkStatus) string {
	if l == nil {
		return ""
	}
	text := fmt.Sprintf("Joined team %s at %s, as %s, sharing %s.", l.Team, l.URL, l.Member, l.Share)
	switch {
	case l.Problem != "" && l.Since.IsZero():
		text += " The link cannot be tried: " + escape(l.Problem) + "."
	case l.Problem != "":
		text += fmt.Sprintf("\nFor %s, %s.", team.Ago(time.Now(), l.Since), escape(l.Problem))
	case l.State == api.LinkUp:
		text += fmt.Sprintf(" The link is up (%d ms).", l.RoundTrip.Milliseconds())
	}
	lines := []string{text}
	if l.Queued > 0 {
		lines = append(lines, fmt.Sprintf("Queued, to be sent when it answers: %d.", l.Queued))
	}
	for _, refusal := range l.Refused {
		lines = append(lines, "A "+escape(refusal))
	}
	return strings.Join(lines, "\n")
}

// reportReply prints the outcome of a call: the text done or, if the call was only queued, the reply's
// answer.
func (a *app) reportReply(reply team.Reply, done string) error {
	if reply.Queued {
		done = reply.Answer
	}
	return report(a, reply, done)
}
