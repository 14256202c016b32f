package bridge

import (
	"context"
	"errors"
)

// A Resumer is a [Peer] whose work goes on while the hub is down. Its tasks do not
// fail when the hub stops or crashes: the next hub resumes them.
type Resumer interface {
	// Run is [Conversation.Prompt], but may be called again for the same prompt by a
	// later hub. If ctx ends with the cause [ErrSuspended], it leaves the work running.
	Run(ctx context.Context, prompt []Part, out Listener, checkpoint Checkpoint) (Result, error)
}

// A Checkpoint is where a [Resumer] notes how far it has got with a prompt.
type Checkpoint struct {
	Last string             // what was last saved, or ""
	Save func(string) error // returns once the value is stored
}

// ErrSuspended is the cause that ends a [Resumer]'s turn when another hub is to resume it.
var ErrSuspended = errors.New("the task is left for the next hub")

// canResume reports whether a later hub could run the turn as its caller asked. A
// request's options are not stored, and a nested call ends with the turn that made it.
func (t *turn) canResume() bool {
	_, ok := t.peer.Peer.(Resumer)
	o := t.opts
	hasOptions := o.Model != "" || o.ReadOnly || len(o.Allow)+len(o.Deny) > 0 || o.Steps != 0
	return ok && t.parent == nil && !hasOptions
}

// runResumable runs a turn of a [Resumer].
func (t *turn) runResumable(peer Resumer) (Result, error) {
	result, err := peer.Run(t.ctx, t.prompt, t, Checkpoint{Last: t.checkpoint, Save: t.run.saveCheckpoint})
	if err != nil && t.ctx.Err() != nil {
		err = context.Cause(t.ctx)
	}
	return result, err
}

// saveCheckpoint stores a checkpoint as the task's token, for which a [Resumer] has no other use.
func (r *run) saveCheckpoint(value string) error {
	r.setToken(value)
	r.writer.sync()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.storeErr
}

// suspendLocked stops the resumable turns, and leaves their tasks unfinished.
func (g *Gateway) suspendLocked() {
	for _, q := range g.queues {
		for _, t := range q.turns {
			if t.resumable {
				t.stop(ErrSuspended)
			}
		}
	}
}

// resume queues the turn of a resumable task that no gateway runs. The task fails if
// its peer can no longer take it.
func (g *Gateway) resume(ctx context.Context, task Task) error {
	events, err := g.store.TaskEvents(ctx, task.ID, 0)
	if err != nil || len(events) == 0 {
		return err
	}
	req := Request{Peer: task.Peer, Context: task.Context, Prompt: events[0].Prompt, Format: events[0].Format}
	t, refusal := g.prepare(ctx, task.Caller, req)

	g.mu.Lock()
	defer g.mu.Unlock()
	rec, orphaned, err := g.orphanLocked(ctx, task.ID)
	if !orphaned || g.lifetime.Err() != nil {
		return err
	}
	if refusal != nil || !t.resumable {
		g.runs[task.ID] = recoverRun(g.writer, rec)
		return nil
	}
	t.run = newRun(g.writer, rec)
	t.checkpoint = rec.Token
	t.resumed = rec.Task.State == Working
	t.run.requeue(t)
	g.queueLocked(t)
	return nil
}

// requeue gives a restored run its turn again.
func (r *run) requeue(t *turn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t.ctx, t.stop = context.WithCancelCause(t.peer.lifetime)
	r.turn = t
	r.last += crashGap
	r.holdUntil = r.last + 1
	r.setStateLocked(r.task.State, nil)
	t.queuedSeq = r.last
}
