package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"huddle/internal/cli/demo/stage"
	"huddle/internal/sleep"
)

// A Screen is where the demo is told.
type Screen struct {
	Out    io.Writer
	Width  int // in columns; zero leaves lines whole
	Colour bool
	Paced  bool // it waits for the reader
}

// A style is the parameters of a terminal's SGR sequence.
type style string

const (
	plain style = ""
	bold  style = "1"
	faint style = "2"
)

// tone returns the colour that the dashboard gives a kind of alert or a verdict.
func tone(kind string) style {
	switch kind {
	case "conflict", "fail":
		return "31"
	case "cleared", "pass":
		return "32"
	case "overlap", "stale":
		return "33"
	case "context":
		return "34"
	case "duplicate":
		return "35"
	}
	return "36"
}

// gutter is the width of the column that says who acts.
const gutter = 9

// A narrator lays the demo out on a screen.
type narrator struct {
	Screen
	fail func(error) // is told if the screen is gone

	unread int // letters since the last pause
}

func (n *narrator) paint(s style, text string) string {
	if !n.Colour || s == plain {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func (n *narrator) line(text string) {
	if _, err := fmt.Fprintln(n.Out, text); err != nil {
		n.fail(err)
	}
}

// block prints text beside a margin that is so many columns wide: first on its first
// line, and rest on the others.
func (n *narrator) block(first, rest string, margin int, s style, text string) {
	const widest, narrowest = 96, 12
	room := 0
	if n.Width > 0 {
		room = max(min(n.Width-1, widest)-margin, narrowest)
	}
	for _, line := range wrap(text, room) {
		n.line(first + n.paint(s, line))
		first = rest
	}
	n.unread += len(text)
}

// wrap breaks text between words into lines that fit the room, if that is not zero.
// Each keeps the text's indent. A word that is too long gets a line to itself.
func wrap(text string, room int) (lines []string) {
	words := strings.TrimLeft(text, " ")
	indent := text[:len(text)-len(words)]
	for word := range strings.SplitSeq(words, " ") {
		if last := len(lines) - 1; last >= 0 && (room == 0 || utf8.RuneCountInString(lines[last]+word) < room) {
			lines[last] += " " + word
		} else {
			lines = append(lines, indent+word)
		}
	}
	return lines
}

// pause gives the reader time for what has been printed since the last one.
func (n *narrator) pause(ctx context.Context) {
	const beat, letter, longest = 400 * time.Millisecond, 13 * time.Millisecond, 6 * time.Second
	if n.Paced && n.unread > 0 {
		sleep.For(ctx, min(beat+time.Duration(n.unread)*letter, longest))
	}
	n.unread = 0
}

// linger waits until ctx ends. With nothing more to write, it has to look whether its
// reader has gone.
func (n *narrator) linger(ctx context.Context) {
	for ; ctx.Err() == nil; sleep.For(ctx, 250*time.Millisecond) {
		if f, ok := n.Out.(*os.File); ok && abandoned(f) {
			n.fail(io.ErrClosedPipe)
		}
	}
}

func (n *narrator) heading(text string) {
	n.line("")
	n.block("", "", 0, bold, text)
}

func (n *narrator) prose(text string) { n.block("", "", 0, plain, text) }

// link prints a URL on a line of its own, unbroken so that it can be clicked.
func (n *narrator) link(about, url string) {
	n.line("")
	n.prose(about)
	n.line("  " + n.paint("4", url))
}

// row prints text beside a label, in a column that is so wide.
func (n *narrator) row(label string, width int, text string) {
	gap := strings.Repeat(" ", max(width-2-len(label), 1))
	n.block("  "+n.paint(bold, label)+gap, strings.Repeat(" ", width), width, plain, text)
}

// aside prints the storyteller's remark on a step.
func (n *narrator) aside(text string) {
	indent := strings.Repeat(" ", gutter)
	n.block(indent, indent, gutter, faint, text)
}

// quote prints what Huddle gave an agent behind a bar. Nothing else is ever behind one.
func (n *narrator) quote(kind, text string) {
	bar := strings.Repeat(" ", gutter) + n.paint(tone(kind), "│") + " "
	for line := range strings.Lines(text) {
		s := plain
		if stage.Kind(line) != "" || strings.HasPrefix(line, "Verdict: ") {
			s = tone(kind)
		}
		if line = strings.TrimRight(line, "\r\n"); line != "" {
			n.block(bar, bar, gutter+2, s, line)
		}
	}
}
