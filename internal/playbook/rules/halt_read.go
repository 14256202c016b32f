package rules

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"huddle/internal/playbook/markdown"
)

// readHalts reads every form of halt from both halt files. Any problem in one halts everything.
func (b *Board) readHalts() {
	for _, file := range []string{HaltFile, DeptHaltFile} {
		problems := len(b.Problems)
		b.checkOrphanRows(file, haltSchema(), departmentSchema())
		halts, hasStatus := b.readHaltStatus(file)
		departments := b.tables(file, departmentSchema())
		for _, t := range departments {
			halts = append(halts, b.readDepartments(file, t)...)
		}
		halts, hasLines := b.readHaltLines(file, halts)
		statesSomething := hasStatus || hasLines || departments != nil
		if _, exists := b.original[file]; exists && !statesSomething {
			b.fail(
				Place{file, 1},
				`it does not say whether work is halted; write "Current: CLEAR" or "Current: ACTIVE"`,
			)
		}
		if len(b.Problems) > problems {
			first := b.Problems[problems]
			b.Halts = append(b.Halts, Halt{Place: first.Place, Scope: All, Reason: first.Text, Unreadable: true})
		}
		b.Halts = append(b.Halts, halts...)
	}
}

// currentFields returns the lines such as "Current: CLEAR", which say whether work is halted.
func currentFields(d *markdown.Doc) []markdown.Field {
	return slices.DeleteFunc(slices.Clone(d.Fields), func(f markdown.Field) bool {
		isStatus := f.Key == "current" || f.Key == "current_status" || f.Key == "status"
		return f.YAML || !isStatus
	})
}

// readHaltStatus reads the "Current" line and the table of scopes. Here ACTIVE
// means halted: the table's open rows if it has any, and otherwise everything.
func (b *Board) readHaltStatus(file string) (halts []Halt, hasStatus bool) {
	tables := b.tables(file, haltSchema())
	for _, t := range tables {
		for _, row := range t.Rows {
			at := Place{file, row.Line}
			scope := row.Word(t.Column("scope"))
			if !b.resumed(row.Word(t.Column("resumed"))) && markdown.Key(scope) != noneValue {
				reason := row.Word(t.Column("reason"))
				halts = append(halts, Halt{Place: at, Scope: b.scopeOrFail(scope, at), Reason: reason, form: haltRow})
			}
		}
	}
	rows := len(halts)
	fields := currentFields(b.doc(file))
	reason := ""
	if i := slices.IndexFunc(b.doc(file).Fields, func(f markdown.Field) bool { return f.Key == "reason" }); i >= 0 {
		reason = b.doc(file).Fields[i].Value
	}
	for _, f := range fields {
		at := Place{file, f.Line}
		word, rest := firstWord(f.Value)
		switch {
		case markdown.Key(f.Value) != markdown.Key(fields[0].Value):
			b.fail(at, "this line contradicts line %d; keep one", fields[0].Line)
		case word == "clear" && markdown.Key(rest) == "":
			if rows > 0 {
				b.fail(at,
					"it says CLEAR, but the halt on line %d has not been resumed; "+
						"run huddle playbook resume, or write ACTIVE",
					halts[0].Line)
			}
		case word == "halt" && markdown.Key(rest) != "":
			halts = append(halts, Halt{Place: at, Scope: b.scopeOrFail(rest, at), Reason: reason, form: haltCurrent})
		case word == "active" || word == "halted" || word == "halt":
			if rows == 0 {
				halts = append(halts, Halt{Place: at, Scope: All, Reason: reason, form: haltCurrent})
			}
		default:
			b.fail(at, "%q is neither CLEAR nor ACTIVE; write one of them", f.Value)
		}
	}
	return halts, len(fields) > 0 || tables != nil
}

// resumed reports whether a Resumed cell says yes, or has a date that is not still to come.
func (b *Board) resumed(cell string) bool {
	if day, err := time.Parse(time.DateOnly, cell); err == nil {
		return day.Format(time.DateOnly) <= b.today()
	}
	word, _ := firstWord(cell)
	return word == "yes" || word == "resumed" || cell != "" && unicode.IsDigit(rune(cell[0]))
}

// readDepartments reads the table in which ACTIVE means working.
func (b *Board) readDepartments(file string, t markdown.Table) (halts []Halt) {
	for _, row := range t.Rows {
		at := Place{file, row.Line}
		status := row.Text(t.Column("status"))
		switch word, _ := firstWord(status); word {
		case "active", "working", "resumed", "clear":
		case "halted", "halt", "stopped", "paused":
			scope := b.scopeOrFail(row.Word(t.Column("department")), at)
			reason := row.Word(t.Column("reason"))
			halts = append(halts, Halt{Place: at, Scope: scope, Reason: reason, form: haltDepartment})
		default:
			b.fail(at, "a department's status is %q; write ACTIVE (working) or HALTED", status)
		}
	}
	return halts
}

// readHaltLines applies the "HALT scope" and "RESUME scope" lines in order. A
// RESUME line lifts only HALT lines.
func (b *Board) readHaltLines(file string, halts []Halt) (_ []Halt, found bool) {
	for _, l := range b.doc(file).Prose {
		text, isHeading := l.Heading()
		text = markdown.Word(markdown.Unbullet(text))
		word, rest := firstWord(text)
		isDirective := word == "halt" || word == "resume"
		isQuoted := strings.HasPrefix(text, ">")
		if !isDirective || isQuoted || isStruckOut(text) {
			continue
		}
		at := Place{file, l.Number}
		reason := ""
		rest = strings.TrimLeft(rest, ":* ")
		for _, mark := range []string{":", " - ", " — ", " (", " #"} {
			if before, after, ok := strings.Cut(rest, mark); ok {
				rest = before
				reason = strings.Trim(after+mark+reason, " :-—()#")
			}
		}
		scope, known := b.scope(rest)
		if !known && (isHeading || !strings.Contains(text, "HALT")) {
			continue // a title or a sentence
		}
		found = true
		if word == "halt" {
			halts = append(halts, Halt{Place: at, Scope: b.scopeOrFail(rest, at), Reason: reason, form: haltLine})
		} else {
			halts = slices.DeleteFunc(halts, func(h Halt) bool {
				return h.form == haltLine && (scope == All || h.Scope == scope)
			})
		}
	}
	return halts, found
}

// scopeOrFail is [Board.scope], but reports an unknown name as a problem at the given place.
func (b *Board) scopeOrFail(text string, at Place) string {
	scope, ok := b.scope(text)
	if !ok {
		b.fail(at, "%q is not ALL, a product, a department or an agent; correct it", strings.TrimSpace(text))
	}
	return scope
}
