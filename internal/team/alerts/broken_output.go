package alerts

import (
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/mask"
	"huddle/internal/team"
	"huddle/internal/team/quote"
)

// dryRunAdvice follows the test command, or its output, in the text of a failure of the tests.
const dryRunAdvice = ". `huddle land --dry-run` runs them on the merge. "

// outputClause quotes the end of a failure's output, or returns "" if there is none.
func outputClause(f conflict.TestFailure) string {
	const outputBytes = 1500
	end := team.LastLines(mask.Secrets(f.Output), outputBytes)
	if end == "" {
		return ""
	}
	return ", and its output ends " + quote.Whole(end)
}

func commandClause(f conflict.TestFailure) string {
	return "The command is " + quote.Text(mask.Secrets(f.Command), quote.Short)
}

// WithTestOutput returns the text of an alert with a failure's output added, if the alert tells of that failure
// without it. Test output can quote any file, so a station keeps it from a hub that others read, and adds it
// for its own agents.
func WithTestOutput(text string, failure conflict.Conflict, side int) string {
	before, after, found := strings.Cut(text, `"`+dryRunAdvice)
	ownWords := quote.Strip(before + `"`)
	other := quote.Name(failure.Sides[1-side].Name)
	namesOther := func(end string) bool { return strings.Contains(before, " "+other+end) }
	isFailure := found && strings.HasPrefix(text, tagged(team.Broken, "")) && strings.HasSuffix(ownWords, ` is "…"`)
	if !isFailure || !slices.ContainsFunc([]string{" ", ",", ";", ")"}, namesOther) {
		return text
	}
	return before + `"` + outputClause(failure.Tests) + dryRunAdvice + after
}
