package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"huddle/internal/cli/caller"
	"huddle/internal/config"
	"huddle/internal/daemon"
	"huddle/internal/fault"
	"huddle/internal/proc"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/server/web"
	"huddle/internal/station/enrol"
)

// A signIn is what the ui command prints.
type signIn struct {
	URL       string    `json:"url"`
	Team      string    `json:"team"`
	Expires   time.Time `json:"expires"`
	WatchOnly bool      `json:"watch_only"`
}

func (a *app) uiCommand() *cobra.Command {
	var noOpen, remote bool
	c := a.addTeamFlag(a.addJSONFlag(&cobra.Command{
		Use:   "ui",
		Short: "Open the live dashboard in a browser",
		Long: "Print a link to the dashboard, and open it. The link signs one browser in, once, within 5 minutes.\n" +
			"A link that is made in an agent's shell can only watch.",
		Args: cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s session, _ []string) error {
			link, err := a.signIn(ctx, s, remote)
			if err != nil {
				return err
			}
			headline := fmt.Sprintf("Team %s's dashboard. This link works once, within %.0f minutes:",
				s.team, web.LinkLife.Minutes())
			lines := []string{headline, "", link.URL}
			if link.WatchOnly {
				lines = append(lines, "",
					"It can only watch, because this is an agent's shell. "+
						"To answer from the page, run huddle ui in your own terminal.")
			}
			if err := report(a, link, strings.Join(lines, "\n")); err != nil || noOpen || a.json {
				return err
			}
			if err := proc.Browse(link.URL); err != nil {
				fmt.Fprintf(a.err, "Open it yourself: no browser was started (%v).\n", err)
			}
			return nil
		}),
	}))
	c.Flags().BoolVar(&noOpen, "no-open", false, "only print the link, as --json does")
	c.Flags().BoolVar(&remote, "remote", false, "link to the public URL of the team's hub, for another device")
	return c
}

func (a *app) signIn(ctx context.Context, s session, remote bool) (signIn, error) {
	home, err := a.home()
	if err != nil {
		return signIn{}, err
	}
	var base, joined string
	if remote {
		base, joined, err = remoteURL(ctx, home, s)
	} else if base, err = api.DashboardURL.Do(ctx, s.hub, rpc.None{}); err == nil {
		err = showPlaybooks(ctx, home, s.team)
	}
	if err != nil {
		return signIn{}, err
	}
	// An agent may not approve the person's gates, so its link must not let a page do that.
	request := web.LinkRequest{Team: s.team, WatchOnly: caller.InAgentShell()}
	link, err := api.DashboardLink.DoFor(ctx, s.hub, joined, request)
	return signIn{URL: base + link.Path, Team: s.team, Expires: link.Expires, WatchOnly: request.WatchOnly}, err
}

// remoteURL returns where other machines find a team's hub, and the team if it is a
// joined one.
func remoteURL(ctx context.Context, home config.Home, s session) (url, joined string, _ error) {
	bindings, _ := enrol.List{Home: home}.Bindings() // it gives those that it could read
	if i := slices.IndexFunc(bindings, func(b enrol.Binding) bool { return b.Handle == s.team }); i >= 0 {
		return strings.TrimRight(bindings[i].URL, "/"), s.team, nil
	}
	info, err := api.GetInfo.Do(ctx, s.hub, rpc.None{})
	if err == nil && (!info.Exposed || info.URL == "") {
		err = fault.New(fault.Invalid, "team %s is on this machine's hub, which has no public URL: leave out --remote",
			s.team)
	}
	return info.URL, "", err
}

// showPlaybooks tells the dashboard where to look for playbooks: here, and in the other
// enrolled repositories, whose teams the page can switch to.
func showPlaybooks(ctx context.Context, home config.Home, teamName string) error {
	repositories, _ := enrol.List{Home: home}.Repositories() // it gives those that it could read
	for _, r := range repositories {
		dir := filepath.Dir(r.CommonDir)
		if name, err := caller.At(dir).Team(ctx, home, ""); err == nil {
			if err := daemon.ShowPlaybook(home, name, dir); err != nil {
				return err
			}
		}
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	return daemon.ShowPlaybook(home, teamName, here)
}
