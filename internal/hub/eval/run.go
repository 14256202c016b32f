package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/intermediary"
	"huddle/internal/hub/store"
	"huddle/internal/team"
	"huddle/internal/team/eventlog"
	"huddle/internal/team/quote"
)

// Options configure [Run]. The zero value runs the rules alone.
type Options struct {
	// Config gives the model, if any, and whether it may read prompts.
	Config config.Config

	// Progress, if set, is given each result as it comes.
	Progress func(Result)
}

// Run plays each scenario as a team of its own, in a hub whose temporary folder
// is removed afterwards. It stops if the model fails, since the figures would then
// be those of the rules.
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
	// The default is for a few teams, and here each scenario is one, with a budget of its own.
	opts.Config.Model.HubTokensPerHour = cmp.Or(opts.Config.Model.HubTokensPerHour, math.MaxInt)
	model, err := intermediary.New(opts.Config, intermediary.Options{})
	if err != nil {
		return Report{}, err
	}
	h := hub.New(db, model.Attach(hub.Options{}))
	defer h.Close()
	model.Start(h)
	defer model.Close()

	var report Report
	for i, s := range scenarios {
		p := runner{hub: h, model: model, team: "scenario-" + strconv.Itoa(i+1)}
		for n, step := range s.Steps {
			if err := p.runStep(ctx, step); err != nil {
				return Report{}, fmt.Errorf("scenario %q: step %d: %w", s.Name, n+1, err)
			}
		}
		status, err := h.Status(ctx, p.team)
		if err != nil {
			return Report{}, err
		}
		if m := status.Model; m != nil {
			report.Model = m.Name
			report.Mode = m.Mode
			report.Spend = report.Spend.Plus(m.Day)
		}
		result := evaluate(s, p.delivered, model != nil)
		report.Scenarios = append(report.Scenarios, result)
		if opts.Progress != nil {
			opts.Progress(result)
		}
	}
	report.sum()
	return report, nil
}

// A runner plays one scenario.
type runner struct {
	hub   *hub.Hub
	model *intermediary.Intermediary // nil on rules alone
	team  string

	present   []team.Name
	began     time.Time // of the latest step
	logged    team.Seq  // how far the person has read
	delivered []Delivery
}

// runStep makes a step's call. Everyone then collects the rules' alerts, and later the model's.
func (p *runner) runStep(ctx context.Context, step Step) error {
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
	if err := p.collect(ctx); err != nil || p.model == nil {
		return err
	}
	if err := p.model.CatchUp(ctx, p.team); err != nil {
		return err
	}
	return p.collect(ctx)
}

func (p *runner) collect(ctx context.Context) error {
	for _, name := range p.present {
		if err := p.call(ctx, team.Call{Who: team.Who{Name: name}}); err != nil {
			return err
		}
	}
	return p.readLog(ctx)
}

// call makes a call, and more until no alert waits.
func (p *runner) call(ctx context.Context, c team.Call) error {
	for {
		reply, err := p.hub.Call(ctx, p.team, c)
		if err != nil || len(reply.Alerts) == 0 {
			return err
		}
		for _, text := range reply.Alerts {
			kind, _, _ := strings.Cut(strings.TrimPrefix(text, "["), "]")
			p.record(reply.Agent, team.AlertKind(kind), text)
		}
		if err := p.hub.Settle(ctx, p.team, reply.Receipt, true); err != nil || reply.Waiting == 0 {
			return err
		}
		c = team.Call{Who: c.Who}
	}
}

// readLog finds what has come for the person, who has no queue of alerts.
func (p *runner) readLog(ctx context.Context) error {
	return p.hub.Log(ctx, p.team, hub.LogQuery{All: true, After: p.logged}, func(events []team.Event) error {
		for _, e := range events {
			kind := team.TicketAlert
			p.logged = e.Seq
			if e.Kind == team.Sent {
				kind = team.MessageAlert
			}
			if e.ForPerson() {
				p.record(team.Person, kind, e.Author()+" "+eventlog.Describe(e))
			}
		}
		return nil
	})
}

func (p *runner) record(agent team.Name, kind team.AlertKind, text string) {
	delay := float64(time.Since(p.began).Microseconds()) / 1000
	p.delivered = append(p.delivered,
		Delivery{Agent: agent, Kind: kind, Text: text, DelayMS: delay, Tokens: quote.Tokens(text)})
}
