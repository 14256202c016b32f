package cli

import (
	"fmt"
	"slices"
	"strings"

	"huddle/internal/land"
	"huddle/internal/land/trunk"
	"huddle/internal/team/quote"
)

// shownOutputLines is how much of a failure's output a command prints. --json has more.
const shownOutputLines = 20

// landText describes a landing: a line for each piece of work, and then what became of the target.
func landText(r trunk.Report) string {
	var b strings.Builder
	row := func(label, name, detail string) {
		fmt.Fprintln(&b, strings.TrimSpace(fmt.Sprintf("%-10s %s %s", label, quote.Name(name), detail)))
	}
	for i, result := range r.Results {
		row(landLabel(result.Outcome, r.DryRun), result.Name, result.Explain(r.Target))
		repeated := i+1 < len(r.Results) && r.Results[i+1].Output == result.Output
		if result.Output != "" && !repeated {
			fmt.Fprintln(&b, strings.TrimPrefix(quoteOutput(result.Output), "\n"))
		}
	}
	for _, skip := range r.Skipped {
		row("not ready", skip.Name, skip.Reason)
	}
	if b.Len() > 0 {
		b.WriteString("\n")
	}
	return b.String() + strings.Join(append([]string{landSummary(r)}, r.Notes...), "\n")
}

// quoteOutput returns the last lines of a failure's output, each after a line break and a bar.
func quoteOutput(output string) string {
	if output == "" {
		return ""
	}
	lines := strings.Split(strings.TrimRight(output, "\n"), "\n")
	return escapeLines("  | ", lines[max(len(lines)-shownOutputLines, 0):]...)
}

func landLabel(outcome land.Outcome, dryRun bool) string {
	switch {
	case outcome == land.AlreadyLanded:
		return "unchanged"
	case outcome == land.Landed && dryRun:
		return "would land"
	case outcome == land.Landed:
		return "landed"
	case dryRun:
		return "would not"
	}
	return "not landed"
}

func landSummary(r trunk.Report) string {
	const shortID = 7
	target := quote.Name(r.Target)
	landed := len(slices.DeleteFunc(slices.Clone(r.Results), func(r land.Result) bool { return !r.Outcome.OK() }))
	tally := fmt.Sprintf("%d of %d", landed, len(r.Results))
	if r.Tested {
		tally += ", after " + count(r.TestRuns, "test run")
	}
	switch {
	case len(r.Results) == 0 && len(r.Skipped) > 0:
		return "Nothing is ready to land. To land a branch's commits anyway, name it."
	case len(r.Results) == 0:
		return "There is nothing to land on " + target + "."
	case r.DryRun:
		return "A dry run moves nothing. " + target + " would get " + tally + "."
	case r.Commit == r.Before:
		return target + " has not moved."
	}
	return fmt.Sprintf("%s moved from %s to %s: landed %s.", target, r.Before[:shortID], r.Commit[:shortID], tally)
}
