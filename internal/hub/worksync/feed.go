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

// News is one checkout's new manifest, or its withdrawal, or the end of a round.
type News struct {
	Key      Key       `json:"key,omitzero"`
	Manifest *Manifest `json:"manifest,omitempty"`
	Contents Contents  `json:"contents,omitempty"` // those of the manifest that the station lacks
	Delta    *Delta    `json:"delta,omitempty"`    // set by an [Encoder]
	Offline  bool      `json:"offline,omitempty"`  // the checkout's station has no feed

	// Current says that the station has now had all that there is. With it, HasOthers
	// says whether the team has any other source.
	Current   bool `json:"current,omitempty"`
	HasOthers bool `json:"company,omitempty"`
}

// A Feed gives one station a team's work. A slow station holds nobody up: it skips
// to the latest manifests. It is not safe for concurrent use.
type Feed struct {
	exchange *Store
	board    *board
	source   Source
	number   int      // among its source's
	sent     shelf    // as the station's mirror has it
	had      Contents // ids only: what the mirror holds besides, until the first round ends
}

// Subscribe starts a feed, which the caller closes.
func (e *Store) Subscribe(teamName string, s Subscription) (*Feed, error) {
	had := make(Contents, len(s.Have))
	for _, id := range s.Have {
		had[id] = nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	b, err := e.enterLocked(teamName, s.Source)
	if err != nil {
		return nil, err
	}
	p := b.sources[s.Source]
	p.feeds, p.begun = p.feeds+1, p.begun+1
	b.announce() // the source may have been offline
	return &Feed{e, b, s.Source, p.begun, newShelf(), had}, nil
}

// Close ends the feed. Its source's work stays for [OfflineRetention].
func (f *Feed) Close() {
	f.exchange.mu.Lock()
	defer f.exchange.mu.Unlock()
	p := f.board.sources[f.source]
	p.feeds, p.seen = p.feeds-1, time.Now()
	f.board.announce()
}

// Superseded reports whether its source has begun several feeds since, and so this one
// is to be closed: its connection has died unnoticed, or the station is a runaway.
func (f *Feed) Superseded() bool {
	const spare = 4
	f.exchange.mu.Lock()
	defer f.exchange.mu.Unlock()
	return f.board.sources[f.source].begun-f.number >= spare
}

// Round returns what has changed since the last round, and a channel that is closed
// when there may be more.
func (f *Feed) Round() (round []News, more <-chan struct{}) {
	f.exchange.mu.Lock()
	defer f.exchange.mu.Unlock()
	for k, p := range f.board.parcels {
		p.Offline = f.board.sources[k.Source].feeds == 0
		if last := f.sent.parcels[k]; k.Source == f.source || last.Manifest == p.Manifest && last.Offline == p.Offline {
			continue
		}
		news := News{Key: k, Manifest: p.Manifest, Contents: Contents{}, Offline: p.Offline}
		_, lacked := gather(p.Manifest, f.sent.contents, f.had)
		for _, id := range lacked {
			news.Contents[id] = p.Contents[id]
		}
		f.sent.put(k, p)
		round = append(round, news)
	}
	for k := range f.sent.parcels {
		if _, ok := f.board.parcels[k]; !ok {
			f.sent.remove(k)
			round = append(round, News{Key: k})
		}
	}
	f.had = nil
	return append(round, News{Current: true, HasOthers: len(f.board.sources) > 1}), f.board.changed
}
