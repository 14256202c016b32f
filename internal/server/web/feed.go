package web

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/member"
	"huddle/internal/team"
	"huddle/internal/team/eventlog"
)

const (
	// A feed checks this often for what changes without an event, such as an intent's expiry.
	pollInterval = 2 * time.Second
	// A feed runs for this long after its last reader has left, since that reader may be polling.
	idleTimeout = 6 * time.Second
	// A feed that has not been able to look at its team for this long no longer passes for live.
	staleAfter = 15 * time.Second

	keptBytes  = 1 << 20 // of past frames; a page that is further behind is sent the whole
	keptFrames = 128
	firstSpan  = 3_000 // events that a new feed's timeline looks back over
)

// An audience is a set of pages that see the same data: the owner's pages for a team, or its members'.
type audience struct {
	team    string
	members bool
}

// Feeds keep the pages of each team up to date. An audience has a feed only while one of its
// pages is open. The feed finds and encodes what has changed, once, and each page takes
// the frames at its own pace. The zero value is ready to use.
type Feeds struct {
	mu         sync.Mutex // taken before any feed's lock
	byAudience map[audience]*feed
	closed     bool
	tasks      int // how often a task has changed its state
	workers    sync.WaitGroup
}

type feed struct {
	id   string // tells its frames from those of an earlier feed, or another process's
	stop context.CancelFunc

	// These are under the lock of [Feeds].
	backlog backlog
	readers int
	left    time.Time // when the last reader did

	mu      sync.Mutex
	rows    rows
	checked time.Time // when they were last brought up to date
	number  int       // of the last frame; 0 until there is one
	frames  [][]byte  // the latest, each a line
	size    int       // of those
	whole   []byte    // one frame that stands for all so far, if a page has needed it
	changed chan struct{}
	err     error // why it has ended
}

// A backlog holds what has happened since a feed's last frame.
type backlog struct {
	events        [][]team.Event
	all, notable  int           // changes, of the team and of tasks
	anyChange     chan struct{} // closed at the first change
	notableChange chan struct{} // closed at the first notable one
}

func newBacklog() backlog {
	return backlog{anyChange: make(chan struct{}), notableChange: make(chan struct{})}
}

func (n *backlog) count(all, notable int) {
	if n.all == 0 && all > 0 {
		close(n.anyChange)
	}
	if n.notable == 0 && notable > 0 {
		close(n.notableChange)
	}
	n.all += all
	n.notable += notable
}

// A frame is one line of what a page is sent.
type frame struct {
	Feed   string `json:"feed"`
	Number int    `json:"frame"`
	Whole  bool   `json:"whole,omitempty"` // the rows replace all that the page has
	Rows   rows   `json:"rows"`
}

func (f frame) line() []byte { return append(encode(f), '\n') }

// Observe is for [hub.Options.OnCommit].
func (fs *Feeds) Observe(teamName string, events []team.Event) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, members := range []bool{false, true} {
		f := fs.byAudience[audience{teamName, members}]
		if f == nil {
			continue
		}
		notable := 0
		for i := range events {
			if events[i].Kind.Notable() {
				notable++
			}
		}
		f.backlog.events = append(f.backlog.events, events)
		f.backlog.count(len(events), notable)
	}
}

// ObserveTasks is for [bridge.Config.OnChange]. Every team's pages are told, since a task
// may have no team. They are told only to ask again: each may see different tasks.
func (fs *Feeds) ObserveTasks() {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.tasks++
	for _, f := range fs.byAudience {
		f.backlog.count(1, 1)
	}
}

func (fs *Feeds) taskChanges() int {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return fs.tasks
}

// Close ends every feed, and so every page's stream.
func (fs *Feeds) Close() {
	fs.mu.Lock()
	fs.closed = true
	for _, f := range fs.byAudience {
		f.stop()
	}
	fs.mu.Unlock()
	fs.workers.Wait()
}

func errStopped() error { return fault.New(fault.Unavailable, "the hub is stopping") }

// open returns the feed for a reader, starting it if need be. The caller then leaves it.
func (fs *Feeds) open(h *hub.Hub, reader member.Identity) (f *feed, leave func(), err error) {
	of := audience{reader.Team, reader.Access == member.Member}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if fs.closed {
		return nil, nil, errStopped()
	}
	f = fs.byAudience[of]
	if f == nil {
		ctx, stop := context.WithCancel(member.With(context.Background(), reader)) // so the hub filters for members
		f = &feed{
			id:      rand.Text()[:8],
			backlog: newBacklog(),
			stop:    stop,
			rows:    make(rows),
			changed: make(chan struct{}),
		}
		if fs.byAudience == nil {
			fs.byAudience = make(map[audience]*feed)
		}
		fs.byAudience[of] = f
		fs.workers.Go(func() {
			defer stop()
			err := fs.run(ctx, h, of, f)
			if err == nil || ctx.Err() != nil {
				err = errStopped()
			}
			fs.remove(of, f)
			f.end(err)
		})
	}
	f.readers++
	return f, func() {
		fs.mu.Lock()
		defer fs.mu.Unlock()
		f.readers--
		f.left = time.Now()
	}, nil
}

func (fs *Feeds) remove(of audience, f *feed) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if fs.byAudience[of] == f {
		delete(fs.byAudience, of)
	}
}

// collect waits until a feed's next frame is due, and returns its news. If nobody wants
// the feed, it removes it instead.
func (fs *Feeds) collect(ctx context.Context, of audience, f *feed, p *throttle) (_ backlog, wanted bool) {
	fs.mu.Lock()
	anyChange, notableChange := f.backlog.anyChange, f.backlog.notableChange
	fs.mu.Unlock()
	soonest, routine := p.delays()
	await(ctx, soonest, nil)
	await(ctx, routine-soonest, notableChange)
	await(ctx, pollInterval, anyChange)

	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f.readers == 0 && time.Since(f.left) > idleTimeout {
		delete(fs.byAudience, of)
		return backlog{}, false
	}
	n := f.backlog
	f.backlog = newBacklog()
	p.note(time.Now(), n.all, n.notable)
	return n, true
}

// run makes a feed's frames until it is not wanted, or the team cannot be seen.
func (fs *Feeds) run(ctx context.Context, h *hub.Hub, of audience, f *feed) error {
	v, err := h.View(ctx, of.team)
	if err != nil {
		return err
	}
	timeline, _, err := h.Timeline(ctx, of.team, v.Seq+1, firstSpan)
	if err != nil {
		return err
	}
	var sent tables
	for p := (&throttle{at: time.Now()}); ; {
		if v.Seq < timeline.Last() { // the team has been forgotten
			timeline = new(eventlog.Timeline)
		}
		f.publish(sent.update(v, timeline.Moments(), fs.taskChanges()))
		n, wanted := fs.collect(ctx, of, f, p)
		if !wanted || ctx.Err() != nil {
			return nil //nolint:nilerr // It was told to stop.
		}
		for _, batch := range n.events {
			if batch, err = hub.Visible(ctx, h, of.team, batch); err != nil {
				return err
			}
			timeline.Add(batch)
		}
		if v, err = h.View(ctx, of.team); err != nil {
			return err
		}
	}
}

func await(ctx context.Context, longest time.Duration, signal <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-signal:
	case <-time.After(longest):
	}
}

func (f *feed) publish(changes rows) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.checked = time.Now()
	if len(changes) == 0 {
		return
	}
	f.rows.apply(changes)
	f.number++
	f.whole = nil
	if f.number > 1 { // nobody has the one before the first
		line := frame{Feed: f.id, Number: f.number, Rows: changes}.line()
		f.frames = append(f.frames, line)
		f.size += len(line)
	}
	for len(f.frames) > keptFrames || f.size > keptBytes {
		f.frames, f.size = f.frames[1:], f.size-len(f.frames[0])
	}
	close(f.changed)
	f.changed = make(chan struct{})
}

func (f *feed) end(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.err = err
	close(f.changed)
}

// A cursor is the last frame that a page has had.
type cursor struct {
	Feed   string `json:"feed"`
	Number int    `json:"frame"`
}

// read returns the lines that bring a page up to date, and moves its cursor past them.
// The channel is closed when there may be more.
func (f *feed) read(at *cursor) (lines [][]byte, more <-chan struct{}, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch behind := f.number - at.Number; {
	case f.err != nil || f.number == 0:
		return nil, f.changed, f.err
	case time.Since(f.checked) > staleAfter:
		return nil, f.changed, fault.New(
			fault.Unavailable,
			"the hub is running, but cannot read this team: see its log",
		)
	case at.Feed == f.id && behind >= 0 && behind <= len(f.frames):
		lines = f.frames[len(f.frames)-behind:]
	default:
		if f.whole == nil {
			f.whole = frame{Feed: f.id, Number: f.number, Whole: true, Rows: f.rows}.line()
		}
		lines = [][]byte{f.whole}
	}
	*at = cursor{f.id, f.number}
	return lines, f.changed, nil
}
