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
	maxReadings = 64        // remembered for one conversation
	maxReading  = 256 << 10 // bytes; a larger file is known only by its stamp

	// maxReadingBytes bounds the contents that are kept for one conversation. A change to
	// an older file is still noticed, by its hash, but its lines are not quoted.
	maxReadingBytes = 2 << 20

	// reliance is how long after reading a file an agent is taken to rely on it
	// when it edits another.
	reliance = 15 * time.Minute
)

type contentHash = [sha256.Size]byte

// A sight is what a file held at one time.
type sight struct {
	at      time.Time
	stamp   checkout.FileStat
	hash    contentHash           // zero if the file could not be read
	content unique.Handle[string] // agents that read the same text share one copy
	whole   bool                  // content is set
}

func look(f File) sight {
	s := sight{at: time.Now(), stamp: checkout.Stat(f.abs())}
	data, ok := readFile(f.abs(), maxReading)
	s.content, s.whole = unique.Make(string(data)), ok
	if ok {
		s.hash = sha256.Sum256(data)
	}
	return s
}

func (s sight) absent() bool { return s.stamp.Matches(checkout.FileStat{}) }

// A reading is a file as an agent last knew it.
type reading struct {
	File
	sight
	readAt   time.Time
	expected contentHash // what the agent's own edit will leave, if one is under way
	changed  bool        // by someone else, and the agent has not been told
	told     bool        // it has been, and has not read the file since

	tip    conflict.Commit // the trunk, when it was last asked about the file
	lacked conflict.Commit // its last change to the file that the checkout lacked then
}

// differs reports whether the file holds anything but what the agent knows.
func (r *reading) differs() bool {
	if r.stamp.Matches(checkout.Stat(r.abs())) {
		return false
	}
	now := look(r.File)
	switch {
	case now.whole && now.hash == r.hash:
		r.stamp = now.stamp
	case now.whole && now.hash == r.expected: // some edits have no event afterwards
		r.sight = now
	default:
		return true
	}
	return false
}

// change describes how the file differs from what the agent knows.
func (r *reading) change(now sight) team.Stale {
	s := team.Stale{Checkout: r.Root, Path: r.Path, ReadAt: r.at, Deleted: now.absent()}
	before, after := []byte(r.content.Value()), []byte(now.content.Value())
	if r.whole && now.whole && !s.Deleted && !merge.Binary(before) && !merge.Binary(after) {
		s.Hunks = conflict.Quote(merge.Diff(before, after))
	}
	return s
}

// landed returns the trunk's change to the file, if that is new since it was last asked.
func (r *reading) landed(ctx context.Context, watch *radar.Radar) (team.Stale, bool) {
	tip := watch.Report().Trunk.Commit
	change, behind, err := watch.Trunk(ctx, r.Root, r.Path)
	if err != nil {
		return team.Stale{}, false
	}
	isNew := behind && change.Commit != r.lacked
	r.tip, r.lacked = tip, change.Commit
	return team.Stale{
		Checkout: r.Root, Path: r.Path, ReadAt: r.at, Deleted: change.Blob == "", Hunks: change.Hunks,
		Trunk: change.Trunk, Author: change.Author, Subject: change.Subject,
	}, isNew
}

// readings are what one conversation has read.
type readings struct {
	files   []*reading // oldest first
	command command    // zero unless a shell command is running
}

// A command is what was so when a shell command began.
type command struct {
	began     time.Time
	contested bool // the checkout had a conflict
}

func (f File) is(g File) bool { return f.Path == g.Path && f.Root == g.Root }

func (rs *readings) find(f File) *reading {
	if i := slices.IndexFunc(rs.files, func(r *reading) bool { return r.is(f) }); i >= 0 {
		return rs.files[i]
	}
	return nil
}

// read remembers a file that the agent has just read, unless a tool generates it.
// It reports false if there is no such file.
func (rs *readings) read(ctx context.Context, watch *radar.Radar, f File) bool {
	r := &reading{File: f, sight: look(f), readAt: time.Now()}
	rs.files = slices.DeleteFunc(rs.files, func(old *reading) bool { return old.is(f) })
	if !r.absent() && !generated.Name(f.Path) && !generated.Content(r.content.Value()) {
		r.landed(ctx, watch) // what the checkout lacks already is no change since the reading
		rs.files = append(rs.files, r)
		rs.files = slices.Delete(rs.files, 0, max(len(rs.files)-maxReadings, 0))
		rs.trim()
	}
	return !r.absent()
}

// trim drops the contents of the oldest readings, past maxReadingBytes.
func (rs *readings) trim() {
	total := 0
	for _, r := range slices.Backward(rs.files) {
		if total += len(r.content.Value()); total > maxReadingBytes {
			r.content, r.whole = unique.Make(""), false
		}
	}
}

// expect notes what the agent's own edit is about to leave in a file.
func (rs *readings) expect(f File, content []byte) {
	if r := rs.find(f); r != nil && !r.changed && len(content) <= maxReading {
		r.expected = sha256.Sum256(content)
	}
}

// edited notes the agent's own edit.
func (rs *readings) edited(f File) {
	if r := rs.find(f); r != nil {
		r.sight, r.expected, r.changed, r.told = look(f), contentHash{}, false, false
		rs.trim()
	}
}

// check marks the files that have changed while the agent was not acting.
func (rs *readings) check() {
	for _, r := range rs.files {
		r.changed = !r.told && r.differs()
	}
}

// adopt takes whatever has changed since [readings.check] for the doing of the
// agent's own side. It returns the changes to the files that were read lately,
// for the hub to tell of if it saw another agent make them.
func (rs *readings) adopt() (unsure []team.Stale) {
	for _, r := range rs.files {
		if r.changed || r.told || !r.differs() {
			continue
		}
		now := look(r.File)
		if !rs.command.began.IsZero() && time.Since(r.readAt) <= reliance {
			s := r.change(now)
			s.Unsure, s.ReadAt = true, rs.command.began
			unsure = append(unsure, s)
		}
		r.sight = now
	}
	rs.trim()
	return unsure
}

// stale returns, once each, the changes by others to the files that are about to
// be edited and to a few of those read lately. It follows [readings.check].
func (rs *readings) stale(ctx context.Context, watch *radar.Radar, edits []File) (found []team.Stale) {
	const most = 3
	for _, r := range slices.Backward(rs.files) {
		edited := slices.ContainsFunc(edits, r.is)
		if !edited && (time.Since(r.readAt) > reliance || len(found) >= most) {
			continue
		}
		if r.changed {
			found, r.changed, r.told = append(found, r.change(look(r.File))), false, true
		}
		if !edited && r.tip == watch.Report().Trunk.Commit {
			continue
		}
		if s, ok := r.landed(ctx, watch); ok {
			found = append(found, s)
		}
	}
	return found
}
