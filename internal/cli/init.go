package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/cli/setup"
	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
	"huddle/internal/station/install"
	"huddle/internal/team"
)

// setupHere returns the setup for the working folder. Even with an error its Home is set, unless the
// error is that there is no state folder.
func (a *app) setupHere() (setup.Setup, error) {
	home, err := a.home()
	if err != nil {
		return setup.Setup{}, err
	}
	return setup.At(home, ".")
}

// clientsFlag gives a command the --client flag. It returns a function that looks up the named
// clients.
func clientsFlag(c *cobra.Command, usage string) func() ([]client.Client, error) {
	names := c.Flags().StringSlice("client", nil, usage+": "+strings.Join(clients.Names(), ", "))
	completeFlag(c, "client", cobra.FixedCompletions(clients.Names(), cobra.ShellCompDirectiveNoFileComp))
	return func() (chosen []client.Client, _ error) {
		for _, name := range *names {
			found, err := clients.Find(hook.ClientName(name))
			if err != nil {
				return nil, err
			}
			chosen = append(chosen, found)
		}
		return chosen, nil
	}
}

func (a *app) initCommand() *cobra.Command {
	c := a.addJSONFlag(&cobra.Command{
		Use:   "init",
		Short: "Enrol this repository, and wire your agents' clients",
		Long: "Enrol this repository with all its worktrees, and add Huddle's hooks and MCP server to the\n" +
			"user-level config of each client that is found. Nothing tracked is written, and no secret.\n" +
			"If the team has members, it says what they would get, and asks.",
		Args: cobra.NoArgs,
	})
	dryRun := c.Flags().Bool("dry-run", false, "show the change, and make none")
	teamName := c.Flags().String("team", "", "put the repository in the team of this `name` (default: its own)")
	yes := c.Flags().BoolP("yes", "y", false, "share code with the team's members without asking")
	test := c.Flags().String("test", "",
		"test landings, and agents' work whenever a turn ends, with this shell `command` (\"\" for none)")
	namedClients := clientsFlag(c, "wire this `client`, found or not, and no other")
	c.RunE = func(cmd *cobra.Command, _ []string) error {
		chosen, err := namedClients()
		if err == nil && *teamName != "" {
			err = team.CheckName(*teamName)
		}
		if err != nil {
			return err
		}
		s, err := a.setupHere()
		if err != nil {
			return err
		}
		s.DryRun = *dryRun
		former := s.EnrolledTeam(cmd.Context())
		moves := former != "" && *teamName != "" && *teamName != former
		consent, err := a.consentForInit(cmd.Context(), s, *teamName, *yes)
		if err != nil {
			return err
		}
		opts := setup.InitOptions{Team: *teamName, Clients: chosen, Consent: consent}
		if cmd.Flags().Changed("test") {
			opts.Test = test
		}
		result, err := s.Init(cmd.Context(), opts)
		if err != nil {
			return err
		}
		lines := initText(result)
		if moves && !s.DryRun {
			lines[0] = fmt.Sprintf("Moved %s from team %s to team %s.", result.Checkout, former, result.Team)
		}
		if consent != nil {
			lines = slices.Insert(lines, 1, "Its code is shared with "+strings.Join(consent.Members, ", ")+".")
		}
		lines = append(lines, testCommandText(result, opts.Test != nil)...)
		return a.reportSetup(result, lines)
	}
	return c
}

func initText(r setup.Result) []string {
	opening := "Enrolled %s, with its worktrees, in team %s."
	if !r.Changed {
		opening = "%s is already enrolled, in team %s."
	} else if r.DryRun {
		opening = "Would enrol %s, with its worktrees, in team %s."
	}
	lines := []string{fmt.Sprintf(opening, r.Checkout, r.Team)}
	if r.Link != nil {
		lines = append(lines, linkText(r.Link))
	}
	for _, dir := range r.OtherOrigins {
		lines = append(lines, repositoryName(dir)+" is in that team too, and has another origin. "+
			"If it is another product, run huddle init --team NAME.")
	}
	lines = append(lines, clientLines(r, "already wired")...)
	switch {
	case r.Paused:
		return append(lines, "", "This checkout is paused: huddle resume ends that.")
	case len(r.Clients) == 0:
		return append(lines, "No client was found. Name one with --client, or see huddle serve for any MCP client.")
	case r.DryRun || r.Failed():
		return lines
	}
	return append(lines, "",
		"Agents that start here from now on are coordinated. huddle status shows them; "+
			"huddle doctor checks the set-up.")
}

// testCommandText says what the repository's test command does. Given is set if this run named one, or "".
func testCommandText(r setup.Result, given bool) []string {
	switch {
	case r.Test == "" && given:
		return []string{"", "With no test command, nothing is tested in the background."}
	case r.Test == "":
		return nil
	}
	return []string{
		"", "Test command: " + escape(r.Test),
		"Huddle runs it for huddle land, and on the merge of the agents' work whenever a turn ends.",
		"That runs your agents' code as you, outside their sandbox. huddle init --test \"\" turns it off.",
	}
}

func (a *app) uninitCommand() *cobra.Command {
	c := a.addJSONFlag(&cobra.Command{
		Use:   "uninit",
		Short: "Undo huddle init for this repository",
		Long: "Stop following this repository. With the last one, Huddle is taken out of the clients' configs.\n" +
			"The team's notes and tickets stay; huddle forget deletes them.",
		Args: cobra.NoArgs,
	})
	dryRun := c.Flags().Bool("dry-run", false, "show the change, and make none")
	c.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := a.setupHere()
		if s.Home == "" { // outside a checkout, it still cleans up after one that was deleted
			return err
		}
		s.DryRun = *dryRun
		r, err := s.Uninit(cmd.Context())
		if err != nil {
			return err
		}
		opening := "Huddle no longer follows " + r.Checkout + "."
		if !r.Changed {
			opening = "This folder is not in an enrolled repository."
		} else if r.DryRun {
			opening = "Would stop following " + r.Checkout + "."
		}
		lines := append([]string{opening}, clientLines(r, "nothing to remove")...)
		if r.Others > 0 {
			lines = append(lines, fmt.Sprintf("The clients stay wired, for %d more enrolled.", r.Others))
		}
		return a.reportSetup(r, lines)
	}
	return c
}

func clientLines(r setup.Result, unchanged string) (lines []string) {
	var steps []string
	for _, c := range r.Clients {
		say := func(text string) { lines = append(lines, fmt.Sprintf("  %-8s %s", c.Client, text)) }
		switch {
		case c.Error != "":
			say("left alone: " + c.Error)
		case len(c.Changes)+len(c.Manual) == 0:
			say(unchanged)
		case r.DryRun && c.Diff != "":
			lines = append(lines, "", strings.TrimRight(c.Diff, "\n"))
		default:
			for _, change := range c.Changes {
				say(string(change.Action) + "d " + change.Path)
			}
		}
		for _, change := range c.Manual {
			say("left alone: " + change.Path + " is read-only")
			steps = append(steps, manualStep(change))
		}
		steps = append(steps, c.Steps...)
	}
	if len(steps) > 0 {
		lines = append(lines, "", "Left for you to do:", "  - "+strings.Join(steps, "\n  - "))
	}
	return lines
}

// manualStep tells the user how to edit a file that Huddle may not. The lines are not indented, so
// that they can be copied.
func manualStep(change install.ManualChange) string {
	if change.Lines == "" {
		return "Take the entries that name huddle out of " + change.Path +
			", or out of whatever generates it. Then run huddle uninit again."
	}
	return "Add these lines to " + change.Path + ", or to whatever generates it, " +
		"in place of any earlier entries of Huddle's. Then run huddle doctor.\n\n" + change.Lines
}

func (a *app) reportSetup(r setup.Result, lines []string) error {
	if err := report(a, r, strings.Join(lines, "\n")); err != nil || !r.Failed() {
		return err
	}
	return exitError(exitFailed)
}
