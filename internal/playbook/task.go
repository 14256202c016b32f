package playbook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/playbook/rules"
	"huddle/internal/shorten"
)

// maxGateNoteChars limits what the record of runs keeps of a gate's failure.
const maxGateNoteChars = 1200

var (
	errNoAgents = fault.New(fault.Unavailable, "no agent can be started from here; run huddle playbook run")
	// errStale means that the board changed before a task could start, and no longer calls for it.
	errStale = errors.New("the task is no longer due")
)

// jobName returns the name of the job that carries out a task. An agent has one job at a time, and so do
// a product's gates.
func jobName(t rules.Task) string {
	if t.Agent == "" {
		return "gates of " + t.Product
	}
	return "run of " + t.Agent
}

// mayStart reports whether a task is neither under way nor one that must not be repeated.
func (s *Scheduler) mayStart(t rules.Task) bool {
	return !s.jobs[jobName(t)] && !s.given[taskKey(t)]
}

// taskKey returns a task without its trigger, which is all that differs when the same work is offered again.
func taskKey(t rules.Task) rules.Task {
	t.Trigger = ""
	return t
}

// start carries out one of the board's tasks, or spawns the job that does.
func (s *Scheduler) start(ctx context.Context, b *rules.Board, t rules.Task) error {
	switch t.Reason {
	case rules.ReasonRejected:
		return s.sendBack(ctx, t)
	case rules.ReasonGates:
		check, err := b.BeginGateCheck(t, s.pb.evidence(ctx, b))
		if err == nil {
			s.spawn(jobName(t), func() recordFunc { return s.pb.checkGates(ctx, check) })
		}
		return err
	default:
		return s.startAgent(ctx, t)
	}
}

func (s *Scheduler) sendBack(ctx context.Context, t rules.Task) error {
	rejection, err := change(ctx, s.pb, rules.Scheduler, func(b *rules.Board) (rules.Approval, string, error) {
		rejection, err := b.SendBack(t.Product)
		return rejection, fmt.Sprintf("sends %s back to %s: %s", t.Product, rejection.SentTo, rejection.Note), err
	})
	if err == nil {
		moved := Advance{Product: t.Product, From: rejection.Phase, To: rejection.SentTo, Moved: true}
		s.emit(Event{Product: t.Product, Advance: &moved})
	}
	return err
}

func (s *Scheduler) startAgent(ctx context.Context, t rules.Task) error {
	start, err := s.pb.startRun(ctx, t.Agent, func(b *rules.Board, ev rules.Evidence) (rules.Task, error) {
		agenda, err := b.Agenda(ev)
		if err == nil && !slices.Contains(agenda.Tasks, t) {
			err = errStale
		}
		return t, err
	})
	if err != nil {
		return err
	}
	if s.given != nil {
		s.given[taskKey(t)] = true
	}
	s.emit(runEvent(start.Run))
	s.spawn(jobName(t), func() recordFunc {
		start.Run = s.pb.execute(ctx, start)
		return func() (Event, error) { return runEvent(start.Run), s.pb.endRun(ctx, start) }
	})
	return nil
}

func runEvent(r rules.Run) Event {
	return Event{Agent: r.Agent, Product: r.Product, Trigger: r.Trigger, Run: &r}
}

// RunAgentNow runs one agent on the work in its brief, whatever its schedule says and however its last
// run ended. The product may be empty. It works beside a scheduler, which sees the run in the record.
func (pb *Playbook) RunAgentNow(ctx context.Context, agent, product string, report func(Event)) error {
	if pb.opts.RunAgent == nil {
		return errNoAgents
	}
	emit := func(r rules.Run) {
		e := runEvent(r)
		e.Time = pb.opts.Now()
		report(e)
	}
	start, err := pb.startRun(ctx, agent, func(b *rules.Board, ev rules.Evidence) (rules.Task, error) {
		return b.TaskFor(agent, product, ev)
	})
	if err != nil {
		return err
	}
	emit(start.Run)
	start.Run = pb.execute(ctx, start)
	err = pb.endRun(ctx, start)
	emit(start.Run)
	return err
}

// startRun records the start of a run. choose returns its task, from the board that the record goes on.
func (pb *Playbook) startRun(
	ctx context.Context, agent string, choose func(*rules.Board, rules.Evidence) (rules.Task, error),
) (rules.Start, error) {
	return change(ctx, pb, agent, func(b *rules.Board) (rules.Start, string, error) {
		ev := pb.evidence(ctx, b)
		t, err := choose(b, ev)
		if err != nil {
			return rules.Start{}, "", err
		}
		start, err := b.StartRun(t, ev)
		return start, fmt.Sprintf("starts a run (%s): %s", t.Trigger, start.Brief.Why), err
	})
}

// endRun records how a run ended, even if ctx has.
func (pb *Playbook) endRun(ctx context.Context, s rules.Start) error {
	_, err := change(context.WithoutCancel(ctx), pb, s.Run.Agent, func(b *rules.Board) (rules.Run, string, error) {
		return s.Run, "ends a run: " + string(s.Run.Outcome), b.EndRun(s)
	})
	return err
}

// checkGates tries to advance a product. If it stays, the function that checkGates returns records why, so
// that the check is not repeated at once and the agents' briefs can say what failed.
func (pb *Playbook) checkGates(ctx context.Context, check rules.Run) recordFunc {
	step, err := pb.Advance(ctx, rules.Scheduler, check.Product)
	event := Event{Product: check.Product, Advance: &step}
	check.Outcome, check.Note = step.outcome()
	if err != nil {
		event = Event{Product: check.Product, Skipped: err.Error()}
		check.Outcome = rules.Errored
		check.Note = err.Error()
	}
	check.Note = shorten.Chars(strings.Join(strings.Fields(check.Note), " "), maxGateNoteChars)
	return func() (Event, error) {
		if stopped := ctx.Err() != nil; step.Moved || stopped {
			return event, nil //nolint:nilerr // A check that was stopped has no result to store.
		}
		_, err := change(ctx, pb, rules.Scheduler, func(b *rules.Board) (rules.Run, string, error) {
			return check, fmt.Sprintf("checks the gates of %s: %s", check.Product, check.Note), b.EndGateCheck(check)
		})
		return event, err
	}
}

// outcome sums up an attempt that did not move its product, for [rules.Board.EndGateCheck].
func (a Advance) outcome() (_ rules.Outcome, note string) {
	find := func(test func(rules.Gate) bool) int {
		return slices.IndexFunc(a.Missing, func(m Missing) bool { return test(m.gate) })
	}
	describe := func(m Missing) string { return "It is not so that " + m.Gate + ": " + m.Why }
	command := find(func(g rules.Gate) bool { return g.Command != "" })
	switch {
	case command >= 0:
		return rules.CommandFailed, describe(a.Missing[command])
	case find(rules.Gate.ForPerson) >= 0:
		return rules.Succeeded, "It waits for the person's go."
	case len(a.Missing) == 0:
		return rules.Errored, ""
	case strings.HasPrefix(a.Missing[0].Why, notAPass):
		return rules.VerdictFailed, describe(a.Missing[0])
	}
	return rules.Errored, describe(a.Missing[0])
}
