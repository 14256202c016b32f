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

// crashGap is more events than readers can have seen before they were stored. After a crash a task
// skips that many numbers, so that none that a reader has seen is used again.
const crashGap = 10_000

// A run is a task in memory: its state, and the tail of its events.
//
// Readers see events at once, ahead of the disk, except for those that begin or end a
// turn: those are held back until they are stored.
type run struct {
	id     string
	key    ContextKey
	writer *taskWriter

	mu      sync.Mutex
	task    Task    // as of its last event
	visible Task    // as of the last event that readers may see
	token   string  // of its conversation
	tail    []Event // its latest events

	// These are event numbers.
	last       int // the last that was added
	stored     int // the last that is stored
	visibleSeq int // the last that readers may see
	holdUntil  int // readers see nothing new until this one is stored

	tailSize, unstoredSize int

	turn      *turn     // the one that is queued or running, if any
	answer    chan bool // set while a permission is asked
	askedWith []string  // the environment of the turn that asked a question
	messages  []Message // those accepted since the run was created
	followers int
	disowned  bool          // another replica has taken it over
	dirty     bool          // it is in the writer's list for the next commit
	storeErr  error         // why its events could not be stored, until they are
	changed   chan struct{} // if anyone is waiting, closed by the next change
}

// newRun returns the run of a task as it is stored.
func newRun(w *taskWriter, rec Record) *run {
	return &run{
		id: rec.Task.ID, key: rec.Task.contextKey(), writer: w,
		task: rec.Task, visible: rec.Task, token: rec.Token, last: rec.Last, stored: rec.Last, visibleSeq: rec.Last,
	}
}

// recoverRun restores a task that an earlier hub left unfinished. One that asked a
// question can still be answered; any other has lost its peer.
func recoverRun(w *taskWriter, rec Record) *run {
	r := newRun(w, rec)
	if !rec.Task.Asks() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.last += crashGap
		r.task.Cause = "the hub ended before the task did"
		r.endTurnLocked(Failed)
	}
	return r
}

// view returns the task as readers may see it, and the number of its last event.
func (r *run) view() (Task, int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.visible, r.visibleSeq
}

func (r *run) addLocked(e Event) {
	r.last++
	e.Seq = r.last
	r.tail = append(r.tail, e)
	r.tailSize += e.size()
	r.unstoredSize += e.size()
	if r.holdUntil <= r.stored {
		r.visibleSeq, r.visible = r.last, r.task
		r.broadcastLocked()
	}
	r.markDirtyLocked()
}

func (r *run) markDirtyLocked() {
	if !r.dirty {
		r.dirty = true
		r.writer.add(r)
	}
}

func (r *run) setStateLocked(s State, p *Permission) {
	r.task.State = s
	r.task.Permission = p
	r.task.Updated = time.Now().UTC()
	r.addLocked(Event{Status: new(r.task)})
}

// endTurnLocked ends the turn in a state that readers see only once it is stored.
func (r *run) endTurnLocked(s State) {
	r.turn = nil
	r.answer = nil
	r.holdUntil = r.last + 1
	r.setStateLocked(s, nil)
}

// begin records a turn's prompt, for a new task or one that has asked a question.
func (r *run) begin(t *turn, prompt Event) (Task, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.last == 0: // a new task
	case r.storeErr != nil:
		return Task{}, r.storeErr
	case !r.visible.Asks() || !r.task.Asks():
		return Task{}, fault.New(fault.Refused,
			"task %s is %s, and is not waiting for a prompt: send a new one in its context, %s", r.id, r.task.State,
			r.key.ID)
	}
	if err := r.acceptLocked(t.message); err != nil {
		return Task{}, err
	}
	t.ctx, t.stop = context.WithCancelCause(t.peer.lifetime)
	r.turn = t
	r.holdUntil = r.last + 2 // the prompt, and the change of state
	r.addLocked(prompt)
	r.setStateLocked(Queued, nil)
	t.queuedSeq = r.last
	return r.task, nil
}

// A canceledError is the cause of a turn that a caller has canceled.
type canceledError struct{}

func (canceledError) Error() string { return "the task was canceled" }

// cancel starts to end the task. It reports false if the task has already ended.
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
		r.endTurnLocked(Canceled)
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
	r.setStateLocked(Working, nil)
	return true
}

// setToken records a conversation's token, to be stored with the task.
func (r *run) setToken(token string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if token != "" && token != r.token {
		r.token = token
		r.markDirtyLocked()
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
		r.endTurnLocked(Canceled)
	case errors.Is(err, ErrSuspended):
		r.turn = nil
	case err != nil:
		r.task.Cause = t.peer.redact(err.Error(), t.opts.Env)
		_, r.task.RefusedReadOnly = errors.AsType[*ReadOnlyError](err)
		r.endTurnLocked(Failed)
	case result.NeedsInput:
		r.askedWith = t.opts.Env
		r.endTurnLocked(InputRequired)
	default:
		r.endTurnLocked(Completed)
	}
	return r.last
}

// addUpdate records what a peer has said, first waiting for the disk if that is far behind.
func (r *run) addUpdate(t *turn, u Update) {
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

// await waits until a condition holds, which it tests under the lock. It gives up if the task cannot
// be stored.
func (r *run) await(ctx context.Context, holds func() bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for !holds() {
		if r.storeErr != nil {
			return r.storeErr
		}
		changed := r.watchLocked()
		r.mu.Unlock()
		var err error
		select {
		case <-changed:
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-r.writer.stopped:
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

func (r *run) broadcastLocked() {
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

// snapshot returns the record to store, and false if the run has been given up.
func (r *run) snapshot() (Record, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dirty = false
	rec := Record{
		Task: r.task, Token: r.token, Last: r.last,
		Events: r.afterLocked(r.stored), Messages: r.unstoredMessagesLocked(),
	}
	firstWriteFailed := r.stored == 0 && r.storeErr != nil
	return rec, !r.disowned && !firstWriteFailed
}

// committed notes that a record is stored, and reports whether it was the task's last.
func (r *run) committed(rec Record) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range rec.Events {
		r.unstoredSize -= e.size()
	}
	r.stored = rec.Last
	r.storeErr = nil
	if r.holdUntil <= r.stored {
		r.visibleSeq, r.visible = r.last, r.task
	} else if r.visibleSeq < r.stored {
		r.visibleSeq, r.visible = r.stored, rec.Task
	}
	for r.tailSize-r.unstoredSize > keptStored {
		r.tailSize -= r.tail[0].size()
		r.tail = r.tail[1:]
		if r.tailSize-r.unstoredSize <= keptStored {
			r.tail = slices.Clone(r.tail) // readers may hold the old array, so it cannot be cleared
		}
	}
	r.broadcastLocked()
	return rec.Task.State.Final()
}

// failed notes that a commit has failed, and stops the turn, since no peer may work unrecorded. A task
// that is already in the store is written again later. A new one is given up, and then failed reports
// true.
func (r *run) failed(err error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.storeErr = err
	if r.turn != nil {
		r.turn.stop(err)
	}
	if r.stored > 0 {
		r.markDirtyLocked()
	}
	r.broadcastLocked()
	return r.stored == 0
}
