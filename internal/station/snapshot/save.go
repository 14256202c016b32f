package snapshot

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/station/checkout"
)

// fillDelay is how long a file that has just been emptied is given to be filled again.
const fillDelay = 200 * time.Millisecond

// save brings one changed file up to date in the snapshot. A file that is skipped or put off keeps the
// version that it had.
func (p *pass) save(ctx context.Context, file string) error {
	delete(p.skipped, file)
	delete(p.deferred, file)
	before, had := p.tree.entries[file]
	var was savedFile
	if had {
		was = *p.files[file]
	}
	info := p.disk.stat(file)
	tracked, err := p.isTracked(ctx, file)
	if err != nil {
		return err
	}
	if info == nil && !tracked { // it was deleted after git listed it
		p.drop(file)
		return nil
	}

	now := was
	now.head = p.Head
	now.firstSeen = cmp.Or(was.firstSeen, p.now)
	_, justEdited := p.Edited[file]
	now.edited = was.edited || justEdited
	after := before
	if !had || was.size == unknownSize || !was.stat.Matches(checkout.StatOf(info)) {
		if !p.admit(file, info, now) {
			return nil
		}
		if after.file, err = p.saveContent(file, info, &now); err != nil || p.skipped[file] != "" {
			return err
		}
	}
	if after.staged, err = p.saveStaged(ctx, file, after.file); err != nil {
		return err
	}
	p.bytes += now.size - max(was.size, 0)
	p.files[file] = &now
	if had && after == before {
		return nil
	}
	if had {
		p.replaced = append(p.replaced, replacement{path: file, before: before, was: was})
	}
	p.tree.set(file, after)
	p.savedEdit = p.savedEdit || justEdited
	p.result.Saved = append(p.result.Saved, Saved{Path: file, Blob: after.file.ID, At: now.changedAt, Tracked: tracked})
	return nil
}

// admit reports whether a file is to be read now. If not, it notes why.
func (p *pass) admit(file string, info fs.FileInfo, saved savedFile) bool {
	if info == nil {
		return true
	}
	_, justEdited := p.Edited[file]
	filled := info.ModTime().Add(fillDelay)
	justEmptied := info.Size() == 0 && saved.size != 0 && p.now.Before(filled) && !p.now.Before(info.ModTime())
	switch {
	case info.Size() > maxFileBytes:
		p.skipped[file] = tooLarge
	case !saved.edited && p.bytes+info.Size()-saved.size > maxSnapshotBytes:
		p.skipped[file] = noRoom
	case justEdited || p.Force:
		return true
	case justEmptied:
		p.deferred[file] = filled
	case p.now.Before(saved.limit.next()):
		p.deferred[file] = saved.limit.next()
	default:
		return true
	}
	return false
}

// saveContent stores a file's bytes, and notes its metadata in saved. Info is nil for a deleted file.
func (p *pass) saveContent(file string, info fs.FileInfo, saved *savedFile) (conflict.Version, error) {
	saved.stat = checkout.StatOf(info)
	saved.size = 0
	if info == nil {
		saved.changedAt = ChangedAt(p.checkout.Root, file)
		return conflict.Version{}, nil
	}
	content, mode, err := p.disk.read(file, info)
	if err != nil {
		p.skipped[file] = unreadable
		return conflict.Version{}, nil //nolint:nilerr // The snapshot says so, and goes on without it.
	}
	saved.changedAt = info.ModTime()
	saved.size = info.Size()
	saved.limit.charge(p.now, info.Size())
	id, err := p.store.put(blobType, content)
	return conflict.Version{ID: id, Mode: mode}, err
}

// saveStaged copies a file's staged content out of the repository, unless the working tree has the same.
func (p *pass) saveStaged(ctx context.Context, file string, working conflict.Version) (conflict.Version, error) {
	staged := p.Index[file]
	if !staged.IsFile() || staged.ID == working.ID {
		return conflict.Version{}, nil
	}
	if staged == p.tree.entries[file].staged {
		return staged, nil
	}
	content, ok, err := p.history.Content(ctx, staged.ID)
	if errors.Is(err, conflict.ErrMissing) {
		return conflict.Version{}, nil
	}
	if err != nil || !ok || len(content) > maxFileBytes || hashObject(blobType, content) == working.ID {
		return conflict.Version{}, err
	}
	staged.ID, err = p.store.put(blobType, content)
	return staged, err
}
