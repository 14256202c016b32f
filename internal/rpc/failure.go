package rpc

import (
	"errors"

	"huddle/internal/fault"
)

// A Failure is an error on the wire.
type Failure struct {
	Kind    fault.Kind `json:"kind"`
	Message string     `json:"error"`

	// Cause is the message without its advice, if the error is a [LocalAdviceError].
	Cause string `json:"cause,omitempty"`
}

// FailureOf returns an error's form on the wire.
func FailureOf(err error) *Failure {
	f := &Failure{Kind: fault.KindOf(err), Message: err.Error()}
	if advised, ok := errors.AsType[*LocalAdviceError](err); ok {
		f.Cause = advised.Cause
	}
	return f
}

// Err returns the error that the failure stands for.
func (f *Failure) Err() error {
	if f.Cause != "" {
		return &fault.Error{Kind: f.Kind, Err: &LocalAdviceError{Message: f.Message, Cause: f.Cause}}
	}
	return fault.New(f.Kind, "%s", f.Message)
}

// A LocalAdviceError is an error whose message suits only a hub on the user's own machine,
// as when it says to run huddle stop. A link to a remote hub shows the cause alone.
type LocalAdviceError struct {
	Message string
	Cause   string
}

// WithLocalAdvice returns a [LocalAdviceError] of the given kind.
func WithLocalAdvice(kind fault.Kind, cause, advice string) error {
	return &fault.Error{Kind: kind, Err: &LocalAdviceError{Message: cause + "; " + advice, Cause: cause}}
}

func (e *LocalAdviceError) Error() string { return e.Message }
