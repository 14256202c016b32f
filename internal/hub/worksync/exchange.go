// Package worksync passes unmerged work between the stations of a team, so that
// each can merge the others' checkouts with its own.
//
// A station publishes a [Manifest] for each checkout, with the contents that the
// hub lacks, and follows the others' into a [Mirror]. The hub keeps it all in
// memory only: no code reaches its disk, and stations publish again when they
// reconnect. Both ends check what they are given.
package worksync

import (
	"maps"
	"slices"
	"sync"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/fault"
)

// Limits on what a hub holds. A content counts for each checkout that has it.
const (
	MaxCheckouts   = 256 // of one member
	MaxSources     = 64  // of one member; the one that has been away longest makes room
	MaxMemberBytes = 128 << 20
	MaxTeamBytes   = 512 << 20
	MaxHubBytes    = 1 << 30 // of all teams

	// OfflineRetention is how long the work of a station that has gone offline is kept.
	OfflineRetention = 24 * time.Hour
)

// An Update is what a station publishes.
type Update struct {
	Source
	Checkouts []string  `json:"checkouts"` // all that it shares; any other is withdrawn
	Manifest  *Manifest `json:"manifest,omitempty"`
	Contents  Contents  `json:"contents,omitempty"` // of the manifest, as far as the hub may lack them
	Delta     *Delta    `json:"delta,omitempty"`    // set by an [Encoder]
}

// A Store holds the work of any number of teams. The zero value is empty, and
// it is safe for concurrent use.
type Store struct {
	mu     sync.Mutex
	boards map[string]*board // by team
}

// A board is one team's part of an [Store].
type board struct {
	shelf
	sources map[Source]*presence
	changed chan struct{} // closed and replaced by each change
}

type presence struct {
	feeds int // that are open
	begun int // ever
	seen  time.Time
}

// enterLocked returns a team's board, with the source present on it.
func (e *Store) enterLocked(teamName string, source Source) (*board, error) {
	if !isText(source.Repository) {
		return nil, fault.New(fault.Invalid, "the request must name a repository, in at most %d bytes", MaxText)
	}
	b := e.boards[teamName]
	if b == nil {
		b = &board{newShelf(), map[Source]*presence{}, make(chan struct{})}
		if e.boards == nil {
			e.boards = map[string]*board{}
		}
		e.boards[teamName] = b
	}
	if b.sources[source] == nil {
		if err := b.makeRoom(source.Member); err != nil {
			return nil, err
		}
		b.sources[source] = &presence{}
		b.announce()
	}
	b.sources[source].seen = time.Now()
	return b, nil
}

func (b *board) makeRoom(member string) error {
	own := slices.DeleteFunc(slices.Collect(maps.Keys(b.sources)), func(s Source) bool { return s.Member != member })
	if len(own) < MaxSources {
		return nil
	}
	if own = slices.DeleteFunc(own, func(s Source) bool { return b.sources[s].feeds > 0 }); len(own) == 0 {
		return fault.New(fault.Limit, "a member may share at most %d clones with a team: use another token", MaxSources)
	}
	b.evict(slices.MinFunc(own, func(x, y Source) int { return b.sources[x].seen.Compare(b.sources[y].seen) }))
	return nil
}

func (b *board) announce() {
	close(b.changed)
	b.changed = make(chan struct{})
}

// keep withdraws all of a source's checkouts but the given ones.
func (b *board) keep(source Source, checkouts []string) {
	for k := range b.parcels {
		if k.Source == source && !slices.Contains(checkouts, k.Checkout) {
			b.remove(k)
			b.announce()
		}
	}
}

func (b *board) evict(source Source) {
	b.keep(source, nil)
	delete(b.sources, source)
}

// Publish applies an update. If its manifest needs contents that neither it nor the
// team has, the manifest is left out, and their ids are returned.
func (e *Store) Publish(teamName string, u Update) (missing []conflict.ID, err error) {
	sent, err := e.unpack(teamName, u)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	b, err := e.enterLocked(teamName, u.Source)
	if err != nil {
		return nil, err
	}
	if b.keep(u.Source, u.Checkouts); sent.Manifest == nil {
		return nil, nil
	}
	contents, missing := gather(sent.Manifest, b.contents, sent.Contents)
	if len(missing) > 0 {
		return missing, nil
	}
	k, p := Key{u.Source, sent.Manifest.Checkout}, SharedWork{Manifest: sent.Manifest, Contents: contents}
	if err := e.admitLocked(b, k, p); err != nil {
		return nil, err
	}
	b.put(k, p)
	b.announce()
	return nil, nil
}

// unpack returns an update's whole manifest and the contents that came with it, checked.
func (e *Store) unpack(teamName string, u Update) (SharedWork, error) {
	if len(u.Checkouts) > MaxCheckouts {
		return SharedWork{}, fault.New(fault.Limit,
			"a member may share at most %d checkouts with a team: leave some out with ignore_checkouts", MaxCheckouts)
	}
	if u.Manifest == nil {
		return SharedWork{}, nil
	}
	var last SharedWork
	e.mu.Lock()
	if b := e.boards[teamName]; b != nil {
		last = b.parcels[Key{u.Source, u.Manifest.Checkout}]
	}
	e.mu.Unlock()
	sent, err := u.Delta.expand(last, SharedWork{Manifest: u.Manifest, Contents: u.Contents})
	if err != nil {
		return SharedWork{}, err
	}
	return sent, sent.check()
}

// admitLocked refuses a parcel for which its member, its team or the hub has no room.
// There is always room to say that a checkout is skipped.
func (e *Store) admitLocked(b *board, k Key, p SharedWork) error {
	if size := p.Contents.size(); size > MaxBytes {
		return fault.New(fault.Limit, "a checkout's files take %d bytes, over the limit of %d", size, MaxBytes)
	}
	growth := p.size() - b.sizes[k]
	checkouts, ofMember, ofHub := 1, growth, growth
	for other, size := range b.sizes {
		if other.Member != k.Member {
			continue
		}
		if ofMember += size; other != k {
			checkouts++
		}
	}
	for _, other := range e.boards {
		ofHub += other.bytes
	}
	full := ofMember > MaxMemberBytes || b.bytes+growth > MaxTeamBytes || ofHub > MaxHubBytes
	if checkouts > MaxCheckouts || full && p.Manifest.Skipped == "" {
		return fault.New(fault.Limit, "the hub holds at most %d checkouts and %d MiB of a member's work, %d MiB of "+
			"a team's and %d MiB in all: leave some out with ignore_checkouts or ignore_paths",
			MaxCheckouts, MaxMemberBytes>>20, MaxTeamBytes>>20, MaxHubBytes>>20)
	}
	return nil
}

// Sweep drops the work of the stations that have been away for [OfflineRetention].
func (e *Store) Sweep(now time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for name, b := range e.boards {
		for source, p := range b.sources {
			if p.feeds == 0 && now.Sub(p.seen) > OfflineRetention {
				b.evict(source)
			}
		}
		if len(b.sources) == 0 {
			delete(e.boards, name)
		}
	}
}

// Expel drops all of a member's work from a team.
func (e *Store) Expel(teamName, member string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if b := e.boards[teamName]; b != nil {
		for source := range b.sources {
			if source.Member == member {
				b.keep(source, nil) // its presence is for its feeds to end, and for Sweep
			}
		}
	}
}

// Forget drops all of a team's work. Its feeds hear nothing more.
func (e *Store) Forget(teamName string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.boards, teamName)
}
