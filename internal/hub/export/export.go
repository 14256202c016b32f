// Package export keeps a folder of markdown in step with a team: a file for each
// agent, note, ticket and piece of work, and one for each day's events. The same history
// always gives the same bytes, and a file that would not change is not written, so the
// folder can be kept in git.
package export

import (
	"context"
	"errors"

	"huddle/internal/hub"
	"huddle/internal/rpc"
	"huddle/internal/team"
	"huddle/internal/team/eventlog"
)

// Options say what to export, and where.
type Options struct {
	Team    string
	Dir     string
	Prompts bool // intents that were taken from users' prompts, and agents' last words, are written too
}

// A Summary counts what a team's export holds.
type Summary struct {
	Agents  int `json:"agents"`
	Events  int `json:"events"`
	Notes   int `json:"notes"`
	Tickets int `json:"tickets"`
	Written int `json:"written"` // files changed or deleted by the last run
}

// An Exporter writes one team to one folder. It is not safe for concurrent use.
type Exporter struct {
	hub  rpc.Conn
	opts Options
	progress
}

// A progress is what an [Exporter] knows of the events that it has written.
type progress struct {
	seq      team.Seq
	events   int
	lastNote int
	notes    map[int]bool           // by number
	tickets  map[string]team.Ticket // by id
	agents   map[string]*agent      // by file
	work     map[string]team.Event  // by file, the latest event of each piece of work, until it is written
	eventLog eventLog
}

// New returns an Exporter that has read nothing yet.
func New(h rpc.Conn, opts Options) *Exporter { return &Exporter{hub: h, opts: opts} }

// Run brings the folder up to date. The first run, and the one after a failure,
// reads the team's whole log; the others read only what is new.
func (x *Exporter) Run(ctx context.Context) (_ Summary, err error) {
	f := &folder{path: x.opts.Dir, team: x.opts.Team}
	defer func() {
		if err = errors.Join(err, f.close()); err != nil {
			x.progress = progress{}
		}
	}()
	if x.agents == nil {
		x.notes = make(map[int]bool)
		x.tickets = make(map[string]team.Ticket)
		x.agents = make(map[string]*agent)
		x.work = make(map[string]team.Event)
	}
	ticketsChanged := false
	err = rpc.Log.DoFor(ctx, x.hub, x.opts.Team, hub.LogQuery{All: true, After: x.seq}, func(page []team.Event) error {
		for _, e := range page {
			ticketsChanged = ticketsChanged || aboutTicket(e) || e.Kind == team.Forgot
			if err := x.exportEvent(f, e); err != nil {
				return err
			}
		}
		return x.eventLog.flush(f)
	})
	if err == nil && ticketsChanged {
		err = x.writeTickets(ctx, f)
	}
	if err == nil {
		err = x.writeAgents(f)
	}
	if err == nil {
		err = x.writeWork(f)
	}
	return Summary{
		Agents:  len(x.agents),
		Events:  x.events,
		Notes:   len(x.notes),
		Tickets: len(x.tickets),
		Written: len(f.written),
	}, err
}

// exportEvent exports one event.
func (x *Exporter) exportEvent(f *folder, e team.Event) error {
	x.seq = e.Seq
	if e.Reading { // there are so many reads that they would hide the other events
		return nil
	}
	if !x.opts.Prompts {
		e = eventlog.WithoutPrompt(e, "(from a prompt, which is not exported)")
	}
	if e.Work != nil {
		x.work[workFile(e.Work)] = e
	}
	x.events++
	x.observe(e)
	if err := x.keepNote(f, e); err != nil {
		return err
	}
	return x.eventLog.add(f, e)
}
