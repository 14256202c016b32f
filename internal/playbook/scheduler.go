package playbook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"huddle/internal/atomicfile"
	"huddle/internal/fault"
	"huddle/internal/playbook/rules"
	"huddle/internal/sleep"
)

const (
	// pollInterval is how often a scheduler in the foreground checks for work.
	pollInterval = 20 * time.Second
	// firstLookback is how far back a scheduler looks for an agent that has never run, because
	// cron and CI start the scheduler some minutes late.
	firstLookback = time.Hour
)

// An Event reports one thing that the scheduler did, or why it did nothing.
type Event struct {
	Time    time.Time      `json:"time"`
	Agent   string         `json:"agent,omitempty"`
	Trigger string         `json:"trigger,omitempty"`
	Run     *rules.Run     `json:"run,omitempty"`     // once as it starts, and once as it has ended
	Handoff *rules.Handoff `json:"handoff,omitempty"` // to a remote peer, as it has ended
	Skipped string         `json:"skipped,omitempty"`
}

// Run repeats [Playbook.RunOnce] until ctx ends. An error in the first round is returned. A later
// one is reported as a skip, and the round is tried again. A skip that repeats is reported once.
func (pb *Playbook) Run(ctx context.Context, report func(Event)) error {
	var lastRound, thisRound map[Event]bool // the skips of each, without their times
	reportNew := func(e Event) {
		if e.Skipped == "" {
			report(e)
			return
		}
		key := e
		key.Time = time.Time{}
		if !lastRound[key] && !thisRound[key] {
			report(e)
		}
		thisRound[key] = true
	}
	for first := true; ; first = false {
		lastRound = thisRound
		thisRound = map[Event]bool{}
		err := pb.runRound(ctx, reportNew, true)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // Being stopped is how it ends.
		case err != nil && first:
			return err
		case err != nil:
			reportNew(Event{Time: pb.opts.Now(), Skipped: err.Error()})
		}
		if !sleep.For(ctx, pollInterval) {
			return nil
		}
	}
}

// RunOnce runs each agent that is due and has work, sends the handoffs that are for
// remote peers, and waits for all of them. A second scheduler on this folder does
// nothing meanwhile; other clones are kept off by the record of runs. report is
// called from one goroutine.
func (pb *Playbook) RunOnce(ctx context.Context, report func(Event)) error {
	return pb.runRound(ctx, report, false)
}

// A round is one run of the scheduler. It lasts from the first check until no job is running.
type round struct {
	*Playbook
	report  func(Event)
	checked map[string]time.Time // when each agent was last due; see [checkedFile]
	started map[string]bool      // the jobs that are not to be started again
	running int
	ended   chan finishedJob
}

// A finishedJob is a job that has ended, and whose result is still to be stored.
type finishedJob struct {
	name   string
	record recordFunc
}

// A recordFunc stores how a job ended, and returns the event to report.
type recordFunc func() (Event, error)

func (r *round) emit(e Event) {
	e.Time = r.opts.Now()
	r.report(e)
}

// spawn runs a job in a goroutine. The job's result is stored by the round's own goroutine, so the
// round never acts on a result that it has not reported yet.
func (r *round) spawn(job string, run func() recordFunc) {
	r.started[job] = true
	r.running++
	go func() { r.ended <- finishedJob{job, run()} }()
}

// runRound runs one round. With repeat, an agent may run more than once in it.
func (pb *Playbook) runRound(ctx context.Context, report func(Event), repeat bool) error {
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
	r := &round{Playbook: pb, report: report, started: map[string]bool{}, ended: make(chan finishedJob)}
	if r.checked, err = pb.readChecked(); err != nil {
		return err
	}
	var recordErr error
	for {
		if err = ctx.Err(); err == nil {
			err = r.startDue(ctx)
		}
		if r.running == 0 {
			return cmp.Or(recordErr, err)
		}
		if err != nil && ctx.Err() == nil { // the next check tries again, and running jobs go on
			r.emit(Event{Skipped: err.Error()})
		}
		select {
		case end := <-r.ended:
			event, err := end.record()
			r.running--
			r.started[end.name] = !repeat
			recordErr = cmp.Or(recordErr, err)
			r.emit(event)
		case <-time.After(pollInterval):
		}
	}
}

// startDue starts every agent and sends every handoff that can go now.
func (r *round) startDue(ctx context.Context) error {
	b, err := r.load(ctx)
	if err != nil {
		return err
	}
	if h, halted := b.Halted(rules.Agent{}, ""); halted {
		r.emit(Event{Skipped: "Stop: " + h.String()})
		return nil
	}
	for _, a := range b.Agents {
		if r.started[a.Name] {
			continue
		}
		if err := r.startIfDue(ctx, a.Name); err != nil {
			return err
		}
	}
	return r.sendHandoffs(ctx, b)
}

// An agentSchedule is one agent's timetable and the triggers that are due for it, on one board.
type agentSchedule struct {
	agent    rules.Agent
	table    rules.Timetable
	runs     []rules.Run
	triggers []rules.Trigger
}

// scheduleOf returns an agent's schedule. It fails unless the person has accepted all of the board's
// permissions.
func (pb *Playbook) scheduleOf(b *rules.Board, name string, checked time.Time) (sched agentSchedule, err error) {
	sched.runs = b.Runs()
	if err := b.Err(); err != nil {
		return sched, err
	}
	permissions, err := pb.permissions(b)
	if err != nil {
		return sched, err
	}
	if len(permissions.Pending) > 0 {
		return sched, notAcceptedError(permissions.Pending[0])
	}
	if sched.agent, err = b.Agent(name); err != nil {
		return sched, err
	}
	if sched.table, err = b.Timetable(sched.agent); err != nil {
		return sched, err
	}
	sched.triggers = b.Triggers(sched.agent, sched.table, sched.runs, checked)
	return sched, nil
}

// startIfDue starts an agent for the first of its triggers that has work. While other jobs run, an
// agent that cannot start keeps its trigger, because it may be waiting for one of them.
func (r *round) startIfDue(ctx context.Context, name string) error {
	b := r.read()
	if r.checked[name].IsZero() && rules.LastByClock(rules.Agent{Name: name}, b.Runs()).IsZero() {
		r.checked[name] = b.Now().Add(-firstLookback)
		if err := r.writeChecked(r.checked); err != nil {
			return err
		}
	}
	sched, err := r.scheduleOf(b, name, r.checked[name])
	if fault.KindOf(err) == fault.Invalid { // one agent's bad schedule stops no other
		r.started[name] = true
		r.emit(Event{Agent: name, Skipped: err.Error()})
		return nil
	}
	if err != nil {
		return err
	}
	for _, trigger := range sched.triggers {
		err := r.start(ctx, name, trigger)
		if err == nil {
			break
		}
		if fault.KindOf(err) != fault.Refused {
			return err
		}
		if r.running == 0 {
			r.emit(Event{Agent: name, Trigger: trigger.Name, Skipped: err.Error()})
		}
	}
	dueByClock := slices.ContainsFunc(sched.triggers, func(t rules.Trigger) bool { return t.Product == "" })
	waitsForOthers := r.running > 0 && !r.started[name]
	if !dueByClock || waitsForOthers {
		return nil
	}
	r.checked[name] = b.Now() // the scheduled time is used up, by a run or by a skip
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
