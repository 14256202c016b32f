package bridge

import (
	"cmp"
	"context"
	"time"

	"huddle/internal/fault"
)

// Permit implements [Service].
func (g *Gateway) Permit(ctx context.Context, by Caller, id string, allow bool) error {
	return g.PermitAsked(ctx, by, id, time.Time{}, allow)
}

// PermitAsked implements [Service].
func (g *Gateway) PermitAsked(ctx context.Context, by Caller, id string, asked time.Time, allow bool) error {
	_, err := g.permit(ctx, by, id, Decision{Allow: allow, Asked: asked}, MessageKey{})
	return err
}

// A Decision answers a permission request.
type Decision struct {
	Allow bool      `json:"allow"`
	Asked time.Time `json:"asked,omitzero"` // as for [Service.PermitAsked]
}

// permit answers a permission request, and returns the task once the answer is stored.
func (g *Gateway) permit(ctx context.Context, by Caller, id string, d Decision, key MessageKey) (Task, error) {
	r, err := g.find(ctx, by, id)
	if err != nil {
		return Task{}, err
	}
	for outer, _ := g.parentOf(by); outer != nil; outer = outer.parent {
		if outer.run == r {
			return Task{}, fault.New(fault.Refused, "a peer cannot answer its own permission request")
		}
	}
	t, seq, err := r.permit(d, key)
	if err != nil {
		return Task{}, err
	}
	return t, r.awaitStored(seq)
}

// permit returns the task as the answer leaves it, and the event that records that.
func (r *run) permit(d Decision, key MessageKey) (t Task, seq int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case !d.Asked.IsZero() && !d.Asked.Equal(r.task.Updated):
		err = fault.New(fault.Refused, "that request has already been answered")
	case r.answer == nil:
		err = fault.New(fault.Refused, "task %s is %s, and is not waiting for a permission", r.id, r.visible.State)
	default:
		err = r.acceptLocked(key)
	}
	if err != nil {
		return Task{}, 0, err
	}
	r.answerLocked(d.Allow)
	return r.task, r.last, nil
}

func (r *run) answerLocked(allow bool) {
	r.answer <- allow
	r.answer = nil
	r.setStateLocked(Working, nil)
}

// Permit implements [Listener]. It records a denial, since a peer reports that as any other failure. A
// request that is withdrawn, or whose turn is stopped, has not been denied.
func (t *turn) Permit(ctx context.Context, p Permission) bool {
	allowed := t.permits && t.askCaller(ctx, p)
	if !allowed && ctx.Err() == nil && t.ctx.Err() == nil && p.Tool.ID != "" {
		t.run.addUpdate(t, Update{Tool: &ToolCall{ID: p.Tool.ID, Title: p.Tool.Title, Status: ToolDenied}})
	}
	return allowed
}

// askCaller asks the caller for one permission at a time, and returns the answer.
func (t *turn) askCaller(ctx context.Context, p Permission) bool {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(t.ctx, stop)()
	select {
	case t.asking <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	defer func() {
		t.resetSilence()
		<-t.asking
	}()
	wait := defaultRemoteAnswerWait
	if t.by.Local {
		wait = defaultLocalAnswerWait
	}
	p.Tool.Input = asJSON(p.Tool.Input)
	return t.run.ask(ctx, t, p, cmp.Or(t.g.cfg.AnswerWait, wait))
}

// ask waits for the answer to a permission request. The answer is no if ctx ends, or if nobody has
// followed the task for the given time.
func (r *run) ask(ctx context.Context, t *turn, p Permission, wait time.Duration) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turn != t || ctx.Err() != nil {
		return false
	}
	answer := make(chan bool, 1)
	r.answer = answer
	r.setStateLocked(InputRequired, &p)
	var unattended <-chan time.Time
	for r.answer == answer {
		if r.followers > 0 {
			unattended = nil
		} else if unattended == nil {
			unattended = time.After(wait)
		}
		changed := r.watchLocked()
		over := true
		r.mu.Unlock()
		select {
		case <-changed:
			over = false
		case <-unattended:
		case <-ctx.Done():
		}
		r.mu.Lock()
		if over && r.answer == answer {
			r.answerLocked(false)
		}
	}
	return len(answer) > 0 && <-answer
}
