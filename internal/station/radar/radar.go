// Package radar follows the trunk and every checkout of one repository, and
// reports where their work, committed or not, would conflict.
//
// Git is the only source of what has changed. Hooks, file system events and
// polling merely say where to ask it first.
package radar

import (
	"context"
	"errors"
	"log/slog"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/hub/worksync"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar/history"
)

// A Radar follows one repository. It is safe for concurrent use.
//
// Its locks are taken in this order: listing, a track's reading, mu. Checkouts
// are read outside mu, so that a slow one does not hold up an edit in another.
type Radar struct {
	commonDir string
	opts      Options
	history   *history.Store
	watcher   *checkout.Watcher // nil in a scan
	report    atomic.Pointer[Report]
	news      chan struct{} // holds a value while a call of notify is due

	ctx     context.Context // ends when the Radar is closed
	stop    context.CancelFunc
	closing sync.RWMutex // keeps tasks from growing once Close waits for it
	tasks   sync.WaitGroup

	listing sync.Mutex
	layout  layout

	mu          sync.Mutex
	engine      *conflict.Engine
	tracks      map[string]*track // by root
	trunk       Trunk
	upstream    conflict.Commit  // the trunk as it was last fetched or pushed
	lineage     worksync.Lineage // zero until it is needed
	crossing    *crossing        // nil unless the work is shared; a writer also holds listing
	unpublished bool             // the report may be out of date
	unjudged    error            // why some pair could not be judged, if it could not
	logged      string           // the last such error that was logged
}

func newRadar(ctx context.Context, commonDir string, opts Options) (*Radar, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	r := &Radar{commonDir: repo.Resolve(commonDir), opts: opts, news: make(chan struct{}, 1), tracks: map[string]*track{}}
	r.ctx, r.stop = context.WithCancel(ctx)
	r.history = history.New(r.commonDir)
	r.engine = conflict.NewEngine(r.working())
	r.report.Store(&Report{})
	return r, nil
}

// Scan reports once on the repository that dir is in, which may be bare. A
// checkout that cannot be read is reported with its problem, unless none can.
func Scan(ctx context.Context, dir string, opts Options) (Report, error) {
	out, err := checkout.Git(ctx, dir, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		if _, found := repo.Find(dir); !found && !errors.Is(err, exec.ErrNotFound) {
			return Report{}, fault.New(fault.NotFound, "this folder is not a git repository, nor in one: go to one")
		}
		return Report{}, fault.New(fault.NotFound, "find the repository: %w", err)
	}
	r, err := newRadar(ctx, strings.TrimSuffix(string(out), "\n"), opts)
	if err != nil {
		return Report{}, err
	}
	defer r.Close()

	var known []repo.Checkout
	if c, ok := repo.Find(dir); ok && repo.Resolve(c.CommonDir) == r.commonDir && isWorkTree(ctx, c) {
		known = append(known, c)
	}
	if err := r.inventory(ctx, thorough, known...); err != nil {
		return Report{}, err
	}
	r.publish()
	report := r.Report()
	if len(report.Checkouts) > 0 && !slices.ContainsFunc(report.Checkouts, func(c Checkout) bool { return c.Problem == "" }) {
		return Report{}, errors.New(report.Checkouts[0].Problem)
	}
	return report, ctx.Err()
}

// isWorkTree tells a checkout from a folder whose .git is, or names, a bare
// repository.
func isWorkTree(ctx context.Context, c repo.Checkout) bool {
	out, err := checkout.Git(ctx, c.Root, "rev-parse", "--is-bare-repository")
	return err != nil || !strings.HasPrefix(string(out), "true")
}

// Follow starts to follow the repository at commonDir, until ctx ends or the
// Radar is closed. It returns at once and reads the checkouts in the background.
//
// Notify is called after the first report, and after any that differs in its
// conflicts, shared files, trunk or parcels, in which checkouts there are, or in
// what was not compared. The calls come one at a time from a goroutine that holds no lock,
// and one call can stand for several reports.
func Follow(ctx context.Context, commonDir string, opts Options, notify func()) (*Radar, error) {
	r, err := newRadar(ctx, commonDir, opts)
	if err != nil {
		return nil, err
	}
	if opts.Watches == nil {
		opts.Watches = checkout.SystemBudget()
	}
	r.watcher = checkout.NewWatcher(opts.Watches)
	r.tasks.Go(func() { newPatrol(r).run(r.ctx) })
	r.tasks.Go(func() {
		for {
			select {
			case <-r.news:
				notify()
			case <-r.ctx.Done():
				return
			}
		}
	})
	return r, nil
}

// Close stops the Radar and waits for its goroutines and processes, and for a
// call of notify that is under way.
func (r *Radar) Close() {
	r.closing.Lock()
	r.stop()
	r.closing.Unlock()
	r.tasks.Wait()
	for _, t := range r.tracks {
		t.ignorer.Close()
	}
	r.history.Close()
}

// Look reads the given paths of the checkout at root, which have just been
// edited, or all of it if none are given. When it returns nil, [Radar.Report]
// reflects them. If ctx ends first, the reading goes on in the background.
func (r *Radar) Look(ctx context.Context, root string, paths ...string) error {
	paths = slices.Clone(paths)
	_, err := await(ctx, r, func(ctx context.Context) (struct{}, error) {
		t, paths, err := r.prepare(ctx, root, paths...)
		if err == nil {
			r.refreshRivals(ctx, t, paths)
			err = r.refresh(ctx, t, request{named: paths, all: len(paths) == 0})
		}
		return struct{}{}, err
	})
	return err
}

// CatchUp is [Radar.Look] for a checkout in which anything may have happened. If
// it is watched, only what the system has reported since the last time is read.
func (r *Radar) CatchUp(ctx context.Context, root string) error {
	_, err := await(ctx, r, func(ctx context.Context) (struct{}, error) {
		t, _, err := r.prepare(ctx, root)
		if err == nil {
			req, _ := r.requestFor(ctx, t, r.watcher.Since(t.Root))
			err = r.refresh(ctx, t, req)
		}
		return struct{}{}, err
	})
	return err
}

// Try returns the conflicts that the checkout at root does not have now, and
// would have if content were written to path, or if path were deleted. Content must not
// be changed afterwards.
func (r *Radar) Try(ctx context.Context, root, path string, content []byte, deleted bool) ([]conflict.Conflict, error) {
	return ask(ctx, r, func(ctx context.Context) ([]conflict.Conflict, error) {
		t, paths, err := r.prepare(ctx, root, path)
		if err != nil || r.opts.ignoresPath(paths[0]) || checkout.SubmoduleOf(t.Submodules(), paths[0]) != "" {
			return nil, err
		}
		r.refreshRivals(ctx, nil, paths)
		if err := r.refreshCommits(ctx, t); err != nil {
			return nil, err
		}
		file, stored, err := r.imagine(ctx, t, paths[0], content, deleted)
		if err != nil {
			return nil, err
		}
		r.mu.Lock()
		created, err := r.engine.Try(ctx, t.Root, paths[0], file, stored)
		remote, failure := r.tryLocked(ctx, t, paths[0], file, stored)
		r.mu.Unlock()
		created, err = append(created, remote...), errors.Join(err, failure)
		if len(created) == 0 {
			return nil, err
		}
		// Asked last because it is seldom needed, and may start a process.
		if ignored, err := r.gitIgnores(ctx, t, paths[0]); ignored || err != nil {
			return nil, err
		}
		return slices.DeleteFunc(created, r.opts.ignoresConflict), nil
	})
}

// prepare takes an inventory for a call about the checkout at root, and
// returns its track and the paths in their shortest form.
func (r *Radar) prepare(ctx context.Context, root string, paths ...string) (*track, []string, error) {
	for i, rel := range paths {
		if err := checkout.CheckPath(rel); err != nil {
			return nil, nil, err
		}
		paths[i] = path.Clean(rel)
	}
	d := glance
	if len(paths) == 0 {
		d = thorough
	}
	if err := r.inventory(ctx, d); err != nil {
		return nil, nil, err
	}
	if t := r.track(root); t != nil {
		return t, paths, nil
	}
	c, ok := checkout.At(root, r.commonDir)
	if ok && r.track(c.Root) == nil && isWorkTree(ctx, c) {
		if err := r.inventory(ctx, thorough, c); err != nil {
			return nil, nil, err
		}
	}
	if t := r.track(c.Root); ok && t != nil {
		return t, paths, nil
	}
	return nil, nil, fault.New(fault.NotFound, "%s is not a checkout of %s", root, r.commonDir)
}

// await runs a task for as long as the Radar is open and publishes what it
// changed, but waits for that only until ctx ends.
func await[T any](ctx context.Context, r *Radar, task func(context.Context) (T, error)) (T, error) {
	return ask(ctx, r, func(ctx context.Context) (T, error) {
		defer r.publish()
		return task(ctx)
	})
}

// ask is [await] for a question. A report can be held up by thousands of files that have
// no bearing on the answer, so it waits for one only if the last lacks a checkout.
func ask[T any](ctx context.Context, r *Radar, task func(context.Context) (T, error)) (T, error) {
	var zero, result T
	done := make(chan error, 1)
	r.closing.RLock()
	if r.ctx.Err() != nil {
		done <- fault.New(fault.Unavailable, "%s is no longer followed", r.commonDir)
	} else {
		r.tasks.Go(func() {
			var err error
			if result, err = task(r.ctx); r.reportLacksCheckout() {
				r.publish()
			}
			done <- err
			r.publish()
		})
	}
	r.closing.RUnlock()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

// reportLacksCheckout reports whether a checkout is being compared that the latest report
// does not show as such. The hub holds no edit for a checkout until it has heard of it.
func (r *Radar) reportLacksCheckout() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	report := r.Report()
	for root, t := range r.tracks {
		if c, ok := report.Checkout(root); t.counts() && !t.unsettled() && (!ok || c.Unsettled) {
			return true
		}
	}
	return false
}
