// Package autosave takes snapshots of a repository's checkouts as they change, in the background. It also
// keeps track of whose changes they are, so that an agent can be told when its own vanish.
package autosave

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"huddle/internal/repo"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar/history"
	"huddle/internal/station/snapshot"
)

// Options connect a [Saver] to its repository.
type Options struct {
	CommonDir string
	Store     *snapshot.Store
	Paused    func(checkoutID, root string) bool
	Logger    *slog.Logger
}

// A Saver saves the work of one repository's checkouts. It is safe for concurrent use.
type Saver struct {
	opts    Options
	history *history.Store // its own, so that a large snapshot does not hold up a hook's questions

	ctx   context.Context // ends when the Saver is closed
	stop  context.CancelFunc
	tasks sync.WaitGroup

	fileMu sync.Mutex // serialises writes of the owners' file; it is taken before mu

	mu      sync.Mutex
	workers map[string]*worker // by root
	team    string
	calls   toolCalls
	owners  *owners
}

// New returns a Saver, which works until ctx ends or it is closed.
func New(ctx context.Context, opts Options) *Saver {
	s := &Saver{
		opts: opts, history: history.New(opts.CommonDir), workers: map[string]*worker{}, owners: loadOwners(opts.Store),
	}
	s.ctx, s.stop = context.WithCancel(ctx)
	return s
}

// Close stops the Saver, and waits for its goroutines and processes.
func (s *Saver) Close() {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.tasks.Wait()
	s.history.Close()
}

// SetTeam sets the team that later snapshots belong to. It must be called before [Saver.Changed].
func (s *Saver) SetTeam(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.team = name
}

func (s *Saver) teamName() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.team
}

// Changed notes a new state of a checkout, and returns at once.
func (s *Saver) Changed(c repo.Checkout, state checkout.State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	w := s.workers[c.Root]
	if w == nil {
		w = newWorker(s, c)
		s.workers[c.Root] = w
		s.tasks.Go(func() { w.run(s.ctx) })
	}
	w.changedLocked(state)
}

// Removed notes that a checkout is no longer at its root, and returns at once.
func (s *Saver) Removed(c repo.Checkout) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if w := s.workers[c.Root]; w != nil {
		delete(s.workers, c.Root)
		close(w.removed)
	}
}

// Flush waits until the changes that have been noted in the checkout at root are saved, or ctx ends. Force
// also saves the files that were put off for changing too often.
func (s *Saver) Flush(ctx context.Context, root string, force bool) {
	s.mu.Lock()
	w := s.workers[root]
	if w == nil {
		s.mu.Unlock()
		return
	}
	done := w.requestFlushLocked(force)
	s.mu.Unlock()
	select {
	case <-done:
	case <-w.removed:
	case <-ctx.Done():
	case <-s.ctx.Done():
	}
}

// Hurry has the changes that have been noted in the checkout at root saved without the usual pause. It
// returns at once.
func (s *Saver) Hurry(root string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if w := s.workers[root]; w != nil {
		w.requestFlushLocked(false)
	}
}

// Prune keeps the store within its bounds.
func (s *Saver) Prune(ctx context.Context) error {
	now := time.Now()
	followed := map[string]bool{}
	s.mu.Lock()
	for _, w := range s.workers {
		followed[w.checkoutID] = true
	}
	s.owners.expire(now.Add(-snapshot.MaxAge))
	s.mu.Unlock()
	return s.opts.Store.Prune(ctx, snapshot.Bounds{
		Now: now, MaxBytes: snapshot.MaxBytes, Followed: func(id string) bool { return followed[id] },
	})
}

// Forget forgets whose changes are whose, and the losses that have not been told.
func (s *Saver) Forget() {
	s.mu.Lock()
	s.owners = &owners{Files: map[string]map[string]*owner{}, unsaved: true}
	s.mu.Unlock()
	s.saveOwners()
}
