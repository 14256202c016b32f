package link

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"huddle/internal/atomicfile"
	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/server/api"
	"huddle/internal/station/enrol"
	"huddle/internal/team"
)

// Bounds on an outbox. Past the first the oldest activity gives way, and past the
// others a call is refused.
const (
	maxDroppable    = 5_000
	maxDurable      = 10_000
	maxDurableBytes = 64 << 20
)

const entrySuffix = ".call"

// folder returns where a binding's link keeps its files. A repository that joins as
// someone else, or somewhere else, gets another, so nothing is sent to the wrong hub.
func folder(home config.Home, b enrol.Binding) string { return home.Entry("links", b.Mark) }

// Unsent counts the intents, notes, messages and tickets that wait for a binding's hub.
func Unsent(home config.Home, b enrol.Binding) (int, error) {
	o := &outbox{dir: folder(home, b), log: slog.New(slog.DiscardHandler)}
	err := o.load()
	queued, _ := o.tally()
	return queued, err
}

// Discard deletes all that a binding's link has kept.
func Discard(home config.Home, b enrol.Binding) error { return os.RemoveAll(folder(home, b)) }

// An entry is a call in the outbox, and one file.
type entry struct {
	Post team.Post `json:"post"`
	At   time.Time `json:"at"`
	Call team.Call `json:"call"` // filtered

	Refusal   string    `json:"refusal,omitempty"` // set once the hub has said no
	RefusedAt time.Time `json:"refused_at,omitzero"`

	size   int
	agent  string
	waiter *waiter   // nil once its caller has gone on
	leased time.Time // until when its refusal is on the way to its agent
}

// A waiter is the caller of an entry, with the whole call.
type waiter struct {
	call     team.Call
	answered bool
	reply    team.Reply
	refusal  error
}

// answer reports whether the entry's caller was still there to be answered.
func (e *entry) answer(reply team.Reply, refusal error) bool {
	if e.waiter != nil {
		e.waiter.answered = true
		e.waiter.reply = reply
		e.waiter.refusal = refusal
	}
	return e.waiter != nil
}

func (e *entry) isDurable() bool { return kindOf(e.Call) == durable }

// An outbox holds calls until the hub has answered them, and refusals until someone
// has been told. The link's lock guards it.
type outbox struct {
	dir string
	log *slog.Logger

	// Each run numbers its calls in a stream of its own. So no counter has to be
	// kept, and a state folder that is restored cannot make new calls pass for old.
	last team.Post

	queued  []*entry // oldest first
	sending int      // how many of those are on their way
	refused []*entry

	durableCount, durableBytes int // of queued and refused
}

func openOutbox(dir string, log *slog.Logger) (*outbox, error) {
	o := &outbox{dir: dir, log: log, last: team.Post{Stream: rand.Text()[:16]}}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return o, o.load()
}

func (o *outbox) load() error {
	files, err := os.ReadDir(o.dir) // in the order of their numbers
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), entrySuffix) {
			continue
		}
		data, err := os.ReadFile(filepath.Join(o.dir, file.Name()))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		e := &entry{size: len(data)}
		if json.Unmarshal(data, e) != nil { // activity, which a crash has cut short
			continue
		}
		o.last.N = e.Post.N
		o.track(e)
	}
	return err
}

func (o *outbox) track(e *entry) {
	e.agent = agentKey(e.Call.Who)
	if e.Refusal == "" {
		o.queued = append(o.queued, e)
	} else {
		o.refused = append(o.refused, e)
	}
	if e.isDurable() {
		o.durableCount++
		o.durableBytes += e.size
	}
}

func (o *outbox) path(e *entry) string {
	return filepath.Join(o.dir, fmt.Sprintf("%016d%s", e.Post.N, entrySuffix))
}

// write stores an entry. A durable call outlasts a power cut. Any other outlasts this process,
// and keeps no hook waiting for the disk.
func (o *outbox) write(e *entry) error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	e.size = cmp.Or(e.size, len(data))
	if e.isDurable() {
		return atomicfile.Write(o.path(e), data, 0o600)
	}
	return os.WriteFile(o.path(e), data, 0o600)
}

// add queues a call, and returns its entry. That is an earlier one if the call is a
// retry, or if nobody waits for it and it would tell the hub nothing new.
func (o *outbox) add(c team.Call, now time.Time, awaited bool) (*entry, error) {
	e := &entry{Post: team.Post{Stream: o.last.Stream, N: o.last.N + 1}, At: now, Call: c}
	if e.isDurable() {
		if i := slices.IndexFunc(o.queued, func(old *entry) bool { return old.Call.ID == c.ID }); i >= 0 {
			return o.queued[i], nil
		}
		if o.durableCount >= maxDurable || o.durableBytes >= maxDurableBytes {
			return nil, fault.New(
				fault.Limit,
				"the team's hub is not answering, and the %d calls that wait for it are all that can: "+
					"this one was not queued",
				o.durableCount,
			)
		}
	} else if old := o.covers(c, now); old != nil && !awaited {
		return old, nil
	}
	if err := o.write(e); err != nil {
		return nil, fault.New(fault.Unavailable, "the call could not be queued for the team's hub: %w", err)
	}
	o.last = e.Post
	o.track(e)
	if len(o.queued)+len(o.refused)-o.durableCount > maxDroppable {
		rest := o.queued[o.sending:]
		o.remove(rest[slices.IndexFunc(rest, func(e *entry) bool { return !e.isDurable() })])
	}
	return e, nil
}

// covers returns the agent's latest entry, if c only repeats the sign of life in that.
func (o *outbox) covers(c team.Call, now time.Time) *entry {
	const heartbeat = time.Minute
	if len(c.Touches)+len(c.Stale)+len(c.Vanished) > 0 || c.Prompt != "" || c.Lost != "" || c.Risk != nil {
		return nil
	}
	agent := agentKey(c.Who)
	for _, e := range slices.Backward(o.queued) {
		if now.Sub(e.At) > heartbeat {
			break
		}
		if e.agent != agent {
			continue
		}
		if e.Call.Then == c.Then && e.Call.Who.Profile == c.Who.Profile {
			return e
		}
		break
	}
	return nil
}

// behind reports whether any call has gone unanswered, which later ones must not overtake.
func (o *outbox) behind() bool {
	return slices.ContainsFunc(o.queued, func(e *entry) bool { return e.waiter == nil })
}

// front returns the next entries to send, and their size.
func (o *outbox) front() (entries []*entry, size int) {
	const enough = 128 << 10
	for _, e := range o.queued {
		if len(entries) == api.MaxBundled || size > enough {
			break
		}
		entries = append(entries, e)
		size += e.size
	}
	o.sending = len(entries)
	return entries, size
}

// remove deletes an entry. If its file stays, the hub will know it for a repeat.
func (o *outbox) remove(e *entry) {
	held := len(o.queued) + len(o.refused)
	o.queued = without(o.queued, e)
	o.refused = without(o.refused, e)
	if e.isDurable() && len(o.queued)+len(o.refused) < held {
		o.durableCount--
		o.durableBytes -= e.size
	}
	os.Remove(o.path(e))
}

func without(entries []*entry, e *entry) []*entry {
	if i := slices.Index(entries, e); i >= 0 {
		return slices.Delete(entries, i, i+1)
	}
	return entries
}

// tally returns how many durable calls are queued, and the refusals that nobody has heard of.
func (o *outbox) tally() (queued int, refused []string) {
	for _, e := range o.refused {
		refused = append(refused, e.refusal())
	}
	return o.durableCount - len(o.refused), refused
}
