package link

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/worksync"
	"huddle/internal/server/api"
	"huddle/internal/station/enrol"
	"huddle/internal/station/machine"
	"huddle/internal/team"
)

// patience is how long a request may go unanswered before the hub is taken to be gone.
const patience = 5 * time.Second

var errClosed = fault.New(fault.Unavailable, "the link to the team's hub has closed: try again")

// A Link stands for one repository's team on a remote hub. It has the methods of a
// station's hub, which ignore the team's name, and is safe for concurrent use.
type Link struct {
	Binding enrol.Binding
	Machine machine.Machine
	Filter  *Filter

	// Client reaches the hub directly, for the team Binding.Team. What is sent
	// through it must first have been put to Filter.
	Client *api.Client

	// Bundles have connections of their own, so that on HTTP/1.1 no hook has to
	// dial because a long wait has taken the one that was warm.
	bundles   *api.Client
	transport http.RoundTripper // of Client
	folder    string
	log       *slog.Logger

	ctx   context.Context // ends when the link stops
	stop  context.CancelFunc
	tasks sync.WaitGroup
	wake  chan struct{} // has the sender look for work

	mu        sync.Mutex
	changed   chan struct{} // closed and replaced when the health or the outbox has
	health    health
	outbox    *outbox
	riders    riders
	residents *residents
	trays     map[string]tray // by agent
}

func open(b enrol.Binding, opts Options, config *settings) (*Link, error) {
	m, err := machine.Load(opts.Home)
	if err != nil {
		return nil, err
	}
	files := loadFileNames(m, filepath.Join(folder(opts.Home, b), "files.jsonl"), opts.Logger)
	l := &Link{
		Binding: b, Machine: m, Filter: newFilter(b, config, files),
		bundles: api.NewRemoteClient(b.URL, noRedirects{newTransport(b)}, b.Token), transport: noRedirects{newTransport(b)},
		folder: folder(opts.Home, b), log: opts.Logger.With("team", b.Handle),
		wake: make(chan struct{}, 1), changed: make(chan struct{}), trays: make(map[string]tray),
	}
	l.Client = api.NewRemoteClient(b.URL, l.transport, b.Token)
	if l.outbox, err = openOutbox(l.folder, l.log); err != nil {
		return nil, err
	}
	l.residents, l.riders.stream = loadResidents(l.folder), rand.Text()[:16]
	l.ctx, l.stop = context.WithCancel(context.Background())
	l.health = newHealth(l.ctx)
	l.tasks.Go(l.keepSending)
	if opts.Config.NotifyCommand != "" {
		l.tasks.Go(func() { l.followNotices(opts.Notify) })
	}
	return l, nil
}

// Done is closed when the link has stopped: the repository has left or joined anew,
// or the process is ending.
func (l *Link) Done() <-chan struct{} { return l.ctx.Done() }

// halt stops the link. Once it has returned, nothing more is written to its folder.
func (l *Link) halt() {
	l.mu.Lock()
	l.stop()
	l.mu.Unlock()
	l.tasks.Wait()
	l.Filter.close()
	l.Client.Close()
	l.bundles.Close()
}

// close halts the link, and makes one brief attempt at what only memory holds. If
// the repository has left, that includes a farewell from each of its agents.
func (l *Link) close(left bool) {
	l.halt()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	l.mu.Lock()
	b := api.Bundle{Settled: l.riders.settled[:min(len(l.riders.settled), api.MaxBundled)]}
	if left {
		b.Survey = &team.Survey{Repository: l.Filter.Place(l.Binding.CommonDir)}
		for _, a := range l.residents.all() {
			b.Calls = append(b.Calls, l.farewell(a))
		}
		b.Calls = b.Calls[:min(len(b.Calls), api.MaxBundled)]
	}
	worthTrying := l.health.usable() && (left || len(b.Settled) > 0)
	l.mu.Unlock()
	if worthTrying {
		_, _ = l.bundles.Send(ctx, l.Binding.Team, b) // or else alerts repeat, and agents expire
		if left {
			_, _ = l.Client.Publish(ctx, l.Binding.Team, worksync.Update{Source: l.Filter.source(worksync.Source{Repository: l.Binding.CommonDir})}) // or else its work lingers
		}
		l.Client.Close()
		l.bundles.Close()
	}
}

// Settle ends a lease, without waiting: the hub hears of it before the next call.
func (l *Link) Settle(_ context.Context, _ string, r team.Receipt, carried bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return errClosed
	}
	l.settleLocked(l.outbox.settleReturned(r, carried), carried)
	return nil
}

func (l *Link) settleLocked(r team.Receipt, carried bool) {
	if !r.IsZero() {
		l.riders.settle(r, carried)
		l.rouse()
	}
}

// Survey hands a survey over without waiting: the hub has it before the next call.
// It returns what agents were waiting for when the hub last said.
func (l *Link) Survey(_ context.Context, _ string, s team.Survey) ([]team.Awaited, error) {
	s, size, err := l.Filter.survey(s)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.riders.replaceSurvey(s, size)
	l.rouse()
	return relocate(l.riders.awaited, l.Filter.Local, l.Filter.files.restorePath), nil
}

// AwaitWake is the hub's, and waits out any outage.
func (l *Link) AwaitWake(ctx context.Context, _ string, who team.Who) (bool, error) {
	const longest = 45 * time.Second // proxies end a request that is quiet for a minute
	for who = l.Filter.Who(who); ; {
		// The call that made the agent idle may still be in the outbox.
		connected, release, err := l.Connected(ctx)
		if err != nil {
			return false, err
		}
		poll, cancel := context.WithTimeout(connected, longest)
		due, err := l.Client.AwaitWake(poll, l.Binding.Team, who)
		ended := poll.Err() != nil
		cancel()
		release()
		if err == nil {
			return due, nil
		}
		if !ended {
			l.PauseAfterFailure(ctx)
		}
	}
}

// Identify is the hub's. Of this machine's agents, it returns what the station knows them by.
func (l *Link) Identify(ctx context.Context, _ string, who team.Who) (team.Who, error) {
	known, err := inquire(ctx, l, func(ctx context.Context) (team.Who, error) {
		return l.Client.Identify(ctx, l.Binding.Team, l.Filter.Who(who))
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	known.Repository, known.Checkout = l.Filter.Local(known.Repository), l.Filter.Local(known.Checkout)
	return l.residents.restore(known, l.Machine), err
}

// Status is the hub's.
func (l *Link) Status(ctx context.Context, _ string) (hub.Status, error) {
	return inquire(ctx, l, func(ctx context.Context) (hub.Status, error) { return l.Client.Status(ctx, l.Binding.Team) })
}

// inquire asks the hub something, after all that was said before.
func inquire[T any](ctx context.Context, l *Link, ask func(context.Context) (T, error)) (answer T, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	if err := l.catchUp(ctx); err != nil {
		return answer, err
	}
	if answer, err = ask(ctx); err != nil && (ctx.Err() != nil || transient(err)) {
		l.doubt()
		err = l.explain(err)
	}
	return answer, err
}
