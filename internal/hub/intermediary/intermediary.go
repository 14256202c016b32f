// Package intermediary has a language model watch over a hub's teams, and
// coordinate what rules cannot.
//
// It is never on the path of a call. The hub tells it which teams have news; a few
// workers then put each team's next batch of events to the model, the team that
// has waited longest first. All that must last (the cursor, the memory, the tokens
// spent) is in the team's events, and every action of the model is decided by the
// team's rules.
package intermediary

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/intermediary/model"
	"huddle/internal/hub/trace"
	"huddle/internal/sleep"
	"huddle/internal/team"
)

// The defaults of [config.Model].
const (
	DefaultTokensPerHour = 200_000
	DefaultTimeout       = 2 * time.Minute

	teamsInHubBudget = 5
)

// Options configure an [Intermediary]. The zero value is usable.
type Options struct {
	Tracer *trace.Tracer
	Logger *slog.Logger // nil means no log
}

// An Intermediary serves the teams of one hub. Its methods are safe for concurrent
// use. A nil one is no model: it changes nothing, and has always caught up.
type Intermediary struct {
	Options
	settings     config.Model
	sharePrompts bool

	client  *model.Client
	tools   toolbox
	agenda  *agenda
	health  health
	budget  budget
	vectors *vectors

	hub     *hub.Hub
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// New returns the intermediary that the settings ask for, or nil if they name no
// model. The caller makes a hub with [Intermediary.Attach]'s options, passes it to
// [Intermediary.Start], and closes the intermediary before the hub.
func New(c config.Config, opts Options) (*Intermediary, error) {
	s := c.Model
	if !s.On() {
		return nil, nil
	}
	s.TokensPerHour = cmp.Or(s.TokensPerHour, min(DefaultTokensPerHour, cmp.Or(s.HubTokensPerHour, DefaultTokensPerHour)))
	s.HubTokensPerHour = cmp.Or(s.HubTokensPerHour, max(teamsInHubBudget*s.TokensPerHour, s.TokensPerHour)) // which may overflow
	s.MaxOutputTokens = cmp.Or(s.MaxOutputTokens, model.DefaultMaxTokens)
	s.Timeout.Duration = cmp.Or(s.Timeout.Duration, DefaultTimeout)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	client, err := Connect(s)
	if err != nil {
		return nil, err
	}
	m := &Intermediary{
		Options: opts, settings: s, sharePrompts: c.SharePrompts, client: client,
		tools: newToolbox(opts.Tracer != nil), agenda: newAgenda(), vectors: newVectors(),
		budget: budget{team: s.TokensPerHour, hub: s.HubTokensPerHour}, stop: func() {},
	}
	if err := client.Ready(); err != nil {
		m.health.set(err)
		opts.Logger.Warn("the model cannot be asked, so the rules are on their own", "model", s.Name, "error", err)
	}
	return m, nil
}

// Connect returns a client of the model that loaded settings name.
func Connect(s config.Model) (*model.Client, error) {
	return model.New(model.Config{Provider: model.Provider(s.Provider), Name: s.Name, URL: s.URL, Embedding: s.Embedding, Key: s.Read})
}

// Attach returns the options of a hub that tells the intermediary its news, and
// whose rules know of the model.
func (m *Intermediary) Attach(opts hub.Options) hub.Options {
	if m == nil {
		return opts
	}
	next := opts.OnCommit
	opts.OnCommit = func(teamName string, events []team.Event) {
		if m.observe(teamName, events); next != nil {
			next(teamName, events)
		}
	}
	opts.OnTake = func(teamName string) { m.agenda.add(teamName, time.Now().Add(gatherMajor)) }
	opts.Rules.Model = func() team.Adviser {
		return team.Adviser{
			Name: m.settings.Name, Decides: m.settings.Mode == config.Agnostic, SharePrompts: m.sharePrompts,
			Budget: m.settings.TokensPerHour, Problem: m.health.problem(),
		}
	}
	return opts
}

// News waits a little for more, so that a burst is one batch. Edits alone wait
// longer: agents make them all the time, and each batch costs tokens.
const (
	gatherMajor = time.Second
	gatherMinor = time.Minute
)

// observe gives a team a turn for any event. One that finds no news costs a read,
// and this way a team that has come from another replica brings its backlog.
func (m *Intermediary) observe(teamName string, events []team.Event) {
	gather := gatherMinor
	for i := range events {
		if events[i].News(m.sharePrompts) == team.MajorNews {
			gather = gatherMajor
		}
	}
	if len(events) > 0 {
		m.agenda.add(teamName, time.Now().Add(gather))
	}
}

// Start begins work in the background, first on what was left when the hub last
// stopped. It is called once.
func (m *Intermediary) Start(h *hub.Hub) {
	const workers = 4
	if m == nil {
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	m.hub, m.stop = h, stop
	m.workers.Go(func() {
		if !m.awaitKey(ctx) {
			return
		}
		m.resume(ctx)
		for range workers {
			m.workers.Go(func() { m.work(ctx) })
		}
	})
}

// Close abandons the calls in progress, whose batches are asked about again after
// the next start.
func (m *Intermediary) Close() {
	if m != nil {
		m.stop()
		m.workers.Wait()
		m.client.Close()
	}
}

// CatchUp has the model hear a team's news at once, and returns when it has dealt
// with all that was stored before the call. It waits out a few short spells of 429
// or 5xx. An error says why it has not caught up; the rules have then taken over.
func (m *Intermediary) CatchUp(ctx context.Context, teamName string) error {
	if m == nil {
		return nil
	}
	if err := m.client.Ready(); err != nil {
		return err
	}
	select {
	case err := <-m.agenda.hurry(teamName):
		return err
	case <-ctx.Done():
		return fault.New(fault.Unavailable, "the model has not caught up: %w", ctx.Err())
	}
}

// awaitKey reports whether the model's key is there, waiting for that while ctx lasts.
func (m *Intermediary) awaitKey(ctx context.Context) bool {
	for {
		err := m.client.Ready()
		if m.health.set(err); err == nil {
			return true
		}
		if !sleep.For(ctx, time.Second) {
			return false
		}
	}
}

// resume finds the teams that may have news waiting, or have spent from this
// hour's budget.
func (m *Intermediary) resume(ctx context.Context) {
	names, err := m.hub.ActiveSince(ctx, time.Now().Add(-team.MaxNewsAge))
	if err != nil && ctx.Err() == nil {
		m.Logger.Warn("the model will hear of waiting news only with each team's next", "error", err)
	}
	for _, name := range names {
		if b, err := m.hub.Backlog(ctx, name); err == nil {
			m.budget.record(name, b.Spent, time.Now())
			m.agenda.add(name, time.Now())
		}
	}
}

func (m *Intermediary) work(ctx context.Context) {
	for {
		item, ok := m.agenda.take(ctx)
		if !ok {
			return
		}
		c := &cycle{Intermediary: m, team: item.team, failures: item.failures}
		m.agenda.done(item, c.run(ctx))
	}
}
