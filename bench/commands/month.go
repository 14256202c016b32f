package main

import (
	"context"
	"fmt"
	"time"

	"huddle/internal/hub/store"
	"huddle/internal/team"
	"huddle/internal/team/rules"
	"huddle/internal/team/target"
)

// A month is a team's past, played through the real rules on a clock of its own.
// Each agent has a new conversation every working day, and the last day ends now.
type month struct {
	*author
	team   *rules.Team
	change store.Change
	now    time.Time

	alerts  []team.Seq // delivered
	notes   []string
	tickets []string // not yet closed
}

const (
	days       = 28
	workday    = 8 * time.Hour
	callsADay  = 60 // of each agent
	callsAJob  = 20
	sweepEvery = 5 // calls of each agent
)

func agentName(day, agent int) team.Name { return team.Name(fmt.Sprintf("agent-%d-%d", day, agent)) }

// play stores a month of a team's work.
func play(ctx context.Context, db *store.Store, name string, agents int, text *author) (_ *month, err error) {
	m := &month{author: text, team: rules.New(rules.Options{}), change: store.Change{Team: name}}
	end := time.Now()
	jobs := make([]int, agents)
	for day := days - 1; day >= 0; day-- {
		if day%7 >= 5 {
			continue
		}
		m.now = end.Add(-time.Duration(day)*24*time.Hour - workday)
		for n := range callsADay {
			if n%sweepEvery == 0 {
				m.change.Events = append(m.change.Events, m.team.Sweep(m.now)...)
			}
			for agent := range agents {
				m.now = m.now.Add(workday / time.Duration(callsADay*agents))
				c := m.next(n, &jobs[agent], agentName(day, (agent+1+m.IntN(agents-1))%agents))
				c.Who.Name = agentName(day, agent)
				if n == callsADay-1 && day > 0 {
					c.Then = team.Gone
				}
				m.do(c)
			}
		}
		if day == 1 { // a hub seldom stops just after a snapshot
			if m.change.Snapshot, err = m.team.Snapshot(); err != nil {
				return nil, err
			}
			m.change.SnapshotSeq = m.team.Seq()
		}
		if err := db.Commit(ctx, &m.change); err != nil {
			return nil, err
		}
		m.change = store.Change{Team: name}
	}
	return m, nil
}

// next returns an agent's nth call of the day. Its job is known by its first file.
func (m *month) next(n int, job *int, other team.Name) team.Call {
	switch dice := m.IntN(200); {
	case n%callsAJob == 0:
		*job = m.IntN(m.files)
		return team.Call{Intent: &team.Intent{Text: m.intent(), Domain: []target.Target{m.near(*job)}}}
	case dice < 8:
		return team.Call{Note: &team.Note{Text: m.note(), About: []target.Target{m.near(*job)}}}
	case dice < 14:
		return team.Call{Message: &team.Message{To: other, Text: m.message()}}
	case dice < 16:
		return team.Call{Ticket: &team.TicketRequest{Action: team.OpenTicket, Text: m.intent()}}
	case dice < 20 && len(m.tickets) > 5:
		id := m.tickets[0]
		m.tickets = m.tickets[1:]
		return team.Call{Ticket: &team.TicketRequest{Action: team.CloseTicket, ID: id, Text: m.note()}}
	case dice < 80:
		return team.Call{Touches: []team.Touch{{Action: "edit", Target: m.near(*job)}}}
	}
	return team.Call{Touches: []team.Touch{{Action: "read", Target: m.near(*job)}}}
}

func (m *month) do(c team.Call) {
	reply, events, refusal := m.team.Do(c, m.now) // which is part of a team's life
	m.change.Events = append(append(m.change.Events, events...), m.team.Settle(reply.Receipt, true, m.now)...)
	m.alerts = append(m.alerts, reply.Receipt.Alerts...)
	switch {
	case refusal != nil:
	case c.Note != nil:
		m.notes = append(m.notes, reply.ID)
	case c.Ticket != nil && c.Ticket.Action == team.OpenTicket:
		m.tickets = append(m.tickets, reply.ID)
	}
}
