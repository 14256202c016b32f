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
	"huddle/internal/hub/worksync"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/station/enrol"
	"huddle/internal/station/machine"
	"huddle/internal/team"
)

// requestTimeout is how long a request may go unanswered before the hub is taken to be gone.
const requestTimeout = 5 * time.Second

var errClosed = fault.New(fault.Unavailable, "the link to the team's hub has closed: try again")

// A Link stands for one repository's team on a remote hub. It is the [rpc.Conn] to
// that team, and is safe for concurrent use.
type Link struct {
	Binding enrol.Binding
	Machine machine.Machine
	Filter  *Filter

	// Client reaches the hub directly, for the team Binding.Team. What is sent
	// through it must first have been put to Filter.
	Client *api.Client

	// Bundles have connections of their own, so that on HTTP/1.1 no hook has to
	// dial because a long wait has taken the one that was warm.
	bundles    *api.Client
	transport  http.RoundTripper // of Client
	operations *rpc.Mux
	folder     string
	log        *slog.Logger

	ctx   context.Context // ends when the link stops
	stop  context.CancelFunc
	tasks sync.WaitGroup
	wake  chan struct{} // has the sender look for work

	mu          sync.Mutex
	changed     chan struct{} // closed and replaced when the health or the outbox has
	health      health
	outbox      *outbox
	piggyback   piggyback
	localAgents *localAgents
	lateReplies map[string]lateReply // by agent
}

func open(b enrol.Binding, opts Options, config *settings) (*Link, error) {
	m, err := machine.Load(opts.Home)
	if err != nil {
		return nil, err
	}
	files := loadFileNames(m, filepath.Join(folder(opts.Home, b), "files.jsonl"), opts.Logger)
	l := &Link{
		Binding:     b,
		Machine:     m,
		Filter:      newFilter(b, config, files),
		bundles:     api.NewRemoteClient(b.URL, noRedirects{newTransport(b)}, b.Token),
		transport:   noRedirects{newTransport(b)},
		folder:      folder(opts.Home, b),
		log:         opts.Logger.With("team", b.Handle),
		wake:        make(chan struct{}, 1),
		changed:     make(chan struct{}),
		lateReplies: make(map[string]lateReply),
	}
	l.Client = api.NewRemoteClient(b.URL, l.transport, b.Token)
	l.operations = l.allowedOperations()
	if l.outbox, err = openOutbox(l.folder, l.log); err != nil {
		return nil, err
	}
	l.localAgents = loadLocalAgents(l.folder)
	l.piggyback.stream = rand.Text()[:16]
	l.ctx, l.stop = context.WithCancel(context.Background())
	l.health = newHealth(l.ctx)
	l.tasks.Go(l.sendLoop)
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
// the repository has left, that includes word that each of its agents has gone.
func (l *Link) close(left bool) {
	l.halt()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	l.mu.Lock()
	b := api.Bundle{Settled: l.piggyback.settled[:min(len(l.piggyback.settled), api.MaxBundled)]}
	if left {
		b.Survey = &team.Survey{Repository: l.Filter.Place(l.Binding.CommonDir)}
		for _, a := range l.localAgents.all() {
			b.Calls = append(b.Calls, l.goneCall(a))
		}
		b.Calls = b.Calls[:min(len(b.Calls), api.MaxBundled)]
	}
	worthTrying := l.health.usable() && (left || len(b.Settled) > 0)
	l.mu.Unlock()
	if worthTrying {
		_, _ = api.SendBundle.DoFor(ctx, l.bundles, l.Binding.Team, b) // or else alerts repeat, and agents expire
		if left {
			noWork := worksync.Update{Source: l.Filter.source(worksync.Source{Repository: l.Binding.CommonDir})}
			_, _ = rpc.Publish.DoFor(ctx, l.Client, l.Binding.Team, noWork) // or else its work lingers
		}
		l.Client.Close()
		l.bundles.Close()
	}
}

func (l *Link) settleLocked(r team.Receipt, carried bool) {
	if !r.IsZero() {
		l.piggyback.settle(r, carried)
		l.wakeSender()
	}
}
