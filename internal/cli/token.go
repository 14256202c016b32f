package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"huddle/internal/cli/setup"
	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/server/api"
	"huddle/internal/station/enrol"
	"huddle/internal/team"
)

func (a *app) tokenCommand() *cobra.Command {
	c := a.addJSONFlag(parentCommand("token", "Let members into a team, list them and revoke them",
		a.tokenCreateCommand(), a.tokenListCommand(), a.tokenRevokeCommand()))
	c.Long = "A token lets one member into one team of this hub. Run these commands on the hub's machine.\n" +
		"The member passes the token to huddle join, or to any MCP or A2A client as a bearer token."
	return c
}

func (a *app) tokenCreateCommand() *cobra.Command {
	var (
		role string
		yes  bool
	)
	c := a.addTeamFlag(&cobra.Command{
		Use:   "create NAME",
		Short: "Make a member's token, and print it once",
		Long: "Make a member's token, and print it alone on standard output. Only its hash is kept.\n" +
			"If a repository on this machine is in the team, it asks whether to share that repository's code.",
		Example: "  huddle token create alice --team shop --role lead",
		Args:    cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s session, args []string) error {
			grant, err := a.createToken(ctx, s, args[0], role, yes)
			if err != nil {
				return err
			}
			if !a.json {
				fmt.Fprintf(a.err, "The token of %s for team %s, which cannot be shown again:\n",
					grant.Name, grant.Team)
			}
			return report(a, grant, grant.Token)
		}),
	})
	c.Flags().StringVar(&role, "role", "",
		"`name` of the role of the member's agents; "+string(team.Lead)+" may also issue directives")
	c.Flags().BoolVarP(&yes, "yes", "y", false, "share the code of the team's repositories here without asking")
	return c
}

// createToken makes a member's token, having asked about the repositories in its team.
func (a *app) createToken(ctx context.Context, s session, name, role string, yes bool) (api.Grant, error) {
	home, err := a.home()
	if err != nil {
		return api.Grant{}, err
	}
	if b, joined := (enrol.List{Home: home}).Joined(s.team); joined {
		return api.Grant{}, fault.New(fault.Refused,
			"team %s is on the hub at %s, whose owner makes its tokens: "+
				"ask for one, or name a team of this hub with --team", b.Team, b.URL)
	}
	name = strings.ToLower(name)
	role = strings.ToLower(role)
	// The hub checks these too, but only after the person would have been asked.
	if err := cmp.Or(team.CheckMember(name), team.CheckName(s.team), team.CheckRole(team.Name(role))); err != nil {
		return api.Grant{}, err
	}
	audience, err := setup.AudienceOf(ctx, s.hub, s.team)
	if err != nil {
		return api.Grant{}, err
	}
	if err := a.consentForMember(ctx, home, audience, name, yes); err != nil {
		return api.Grant{}, err
	}
	return api.CreateToken.Do(ctx, s.hub, member.Identity{Name: name, Team: s.team, Role: role})
}

func (a *app) tokenListCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "list",
		Short: "List the members",
		Args:  cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s session, _ []string) error {
			members, err := api.ListTokens.Do(ctx, s.hub, member.Identity{Team: a.teamFlag})
			if err != nil {
				return err
			}
			if len(members) == 0 {
				return report(a, members,
					"The hub on this machine has no members: add one with huddle token create NAME.")
			}
			rows := table{{"MEMBER", "TEAM", "ROLE", "CREATED"}}
			for _, m := range members {
				rows = append(rows, []string{m.Name, m.Team, m.Role, team.Ago(time.Now(), m.Created) + " ago"})
			}
			return report(a, members, rows.text(a.width()))
		}),
	}
	c.Flags().StringVar(&a.teamFlag, "team", "", "only those of the team with this `name`")
	return c
}

func (a *app) tokenRevokeCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "revoke NAME",
		Short: "End a member's tokens at once",
		Long:  "End a member's tokens at once, with its open streams, agents and tasks. Its notes and tickets stay.",
		Args:  cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s session, args []string) error {
			revoked, err := api.RevokeToken.Do(ctx, s.hub, member.Identity{Name: args[0], Team: a.teamFlag})
			if err != nil {
				return err
			}
			var lines []string
			for _, m := range revoked {
				lines = append(lines, fmt.Sprintf("Revoked the token of %s for team %s.", m.Name, m.Team))
			}
			return report(a, revoked, strings.Join(lines, "\n"))
		}),
	}
	c.Flags().StringVar(&a.teamFlag, "team", "", "only its token for the team with this `name`")
	return c
}
