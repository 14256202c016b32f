package radar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
	"huddle/internal/layered"
	"huddle/internal/station/radar/history"
	"huddle/internal/team"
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

// Label returns the name of a checkout in another clone after its member's, as in "ann:main".
func Label(key worksync.Key, name string) string {
	return cmp.Or(key.Member, team.Owner) + ":" + name
}

// A remoteMerger merges the local checkouts with those of other clones. It has an engine of its own, which
// is given both sides as they are published, and the trunk as it was last fetched or pushed. That way
// two stations reach the same result.
type remoteMerger struct {
	engine    *conflict.Engine
	breaks    *breakCheck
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
		for _, wt := range r.worktrees {
			if wt.outgoing.truncated && r.remoteMerger.hasNewOverlap(wt.outgoing) {
				wt.outgoing.current = false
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
func (rm *remoteMerger) remotesChanged(path string) bool {
	for _, rw := range rm.remotes {
		if rw.Manifest.Names(path) {
			return true
		}
	}
	return false
}

// hasNewOverlap reports whether other clones have started to change one of p's files since p was built.
func (rm *remoteMerger) hasNewOverlap(p outgoingWork) bool {
	for _, rw := range rm.remotes {
		for _, path := range rw.Manifest.Paths() {
			if p.changed.Has(path) && !p.contested[path] {
				return true
			}
		}
	}
	return false
}

func (r *Radar) newRemoteMerger() *remoteMerger {
	rm := &remoteMerger{
		overlay: history.NewOverlay(r.history), local: r.working(), worktrees: r.worktrees,
		remotes: map[string]*remoteWork{}, own: map[string]*worksync.Manifest{},
	}
	past := remoteHistory{rm.overlay, rm}
	crossesClones := func(a, b string) bool { return IsRemote(a) != IsRemote(b) }
	rm.engine = conflict.NewEngine(past)
	rm.engine.Only(crossesClones)
	rm.breaks = newBreakCheck(rm.engine, lockedHistory{radar: r, history: past, like: rm.overlay.Like}, crossesClones)
	return rm
}

// receive replaces the remote checkouts with others, and keeps what is known about those that have not
// changed.
func (rm *remoteMerger) receive(others map[worksync.Key]worksync.SharedWork) {
	for root, rw := range rm.remotes {
		if _, ok := others[rw.key]; !ok {
			delete(rm.remotes, root)
			rm.engine.Remove(root)
		}
	}
	for k, p := range others {
		root := fmt.Sprintf("%s%q %q %q", remoteRootPrefix, k.Member, k.Repository, k.Checkout)
		last := rm.remotes[root]
		next := &remoteWork{SharedWork: p, key: k}
		if last != nil && last.Manifest == p.Manifest {
			last.Offline = p.Offline
			continue
		}
		if last != nil && sameCommits(last.Manifest, p.Manifest) {
			next.position = last.position
		}
		if last != nil && gainsContents(last.Manifest, p.Manifest) {
			rm.engine.Remove(root) // it would see no change in that file, and not merge it again
		}
		rm.remotes[root] = next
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
	rm := r.remoteMerger
	if rm == nil || r.upstream == "" {
		return
	}
	rm.lineage = r.lineage
	works, moved, err := r.ownWorksLocked(ctx)
	var forks []conflict.Commit
	for root, rw := range rm.remotes {
		if moved { // commits that were unknown may have come
			rw.position = history.Position{}
			rw.fork = ""
		}
		if !r.lineage.Shares(rw.Manifest.Lineage) || rw.Manifest.Skipped != "" {
			rm.engine.Remove(root)
		} else if rw.fork == "" {
			files, failure := rm.locate(ctx, rw)
			rw.failed = failure != nil
			if rw.failed {
				rm.engine.Remove(root)
				err = errors.Join(err, failure)
				continue
			}
			works = append(works, workOf(root, rw.Manifest, files, rw.position.Head, rw.fork))
		}
		forks = append(forks, rw.fork)
	}
	err = errors.Join(err, rm.engine.Set(ctx, works...))
	if err != nil && rm.mergeErr == nil && ctx.Err() == nil {
		r.opts.Logger.Warn("cannot merge the work on other machines", "repository", r.commonDir, "error", err)
	}
	rm.mergeErr = err
	rm.overlay.Keep(forks) // only now, since the engine reads a work that it replaces
}

// ownWorksLocked returns the works here that the remote merger's engine lacks, and whether
// the trunk or a head has moved.
func (r *Radar) ownWorksLocked(ctx context.Context) (works []conflict.Work, moved bool, err error) {
	rm := r.remoteMerger
	moved = rm.upstream != r.upstream
	if moved {
		rm.upstream = r.upstream
		works = append(works, conflict.Work{Checkout: conflict.Trunk, Head: r.upstream, Fork: r.upstream})
	}
	for _, wt := range r.worktrees {
		if head := wt.outgoing.head; !wt.outgoing.current || rm.upstream != wt.outgoing.upstream {
			err = errors.Join(err, r.buildOutgoingLocked(ctx, wt))
			moved = moved || head != wt.outgoing.head
			wt.outgoing.upstream = rm.upstream
		}
		if manifest := wt.outgoing.Manifest; wt.outgoing.hasWork() && rm.own[wt.Root] != manifest {
			rm.own[wt.Root] = manifest
			works = append(works, workOf(wt.Root, manifest, manifest.Files, wt.outgoing.head, manifest.Fork))
		}
	}
	for root := range rm.own {
		if wt := r.worktrees[root]; wt == nil || !wt.outgoing.hasWork() {
			delete(rm.own, root)
			rm.engine.Remove(root)
		}
	}
	return works, moved, err
}

// locate finds the local commits that stand in for a remote checkout's, and returns its files in the
// form that the engine needs.
func (rm *remoteMerger) locate(ctx context.Context, rw *remoteWork) (files []worksync.File, err error) {
	if rw.position.Head == "" {
		position, err := rm.overlay.Locate(ctx, rw.Manifest, rm.upstream)
		if err != nil {
			return nil, err
		}
		rw.position = position
	}
	files = slices.Clone(rw.Manifest.Files)
	for i, f := range files {
		files[i].Base.ID = rm.readableID(ctx, f.Base.ID, f.BaseMasked)
		files[i].Now.ID = rm.readableID(ctx, f.Now.ID, f.NowMasked)
	}
	rw.fork = rw.position.Fork
	if rw.fork == "" {
		rw.fork, err = rm.overlay.StandIn(ctx, rw.position.Anchor, files)
	}
	return files, err
}

// readableID returns git's id for a version that was sent masked if this clone has that
// version, so that it equals the one in the history. Otherwise it returns the masked id.
func (rm *remoteMerger) readableID(ctx context.Context, id, masked conflict.ID) conflict.ID {
	if masked == "" || masked == id {
		return id
	}
	if _, ok, err := rm.overlay.Content(ctx, id); ok && err == nil {
		return id
	}
	return masked
}

func workOf(root string, m *worksync.Manifest, files []worksync.File, head, fork conflict.Commit) conflict.Work {
	byPath := make(map[string]conflict.File, len(files))
	for _, f := range files {
		byPath[f.Path] = f.Now
	}
	return conflict.Work{Checkout: root, Name: m.Name, Head: head, Fork: fork, Time: m.Time, Files: layered.Of(byPath)}
}
