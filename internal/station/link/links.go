// Package link is a station's way to a team on another machine's hub.
//
// Everything for that hub passes one [Filter]. A call that finds the link healthy
// costs one round trip, and takes along what else was waiting. Otherwise its caller
// goes on, and the call waits in an outbox on disk, from which one goroutine sends
// it later: in order, and numbered so that it takes effect once.
package link

import (
	"context"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/server/api"
	"huddle/internal/station/checkout"
	"huddle/internal/station/enrol"
	"huddle/internal/team"
)

// Options configure [Open].
type Options struct {
	Home   config.Home
	Config config.Config // in force until config.toml is read
	Logger *slog.Logger

	// Notify is given each message and ticket for this machine's person, if Config
	// has a command for them. If it fails, it is given the same event again later.
	Notify func(ctx context.Context, handle string, e team.Event) error
}

// Links holds a link for each repository that has joined a hub, and follows the
// state folder as they join and leave. It is safe for concurrent use.
type Links struct {
	opts    Options
	list    enrol.List
	config  *settings
	leaving sync.WaitGroup

	mu       sync.Mutex
	byHandle map[string]*Link // nil once closed
	broken   map[string]error // by handle, why there is no link
	stamps   checkout.FileStats
}

// Open starts the links of a state folder. The caller closes them.
func Open(opts Options) *Links {
	ls := &Links{
		opts: opts, list: enrol.List{Home: opts.Home}, config: newSettings(opts.Home, opts.Config),
		byHandle: make(map[string]*Link), broken: make(map[string]error), stamps: checkout.FileStats{},
	}
	ls.All()
	return ls
}

// Close stops every link. What is queued stays, for the next run.
func (ls *Links) Close() {
	ls.mu.Lock()
	links := ls.byHandle
	ls.byHandle = nil
	ls.mu.Unlock()
	var closing sync.WaitGroup
	for _, l := range links {
		closing.Go(func() { l.close(false) })
	}
	closing.Wait()
	ls.leaving.Wait()
}

// Of returns the link of the team with a handle, or nil if that is not a joined team.
func (ls *Links) Of(handle string) (*Link, error) {
	if !strings.Contains(handle, "@") { // as nearly every team of the hub's own
		return nil, nil
	}
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.byHandle == nil {
		return nil, errClosed
	}
	if !ls.stamps.Unchanged() {
		ls.loadLocked()
	}
	return ls.byHandle[handle], ls.broken[handle]
}

// All returns every link, having read the bindings afresh.
func (ls *Links) All() []*Link {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.byHandle != nil {
		ls.loadLocked()
	}
	return slices.Collect(maps.Values(ls.byHandle))
}

func (ls *Links) loadLocked() {
	ls.stamps.Check(filepath.Dir(ls.list.BindingFile("")))
	bindings, err := ls.list.Bindings() // the hooks of a repository whose own is unreadable say so
	for handle, l := range ls.byHandle {
		i := slices.IndexFunc(bindings, func(b enrol.Binding) bool { return b.Mark == l.Binding.Mark })
		switch {
		case i < 0 && err == nil:
			delete(ls.byHandle, handle)
			l.stop()
			ls.leaving.Go(func() { l.close(true) })
		case i >= 0 && bindings[i] != l.Binding: // the next link takes its outbox over
			delete(ls.byHandle, handle)
			l.halt()
		}
	}
	clear(ls.broken)
	for _, b := range bindings {
		if ls.byHandle[b.Handle] != nil {
			continue
		}
		if l, err := open(b, ls.opts, ls.config); err != nil {
			ls.broken[b.Handle] = fault.New(fault.Unavailable, "open the link to %s: %w", b.URL, err)
		} else {
			ls.byHandle[b.Handle] = l
		}
	}
}

// Reap tells each hub of this machine's agents for which gone holds.
func (ls *Links) Reap(gone func(team.Profile) bool) {
	for _, l := range ls.All() {
		l.reap(gone)
	}
}

// Notice returns what the user has yet to be told about a team's link, or "".
func (ls *Links) Notice(handle string) string {
	if l, _ := ls.Of(handle); l != nil { // the call that failed has told of an error
		return l.notice(time.Now())
	}
	return ""
}

// Status tries a team's link, and describes it.
func (ls *Links) Status(ctx context.Context, handle string) (api.LinkStatus, error) {
	l, err := ls.Of(handle)
	if err != nil {
		return api.LinkStatus{}, err
	}
	if l == nil {
		return api.LinkStatus{}, fault.New(fault.NotFound, "team %s is not on another hub", handle)
	}
	return l.describe(ctx), nil
}
