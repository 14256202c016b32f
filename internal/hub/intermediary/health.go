package intermediary

import (
	"sync"
	"time"
)

// health is how the model's endpoint has been answering, for all teams. It is down
// from a failure until the next answer.
type health struct {
	mu       sync.Mutex
	why      string // "" while it is up
	retry    time.Time
	failures int // in a row
}

func (h *health) problem() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.why
}

// resting returns why the endpoint is to be left alone and until when, or "".
func (h *health) resting(now time.Time) (why string, until time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if now.Before(h.retry) {
		return h.why, h.retry
	}
	return "", time.Time{}
}

// set marks the model as down, with no cause to wait, or for nil as up.
func (h *health) set(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.why = ""; err != nil {
		h.why = err.Error()
	}
}

// answered marks the model as up, unless it has meanwhile asked another call to wait.
func (h *health) answered(now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failures = 0; !now.Before(h.retry) {
		h.why = ""
	}
}

// fail marks the model as down, and returns when to try it again: after a pause
// that doubles, or as long as it has asked for, within reason.
func (h *health) fail(why string, asked time.Duration, now time.Time) time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	if retry := now.Add(max(backoff(h.failures), min(asked, time.Hour))); retry.After(h.retry) {
		h.retry = retry
	}
	h.why = why
	h.failures++
	return h.retry
}

// backoff returns the pause after so many earlier failures: from 1 s to about 4 min.
func backoff(failures int) time.Duration { return time.Second << min(failures, 8) }
