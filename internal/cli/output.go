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

// noUnless ends a command that has said its piece with exit code 3, unless yes.
func noUnless(yes bool, err error) error {
	if err != nil || yes {
		return err
	}
	return exitError(exitNo)
}

// inert escapes whatever in s could move the cursor or break the line.
func inert(s string) string {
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

// inertLines puts each line on a new one, after a prefix.
func inertLines(prefix string, lines ...string) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString("\n" + prefix + inert(strings.ReplaceAll(line, "\t", "    ")))
	}
	return b.String()
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func names(list []team.Name) string {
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

const dollars = "$%.4f"

func figure[T int64 | float64](format string, n *T) string {
	if n == nil {
		return "unknown"
	}
	return fmt.Sprintf(format, *n)
}
