package team

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"huddle/internal/shorten"
	"huddle/internal/team/target"
)

// Lengths at which others' words are cut when they are not the point.
const (
	shortQuote = 120
	longQuote  = 300
)

// quote makes someone's words safe to put among the hub's own. They stay on one
// line between quotation marks, with every control character escaped.
func quote(s string, limit int) string { return disown(defuse(strconv.Quote(clip(s, limit)))) }

// fullStop ends a sentence that closes with a quotation, unless that ends one itself.
func fullStop(s string) string {
	if words, quoted := strings.CutSuffix(s, `"`); quoted && strings.TrimRight(words, ".!?") != words {
		return s
	}
	return s + "."
}

// disown escapes the bracket with which quoted words could look like a directive.
func disown(quoted string) string {
	if !strings.Contains(quoted, "[") {
		return quoted
	}
	parts := strings.Split(quoted, "[")
	var b strings.Builder
	b.WriteString(parts[0])
	for _, part := range parts[1:] {
		if word, _, closed := strings.Cut(part, "]"); closed && strings.EqualFold(strings.TrimSpace(word), string(Directive)) {
			b.WriteString(`\x5b`)
		} else {
			b.WriteByte('[')
		}
		b.WriteString(part)
	}
	return b.String()
}

// defuse escapes the "<" of the tags in which clients wrap what they tell a model,
// so that quoted words can neither close one nor open another. Other markup stays.
func defuse(quoted string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(quoted, "<")
		if !found {
			return b.String() + quoted
		}
		b.WriteString(before)
		if quoted = after; startsWithFrame(strings.TrimPrefix(after, "/")) {
			b.WriteString(`\x3c`)
		} else {
			b.WriteByte('<')
		}
	}
}

func startsWithFrame(s string) bool {
	return slices.ContainsFunc([]string{"system-reminder", "task-notification", "channel", "hook_context", "untrusted_context"}, func(tag string) bool {
		return len(s) >= len(tag) && strings.EqualFold(s[:len(tag)], tag)
	})
}

// clip cuts s to at most limit bytes and an ellipsis.
func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return shorten.Bytes(s, limit) + "…"
}

// Show returns a target, branch or path as it is if it is plain, and otherwise
// in quotes.
func Show[S ~string](s S) string {
	const limit = 200
	if len(s) <= limit && isPlain(string(s), "-_.@/*+") {
		return string(s)
	}
	return quote(string(s), limit)
}

func showAll(targets []target.Target, total, limit int) string {
	shown := make([]string, 0, limit)
	for _, t := range firstN(targets, limit) {
		shown = append(shown, Show(t))
	}
	return list(shown, total, limit)
}

// list joins up to limit items, and counts the rest of the total.
func list[S ~string](items []S, total, limit int) string {
	var b strings.Builder
	items = firstN(items, limit)
	for i, item := range items {
		if i > 0 {
			b.WriteString(", ")
		}
		b.WriteString(string(item))
	}
	if total > len(items) {
		fmt.Fprintf(&b, " and %d more", total-len(items))
	}
	return b.String()
}

// Ago returns the time since then in one unit, such as "2 min".
func Ago(now, then time.Time) string {
	const day = 24 * time.Hour
	switch d := max(now.Sub(then), 0); {
	case d < time.Minute:
		return strconv.Itoa(int(d/time.Second)) + " s"
	case d < 2*time.Hour:
		return strconv.Itoa(int(d/time.Minute)) + " min"
	case d < 2*day:
		return strconv.Itoa(int(d/time.Hour)) + " h"
	default:
		return strconv.Itoa(int(d/day)) + " days"
	}
}

// MaxAnswer bounds an answer, in bytes, unless it asks for a note or ticket by id.
const MaxAnswer = 6_000

// A page is an answer of bounded size.
type page struct{ strings.Builder }

func (p *page) line(s string) {
	if p.Len() > 0 {
		p.WriteByte('\n')
	}
	p.WriteString(s)
}

// offer adds a line if that leaves room for those that close an answer.
func (p *page) offer(s string) bool {
	const closingLines = 400
	fits := p.Len()+len(s)+closingLines <= MaxAnswer
	if fits {
		p.line(s)
	}
	return fits
}

// section adds a titled list of up to limit items, as far as there is room, and
// says how many were left out.
func section[E any](p *page, title string, items []E, limit int, describe func(E) string) {
	shown := 0
	for _, item := range firstN(items, limit) {
		line := "- " + describe(item)
		if shown == 0 {
			line = title + ":\n" + line
		}
		if !p.offer(line) {
			break
		}
		shown++
	}
	if shown > 0 && shown < len(items) {
		p.line(fmt.Sprintf("- and %d more", len(items)-shown))
	}
}

// Tokens estimates what a text costs an agent, whose model Huddle does not know. It
// is for reports, and aims at the usual; a budget needs the model package's high estimate.
func Tokens(text string) int {
	const bytesPerToken = 4
	return (len(text) + bytesPerToken - 1) / bytesPerToken
}
