package main

import (
	"strings"
	"sync"

	"huddle/internal/fault"
	"huddle/internal/team"
)

// stampPrefix starts every text that is on record.
const stampPrefix = "stamp-"

// A record is what the hub has acknowledged. It is safe for concurrent use.
type record struct {
	mu        sync.Mutex
	sent      map[string]sentText // by text
	delivered map[delivery]bool
	takers    map[ticket]map[team.Name]bool
	newest    map[string]string       // ticket, by team
	tasks     map[string]acceptedTask // by id

	steps, interrupted int
	failures           []error // those that no kill or dropped connection explains
}

// A sentText is a note, a message or a ticket that the hub has acknowledged.
type sentText struct {
	kind     team.EventKind
	team, id string
	to       team.Name
}

// A delivery records that an agent was given a text in an alert.
type delivery struct {
	by   team.Name
	text string
}

type ticket struct{ team, id string }

// An acceptedTask is a task that the hub accepted, and so must not lose.
type acceptedTask struct {
	team, prompt string
	completed    bool // its caller saw that
	reply        string
}

func newRecord() *record {
	return &record{
		sent: make(
			map[string]sentText,
		),
		delivered: make(map[delivery]bool),
		takers:    make(map[ticket]map[team.Name]bool),
		newest:    make(map[string]string),
		tasks:     make(map[string]acceptedTask),
	}
}

func (r *record) count(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.steps++
	switch {
	case fault.KindOf(err) == fault.Unavailable:
		r.interrupted++
	case err != nil:
		r.failures = append(r.failures, err)
	}
}

func (r *record) said(text string, s sentText) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sent[text] = s
	if s.kind == team.TicketOpened {
		r.newest[s.team], r.takers[ticket{s.team, s.id}] = s.id, make(map[team.Name]bool)
	}
}

func (r *record) heard(by team.Name, alerts []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, alert := range alerts {
		if _, rest, ok := strings.Cut(alert, `"`+stampPrefix); ok && strings.HasPrefix(alert, "[message]") {
			rest, _, _ = strings.Cut(rest, `"`)
			r.delivered[delivery{by, stampPrefix + rest}] = true
		}
	}
}

// newestTicket returns that of the agent's team, and whether the agent has taken it.
func (r *record) newestTicket(a *agent) (id string, mine bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.newest[a.team], r.takers[ticket{a.team, r.newest[a.team]}][a.name]
}

func (r *record) took(a *agent, id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.takers[ticket{a.team, id}][a.name] = true
}

func (r *record) ran(task string, e acceptedTask) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tasks[task] = e
}
