package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"huddle/internal/bridge"
	teamhub "huddle/internal/hub"
	"huddle/internal/rpc"
	"huddle/internal/team"
)

// check holds the hub to the record, once all the agents have stopped.
func (r *record) check(ctx context.Context, h *hub, agents []*agent, out io.Writer) error {
	const shown = 20
	h.api.Close() // its connections are to a process that has been killed
	fmt.Fprintf(out, "%d steps, %d of them interrupted\n", r.steps, r.interrupted)
	for _, check := range []func() error{
		func() error { return r.checkStored(ctx, h, out) },
		func() error { return r.checkDelivered(ctx, agents, out) },
		func() error { return r.checkTasks(ctx, h, out) },
	} {
		if err := check(); err != nil {
			return err
		}
	}
	return errors.Join(r.failures[:min(len(r.failures), shown)]...)
}

func (r *record) fail(format string, args ...any) {
	r.failures = append(r.failures, fmt.Errorf(format, args...))
}

// checkStored wants all that was acknowledged to be in the log, nothing to be there
// twice, and each ticket to have one taker, who is the one that was told so.
func (r *record) checkStored(ctx context.Context, h *hub, out io.Writer) error {
	stored, takers := make(map[string]sentText), make(map[ticket]team.Name)
	for _, name := range []string{"team-0", "team-1"} {
		err := rpc.Log.DoFor(ctx, h.api, name, teamhub.LogQuery{All: true}, func(page []team.Event) error {
			for _, e := range page {
				if _, twice := stored[e.Text]; twice {
					r.fail("%s is stored twice", e.Text)
				}
				switch k := (ticket{name, e.ID}); {
				case e.Kind == team.TicketTaken && takers[k] != "":
					r.fail("%v was taken by %s and by %s", k, takers[k], e.Agent)
				case e.Kind == team.TicketTaken:
					takers[k] = e.Agent
				case strings.HasPrefix(e.Text, stampPrefix):
					stored[e.Text] = sentText{kind: e.Kind, team: name, id: e.ID}
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for text, s := range r.sent {
		s.to = "" // the stored copy is read without its addressee
		if stored[text] != s {
			r.fail("%s was acknowledged as %v, and is stored as %v", text, s, stored[text])
		}
	}
	for k, told := range r.takers {
		if len(told) > 1 || len(told) == 1 && !told[takers[k]] {
			r.fail("%v was granted to %v, and is stored as taken by %q", k, told, takers[k])
		}
	}
	fmt.Fprintf(out, "%d notes, messages and tickets acknowledged; %d tickets taken\n", len(r.sent), len(takers))
	return nil
}

// checkDelivered wants every message to have reached its agent. Plain MCP has no way
// to tell the hub that a reply which it sent was cut off, so such an agent may miss
// the alerts of the replies that it did not get.
func (r *record) checkDelivered(ctx context.Context, agents []*agent, out io.Writer) error {
	for _, a := range agents {
		for more := a.conversation == nil; more; {
			reply, err := a.call(ctx, team.Call{})
			if err != nil {
				return err
			}
			more = len(reply.Alerts) > 0
		}
	}
	missed, messages, total := make(map[team.Name]int), 0, 0
	for text, s := range r.sent {
		if s.kind != team.Sent {
			continue
		}
		messages++
		if !r.delivered[delivery{s.to, text}] {
			missed[s.to]++
			total++
		}
	}
	for _, a := range agents {
		if missed[a.name] > a.unanswered*team.MaxAlerts {
			r.fail("%s missed %d messages, and only %d replies", a.name, missed[a.name], a.unanswered)
		}
	}
	fmt.Fprintf(out, "%d messages; %d were in an MCP reply that was cut off after the hub had sent it\n", messages,
		total)
	return nil
}

// checkTasks wants every task that was accepted to have ended, and one that was seen
// to complete to still have its reply.
func (r *record) checkTasks(ctx context.Context, h *hub, out io.Writer) error {
	failed := 0
	for id, e := range r.tasks {
		switch reply, state, err := h.follow(ctx, e.team, id); {
		case err != nil:
			return fmt.Errorf("read %s: %w", id, err)
		case state == bridge.Failed && !e.completed:
			failed++
		case state != bridge.Completed || reply != e.prompt || e.completed && e.reply != reply:
			r.fail("%s, on record as %+v, is %s with the reply %q", id, e, state, reply)
		}
	}
	fmt.Fprintf(out, "%d tasks accepted; %d were failed by a kill\n", len(r.tasks), failed)
	return nil
}
