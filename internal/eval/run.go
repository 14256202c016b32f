package eval

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/store"
	"huddle/internal/team"
)

// Options configure [Run]. The zero value runs the rules alone.
type Options struct {
	// Progress, if set, is given each result as it comes.
	Progress func(Result)
}

// Run plays each scenario as a team of its own, in a hub whose temporary folder
// is removed afterwards.
func Run(ctx context.Context, scenarios []Scenario, opts Options) (_ Report, err error) {
	dir, err := os.MkdirTemp("", "huddle-eval-")
	if err != nil {
		return Report{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	db, err := store.Open(ctx, filepath.Join(dir, "huddle.db"))
	if err != nil {
		return Report{}, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	h := hub.New(db, hub.Options{})
	defer h.Close()

	var report Report
	for i, s := range scenarios {
		p := play{hub: h, team: "scenario-" + strconv.Itoa(i+1)}
		for n, step := range s.Steps {
			if err := p.take(ctx, step); err != nil {
				return Report{}, fmt.Errorf("scenario %q: step %d: %w", s.Name, n+1, err)
			}
		}
		result := judge(s, p.heard, false)
		if report.Scenarios = append(report.Scenarios, result); opts.Progress != nil {
			opts.Progress(result)
		}
	}
	report.sum()
	return report, nil
}

// A play is one scenario under way.
type play struct {
	hub  *hub.Hub
	team string

	present []team.Name
	began   time.Time // of the latest step
	logged  team.Seq  // how far the person has read
	heard   []Heard
}

// take makes a step's call, and then has everyone collect their alerts.
func (p *play) take(ctx context.Context, step Step) error {
	call, err := step.call()
	if err != nil {
		return err
	}
	p.present = slices.DeleteFunc(p.present, func(name team.Name) bool { return same(name, step.Agent) })
	if !step.Leave && !call.Who.Person {
		p.present = append(p.present, call.Who.Name)
	}
	p.began = time.Now()
	switch err := p.call(ctx, call); fault.KindOf(err) {
	case "":
	case fault.NotFound, fault.Refused: // it is the scenario that is wrong
		return fault.New(fault.Invalid, "%w", err)
	default:
		return err
	}
	for _, name := range p.present {
		if err := p.call(ctx, team.Call{Who: team.Who{Name: name}}); err != nil {
			return err
		}
	}
	return p.readLog(ctx)
}

// call makes a call, and more until no alert waits.
func (p *play) call(ctx context.Context, c team.Call) error {
	for {
		reply, err := p.hub.Call(ctx, p.team, c)
		if err != nil || len(reply.Alerts) == 0 {
			return err
		}
		for _, text := range reply.Alerts {
			kind, _, _ := strings.Cut(strings.TrimPrefix(text, "["), "]")
			p.hear(reply.Agent, team.AlertKind(kind), text)
		}
		if err := p.hub.Settle(ctx, p.team, reply.Receipt, true); err != nil || reply.Waiting == 0 {
			return err
		}
		c = team.Call{Who: c.Who}
	}
}

// readLog finds what has come for the person, who has no queue of alerts.
func (p *play) readLog(ctx context.Context) error {
	return p.hub.Log(ctx, p.team, hub.LogQuery{All: true, After: p.logged}, func(events []team.Event) error {
		for _, e := range events {
			kind := team.TicketAlert
			if p.logged = e.Seq; e.Kind == team.Sent {
				kind = team.MessageAlert
			}
			if e.ForPerson() {
				p.hear(team.Person, kind, e.Author()+" "+e.Describe())
			}
		}
		return nil
	})
}

func (p *play) hear(agent team.Name, kind team.AlertKind, text string) {
	delay := float64(time.Since(p.began).Microseconds()) / 1000
	p.heard = append(p.heard, Heard{Agent: agent, Kind: kind, Text: text, DelayMS: delay, Tokens: team.Tokens(text)})
}
