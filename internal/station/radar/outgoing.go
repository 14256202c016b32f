package radar

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/conflict/merge"
	"huddle/internal/hub/worksync"
	"huddle/internal/layered"
	"huddle/internal/station/checkout"
)

// An outgoingWork is a worktree's work in the form that is published to other stations, with what is needed
// to update it.
type outgoingWork struct {
	worksync.SharedWork // zero if there is nothing to say of it

	head, upstream conflict.Commit // the commits that it was made from
	current        bool            // it is up to date

	changed   layered.Map[conflict.File]  // all of its work, listed or not, by git's ids
	originals map[conflict.ID]conflict.ID // git's id for each digest in the manifest
	prepared  map[conflict.ID]prepared    // what was made of each content that was read, by git's id
	contested map[string]bool             // the paths that another clone has changed too
	deleted   map[conflict.ID]bool        // the contents of the files that it deletes
	truncated bool                        // some files or contents did not fit
}

func (p outgoingWork) hasWork() bool { return p.Manifest != nil && p.Manifest.Skipped == "" }

// A prepared is a content in the form in which it may be sent, or the reason why it may not.
type prepared struct {
	id      conflict.ID // differs from git's if lines were masked
	content []byte
	omitted conflict.Reason
	binary  bool
}

// prepare returns what may be sent of a tracked file's content, which has an id.
func prepare(id conflict.ID, content []byte) prepared {
	switch {
	case merge.Binary(content):
		return prepared{omitted: conflict.Withheld, binary: true}
	case len(content) > worksync.MaxContent:
		return prepared{omitted: conflict.TooLarge}
	}
	masked, ok := worksync.MaskLines(content)
	switch {
	case !ok:
		return prepared{omitted: conflict.Withheld}
	case len(masked) > worksync.MaxContent:
		return prepared{omitted: conflict.TooLarge}
	case !bytes.Equal(masked, content):
		id = worksync.Hash(masked, id)
	}
	return prepared{id: id, content: masked}
}

// findLineage computes the identity that all clones of this repository share.
func (r *Radar) findLineage(ctx context.Context, trunk conflict.Commit) (l worksync.Lineage, err error) {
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

// buildOutgoingLocked rebuilds a worktree's outgoing work. The revision grows only if the manifest has changed.
func (r *Radar) buildOutgoingLocked(ctx context.Context, wt *worktree) error {
	last := wt.outgoing
	next := outgoingWork{head: wt.seen.Head, current: true}
	noCommits := wt.seen.Head == "" && wt.skipped() == ""
	// Other clones are given a branch with no worktree only if they could have had it while it had one.
	neverShared := wt.branchOnly && r.branches.worktrees[wt.branch].id == ""
	if !wt.included() || noCommits || neverShared || wt.longLost() || r.lineage == (worksync.Lineage{}) {
		wt.outgoing = next
		return nil
	}
	header := worksync.Manifest{
		Checkout: wt.Root,
		Name:     cmp.Or(wt.seen.Branch, filepath.Base(wt.Root)),
		Lineage:  r.lineage,
		Skipped:  wt.skipped(),
	}
	next.Manifest = new(header)
	var err error
	if header.Skipped == "" {
		err = r.addWorkLocked(ctx, wt, &next)
	}
	if err != nil {
		header.Skipped = conflict.Failed
		next = outgoingWork{SharedWork: worksync.SharedWork{Manifest: &header}, head: wt.seen.Head}
	}

	if last.Manifest != nil {
		next.Manifest.Revision = last.Manifest.Revision
	}
	if reflect.DeepEqual(next.Manifest, last.Manifest) {
		next.Manifest = last.Manifest
	} else { // by the clock, so that it also grows from one run to the next
		next.Manifest.Revision = max(next.Manifest.Revision+1, time.Now().UnixMicro())
	}
	wt.outgoing = next
	return err
}

// longLost reports whether a worktree is lost and git has not used it for a week. Other clones are not told
// of it, since they cannot prune it and would otherwise never get an all-clear.
func (wt *worktree) longLost() bool {
	const week = 7 * 24 * time.Hour
	if !wt.seen.lost {
		return false
	}
	info, err := os.Stat(wt.GitDir)
	return err != nil || time.Since(info.ModTime()) > week
}

// addWorkLocked adds a worktree's commits and files to next, whose manifest has only a header.
func (r *Radar) addWorkLocked(ctx context.Context, wt *worktree, next *outgoingWork) error {
	w := wt.seen.work
	m := next.Manifest
	anchors, err := r.history.Bases(ctx, w.Head, r.upstream)
	if err != nil {
		return err
	}
	if len(anchors) == 0 || w.Fork == "" {
		m.Skipped = conflict.Unrelated
		return nil
	}
	m.Anchor = anchors[0]
	m.Fork = w.Fork
	m.Time = w.Time
	if last := wt.outgoing.Manifest; last != nil && wt.outgoing.head == w.Head && last.Anchor == m.Anchor {
		m.Commits = last.Commits
	} else if m.Commits, err = r.history.Since(ctx, m.Anchor, w.Head, worksync.MaxCommits); err != nil {
		return err
	}
	next.changed = w.Files
	if wt.seen.Branch == r.trunk.Branch && m.Fork != m.Anchor {
		// A commit on the trunk has landed here, but is still its author's work to the
		// others until it is pushed.
		m.Fork = m.Anchor
		if next.changed, err = r.changedSince(ctx, m.Anchor, w); err != nil {
			return err
		}
	}
	// A clone with many worktrees is to stay well within what the hub holds for a member.
	room := min(worksync.MaxBytes, worksync.MaxMemberBytes/2/len(r.worktrees))
	p := manifestBuilder{radar: r, worktree: wt, outgoingWork: next, room: room}
	return p.build(ctx)
}

// changedSince returns how a work differs from an ancestor of its fork.
func (r *Radar) changedSince(
	ctx context.Context, from conflict.Commit, w conflict.Work,
) (layered.Map[conflict.File], error) {
	commits, err := conflict.Changes(ctx, r.history, from, w.Fork)
	changed := maps.Collect(w.Files.All())
	for _, c := range commits {
		file, again := changed[c.Path]
		switch {
		case again && file.Version == c.Old:
			delete(changed, c.Path)
		case !again && !r.opts.ignoresPath(c.Path):
			changed[c.Path] = conflict.File{Version: c.New, Changed: w.Time}
		}
	}
	return layered.Of(changed), err
}
