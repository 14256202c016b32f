package radar

import (
	"context"
	"maps"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/layered"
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
	if seen.work, err = r.readCommits(ctx, wt, seen.Head, trunk); err != nil {
		return seen, err
	}
	seen.committed = wt.committed
	paths := slices.AppendSeq(slices.Collect(maps.Keys(seen.committed.versions)), maps.Keys(seen.Dirty))
	slices.Sort(paths)
	files, changed, err := r.workAt(ctx, wt, &seen, slices.Compact(paths))
	seen.work.Files = layered.Of(files)
	seen.paths = changed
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
	files, changed, err := r.workAt(ctx, wt, seen, seen.Reread)
	seen.work.Files = seen.work.Files.Replace(seen.Reread, files)
	seen.paths = replaceSorted(seen.paths, seen.Reread, changed)
	return err
}

// workAt returns a snapshot's work at some paths, which is its dirty files over its committed ones. It
// also returns those of the paths at which there is any, in their order.
func (r *Radar) workAt(
	ctx context.Context,
	wt *worktree,
	seen *snapshot,
	paths []string,
) (files map[string]conflict.File, changed []string, err error) {
	files = make(map[string]conflict.File, len(paths))
	for _, path := range paths {
		version, differs := seen.committed.versions[path]
		file := conflict.File{Version: version, Changed: seen.work.Time}
		if dirty := seen.Dirty[path]; dirty != nil {
			forked, err := r.history.Version(ctx, seen.work.Fork, path)
			if err != nil {
				return nil, nil, err
			}
			file = conflict.File{Version: dirty.Version, Changed: dirty.Changed}
			differs = dirty.Version != forked.AsFile()
		}
		if differs && !r.opts.ignoresPath(path) {
			files[path] = file
			changed = append(changed, path)
		}
	}
	attributes, err := wt.reader.Attributes(ctx, changed)
	setAttributes(files, attributes)
	return files, changed, err
}

func setAttributes(files map[string]conflict.File, attributes map[string]conflict.Attributes) {
	for path, file := range files {
		file.Attributes = attributes[path]
		files[path] = file
	}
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

// files returns the committed work, as changed at some time.
func (c committed) files(changed time.Time) map[string]conflict.File {
	files := make(map[string]conflict.File, len(c.versions))
	for path, version := range c.versions {
		files[path] = conflict.File{Version: version, Changed: changed}
	}
	return files
}

// readCommits brings wt.committed up to date with a head, and returns the worktree's work without its files.
func (r *Radar) readCommits(ctx context.Context, wt *worktree, head, trunk conflict.Commit) (conflict.Work, error) {
	w := conflict.Work{Checkout: wt.Root, Head: head}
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
	return w, nil
}
