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
	"net/http"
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

	// Transport carries the requests to the model. Nil means the network.
	Transport http.RoundTripper
}

// An Intermediary serves the teams of one hub. Its methods are safe for concurrent
// use. A nil Intermediary means that there is no model: its methods do nothing.
type Intermediary struct {
	Options
	settings     config.Model
	sharePrompts bool

	client  *model.Client
	tools   toolbox
	queue   *queue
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
	s.TokensPerHour = cmp.Or(s.TokensPerHour,
		min(DefaultTokensPerHour, cmp.Or(s.HubTokensPerHour, DefaultTokensPerHour)))
	defaultHubBudget := max(teamsInHubBudget*s.TokensPerHour, s.TokensPerHour) // the product may overflow
	s.HubTokensPerHour = cmp.Or(s.HubTokensPerHour, defaultHubBudget)
	s.MaxOutputTokens = cmp.Or(s.MaxOutputTokens, model.DefaultMaxTokens)
	s.Timeout.Duration = cmp.Or(s.Timeout.Duration, DefaultTimeout)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	client, err := connect(s, opts.Transport)
	if err != nil {
		return nil, err
	}
	m := &Intermediary{
		Options:      opts,
		settings:     s,
		sharePrompts: c.SharePrompts,
		client:       client,
		tools:        newToolbox(opts.Tracer != nil),
		queue:        newQueue(),
		vectors:      newVectors(),
		budget:       budget{team: s.TokensPerHour, hub: s.HubTokensPerHour},
		stop:         func() {},
	}
	if err := client.Ready(); err != nil {
		m.health.set(err)
		opts.Logger.Warn("the model cannot be asked, so the rules are on their own", "model", s.Name, "error", err)
	}
	return m, nil
}

// Connect returns a client of the model that loaded settings name.
func Connect(s config.Model) (*model.Client, error) { return connect(s, nil) }

func connect(s config.Model, transport http.RoundTripper) (*model.Client, error) {
	return model.New(model.Config{
		Provider:  model.Provider(s.Provider),
		Name:      s.Name,
		URL:       s.URL,
		Embedding: s.Embedding,
		Key:       s.Read,
		Transport: transport,
	})
}

// Attach returns opts with hooks added, so that the hub reports its commits to the
// intermediary and its rules know that there is a model.
func (m *Intermediary) Attach(opts hub.Options) hub.Options {
	if m == nil {
		return opts
	}
	next := opts.OnCommit
	opts.OnCommit = func(teamName string, events []team.Event) {
		m.observe(teamName, events)
		if next != nil {
			next(teamName, events)
		}
	}
	opts.OnTake = func(teamName string) { m.queue.add(teamName, time.Now().Add(majorDelay)) }
	opts.Rules.Model = func() team.Adviser {
		return team.Adviser{
			Name:         m.settings.Name,
			Decides:      m.settings.Mode == config.Agnostic,
			SharePrompts: m.sharePrompts,
			Budget:       m.settings.TokensPerHour,
			Problem:      m.health.problem(),
		}
	}
	return opts
}

// News waits a little for more, so that a burst is one batch. Edits alone wait
// longer: agents make them all the time, and each batch costs tokens.
const (
	majorDelay = time.Second
	minorDelay = time.Minute
)

// observe queues a team after any event. A round that finds no news costs only a read,
// and this way the backlog of a team that has moved from another replica is found.
func (m *Intermediary) observe(teamName string, events []team.Event) {
	delay := minorDelay
	for i := range events {
		if events[i].News(m.sharePrompts) == team.MajorNews {
			delay = majorDelay
		}
	}
	if len(events) > 0 {
		m.queue.add(teamName, time.Now().Add(delay))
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
	m.hub = h
	m.stop = stop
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

// Probe checks that the model's endpoint answers, and spends no tokens.
func (m *Intermediary) Probe(ctx context.Context) error { return m.client.Probe(ctx) }

// CatchUp has the model read a team's news at once, and returns when it has dealt
// with all that was stored before the call. It waits out a few short periods of 429
// or 5xx. An error says why it has not caught up; the rules have then taken over.
func (m *Intermediary) CatchUp(ctx context.Context, teamName string) error {
	if m == nil {
		return nil
	}
	if err := m.client.Ready(); err != nil {
		return err
	}
	select {
	case err := <-m.queue.runNow(teamName):
		return err
	case <-ctx.Done():
		return fault.New(fault.Unavailable, "the model has not caught up: %w", ctx.Err())
	}
}

// awaitKey reports whether the model's key is there, waiting for that while ctx lasts.
func (m *Intermediary) awaitKey(ctx context.Context) bool {
	for {
		err := m.client.Ready()
		m.health.set(err)
		if err == nil {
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
			m.queue.add(name, time.Now())
		}
	}
}

func (m *Intermediary) work(ctx context.Context) {
	for {
		item, ok := m.queue.take(ctx)
		if !ok {
			return
		}
		c := &round{Intermediary: m, team: item.team, failures: item.failures}
		m.queue.done(item, c.run(ctx))
	}
}
