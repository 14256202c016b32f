package rules

import (
	"cmp"
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/playbook/markdown"
)

// A Handoff is work that one agent asks of another: a row of a handoff table, or
// of a department's pending tasks.
type Handoff struct {
	ID string `json:"id"`
	Place
	Date    string `json:"date,omitempty"`
	From    string `json:"from"`
	To      string `json:"to"`
	Action  string `json:"action"`
	Product string `json:"product,omitempty"`
	Remote  bool   `json:"remote,omitempty"` // To is one of the plan's remote peers
	Progress
}

// Open reports whether anything remains to be done about the handoff.
func (h Handoff) Open() bool { return h.Status != Closed && h.Status != Cancelled }

func (b *Board) handoffID(h Handoff) string {
	return b.rowID("", "h", h.Date, strings.ToLower(h.From), strings.ToLower(h.To), h.Action)
}

// Handoff finds a handoff by its id.
func (b *Board) Handoff(id string) (Handoff, error) {
	if i := slices.IndexFunc(b.Handoffs, func(h Handoff) bool { return strings.EqualFold(h.ID, id) }); i >= 0 {
		return b.Handoffs[i], nil
	}
	return Handoff{}, fault.New(fault.NotFound, "there is no handoff %q; huddle playbook handoff list shows their ids",
		id)
}

// ListHandoffs returns the open handoffs, or all. With an agent, it returns only
// those that the agent sent or may take.
func (b *Board) ListHandoffs(agent string, all bool) ([]Handoff, error) {
	a, err := b.actor(agent)
	if agent != "" && err != nil {
		return nil, err
	}
	return slices.DeleteFunc(append([]Handoff{}, b.Handoffs...), func(h Handoff) bool {
		if !all && !h.Open() {
			return true
		}
		return agent != "" && !b.addresses(h.To, a) && !b.addresses(h.From, a)
	}), nil
}

// A NewHandoff asks for work.
type NewHandoff struct {
	From    string `json:"from"`
	To      string `json:"to"` // an agent, a department, a remote peer or the person
	Action  string `json:"action"`
	Product string `json:"product,omitempty"`
	// Outside lets From be any name: the caller of a bridged task.
	Outside bool `json:"-"`
}

// reachable reports whether someone would see a handoff sent to this name.
func (b *Board) reachable(name string) bool {
	_, err := b.Agent(name)
	key := markdown.Key(name)
	return err == nil || IsPerson(name) || key == All || b.isDepartment(key) || hasName(b.Plan.Remote, key)
}

// AddHandoff appends a pending handoff to the table of [GeneralFile], or of
// [PipelineFile] if only that has one.
func (b *Board) AddHandoff(n NewHandoff) (Handoff, error) {
	_, err := b.authorize(n.From, n.Product)
	if fault.KindOf(err) == fault.NotFound && (n.Outside || b.reachable(n.From)) {
		err = nil
	}
	if err = cmp.Or(err, checkText("sender", n.From), checkText("action", n.Action)); err != nil {
		return Handoff{}, err
	}
	if !b.reachable(n.To) {
		_, err = b.Agent(n.To)
		return Handoff{}, err
	}
	if n.Product != "" {
		if _, err := b.Product(n.Product); err != nil {
			return Handoff{}, err
		}
	}
	file := GeneralFile
	s := handoffSchema()
	if !slices.ContainsFunc(b.doc(file).Tables, s.matches) &&
		slices.ContainsFunc(b.doc(PipelineFile).Tables, s.matches) {
		file = PipelineFile
	}
	added := b.addRow(file, s, b.today(), n.From, n.To, n.Action, "PENDING", b.productName(n.Product))
	// Its id depends on the rows that are read before it.
	after := *b
	after.Handoffs = nil
	after.Escalations = nil
	after.ids = map[string]int{}
	after.readDispatch()
	i := slices.IndexFunc(after.Handoffs, func(h Handoff) bool { return h.Place == added })
	if i < 0 {
		return Handoff{}, fault.New(fault.Invalid, "say in words what is to be done")
	}
	return after.Handoffs[i], nil
}

// A Step is a change to a handoff's status.
type Step string

// The steps: the first three are the receiver's, and the rest the sender's.
const (
	Take   Step = "take"
	Finish Step = "done"
	Fail   Step = "fail"
	Verify Step = "verify"
	Reopen Step = "reopen"
	Cancel Step = "cancel"
)

// transition returns the statuses that a step may follow, the word that it
// writes, and whether it is the sender's.
func (s Step) transition() (from []Status, word string, bySender bool) {
	switch s {
	case Take:
		return []Status{Pending}, "IN_PROGRESS", false
	case Finish:
		return []Status{Pending, InProgress, Waiting}, "DONE", false
	case Fail:
		return []Status{Pending, InProgress, Waiting}, "FAILED", false
	case Verify:
		return []Status{Done}, "VERIFIED", true
	case Reopen:
		return []Status{InProgress, Done, Failed, Waiting}, "PENDING", true
	case Cancel:
		return []Status{Pending, InProgress, Failed, Waiting}, "CANCELLED", true
	}
	return nil, "", false
}

// MoveHandoff takes one step on a handoff. by is an agent, the person (who may
// take any step), or a name outside the playbook exactly as the row has it.
func (b *Board) MoveHandoff(id string, step Step, by, note string) (Handoff, error) {
	from, word, bySender := step.transition()
	if word == "" {
		return Handoff{}, fault.New(fault.Invalid, "%q is not a step of a handoff", step)
	}
	h, lookupErr := b.Handoff(id)
	party := h.To
	role := "receiver"
	if bySender {
		party = h.From
		role = "sender"
	}
	a, err := b.authorize(by, h.Product)
	if fault.KindOf(err) == fault.NotFound && by != "" && strings.EqualFold(by, party) {
		a = Agent{Name: party}
		err = nil
	}
	if err = cmp.Or(err, lookupErr, checkText("", note)); err != nil {
		return Handoff{}, err
	}
	switch {
	case h.Status == Unknown:
		return Handoff{}, unknownStatus(h.Place)
	case a.Name != Person && !b.addresses(party, a):
		return Handoff{}, refuse("only its %s, %s, can do that to %s; you are acting as %s", role, party, h.ID, a.Name)
	case !slices.Contains(from, h.Status):
		return Handoff{}, refuse("%s is %s", h.ID, strings.ReplaceAll(string(h.Status), "_", " "))
	case a.Name != Person && !bySender && b.takenFrom(h, a):
		return Handoff{}, refuse("%s has taken %s", h.By, h.ID)
	}
	h.Progress = b.setStatus(h.Place, word, a.Name, cmp.Or(note, keptNote(step, h)))
	return h, nil
}

// takenFrom reports whether another agent is at work on the handoff.
func (b *Board) takenFrom(h Handoff, a Agent) bool {
	if h.Status != InProgress || h.By == "" || b.isNamed(a, h.By) {
		return false
	}
	_, err := b.actor(h.By) // the brackets may hold a remark
	return err == nil
}

// keptNote returns the note to keep in the row after a step that has no note of its own.
func keptNote(step Step, h Handoff) string {
	if step == Take || step == Verify || step == Cancel {
		return h.Note
	}
	return ""
}

const statusHelp = "this row's status is not one that Huddle knows; " +
	"write PENDING, IN_PROGRESS, DONE, VERIFIED, BLOCKED or CANCELLED"

func unknownStatus(at Place) error { return fault.New(fault.Unavailable, "%s: %s", at, statusHelp) }

// RemotePeer returns the peer that a handoff is for, as the plan spells it, or "".
func (b *Board) RemotePeer(h Handoff) string {
	isReceiver := func(peer string) bool { return markdown.Key(peer) == markdown.Key(h.To) }
	if i := slices.IndexFunc(b.Plan.Remote, isReceiver); i >= 0 {
		return b.Plan.Remote[i]
	}
	return ""
}

// RecordReply ends a handoff that was sent to a remote peer. No halt forbids that:
// the work has been done, and its reply would be lost.
func (b *Board) RecordReply(id string, step Step, reply string) (Handoff, error) {
	h, err := b.Handoff(id)
	if err != nil {
		return h, err
	}
	if h.Status != InProgress {
		return h, refuse("%s is now %s, so its reply was not recorded; huddle tasks has it", h.ID, h.Status)
	}
	_, word, _ := step.transition()
	h.Progress = b.setStatus(h.Place, word, h.To, reply)
	return h, nil
}
