package alerts

import (
	"fmt"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/mask"
	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/quote"
)

// shownHunks is how many changes to one file an alert gives.
const shownHunks = 3

// excerpts quotes the first few hunks of a file that goes by the given paths. Of
// a file that looks like a secret, it gives only the numbers of the lines.
func excerpts(hunks []conflict.Hunk, paths ...string) (quoted []team.Excerpt) {
	const room = 900
	hunks = bounded.First(hunks, shownHunks)
	for _, h := range hunks {
		e := team.Excerpt{Lines: span(h), Secret: slices.ContainsFunc(paths, mask.SecretFile)}
		e.Now = quote.Clip(strings.Join(mask.Lines(h.Lines, paths...), "\n"), room/len(hunks))
		e.Was = quote.Clip(strings.Join(mask.Lines(h.Base, paths...), "\n"), room/len(hunks)/2)
		quoted = append(quoted, e)
	}
	return quoted
}

func span(h conflict.Hunk) string {
	if h.End <= h.Start {
		return fmt.Sprintf("line %d", h.Start)
	}
	return fmt.Sprintf("lines %d-%d", h.Start, h.End)
}

// showExcerpts words excerpts as a list.
func showExcerpts(all []team.Excerpt) string {
	parts := make([]string, len(all))
	for i, e := range all {
		switch now, was := quote.Text(e.Now, team.MaxMessage), quote.Text(e.Was, team.MaxMessage); {
		case e.Now == "" && e.Was == "":
			parts[i] = e.Lines
		case e.Now == "":
			parts[i] = e.Lines + " removed " + was
		case e.Was == "":
			parts[i] = e.Lines + " added " + now
		default:
			parts[i] = e.Lines + " now " + now + ", was " + was
		}
	}
	text := strings.Join(parts, "; ")
	if len(all) > 0 && all[0].Secret {
		text += " (not quoted: the file may hold secrets)"
	}
	return text
}
