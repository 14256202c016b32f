package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"huddle/bench/rig"
)

// startStalled starts a new hub whose model, in the agnostic mode, has been asked
// about the team and never answers.
func startStalled(ctx context.Context, r *rig.Rig) (_ *rig.Hub, stop func(), err error) {
	asked := make(chan struct{}, 1)
	model := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body) // a hang-up is noticed only after the body's end
		select {
		case asked <- struct{}{}:
		default:
		}
		<-req.Context().Done()
	}))
	cmd := r.Command(ctx, "stalled", r.Binary, "serve", "--json")
	cmd.Env = append(cmd.Env, "HUDDLE_MODEL=stalled", "HUDDLE_MODEL_MODE=agnostic", "HUDDLE_MODEL_URL="+model.URL)
	s, err := rig.Start(cmd)
	if err != nil {
		model.Close()
		return nil, nil, err
	}
	stop = func() { s.Kill(); model.Close() }
	// The model is never asked about a team of one, so two agents say what they do.
	err = errors.Join(
		call(ctx, s, 0, "update_intent", `{"intent":"measure the hub"}`),
		call(ctx, s, 1, "update_intent", `{"intent":"translate the manual"}`),
	)
	if err == nil {
		select {
		case <-asked:
			return s, stop, nil
		case <-time.After(time.Minute):
			err = errors.New("the hub never asked its model")
		}
	}
	stop()
	return nil, nil, err
}
