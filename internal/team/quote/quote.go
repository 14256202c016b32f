// Package quote puts other people's words safely among the hub's own, and keeps lists and answers short.
package quote

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"huddle/internal/shorten"
)

// Lengths at which others' words are cut when they are not the point.
const (
	Short = 120
	Long  = 300
)

// Text makes someone's words safe to put among the hub's own. They stay on one
// line between quotation marks, with every control character escaped.
func Text(s string, limit int) string {
	return escapeDirective(escapeTags(strconv.Quote(Clip(s, limit))))
}

// FullStop ends a sentence that closes with a quotation, unless that ends one itself.
func FullStop(s string) string {
	if words, quoted := strings.CutSuffix(s, `"`); quoted && strings.TrimRight(words, ".!?") != words {
		return s
	}
	return s + "."
}

// escapeDirective escapes the bracket with which quoted words could look like a directive.
func escapeDirective(quoted string) string {
	if !strings.Contains(quoted, "[") {
		return quoted
	}
	parts := strings.Split(quoted, "[")
	var b strings.Builder
	b.WriteString(parts[0])
	for _, part := range parts[1:] {
		word, _, closed := strings.Cut(part, "]")
		if closed && strings.EqualFold(strings.TrimSpace(word), "directive") {
			b.WriteString(`\x5b`)
		} else {
			b.WriteByte('[')
		}
		b.WriteString(part)
	}
	return b.String()
}

// escapeTags escapes the "<" of the tags in which clients wrap what they tell a model,
// so that quoted words can neither close one nor open another. Other markup stays.
func escapeTags(quoted string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(quoted, "<")
		if !found {
			return b.String() + quoted
		}
		b.WriteString(before)
		quoted = after
		if startsWithClientTag(strings.TrimPrefix(after, "/")) {
			b.WriteString(`\x3c`)
		} else {
			b.WriteByte('<')
		}
	}
}

func startsWithClientTag(s string) bool {
	return slices.ContainsFunc(
		[]string{"system-reminder", "task-notification", "channel", "hook_context", "untrusted_context"},
		func(tag string) bool {
			return len(s) >= len(tag) && strings.EqualFold(s[:len(tag)], tag)
		},
	)
}

// Clip cuts s to at most limit bytes and an ellipsis.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return shorten.Bytes(s, limit) + "…"
}

// Name returns a target, branch or path as it is if it is plain, and otherwise
// in quotes.
func Name[S ~string](s S) string {
	const limit = 200
	if len(s) <= limit && IsPlain(string(s), "-_.@/*+") {
		return string(s)
	}
	return Text(string(s), limit)
}

// IsPlain reports whether s is not empty, and holds only letters, digits and the given punctuation.
func IsPlain(s, punctuation string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(punctuation, r)
	})
}

// Strip empties the quotations in an alert's text, which leaves the hub's own
// words: every intent, prompt and line of a file is in one.
func Strip(text string) string {
	var b strings.Builder
	for {
		i := strings.IndexByte(text, '"')
		if i < 0 {
			return b.String() + text
		}
		b.WriteString(text[:i] + `"…"`)
		quoted, err := strconv.QuotedPrefix(text[i:])
		if err != nil {
			return b.String()
		}
		text = text[i+len(quoted):]
	}
}
