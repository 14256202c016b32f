package playbook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"huddle/internal/atomicfile"
	"huddle/internal/fault"
	"huddle/internal/playbook/rules"
	"huddle/internal/sleep"
)

const (
	// tick is how often a scheduler in the foreground looks.
	tick = 20 * time.Second
	// firstLook is how far back a scheduler looks for an agent that has never run:
	// cron and CI start it some minutes after the time that they mean.
	firstLook = time.Hour
)

// An Event is what the scheduler did on one occasion, or why it did nothing.
type Event struct {
	Time    time.Time      `json:"time"`
	Agent   string         `json:"agent,omitempty"`
	Trigger string         `json:"trigger,omitempty"`
	Run     *rules.Run     `json:"run,omitempty"`     // once as it starts, and once as it has ended
	Handoff *rules.Handoff `json:"handoff,omitempty"` // to a remote peer, as it has ended
	Skipped string         `json:"skipped,omitempty"`
}

// Run is [Playbook.RunOnce] again and again until ctx ends. After the first
// round, what goes wrong is reported, once, and tried again.
func (pb *Playbook) Run(ctx context.Context, report func(Event)) error {
	var said, saying map[Event]bool
	fresh := func(e Event) {
		if e.Skipped == "" {
			report(e)
			return
		}
		key := e
		key.Time = time.Time{}
		if !said[key] && !saying[key] {
			report(e)
		}
		saying[key] = true
	}
	for first := true; ; first = false {
		said, saying = saying, map[Event]bool{}
		switch err := pb.schedule(ctx, fresh, true); {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // Being stopped is how it ends.
		case err != nil && first:
			return err
		case err != nil:
			fresh(Event{Time: pb.opts.Now(), Skipped: err.Error()})
		}
		if !sleep.For(ctx, tick) {
			return nil
		}
	}
}

// RunOnce runs each agent that is due and has work, sends the handoffs that are for
// remote peers, and waits for all of them. A second scheduler on this folder does
// nothing meanwhile; other clones are kept off by the record of runs. report is
// called from one goroutine.
func (pb *Playbook) RunOnce(ctx context.Context, report func(Event)) error {
	return pb.schedule(ctx, report, false)
}

// A round lasts from the scheduler's first look until nothing is running.
type round struct {
	*Playbook
	report  func(Event)
	checked map[string]time.Time
	started map[string]bool // the jobs that are not to be started again
	running int
	ended   chan ending
}

// An ending is a job that has ended, and is still to be recorded.
type ending struct {
	job    string
	record record
}

// A record stores how a job ended.
type record func() (Event, error)

func (r *round) tell(e Event) {
	e.Time = r.opts.Now()
	r.report(e)
}

// spawn runs a job beside the round. The round waits for it and records it, so that
// it never decides on an end that it has not reported.
func (r *round) spawn(job string, run func() record) {
	r.started[job] = true
	r.running++
	go func() { r.ended <- ending{job, run()} }()
}

// schedule runs one round. With again, an agent may run more than once in it.
func (pb *Playbook) schedule(ctx context.Context, report func(Event), again bool) error {
	if pb.opts.RunAgent == nil {
		return fault.New(fault.Unavailable, "no agent can be started from here; run huddle playbook run")
	}
	path, err := pb.trust.Path("scheduler.lock")
	if err != nil {
		return err
	}
	lock := flock.New(path)
	if ok, err := lock.TryLock(); !ok {
		report(Event{Time: pb.opts.Now(), Skipped: "Another scheduler is at work on this playbook."})
		return err
	}
	defer lock.Close()
	r := &round{Playbook: pb, report: report, started: map[string]bool{}, ended: make(chan ending)}
	if r.checked, err = pb.readChecked(); err != nil {
		return err
	}
	var unrecorded error
	for {
		if err = ctx.Err(); err == nil {
			err = r.pass(ctx)
		}
		if r.running == 0 {
			return cmp.Or(unrecorded, err)
		}
		if err != nil && ctx.Err() == nil { // it is tried again, and those that run go on
			r.tell(Event{Skipped: err.Error()})
		}
		select {
		case end := <-r.ended:
			event, err := end.record()
			r.running--
			r.started[end.job], unrecorded = !again, cmp.Or(unrecorded, err)
			r.tell(event)
		case <-time.After(tick):
		}
	}
}

// pass starts all that can be started now.
func (r *round) pass(ctx context.Context) error {
	b, err := r.look(ctx)
	if err != nil {
		return err
	}
	if h, halted := b.Halted(rules.Agent{}, ""); halted {
		r.tell(Event{Skipped: "Stop: " + h.String()})
		return nil
	}
	for _, a := range b.Agents {
		if r.started[a.Name] {
			continue
		}
		if err := r.attend(ctx, a.Name); err != nil {
			return err
		}
	}
	return r.sendHandoffs(ctx, b)
}

// An agenda is one agent's occasions, on one board.
type agenda struct {
	agent    rules.Agent
	table    rules.Timetable
	runs     []rules.Run
	triggers []rules.Trigger
}

// agenda fails unless the person has accepted the board's terms.
func (pb *Playbook) agenda(b *rules.Board, name string, checked time.Time) (g agenda, err error) {
	if g.runs = b.Runs(); b.Err() != nil {
		return g, b.Err()
	}
	permissions, err := pb.permissions(b)
	if err != nil {
		return g, err
	}
	if len(permissions.Pending) > 0 {
		return g, unaccepted(permissions.Pending[0])
	}
	if g.agent, err = b.Agent(name); err != nil {
		return g, err
	}
	if g.table, err = b.Timetable(g.agent); err != nil {
		return g, err
	}
	g.triggers = b.Triggers(g.agent, g.table, g.runs, checked)
	return g, nil
}

// attend starts an agent on the first of its occasions that has work. While others
// run, one that cannot start keeps its occasion: they may be what it waits for.
func (r *round) attend(ctx context.Context, name string) error {
	b := r.read()
	if r.checked[name].IsZero() && rules.LastByClock(rules.Agent{Name: name}, b.Runs()).IsZero() {
		r.checked[name] = b.Now().Add(-firstLook)
		if err := r.writeChecked(r.checked); err != nil {
			return err
		}
	}
	g, err := r.agenda(b, name, r.checked[name])
	if fault.KindOf(err) == fault.Invalid { // one agent's bad schedule stops no other
		r.started[name] = true
		r.tell(Event{Agent: name, Skipped: err.Error()})
		return nil
	}
	if err != nil {
		return err
	}
	for _, trigger := range g.triggers {
		err := r.start(ctx, name, trigger)
		if err == nil {
			break
		}
		if fault.KindOf(err) != fault.Refused {
			return err
		}
		if r.running == 0 {
			r.tell(Event{Agent: name, Trigger: trigger.Name, Skipped: err.Error()})
		}
	}
	if n := len(g.triggers); n == 0 || g.triggers[n-1].Product != "" || r.running > 0 && !r.started[name] {
		return nil
	}
	r.checked[name] = b.Now() // the clock's occasion is used up, by a run or by a skip
	return r.writeChecked(r.checked)
}

// checkedFile holds when each agent was last due. It is not in the repository,
// so that a skipped turn makes no commit.
const checkedFile = "checked.json"

func (pb *Playbook) readChecked() (map[string]time.Time, error) {
	checked := map[string]time.Time{}
	path, err := pb.trust.Path(checkedFile)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return checked, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &checked)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w; it is safe to delete", path, err)
	}
	return checked, nil
}

func (pb *Playbook) writeChecked(checked map[string]time.Time) error {
	path, err := pb.trust.Path(checkedFile)
	if err != nil {
		return err
	}
	data, err := json.Marshal(checked)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}
