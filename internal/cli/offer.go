package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"huddle/internal/cli/caller"
	"huddle/internal/fault"
	"huddle/internal/server/api"
	"huddle/internal/station"
	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/team"
)

func (a *app) offerCommand() *cobra.Command {
	var r api.OfferRequest
	c := a.addTeamFlag(a.addJSONFlag(&cobra.Command{
		Use:   "offer [AGENT] --as NAME",
		Short: "Let other agents ask a conversation that you have open",
		Long: "Make a peer of an open conversation of " + clients.Titles(client.Capabilities.Wakes) +
			", until it ends or is withdrawn.\n" +
			"Each prompt starts a turn in it, with the permissions that it has, and its answer goes back.\n" +
			"huddle status names the agents. In a conversation's own shell, leave AGENT out.",
		Example: "  huddle offer claude-2 --as architect\n  huddle ask architect \"Why did we drop the cache?\"",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s session, args []string) (err error) {
			if r.By, err = caller.At(".").Shell(ctx, s.hub); err != nil {
				return err
			}
			r.Team = s.team
			if len(args) > 0 {
				r.Agent = team.Name(args[0])
			} else if r.By.Person {
				return fault.New(fault.Invalid, "name the agent to offer: huddle status lists them")
			}
			o, err := api.Offer.Do(ctx, s.hub, r)
			if err != nil {
				return err
			}
			return a.reportOffer(o,
				"%s is now the peer %s, until its conversation ends or you run huddle withdraw %[2]s.")
		}),
	}))
	c.Flags().StringVar(&r.Peer, "as", "", "the peer's `name`")
	_ = c.MarkFlagRequired("as") // it has just been defined
	c.ValidArgsFunction = a.complete(agentNames)
	return c
}

func (a *app) withdrawCommand() *cobra.Command {
	return a.addTeamFlag(a.addJSONFlag(&cobra.Command{
		Use:   "withdraw NAME",
		Short: "End the offer of a conversation",
		Long: "End the offer of a conversation, named as a peer or as an agent. " +
			"Its unfinished tasks fail.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completePeer,
		RunE: a.withTeam(func(ctx context.Context, s session, args []string) error {
			by, err := caller.At(".").Shell(ctx, s.hub)
			if err != nil {
				return err
			}
			o, err := api.Withdraw.Do(ctx, s.hub, api.OfferRequest{By: by, Team: s.team, Peer: args[0]})
			if err != nil {
				return err
			}
			return a.reportOffer(o, "%s is no longer the peer %s.")
		}),
	}))
}

// reportOffer prints an offer, by a format that takes its agent and its peer.
func (a *app) reportOffer(o station.Offer, format string) error {
	return report(a, struct {
		Agent team.Name `json:"agent"`
		Peer  string    `json:"peer"`
	}{o.Agent.Name, o.Peer}, fmt.Sprintf(format, o.Agent.Name, o.Peer))
}
