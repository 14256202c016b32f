package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/bridge"
)

func (a *app) peersCommand() *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "peers",
		Short: "List the agents that can be asked",
		Long: "List the agents that can be asked: those on the hub's PATH, those in config.toml, and those that\n" +
			"the team's other members offer.",
		Args: cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s session, _ []string) error {
			peers, err := s.hub.Peers(ctx, s.caller())
			if err != nil {
				return err
			}
			t := table{{"PEER", "KIND", "STATUS", "OFFERED TO", "DESCRIPTION"}}
			var problems strings.Builder
			for _, p := range peers {
				var status string
				switch {
				case p.Problem != "":
					status = "unavailable"
					problems.WriteString("\n" + escape(p.Name+": "+p.Problem))
				case p.Default:
					status = "default"
				}
				t = append(t, []string{
					p.Name, p.Kind, cmp.Or(status, "available"), offeredTo(p, s.team), p.Description,
				})
				for _, o := range p.Offers {
					if strings.HasPrefix(s.team, o.Team+"@") {
						problem := fmt.Sprintf(
							"%s: to offer it to the team that you have joined, "+
								"write %q in place of %s in its offer",
							p.Name, s.team, o.Team)
						problems.WriteString("\n" + escape(problem))
					}
				}
			}
			return report(a, struct {
				Peers []bridge.PeerInfo `json:"peers"`
			}{peers}, t.text(a.width())+problems.String())
		}),
	})
}

// offeredTo returns the members of a team who may call a peer.
func offeredTo(p bridge.PeerInfo, teamName string) string {
	for _, o := range p.Offers {
		if o.Team == teamName {
			return strings.Join(o.To, ", ")
		}
	}
	return ""
}
