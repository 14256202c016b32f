package rules

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"huddle/internal/playbook/markdown"
)

// An Approval records a decision, for or against, on whether a product may leave a phase.
type Approval struct {
	Place
	Product  string `json:"product"`
	Phase    string `json:"phase"`
	By       string `json:"by"`
	Approved bool   `json:"approved"`
	Note     string `json:"note,omitempty"`
	// Seal is a hash of the approver, the product, the phase and the files that were approved.
	Seal      string `json:"seal"`
	Signature string `json:"signature,omitempty"` // the person's, of the seal
	// SentTo is the phase in which a rejection had the product worked on again.
	SentTo string `json:"sent_to,omitempty"`
	// Late is set by [Board.Decide] if the product has left the phase already.
	Late bool `json:"late,omitempty"`
	// Without lists the person's changed files that their new approval leaves out, since they have not landed.
	Without []string `json:"without,omitempty"`

	rejected bool // a row may also say neither, such as PENDING
}

func approvalSchema() tableSchema {
	return tableSchema{
		title:    "Approvals",
		columns:  []string{"Date", "Product", "Phase", "By", "Decision", "Note", "Seal", "Signature", "Sent To"},
		required: []string{"product", "phase", "by", "decision"},
	}
}

func (b *Board) readApprovals() {
	b.checkOrphanRows(ApprovalsFile, approvalSchema())
	for _, t := range b.tables(ApprovalsFile, approvalSchema()) {
		for _, row := range t.Rows {
			word := func(key string) string { return row.Word(t.Column(key)) }
			decision := readProgress(word("decision")).Status
			record := Approval{
				Place:     Place{ApprovalsFile, row.Line},
				Product:   b.productName(word("product")),
				Phase:     word("phase"),
				By:        word("by"),
				Approved:  decision == Done,
				Note:      word("note"),
				Seal:      word("seal"),
				Signature: word("signature"),
				SentTo:    word("sent_to"),
				rejected:  decision == Failed,
			}
			// Of the person's rows, only a rejection has a seal and no signature.
			if decision == Cancelled && IsPerson(record.By) && record.Seal != "" && record.Signature == "" {
				b.withdrawn = append(b.withdrawn, record)
			} else {
				b.Approvals = append(b.Approvals, record)
			}
		}
	}
}

// Evidence gives the rules what needs I/O or a key: file hashes and signatures.
type Evidence struct {
	// Digest returns a hash of the names and contents of the files that it covers.
	Digest func(covers func(file string) bool) (string, error)
	Sign   func(seal string) (string, error)
	Signed func(seal, signature string) bool // whether the person made the signature
	// Exists reports whether one of the globs matches a file that has something in it.
	Exists func(globs []string) bool
	// Accepted reports whether the person has accepted one of [Board.Permissions].
	Accepted func(permission string) bool
	// InTheWay returns the person's uncommitted files that the work kept from a run also changes. It may be nil.
	InTheWay func(Run) []string
}

// seal returns the seal of an approval by a of the product's files as they are.
// An approver with several gates in a phase approves the files of all.
func (b *Board) seal(p *Product, a Agent, ev Evidence) (string, error) {
	var filters []func(string) bool
	for _, g := range p.Gates() {
		if g.Approval != "" && b.isNamed(a, g.Approval) {
			filters = append(filters, g.Covers(p.Name))
		}
	}
	if filters == nil {
		return "", refuse("%s is in %s, whose gate does not ask for %s approval", p.Name, p.Phase, possessive(a.Name))
	}
	digest, err := ev.Digest(func(file string) bool {
		return slices.ContainsFunc(filters, func(covers func(string) bool) bool { return covers(file) })
	})
	sum := sha256.Sum256([]byte(strings.Join([]string{p.Name, p.Phase, a.Name, digest}, "\x00")))
	return hex.EncodeToString(sum[:16]), err
}

func possessive(name string) string {
	if name == Person {
		return "the person's"
	}
	return name + "'s"
}

// Decide records an approval or a rejection. A rejection takes back the approvals, and sends the product
// back to be worked on.
// The person's is for the gate that the product has skipped, if there is one.
// The caller has made sure that by is [Person] only if the person is asking.
func (b *Board) Decide(by, product string, approved bool, note string, ev Evidence) (Approval, error) {
	p, lookupErr := b.Product(product)
	if p != nil {
		product = p.Name
	}
	a, err := b.authorize(by, product)
	if err = cmp.Or(err, lookupErr, checkText("", note)); err != nil {
		return Approval{}, err
	}
	atGate, late := b.atGate(p, a, ev)
	record := Approval{Product: p.Name, Phase: atGate.Phase, By: a.Name, Approved: approved, Note: note, Late: late}
	if record.Seal, err = b.seal(atGate, a, ev); err != nil {
		return Approval{}, err
	}
	word := "REJECTED"
	if approved {
		word = "APPROVED"
	}
	if approved && a.Name == Person {
		if record.Signature, err = ev.Sign(record.Seal); err != nil {
			return Approval{}, err
		}
	}
	if !approved {
		record.SentTo = b.sendBack(p, record)
	}
	record.Place = b.addRow(ApprovalsFile, approvalSchema(),
		b.today(), p.Name, record.Phase, a.Name, word, note, record.Seal, record.Signature, record.SentTo)
	return record, nil
}

// atGate returns the product in the phase that an approver's decision is for. For the
// person, that is the gate that it has skipped, if there is one.
func (b *Board) atGate(p *Product, approver Agent, ev Evidence) (_ *Product, late bool) {
	if skip, skipped := b.Skipped(p, ev); skipped && approver.Name == Person {
		return &Product{Name: p.Name, Phase: skip.Gate.Name, phase: skip.Gate}, true
	}
	return p, false
}

// PersonSeal returns the seal that the person's decision on a product would have now.
func (b *Board) PersonSeal(product string, ev Evidence) (string, error) {
	p, err := b.Product(product)
	if err != nil {
		return "", err
	}
	person := Agent{Name: Person}
	p, _ = b.atGate(p, person, ev)
	return b.seal(p, person, ev)
}

// decisions returns what an approver has said of the product in its present
// phase, the latest first. What was said before the product was last sent back no longer counts.
func (b *Board) decisions(p *Product, approver Agent) (found []Approval) {
	for _, record := range slices.Backward(b.Approvals) {
		if record.Product != p.Name {
			continue
		}
		if markdown.Key(record.Phase) == markdown.Key(p.Phase) && b.isNamed(approver, record.By) {
			found = append(found, record)
		}
		if record.SentTo != "" {
			break
		}
	}
	return found
}

// LacksApproval says what is missing for an approval gate to hold, or "".
func (b *Board) LacksApproval(p *Product, g Gate, ev Evidence) (string, error) {
	a, err := b.actor(g.Approval)
	if err != nil {
		return "", err
	}
	command := "huddle playbook approve " + Quote(p.Name)
	if a.Name != Person {
		command += " --as " + Quote(a.Name)
	}
	why, seal := "not given", ""
	decisions := b.decisions(p, a)
	if len(decisions) > 0 {
		if seal, err = b.seal(p, a, ev); err != nil {
			return "", err
		}
	}
	for i, record := range decisions {
		var flaw string
		switch {
		case !record.Approved:
			flaw = strings.TrimSuffix("rejected: "+record.Note, ": ")
		case record.Seal == "":
			flaw = "a typed approval does not count"
		case record.Seal != seal:
			flaw = "the files have changed since it was given"
		case a.Name == Person && !ev.Signed(record.Seal, record.Signature):
			flaw = "it is not signed with a key that this machine accepts"
		default:
			return "", nil
		}
		if i == 0 {
			why = fmt.Sprintf("%s (%s)", flaw, record.Place)
		}
		if !record.Approved {
			break
		}
	}
	return why + "; it is given with: " + command, nil
}

// MayAdvance returns the product if nothing but its gates keeps it from moving
// on, and the phase that it would move to.
func (b *Board) MayAdvance(by, product string, ev Evidence) (*Product, string, error) {
	a, err := b.authorize(by, product)
	p, lookupErr := b.Product(product)
	if err = cmp.Or(err, lookupErr); err != nil {
		return nil, "", err
	}
	next := b.Plan.phaseIndex(p.Phase) + 1
	h, halted := b.Halted(a, p.Name)
	skip, skipped := b.Skipped(p, ev)
	holder := b.Holder(p)
	switch {
	case halted:
		return nil, "", refuse("%s", h)
	case skipped:
		return nil, "", refuse("%s; they can give it with: %s", skip, skip.Item().Command)
	case p.assumed:
		return nil, "", refuse("%s has no phase to leave; write one in %s", p.Name, p.File)
	case p.Parked || next == len(b.Plan.Phases):
		return nil, "", refuse("%s is in %s, which no phase follows", p.Name, p.Phase)
	case len(p.Bugs) > 0:
		return nil, "", refuse("%s has an active %s bug (%s); fix that first",
			p.Name, p.Bugs[0].Priority, p.Bugs[0].Place)
	case holder != "" && !b.isNamed(a, holder):
		return nil, "", refuse("%s", b.describeHold(p))
	}
	if names := b.stillToWork(p, a); len(names) > 0 {
		return nil, "", refuse("%s waits for %s to finish, and then moves on by itself if its gates hold",
			p.Name, strings.Join(names, " and "))
	}
	return p, b.Plan.Phases[next].Name, nil
}

// stillToWork returns the agents whose runs must end before the product may leave its phase. Once the
// scheduler has begun a phase, only the person can leave out a worker that has not had its run.
func (b *Board) stillToWork(p *Product, by Agent) (names []string) {
	pp := b.plannerOf(p)
	names = pp.engaged()
	if by.Name == Person || len(pp.inPhase) == 0 {
		return names
	}
	for _, a := range pp.workers() {
		if !pp.hasWorked(a) && !slices.Contains(names, a.Name) {
			names = append(names, a.Name)
		}
	}
	return names
}

// Advance moves the product to a phase, in its own file and in the pipeline. The
// caller has asked [Board.MayAdvance] and found that the gates hold.
func (b *Board) Advance(p *Product, phase string) {
	b.dropTurn(p)
	b.setState(p, "last_actor", noneValue)
	b.writePhase(p, phase)
}

// writePhase gives the product a phase, in its own file and in the pipeline.
func (b *Board) writePhase(p *Product, phase string) {
	b.setState(p, "phase", phase)
	b.setState(p, "last_updated", b.today())
	for _, row := range p.listed {
		b.setCells(row, b.tableAt(row),
			markdown.Cell{Column: "Phase", Value: phase},
			markdown.Cell{Column: "Last Updated", Value: b.today()},
		)
	}
}

// AtPersonsGate returns what a product's gate needs from the person. That is their approval or, once
// it is given in a phase where no agent works, that they advance the product. The item is empty if
// nothing is needed.
func (b *Board) AtPersonsGate(p *Product, ev Evidence) (item Item, approved bool, err error) {
	i := slices.IndexFunc(p.Gates(), Gate.ForPerson)
	if i < 0 {
		return item, false, nil
	}
	why, err := b.LacksApproval(p, p.Gates()[i], ev)
	approved = why == ""
	agentsCanAdvance := len(p.phase.Agents)+len(p.phase.Turns) > 0
	if err != nil || approved && agentsCanAdvance {
		return item, false, err
	}
	item = Item{
		ID:      p.Name + " " + p.Phase,
		Place:   p.phaseAt,
		Product: p.Name,
		Text:    p.Name + " needs your go to leave " + p.Phase + ".",
		Command: "huddle playbook approve " + Quote(p.Name),
	}
	if approved {
		item.Text = p.Name + " has your go, and can leave " + p.Phase + "."
		item.Command = "huddle playbook advance " + Quote(p.Name)
	}
	return item, approved, nil
}
