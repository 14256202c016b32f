package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/target"
)

// An agent makes calls at random, and puts on record those that are acknowledged.
type agent struct {
	team   string
	name   team.Name
	mates  []*agent
	hub    *hub
	record *record
	random *rand.Rand
	think  time.Duration
	calls  int

	// It goes one of three ways: as a station does, which retries and settles; over
	// MCP, which does neither; or through its client's hooks.
	station      bool
	conversation *conversation

	unanswered int // calls over MCP whose reply it did not get
}

// hire makes the plan's agents. A fifth work in a repository, and the rest form two
// teams, in which each has made its first call.
func hire(ctx context.Context, p plan, h *hub, rec *record) ([]*agent, error) {
	enrolled, err := newRepository(ctx, h)
	if err != nil {
		return nil, err
	}
	var agents []*agent
	teams := make(map[string][]*agent)
	for n := range p.agents {
		a := &agent{
			team: fmt.Sprint("team-", n%2), name: team.Name(fmt.Sprint("agent-", n)), station: n%5 < 2,
			hub: h, record: rec, random: p.random(n), think: p.think,
		}
		agents = append(agents, a)
		if n%5 == 4 {
			a.conversation = enrolled.conversation(n / 5)
			continue
		}
		if _, err := a.call(ctx, team.Call{}); err != nil {
			return nil, err
		}
		teams[a.team] = append(teams[a.team], a)
	}
	for _, a := range agents {
		a.mates = teams[a.team]
	}
	return agents, nil
}

// work takes steps until ctx ends, and finishes the one that it has begun.
func (a *agent) work(ctx context.Context) {
	for pause(ctx, a.random, a.think) {
		a.record.count(a.step(context.WithoutCancel(ctx)))
	}
}

func (a *agent) step(ctx context.Context) error {
	if a.conversation != nil {
		return a.conversation.step(ctx, a.random)
	}
	var call team.Call
	switch roll := a.random.IntN(200); {
	case roll < 1:
		return a.say(ctx, team.Shared, "",
			func(text string) team.Call { return team.Call{Note: &team.Note{Text: text}} })
	case roll < 2:
		return a.say(ctx, team.TicketOpened, "", func(text string) team.Call {
			return team.Call{Ticket: &team.TicketRequest{Action: team.OpenTicket, Text: text, To: team.Person}}
		})
	case roll < 20:
		return a.takeTicket(ctx)
	case roll < 30:
		return a.runTask(ctx)
	case roll < 50:
		to := a.mates[a.random.IntN(len(a.mates))].name
		return a.say(ctx, team.Sent, to,
			func(text string) team.Call { return team.Call{Message: &team.Message{To: to, Text: text}} })
	case roll < 60:
		call.Question = "who is working on " + a.subject()
	case roll < 65:
		call.Intent = new(team.Intent)
	case roll < 80:
		call.Intent = &team.Intent{Text: "Rework the " + a.subject() + " of the " + a.subject()}
	default:
		call.Touches = []team.Touch{
			{Action: "edit", Target: target.Target(fmt.Sprintf("src/%s/file%d.go", a.subject(), a.random.IntN(50)))},
		}
	}
	_, err := a.call(ctx, call)
	return err
}

func (a *agent) subject() string {
	subjects := []string{
		"billing",
		"search",
		"upload",
		"login",
		"export",
		"cache",
		"parser",
		"scheduler",
		"mailer",
		"ledger",
		"index",
		"router",
	}
	return subjects[a.random.IntN(len(subjects))]
}

// stamp returns a word that nobody has used before.
func (a *agent) stamp() string {
	a.calls++
	return fmt.Sprintf("%s%s-%d", stampPrefix, a.name, a.calls)
}

// say makes a call whose text is a stamp.
func (a *agent) say(ctx context.Context, kind team.EventKind, to team.Name, call func(text string) team.Call) error {
	if to == a.name {
		return nil
	}
	text := a.stamp()
	reply, err := a.call(ctx, call(text))
	if err == nil {
		a.record.said(text, sentText{kind: kind, team: a.team, id: reply.ID, to: to})
	}
	return err
}

// takeTicket races for the newest ticket, and closes it on a second win.
func (a *agent) takeTicket(ctx context.Context) error {
	id, mine := a.record.newestTicket(a)
	request := &team.TicketRequest{Action: team.TakeTicket, ID: id}
	if mine {
		request.Action = team.CloseTicket
	}
	if id == "" {
		return nil
	}
	_, err := a.call(ctx, team.Call{Ticket: request})
	if err == nil {
		a.record.took(a, id)
	} else if fault.KindOf(err) == fault.Refused {
		return nil
	}
	return err
}

func (a *agent) runTask(ctx context.Context) error {
	prompt := a.stamp()
	task, err := a.hub.api.Submit(ctx, bridge.Caller{Team: a.team},
		bridge.Request{Peer: bridge.Echo, Prompt: []bridge.Part{{Text: prompt}}})
	if err != nil {
		return err
	}
	reply, state, err := a.hub.follow(ctx, a.team, task.ID)
	a.record.ran(task.ID, acceptedTask{
		team: a.team, prompt: prompt, completed: err == nil && state == bridge.Completed, reply: reply,
	})
	return err
}

// follow reads a task to its end.
func (h *hub) follow(ctx context.Context, teamName, id string) (reply string, state bridge.State, err error) {
	err = h.api.Events(ctx, bridge.Caller{Team: teamName}, id, 0, true, func(e bridge.Event) error {
		if e.Status != nil {
			state = e.Status.State
		} else if e.Update != nil && e.Update.Reply != nil {
			reply += e.Update.Reply.Text
		}
		return nil
	})
	return reply, state, err
}
