package rules

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"huddle/internal/playbook/markdown"
)

// UnknownTokens is what a run counts against the budget when its use is not known.
const UnknownTokens = 200_000

// An Outcome is how a run ended.
type Outcome string

// The outcomes.
const (
	Running   Outcome = "running"
	Succeeded Outcome = "ok"
	Errored   Outcome = "failed"
	TimedOut  Outcome = "timed_out"
	Stopped   Outcome = "stopped" // by a halt, or with the scheduler
	Lost      Outcome = "lost"    // its time is up, and its scheduler never said how it ended
)

// A Run is one start of an agent: a row of [RunsFile].
type Run struct {
	Started  time.Time `json:"started"`
	Deadline time.Time `json:"deadline"`
	Agent    string    `json:"agent"`
	Trigger  string    `json:"trigger"`
	Reason   Reason    `json:"reason"`
	Product  string    `json:"product,omitempty"`
	Phase    string    `json:"phase,omitempty"`
	Outcome  Outcome   `json:"outcome"`
	Tokens   *int64    `json:"tokens"`   // nil if not known
	CostUSD  *float64  `json:"cost_usd"` // nil if not known
	Note     string    `json:"note,omitempty"`

	at Place
}

func runSchema() tableSchema {
	return tableSchema{
		title: "Runs",
		columns: []string{
			"Started", "Deadline", "Agent", "Trigger", "Reason", "Product", "Phase",
			"Outcome", "Tokens", "Cost USD", "Note",
		},
		required: []string{"started", "agent", "outcome"},
	}
}

// Runs reads the record of runs, oldest first. [Read] leaves it out, since it
// grows without end and no brief depends on it; ask [Board.Err] after this.
func (b *Board) Runs() (runs []Run) {
	b.checkOrphanRows(RunsFile, runSchema())
	for _, t := range b.tables(RunsFile, runSchema()) {
		for _, row := range t.Rows {
			word := func(key string) string { return row.Word(t.Column(key)) }
			r := Run{
				Agent:   word("agent"),
				Trigger: word("trigger"),
				Reason:  Reason(word("reason")),
				Product: word("product"),
				Phase:   word("phase"),
				Outcome: Outcome(markdown.Key(word("outcome"))),
				Note:    word("note"),
				at:      Place{RunsFile, row.Line},
			}
			var startErr, endErr error
			r.Started, startErr = time.Parse(time.RFC3339, word("started"))
			r.Deadline, endErr = time.Parse(time.RFC3339, word("deadline"))
			if cmp.Or(startErr, endErr) != nil {
				b.fail(r.at, "a run's times must be written like %s", b.now.Format(time.RFC3339))
			}
			if tokens, err := strconv.ParseInt(word("tokens"), 10, 64); err == nil {
				r.Tokens = &tokens
			}
			if cost, err := strconv.ParseFloat(word("cost_usd"), 64); err == nil {
				r.CostUSD = &cost
			}
			if r.Outcome == Running && b.now.After(r.Deadline) {
				r.Outcome = Lost
			}
			runs = append(runs, r)
		}
	}
	return runs
}

// Spent returns the tokens of today's runs.
func (b *Board) Spent(runs []Run) (tokens int64) {
	for _, r := range runs {
		if r.Started.In(b.now.Location()).Format(time.DateOnly) == b.today() {
			tokens += *cmp.Or(r.Tokens, new(int64(UnknownTokens)))
		}
	}
	return tokens
}

// byClock is the trigger of a run that its cron line started.
const byClock = "cron"

// A Trigger is a reason to start an agent: its scheduled time, or a product's new phase.
type Trigger struct {
	Name    string
	Product string // whose phase changed; "" for the clock
}

// Triggers returns the agent's triggers that no run has used yet. Scheduled times count from its last
// run by the clock, or from checked if that is later. checked is the last time that the agent was due
// and had no work.
func (b *Board) Triggers(a Agent, t Timetable, runs []Run, checked time.Time) (triggers []Trigger) {
	for _, p := range b.Products {
		trigger := Trigger{p.Name + " entered " + p.Phase, p.Name}
		worksInPhase := b.among(p.phase.Agents, a) || b.among(p.phase.Turns, a)
		if t.AfterPhase && worksInPhase && !triggerUsed(trigger, a, p, runs) {
			triggers = append(triggers, trigger)
		}
	}
	if last := LastByClock(a, runs); last.After(checked) {
		checked = last
	}
	if t.Due(checked, b.now) {
		triggers = append(triggers, Trigger{Name: byClock})
	}
	return triggers
}

// triggerUsed reports whether the agent has run for the trigger since the product was
// last seen in another phase.
func triggerUsed(trigger Trigger, a Agent, p *Product, runs []Run) bool {
	for _, r := range slices.Backward(runs) {
		if r.Agent == a.Name && r.Trigger == trigger.Name {
			return true
		}
		if r.Product == p.Name && r.Phase != p.Phase {
			break
		}
	}
	return false
}

// LastByClock returns when the clock last started the agent, if it ever has.
func LastByClock(a Agent, runs []Run) time.Time {
	for _, r := range slices.Backward(runs) {
		if r.Agent == a.Name && r.Trigger == byClock {
			return r.Started
		}
	}
	return time.Time{}
}

// A Start is a run that has been recorded, and what its agent is to be told.
type Start struct {
	Run   Run
	Brief Brief
	Turn  *Turn // taken for the agent, if its work needs one
}

// StartRun records the start of a run, unless the agent is running, has no work,
// would go over the budget, or must wait for another to end.
func (b *Board) StartRun(a Agent, t Timetable, runs []Run, trigger Trigger) (s Start, err error) {
	if s.Brief, err = b.Brief(a.Name, trigger.Product); err != nil {
		return s, err
	}
	running := slices.DeleteFunc(slices.Clone(runs), func(r Run) bool { return r.Outcome != Running })
	onSameProduct := func(r Run) bool { return r.Product == s.Brief.Product }
	spent := b.Spent(runs)
	switch {
	case !s.Brief.Act:
		return s, refuse("%s", s.Brief.Why)
	case slices.ContainsFunc(running, func(r Run) bool { return r.Agent == a.Name }):
		return s, refuse("%s is still running.", a.Name)
	case s.Brief.Product != "" && slices.ContainsFunc(running, onSameProduct):
		return s, refuse("Another agent is running on %s.", s.Brief.Product)
	case len(running) >= b.Plan.AtOnce:
		return s, refuse("No more than %d may run at once.", b.Plan.AtOnce)
	case spent >= b.Plan.DailyTokens:
		return s, refuse("Today's runs have used %d of %d tokens.", spent, b.Plan.DailyTokens)
	}
	if s.Brief.Reason == ReasonTurn || s.Brief.Reason == ReasonPriority {
		// The turn outlasts the run by long enough to record its end.
		turn, err := b.TakeTurn(a.Name, s.Brief.Product, t.TimeLimit+time.Minute)
		if err != nil {
			return s, err
		}
		b.products[productKey(turn.Product)].Turn = &turn
		s.Turn = &turn
		if s.Brief, err = b.Brief(a.Name, turn.Product); err != nil {
			return s, err
		}
	}
	r := Run{
		Started:  b.now.Truncate(time.Second),
		Deadline: b.now.Add(t.TimeLimit + time.Second).Truncate(time.Second),
		Agent:    a.Name,
		Trigger:  trigger.Name,
		Reason:   s.Brief.Reason,
		Product:  s.Brief.Product,
		Phase:    s.Brief.Phase,
		Outcome:  Running,
	}
	b.addRun(r)
	s.Run = r
	return s, nil
}

func (b *Board) addRun(r Run) {
	b.addRow(RunsFile, runSchema(), r.Started.Format(time.RFC3339), r.Deadline.Format(time.RFC3339), r.Agent,
		r.Trigger, string(r.Reason), r.Product, r.Phase, string(r.Outcome))
}

// EndRun records how a run ended. If its agent still holds the turn that was
// taken for it, a success finishes the turn and anything else gives it back.
func (b *Board) EndRun(s Start) error {
	r := s.Run
	find := func() int {
		return slices.IndexFunc(b.Runs(), func(o Run) bool {
			return o.Agent == r.Agent && o.Trigger == r.Trigger && o.Started.Equal(r.Started)
		})
	}
	archived := find() < 0 // this reads the file, and so finds any damage
	if b.damaged[RunsFile] {
		return b.Err()
	}
	if archived {
		b.addRun(r)
	}
	tokens, cost := "unknown", "unknown"
	if r.Tokens != nil {
		tokens = strconv.FormatInt(*r.Tokens, 10)
	}
	if r.CostUSD != nil {
		cost = strconv.FormatFloat(*r.CostUSD, 'f', 4, 64)
	}
	row := b.Runs()[find()].at
	b.setCells(row, b.tableAt(row),
		markdown.Cell{Column: "Outcome", Value: string(r.Outcome)},
		markdown.Cell{Column: "Tokens", Value: tokens},
		markdown.Cell{Column: "Cost USD", Value: cost},
		markdown.Cell{Column: "Note", Value: r.Note},
	)
	p := b.products[productKey(r.Product)]
	if s.Turn == nil || p == nil || p.Turn == nil {
		return nil
	}
	stillHeld := p.Turn.Agent == r.Agent && p.Turn.Expires.Equal(s.Turn.Expires)
	if !stillHeld {
		return nil
	}
	b.dropTurn(p)
	if r.Outcome == Succeeded {
		b.recordActor(p, r.Agent)
	}
	return nil
}
