// Package notify runs the user's command when a ticket or message is for them.
package notify

import (
	"context"
	"log/slog"
	"os"
	"strings"
	"time"

	"huddle/internal/proc"
	"huddle/internal/team"
)

const (
	timeout   = 30 * time.Second
	maxQueued = 1_000
)

// A Notifier runs a shell command for each notice, one at a time. The text goes
// to its standard input and environment, never into its command line.
type Notifier struct {
	command string
	log     *slog.Logger
	queue   chan notice
}

type notice struct {
	team  string
	event team.Event
}

// New returns a Notifier for a command. If that is "", it does nothing.
func New(command string, log *slog.Logger) *Notifier {
	return &Notifier{command, log, make(chan notice, maxQueued)}
}

// Observe queues a notice for each event that is for the person. It never blocks.
func (n *Notifier) Observe(teamName string, events []team.Event) {
	for i := range events {
		if n.command != "" && events[i].ForPerson() {
			n.Tell(teamName, events[i])
		}
	}
}

// Tell queues a notice of an event. It too never blocks.
func (n *Notifier) Tell(teamName string, e team.Event) {
	select {
	case n.queue <- notice{teamName, e}:
	default:
		n.log.Warn("notify_command is too slow; skipping a notice", "team", teamName)
	}
}

// Run sends notices until ctx ends.
func (n *Notifier) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case next := <-n.queue:
			n.send(ctx, next)
		}
	}
}

func (n *Notifier) send(ctx context.Context, next notice) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	e := next.event
	text := e.Author() + " " + e.Describe()
	cmd := proc.Shell(ctx, n.command)
	cmd.Stdin = strings.NewReader(text + "\n")
	cmd.Env = append(os.Environ(), "HUDDLE_TEXT="+text, "HUDDLE_TEAM="+next.team, "HUDDLE_TICKET="+e.ID)
	cmd.WaitDelay = time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		n.log.Warn("notify_command failed", "error", err, "output", string(out[:min(len(out), 500)]))
	}
}
