package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"huddle/internal/bridge"
	"huddle/internal/shorten"
	"huddle/internal/team"
)

func (a *app) tasksCommand() *cobra.Command {
	q := bridge.Query{Totals: true}
	c := a.addJSONFlag(&cobra.Command{
		Use:   "tasks",
		Short: "List what peers have been asked, and total its cost",
		Long: "List the latest tasks of every team. The totals are of all that the flags select, listed or not,\n" +
			"and are what the peers reported: a figure that one did not report is unknown, not zero.",
		Args: cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s session, _ []string) error {
			page, err := s.hub.Tasks(ctx, s.caller(), q)
			if err != nil {
				return err
			}
			return report(a, page, a.taskTable(page, time.Now()))
		}),
	})
	c.Flags().StringVar(&q.Team, "team", "", "only the tasks that the team with this `name` asked for")
	c.Flags().StringVar(&q.Peer, "peer", "", "only those of the peer with this `name`")
	c.Flags().StringVar(&q.Context, "context", "", "only those of the context with this `id`")
	c.Flags().StringVar((*string)(&q.State), "state", "", "only those in this `state`, such as working or failed")
	c.Flags().IntVar(&q.Limit, "limit", 20, "list this `many`")
	c.Flags().StringVar(&q.Cursor, "cursor", "", "go on from the \"next\" `value` of an earlier list's JSON")
	c.AddCommand(a.showTaskCommand(), &cobra.Command{
		Use:   "cancel ID",
		Short: "Cancel a task; exit 3 if it has already ended",
		Args:  cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s session, args []string) error {
			t, err := s.hub.Cancel(ctx, s.caller(), args[0])
			if err != nil {
				return err
			}
			return report(a, t, "Canceled "+t.ID+".")
		}),
	})
	return c
}

func (a *app) showTaskCommand() *cobra.Command {
	var follow bool
	c := &cobra.Command{
		Use:   "show ID",
		Short: "Print a task's reply, and on standard error its state and cost",
		Args:  cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s session, args []string) error {
			t, _, err := s.hub.Task(ctx, s.caller(), args[0])
			if err != nil {
				return err
			}
			if !a.json {
				fmt.Fprintf(a.err, "%s was asked: %s\n", t.Peer, escape(t.Title))
			}
			out := a.newReplyPrinter()
			err = s.hub.Events(ctx, s.caller(), t.ID, 0, follow, func(e bridge.Event) error {
				out.gathered.Prompt = append(out.gathered.Prompt, e.Prompt...)
				if e.Status != nil {
					t = *e.Status
				}
				return out.handle(e)
			})
			if err != nil {
				return err
			}
			err = out.finish(t)
			if !a.json {
				fmt.Fprintf(a.err, "It is %s.\n", stateText(t))
			}
			return err
		}),
	}
	c.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the task ends")
	return c
}

func stateText(t bridge.Task) string {
	if t.Cause == "" {
		return string(t.State)
	}
	return string(t.State) + ": " + escape(t.Cause)
}

func (a *app) taskTable(page bridge.Page, now time.Time) string {
	if page.Total == 0 {
		return "There are no tasks."
	}
	t := table{{"TASK", "PEER", "STATE", "AGE", "TOKENS IN", "OUT", "COST", "PROMPT"}}
	for _, k := range page.Tasks {
		u := k.Usage
		t = append(t, []string{
			k.ID,
			k.Peer,
			string(k.State),
			team.Ago(now, k.Created),
			formatOptional("%d", u.InputTokens),
			formatOptional("%d", u.OutputTokens),
			formatOptional(dollars, u.CostUSD),
			k.Title,
		})
	}
	// Only the prompt is cut to fit a narrow terminal, because an id that was cut is of no use.
	if width := a.width(); width > 0 {
		const (
			others = 80 // about the width of the other columns
			least  = 16
		)
		for _, row := range t[1:] {
			row[len(row)-1] = shorten.Chars(row[len(row)-1], max(width-others, least))
		}
	}
	sum := page.Totals
	text := fmt.Sprintf("%s\n\nTotal of %s: %s.", t.text(0), count(page.Total, "task"), usageText(sum.Usage))
	if n := sum.UnknownTokens; n > 0 && n < page.Total {
		text += " That leaves out the tokens of " + count(n, "task") + ", which are unknown."
	}
	if n := sum.UnknownCost; n > 0 && n < page.Total {
		text += " That leaves out the cost of " + count(n, "task") + ", which is unknown."
	}
	return text
}
