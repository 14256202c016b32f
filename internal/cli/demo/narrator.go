package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"huddle/internal/cli/demo/env"
	"huddle/internal/sleep"
)

// A Screen is the terminal, or other writer, on which the demo is printed.
type Screen struct {
	Out    io.Writer
	Width  int // in columns; zero leaves lines whole
	Colour bool
	Paced  bool // whether to pause so that a person can read along
}

// A style is the parameters of a terminal's SGR sequence.
type style string

const (
	plain     style = ""
	bold      style = "1"
	faint     style = "2"
	underline style = "4"
	red       style = "31"
	green     style = "32"
	yellow    style = "33"
	blue      style = "34"
	magenta   style = "35"
	cyan      style = "36"
)

// colourOf returns the colour that the dashboard gives a kind of alert or a verdict.
func colourOf(kind string) style {
	switch kind {
	case "conflict", "broken", "fail":
		return red
	case "cleared", "pass":
		return green
	case "overlap", "stale":
		return yellow
	case "context":
		return blue
	case "duplicate":
		return magenta
	}
	return cyan
}

// gutter is the width of the column that says who acts.
const gutter = 9

// A narrator lays the demo out on a screen.
type narrator struct {
	Screen
	fail func(error) // called when the screen can no longer be written to

	unread int // bytes printed since the last pause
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

// block prints wrapped text after a prefix that is margin columns wide. The prefix is first on the
// first line, and rest on the others.
func (n *narrator) block(first, rest string, margin int, s style, text string) {
	const (
		widest    = 96
		narrowest = 12
	)
	width := 0
	if n.Width > 0 {
		width = max(min(n.Width-1, widest)-margin, narrowest)
	}
	for _, line := range wrap(text, width) {
		n.line(first + n.paint(s, line))
		first = rest
	}
	n.unread += len(text)
}

// wrap breaks text between words into lines of at most width columns, or not at all if width is zero.
// Each line keeps the text's indent. A word that is too long gets a line to itself.
func wrap(text string, width int) (lines []string) {
	words := strings.TrimLeft(text, " ")
	indent := text[:len(text)-len(words)]
	for word := range strings.SplitSeq(words, " ") {
		last := len(lines) - 1
		fits := last >= 0 && (width == 0 || utf8.RuneCountInString(lines[last]+word) < width)
		if fits {
			lines[last] += " " + word
		} else {
			lines = append(lines, indent+word)
		}
	}
	return lines
}

// pause gives the reader time for what has been printed since the last one.
func (n *narrator) pause(ctx context.Context) {
	const (
		shortest = 400 * time.Millisecond
		perByte  = 13 * time.Millisecond
		longest  = 6 * time.Second
	)
	if n.Paced && n.unread > 0 {
		sleep.For(ctx, min(shortest+time.Duration(n.unread)*perByte, longest))
	}
	n.unread = 0
}

// waitForEnd waits until ctx ends. It polls for a closed pipe, because there is no further write that
// would fail on one.
func (n *narrator) waitForEnd(ctx context.Context) {
	const pollInterval = 250 * time.Millisecond
	for ctx.Err() == nil {
		if f, ok := n.Out.(*os.File); ok && readerClosed(f) {
			n.fail(io.ErrClosedPipe)
		}
		sleep.For(ctx, pollInterval)
	}
}

func (n *narrator) heading(text string) {
	n.line("")
	n.block("", "", 0, bold, text)
}

func (n *narrator) prose(text string) { n.block("", "", 0, plain, text) }

func (n *narrator) footnote(text string) { n.block("", "", 0, faint, text) }

// link prints a URL on a line of its own, unbroken so that it can be clicked.
func (n *narrator) link(about, url string) {
	n.line("")
	n.prose(about)
	n.line("  " + n.paint(underline, url))
}

// row prints a label in a column of the given width, and text beside it.
func (n *narrator) row(label string, width int, text string) {
	gap := strings.Repeat(" ", max(width-2-len(label), 1))
	n.block("  "+n.paint(bold, label)+gap, strings.Repeat(" ", width), width, plain, text)
}

// aside prints a faint remark under a step.
func (n *narrator) aside(text string) {
	indent := strings.Repeat(" ", gutter)
	n.block(indent, indent, gutter, faint, text)
}

// quote prints what Huddle gave an agent behind a bar. Nothing else is ever behind one.
func (n *narrator) quote(kind, text string) {
	bar := strings.Repeat(" ", gutter) + n.paint(colourOf(kind), "│") + " "
	for line := range strings.Lines(text) {
		s := plain
		if env.Kind(line) != "" || strings.HasPrefix(line, "Verdict: ") {
			s = colourOf(kind)
		}
		line = strings.TrimRight(line, "\r\n")
		if line != "" {
			n.block(bar, bar, gutter+2, s, line)
		}
	}
}
