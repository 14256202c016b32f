// Package notify runs the user's command when a ticket or message is for them, or one of their agents
// asks something or stalls.
//
// A notice is stored with its event, and deleted once the command has run. So a crash
// can repeat a notice, but not lose one.
package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"huddle/internal/hub/store"
	"huddle/internal/proc"
	"huddle/internal/sleep"
	"huddle/internal/team"
	"huddle/internal/team/eventlog"
)

const (
	timeout   = 30 * time.Second
	stopGrace = 2 * time.Second // for a command that is running when the hub stops

	// signalDelay is how long after a killed command the hub may hear that it is to stop too.
	signalDelay = 250 * time.Millisecond

	// pollEvery finds the notices that came with a backup, or that another replica has left.
	pollEvery = 5 * time.Second
)

// A Notifier runs a shell command for each notice, one at a time. The text goes
// to its standard input and environment, never into its command line.
type Notifier struct {
	command string
	store   *store.Store
	log     *slog.Logger
	wake    chan struct{}
	running chan struct{} // full while the command runs
}

// New returns a Notifier for a command, and has the store queue notices for it. It must
// be made before the hub takes calls. If the command is "", it does nothing.
func New(command string, s *store.Store, log *slog.Logger) *Notifier {
	if command != "" {
		s.QueueNotices()
	}
	return &Notifier{
		command: command,
		store:   s,
		log:     log,
		wake:    make(chan struct{}, 1),
		running: make(chan struct{}, 1),
	}
}

// Observe is told of each commit. It never blocks.
func (n *Notifier) Observe(_ string, events []team.Event) {
	if slices.ContainsFunc(events, team.Event.ForPerson) {
		sleep.Wake(n.wake)
	}
}

// Run sends the stored notices until ctx ends. The rest wait for the next hub.
func (n *Notifier) Run(ctx context.Context) {
	for n.command != "" && ctx.Err() == nil {
		sent, err := n.sendRound(ctx)
		if err != nil && ctx.Err() == nil {
			n.log.Warn("cannot read the notices for notify_command yet", "error", err)
		}
		if sent {
			continue
		}
		select {
		case <-n.wake:
		case <-time.After(pollEvery):
		case <-ctx.Done():
		}
	}
}

// sendRound sends each team's oldest notice, and reports whether there was any.
func (n *Notifier) sendRound(ctx context.Context) (sent bool, err error) {
	teams, err := n.store.TeamsWithNotices(ctx)
	if err != nil {
		return false, err
	}
	for _, name := range teams {
		e, found, err := n.store.NextNotice(ctx, name)
		if err != nil {
			return sent, err
		}
		if !found {
			continue
		}
		if err := n.Send(ctx, name, e); err != nil {
			return sent, err
		}
		n.markSent(ctx, name, e)
		sent = true
	}
	return sent, nil
}

// markSent deletes a notice. It waits out a full disk, or the command would run again and again.
func (n *Notifier) markSent(ctx context.Context, teamName string, e team.Event) {
	for n.store.DeleteNotices(context.WithoutCancel(ctx), teamName, e) != nil {
		if !sleep.For(ctx, pollEvery) {
			return
		}
	}
}

// Send runs the command for an event, unless that has been forgotten. A failure of the
// command is only logged. The error is ctx's, if that ended before the command had run
// through; the notice is then still due.
func (n *Notifier) Send(ctx context.Context, teamName string, e team.Event) error {
	if e.Forgotten {
		return nil
	}
	select {
	case n.running <- struct{}{}:
		defer func() { <-n.running }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	run, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, kill) })()

	err := Notice{Text: e.Author() + " " + eventlog.Describe(e), Team: teamName, Ticket: e.ID}.Run(run, n.command)
	if err == nil {
		return nil
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() < 0 {
		sleep.For(ctx, signalDelay) // a service manager signals the command and the hub together
	}
	if ctx.Err() == nil {
		n.log.Warn("notify_command failed", "error", err)
	}
	return ctx.Err()
}

// A Notice is what the user's command is given.
type Notice struct{ Text, Team, Ticket string }

// Run runs the user's command for the notice, within its time limit. An error quotes the command's output.
func (n Notice) Run(ctx context.Context, command string) error {
	const quotedBytes = 500
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := proc.Shell(ctx, command)
	cmd.Stdin = strings.NewReader(n.Text + "\n")
	cmd.Env = append(os.Environ(), "HUDDLE_TEXT="+n.Text, "HUDDLE_TEAM="+n.Team, "HUDDLE_TICKET="+n.Ticket)
	cmd.WaitDelay = time.Second
	out, err := cmd.CombinedOutput()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // it succeeded, and left a child that holds its output
		return nil
	}
	return fmt.Errorf("notify_command: %w: %q", err, out[:min(len(out), quotedBytes)])
}
