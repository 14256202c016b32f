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
	MaxCheckouts   = 256 // per member
	MaxSources     = 64  // per member; a new one evicts the one that has been offline longest
	MaxMemberBytes = 128 << 20
	MaxTeamBytes   = 512 << 20
	MaxHubBytes    = 1 << 30 // for all teams together

	// OfflineRetention is how long the work of a station that has gone offline is kept.
	OfflineRetention = 24 * time.Hour
)

// An Update is what a station publishes.
type Update struct {
	Source
	Checkouts []string  `json:"checkouts"` // all that the source shares; others are withdrawn
	Manifest  *Manifest `json:"manifest,omitempty"`
	Contents  Contents  `json:"contents,omitempty"` // those of the manifest's contents that the hub may lack
	Delta     *Delta    `json:"delta,omitempty"`    // set by an [Encoder]
}

// A Store holds the shared work of any number of teams, in memory. The zero value is empty, and it is
// safe for concurrent use.
type Store struct {
	mu    sync.Mutex
	teams map[string]*teamWork // by team
}

// A teamWork is the part of a [Store] that belongs to one team.
type teamWork struct {
	workSet
	sources map[Source]*connection
	changed chan struct{} // closed and replaced by each change

	// empty holds the sources that have said that they share nothing. One with no repository stands for a
	// member who has been removed. A station cannot otherwise tell these from sources that are offline.
	empty map[Source]bool
}

// A connection records whether a source is connected, and when it last was.
type connection struct {
	feeds  int       // how many of its feeds are open
	opened int       // how many feeds it has ever opened
	seen   time.Time // when it last called, or closed a feed
}

// addSourceLocked returns a team's work, and adds the team and the source if they are new.
func (s *Store) addSourceLocked(teamName string, source Source) (*teamWork, error) {
	if !isText(source.Repository) {
		return nil, fault.New(fault.Invalid, "the request must name a repository, in at most %d bytes", MaxText)
	}
	t := s.teams[teamName]
	if t == nil {
		t = &teamWork{
			workSet: newWorkSet(),
			sources: map[Source]*connection{},
			changed: make(chan struct{}),
			empty:   map[Source]bool{},
		}
		if s.teams == nil {
			s.teams = map[string]*teamWork{}
		}
		s.teams[teamName] = t
	}
	if t.sources[source] == nil {
		if err := t.makeRoom(source.Member); err != nil {
			return nil, err
		}
		t.sources[source] = &connection{}
		t.notify()
	}
	t.sources[source].seen = time.Now()
	return t, nil
}

// makeRoom evicts the member's longest-offline source if the member is at [MaxSources].
func (t *teamWork) makeRoom(member string) error {
	own := slices.DeleteFunc(slices.Collect(maps.Keys(t.sources)), func(s Source) bool { return s.Member != member })
	if len(own) < MaxSources {
		return nil
	}
	offline := slices.DeleteFunc(own, func(s Source) bool { return t.sources[s].feeds > 0 })
	if len(offline) == 0 {
		return fault.New(fault.Limit, "a member may share at most %d clones with a team: use another token", MaxSources)
	}
	byLastSeen := func(x, y Source) int { return t.sources[x].seen.Compare(t.sources[y].seen) }
	t.evict(slices.MinFunc(offline, byLastSeen))
	return nil
}

// notify wakes every feed that is waiting for a change.
func (t *teamWork) notify() {
	close(t.changed)
	t.changed = make(chan struct{})
}

// keep withdraws all of a source's checkouts but the given ones.
func (t *teamWork) keep(source Source, checkouts []string) {
	for k := range t.works {
		if k.Source == source && !slices.Contains(checkouts, k.Checkout) {
			t.remove(k)
			t.notify()
		}
	}
}

func (t *teamWork) evict(source Source) {
	t.keep(source, nil)
	delete(t.sources, source)
	delete(t.empty, source)
}

// setEmpty records whether a source shares nothing.
func (t *teamWork) setEmpty(source Source, empty bool) {
	if !empty {
		delete(t.empty, source)
	} else if !t.empty[source] {
		t.empty[source] = true
		t.notify()
	}
}

// Publish applies an update. If its manifest needs contents that neither it nor the
// team has, the manifest is left out, and their ids are returned.
func (s *Store) Publish(teamName string, u Update) (missing []conflict.ID, err error) {
	sent, err := s.decode(teamName, u)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t, err := s.addSourceLocked(teamName, u.Source)
	if err != nil {
		return nil, err
	}
	t.keep(u.Source, u.Checkouts)
	t.setEmpty(u.Source, len(u.Checkouts) == 0)
	if sent.Manifest == nil {
		return nil, nil
	}
	contents, missing := collectContents(sent.Manifest, t.contents, sent.Contents)
	if len(missing) > 0 {
		return missing, nil
	}
	k := Key{u.Source, sent.Manifest.Checkout}
	p := SharedWork{Manifest: sent.Manifest, Contents: contents}
	if err := s.checkLimitsLocked(t, k, p); err != nil {
		return nil, err
	}
	t.put(k, p)
	t.notify()
	return nil, nil
}

// decode expands an update's delta, and validates the manifest and contents that result.
func (s *Store) decode(teamName string, u Update) (SharedWork, error) {
	if len(u.Checkouts) > MaxCheckouts {
		return SharedWork{}, fault.New(fault.Limit,
			"a member may share at most %d checkouts with a team: leave some out with ignore_checkouts", MaxCheckouts)
	}
	if u.Manifest == nil {
		return SharedWork{}, nil
	}
	var last SharedWork
	s.mu.Lock()
	if t := s.teams[teamName]; t != nil {
		last = t.works[Key{u.Source, u.Manifest.Checkout}]
	}
	s.mu.Unlock()
	sent, err := u.Delta.expand(last, SharedWork{Manifest: u.Manifest, Contents: u.Contents})
	if err != nil {
		return SharedWork{}, err
	}
	return sent, sent.check()
}

// checkLimitsLocked refuses work for which its member, its team or the hub has no room. A manifest that only
// says that its checkout is skipped is exempt from the limits on bytes.
func (s *Store) checkLimitsLocked(t *teamWork, k Key, p SharedWork) error {
	if size := p.Contents.size(); size > MaxBytes {
		return fault.New(fault.Limit, "a checkout's files take %d bytes, over the limit of %d", size, MaxBytes)
	}
	growth := p.size() - t.sizes[k]
	checkouts := 1
	memberBytes := growth
	hubBytes := growth
	for other, size := range t.sizes {
		if other.Member != k.Member {
			continue
		}
		memberBytes += size
		if other != k {
			checkouts++
		}
	}
	for _, other := range s.teams {
		hubBytes += other.bytes
	}
	full := memberBytes > MaxMemberBytes || t.bytes+growth > MaxTeamBytes || hubBytes > MaxHubBytes
	if checkouts > MaxCheckouts || full && p.Manifest.Skipped == "" {
		return fault.New(fault.Limit, "the hub holds at most %d checkouts and %d MiB of a member's work, %d MiB of "+
			"a team's and %d MiB in all: leave some out with ignore_checkouts or ignore_paths",
			MaxCheckouts, MaxMemberBytes>>20, MaxTeamBytes>>20, MaxHubBytes>>20)
	}
	return nil
}

// Sweep drops the work of the stations that have been away for [OfflineRetention].
func (s *Store) Sweep(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, t := range s.teams {
		for source, p := range t.sources {
			if p.feeds == 0 && now.Sub(p.seen) > OfflineRetention {
				t.evict(source)
			}
		}
		if len(t.sources) == 0 {
			delete(s.teams, name)
		}
	}
}

// Expel drops all of a member's work from a team.
func (s *Store) Expel(teamName, member string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.teams[teamName]; t != nil {
		t.setEmpty(Source{Member: member}, true)
		for source := range t.sources {
			if source.Member == member {
				t.keep(source, nil) // the source stays listed: its open feeds refer to it, and Sweep removes it
			}
		}
	}
}

// Forget drops all of a team's work. Its feeds hear nothing more.
func (s *Store) Forget(teamName string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.teams, teamName)
}
