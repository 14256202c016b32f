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
	app        *app
	onTerminal bool // both outputs are a terminal, so one's line must end before the other writes
	midLine    bool
	text       strings.Builder
	gathered   taskReply
}

func (a *app) newReplyPrinter() *replyPrinter {
	return &replyPrinter{app: a, onTerminal: isTerminal(a.out) && isTerminal(a.err)}
}

func (p *replyPrinter) handle(e bridge.Event) error {
	u := e.Update
	switch {
	case u == nil:
	case u.Reply != nil && p.app.json:
		p.text.WriteString(u.Reply.Text)
		if u.Reply.Text == "" {
			p.gathered.Parts = append(p.gathered.Parts, *u.Reply)
		}
	case u.Reply != nil:
		return p.print(*u.Reply)
	case u.Tool != nil && u.Tool.Title != "" && u.Tool.Status == bridge.ToolRunning && p.onTerminal:
		const minWidth = 20
		p.endLine()
		fmt.Fprintln(p.app.err, shorten.Chars("· "+escape(u.Tool.Title), max(p.app.width(), minWidth)))
	}
	return nil
}

func (p *replyPrinter) print(part bridge.Part) error {
	text := part.Text
	switch {
	case len(part.Bytes) > 0 && p.onTerminal:
		p.endLine()
		fmt.Fprintf(p.app.err, "(%s, %s: not shown on a terminal)\n",
			escape(cmp.Or(part.Name, "a file")), count(len(part.Bytes), "byte"))
	case len(part.Bytes) > 0:
		text = string(part.Bytes)
	case part.URL != "" || len(part.Data) > 0:
		text = part.URL + string(part.Data) + "\n"
		if p.midLine {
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
	if p.midLine && p.onTerminal {
		fmt.Fprintln(p.app.err)
		p.midLine = false
	}
}

// finish says what the task cost, and how to go on from it.
func (p *replyPrinter) finish(t bridge.Task) error {
	if p.app.json {
		p.gathered.Task = t
		p.gathered.Reply = p.text.String()
		return printJSON(p.app.out, p.gathered)
	}
	if p.midLine {
		fmt.Fprintln(p.app.err)
	}
	next := "continue"
	if t.Asks() {
		next = "answer its question"
	}
	fmt.Fprintf(p.app.err, "%s: %s; %s with --context %s\n", t.ID, usageText(t.Usage), next, escape(t.Context))
	return nil
}

func usageText(u bridge.Usage) string {
	tokens := "tokens unknown"
	if u.InputTokens != nil || u.OutputTokens != nil {
		tokens = formatOptional("%d", u.InputTokens) + " tokens in, " + formatOptional("%d", u.OutputTokens) + " out"
	}
	return tokens + ", cost " + formatOptional(dollars, u.CostUSD)
}
