package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"huddle/internal/bridge"
	"huddle/internal/cli/caller"
	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/fault"
	"huddle/internal/playbook"
	"huddle/internal/playbook/connect"
	"huddle/internal/playbook/rules"
)

func (p *playbookCLI) runCommand() *cobra.Command {
	var once bool
	c := p.command("run [AGENT]", "Start each agent when it has work, and move products on", cobra.MaximumNArgs(1),
		func(ctx context.Context, pb *playbook.Playbook, args []string) error {
			if err := p.acceptBeforeRun(ctx, pb); err != nil {
				return err
			}
			ctx, stop := untilSignalled(ctx)
			defer stop()
			defer context.AfterFunc(ctx, stop)() // a second Ctrl-C does not wait for the agent
			run := pb.Run
			switch {
			case len(args) > 0:
				once = true
				run = func(ctx context.Context, report func(playbook.Event)) error {
					defer p.notifyAfterChange(ctx, pb)
					return pb.RunAgentNow(ctx, args[0], p.product, report)
				}
			case p.product != "":
				return fault.New(fault.Invalid, "--product needs an agent's name")
			case once:
				run = pb.RunOnce
			}
			for _, note := range pb.Notes(ctx) {
				fmt.Fprintln(p.err, escape(note))
			}
			failed := false
			err := run(ctx, func(e playbook.Event) {
				failed = failed || isFailure(e)
				_ = reportLines(p, e, nil, eventLines(e)...) // a closed output is no reason to abandon a run
			})
			if err == nil && once && failed {
				return exitError(exitFailed)
			}
			return err
		})
	c.Flags().BoolVar(&once, "once", false, "run what is due and exit, as from cron or CI; exit 1 if a run fails")
	c.Long = c.Short + ".\nGiven an agent, run only that one, now and once, whatever its schedule says."
	return p.addProductFlag(c)
}

// isFailure reports whether an event is a run or a remote handoff that has failed.
func isFailure(e playbook.Event) bool {
	runFailed := e.Run != nil && (e.Run.Outcome == rules.Errored || e.Run.Outcome == rules.TimedOut)
	handoffFailed := e.Handoff != nil && e.Handoff.Status == rules.Failed
	return runFailed || handoffFailed
}

// acceptBeforeRun asks a person at a terminal to accept the terms that would keep the run from starting.
func (p *playbookCLI) acceptBeforeRun(ctx context.Context, pb *playbook.Playbook) error {
	if !p.interactive() || caller.InAgentShell() {
		return nil
	}
	permissions, _ := pb.Permissions(ctx) // the run reports an error
	if len(permissions.Pending) == 0 {
		return nil
	}
	problems, err := p.problems(ctx, pb)
	if err != nil {
		return err
	}
	if err := p.confirmPermissions(permissions, problems); err != nil {
		return err
	}
	return pb.Accept(ctx, permissions.Digest)
}

// eventLines returns an event's text, which for gates that are shut has several lines.
func eventLines(e playbook.Event) []string {
	if e.Advance == nil {
		return []string{eventText(e)}
	}
	return strings.Split(eventText(e), "\n")
}

func eventText(e playbook.Event) string {
	lead := strings.TrimSpace(e.Time.Format(time.DateTime) + " " + e.Agent)
	r := e.Run
	switch {
	case e.Handoff != nil:
		return fmt.Sprintf("%s %s is %s: %s", lead, e.Handoff.ID, e.Handoff.Status, e.Handoff.Note)
	case e.Advance != nil:
		return lead + " " + e.Advance.String()
	case e.Wait != nil:
		return fmt.Sprintf("%s %s waits: %s", e.Time.Format(time.DateTime), cmp.Or(e.Product, "work"), e.Skipped)
	case r == nil:
		return lead + " skipped: " + e.Skipped
	case r.Outcome == rules.Running:
		return fmt.Sprintf("%s started (%s): %s", lead, e.Trigger, strings.TrimSpace(string(r.Reason)+" "+r.Product))
	default:
		return fmt.Sprintf("%s %s, tokens %s, cost %s: %s",
			lead, r.Outcome, formatOptional("%d", r.Tokens), formatOptional(dollars, r.CostUSD), r.Note)
	}
}

// viaBridge calls f with the hub, which is started only now that a peer is needed.
func viaBridge[T any](ctx context.Context, a *app, f func(connect.Bridge) (T, error)) (result T, err error) {
	cmd := new(cobra.Command)
	cmd.SetContext(ctx)
	err = a.withTeam(func(_ context.Context, s session, _ []string) (err error) {
		result, err = f(connect.Bridge{Service: s.hub, By: s.caller()})
		return err
	})(cmd, nil)
	return result, err
}

// playbookOptions returns the options of a caller that is not the person, and that
// goes by these names or those in its environment.
func (a *app) playbookOptions(home config.Home, names ...string) playbook.Options {
	return playbook.Options{
		Home: home,
		Names: append(names,
			os.Getenv(bridge.AsVariable), os.Getenv(bridge.AgentVariable), os.Getenv(caller.RoleVariable)),
		RunAgent: func(ctx context.Context, job playbook.Job) (playbook.Reply, error) {
			reached := false
			reply, err := viaBridge(ctx, a, func(b connect.Bridge) (playbook.Reply, error) {
				reached = true
				return b.RunAgent(ctx, job)
			})
			if !reached { // there is no hub, so nothing was asked
				reply.Tokens = new(int64(0))
			}
			return reply, err
		},
		StopAgent: func(ctx context.Context, dir string) error {
			_, err := viaBridge(ctx, a, func(b connect.Bridge) (struct{}, error) {
				return struct{}{}, b.StopAgent(ctx, dir)
			})
			return err
		},
		AskVerdict: func(ctx context.Context, review playbook.Review) (playbook.Verdict, error) {
			return viaBridge(ctx, a, func(b connect.Bridge) (playbook.Verdict, error) {
				return b.AskVerdict(ctx, review)
			})
		},
		Send: func(ctx context.Context, peer string, h rules.Handoff) (string, error) {
			return viaBridge(ctx, a, func(b connect.Bridge) (string, error) { return b.Send(ctx, peer, h) })
		},
		Notify: a.playbookNotifier(home),
		Alert: func(ctx context.Context, n playbook.Notice) {
			running := instance.Client(home)
			defer running.Close()
			connect.Alerter(running, home)(ctx, n)
		},
	}
}
