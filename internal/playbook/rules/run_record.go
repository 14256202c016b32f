package rules

import (
	"slices"
	"strconv"
	"time"

	"huddle/internal/playbook/markdown"
)

// A Start is a run that has been recorded, with all that is needed to carry it out.
type Start struct {
	Run       Run
	Agent     Agent
	Timetable Timetable
	Brief     Brief
	Turn      *Turn    // taken for the agent, if its work needs one
	Bugs      []string // the texts of the product's open bugs
}

// newRun returns the row for a task that begins now.
func (pp *productPlanner) newRun(t Task) Run {
	return Run{
		Started: pp.now.Truncate(time.Second),
		Agent:   t.Agent,
		Trigger: t.Trigger,
		Reason:  t.Reason,
		Product: pp.product.Name,
		Phase:   pp.product.Phase,
		Outcome: Running,
		Round:   pp.round(pp.product),
		Work:    t.work,
		Files:   pp.filesHash(),
	}
}

// StartRun records the start of an agent's run. The task must come from this board's [Board.Agenda] or
// [Board.TaskFor].
func (b *Board) StartRun(t Task, ev Evidence) (s Start, err error) {
	if s.Agent, err = b.Agent(t.Agent); err != nil {
		return s, err
	}
	if s.Timetable, err = b.Timetable(s.Agent); err != nil {
		return s, err
	}
	p := b.productOrNone(t.Product)
	pp := b.newPlanner(ev).forProduct(p)
	s.Run = pp.newRun(t)
	s.Run.Deadline = b.now.Add(s.Timetable.TimeLimit + time.Second).Truncate(time.Second)
	if needsTurn := t.Reason == ReasonTurn || t.Reason == ReasonPriority; needsTurn && b.Holder(p) == "" {
		// The turn outlasts the run by long enough to record its end.
		s.Turn = new(b.holdTurn(s.Agent, p, s.Timetable.TimeLimit+time.Minute))
		p.Turn = s.Turn
	}
	for _, bug := range p.openBugs {
		s.Bugs = append(s.Bugs, bug.Text)
	}
	s.Brief = b.briefFor(s.Agent, p, t.Reason)
	if t.Trigger == ByLapse {
		const lapsed = "You approved it, but files have changed since. Look at what changed, and decide again."
		s.Brief.Steps = slices.Insert(s.Brief.Steps, 0, lapsed)
	}
	b.addRun(s.Run)
	return s, pp.err
}

func (b *Board) addRun(r Run) Place {
	b.runs = nil
	return b.addRow(RunsFile, runSchema(), r.Started.Format(time.RFC3339), r.Deadline.Format(time.RFC3339), r.Agent,
		string(r.Trigger), string(r.Reason), r.Product, r.Phase, string(r.Outcome), "", "", "", "",
		strconv.Itoa(r.Round), r.Work, r.Files)
}

// EndRun records how a run ended. A success closes the answers that the agent was given, and anything else reopens
// the bugs that it cleared. If the agent still holds the turn that was taken for it, a success finishes the turn
// and anything else gives it back.
func (b *Board) EndRun(s Start) error {
	r := s.Run
	p := b.productOrNone(r.Product)
	row, found := lastRun(b.Runs(), func(o Run) bool {
		return o.Agent == r.Agent && o.Product == r.Product && o.Started.Equal(r.Started)
	})
	if b.damaged[RunsFile] {
		return b.Err()
	}
	pp := b.plannerOf(p)
	if a, err := b.Agent(r.Agent); r.Outcome == Succeeded && err == nil && pp.workHash(a) != r.Work {
		r.Work = ""
	}
	if !found { // it has been archived
		row.at = b.addRun(r)
	}
	b.setOutcome(row.at, r)
	if r.Outcome == Succeeded {
		b.closeAnswers(s)
	} else {
		b.reopenBugs(p, r.Agent, s.Bugs)
	}
	if s.Turn == nil || p.Turn == nil || p.Turn.Agent != r.Agent || !p.Turn.Expires.Equal(s.Turn.Expires) {
		return nil
	}
	b.dropTurn(p)
	if r.Outcome == Succeeded {
		b.recordActor(p, r.Agent)
	}
	return nil
}

// closeAnswers closes the answers on a run's product that were in its brief. Agents often forget to, and each open
// answer would start them again.
func (b *Board) closeAnswers(s Start) {
	for _, e := range b.Escalations {
		isThis := func(item Item) bool { return item.Text == b.escalationItem(e, s.Agent).Text }
		if e.Answered() && e.Product == s.Run.Product && slices.ContainsFunc(s.Brief.Inbox, isThis) {
			b.setStatus(e.Place, "CLOSED", s.Agent.Name, e.Note)
		}
	}
}

// setOutcome fills in a run's row, now that it has ended.
func (b *Board) setOutcome(row Place, r Run) {
	tokens, cost := "unknown", "unknown"
	if r.Tokens != nil {
		tokens = strconv.FormatInt(*r.Tokens, 10)
	}
	if r.CostUSD != nil {
		cost = strconv.FormatFloat(*r.CostUSD, 'f', 4, 64)
	}
	b.runs = nil
	b.doc(RunsFile).SetCells(row.Line,
		markdown.Cell{Column: "Outcome", Value: string(r.Outcome)},
		markdown.Cell{Column: "Tokens", Value: tokens},
		markdown.Cell{Column: "Cost USD", Value: cost},
		markdown.Cell{Column: "Note", Value: r.Note},
		markdown.Cell{Column: "Ended", Value: b.now.Format(time.RFC3339)},
		markdown.Cell{Column: "Work", Value: r.Work},
	)
}

// BeginGateCheck returns the row for a check of a product's gates that begins now. The row is stored, by
// [Board.EndGateCheck], only if the product does not move.
func (b *Board) BeginGateCheck(t Task, ev Evidence) (Run, error) {
	pp := b.newPlanner(ev).forProduct(b.productOrNone(t.Product))
	t.Agent = gatesName
	t.work = pp.gatesHash()
	r := pp.newRun(t)
	r.Deadline = r.Started
	r.Tokens = new(int64(0))
	return r, pp.err
}

// EndGateCheck records a check that did not move its product. Its outcome is [Succeeded] if only the
// person's approval is missing, and [Errored] if the gates could not be tried. Nothing
// is recorded if the product has left the phase or been sent back meanwhile.
func (b *Board) EndGateCheck(r Run) error {
	b.Runs() // this finds any damage
	p := b.productOrNone(r.Product)
	if !b.damaged[RunsFile] && p.Phase == r.Phase && b.round(p) == r.Round {
		b.setOutcome(b.addRun(r), r)
	}
	return b.Err()
}
