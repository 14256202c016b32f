package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"huddle/internal/team"
)

// report prints a value as JSON if that was asked for, and otherwise the text.
func report[T any](a *app, value T, text string) error {
	if a.json {
		return printJSON(a.out, value)
	}
	_, err := fmt.Fprintln(a.out, text)
	return err
}

// printJSON prints a value on one line. It also escapes the control characters that
// JSON allows as they are, since a terminal would obey them.
func printJSON[T any](w io.Writer, value T) error {
	var plain, safe bytes.Buffer
	enc := json.NewEncoder(&plain)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(value); err != nil {
		return err
	}
	for _, r := range plain.String() {
		if r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := safe.WriteTo(w)
	return err
}

// exitNoUnless returns err if there is one. Otherwise it returns exit code 3, unless yes is true.
func exitNoUnless(yes bool, err error) error {
	if err != nil || yes {
		return err
	}
	return exitError(exitNo)
}

// escape escapes whatever in s could move a terminal's cursor or break the line.
func escape(s string) string {
	var b strings.Builder
	for _, r := range s {
		if strconv.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// escapeLines escapes each line, and puts a newline and the prefix before it.
func escapeLines(prefix string, lines ...string) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString("\n" + prefix + escape(strings.ReplaceAll(line, "\t", "    ")))
	}
	return b.String()
}

// count returns a number with its noun, which is plural unless the number is 1.
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// nameList joins agents' names, or only counts them if there are many.
func nameList(list []team.Name) string {
	const shown = 10
	if len(list) > shown {
		return count(len(list), "agent")
	}
	words := make([]string, len(list))
	for i, name := range list {
		words[i] = string(name)
	}
	return strings.Join(words, ", ")
}

// dollars is the format of a cost.
const dollars = "$%.4f"

// formatOptional formats a number, or returns "unknown" for nil.
func formatOptional[T int64 | float64](format string, n *T) string {
	if n == nil {
		return "unknown"
	}
	return fmt.Sprintf(format, *n)
}
