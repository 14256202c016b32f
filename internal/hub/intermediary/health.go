package intermediary

import (
	"sync"
	"time"

	"huddle/internal/retry"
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

// backingOff returns why the endpoint must not be called yet and until when, or "" if it may be.
func (h *health) backingOff(now time.Time) (why string, until time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if now.Before(h.retry) {
		return h.why, h.retry
	}
	return "", time.Time{}
}

// set marks the model as down without delaying the next call. A nil error marks it as up.
func (h *health) set(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.why = ""
	if err != nil {
		h.why = err.Error()
	}
}

// answered marks the model as up, unless it has meanwhile asked another call to wait.
func (h *health) answered(now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failures = 0
	if !now.Before(h.retry) {
		h.why = ""
	}
}

// fail marks the model as down, and returns when to try it again: after a pause
// that doubles, or as long as it has asked for, within reason.
func (h *health) fail(why string, asked time.Duration, now time.Time) time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	delay := max(backoff(h.failures), min(asked, time.Hour))
	if next := now.Add(delay); next.After(h.retry) {
		h.retry = next
	}
	h.why = why
	h.failures++
	return h.retry
}

// backoff returns the pause after so many earlier failures: from 1 s to about 4 min.
func backoff(failures int) time.Duration {
	return retry.Backoff{First: time.Second, Max: 256 * time.Second}.Delay(failures)
}
