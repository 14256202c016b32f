package link_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"huddle/internal/fault"
	"huddle/internal/rpc"
)

func TestAnOperationWithNoFilterIsRefusedAndNotSent(t *testing.T) {
	w := newWorld(t)
	unlisted := &rpc.Op[string, rpc.None]{Spec: rpc.Spec{Path: "/v1/unlisted", Scope: rpc.OfTeam}}
	var sent atomic.Bool
	w.answerWith(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == unlisted.Path {
			sent.Store(true)
		}
	})
	if _, err := unlisted.Do(t.Context(), w, w.root); fault.KindOf(err) != fault.Refused || sent.Load() {
		t.Errorf("got %v; sent: %t", err, sent.Load())
	}
}
