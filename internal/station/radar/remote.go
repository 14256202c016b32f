package radar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
	"huddle/internal/station/radar/history"
)

// remoteRootPrefix starts the root of every checkout of another clone. No local path starts with it.
const remoteRootPrefix = "@"

// OtherClones is the root that stands for all other clones, while it is not known which
// there are.
const OtherClones = remoteRootPrefix

// OtherClonesOffline says that no other clone could be compared, for want of the hub.
func OtherClonesOffline() conflict.Uncompared {
	return conflict.Uncompared{Checkouts: []string{OtherClones}, Reason: conflict.Offline}
}

// IsRemote reports whether a root in a [Report] is that of a [Remote].
func IsRemote(root string) bool { return strings.HasPrefix(root, remoteRootPrefix) }

// A Remote is a checkout of another clone, whose work is merged with the work here.
type Remote struct {
	Root       string // stands for it in conflicts; it is no path
	Key        worksync.Key
	Name       string
	Revision   int64    // 0 if its work is not here
	Guessed    bool     // it has commits of the trunk that are unknown here
	Behind     []string // the files in which it conflicts with the trunk as that is known here
	Withheld   []string // the paths that it has changed and that cannot be merged here
	Changed    int      // how many files
	LastChange time.Time
}

// A remoteMerger merges the local checkouts with those of other clones. It has an engine of its own, which
// is given both sides as they are published, and the trunk as it was last fetched or pushed. That way
// two stations reach the same result.
type remoteMerger struct {
	engine    *conflict.Engine
	overlay   *history.Overlay
	local     workingHistory
	worktrees map[string]*worktree          // the radar's
	remotes   map[string]*remoteWork        // by root
	own       map[string]*worksync.Manifest // as the engine has them, by root
	lineage   worksync.Lineage
	upstream  conflict.Commit
	mergeErr  error
	pathsOnly bool // no file's hash or content is shared
}

// A remoteWork is the work of a checkout in another clone.
type remoteWork struct {
	worksync.SharedWork
	key      worksync.Key
	omitted  map[conflict.ID]conflict.Reason // nil until it is needed
	failed   bool                            // its position could not be found
	position history.Position                // zero until it has been found
	fork     conflict.Commit                 // as the engine has it; "" while the engine is behind
}

// Share merges the given work of other clones with the local checkouts. From the first call on,
// reports also hold each checkout's [worksync.SharedWork]. If ctx ends first, the merge goes on in the
// background.
func (r *Radar) Share(ctx context.Context, others map[worksync.Key]worksync.SharedWork) error {
	return r.share(ctx, others, false)
}

// SharePaths is like [Radar.Share], but the shared work only names the changed files. A file that
// another clone has changed too is then reported as uncompared. A radar uses only one of the two
// methods.
func (r *Radar) SharePaths(ctx context.Context, others map[worksync.Key]worksync.SharedWork) error {
	return r.share(ctx, others, true)
}

func (r *Radar) share(ctx context.Context, others map[worksync.Key]worksync.SharedWork, pathsOnly bool) error {
	_, err := runAndPublish(ctx, r, func(ctx context.Context) (struct{}, error) {
		r.listMu.Lock()
		r.mu.Lock()
		if r.remoteMerger == nil {
			r.remoteMerger, r.layout = r.newRemoteMerger(), layout{} // the next updateCheckouts finds the lineage
			r.remoteMerger.pathsOnly = pathsOnly
		}
		r.remoteMerger.receive(others)
		for _, t := range r.worktrees {
			if t.outgoing.truncated && r.remoteMerger.hasNewOverlap(t.outgoing) {
				t.outgoing.current = false
			}
		}
		r.unpublished = true
		r.mu.Unlock()
		r.listMu.Unlock()
		return struct{}{}, r.updateCheckouts(ctx, quick)
	})
	return err
}

// remotesChanged reports whether a checkout of another clone is known to have changed a file.
func (x *remoteMerger) remotesChanged(path string) bool {
	for _, rw := range x.remotes {
		if rw.Manifest.Names(path) {
			return true
		}
	}
	return false
}

// hasNewOverlap reports whether other clones have started to change one of p's files since p was built.
func (x *remoteMerger) hasNewOverlap(p outgoingWork) bool {
	for _, rw := range x.remotes {
		for _, path := range rw.Manifest.Paths() {
			if _, changed := p.changed[path]; changed && !p.contested[path] {
				return true
			}
		}
	}
	return false
}

func (r *Radar) newRemoteMerger() *remoteMerger {
	x := &remoteMerger{
		overlay: history.NewOverlay(r.history), local: r.working(), worktrees: r.worktrees,
		remotes: map[string]*remoteWork{}, own: map[string]*worksync.Manifest{},
	}
	x.engine = conflict.NewEngine(remoteHistory{x.overlay, x})
	x.engine.Only(func(a, b string) bool { return IsRemote(a) != IsRemote(b) })
	return x
}

// receive replaces the remote checkouts with others, and keeps what is known about those that have not
// changed.
func (x *remoteMerger) receive(others map[worksync.Key]worksync.SharedWork) {
	for root, rw := range x.remotes {
		if _, ok := others[rw.key]; !ok {
			delete(x.remotes, root)
			x.engine.Remove(root)
		}
	}
	for k, p := range others {
		root := fmt.Sprintf("%s%q %q %q", remoteRootPrefix, k.Member, k.Repository, k.Checkout)
		last := x.remotes[root]
		next := &remoteWork{SharedWork: p, key: k}
		if last != nil && last.Manifest == p.Manifest {
			last.Offline = p.Offline
			continue
		}
		if last != nil && sameCommits(last.Manifest, p.Manifest) {
			next.position = last.position
		}
		if last != nil && gainsContents(last.Manifest, p.Manifest) {
			x.engine.Remove(root) // it would see no change in that file, and not merge it again
		}
		x.remotes[root] = next
	}
}

// gainsContents reports whether next sends a version of a file that last only listed.
func gainsContents(last, next *worksync.Manifest) bool {
	return slices.ContainsFunc(last.Files, func(f worksync.File) bool {
		if f.Omitted == "" || worksync.IsDigest(f.Now.ID) {
			return false
		}
		now, _ := next.File(f.Path)
		return now.Omitted == "" && now.Now.ID == f.Now.ID
	})
}

func sameCommits(a, b *worksync.Manifest) bool {
	return a.Anchor == b.Anchor && a.Fork == b.Fork && slices.Equal(a.Commits, b.Commits)
}

// mergeRemotesLocked brings the outgoing work, and the merges with remote checkouts, up to date.
func (r *Radar) mergeRemotesLocked(ctx context.Context) {
	x := r.remoteMerger
	if x == nil || r.upstream == "" {
		return
	}
	x.lineage = r.lineage
	works, moved, err := r.ownWorksLocked(ctx)
	var forks []conflict.Commit
	for root, rw := range x.remotes {
		if moved { // commits that were unknown may have come
			rw.position = history.Position{}
			rw.fork = ""
		}
		if !r.lineage.Shares(rw.Manifest.Lineage) || rw.Manifest.Skipped != "" {
			x.engine.Remove(root)
		} else if rw.fork == "" {
			files, failure := x.locate(ctx, rw)
			rw.failed = failure != nil
			if rw.failed {
				x.engine.Remove(root)
				err = errors.Join(err, failure)
				continue
			}
			works = append(works, workOf(root, rw.Manifest, files, rw.position.Head, rw.fork))
		}
		forks = append(forks, rw.fork)
	}
	err = errors.Join(err, x.engine.Set(ctx, works...))
	if err != nil && x.mergeErr == nil && ctx.Err() == nil {
		r.opts.Logger.Warn("cannot merge the work on other machines", "repository", r.commonDir, "error", err)
	}
	x.mergeErr = err
	x.overlay.Keep(forks) // only now, since the engine reads a work that it replaces
}

// ownWorksLocked returns the works here that the remote merger's engine lacks, and whether
// the trunk or a head has moved.
func (r *Radar) ownWorksLocked(ctx context.Context) (works []conflict.Work, moved bool, err error) {
	x := r.remoteMerger
	moved = x.upstream != r.upstream
	if moved {
		x.upstream = r.upstream
		works = append(works, conflict.Work{Checkout: conflict.Trunk, Head: r.upstream, Fork: r.upstream})
	}
	for _, t := range r.worktrees {
		if head := t.outgoing.head; !t.outgoing.current || x.upstream != t.outgoing.upstream {
			err = errors.Join(err, r.buildOutgoingLocked(ctx, t))
			moved = moved || head != t.outgoing.head
			t.outgoing.upstream = x.upstream
		}
		if manifest := t.outgoing.Manifest; t.outgoing.hasWork() && x.own[t.Root] != manifest {
			x.own[t.Root] = manifest
			works = append(works, workOf(t.Root, manifest, manifest.Files, t.outgoing.head, manifest.Fork))
		}
	}
	for root := range x.own {
		if t := r.worktrees[root]; t == nil || !t.outgoing.hasWork() {
			delete(x.own, root)
			x.engine.Remove(root)
		}
	}
	return works, moved, err
}

// locate finds the local commits that stand in for a remote checkout's, and returns its files in the
// form that the engine needs.
func (x *remoteMerger) locate(ctx context.Context, rw *remoteWork) (files []worksync.File, err error) {
	if rw.position.Head == "" {
		position, err := x.overlay.Locate(ctx, rw.Manifest, x.upstream)
		if err != nil {
			return nil, err
		}
		rw.position = position
	}
	files = slices.Clone(rw.Manifest.Files)
	for i, f := range files {
		files[i].Base.ID = x.readableID(ctx, f.Base.ID, f.BaseMasked)
		files[i].Now.ID = x.readableID(ctx, f.Now.ID, f.NowMasked)
	}
	rw.fork = rw.position.Fork
	if rw.fork == "" {
		rw.fork, err = x.overlay.StandIn(ctx, rw.position.Anchor, files)
	}
	return files, err
}

// readableID returns git's id for a version that was sent masked if this clone has that
// version, so that it equals the one in the history. Otherwise it returns the masked id.
func (x *remoteMerger) readableID(ctx context.Context, id, masked conflict.ID) conflict.ID {
	if masked == "" || masked == id {
		return id
	}
	if _, ok, err := x.overlay.Content(ctx, id); ok && err == nil {
		return id
	}
	return masked
}

func workOf(root string, m *worksync.Manifest, files []worksync.File, head, fork conflict.Commit) conflict.Work {
	w := conflict.Work{Checkout: root, Name: m.Name, Head: head, Fork: fork, Time: m.Time}
	w.Files = make(map[string]conflict.File, len(files))
	for _, f := range files {
		w.Files[f.Path] = f.Now
	}
	return w
}
