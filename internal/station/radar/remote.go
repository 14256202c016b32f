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

// remoteMark starts the root of a checkout of another clone, and that of no other.
const remoteMark = "@"

// OtherClones is the root that stands for all other clones, while it is not known which
// there are.
const OtherClones = remoteMark

// OtherClonesOffline says that no other clone could be compared, for want of the hub.
func OtherClonesOffline() conflict.Uncompared {
	return conflict.Uncompared{Checkouts: []string{OtherClones}, Reason: conflict.Offline}
}

// IsRemote reports whether a root in a [Report] is that of a [Remote].
func IsRemote(root string) bool { return strings.HasPrefix(root, remoteMark) }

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

// A crossing merges the checkouts here with those of other clones. It has an engine
// of its own, which is given both sides as they are published and the trunk as it
// was last fetched or pushed, so that two stations judge the same thing.
type crossing struct {
	engine    *conflict.Engine
	overlay   *history.Overlay
	local     workingHistory
	tracks    map[string]*track             // the radar's
	guests    map[string]*guest             // by root
	own       map[string]*worksync.Manifest // as the engine has them, by root
	lineage   worksync.Lineage
	upstream  conflict.Commit
	unjudged  error
	pathsOnly bool // no file's hash or content is shared
}

// A guest is a remote checkout's work.
type guest struct {
	worksync.SharedWork
	key     worksync.Key
	omitted map[conflict.ID]conflict.Reason // nil until it is needed
	failed  bool                            // its footing could not be found
	footing history.Footing                 // zero until it has been found
	fork    conflict.Commit                 // as the engine has it; "" while the engine is behind
}

// Share has the radar's reports hold a parcel for each checkout, and the conflicts
// with the given work of other clones. If ctx ends first, it goes on in the background.
func (r *Radar) Share(ctx context.Context, others map[worksync.Key]worksync.SharedWork) error {
	return r.share(ctx, others, false)
}

// SharePaths is [Radar.Share] with parcels that only name the changed files. The files that
// another clone has changed too are then reported as uncompared. A radar uses one of the two.
func (r *Radar) SharePaths(ctx context.Context, others map[worksync.Key]worksync.SharedWork) error {
	return r.share(ctx, others, true)
}

func (r *Radar) share(ctx context.Context, others map[worksync.Key]worksync.SharedWork, pathsOnly bool) error {
	_, err := await(ctx, r, func(ctx context.Context) (struct{}, error) {
		r.listing.Lock()
		r.mu.Lock()
		if r.crossing == nil {
			r.crossing, r.layout = r.newCrossing(), layout{} // the next inventory finds the lineage
			r.crossing.pathsOnly = pathsOnly
		}
		r.crossing.receive(others)
		for _, t := range r.tracks {
			if t.packed.short && r.crossing.contestsMore(t.packed) {
				t.packed.current = false
			}
		}
		r.unpublished = true
		r.mu.Unlock()
		r.listing.Unlock()
		return struct{}{}, r.inventory(ctx, glance)
	})
	return err
}

// guestsList reports whether a checkout of another clone is known to have changed a file.
func (x *crossing) guestsList(path string) bool {
	for _, g := range x.guests {
		if g.Manifest.Names(path) {
			return true
		}
	}
	return false
}

// contestsMore reports whether other clones have come to a file of a packing since it was made.
func (x *crossing) contestsMore(p packing) bool {
	for _, g := range x.guests {
		for _, path := range g.Manifest.Paths() {
			if _, changed := p.changed[path]; changed && !p.contested[path] {
				return true
			}
		}
	}
	return false
}

func (r *Radar) newCrossing() *crossing {
	x := &crossing{
		overlay: history.NewOverlay(r.history), local: r.working(), tracks: r.tracks,
		guests: map[string]*guest{}, own: map[string]*worksync.Manifest{},
	}
	x.engine = conflict.NewEngine(guestHistory{x.overlay, x})
	x.engine.Only(func(a, b string) bool { return IsRemote(a) != IsRemote(b) })
	return x
}

func (x *crossing) receive(others map[worksync.Key]worksync.SharedWork) {
	for root, g := range x.guests {
		if _, ok := others[g.key]; !ok {
			delete(x.guests, root)
			x.engine.Remove(root)
		}
	}
	for k, p := range others {
		root := fmt.Sprintf("%s%q %q %q", remoteMark, k.Member, k.Repository, k.Checkout)
		last, next := x.guests[root], &guest{SharedWork: p, key: k}
		if last != nil && last.Manifest == p.Manifest {
			last.Offline = p.Offline
			continue
		}
		if last != nil && sameCommits(last.Manifest, p.Manifest) {
			next.footing = last.footing
		}
		if last != nil && gainsContents(last.Manifest, p.Manifest) {
			x.engine.Remove(root) // it would see no change in that file, and not merge it again
		}
		x.guests[root] = next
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

// crossLocked brings the parcels, and the verdicts on remote checkouts, up to date.
func (r *Radar) crossLocked(ctx context.Context) {
	x := r.crossing
	if x == nil || r.upstream == "" {
		return
	}
	x.lineage = r.lineage
	works, moved, err := r.ownWorksLocked(ctx)
	var forks []conflict.Commit
	for root, g := range x.guests {
		if moved { // commits that were unknown may have come
			g.footing, g.fork = history.Footing{}, ""
		}
		if !r.lineage.Shares(g.Manifest.Lineage) || g.Manifest.Skipped != "" {
			x.engine.Remove(root)
		} else if g.fork == "" {
			files, failure := x.locate(ctx, g)
			if g.failed = failure != nil; g.failed {
				x.engine.Remove(root)
				err = errors.Join(err, failure)
				continue
			}
			works = append(works, workOf(root, g.Manifest, files, g.footing.Head, g.fork))
		}
		forks = append(forks, g.fork)
	}
	if err = errors.Join(err, x.engine.Set(ctx, works...)); err != nil && x.unjudged == nil && ctx.Err() == nil {
		r.opts.Logger.Warn("cannot merge the work on other machines", "repository", r.commonDir, "error", err)
	}
	x.unjudged = err
	x.overlay.Keep(forks) // only now, since the engine reads a work that it replaces
}

// ownWorksLocked returns the works here that the crossing's engine lacks, and whether
// the trunk or a head has moved.
func (r *Radar) ownWorksLocked(ctx context.Context) (works []conflict.Work, moved bool, err error) {
	x := r.crossing
	if moved = x.upstream != r.upstream; moved {
		x.upstream = r.upstream
		works = append(works, conflict.Work{Checkout: conflict.Trunk, Head: r.upstream, Fork: r.upstream})
	}
	for _, t := range r.tracks {
		if head := t.packed.head; !t.packed.current || x.upstream != t.packed.upstream {
			err = errors.Join(err, r.packLocked(ctx, t))
			moved, t.packed.upstream = moved || head != t.packed.head, x.upstream
		}
		if manifest := t.packed.Manifest; t.packed.hasWork() && x.own[t.Root] != manifest {
			x.own[t.Root] = manifest
			works = append(works, workOf(t.Root, manifest, manifest.Files, t.packed.head, manifest.Fork))
		}
	}
	for root := range x.own {
		if t := r.tracks[root]; t == nil || !t.packed.hasWork() {
			delete(x.own, root)
			x.engine.Remove(root)
		}
	}
	return works, moved, err
}

// locate finds the commits that stand for a guest's, and returns its files as the engine
// is to have them.
func (x *crossing) locate(ctx context.Context, g *guest) (files []worksync.File, err error) {
	if g.footing.Head == "" {
		footing, err := x.overlay.Locate(ctx, g.Manifest, x.upstream)
		if err != nil {
			return nil, err
		}
		g.footing = footing
	}
	files = slices.Clone(g.Manifest.Files)
	for i, f := range files {
		files[i].Base.ID = x.readableID(ctx, f.Base.ID, f.BaseMasked)
		files[i].Now.ID = x.readableID(ctx, f.Now.ID, f.NowMasked)
	}
	if g.fork = g.footing.Fork; g.fork == "" {
		g.fork, err = x.overlay.Sketch(ctx, g.footing.Anchor, files)
	}
	return files, err
}

// readableID returns git's id for a version that was sent masked if this clone has that
// version, so that it equals the one in the history. Otherwise it returns the masked id.
func (x *crossing) readableID(ctx context.Context, id, masked conflict.ID) conflict.ID {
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

// tryLocked is [conflict.Engine.Try] against the remote checkouts.
func (r *Radar) tryLocked(ctx context.Context, t *track, path string, file conflict.File, content []byte) ([]conflict.Conflict, error) {
	r.crossLocked(ctx)
	x := r.crossing
	if x == nil || x.pathsOnly || !nameable(path) {
		return nil, nil
	}
	shared := file
	if file.IsFile() && !isEmpty(file.ID) && !r.trackedLocked(ctx, t, path) && !t.packed.deleted[file.ID] {
		shared.ID = worksync.Digest(path, file.ID)
	}
	if content != nil {
		content = maskText(content)
	}
	found, err := x.engine.Try(ctx, t.Root, path, shared, content)
	var created []conflict.Conflict
	for _, c := range found {
		p, ok := x.pairOf(c.Sides[0].Checkout, c.Sides[1].Checkout)
		if ok && p.proves(c) && (c.File != path || !p.guestHas(path, file.Version)) {
			created = append(created, p.withoutUnsentLines(c))
		}
	}
	return created, err
}
