package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/bridge"
	"huddle/internal/bridge/notifier"
	"huddle/internal/cli/caller"
	"huddle/internal/config"
	"huddle/internal/server/api"
	"huddle/internal/team"
)

// A taskReply is a task with its peer's reply, as --json prints it.
type taskReply struct {
	bridge.Task
	Prompt []bridge.Part `json:"prompt,omitempty"`
	Reply  string        `json:"reply"`
	Parts  []bridge.Part `json:"parts,omitempty"` // of the reply, other than text
}

func (a *app) askCommand() *cobra.Command {
	var (
		r          bridge.Request
		background bool
	)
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
			if background {
				return a.askInBackground(ctx, s, r)
			}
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
	c.Flags().BoolVar(&background, "background", false, "print the task's id and do not wait; permissions are denied")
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
	asker := bridge.Asker{Service: s.hub, By: by, Decide: a.newPermissionPrompt().decide}
	task, err := bridge.Ask(ctx, s.hub, by, r, func(e bridge.Event) error {
		if e.Status == nil {
			return out.handle(e)
		}
		if e.Status.Permission != nil {
			out.endLine()
		}
		asker.Update(ctx, *e.Status)
		return nil
	})
	asker.Stop()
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

// askInBackground starts a task and prints its id. An agent that asks is sent the outcome as an alert.
func (a *app) askInBackground(ctx context.Context, s session, r bridge.Request) (err error) {
	by := s.caller()
	if r.Task, err = bridge.Question(ctx, s.hub, by, r); err != nil {
		return err
	}
	if caller.InAgentShell() {
		reply, err := s.call(ctx, team.Call{})
		if err != nil {
			return err
		}
		by.Agent = string(reply.Agent)
	}
	task, err := s.hub.Submit(ctx, by, r)
	if err != nil {
		return err
	}
	next := "huddle tasks show " + task.ID + " --follow prints the reply"
	if by.Agent != "" {
		pending := notifier.Pending{By: by, Task: task.ID}
		if err := (api.RemoteNotifier{Conn: s.hub}).Register(ctx, pending); err != nil {
			return err
		}
		next = "the reply will come as an alert"
	}
	if !a.json {
		fmt.Fprintf(a.err, "%s is at work in context %s; %s.\n", task.Peer, escape(task.Context), next)
	}
	return report(a, task, task.ID)
}
