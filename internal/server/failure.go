package server

import (
	"encoding/json"
	"net/http"

	"huddle/internal/fault"
)

// A Failure is an error on the wire.
type Failure struct {
	Kind    fault.Kind `json:"kind"`
	Message string     `json:"error"`
}

// FailureOf returns an error's form on the wire.
func FailureOf(err error) *Failure { return &Failure{fault.KindOf(err), err.Error()} }

// Err returns the error that the failure stands for.
func (f *Failure) Err() error { return fault.New(f.Kind, "%s", f.Message) }

// Fail answers a request with a [Failure], and the status that suits its kind.
func Fail(w http.ResponseWriter, err error) {
	f := FailureOf(err)
	f.write(w, f.status())
}

func (f *Failure) write(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(f) // nobody is left to tell if this fails
}

func (f *Failure) status() int {
	switch f.Kind {
	case fault.Invalid:
		return http.StatusBadRequest
	case fault.NotFound:
		return http.StatusNotFound
	case fault.Refused:
		return http.StatusConflict
	case fault.Limit:
		return http.StatusRequestEntityTooLarge
	case fault.Unavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}
