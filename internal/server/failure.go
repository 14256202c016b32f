package server

import (
	"encoding/json"
	"net/http"

	"huddle/internal/fault"
	"huddle/internal/rpc"
)

// Fail answers a request with an [rpc.Failure], and the status that suits its kind.
func Fail(w http.ResponseWriter, err error) { writeFailure(w, statusOf(fault.KindOf(err)), err) }

func writeFailure(w http.ResponseWriter, status int, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(rpc.FailureOf(err)) // nobody is left to tell if this fails
}

func statusOf(kind fault.Kind) int {
	switch kind {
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
