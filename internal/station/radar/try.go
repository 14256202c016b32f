package radar

import (
	"context"
	"errors"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
	"huddle/internal/station/checkout"
)

// Try returns the conflicts that the checkout at root does not have now, and
// would have if content were written to path, or if path were deleted. Content must not
// be changed afterwards.
func (r *Radar) Try(ctx context.Context, root, path string, content []byte, deleted bool) ([]conflict.Conflict, error) {
	return runQuery(ctx, r, func(ctx context.Context) ([]conflict.Conflict, error) {
		wt, paths, err := r.prepare(ctx, root, path)
		if err != nil || r.opts.ignoresPath(paths[0]) || checkout.SubmoduleOf(wt.Submodules(), paths[0]) != "" {
			return nil, err
		}
		r.refreshOthers(ctx, nil, paths)
		if err := r.refreshCommits(ctx, wt); err != nil {
			return nil, err
		}
		file, stored, err := r.preview(ctx, wt, paths[0], content, deleted)
		if err != nil {
			return nil, err
		}
		r.mu.Lock()
		created, err := r.engine.Try(ctx, wt.Root, paths[0], file, stored)
		r.markBuildOnLocked(created)
		remote, failure := r.tryRemotesLocked(ctx, wt, paths[0], file, stored)
		r.mu.Unlock()
		created = append(created, remote...)
		err = errors.Join(err, failure)
		if len(created) == 0 {
			return nil, err
		}
		// Asked last because it is seldom needed, and may start a process.
		if ignored, err := r.gitIgnores(ctx, wt, paths[0]); ignored || err != nil {
			return nil, err
		}
		return slices.DeleteFunc(created, r.opts.ignoresConflict), nil
	})
}

// preview returns the file that wt would have if content were written to path, or if path were deleted.
// It also returns the content as git would store it, if that is known.
func (r *Radar) preview(
	ctx context.Context, wt *worktree, path string, content []byte, deleted bool,
) (conflict.File, []byte, error) {
	r.mu.Lock()
	state := wt.seen.State
	r.mu.Unlock()
	wt.previewMu.Lock()
	defer wt.previewMu.Unlock()
	if wt.previewReader == nil {
		wt.previewReader = checkout.NewReader(wt.Checkout, r.history)
	}
	if deleted {
		attributes, err := wt.previewReader.Attributes(ctx, []string{path})
		return conflict.File{Attributes: attributes[path], Changed: time.Now()}, nil, err
	}
	f, err := wt.previewReader.Preview(ctx, state, path, content)
	if err != nil {
		return conflict.File{}, nil, err
	}
	stored, _, err := f.Content()
	return conflict.File{Version: f.Version, Attributes: f.Attributes(), Changed: f.Changed}, stored, err
}

// tryRemotesLocked is [conflict.Engine.Try] against the remote checkouts.
func (r *Radar) tryRemotesLocked(
	ctx context.Context,
	wt *worktree,
	path string,
	file conflict.File,
	content []byte,
) ([]conflict.Conflict, error) {
	r.mergeRemotesLocked(ctx)
	rm := r.remoteMerger
	if rm == nil || rm.pathsOnly || !mayName(path) {
		return nil, nil
	}
	shared := file
	if file.IsFile() && !isEmpty(file.ID) && !r.trackedLocked(ctx, wt, path) && !wt.outgoing.deleted[file.ID] {
		shared.ID = worksync.Digest(path, file.ID)
	}
	if content != nil {
		content = maskText(content)
	}
	found, err := rm.engine.Try(ctx, wt.Root, path, shared, content)
	var created []conflict.Conflict
	for _, c := range found {
		p, ok := rm.pairOf(c.Sides[0].Checkout, c.Sides[1].Checkout)
		if ok && p.proves(c) && (c.File != path || !p.remoteHas(path, file.Version)) {
			created = append(created, p.withoutUnsentLines(c))
		}
	}
	return created, err
}
