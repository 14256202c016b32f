package cli

import "github.com/spf13/cobra"

type pauseState struct {
	Paused bool `json:"paused"`
}

func (a *app) pauseCommand() *cobra.Command {
	c := a.addJSONFlag(&cobra.Command{
		Use:   "pause",
		Short: "Silence this checkout, or the whole repository",
		Long: "Silence this checkout until huddle resume. Its agents are told nothing, " +
			"and nobody is told of its work.",
		Args: cobra.NoArgs,
	})
	whole := c.Flags().Bool("repo", false, "silence every checkout of the repository")
	c.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := a.setupHere()
		if err != nil {
			return err
		}
		if err := s.Pause(cmd.Context(), *whole); err != nil {
			return err
		}
		what := s.Checkout.Root
		if *whole {
			what = "every checkout of this repository"
		}
		return report(a, pauseState{true}, "Paused "+what+". Undo it with huddle resume.")
	}
	return c
}

func (a *app) resumeCommand() *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "resume",
		Short: "Undo huddle pause, for this checkout and its repository",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.setupHere()
			if err != nil {
				return err
			}
			if err := s.Resume(cmd.Context()); err != nil {
				return err
			}
			return report(a, pauseState{false}, "Resumed "+s.Checkout.Root+".")
		},
	})
}
