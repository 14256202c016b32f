package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"huddle/internal/daemon/instance"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/rpc"
	"huddle/internal/shorten"
	"huddle/internal/sleep"
	"huddle/internal/team"
)

// Escape sequences for the terminal.
const (
	// enterScreen switches to the alternate screen, with no cursor and no wrapping.
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l"
	leaveScreen = "\x1b[?7h\x1b[?25h\x1b[?1049l"
	cursorHome  = "\x1b[H"
	clearLine   = "\x1b[K" // from the cursor to the end of the line
	clearBelow  = "\x1b[J" // from the cursor to the end of the screen
)

// addWatchFlag gives the status command its --watch flag.
func (a *app) addWatchFlag(c *cobra.Command) *cobra.Command {
	watch := c.Flags().BoolP("watch", "w", false,
		"keep it up to date until interrupted; in a pipe, print it again at each change")
	once := c.RunE
	c.RunE = func(cmd *cobra.Command, args []string) error {
		if !*watch {
			return once(cmd, args)
		}
		return a.withClient(instance.Client, a.watchStatus)(cmd, args)
	}
	return c
}

// watchStatus shows the status every second. It goes on while no hub is running, since an agent's next
// call starts one.
func (a *app) watchStatus(ctx context.Context, s session, args []string) error {
	ctx, stop := untilSignalled(ctx)
	defer stop()
	show := a.printChanges()
	if a.height() > 0 && !a.json {
		fmt.Fprint(a.out, enterScreen)
		defer fmt.Fprint(a.out, leaveScreen)
		show = a.repaint
	}
	for {
		status, err := rpc.Status.DoFor(ctx, s.hub, s.team, rpc.None{})
		if of := selectorIn(args); of != "" { // which may start work later
			status = filterStatus(status, of)
		}
		switch {
		case ctx.Err() != nil:
			return nil // an interrupt is how it ends
		case err != nil && fault.KindOf(err) != fault.Unavailable:
			return err
		}
		if err := show(status, err); err != nil {
			return err
		}
		sleep.For(ctx, time.Second)
	}
}

// printChanges returns a function that prints a status, or why there is none, unless
// that is what it printed last.
func (a *app) printChanges() func(hub.Status, error) error {
	var last string
	return func(status hub.Status, hubErr error) error {
		var now bytes.Buffer
		if hubErr != nil {
			now.WriteString(hubErr.Error())
		} else if err := printJSON(&now, status); err != nil {
			return err
		}
		if now.String() == last {
			return nil
		}
		last = now.String()
		if hubErr != nil {
			_, err := fmt.Fprintln(a.err, "huddle: waiting:", hubErr)
			return err
		}
		return report(a, status, a.statusText(status, time.Now())+"\n")
	}
}

func (a *app) repaint(status hub.Status, hubErr error) error {
	lines := []string{"Waiting: " + escape(fmt.Sprint(hubErr))}
	if hubErr == nil {
		lines = a.screen(status, time.Now(), a.height())
	}
	for i, line := range lines {
		lines[i] = shorten.Chars(line, max(a.width()-1, 2)) // the terminal cuts one of wide characters further
	}
	_, err := io.WriteString(a.out, cursorHome+strings.Join(lines, clearLine+"\r\n")+clearBelow)
	return err
}

// screen lays a status out in so many lines. What needs the person comes first, and
// then the agents that are at work.
func (a *app) screen(s hub.Status, now time.Time, height int) []string {
	headline, _, _ := strings.Cut(a.statusText(s, now), "\n")
	var tables []string
	if len(s.Work) > 0 {
		tables = append(tables, a.boardText(s.Work, now))
	}
	if len(s.Tickets) > 0 {
		tickets := moveToFront(s.Tickets, func(k team.Ticket) bool { return k.Urgent || k.To.IsPerson() })
		tables = append(tables, a.ticketTable(tickets, now))
	}
	if len(s.Messages) > 0 {
		t := table{{"FROM", "SENT", "MESSAGE FOR YOU"}}
		for _, m := range slices.Backward(s.Messages) {
			t = append(t, []string{string(m.From), team.Ago(now, m.At), m.Text})
		}
		tables = append(tables, t.text(a.width()))
	}
	if len(s.Conflicts) > 0 {
		tables = append(tables, a.mergeTable(s.Conflicts, nil))
	}
	if len(s.Agents) > 0 {
		agents := moveToFront(s.Agents, func(agent team.AgentStatus) bool { return agent.State == team.Busy })
		tables = append(tables, a.agentTable(agents, now))
	}
	return fit(headline, tables, height)
}

// fit puts tables under a headline. Each has a quarter of the height, or more if those
// after it leave that free, and the last has the rest.
func fit(headline string, tables []string, height int) []string {
	const minTableLines = 3 // the headings, one row, and "and N more"
	lines := []string{headline}
	for i, table := range tables {
		room := height - len(lines) - 1
		for _, later := range tables[i+1:] {
			room = max(room-strings.Count(later, "\n")-2, height/4)
		}
		part := strings.Split(table, "\n")
		room = max(room, minTableLines)
		if len(part) > room {
			part = append(part[:room-1], fmt.Sprintf("and %d more", len(part)-room+1))
		}
		lines = slices.Concat(lines, []string{""}, part)
	}
	return lines[:min(len(lines), max(height, 1))]
}

// moveToFront returns a copy of list in which the items that match come first.
func moveToFront[T any](list []T, match func(T) bool) []T {
	rest := slices.DeleteFunc(slices.Clone(list), match)
	return append(slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !match(item) }), rest...)
}
