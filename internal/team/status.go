package team

import (
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team/target"
)

// Status is a team at a glance.
type Status struct {
	Work    []WorkStatus  `json:"work"` // what needs the person first
	Agents  []AgentStatus `json:"agents"`
	Tickets []Ticket      `json:"tickets"` // those not closed
	Notes   int           `json:"notes"`

	Conflicts []FileStatus `json:"conflicts"`
	Shared    []FileStatus `json:"shared"` // changed in several checkouts, and merging cleanly

	Uncompared []UncomparedStatus `json:"uncompared"`

	Model *ModelStatus `json:"model,omitempty"` // nil if the hub has none
}

// AgentStatus is one agent at a glance.
type AgentStatus struct {
	Name   Name `json:"name"`
	Parent Name `json:"parent,omitempty"`
	Profile
	State   State           `json:"state"`
	Seen    time.Time       `json:"seen"`
	Intent  string          `json:"intent,omitempty"`
	Domain  []target.Target `json:"domain,omitempty"`
	Changed []target.Target `json:"changed,omitempty"` // the latest first, at most 20
	Changes int             `json:"changes"`           // how many in all
	Waiting int             `json:"waiting"`           // alerts
}

// FileStatus is a file that more than one checkout has changed.
type FileStatus struct {
	File    string   `json:"file"`
	Between []string `json:"between"`          // the checkouts' names, or the trunk's
	Agents  []Name   `json:"agents,omitempty"` // those seen to change it there
	Easy    bool     `json:"easy,omitempty"`   // it conflicts, and every conflict in it is easy
	Broken  bool     `json:"broken,omitempty"` // git merges it, but it uses a definition that other work has changed
}

// UncomparedStatus is a file, a pair of checkouts or a whole checkout that was not compared.
type UncomparedStatus struct {
	File    string          `json:"file,omitempty"` // absent for every file
	Between []string        `json:"between"`        // two names, or one for a whole checkout
	Reason  conflict.Reason `json:"reason"`

	// Standing are the files that conflicted when they were last compared.
	Standing []string `json:"standing,omitempty"`
}
