package station

import (
	"context"
	"crypto/sha256"
	"slices"
	"time"
	"unique"

	"huddle/internal/conflict"
	"huddle/internal/conflict/generated"
	"huddle/internal/conflict/merge"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

const (
	maxReadFiles = 64        // remembered for one conversation
	maxReadSize  = 256 << 10 // bytes; a larger file is known only by its metadata

	// maxReadSetBytes bounds the contents that are kept for one conversation. A change to
	// an older file is still noticed, by its hash, but its lines are not quoted.
	maxReadSetBytes = 2 << 20

	// recentReadWindow is how long after reading a file an agent is taken to rely on it
	// when it edits another.
	recentReadWindow = 15 * time.Minute
)

type contentHash = [sha256.Size]byte

// A fileSnapshot is a file's content and metadata at one moment.
type fileSnapshot struct {
	at      time.Time
	stat    checkout.FileStat
	hash    contentHash           // zero if the file could not be read
	content unique.Handle[string] // agents that read the same text share one copy
	whole   bool                  // content is set
}

// snapshotFile reads a file as it is now.
func snapshotFile(f File) fileSnapshot {
	s := fileSnapshot{at: time.Now(), stat: checkout.Stat(f.abs())}
	data, ok := readFile(f.abs(), maxReadSize)
	s.content = unique.Make(string(data))
	s.whole = ok
	if ok {
		s.hash = sha256.Sum256(data)
	}
	return s
}

func (s fileSnapshot) absent() bool { return s.stat.Matches(checkout.FileStat{}) }

// A knownFile is a file as an agent last knew it, from reading or editing it.
type knownFile struct {
	File
	fileSnapshot
	readAt   time.Time
	expected contentHash // what the agent's own edit will leave, if one is under way
	changed  bool        // someone else has changed it, and the agent has not been told
	told     bool        // the agent has been told of a change, and has not read the file since

	trunkCommit   conflict.Commit // the trunk's commit when the file was last checked against it
	missingCommit conflict.Commit // the trunk's last change to the file that the checkout then lacked
}

// differs reports whether the file holds anything but what the agent knows.
func (r *knownFile) differs() bool {
	if r.stat.Matches(checkout.Stat(r.abs())) {
		return false
	}
	now := snapshotFile(r.File)
	switch {
	case now.whole && now.hash == r.hash:
		r.stat = now.stat
	case now.whole && now.hash == r.expected: // some edits have no event afterwards
		r.fileSnapshot = now
	default:
		return true
	}
	return false
}

// change describes how the file differs from what the agent knows.
func (r *knownFile) change(now fileSnapshot) team.Stale {
	s := team.Stale{Checkout: r.Root, Path: r.Path, ReadAt: r.at, Deleted: now.absent()}
	before, after := []byte(r.content.Value()), []byte(now.content.Value())
	if r.whole && now.whole && !s.Deleted && !merge.Binary(before) && !merge.Binary(after) {
		s.Hunks = conflict.Quote(merge.Diff(before, after))
	}
	return s
}

// landed returns the trunk's change to the file, and whether that change is new since the last call.
func (r *knownFile) landed(ctx context.Context, rd *radar.Radar) (team.Stale, bool) {
	trunkCommit := rd.Report().Trunk.Commit
	change, behind, err := rd.Trunk(ctx, r.Root, r.Path)
	if err != nil {
		return team.Stale{}, false
	}
	isNew := behind && change.Commit != r.missingCommit
	r.trunkCommit = trunkCommit
	r.missingCommit = change.Commit
	return team.Stale{
		Checkout: r.Root, Path: r.Path, ReadAt: r.at, Deleted: change.Blob == "", Hunks: change.Hunks,
		Trunk: change.Trunk, Author: change.Author, Subject: change.Subject,
	}, isNew
}

// A readSet holds the files that one conversation has read, so that it can be told when they change.
type readSet struct {
	files        []*knownFile // oldest first
	shellCommand shellCommand // zero unless a shell command is running
}

// A shellCommand records the state when a shell command began.
type shellCommand struct {
	began       time.Time
	hasConflict bool // the checkout had a conflict
}

func (rs *readSet) find(f File) *knownFile {
	if i := slices.IndexFunc(rs.files, func(r *knownFile) bool { return r.is(f) }); i >= 0 {
		return rs.files[i]
	}
	return nil
}

// read remembers a file that the agent has just read, unless a tool generates it.
// It reports false if there is no such file.
func (rs *readSet) read(ctx context.Context, rd *radar.Radar, f File) bool {
	r := &knownFile{File: f, fileSnapshot: snapshotFile(f), readAt: time.Now()}
	rs.files = slices.DeleteFunc(rs.files, func(old *knownFile) bool { return old.is(f) })
	if !r.absent() && !generated.Name(f.Path) && !generated.Content(r.content.Value()) {
		r.landed(ctx, rd) // records what the checkout lacks already, which is not to be reported
		rs.files = append(rs.files, r)
		rs.files = slices.Delete(rs.files, 0, max(len(rs.files)-maxReadFiles, 0))
		rs.trim()
	}
	return !r.absent()
}

// trim drops the contents of the oldest files, so that the rest fit in maxReadSetBytes.
func (rs *readSet) trim() {
	total := 0
	for _, r := range slices.Backward(rs.files) {
		total += len(r.content.Value())
		if total > maxReadSetBytes {
			r.content = unique.Make("")
			r.whole = false
		}
	}
}

// expect notes what the agent's own edit is about to leave in a file.
func (rs *readSet) expect(f File, content []byte) {
	if r := rs.find(f); r != nil && !r.changed && len(content) <= maxReadSize {
		r.expected = sha256.Sum256(content)
	}
}

// edited notes the agent's own edit.
func (rs *readSet) edited(f File) {
	if r := rs.find(f); r != nil {
		r.fileSnapshot = snapshotFile(f)
		r.expected = contentHash{}
		r.changed = false
		r.told = false
		rs.trim()
	}
}

// check marks the files that have changed while the agent was not acting.
func (rs *readSet) check() {
	for _, r := range rs.files {
		r.changed = !r.told && r.differs()
	}
}

// acceptOwnChanges attributes every change since [readSet.check] to the agent or its subagents. It returns the
// changes to recently read files as unsure, and the hub reports those that it saw another agent make.
func (rs *readSet) acceptOwnChanges() (unsure []team.Stale) {
	for _, r := range rs.files {
		if r.changed || r.told || !r.differs() {
			continue
		}
		now := snapshotFile(r.File)
		if !rs.shellCommand.began.IsZero() && time.Since(r.readAt) <= recentReadWindow {
			s := r.change(now)
			s.Unsure = true
			s.ReadAt = rs.shellCommand.began
			unsure = append(unsure, s)
		}
		r.fileSnapshot = now
	}
	rs.trim()
	return unsure
}

// stale returns the changes by others to the files that are about to be edited, and to a few of those
// read recently. Each change is returned once. [readSet.check] must be called first.
func (rs *readSet) stale(ctx context.Context, rd *radar.Radar, edits []File) (found []team.Stale) {
	const limit = 3
	for _, r := range slices.Backward(rs.files) {
		edited := slices.ContainsFunc(edits, r.is)
		if !edited && (time.Since(r.readAt) > recentReadWindow || len(found) >= limit) {
			continue
		}
		if r.changed {
			found = append(found, r.change(snapshotFile(r.File)))
			r.changed = false
			r.told = true
		}
		if !edited && r.trunkCommit == rd.Report().Trunk.Commit {
			continue
		}
		if s, ok := r.landed(ctx, rd); ok {
			found = append(found, s)
		}
	}
	return found
}
