package radar

import (
	"context"
	"maps"
	"slices"

	"huddle/internal/conflict"
)

// committed is how a head differs from its fork.
type committed struct {
	fork, head conflict.Commit
	versions   map[string]conflict.Version // head's, by path; zero where it has no file
}

// readSnapshot reads a worktree and works out how it differs from where it left the trunk.
func (r *Radar) readSnapshot(
	ctx context.Context,
	wt *worktree,
	req request,
	trunk conflict.Commit,
) (seen snapshot, err error) {
	seen.trunk = trunk
	if req.all {
		seen.State, err = wt.reader.Read(ctx, req.pace)
	} else {
		slices.Sort(req.paths)
		seen.State, err = wt.reader.ReadPaths(ctx, req.pace, slices.Compact(req.paths))
	}
	if err != nil || seen.Unsettled {
		return seen, err
	}
	if last := &wt.seen; seen.Partial && last.trunk == trunk && last.problem == "" {
		return seen, r.reviseWork(ctx, wt, &seen)
	}
	if seen.work, err = r.committedWork(ctx, wt, seen.Head, trunk); err != nil {
		return seen, err
	}
	seen.committed = wt.committed
	paths := slices.AppendSeq(slices.Collect(maps.Keys(seen.work.Files)), maps.Keys(seen.Dirty))
	slices.Sort(paths)
	seen.paths, err = r.applyDirty(ctx, wt, &seen, slices.Compact(paths))
	return seen, err
}

// reviseWork gives a partial snapshot the worktree's last work, revised at the paths that
// were read again.
func (r *Radar) reviseWork(ctx context.Context, wt *worktree, seen *snapshot) error {
	seen.work = wt.seen.work
	seen.paths = wt.seen.paths
	seen.committed = wt.seen.committed
	if len(seen.Reread) == 0 {
		return nil
	}
	seen.work.Files = maps.Clone(seen.work.Files)
	for _, path := range seen.Reread {
		delete(seen.work.Files, path)
		if version, ok := wt.committed.versions[path]; ok {
			seen.work.Files[path] = conflict.File{Version: version, Changed: seen.work.Time}
		}
	}
	kept, err := r.applyDirty(ctx, wt, seen, seen.Reread)
	seen.paths = replaceSorted(seen.paths, seen.Reread, kept)
	return err
}

// applyDirty puts a snapshot's dirty files over its committed work, at the given paths. It
// returns those of the paths at which there is then work.
func (r *Radar) applyDirty(
	ctx context.Context,
	wt *worktree,
	seen *snapshot,
	paths []string,
) (kept []string, err error) {
	files := seen.work.Files
	for _, path := range paths {
		if f := seen.Dirty[path]; f != nil {
			forked, err := r.history.Version(ctx, seen.work.Fork, path)
			if err != nil {
				return nil, err
			}
			files[path] = conflict.File{Version: f.Version, Changed: f.Changed}
			if f.Version == forked.AsFile() {
				delete(files, path)
			}
		}
		if _, ok := files[path]; ok && !r.opts.ignoresPath(path) {
			kept = append(kept, path)
		} else {
			delete(files, path)
		}
	}
	attributes, err := wt.reader.Attributes(ctx, kept)
	for path, a := range attributes {
		f := files[path]
		f.Attributes = a
		files[path] = f
	}
	return kept, err
}

// replaceSorted returns a copy of all, with the removed paths taken out and the added ones
// put in. Each list is sorted, and added is a part of removed.
func replaceSorted(all, removed, added []string) []string {
	result := make([]string, 0, len(all)+len(added))
	for _, path := range removed {
		i, found := slices.BinarySearch(all, path)
		result = append(result, all[:i]...)
		all = all[i:]
		if found {
			all = all[1:]
		}
		if len(added) > 0 && added[0] == path {
			result = append(result, path)
			added = added[1:]
		}
	}
	return append(result, all...)
}

// committedWork returns a worktree's work as far as it is committed.
func (r *Radar) committedWork(ctx context.Context, wt *worktree, head, trunk conflict.Commit) (conflict.Work, error) {
	w := conflict.Work{Checkout: wt.Root, Head: head, Files: map[string]conflict.File{}}
	if head == "" {
		wt.committed = committed{}
		return w, nil
	}
	commit, err := r.history.Commit(ctx, head)
	if err != nil {
		return w, err
	}
	w.Time = commit.Time
	if trunk != "" {
		forks, err := r.history.Bases(ctx, head, trunk)
		if err != nil {
			return w, err
		}
		if len(forks) > 0 {
			w.Fork = forks[0]
		}
	}
	if wt.committed.fork != w.Fork || wt.committed.head != head {
		changes, err := conflict.Changes(ctx, r.history, w.Fork, head)
		if err != nil {
			return w, err
		}
		wt.committed = committed{fork: w.Fork, head: head, versions: make(map[string]conflict.Version, len(changes))}
		for _, c := range changes {
			wt.committed.versions[c.Path] = c.New
		}
	}
	for path, version := range wt.committed.versions {
		w.Files[path] = conflict.File{Version: version, Changed: w.Time}
	}
	return w, nil
}
