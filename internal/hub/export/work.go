package export

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"huddle/internal/team"
	"huddle/internal/team/quote"
)

// workFile has the day as well as the id, since a team that has been forgotten numbers its events anew.
func workFile(w *team.Work) string {
	return "work/" + w.Since.UTC().Format("2006-01-02") + "-" + strconv.FormatInt(int64(w.ID), 10) + ".md"
}

// writeWork writes a file for each piece of work that has had an event, from the latest of those.
func (x *Exporter) writeWork(f *folder) error {
	for file, e := range x.work {
		if err := f.write(file, workPage(&e)); err != nil {
			return err
		}
		delete(x.work, file)
	}
	return nil
}

func workPage(e *team.Event) string {
	w := e.Work
	p := newPage("Work on " + team.CheckoutLabel(w.Checkout, w.Branch))
	p.field("Outcome", inline(cmp.Or(w.Outcome, "not landed yet")))
	p.field("Began", when(w.Since))
	if w.Outcome != "" {
		p.field("Ended", when(e.At))
	}
	var agents []string
	for _, name := range w.Agents {
		agents = append(agents, who(name))
	}
	p.field("Agents", strings.Join(agents, ", "))
	p.field("Files", inline(quote.Names(w.Changed, w.Files, team.MaxWorkFiles)))
	p.section("Task", e.Text)
	if len(w.Commits) > 0 {
		p.WriteString("\n## Commits\n\n")
	}
	if earlier := w.Ahead - len(w.Commits); earlier > 0 {
		p.WriteString("- " + strconv.Itoa(earlier) + " earlier\n")
	}
	for _, c := range slices.Backward(w.Commits) {
		p.WriteString(strings.TrimSpace("- "+inline(c.ID)+" "+inline(c.Subject)) + "\n")
	}
	return p.String()
}
