package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"huddle/internal/rpc"
	"huddle/internal/team"
)

func (a *app) ticketsCommand() *cobra.Command {
	c := a.listTicketsCommand(&cobra.Command{Use: "tickets", Short: "List, open, take, close and reopen tickets"})
	c = a.addTeamFlag(a.addJSONFlag(c))
	c.AddCommand(
		a.listTicketsCommand(&cobra.Command{Use: "list", Short: "List tickets, as huddle tickets does"}),
		a.openTicketCommand(),
		a.ticketCommand(team.TakeTicket, "Took", &cobra.Command{
			Use:   "take ID",
			Short: "Take a ticket; exit 3 if someone else has",
			Args:  cobra.ExactArgs(1),
		}),
		a.ticketCommand(team.CloseTicket, "Closed", &cobra.Command{
			Use:   "close ID [OUTCOME...]",
			Short: "Close a ticket; its opener is told the outcome",
			Args:  cobra.MinimumNArgs(1),
		}),
		a.ticketCommand(team.ReopenTicket, "Reopened", &cobra.Command{
			Use:   "reopen ID",
			Short: "Open a closed ticket again; its opener is told to disregard the outcome",
			Args:  cobra.ExactArgs(1),
		}),
	)
	return c
}

// listTicketsCommand makes c a command that lists tickets, and returns it.
func (a *app) listTicketsCommand(c *cobra.Command) *cobra.Command {
	all := c.Flags().Bool("all", false, "list closed tickets too")
	c.Args = cobra.NoArgs
	c.RunE = a.withTeam(func(ctx context.Context, s session, _ []string) error {
		tickets, err := rpc.Tickets.DoFor(ctx, s.hub, s.team, rpc.TicketsQuery{All: *all})
		if err != nil {
			return err
		}
		text := "No ticket is open."
		if len(tickets) > 0 {
			text = a.ticketTable(tickets, time.Now())
		}
		return report(a, struct {
			Tickets []team.Ticket `json:"tickets"`
		}{tickets}, text)
	})
	return c
}

func (a *app) openTicketCommand() *cobra.Command {
	request := team.TicketRequest{Action: team.OpenTicket}
	c := &cobra.Command{
		Use:   "open [TEXT...]",
		Short: "Open a ticket",
		RunE: a.withTeam(func(ctx context.Context, s session, args []string) (err error) {
			if request.Text, err = a.textOf(args); err != nil {
				return err
			}
			reply, err := s.call(ctx, team.Call{Ticket: &request})
			if err != nil {
				return err
			}
			return a.reportReply(reply, "Opened "+reply.ID+" for "+nameList(reply.To)+".")
		}),
	}
	c.Flags().StringVar((*string)(&request.To), "to", "", "an agent, a role or all (default: whoever is best placed)")
	c.Flags().BoolVar(&request.Urgent, "urgent", false, "put it first, and wake an idle agent for it")
	return c
}

// ticketCommand makes c a command that acts on one ticket, and returns it. done is the verb that
// reports success.
func (a *app) ticketCommand(action team.TicketAction, done string, c *cobra.Command) *cobra.Command {
	c.RunE = a.withTeam(func(ctx context.Context, s session, args []string) error {
		request := &team.TicketRequest{Action: action, ID: args[0], Text: strings.Join(args[1:], " ")}
		reply, err := s.call(ctx, team.Call{Ticket: request})
		if err != nil {
			return err
		}
		return a.reportReply(reply, done+" "+reply.ID+".")
	})
	if action == team.ReopenTicket { // the status lists no closed ticket to complete
		return c
	}
	c.ValidArgsFunction = a.complete(func(s team.Status) (ids []string) {
		for _, k := range s.Tickets {
			ids = append(ids, k.ID)
		}
		return ids
	})
	return c
}

func (a *app) ticketTable(tickets []team.Ticket, now time.Time) string {
	t := table{{"TICKET", "STATUS", "AGE", "FROM", "WITH", "TEXT", "OUTCOME"}}
	for _, k := range tickets {
		status := k.Status
		if k.Urgent && k.Closer == "" {
			status += ", urgent"
		}
		with := string(cmp.Or(k.Closer, k.Taker, k.To))
		t = append(t, []string{k.ID, status, team.Ago(now, k.Opened), string(k.Opener), with, k.Text, k.Outcome})
	}
	return t.text(a.width())
}
