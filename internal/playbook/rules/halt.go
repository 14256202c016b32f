package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/playbook/markdown"
)

// All is the scope of a halt that stops everything.
const All = "all"

// A Halt stops a product, a department, an agent or everything.
type Halt struct {
	Place
	Scope      string `json:"scope"`
	Reason     string `json:"reason,omitempty"`
	Unreadable bool   `json:"unreadable,omitempty"` // the file is ambiguous, and Reason says why

	form haltForm
}

// A haltForm is one of the ways that a halt is written.
type haltForm int

const (
	haltCurrent    haltForm = iota + 1 // "Current: ACTIVE" or "Current: HALT scope"
	haltLine                           // "HALT scope" on a line of its own
	haltRow                            // a row that has not been resumed
	haltDepartment                     // a department whose status is HALTED
)

func (h Halt) String() string {
	subject := h.Scope
	if h.Scope == All {
		subject = "everything"
	}
	format := "%s is halted (%s): %q"
	if h.Unreadable { // the reason is Huddle's own
		format = "%s is halted (%s): %s"
	}
	return strings.TrimSuffix(fmt.Sprintf(format, subject, h.Place, h.Reason), `: ""`)
}

func haltSchema() tableSchema {
	return tableSchema{
		title:    "Active Halts",
		columns:  []string{"Scope", "Reason", "Date", "Resumed"},
		required: []string{"scope"},
	}
}

func departmentSchema() tableSchema {
	return tableSchema{
		title:    "Departments",
		columns:  []string{"Department", "Status", "Reason", "Halted by", "Date", "Resume Date"},
		required: []string{"department", "status"},
	}
}

// scope returns the canonical name of the product, department or agent that text names, or [All]. It
// reports false if the playbook knows no such name.
func (b *Board) scope(text string) (string, bool) {
	key := strings.TrimPrefix(markdown.Key(text), "halt_")
	if key == All || key == "everything" || text == "*" {
		return All, true
	}
	if p := b.products[productKey(key)]; p != nil {
		return p.Name, true
	}
	inDepartment := func(a Agent) bool { return markdown.Key(a.Department) == key }
	if i := slices.IndexFunc(b.Agents, inDepartment); i >= 0 && key != "" {
		return b.Agents[i].Department, true
	}
	if i, ok := b.names[key]; ok {
		return b.Agents[i].Name, true
	}
	_, row := b.departmentRow(key)
	return strings.ReplaceAll(key, "_", "-"), row > 0 || b.inPlan(key)
}

// departmentRow finds a department in its halt table; the line is 0 if it is not there.
func (b *Board) departmentRow(key string) (markdown.Table, int) {
	for _, t := range b.doc(DeptHaltFile).Tables {
		for _, row := range t.Rows {
			if key != "" && markdown.Key(row.Text(t.Column("department"))) == key {
				return t, row.Line
			}
		}
	}
	return markdown.Table{}, 0
}

// Halted returns the halt that stops an agent or a product, if there is one. Either may be empty. An
// agent with no department counts as being in the usual one for its role.
func (b *Board) Halted(a Agent, product string) (Halt, bool) {
	if a.Department == "" && len(b.Halts) > 0 {
		a.Department = usualDepartment(a.Name)
	}
	for _, h := range b.Halts {
		if h.Scope == All || h.Scope == product || a.Name != "" && b.addresses(h.Scope, a) {
			return h, true
		}
	}
	return Halt{}, false
}

// authorize returns the agent who is acting. It fails if a halt stops that agent, or if the state is
// ambiguous. No halt stops the person.
func (b *Board) authorize(name, product string) (Agent, error) {
	a, err := b.actor(name)
	if p := b.products[productKey(product)]; p != nil {
		product = p.Name
	}
	if h, halted := b.Halted(a, product); halted && a.Name != Person {
		return a, refuse("%s", h)
	}
	return a, cmp.Or(b.Err(), err)
}

// Halt stops a scope. It works whatever is wrong with the other files, and
// changes nothing if the scope is halted already.
func (b *Board) Halt(scope, by, reason string) (Halt, error) {
	name, ok := b.scope(scope)
	if !ok {
		return Halt{}, fault.New(fault.NotFound,
			"%q is not all, a product, a department or an agent; nothing was halted", scope)
	}
	if h, halted := b.Halted(Agent{}, name); halted && (!h.Unreadable || b.damaged[h.File]) {
		return h, nil
	}
	if err := checkText("", reason); err != nil {
		return Halt{}, err
	}
	h := Halt{Scope: name, Reason: reason}
	if t, line := b.departmentRow(markdown.Key(name)); line > 0 && name != All {
		h.Place = Place{DeptHaltFile, line}
		b.doc(h.File).SetCell(line, "Status", "HALTED")
		b.setCells(h.Place, t,
			markdown.Cell{Column: "Reason", Value: reason},
			markdown.Cell{Column: "Halted by", Value: by},
			markdown.Cell{Column: "Date", Value: b.today()},
		)
		return h, nil
	}
	d := b.doc(HaltFile)
	if d.String() == "" {
		d.Append("# Halts", "", "## Current: ACTIVE")
	}
	for _, f := range currentFields(d) {
		if word, _ := firstWord(f.Value); word == "clear" {
			d.SetField(f, "ACTIVE")
		}
	}
	if b.damaged[HaltFile] {
		return Halt{}, b.Err()
	}
	if name == All {
		name = "ALL"
	}
	h.Place = b.addRow(HaltFile, haltSchema(), name, reason, b.today())
	return h, nil
}

// Resume lifts the halts of one scope, or with [All] every halt, and returns them.
func (b *Board) Resume(scope string) ([]Halt, error) {
	name, ok := b.scope(scope)
	if !ok {
		return nil, fault.New(fault.NotFound, "%q is not all, a product, a department or an agent", scope)
	}
	if h, halted := b.Halted(Agent{}, ""); halted && name != All {
		return nil, refuse("%s; resume all", h)
	}
	if b.damaged[HaltFile] || b.damaged[DeptHaltFile] {
		return nil, b.Err()
	}
	lifted := []Halt{}
	for _, file := range []string{HaltFile, DeptHaltFile} {
		lifted = append(lifted, b.resumeIn(file, name)...)
	}
	// What was unreadable must be readable now, or the person would be told that work goes on.
	after := *b
	after.Halts = nil
	after.Problems = nil
	after.readHalts()
	return lifted, after.Err()
}

// resumeIn lifts a scope's halts in one file, and returns them.
func (b *Board) resumeIn(file, scope string) (lifted []Halt) {
	d := b.doc(file)
	var (
		rowsLeft    bool  // another scope stays halted by a row
		currentLeft bool  // another scope stays halted by the "Current" line
		lines       []int // the HALT lines to delete
	)
	for _, h := range b.Halts {
		if h.File != file || h.Unreadable {
			continue
		}
		if scope != All && h.Scope != scope {
			rowsLeft = rowsLeft || h.form == haltRow
			currentLeft = currentLeft || h.form == haltCurrent
			continue
		}
		lifted = append(lifted, h)
		switch h.form {
		case haltRow:
			d.SetCell(h.Line, "Resumed", b.today())
		case haltDepartment:
			d.SetCell(h.Line, "Status", "ACTIVE")
			b.setCells(h.Place, b.tableAt(h.Place), markdown.Cell{Column: "Resume Date", Value: b.today()})
		case haltLine:
			lines = append(lines, h.Line)
		case haltCurrent: // set below
		}
	}
	status := "CLEAR"
	if rowsLeft {
		status = "ACTIVE"
	}
	updateCurrent := !currentLeft && (lifted != nil || scope == All)
	for _, f := range currentFields(d) {
		if updateCurrent && !strings.EqualFold(f.Value, status) {
			d.SetField(f, status)
		}
	}
	for _, line := range slices.Backward(lines) {
		d.DeleteLine(line)
	}
	if lines != nil && len(currentFields(d)) == 0 && len(d.Tables) == 0 {
		d.Append("## Current: CLEAR")
	}
	return lifted
}
