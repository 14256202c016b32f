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
	mu       sync.Mutex
	sayings  map[string]saying // by text
	hearings map[hearing]bool
	takers   map[ticket]map[team.Name]bool
	newest   map[string]string // ticket, by team
	errands  map[string]errand // by task

	steps, interrupted int
	failures           []error // those that no kill or dropped connection explains
}

// A saying is a note, a message or a ticket.
type saying struct {
	kind     team.EventKind
	team, id string
	to       team.Name
}

type hearing struct {
	by   team.Name
	text string
}

type ticket struct{ team, id string }

// An errand is a task that was accepted.
type errand struct {
	team, prompt string
	completed    bool // its caller saw that
	reply        string
}

func newRecord() *record {
	return &record{
		sayings: make(map[string]saying), hearings: make(map[hearing]bool), takers: make(map[ticket]map[team.Name]bool),
		newest: make(map[string]string), errands: make(map[string]errand),
	}
}

func (r *record) count(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch r.steps++; {
	case fault.KindOf(err) == fault.Unavailable:
		r.interrupted++
	case err != nil:
		r.failures = append(r.failures, err)
	}
}

func (r *record) said(text string, s saying) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sayings[text] = s; s.kind == team.TicketOpened {
		r.newest[s.team], r.takers[ticket{s.team, s.id}] = s.id, make(map[team.Name]bool)
	}
}

func (r *record) heard(by team.Name, alerts []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, alert := range alerts {
		if _, rest, ok := strings.Cut(alert, `"`+stampPrefix); ok && strings.HasPrefix(alert, "[message]") {
			rest, _, _ = strings.Cut(rest, `"`)
			r.hearings[hearing{by, stampPrefix + rest}] = true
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

func (r *record) ran(task string, e errand) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.errands[task] = e
}
