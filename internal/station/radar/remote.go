package radar

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/exchange"
	"huddle/internal/station/radar/history"
)

// remoteMark starts the root of a checkout of another clone, and that of no other.
const remoteMark = "@"

// IsRemote reports whether a root in a [Report] is that of a [Remote].
func IsRemote(root string) bool { return strings.HasPrefix(root, remoteMark) }

// A Remote is a checkout of another clone, whose work is merged with the work here.
type Remote struct {
	Root       string // stands for it in conflicts; it is no path
	Key        exchange.Key
	Name       string
	Revision   int64
	Guessed    bool     // it has commits of the trunk that are unknown here
	Behind     []string // the files in which it conflicts with the trunk as that is known here
	Withheld   []string // the paths that it has changed and not sent
	Changed    int      // how many files
	LastChange time.Time
}

// A crossing merges the checkouts here with those of other clones. It has an engine
// of its own, which is given both sides as they are published and the trunk as it
// was last fetched or pushed, so that two stations judge the same thing.
type crossing struct {
	engine   *conflict.Engine
	overlay  *history.Overlay
	guests   map[string]*guest             // by root
	own      map[string]*exchange.Manifest // as the engine has them, by root
	upstream conflict.Commit
	unjudged error
}

// A guest is a remote checkout's work.
type guest struct {
	exchange.Parcel
	key     exchange.Key
	footing history.Footing // zero until it has been found
	fork    conflict.Commit // as the engine has it; "" while the engine is behind
}

// Share has the radar's reports hold a parcel for each checkout, and the conflicts
// with the given work of other clones. If ctx ends first, it goes on in the background.
func (r *Radar) Share(ctx context.Context, others map[exchange.Key]exchange.Parcel) error {
	_, err := await(ctx, r, func(ctx context.Context) (struct{}, error) {
		r.listing.Lock()
		r.mu.Lock()
		if r.crossing == nil {
			r.crossing, r.layout = r.newCrossing(), layout{} // the next inventory finds the lineage
		}
		r.crossing.receive(others)
		r.unpublished = true
		r.mu.Unlock()
		r.listing.Unlock()
		return struct{}{}, r.inventory(ctx, glance)
	})
	return err
}

func (r *Radar) newCrossing() *crossing {
	x := &crossing{overlay: history.NewOverlay(r.history), guests: map[string]*guest{}, own: map[string]*exchange.Manifest{}}
	x.engine = conflict.NewEngine(guestHistory{workingHistory{x.overlay, r.tracks}, x.guests})
	x.engine.Only(func(a, b string) bool { return IsRemote(a) != IsRemote(b) })
	return x
}

func (x *crossing) receive(others map[exchange.Key]exchange.Parcel) {
	for root, g := range x.guests {
		if _, ok := others[g.key]; !ok {
			delete(x.guests, root)
			x.engine.Remove(root)
		}
	}
	for k, p := range others {
		root := fmt.Sprintf("%s%q %q %q", remoteMark, k.Member, k.Repository, k.Checkout)
		last, next := x.guests[root], &guest{Parcel: p, key: k}
		if last != nil && last.Manifest == p.Manifest {
			continue
		}
		if last != nil && sameCommits(last.Manifest, p.Manifest) {
			next.footing = last.footing
		}
		x.guests[root] = next
	}
}

func sameCommits(a, b *exchange.Manifest) bool {
	return a.Anchor == b.Anchor && a.Fork == b.Fork && slices.Equal(a.Commits, b.Commits)
}

// crossLocked brings the parcels, and the verdicts on remote checkouts, up to date.
func (r *Radar) crossLocked(ctx context.Context) {
	x := r.crossing
	if x == nil || r.upstream == "" {
		return
	}
	works, moved, err := r.ownWorksLocked(ctx)
	var forks []conflict.Commit
	for root, g := range x.guests {
		if moved { // commits that were unknown may have come
			g.footing, g.fork = history.Footing{}, ""
		}
		if !r.lineage.Shares(g.Manifest.Lineage) {
			x.engine.Remove(root)
		} else if g.fork == "" {
			if failure := x.locate(ctx, g); failure != nil {
				x.engine.Remove(root)
				err = errors.Join(err, failure)
				continue
			}
			works = append(works, workOf(root, g.Manifest, g.footing.Head, g.fork))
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
		if manifest := t.packed.Manifest; manifest != nil && x.own[t.Root] != manifest {
			x.own[t.Root] = manifest
			works = append(works, workOf(t.Root, manifest, t.packed.head, manifest.Fork))
		}
	}
	for root := range x.own {
		if t := r.tracks[root]; t == nil || t.packed.Manifest == nil {
			delete(x.own, root)
			x.engine.Remove(root)
		}
	}
	return works, moved, err
}

// locate finds the commits that stand for a guest's.
func (x *crossing) locate(ctx context.Context, g *guest) (err error) {
	if g.footing.Head == "" {
		footing, err := x.overlay.Locate(ctx, g.Manifest, x.upstream)
		if err != nil {
			return err
		}
		g.footing = footing
	}
	if g.fork = g.footing.Fork; g.fork == "" {
		g.fork, err = x.overlay.Sketch(ctx, g.footing.Anchor, g.Manifest.Files)
	}
	return err
}

func workOf(root string, m *exchange.Manifest, head, fork conflict.Commit) conflict.Work {
	w := conflict.Work{Checkout: root, Name: m.Name, Head: head, Fork: fork, Time: m.Time, Files: make(map[string]conflict.File, len(m.Files))}
	for _, f := range m.Files {
		w.Files[f.Path] = f.Now
	}
	return w
}

// proves reports whether a conflict of the crossing's is between two checkouts' own
// work, and rests on nothing that either has withheld.
func (x *crossing) proves(c conflict.Conflict) bool {
	for _, side := range c.Sides {
		m := x.own[side.Checkout]
		if g := x.guests[side.Checkout]; g != nil {
			m = g.Manifest
		}
		if m == nil || m.Withholds(c.File) || m.Withholds(c.Sides[0].Path) || m.Withholds(c.Sides[1].Path) {
			return false
		}
	}
	return !c.Inherited
}

// tryLocked is [conflict.Engine.Try] against the remote checkouts.
func (r *Radar) tryLocked(ctx context.Context, t *track, path string, file conflict.File, content []byte) ([]conflict.Conflict, error) {
	if r.crossLocked(ctx); r.crossing == nil {
		return nil, nil
	}
	created, err := r.crossing.engine.Try(ctx, t.Root, path, file, content)
	if len(created) > 0 && (file.IsFile() && content == nil || !Shareable(path, content)) {
		return nil, err
	}
	return slices.DeleteFunc(created, func(c conflict.Conflict) bool { return !r.crossing.proves(c) }), err
}

// addTo adds the crossing's verdicts to a report. If some pair could not be judged it
// names no remote checkout, so that nothing is taken to be clean.
func (x *crossing) addTo(report *Report) {
	if x == nil || x.unjudged != nil {
		return
	}
	behind := map[string][]string{}
	for _, c := range x.engine.Conflicts() {
		if root := c.Sides[1].Checkout; c.Sides[0].Checkout == conflict.Trunk {
			behind[root] = append(behind[root], c.File)
		} else if x.proves(c) {
			report.Conflicts = append(report.Conflicts, c)
		}
	}
	report.Shared = append(report.Shared, x.engine.Shared()...)
	for _, root := range slices.Sorted(maps.Keys(x.guests)) {
		g := x.guests[root]
		if g.fork == "" {
			continue
		}
		remote := Remote{
			Root: root, Key: g.key, Name: g.Manifest.Name, Revision: g.Manifest.Revision,
			Guessed: g.footing.Fork == "", Withheld: g.Manifest.Withheld, Changed: len(g.Manifest.Files) + len(g.Manifest.Withheld),
		}
		if !g.footing.Guessed {
			remote.Behind = behind[root]
		}
		for _, f := range g.Manifest.Files {
			if f.Now.Changed.After(remote.LastChange) {
				remote.LastChange = f.Now.Changed
			}
		}
		report.Remotes = append(report.Remotes, remote)
	}
}

// guestHistory adds the contents that other stations have sent.
type guestHistory struct {
	workingHistory
	guests map[string]*guest
}

// Content implements [conflict.History].
func (h guestHistory) Content(ctx context.Context, id conflict.ID) ([]byte, bool, error) {
	for _, g := range h.guests {
		if content, ok := g.Contents[id]; ok {
			return content, true, nil
		}
	}
	for _, t := range h.tracks {
		if content, ok := t.packed.Contents[id]; ok {
			return content, true, nil
		}
	}
	return h.workingHistory.Content(ctx, id)
}
