package quote

import (
	"fmt"
	"strings"

	"huddle/internal/team/bounded"
)

// MaxAnswer bounds an answer, in bytes, unless it asks for a note or ticket by id.
const MaxAnswer = 6_000

// A Page is an answer of bounded size.
type Page struct {
	lines []string
	size  int
}

// Line adds a line, however long the page is.
func (p *Page) Line(s string) {
	p.size += min(len(p.lines), len("\n")) + len(s)
	p.lines = append(p.lines, s)
}

// Len returns the length of the page's text.
func (p *Page) Len() int { return p.size }

// String returns the page's text.
func (p *Page) String() string { return strings.Join(p.lines, "\n") }

// Offer adds a line if that leaves room for those that close an answer.
func (p *Page) Offer(s string) bool {
	const closingLines = 400
	fits := p.Len()+len(s)+closingLines <= MaxAnswer
	if fits {
		p.Line(s)
	}
	return fits
}

// Section adds a titled list of up to limit items, as far as there is room, and
// says how many were left out.
func Section[E any](p *Page, title string, items []E, limit int, describe func(E) string) {
	shown := 0
	for _, item := range bounded.First(items, limit) {
		line := "- " + describe(item)
		if shown == 0 {
			line = title + ":\n" + line
		}
		if !p.Offer(line) {
			break
		}
		shown++
	}
	if shown > 0 && shown < len(items) {
		p.Line(fmt.Sprintf("- and %d more", len(items)-shown))
	}
}
