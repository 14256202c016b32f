// Package autotest tests the merge of a repository's unlanded work in the background, while its agents go on.
//
// A round of tests is a dry run of package land on every checkout's files, committed or not. Its results say
// which work would land, and which pairs pass alone and fail together. Only a repository for which the person
// has set a test command is tested, and only work that was made on this machine.
package autotest

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"huddle/internal/config"
	"huddle/internal/land/scratch"
	"huddle/internal/sleep"
	"huddle/internal/station/enrol"
	"huddle/internal/station/radar"
)

const (
	// retryDelay is how long a round that has given way to a landing waits before it asks for the tree again.
	retryDelay = time.Second

	// A round is overdue once it has taken both minOverdue, and overdueFactor times as long as the one before.
	minOverdue    = 5 * time.Minute
	overdueFactor = 4
)

// Options connect a [Runner] to its repository.
type Options struct {
	Home      config.Home
	CommonDir string

	// Slot has a buffer of one, and is shared by a station's runners. A runner fills it while it tests.
	Slot chan struct{}

	Command func() enrol.TestCommand
	Radar   func() *radar.Radar
	Paused  func(radar.Checkout) bool

	// Changed is called when [Runner.Findings] would give another answer.
	Changed func()
	Logger  *slog.Logger
}

// A Runner tests one repository's work. It is safe for concurrent use.
type Runner struct {
	opts Options

	ctx   context.Context // ends when the Runner is closed
	stop  context.CancelFunc
	tasks sync.WaitGroup

	mu      sync.Mutex
	command enrol.TestCommand
	results *results      // replaced, never changed
	testing *plan         // of the round that is under way, if one is
	began   time.Time     // when that did
	took    time.Duration // how long the one before ran; zero if there was none
	active  bool          // the goroutine that runs rounds has been started
	pending bool          // a round has been asked for since the last one began
	watched string        // see [Runner.watchBreaksLocked]
}

// New returns a Runner, which works until ctx ends or it is closed. It has the results of its last run.
func New(ctx context.Context, opts Options) *Runner {
	r := &Runner{opts: opts, results: loadResults(opts.Home, opts.CommonDir)}
	r.ctx, r.stop = context.WithCancel(ctx)
	r.Reload()
	return r
}

// Close stops the Runner, and waits for its tests to end.
func (r *Runner) Close() {
	r.mu.Lock()
	r.stop()
	r.mu.Unlock()
	r.tasks.Wait()
}

// Reload catches up with the test command. If that has changed, the tests that are running are stopped, and
// the earlier results no longer count.
func (r *Runner) Reload() {
	command := r.opts.Command()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.command = command
	if r.results.Command != command {
		r.results = &results{Command: command}
	}
	if r.testing != nil && r.testing.command != command {
		r.testing.cancel()
	}
}

// Forget drops the results, and deletes them and the scratch tree from the state folder.
func (r *Runner) Forget() error {
	r.mu.Lock()
	r.results = &results{Command: r.command}
	r.mu.Unlock()
	return Forget(r.opts.Home, r.opts.CommonDir)
}

// Request asks for a round of tests, and returns at once. Requests that are made during a round count as one.
func (r *Runner) Request() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requestLocked()
}

func (r *Runner) requestLocked() {
	if r.command.Line == "" || r.ctx.Err() != nil {
		return
	}
	r.pending = true
	// Half-written code may loop forever, and its mended version should not wait for the time limit.
	if r.testing != nil && r.took > 0 && time.Since(r.began) > max(minOverdue, overdueFactor*r.took) {
		r.testing.cancel()
	}
	if !r.active {
		r.active = true
		r.tasks.Go(r.runRounds)
	}
}

func (r *Runner) runRounds() {
	for r.takeRequest() {
		err := r.runRound(r.ctx)
		switch {
		case errors.Is(err, scratch.ErrWanted):
			sleep.For(r.ctx, retryDelay)
			r.Request()
		case err != nil && !errors.Is(err, context.Canceled):
			r.opts.Logger.Warn("cannot test the work in the background", "repository", r.opts.CommonDir, "error", err)
		}
	}
}

// takeRequest reports whether a round is due. If none is, the caller must stop.
func (r *Runner) takeRequest() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.active = r.pending && r.ctx.Err() == nil
	r.pending = false
	return r.active
}

// runRound tests the work as it is now, unless it is as it was in the last round.
func (r *Runner) runRound(ctx context.Context) error {
	p, err := r.plan(ctx)
	if p == nil {
		return err
	}
	if len(p.work) == 0 {
		return r.finish(p, nil)
	}
	select {
	case r.opts.Slot <- struct{}{}:
		defer func() { <-r.opts.Slot }()
	case <-ctx.Done():
		return ctx.Err()
	}
	tree, ctx, err := scratch.OpenBackground(ctx, scratch.Options{Home: r.opts.Home, Checkout: p.source})
	if err != nil {
		return errors.Join(err, r.finish(p, p.notRun()))
	}
	defer tree.Close()
	if p, err = r.plan(ctx); p == nil { // the waits above may have been long
		return errors.Join(err, context.Cause(ctx))
	}

	ctx, p.cancel = context.WithCancel(ctx)
	defer p.cancel()
	r.beginTesting(p)
	defer r.endTesting()
	outcomes, err := p.run(ctx, tree)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		outcomes = p.notRun()
	}
	return errors.Join(err, r.finish(p, outcomes))
}

func (r *Runner) beginTesting(p *plan) {
	r.mu.Lock()
	r.testing = p
	r.began = time.Now()
	r.mu.Unlock()
	r.opts.Changed()
}

// endTesting also counts the time of a round that was stopped, so that slow tests get to finish in the end.
func (r *Runner) endTesting() {
	r.mu.Lock()
	r.testing = nil
	r.took = time.Since(r.began)
	r.mu.Unlock()
	r.opts.Changed()
}

// finish stores the results of a round.
func (r *Runner) finish(p *plan, outcomes map[string]outcome) error {
	next := p.results(outcomes)
	r.mu.Lock()
	current := r.command == p.command && r.ctx.Err() == nil
	if current {
		r.results = next
	}
	r.testing = nil
	r.mu.Unlock()
	if !current {
		return nil
	}
	defer r.opts.Changed()
	return next.save(r.opts.Home, r.opts.CommonDir)
}
