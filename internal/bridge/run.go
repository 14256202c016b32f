package bridge

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"huddle/internal/fault"
)

// How much of a task is held in memory, in the units of [Event.size].
const (
	maxUnstored = 1 << 20   // past this, the peer waits for the disk
	keptStored  = 256 << 10 // so that a reader just behind need not go to the store
)

// crashGap is more events than can have been told and not stored. After a crash a
// task skips that many, so that no number that a reader has seen is used again.
const crashGap = 10_000

// A run is a task in memory: its state, and the tail of its events.
//
// Events are told to readers at once, ahead of the disk, except for those that
// begin or end a turn: they are held until they are stored.
type run struct {
	id      string
	key     ContextKey
	journal *journal

	mu     sync.Mutex
	task   Task // as of its last event
	told   Task // as of event number shown
	token  string
	tail   []Event // ends with event number last
	last   int
	stored int
	shown  int
	hold   int // if past stored, no more is shown until this event is stored

	tailSize, unstoredSize int

	turn      *turn     // the one queued or at work, if any
	answer    chan bool // while a permission is asked
	askedWith []string  // the environment of the turn that asked a question
	messages  []Message // those accepted since the run was restored
	followers int
	disowned  bool          // another replica has taken it over
	listed    bool          // with the journal
	trouble   error         // why its events could not be stored, until they are
	changed   chan struct{} // if anyone is waiting, closed by the next change
}

func restore(j *journal, rec Record) *run {
	return &run{
		id: rec.Task.ID, key: rec.Task.contextKey(), journal: j,
		task: rec.Task, told: rec.Task, token: rec.Token, last: rec.Last, stored: rec.Last, shown: rec.Last,
	}
}

// revive restores a task that an earlier hub left unfinished. One that asked a
// question can still be answered; any other has lost its peer.
func revive(j *journal, rec Record) *run {
	r := restore(j, rec)
	if !rec.Task.Asks() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.last += crashGap
		r.task.Cause = "the hub ended before the task did"
		r.restLocked(Failed)
	}
	return r
}

func (r *run) view() (Task, int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.told, r.shown
}

func (r *run) addLocked(e Event) {
	r.last++
	e.Seq = r.last
	r.tail = append(r.tail, e)
	r.tailSize += e.size()
	r.unstoredSize += e.size()
	if r.hold <= r.stored {
		r.shown, r.told = r.last, r.task
		r.announceLocked()
	}
	r.listLocked()
}

func (r *run) listLocked() {
	if !r.listed {
		r.listed = true
		r.journal.add(r)
	}
}

func (r *run) enterLocked(s State, p *Permission) {
	r.task.State, r.task.Permission, r.task.Updated = s, p, time.Now().UTC()
	r.addLocked(Event{Status: new(r.task)})
}

// restLocked ends the turn in a state that is told only once it is stored.
func (r *run) restLocked(s State) {
	r.turn, r.answer, r.hold = nil, nil, r.last+1
	r.enterLocked(s, nil)
}

// begin records a turn's prompt, for a new task or one that has asked a question.
func (r *run) begin(t *turn, prompt Event) (Task, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.last == 0:
	case r.trouble != nil:
		return Task{}, r.trouble
	case !r.told.Asks() || !r.task.Asks():
		return Task{}, fault.New(fault.Refused, "task %s is %s, and is not waiting for a prompt: send a new one in its context, %s", r.id, r.task.State, r.key.ID)
	}
	if err := r.acceptLocked(t.message); err != nil {
		return Task{}, err
	}
	t.ctx, t.stop = context.WithCancelCause(t.peer.life)
	r.turn, r.hold = t, r.last+2
	r.addLocked(prompt)
	r.enterLocked(Queued, nil)
	t.begun = r.last
	return r.task, nil
}

// A canceledError is the cause of a turn that a caller has canceled.
type canceledError struct{}

func (canceledError) Error() string { return "the task was canceled" }

// cancel sets about ending the task, unless it has ended.
func (r *run) cancel() (State, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.task.State.Final() {
		return r.task.State, false
	}
	if r.turn != nil {
		r.turn.stop(canceledError{})
	}
	if r.task.State == Queued || r.turn == nil { // no peer is at work on it
		r.restLocked(Canceled)
	}
	return r.task.State, true
}

// start marks a turn as at work, unless it has been canceled.
func (r *run) start(t *turn) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turn != t {
		return false
	}
	r.enterLocked(Working, nil)
	return true
}

// remember has a conversation's token stored.
func (r *run) remember(token string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if token != "" && token != r.token {
		r.token = token
		r.listLocked()
	}
}

// finish ends a turn, and returns the number of the task's last event.
func (r *run) finish(t *turn, result Result, err error) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turn != t {
		return r.last
	}
	r.task.Usage = r.task.Usage.Plus(result.Usage)
	switch {
	case errors.Is(context.Cause(t.ctx), canceledError{}):
		r.restLocked(Canceled)
	case errors.Is(err, ErrSuspended):
		r.turn = nil
	case err != nil:
		r.task.Cause = t.peer.conceal(err.Error(), t.opts.Env)
		r.restLocked(Failed)
	case result.NeedsInput:
		r.askedWith = t.opts.Env
		r.restLocked(InputRequired)
	default:
		r.restLocked(Completed)
	}
	return r.last
}

// say records what a peer has said, first waiting for the disk if that is far behind.
func (r *run) say(t *turn, u Update) {
	// Once the turn is stopped the disk may never catch up, and the reply is cut short anyway.
	if r.await(t.ctx, func() bool { return r.unstoredSize < maxUnstored }) != nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turn == t {
		r.addLocked(Event{Update: &u})
	}
}

// await waits until a condition, which is tested under the lock, holds. It gives
// up if the task cannot be stored.
func (r *run) await(ctx context.Context, holds func() bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for !holds() {
		if r.trouble != nil {
			return r.trouble
		}
		changed := r.watchLocked()
		r.mu.Unlock()
		var err error
		select {
		case <-changed:
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-r.journal.stopped:
			err = errStopping()
		}
		r.mu.Lock()
		if err != nil && !holds() {
			return err
		}
	}
	return nil
}

// awaitStored waits for an event's commit. That is short, and its outcome is the
// caller's answer, so this cannot be cancelled.
func (r *run) awaitStored(seq int) error {
	return r.await(context.Background(), func() bool { return r.stored >= seq })
}

func (r *run) watchLocked() <-chan struct{} {
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return r.changed
}

func (r *run) announceLocked() {
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

// afterLocked returns the events in the tail that follow seq. They never change.
func (r *run) afterLocked(seq int) []Event {
	i, _ := slices.BinarySearchFunc(r.tail, seq+1, func(e Event, seq int) int { return e.Seq - seq })
	return slices.Clip(r.tail[i:])
}

// seal returns what there is to store, unless the run has been given up.
func (r *run) seal() (Record, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listed = false
	rec := Record{
		Task: r.task, Token: r.token, Last: r.last,
		Events: r.afterLocked(r.stored), Messages: r.unstoredMessagesLocked(),
	}
	return rec, !r.disowned && (r.stored > 0 || r.trouble == nil)
}

// committed notes that a record is stored, and reports whether it was the task's last.
func (r *run) committed(rec Record) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range rec.Events {
		r.unstoredSize -= e.size()
	}
	if r.stored, r.trouble = rec.Last, nil; r.hold <= r.stored {
		r.shown, r.told = r.last, r.task
	} else if r.shown < r.stored {
		r.shown, r.told = r.stored, rec.Task
	}
	for r.tailSize-r.unstoredSize > keptStored {
		r.tailSize -= r.tail[0].size()
		if r.tail = r.tail[1:]; r.tailSize-r.unstoredSize <= keptStored {
			r.tail = slices.Clone(r.tail) // readers may hold the old array, so it cannot be cleared
		}
	}
	r.announceLocked()
	return rec.Task.State.Final()
}

// failed notes that a commit has failed, and stops the turn, since no peer may
// work unrecorded. A task that the store knows of is tried again; one that it does
// not is given up, which the result reports.
func (r *run) failed(err error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.trouble = err; r.turn != nil {
		r.turn.stop(err)
	}
	if r.stored > 0 {
		r.listLocked()
	}
	r.announceLocked()
	return r.stored == 0
}
