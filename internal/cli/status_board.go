package cli

import (
	"fmt"
	"strings"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/quote"
)

// boardText lays out the board. A question, a failure or a conflict gets a line of its own below its row,
// since a column would cut it short.
func (a *app) boardText(work []team.WorkStatus, now time.Time) string {
	const shownRows = 30
	shown := work[:min(len(work), shownRows)]
	t := table{{"WORK", "STATE", "AGENTS", "SIZE", "AGE", "TASK"}}
	for _, w := range shown {
		t = append(t, []string{
			w.Label(), string(w.State), quote.Few(w.Agents), workSize(&w), team.Ago(now, w.Since), w.Task,
		})
	}
	rows := strings.Split(t.text(a.width()), "\n")
	lines := []string{rows[0]}
	for i, w := range shown {
		lines = append(lines, rows[i+1])
		for _, wait := range w.Waiting {
			when := team.Ago(now, wait.Since) + " ago"
			if wait.Gone {
				when += ", and has gone"
			}
			lines = append(lines, escape(fmt.Sprintf("  %s %s (%s)", wait.Agent, wait.Text, when)))
		}
		for _, detail := range []string{w.Detail, w.TestsDetail} {
			if detail != "" {
				lines = append(lines, "  "+escape(detail))
			}
		}
	}
	if more := len(work) - len(shown); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more, which --json lists", more))
	}
	return strings.Join(lines, "\n")
}

func workSize(w *team.WorkStatus) string {
	switch {
	case w.Files == 0:
		return "no changes"
	case w.Commits == 0:
		return count(w.Files, "file")
	}
	return count(w.Files, "file") + ", " + count(w.Commits, "commit")
}
