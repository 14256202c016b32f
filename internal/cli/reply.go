package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"huddle/internal/bridge"
	"huddle/internal/shorten"
)

// A replyPrinter writes a reply to standard output as it arrives, byte for byte,
// or else gathers it for --json. All else goes to standard error.
type replyPrinter struct {
	app      *app
	watched  bool // both outputs are a terminal, where a line must be ended before another
	midLine  bool
	text     strings.Builder
	gathered answer
}

func (a *app) newReplyPrinter() *replyPrinter {
	return &replyPrinter{app: a, watched: isTerminal(a.out) && isTerminal(a.err)}
}

func (p *replyPrinter) hear(e bridge.Event) error {
	switch u := e.Update; {
	case u == nil:
	case u.Reply != nil && p.app.json:
		if p.text.WriteString(u.Reply.Text); u.Reply.Text == "" {
			p.gathered.Parts = append(p.gathered.Parts, *u.Reply)
		}
	case u.Reply != nil:
		return p.print(*u.Reply)
	case u.Tool != nil && u.Tool.Title != "" && u.Tool.Status == bridge.ToolRunning && p.watched:
		p.endLine()
		fmt.Fprintln(p.app.err, shorten.Chars("· "+inert(u.Tool.Title), max(p.app.width(), 20)))
	}
	return nil
}

func (p *replyPrinter) print(part bridge.Part) error {
	text := part.Text
	switch {
	case len(part.Bytes) > 0 && p.watched:
		p.endLine()
		fmt.Fprintf(p.app.err, "(%s, %s: not shown on a terminal)\n", inert(cmp.Or(part.Name, "a file")), count(len(part.Bytes), "byte"))
	case len(part.Bytes) > 0:
		text = string(part.Bytes)
	case part.URL != "" || len(part.Data) > 0:
		if text = part.URL + string(part.Data) + "\n"; p.midLine {
			text = "\n" + text
		}
	}
	if text != "" {
		p.midLine = !strings.HasSuffix(text, "\n")
	}
	_, err := io.WriteString(p.app.out, text)
	return err
}

func (p *replyPrinter) endLine() {
	if p.midLine && p.watched {
		fmt.Fprintln(p.app.err)
		p.midLine = false
	}
}

// finish says what the task cost, and how to go on from it.
func (p *replyPrinter) finish(t bridge.Task) error {
	if p.app.json {
		p.gathered.Task, p.gathered.Reply = t, p.text.String()
		return printJSON(p.app.out, p.gathered)
	}
	if p.midLine {
		fmt.Fprintln(p.app.err)
	}
	next := "continue"
	if t.Asks() {
		next = "answer its question"
	}
	fmt.Fprintf(p.app.err, "%s: %s; %s with --context %s\n", t.ID, usageText(t.Usage), next, inert(t.Context))
	return nil
}

func usageText(u bridge.Usage) string {
	tokens := "tokens unknown"
	if u.InputTokens != nil || u.OutputTokens != nil {
		tokens = figure("%d", u.InputTokens) + " tokens in, " + figure("%d", u.OutputTokens) + " out"
	}
	return tokens + ", cost " + figure(dollars, u.CostUSD)
}
