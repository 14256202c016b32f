// Package hub runs teams: it orders their calls, stores what they decide and
// only then lets the replies go.
//
// Each team is decided in memory under its own lock, which is never held across
// a write. One goroutine commits the events of all the calls that have gathered
// meanwhile. If a commit fails, every call that saw its events fails, and the
// teams concerned are read back from the store, so that no trace of it is left.
//
// On a database that replicas share, a hub runs only the teams that it leads, and
// fails with [store.ErrMoved] for the rest.
package hub

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub/store"
	"huddle/internal/hub/worksync"
	"huddle/internal/team"
	"huddle/internal/team/rules"
)

// MaxTeams bounds the teams that a running hub has been asked about.
const MaxTeams = 10_000

// Options configure a [Hub]. The zero value is usable.
type Options struct {
	Rules  rules.Options
	Logger *slog.Logger // nil means no log

	// OnCommit, if set, is given each team's events once they are stored, in
	// order. It must not block.
	OnCommit func(teamName string, events []team.Event)

	// OnTake, if set, is told of each team with a past that a replica loads, since
	// another may have left work on it undone. It must not block.
	OnTake func(teamName string)

	// Others, if set, returns the [Hub.Headcounts] of the other replicas.
	Others func(context.Context) []OtherTeam

	// Filter, if set, returns the filter on what a team's members read.
	Filter func(teamName string) (Filter, error)
}

// A Hub serves any number of teams from one store. It is safe for concurrent use.
type Hub struct {
	store   *store.Store
	replica *store.Replica // nil for a lone hub
	opts    Options

	work worksync.Store

	mu            sync.Mutex
	states        map[string]*teamState
	dirty         []*teamState  // those with a batch to commit
	wakeCommitter chan struct{} // tells the commit loop that there are some
	writeErr      error         // why writes are refused until retryAt
	retryAt       time.Time

	stop    context.CancelFunc
	stopped <-chan struct{}
	workers sync.WaitGroup
}

// New starts a hub. The caller closes it, and then the store.
func New(s *store.Store, opts Options) *Hub {
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	if opts.Rules.IntentTTL <= 0 {
		opts.Rules.IntentTTL = team.DefaultIntentTTL
	}
	ctx, stop := context.WithCancel(context.Background())
	h := &Hub{
		store:         s,
		replica:       s.Replica(),
		opts:          opts,
		states:        make(map[string]*teamState),
		wakeCommitter: make(chan struct{}, 1),
		stop:          stop,
		stopped:       ctx.Done(),
	}
	h.workers.Go(func() { h.commitLoop(ctx) })
	h.workers.Go(func() { h.upkeepLoop(ctx) })
	return h
}

// Close commits what has been decided and stops the hub. Later calls fail.
func (h *Hub) Close() {
	h.stop()
	h.workers.Wait()
}

// Call makes a call on a team, and returns once its effects are stored. If the
// reply has a receipt, the caller passes it to [Hub.Settle] when it knows whether
// the alerts reached the agent.
func (h *Hub) Call(ctx context.Context, teamName string, c team.Call) (team.Reply, error) {
	reply, err := h.call(ctx, teamName, c)
	hasText := reply.Answer != "" || reply.Hold != "" || len(reply.Alerts) > 0
	if err != nil || c.Who.Member == "" || !hasText {
		return reply, err
	}
	return forMembers(ctx, h, teamName, reply)
}

func (h *Hub) call(ctx context.Context, teamName string, c team.Call) (team.Reply, error) {
	c, err := c.Clean()
	if err != nil {
		return team.Reply{}, err
	}
	if after, count := c.NeedsLog(); count > 0 {
		if c.Logged, err = h.store.After(ctx, teamName, after, count); err != nil {
			return team.Reply{}, err
		}
	}
	var (
		reply   team.Reply
		refusal error
	)
	err = h.update(ctx, teamName, func(t *rules.Team) (events []team.Event) {
		reply, events, refusal = t.Do(c, time.Now())
		return events
	})
	switch {
	case err == nil:
		return reply, refusal
	case errors.Is(err, store.ErrUnsure) && (c.ID != "" || c.Reads()): // it is safe to repeat
		return team.Reply{}, fault.New(fault.Unavailable, "%w", err)
	case c.Reads() && h.replica == nil && fault.KindOf(err) == fault.Unavailable:
		err = h.view(ctx, teamName, func(t *rules.Team) { reply = t.Peek(c, time.Now()) })
		return reply, err
	}
	return team.Reply{}, err
}

// Settle ends the lease on a reply's alerts. It does not wait for the store: at
// worst, an alert is repeated after a crash.
func (h *Hub) Settle(ctx context.Context, teamName string, receipt team.Receipt, carried bool) error {
	ts, err := h.lockTeam(ctx, teamName)
	if err != nil {
		return err
	}
	defer ts.mu.Unlock()
	if !carried { // the alerts are due again, and no commit will say so
		ts.notifyLocked()
	}
	return h.decideLocked(ts, func(t *rules.Team) []team.Event { return t.Settle(receipt, carried, time.Now()) })
}

// Survey is [rules.Team.Survey].
func (h *Hub) Survey(ctx context.Context, teamName string, s team.Survey) (awaited []team.Awaited, err error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	filter, err := h.filterFor(ctx, teamName, s.Member)
	if err != nil {
		return nil, err
	}
	s = filter.Survey(s)
	err = h.update(ctx, teamName, func(t *rules.Team) (events []team.Event) {
		awaited, events = t.Survey(s, time.Now())
		return events
	})
	filter.Hide(&awaited)
	return awaited, err
}

// ForgetTeam deletes all that is stored for a team.
func (h *Hub) ForgetTeam(ctx context.Context, teamName string) error {
	ts, err := h.lockTeam(ctx, teamName)
	if err != nil {
		return err
	}
	if ts.team.Seq() == 0 {
		ts.mu.Unlock()
		return fault.New(fault.NotFound, "there is no team %s: huddle status names the active ones", teamName)
	}
	b, err := h.batchLocked(ts)
	if err == nil {
		b.Erase = true
		b.Events = nil
		h.work.Forget(teamName)
		ts.team = rules.New(h.opts.Rules)
		ts.saved = 0
	}
	ts.mu.Unlock()
	if err != nil {
		return err
	}
	return b.wait()
}
