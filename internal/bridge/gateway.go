package bridge

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"huddle/internal/fault"
)

// The gateway's limits.
const (
	MaxPrompt = 16 << 20 // bytes in one prompt
	MaxQueue  = 100      // unfinished turns in one context
	MaxTurns  = 1_000    // unfinished turns of one peer
	MaxChain  = 8        // calls within calls
	MaxPage   = 1_000    // tasks in a [Page]

	maxPending  = 16 * MaxPrompt // bytes in the prompts of all unfinished turns
	defaultPage = 50
)

// The defaults for the zero values in a [Config].
const (
	defaultKeepWarm         = 10 * time.Minute
	defaultLocalAnswerWait  = 3 * time.Second
	defaultRemoteAnswerWait = 5 * time.Minute
)

// Config configures a [Gateway]. The zero value is usable.
type Config struct {
	Logger *slog.Logger // nil means no log

	// Environ is the hub's environment, from which a peer gets the basics and what
	// its config names.
	Environ []string

	// Enrolled reports whether a folder, whose links are resolved, is open to remote
	// callers of a peer that lists none of its own. Nil means that none is.
	Enrolled func(dir string) bool

	// DefaultDir returns the folder for a call that names none, to a peer that lists
	// none. Nil means that such a call is refused.
	DefaultDir func(ctx context.Context, by Caller) (string, error)

	// OnActivity, if set, is told what each peer on this machine does, in order for
	// each agent. The peer waits for it.
	OnActivity func(Activity)

	// OnChange, if set, is called once a task's new state has been stored. It must not block.
	OnChange func()

	// Discover, if set, brings up to date the peers that a team has elsewhere. It is
	// called before they are listed, and before one that is not known is called.
	Discover func(ctx context.Context, team string) error

	// HasAgent, if set, reports whether a team has an agent with a name. It lets a call to an agent
	// that is not a peer be told how to make it one.
	HasAgent func(ctx context.Context, team, name string) bool

	// Watch, if set, is called for each turn of a peer on this machine, with its folder and a context that ends
	// with the turn. If it returns an error, the turn is stopped for that reason.
	Watch func(ctx context.Context, dir string) error

	// KeepWarm is how long an unused conversation stays open. Zero means 10 minutes.
	KeepWarm time.Duration

	// AnswerWait is how long a permission request stands while nobody follows its
	// task. Zero means 3 seconds for a local caller, which follows throughout, and
	// 5 minutes for a remote one, whose stream may end at the request.
	AnswerWait time.Duration
}

// A Gateway owns tasks: it stores them, runs them on peers and streams them to
// callers. It is safe for concurrent use.
//
// Each context in use has a [turnQueue], whose goroutine holds the conversation and runs
// its turns in order. Each unfinished task has a [run], which holds its latest events. One
// [taskWriter] stores the new events of all runs in one commit.
//
// Locks are taken in this order: the gateway's, a run's, the writer's.
type Gateway struct {
	cfg    Config
	store  Store
	writer *taskWriter

	mu          sync.Mutex
	peers       map[peerKey]*peer
	defaultPeer string // the default peer, if one was chosen
	queues      map[ContextKey]*turnQueue
	openers     map[string]*turnQueue // by the id of the task that opened the conversation, as HUDDLE_CHAIN has it
	runs        map[string]*run
	pending     int // see maxPending

	lifetime context.Context
	stop     context.CancelCauseFunc
	workers  sync.WaitGroup
}

var _ Service = (*Gateway)(nil)

// New starts a gateway whose only peer is [Echo]. Tasks that a crash interrupted
// fail, but for resumable ones, which wait for a call of [Gateway.Adopt] once their
// peers have been added. The caller closes the gateway, and then the store.
func New(ctx context.Context, s Store, cfg Config) (*Gateway, error) {
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	cfg.KeepWarm = cmp.Or(cfg.KeepWarm, defaultKeepWarm)
	g := &Gateway{
		cfg: cfg, store: s, peers: make(map[peerKey]*peer), runs: make(map[string]*run),
		queues: make(map[ContextKey]*turnQueue), openers: make(map[string]*turnQueue),
	}
	g.lifetime, g.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	g.peers[peerKey{name: Echo}] = newPeer(g.lifetime, echoSpec())
	g.writer = startWriter(s, cfg.Logger, g.release, cfg.OnChange)
	if err := g.adoptAll(ctx, false); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// Close fails the tasks in progress that are not resumable, and returns once that is
// stored and every peer's process has ended. It may be called more than once.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.suspendLocked()
	g.stop(errStopping())
	g.mu.Unlock()
	g.workers.Wait()
	g.writer.close()
}

// Busy reports whether a turn is running or queued, which [Gateway.Close] would fail.
func (g *Gateway) Busy() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.pending > 0
}

func errStopping() error { return fault.New(fault.Unavailable, "the hub was stopped") }

// release drops a run from memory, once its end is stored or it has been given up.
func (g *Gateway) release(id string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.runs, id)
}

// find returns the run of an unfinished task, or a temporary one built from a final task's record.
func (g *Gateway) find(ctx context.Context, by Caller, id string) (*run, error) {
	g.mu.Lock()
	r := g.runs[id]
	g.mu.Unlock()
	if r == nil {
		rec, ok, err := g.store.Task(ctx, id)
		if err != nil {
			return nil, err
		}
		if ok {
			r = newRun(g.writer, rec)
		}
	}
	member := g.member(by)
	maySee := r != nil && (member == "" || member == r.key.Member)
	if !maySee {
		return nil, fault.New(fault.NotFound, "there is no task %q: huddle tasks lists them", id)
	}
	return r, nil
}

// Task implements [Service].
func (g *Gateway) Task(ctx context.Context, by Caller, id string) (Task, int, error) {
	r, err := g.find(ctx, by, id)
	if err != nil {
		return Task{}, 0, err
	}
	t, events := r.view()
	return t, events, nil
}

// Tasks implements [Service].
func (g *Gateway) Tasks(ctx context.Context, by Caller, q Query) (Page, error) {
	if q.State != "" && !slices.Contains(States(), q.State) {
		return Page{}, fault.New(fault.Invalid,
			"there is no state %q: use queued, working, input-required, completed, failed or canceled", q.State)
	}
	if q.Limit < 0 || q.Limit > MaxPage {
		return Page{}, fault.New(fault.Invalid, "a page holds from 1 to %d tasks, not %d", MaxPage, q.Limit)
	}
	q.Limit = cmp.Or(q.Limit, defaultPage)
	g.writer.sync() // so that the list is no older than what callers have been told
	return g.store.Tasks(ctx, g.member(by), q)
}

// Cancel implements [Service].
func (g *Gateway) Cancel(ctx context.Context, by Caller, id string) (Task, error) {
	r, err := g.find(ctx, by, id)
	if err != nil {
		return Task{}, err
	}
	question, asked := r.question()
	if state, ok := r.cancel(); !ok {
		return Task{}, fault.New(fault.Refused, "task %s has already ended: it is %s", id, state)
	}
	g.dequeue(r)
	if err := r.await(ctx, func() bool { return r.visible.State.Final() }); err != nil {
		return Task{}, err
	}
	t, _ := r.view()
	if asked {
		g.cancelQuestion(ctx, t.Caller, r.key, question)
	}
	return t, nil
}

// Forget deletes a final task, with its prompt and reply.
func (g *Gateway) Forget(ctx context.Context, by Caller, id string) error {
	t, _, err := g.Task(ctx, by, id)
	if err != nil {
		return err
	}
	if !t.State.Final() {
		return fault.New(fault.Refused, "task %s is %s: end it first, with huddle tasks cancel %[1]s", id, t.State)
	}
	_, err = g.store.ForgetTasks(ctx, id, "")
	return err
}

// ForgetTeam cancels and deletes the tasks that a team has asked for, and counts them.
func (g *Gateway) ForgetTeam(ctx context.Context, team string) (int, error) {
	if team == "" {
		return 0, fault.New(fault.Invalid, "name the team whose tasks to forget")
	}
	g.CancelAll(ctx, func(by Caller) bool { return by.Team == team })
	g.writer.sync()
	return g.store.ForgetTasks(ctx, "", team)
}
