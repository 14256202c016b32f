package api

import (
	"time"

	"huddle/internal/config"
)

// A LinkState says how a station's way to a remote hub is doing.
type LinkState string

// The states of a link.
const (
	LinkConnecting   LinkState = "connecting"
	LinkUp           LinkState = "up"
	LinkSlow         LinkState = "slow" // hooks do not wait for it, and alerts come a step late
	LinkUnreachable  LinkState = "unreachable"
	LinkRevoked      LinkState = "revoked"
	LinkIncompatible LinkState = "incompatible"
)

// A LinkStatus describes a joined team's binding, and the link to its hub.
type LinkStatus struct {
	URL    string       `json:"url"`
	Team   string       `json:"team"`
	Handle string       `json:"handle"`
	Member string       `json:"member"`
	Share  config.Share `json:"share"`

	State      LinkState     `json:"state"`
	Since      time.Time     `json:"since,omitzero"`
	Problem    string        `json:"problem,omitempty"` // with what to do about it
	RoundTrip  time.Duration `json:"round_trip_ns,omitempty"`
	HubVersion string        `json:"hub_version,omitempty"`
	Queued     int           `json:"queued"`            // intents, notes, messages and tickets
	Refused    []string      `json:"refused,omitempty"` // queued calls whose makers have yet to hear of that
}
