package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/bridge"
	"huddle/internal/config"
)

// A taskReply is a task with its peer's reply, as --json prints it.
type taskReply struct {
	bridge.Task
	Prompt []bridge.Part `json:"prompt,omitempty"`
	Reply  string        `json:"reply"`
	Parts  []bridge.Part `json:"parts,omitempty"` // of the reply, other than text
}

func (a *app) askCommand() *cobra.Command {
	var r bridge.Request
	c := a.addTeamFlag(a.addJSONFlag(&cobra.Command{
		Use:   "ask PEER [PROMPT...]",
		Short: "Ask another agent, and print its reply",
		Long: "Ask another agent, which works in this folder, and print its reply alone on standard output.\n" +
			"With no prompt, or in place of a -, standard input is read. On a terminal you are asked for\n" +
			"each permission that the peer wants; otherwise it is denied. Ctrl-C cancels the task.",
		Example: "  huddle ask codex \"Why does TestCart fail?\"\n" +
			"  git diff | huddle ask claude \"Name this change:\" -\n" +
			"  huddle ask codex --context cart \"And how would you mend it?\"",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completePeer,
		RunE: a.withTeam(func(ctx context.Context, s session, args []string) error {
			text, err := a.promptOf(args[1:])
			if err != nil {
				return err
			}
			if r.Dir, err = os.Getwd(); err != nil {
				return err
			}
			r.Peer = args[0]
			r.Prompt = []bridge.Part{{Text: text}}
			r.Permits = a.interactive()
			return a.ask(ctx, s, r)
		}),
	}))
	c.Flags().StringVar(&r.Context, "context", "",
		"continue the conversation with this `id`, or start one under a name of your own")
	c.Flags().StringVar((*string)(&r.Format), "format", "", "ask for a reply in this `shape`: full, summary or verdict")
	c.Flags().StringVar(&r.Model, "model", "", "the `model` for the peer to use")
	c.Flags().BoolVar(&r.ReadOnly, "read-only", false, "let the peer change nothing")
	c.Flags().StringArrayVar(&r.Allow, "allow", nil, "a `tool`, by the peer's name for it, that it may use unasked")
	c.Flags().StringArrayVar(&r.Deny, "deny", nil, "a `tool` that the peer may not use")
	return c
}

// promptOf returns the words, with standard input in place of a "-" or of none.
func (a *app) promptOf(words []string) (string, error) {
	if len(words) == 0 && !a.interactive() {
		words = []string{standardStream}
	}
	i := slices.Index(words, standardStream)
	if i < 0 {
		return strings.Join(words, " "), nil
	}
	// One byte over the limit is read, so that the request's own check refuses it.
	data, err := io.ReadAll(io.LimitReader(config.Text(a.in), bridge.MaxPrompt+1))
	pieces := []string{strings.Join(words[:i], " "), string(data), strings.Join(words[i+1:], " ")}
	return strings.Join(slices.DeleteFunc(pieces, func(s string) bool { return s == "" }), "\n\n"), err
}

func (a *app) ask(ctx context.Context, s session, r bridge.Request) error {
	ctx, stop := untilSignalled(ctx)
	defer stop()
	defer context.AfterFunc(ctx, stop)() // a second Ctrl-C does not wait for the peer
	by := s.caller()
	var err error
	if r.Task, err = bridge.Question(ctx, s.hub, by, r); err != nil {
		return err
	}
	out := a.newReplyPrinter()
	input := bufio.NewReader(a.in)
	task, err := bridge.Ask(ctx, s.hub, by, r, func(e bridge.Event) error {
		if e.Status != nil && e.Status.Permission != nil {
			out.endLine()
			return a.askPermission(ctx, s, *e.Status, input)
		}
		return out.handle(e)
	})
	if task.ID == "" {
		return err
	}
	printErr := out.finish(task)
	interrupted := task.State == bridge.Canceled && ctx.Err() != nil
	if err == nil || interrupted {
		err = cmp.Or(printErr, task.Err())
	}
	return err
}

// askPermission shows a peer's permission request on the terminal, and sends back the answer.
func (a *app) askPermission(ctx context.Context, s session, t bridge.Task, input *bufio.Reader) error {
	act, details := t.Permission.Describe()
	fmt.Fprintf(a.err, "%s asks to: %s\n", t.Peer, escape(act))
	for _, detail := range details {
		fmt.Fprintln(a.err, " ", escape(detail))
	}
	allowed := make(chan bool, 1)
	// A read cannot be interrupted, so this goroutine may last until the process ends.
	go func() { allowed <- a.askYesNo("Allow it once?", input) }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case allow := <-allowed:
		return bridge.Answer(ctx, s.hub, s.caller(), t, allow)
	}
}
