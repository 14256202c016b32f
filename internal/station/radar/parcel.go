package radar

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/exchange"
	"huddle/internal/mask"
	"huddle/internal/merge"
	"huddle/internal/station/checkout"
)

// A packing is a track's work as other stations are to have it.
type packing struct {
	exchange.Parcel                      // zero if it cannot be shared
	unfit           map[conflict.ID]bool // the contents that were found not to be [Shareable]
	head, upstream  conflict.Commit      // that it was made from
	current         bool                 // the track has not been read since
}

// Shareable reports whether a file's content may leave the machine, and is of use
// elsewhere: it is text, of bounded size, and neither it nor its name looks secret.
func Shareable(file string, content []byte) bool {
	return len(content) <= exchange.MaxContent && !mask.SecretFile(file) && !merge.Binary(content) && !mask.SecretText(string(content))
}

// findLineage works out what tells this repository's clones from others.
func (r *Radar) findLineage(ctx context.Context, trunk conflict.Commit) (l exchange.Lineage, err error) {
	origin, _ := checkout.Git(ctx, r.commonDir, "config", "--get", "remote.origin.url") // it fails if there is none
	name := strings.ReplaceAll(cmp.Or(strings.TrimSpace(string(origin)), r.commonDir), `\`, "/")
	name = path.Base(strings.TrimSuffix(strings.TrimRight(strings.ReplaceAll(name, ":", "/"), "/"), ".git"))
	l.Name = fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.ToLower(name))))
	if _, err := os.Stat(filepath.Join(r.commonDir, "shallow")); err == nil {
		return l, nil
	}
	root, err := checkout.Git(ctx, r.commonDir, "rev-list", "--first-parent", "--max-parents=0", string(trunk), "--")
	l.Root = conflict.Commit(strings.TrimSpace(string(root)))
	return l, err
}

// packLocked brings a track's packing up to date.
func (r *Radar) packLocked(ctx context.Context, t *track) error {
	last, next := t.packed, packing{unfit: map[conflict.ID]bool{}, head: t.seen.Head, current: true}
	manifest, files, err := r.outlineLocked(ctx, t)
	if err != nil || manifest == nil {
		t.packed = packing{current: err == nil}
		return err
	}
	next.Parcel = exchange.Parcel{Manifest: manifest, Contents: exchange.Contents{}}
	// If not all fit, the newest work is what is likely to meet another's.
	slices.SortStableFunc(files, func(a, b exchange.File) int { return b.Now.Changed.Compare(a.Now.Changed) })
	room := exchange.MaxBytes
	for _, f := range files {
		if room < 2*exchange.MaxContent || mask.SecretFile(f.Path) || !r.stowLocked(ctx, f, last, next, &room) {
			manifest.Withheld = append(manifest.Withheld, f.Path)
		} else {
			manifest.Files = append(manifest.Files, f)
		}
	}
	slices.Sort(manifest.Withheld)
	slices.SortFunc(manifest.Files, func(a, b exchange.File) int { return cmp.Compare(a.Path, b.Path) })

	if last.Manifest != nil {
		manifest.Revision = last.Manifest.Revision
	}
	if reflect.DeepEqual(manifest, last.Manifest) {
		next.Manifest = last.Manifest
	} else { // by the clock, so that it also grows from one run to the next
		manifest.Revision = max(manifest.Revision+1, time.Now().UnixMicro())
	}
	t.packed = next
	return ctx.Err()
}

// stowLocked adds a file's contents to a packing, and reports whether all may be sent.
func (r *Radar) stowLocked(ctx context.Context, f exchange.File, last, next packing, room *int) bool {
	found := exchange.Contents{}
	for _, id := range f.Contents() {
		content, fit := last.Contents[id]
		if !fit && !last.unfit[id] {
			var err error
			if content, fit, err = r.working().Content(ctx, id); err != nil {
				return false // it has changed again, or was never fetched
			}
			fit = fit && Shareable(f.Path, content)
		}
		if found[id] = content; !fit {
			next.unfit[id] = true
			return false
		}
	}
	for id, content := range found {
		if _, stowed := next.Contents[id]; !stowed {
			next.Contents[id], *room = content, *room-len(content)
		}
	}
	return true
}

// outlineLocked returns a track's manifest without its files, and those in order.
// It returns nil for work that cannot be shared.
func (r *Radar) outlineLocked(ctx context.Context, t *track) (*exchange.Manifest, []exchange.File, error) {
	w := t.seen.work
	if !t.counts() || t.unsettled() || w.Fork == "" || r.lineage == (exchange.Lineage{}) {
		return nil, nil, nil
	}
	anchors, err := r.history.Bases(ctx, w.Head, r.upstream)
	if len(anchors) == 0 {
		return nil, nil, err
	}
	manifest := &exchange.Manifest{
		Checkout: t.Root, Name: cmp.Or(t.seen.Branch, filepath.Base(t.Root)),
		Lineage: r.lineage, Anchor: anchors[0], Fork: w.Fork, Time: w.Time,
	}
	if last := t.packed.Manifest; last != nil && t.packed.head == w.Head && last.Anchor == manifest.Anchor {
		manifest.Commits = last.Commits
	} else if manifest.Commits, err = r.history.Since(ctx, manifest.Anchor, w.Head, exchange.MaxCommits); err != nil {
		return nil, nil, err
	}

	changed := maps.Clone(w.Files)
	if t.seen.Branch == r.trunk.Branch {
		// A commit on the trunk has landed here, but is still its author's work to the
		// others until it is pushed.
		unpushed, err := conflict.Changes(ctx, r.history, manifest.Anchor, w.Fork)
		if err != nil {
			return nil, nil, err
		}
		for _, c := range unpushed {
			if _, again := changed[c.Path]; !again && !r.opts.ignoresPath(c.Path) {
				changed[c.Path] = conflict.File{Version: c.New, Changed: w.Time}
			}
		}
		manifest.Fork = manifest.Anchor
	}
	if len(changed) > exchange.MaxFiles {
		return nil, nil, nil
	}
	var files []exchange.File
	for _, file := range slices.Sorted(maps.Keys(changed)) {
		base, err := r.history.Version(ctx, manifest.Fork, file)
		if err != nil {
			return nil, nil, err
		}
		if exchange.ValidPath(file) && base.AsFile() != changed[file].Version {
			files = append(files, exchange.File{Path: file, Base: base.AsFile(), Now: changed[file]})
		}
	}
	return manifest, files, nil
}
