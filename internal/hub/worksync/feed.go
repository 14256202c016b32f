package worksync

import (
	"time"

	"huddle/internal/conflict"
)

// HeartbeatInterval is the longest that a stream of [News] stays silent, so that a station can
// tell a quiet team from a broken link.
const HeartbeatInterval = 10 * time.Second

// SendTimeout is how long one manifest and its contents may take to send, on a slow link.
const SendTimeout = 2 * time.Minute

// A Subscription asks for the work of all of a team's sources but one.
type Subscription struct {
	Source
	Have []conflict.ID `json:"have,omitempty"` // contents that need not be sent again
}

// News is one message of a feed: a checkout's new manifest, its withdrawal, or the end of a round.
// A withdrawal with no checkout says that a source shares nothing. With no repository either, it says that
// the member has been removed.
type News struct {
	Key      Key       `json:"key,omitzero"`
	Manifest *Manifest `json:"manifest,omitempty"`
	Contents Contents  `json:"contents,omitempty"` // those of the manifest that the station lacks
	Delta    *Delta    `json:"delta,omitempty"`    // set by an [Encoder]
	Offline  bool      `json:"offline,omitempty"`  // the checkout's station has no feed

	// Current ends a round: the station is now up to date. HasOthers is set only with Current,
	// and says whether the team has any other source.
	Current   bool `json:"current,omitempty"`
	HasOthers bool `json:"company,omitempty"`
}

// A Feed gives one station a team's work. A slow station holds nobody up: it skips
// to the latest manifests. It is not safe for concurrent use.
type Feed struct {
	store  *Store
	team   *teamWork
	source Source
	number int      // it is the nth feed that its source has opened
	sent   workSet  // what the station's mirror holds, after the rounds so far
	cached Contents // ids only: what the mirror holds besides, until the first round ends

	toldEmpty map[Source]bool // the sources that the station has been told share nothing
}

// Subscribe starts a feed, which the caller closes.
func (s *Store) Subscribe(teamName string, sub Subscription) (*Feed, error) {
	cached := make(Contents, len(sub.Have))
	for _, id := range sub.Have {
		cached[id] = nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t, err := s.addSourceLocked(teamName, sub.Source)
	if err != nil {
		return nil, err
	}
	conn := t.sources[sub.Source]
	conn.feeds++
	conn.opened++
	t.notify() // the source may have been offline
	return &Feed{
		store: s, team: t, source: sub.Source, number: conn.opened,
		sent: newWorkSet(), cached: cached, toldEmpty: map[Source]bool{},
	}, nil
}

// Close ends the feed. Its source's work stays for [OfflineRetention].
func (f *Feed) Close() {
	f.store.mu.Lock()
	defer f.store.mu.Unlock()
	p := f.team.sources[f.source]
	p.feeds--
	p.seen = time.Now()
	f.team.notify()
}

// Superseded reports whether the source has opened several newer feeds, so that this one should be
// closed. Either its connection has died unnoticed, or the station is reconnecting in a loop.
func (f *Feed) Superseded() bool {
	const maxOpen = 4 // the feeds that one source may have open
	f.store.mu.Lock()
	defer f.store.mu.Unlock()
	return f.team.sources[f.source].opened-f.number >= maxOpen
}

// Round returns what has changed since the last round, and a channel that is closed
// when there may be more.
func (f *Feed) Round() (round []News, more <-chan struct{}) {
	f.store.mu.Lock()
	defer f.store.mu.Unlock()
	for k, p := range f.team.works {
		p.Offline = f.team.sources[k.Source].feeds == 0
		last := f.sent.works[k]
		unchanged := last.Manifest == p.Manifest && last.Offline == p.Offline
		if unchanged || k.Source == f.source {
			continue
		}
		news := News{Key: k, Manifest: p.Manifest, Contents: Contents{}, Offline: p.Offline}
		_, missing := collectContents(p.Manifest, f.sent.contents, f.cached)
		for _, id := range missing {
			news.Contents[id] = p.Contents[id]
		}
		f.sent.put(k, p)
		round = append(round, news)
	}
	for k := range f.sent.works {
		if _, ok := f.team.works[k]; !ok {
			f.sent.remove(k)
			round = append(round, News{Key: k})
		}
	}
	for source := range f.team.empty {
		if !f.toldEmpty[source] && source != f.source {
			f.toldEmpty[source] = true
			round = append(round, News{Key: Key{Source: source}})
		}
	}
	f.cached = nil
	return append(round, News{Current: true, HasOthers: len(f.team.sources) > 1}), f.team.changed
}
