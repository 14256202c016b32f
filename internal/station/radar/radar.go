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
// Its locks are taken in this order: listMu, a worktree's readMu or a break check's findMu, mu.
// Checkouts are read outside mu, so that a slow one does not hold up an edit in another.
type Radar struct {
	commonDir string
	opts      Options
	history   *history.Store
	watcher   *checkout.Watcher // nil in a scan
	report    atomic.Pointer[Report]
	news      chan struct{} // holds a value while a call of notify is due

	ctx     context.Context // ends when the Radar is closed
	stop    context.CancelFunc
	closeMu sync.RWMutex // keeps tasks from growing once Close waits for it
	tasks   sync.WaitGroup

	listMu sync.Mutex
	layout layout

	mu           sync.Mutex
	engine       *conflict.Engine
	breaks       *breakCheck
	worktrees    map[string]*worktree // by root, with the branches that count though they have none
	branches     branchState
	trunk        Trunk
	upstream     conflict.Commit  // the trunk as it was last fetched or pushed
	lineage      worksync.Lineage // zero until it is needed
	remoteMerger *remoteMerger    // nil unless the work is shared; a writer also holds listMu
	unpublished  bool             // the report may be out of date
	mergeErr     error            // why some pair could not be judged, if it could not
	logged       string           // the last such error that was logged
}

func newRadar(ctx context.Context, commonDir string, opts Options) (*Radar, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	r := &Radar{
		commonDir: repo.Resolve(commonDir),
		opts:      opts,
		news:      make(chan struct{}, 1),
		worktrees: map[string]*worktree{},
	}
	r.ctx, r.stop = context.WithCancel(ctx)
	r.history = history.New(r.commonDir)
	r.engine = conflict.NewEngine(r.working())
	r.breaks = newBreakCheck(r.engine, lockedHistory{radar: r, history: r.working()}, everyPair)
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
	if err := r.updateCheckouts(ctx, thorough, known...); err != nil {
		return Report{}, err
	}
	r.publish()
	report := r.Report()
	readable := func(c Checkout) bool { return c.Problem == "" }
	if len(report.Checkouts) > 0 && !slices.ContainsFunc(report.Checkouts, readable) {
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
// conflicts, shared files, trunk or shared work, in which checkouts there are, or in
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
	r.tasks.Go(func() { newMonitor(r).run(r.ctx) })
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
	r.closeMu.Lock()
	r.stop()
	r.closeMu.Unlock()
	r.tasks.Wait()
	for _, wt := range r.worktreesLocked() {
		wt.ignorer.Close()
	}
	r.history.Close()
}

// Look reads the given paths of the checkout at root, which have just been
// edited, or all of it if none are given. When it returns nil, [Radar.Report]
// reflects them. If ctx ends first, the read goes on in the background.
func (r *Radar) Look(ctx context.Context, root string, paths ...string) error {
	paths = slices.Clone(paths)
	_, err := runAndPublish(ctx, r, func(ctx context.Context) (struct{}, error) {
		wt, paths, err := r.prepare(ctx, root, paths...)
		if err == nil {
			r.refreshOthers(ctx, wt, paths)
			err = r.refresh(ctx, wt, request{named: paths, all: len(paths) == 0})
		}
		return struct{}{}, err
	})
	return err
}

// CatchUp is [Radar.Look] for a checkout in which anything may have happened. If
// it is watched, only what the system has reported since the last time is read.
func (r *Radar) CatchUp(ctx context.Context, root string) error {
	_, err := runAndPublish(ctx, r, func(ctx context.Context) (struct{}, error) {
		wt, _, err := r.prepare(ctx, root)
		if err == nil {
			req, _ := r.requestFor(ctx, wt, r.watcher.Since(wt.Root))
			err = r.refresh(ctx, wt, req)
		}
		return struct{}{}, err
	})
	return err
}

// prepare updates the list of checkouts for a call about the one at root. It returns that worktree,
// which has then been read, and the paths cleaned.
func (r *Radar) prepare(ctx context.Context, root string, paths ...string) (*worktree, []string, error) {
	for i, rel := range paths {
		if err := checkout.CheckPath(rel); err != nil {
			return nil, nil, err
		}
		paths[i] = path.Clean(rel)
	}
	d := quick
	if len(paths) == 0 {
		d = thorough
	}
	if err := r.updateCheckouts(ctx, d); err != nil {
		return nil, nil, err
	}
	wt, err := r.findWorktree(ctx, root)
	if err != nil {
		return nil, nil, err
	}
	r.readIfUnread(ctx, wt)
	return wt, paths, nil
}

// findWorktree returns the worktree at root, and starts to follow it if git does not list it.
func (r *Radar) findWorktree(ctx context.Context, root string) (*worktree, error) {
	if wt := r.worktree(root); wt != nil {
		return wt, nil
	}
	c, ok := checkout.At(root, r.commonDir)
	if ok && r.worktree(c.Root) == nil && isWorkTree(ctx, c) {
		if err := r.updateCheckouts(ctx, thorough, c); err != nil {
			return nil, err
		}
	}
	if wt := r.worktree(c.Root); ok && wt != nil {
		return wt, nil
	}
	return nil, fault.New(fault.NotFound, "%s is not a checkout of %s", root, r.commonDir)
}
