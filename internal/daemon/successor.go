package daemon

import (
	"context"
	"errors"
)

// A SuccessorError is how [Run] ends when a newer program has asked to take over
// the process.
type SuccessorError struct{ Program string }

func (e *SuccessorError) Error() string { return "the hub is making way for " + e.Program }

// awaitSuccessor returns a context that a call of succeed ends. After that, and only
// then, outcome gives a [SuccessorError].
func awaitSuccessor(parent context.Context) (ctx context.Context, succeed func(program string), outcome func() error) {
	ctx, end := context.WithCancelCause(parent)
	succeed = func(program string) { end(&SuccessorError{program}) }
	outcome = func() error {
		if next, ok := errors.AsType[*SuccessorError](context.Cause(ctx)); ok {
			return next
		}
		return nil
	}
	return ctx, succeed, outcome
}
