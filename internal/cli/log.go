package cli

import (
	"bufio"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"huddle/internal/hub"
	"huddle/internal/rpc"
	"huddle/internal/team"
	"huddle/internal/team/eventlog"
)

func (a *app) logCommand() *cobra.Command {
	var q hub.LogQuery
	c := a.addTeamFlag(a.addJSONFlag(&cobra.Command{
		Use:   "log [AGENT|BRANCH]",
		Short: "Show what has happened",
		Long: fmt.Sprintf("Show the team's last %d events, oldest first, or those of one agent or branch.\n"+
			"With --json, each is one object on a line.", hub.RecentEvents),
		Args: cobra.MaximumNArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s session, args []string) error {
			q.Of = selectorIn(args)
			out := bufio.NewWriter(a.out)
			return rpc.Log.DoFor(ctx, s.hub, s.team, q, func(events []team.Event) error {
				for _, e := range events {
					if !a.json {
						at := e.At.Local().Format(time.DateTime)
						fmt.Fprintf(out, "%s  %s %s%s\n", at, e.Author(), eventlog.Describe(e),
							eventlog.DescribeAlerts(e))
					} else if err := printJSON(out, e); err != nil {
						return err
					}
				}
				return out.Flush()
			})
		}),
	}))
	c.Flags().BoolVarP(&q.Follow, "follow", "f", false, "go on printing events as they happen")
	c.Flags().BoolVar(&q.All, "all", false, "show the whole history")
	c.ValidArgsFunction = a.complete(agentsAndBranches)
	return c
}

// selectorIn returns a command's optional argument, which names an agent or a branch.
func selectorIn(args []string) team.Selector {
	if len(args) == 0 {
		return ""
	}
	return team.Selector(args[0])
}
