package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/station/enrol"
	"huddle/internal/team"
)

func (a *app) tokenCommand() *cobra.Command {
	c := a.printing(parentCommand("token", "Let members into a team, list them and revoke them", a.tokenCreateCommand(), a.tokenListCommand(), a.tokenRevokeCommand()))
	c.Long = "A token lets one member into one team of this hub. Run these commands on the hub's machine.\n" +
		"The member passes the token to huddle join, or to any MCP or A2A client as a bearer token."
	return c
}

func (a *app) tokenCreateCommand() *cobra.Command {
	var role string
	c := a.teamed(&cobra.Command{
		Use:     "create NAME",
		Short:   "Make a member's token, and print it once",
		Long:    "Make a member's token, and print it alone on standard output. Only its hash is kept.",
		Example: "  huddle token create alice --team shop --role lead",
		Args:    cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s session, args []string) error {
			home, err := a.home()
			if err != nil {
				return err
			}
			list := enrol.List{Home: home}
			if b, joined := list.Joined(s.team); joined {
				return fault.New(fault.Refused, "team %s is on the hub at %s, whose owner makes its tokens: ask for one, or name a team of this hub with --team", b.Team, b.URL)
			}
			grant, err := s.hub.CreateToken(ctx, args[0], s.team, role)
			if err != nil {
				return err
			}
			fmt.Fprint(a.err, ownersTerms(ctx, list, grant.Team))
			if !a.json {
				fmt.Fprintf(a.err, "The token of %s for team %s, which cannot be shown again:\n", grant.Name, grant.Team)
			}
			return report(a, grant, grant.Token)
		}),
	})
	c.Flags().StringVar(&role, "role", "", "`name` of the role of the member's agents; "+string(team.Lead)+" may also issue directives")
	return c
}

// ownersTerms says what a team's members get of the repositories that are enrolled in
// it here, whose user has seen no huddle join. It is "" if there are none.
func ownersTerms(ctx context.Context, list enrol.List, teamName string) string {
	var text strings.Builder
	enrolled, _ := list.Repositories() // one that cannot be read is not followed
	for _, r := range enrolled {
		if name, _ := list.Team(ctx, repo.Checkout{Root: r.CommonDir, CommonDir: r.CommonDir}); name == teamName {
			fmt.Fprintf(&text, "Your repository %s is in this team.\n", inert(strings.TrimSuffix(r.CommonDir, string(filepath.Separator)+".git")))
		}
	}
	if text.Len() == 0 {
		return ""
	}
	text.WriteString("Members can read its agents' intents, notes, messages and tickets, and the paths of its checkouts and files.\n")
	cfg, _ := config.Load(list.Home) // the hub has said what is wrong with it
	if cfg.Share != config.SharePaths {
		fmt.Fprintf(&text, "They also get the contents of its changed files, committed or not, unless those are ignored or look like secrets.\n"+
			"To share no code, put share = \"paths\" in %s before you hand the token over.\n", inert(list.Home.Settings()))
	}
	if cfg.SharePrompts {
		text.WriteString("They also get your prompts, since config.toml has share_prompts = true.\n")
	}
	return text.String() + "\n"
}

func (a *app) tokenListCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "list",
		Short: "List the members",
		Args:  cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s session, _ []string) error {
			members, err := s.hub.Tokens(ctx, a.teamFlag)
			if err != nil {
				return err
			}
			if len(members) == 0 {
				return report(a, members, "The hub on this machine has no members: add one with huddle token create NAME.")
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
			revoked, err := s.hub.RevokeToken(ctx, args[0], a.teamFlag)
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
