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
	Lost      Outcome = "lost"    // its scheduler never said how it ended
)

// The outcomes that only a check of the gates has.
const (
	CommandFailed Outcome = "command_failed"
	VerdictFailed Outcome = "verdict_failed"
)

// gatesName is in the Agent column of a check of the gates.
const gatesName = "(gates)"

// A Run is a row of [RunsFile]: one start of an agent, or a check of a product's gates that did not move it.
type Run struct {
	Started  time.Time `json:"started"`
	Deadline time.Time `json:"deadline"`
	Agent    string    `json:"agent"`
	Trigger  Trigger   `json:"trigger"`
	Reason   Reason    `json:"reason"`
	Product  string    `json:"product,omitempty"`
	Phase    string    `json:"phase,omitempty"`
	Outcome  Outcome   `json:"outcome"`
	Tokens   *int64    `json:"tokens"`   // nil if not known
	CostUSD  *float64  `json:"cost_usd"` // nil if not known
	Note     string    `json:"note,omitempty"`
	Ended    time.Time `json:"ended,omitzero"`

	// Round is how often the product had been sent back when the run began.
	Round int `json:"-"`
	// Work is a hash of what the agent was asked to do. It is cleared if the run succeeds and the agent's
	// work is then different, so a hash that remains marks work that was left undone.
	Work string `json:"-"`
	// Files is a hash of the product's files when the run began.
	Files string `json:"-"`

	at Place
}

func runSchema() tableSchema {
	return tableSchema{
		title: "Runs",
		columns: []string{
			"Started", "Deadline", "Agent", "Trigger", "Reason", "Product", "Phase",
			"Outcome", "Tokens", "Cost USD", "Note", "Ended", "Round", "Work", "Files",
		},
		required: []string{"started", "agent", "outcome"},
	}
}

// Runs returns the record of runs, oldest first. [Read] leaves it out, since it
// grows without end and most commands do not need it; ask [Board.Err] after this.
func (b *Board) Runs() []Run {
	if b.runs == nil {
		b.runs = b.readRuns()
	}
	return b.runs
}

func (b *Board) readRuns() []Run {
	runs := []Run{}
	b.checkOrphanRows(RunsFile, runSchema())
	for _, t := range b.tables(RunsFile, runSchema()) {
		for _, row := range t.Rows {
			word := func(key string) string { return row.Word(t.Column(key)) }
			r := Run{
				Agent:   word("agent"),
				Trigger: Trigger(word("trigger")),
				Reason:  Reason(word("reason")),
				Product: b.productName(word("product")),
				Phase:   word("phase"),
				Outcome: Outcome(markdown.Key(word("outcome"))),
				Note:    word("note"),
				Work:    word("work"),
				Files:   word("files"),
				at:      Place{RunsFile, row.Line},
			}
			r.Ended, _ = time.Parse(time.RFC3339, word("ended")) // older rows have neither
			r.Round, _ = strconv.Atoi(word("round"))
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
			if r.Outcome == Running && !b.now.Before(r.lostAt()) {
				r.Outcome = Lost
			}
			runs = append(runs, r)
		}
	}
	return runs
}

// AnyRunning reports whether the record has a run that is under way.
func (b *Board) AnyRunning() bool { return slices.ContainsFunc(b.Runs(), Run.isRunning) }

// Spent returns the tokens of today's runs.
func (b *Board) Spent(runs []Run) (tokens int64) {
	for _, r := range runs {
		if r.Started.In(b.now.Location()).Format(time.DateOnly) == b.today() {
			tokens += *cmp.Or(r.Tokens, new(int64(UnknownTokens)))
		}
	}
	return tokens
}

// lostAt returns when a run that has no recorded end counts as lost. Its agent is stopped at the deadline, but
// its work may then still be tested and landed, so it gets as long again.
func (r Run) lostAt() time.Time { return r.Deadline.Add(r.Deadline.Sub(r.Started)) }

func (r Run) isRunning() bool { return r.Outcome == Running }

func (r Run) failed() bool { return r.Outcome == Errored || r.Outcome == TimedOut || r.Outcome == Lost }

func (r Run) isGateCheck() bool { return r.Reason == ReasonGates }

// foundFault reports whether the run is a check of the gates at which a command or a verdict said no.
func (r Run) foundFault() bool { return r.Outcome == CommandFailed || r.Outcome == VerdictFailed }

// wasFree reports whether the run failed before it had used any tokens.
func (r Run) wasFree() bool { return r.failed() && r.Tokens != nil && *r.Tokens == 0 }

// didPhaseWork reports whether the run was for the work of a phase, and ended well.
func (r Run) didPhaseWork() bool {
	return r.Outcome == Succeeded && (r.Reason == ReasonPhase || r.Reason == ReasonTurn)
}

// ended returns when the run ended or, if that was not recorded, when it began.
func (r Run) ended() time.Time {
	if r.Ended.IsZero() {
		return r.Started
	}
	return r.Ended
}

// why says what became of a run that did not succeed.
func (r Run) why() string {
	if r.Note == "" && r.Outcome == Lost {
		return "its scheduler was killed"
	}
	return cmp.Or(r.Note, string(r.Outcome))
}

// runsWhere returns the runs that pass a test, in a new slice.
func runsWhere(runs []Run, test func(Run) bool) (found []Run) {
	for _, r := range runs {
		if test(r) {
			found = append(found, r)
		}
	}
	return found
}

// lastRun returns the latest run that passes a test.
func lastRun(runs []Run, test func(Run) bool) (Run, bool) {
	for _, r := range slices.Backward(runs) {
		if test(r) {
			return r, true
		}
	}
	return Run{}, false
}

// trailing returns the latest runs, back to the last one that fails a test.
func trailing(runs []Run, test func(Run) bool) []Run {
	first := len(runs)
	for first > 0 && test(runs[first-1]) {
		first--
	}
	return runs[first:]
}

// runsInPhase returns the runs on a product since it entered its phase, or was last sent back.
func (b *Board) runsInPhase(p *Product) []Run {
	round := b.round(p)
	onProduct := runsWhere(b.Runs(), func(r Run) bool { return r.Product == p.Name })
	return trailing(onProduct, func(r Run) bool { return r.Phase == p.Phase && r.Round == round })
}
