package rules

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/playbook/markdown"
)

// A Tier is one level to which a question can be escalated.
type Tier string

// The tiers, from the lowest.
const (
	TierDepartment Tier = "department"
	TierGeneral    Tier = "general"
	TierPerson     Tier = Person
)

// An Escalation is a question that goes up the tiers until it is answered. It has a row at each
// tier that it has reached; its own place and progress are those of the highest.
type Escalation struct {
	ID       string `json:"id"`
	Number   string `json:"number,omitempty"` // in the # column of the blockers
	Date     string `json:"date,omitempty"`
	From     string `json:"from"`
	Product  string `json:"product,omitempty"`
	Question string `json:"question"`
	TierRow
	Trail []TierRow `json:"trail,omitempty"` // the tiers that it has left
}

// A TierRow is an escalation's row at one tier.
type TierRow struct {
	Tier Tier `json:"tier"`
	Place
	Progress
}

// Open reports whether the escalation waits for an answer.
func (e Escalation) Open() bool {
	return e.Status == Pending || e.Status == InProgress || e.Status == Waiting
}

// Answered reports whether an answer waits for the asker.
func (e Escalation) Answered() bool { return e.Status == Done || e.Status == Failed }

func escalationSchema() tableSchema {
	return tableSchema{
		title:    "Escalations",
		columns:  []string{"Date", "Product", "Question", "Requested By", "Status"},
		required: []string{"question", "requested_by"},
	}
}

func blockerSchema() tableSchema {
	return tableSchema{
		title:    "Blockers",
		columns:  []string{"#", "Date", "Product", "Blocker", "Requested By", "Status"},
		required: []string{"blocker"},
	}
}

func tierOf(file string) (Tier, tableSchema) {
	switch file {
	case BlockersFile:
		return TierPerson, blockerSchema()
	case GeneralFile:
		return TierGeneral, escalationSchema()
	}
	return TierDepartment, escalationSchema()
}

// readEscalations reads the files, lowest tier first.
func (b *Board) readEscalations(files []string) {
	index := map[string]int{}
	for _, file := range files {
		tier, s := tierOf(file)
		for _, t := range b.tables(file, s) {
			for _, row := range t.Rows {
				e := readEscalation(t, row, TierRow{Tier: tier, Place: Place{file, row.Line}})
				if key := markdown.Key(e.Question); key == "" || key == noneValue {
					continue
				}
				e.ID = b.escalationID(file, e)
				e.Product = b.productName(e.Product)
				if i, ok := index[e.ID]; ok {
					e.Trail = slices.Concat(b.Escalations[i].Trail, []TierRow{b.Escalations[i].TierRow})
					b.Escalations[i] = e
				} else {
					index[e.ID] = len(b.Escalations)
					b.Escalations = append(b.Escalations, e)
				}
			}
		}
	}
}

func readEscalation(t markdown.Table, row markdown.Row, at TierRow) Escalation {
	e := Escalation{
		Number:   row.Word(t.Column("#")),
		Date:     row.Word(t.Column("date")),
		From:     cmp.Or(row.Word(t.Column("requested_by")), row.Word(t.Column("from"))),
		Product:  row.Word(t.Column("product")),
		Question: row.Text(t.Column("question", "blocker")),
		TierRow:  at,
	}
	e.Progress = readProgress(row.Text(t.Column("status")))
	answer := row.Word(answerColumn(t))
	switch {
	case e.Answered() && e.word != "answered": // the word is part of the answer
		e.Note = strings.TrimSpace(strings.ToUpper(e.word) + " " + cmp.Or(e.Note, answer))
	case answer != "" && (e.Status == Pending || e.Answered() && e.Note == ""):
		e.Status = Done
		e.Note = answer
	case e.Status == Unknown && at.Tier == TierPerson: // the person answered in the cell
		e.Progress = Progress{Status: Done, Note: row.Text(t.Column("status"))}
	}
	return e
}

// answerColumn returns the place of a column that a table has for answers, or -1.
func answerColumn(t markdown.Table) int { return t.Column("answer", "decision", "resolution") }

// escalationID returns the id that an escalation has at every tier. It leaves out the date, for which
// a tier's table may have no column.
func (b *Board) escalationID(file string, e Escalation) string {
	return b.rowID(file, "e", strings.ToLower(e.From), productKey(e.Product), e.Question)
}

// Escalation finds an escalation by its id, or a blocker by its number.
func (b *Board) Escalation(id string) (Escalation, error) {
	var found []Escalation
	for _, e := range b.Escalations {
		if strings.EqualFold(e.ID, id) || e.Number != "" && e.Number == strings.TrimPrefix(id, "#") {
			found = append(found, e)
		}
	}
	switch len(found) {
	case 0:
		return Escalation{}, fault.New(fault.NotFound,
			"there is no escalation %q; huddle playbook escalation list shows their ids", id)
	case 1:
		return found[0], nil
	}
	return Escalation{}, fault.New(fault.Invalid, "%s and %s both have the number %s; give an id",
		found[0].Place, found[1].Place, id)
}

// ListEscalations returns those that are open or whose answer is unread, or all.
func (b *Board) ListEscalations(all bool) []Escalation {
	return slices.DeleteFunc(append([]Escalation{}, b.Escalations...), func(e Escalation) bool {
		return !all && !e.Open() && !e.Answered()
	})
}

// A NewEscalation asks a question.
type NewEscalation struct {
	From     string `json:"from"`
	Question string `json:"question"`
	Product  string `json:"product,omitempty"`
	Tier     Tier   `json:"tier,omitempty"` // where it starts; by default the asker's department
}

// Escalate opens an escalation.
func (b *Board) Escalate(n NewEscalation) (Escalation, error) {
	a, err := b.authorize(n.From, n.Product)
	if err = cmp.Or(err, checkText("question", markdown.Key(n.Question)), checkText("", n.Question)); err != nil {
		return Escalation{}, err
	}
	if n.Product != "" {
		if _, err := b.Product(n.Product); err != nil {
			return Escalation{}, err
		}
	}
	file := GeneralFile
	switch cmp.Or(n.Tier, TierDepartment) {
	case TierDepartment:
		file = b.departmentFile(a)
	case TierGeneral:
	case TierPerson:
		file = BlockersFile
	default:
		return Escalation{}, fault.New(fault.Invalid, "%q is not department, general or person", n.Tier)
	}
	e := Escalation{
		Date:     b.today(),
		From:     a.Name,
		Product:  b.productName(n.Product),
		Question: strings.TrimSpace(strings.ToValidUTF8(n.Question, "\ufffd")),
	}
	e.ID = b.escalationID("", e)
	if old, err := b.Escalation(e.ID); err == nil {
		return Escalation{}, refuse("that was asked as %s, which is %s (%s); to ask again, say what has changed",
			old.ID, old.Status, old.Place)
	}
	return b.addEscalationRow(e, file), nil
}

// departmentFile returns the agent's dispatch file, or the general one.
func (b *Board) departmentFile(a Agent) string {
	key := markdown.Key(a.Department)
	if key == "" || key == "halt" || key == "general" {
		return GeneralFile
	}
	files := b.markdownIn("dispatch")
	if i := slices.IndexFunc(files, func(file string) bool { return markdown.Key(baseName(file)) == key }); i >= 0 {
		return files[i]
	}
	return "dispatch/" + strings.ReplaceAll(key, "_", "-") + ".md"
}

// addEscalationRow writes the escalation's row in a file, and returns the escalation at that tier.
func (b *Board) addEscalationRow(e Escalation, file string) Escalation {
	tier, s := tierOf(file)
	values := []string{e.Date, e.Product, e.Question, e.From, "PENDING"}
	if tier == TierPerson {
		highest := 0
		for _, other := range b.Escalations {
			n, _ := strconv.Atoi(other.Number) // a row without a number takes none
			highest = max(highest, n)
		}
		e.Number = strconv.Itoa(highest + 1)
		values = append([]string{e.Number}, values...)
	}
	row := b.addRow(file, s, values...)
	e.TierRow = TierRow{Tier: tier, Place: row, Progress: Progress{Status: Pending}}
	return e
}

// shouldAnswer reports whether the agent is one of those who answer at the escalation's tier. At the
// first tier they are the asker's department. At the second they are the executive department or, if
// there is none, the other departments.
func (b *Board) shouldAnswer(e Escalation, a Agent) bool {
	department := markdown.Key(a.Department)
	switch {
	case e.Tier == TierPerson || b.isNamed(a, e.From):
		return false
	case e.Tier == TierDepartment:
		return department == markdown.Key(baseName(e.File))
	case b.isDepartment("executive"):
		return department == "executive"
	}
	asker, _ := b.Agent(e.From) // one that is unknown has no department
	return department == "" || department != markdown.Key(asker.Department)
}

// escalationFor returns an escalation and who is acting on it.
func (b *Board) escalationFor(id, by, text string) (Escalation, Agent, error) {
	e, lookupErr := b.Escalation(id)
	a, err := b.authorize(by, e.Product)
	return e, a, cmp.Or(err, lookupErr, checkText("", text))
}

// Raise moves an open escalation one tier up. Its old row stays, as the trail.
func (b *Board) Raise(id, by, note string) (Escalation, error) {
	e, a, err := b.escalationFor(id, by, note)
	switch {
	case err != nil:
		return Escalation{}, err
	case !e.Open():
		return Escalation{}, refuse("%s is %s", e.ID, e.Status)
	case e.Tier == TierPerson:
		return Escalation{}, refuse("%s is already with the person", e.ID)
	}
	file := GeneralFile
	if e.Tier == TierGeneral {
		file = BlockersFile
	}
	e.Progress = b.setStatus(e.Place, "ESCALATED", a.Name, strings.TrimSuffix("to "+file+"; "+note, "; "))
	e.Trail = append(e.Trail, e.TierRow)
	return b.addEscalationRow(e, file), nil
}

// Answer answers an open escalation; the asker's next brief carries the answer.
func (b *Board) Answer(id, by, answer string) (Escalation, error) {
	e, a, err := b.escalationFor(id, by, answer)
	err = cmp.Or(err, checkText("answer", answer))
	switch {
	case err != nil:
		return Escalation{}, err
	case !e.Open():
		return Escalation{}, refuse("%s is %s", e.ID, e.Status)
	case e.Tier == TierPerson && a.Name != Person:
		return Escalation{}, refuse("%s is with the person, and only they can answer it", e.ID)
	}
	e.Progress = b.setStatus(e.Place, "ANSWERED", a.Name, answer)
	return e, nil
}

// CloseEscalation records that the asker has the answer, or needs it no more.
func (b *Board) CloseEscalation(id, by string) (Escalation, error) {
	e, a, err := b.escalationFor(id, by, "")
	switch {
	case err != nil:
		return Escalation{}, err
	case a.Name != Person && !b.addresses(e.From, a):
		return Escalation{}, refuse("only its asker, %s, can close %s", e.From, e.ID)
	case !e.Open() && !e.Answered():
		return Escalation{}, refuse("%s is %s", e.ID, e.Status)
	}
	e.Progress = b.setStatus(e.Place, "CLOSED", a.Name, e.Note)
	return e, nil
}
