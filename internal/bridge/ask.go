package bridge

import (
	"context"
	"errors"
	"time"

	"huddle/internal/fault"
)

// cancelTimeout bounds how long [Ask] waits for a task that it cancels.
const cancelTimeout = 30 * time.Second

// Ask submits a request and follows its turn to the end, passing each event to onEvent. It returns the
// task once that is final, or has asked a question. If ctx ends or onEvent fails, Ask cancels the task
// and returns that error.
func Ask(ctx context.Context, s Service, by Caller, r Request, onEvent func(Event) error) (t Task, err error) {
	var after int
	if r.Task != "" {
		if _, after, err = s.Task(ctx, by, r.Task); err != nil {
			return Task{}, err
		}
	}
	// A task whose id was lost to an interrupt would run on, with nobody to cancel it.
	if t, err = s.Submit(context.WithoutCancel(ctx), by, r); err != nil {
		return Task{}, err
	}
	var failed error
	asked := errors.New("the turn has ended with a question")
	err = s.Events(ctx, by, t.ID, after, true, func(e Event) error {
		if e.Status != nil {
			t = *e.Status
		}
		failed = onEvent(e)
		if failed == nil && t.Asks() {
			return asked
		}
		return failed
	})
	switch {
	case err == nil || errors.Is(err, asked):
		return t, nil
	case ctx.Err() != nil || failed != nil:
		ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
		defer stop()
		if canceled, err := s.Cancel(ctx, by, t.ID); err == nil {
			t = canceled
		}
	}
	return t, err
}

// Answer answers the permission request that a task had when it was shown. If the
// peer has withdrawn that since, and perhaps made another, it does nothing.
func Answer(ctx context.Context, s Service, by Caller, shown Task, allow bool) error {
	now, _, err := s.Task(ctx, by, shown.ID)
	if err != nil || now.Permission == nil || !now.Updated.Equal(shown.Updated) {
		return err
	}
	if err := s.Permit(ctx, by, shown.ID, allow); fault.KindOf(err) != fault.Refused {
		return err
	}
	return nil
}

// Question returns the id of the task whose question a request answers. It returns "" unless the last
// turn of the request's context ended with a question.
func Question(ctx context.Context, s Service, by Caller, r Request) (task string, err error) {
	if r.Context == "" {
		return "", nil
	}
	page, err := s.Tasks(ctx, by, Query{Peer: r.Peer, Context: r.Context, Own: true, Limit: 1})
	if err != nil || len(page.Tasks) == 0 || !page.Tasks[0].Asks() {
		return "", err
	}
	return page.Tasks[0].ID, nil
}
