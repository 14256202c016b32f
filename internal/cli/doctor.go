package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/cli/setup"
)

func (a *app) doctorCommand() *cobra.Command {
	c := a.addJSONFlag(&cobra.Command{
		Use:   "doctor",
		Short: "Check the whole path from each client to the hub",
		Long: "Check the hub, this repository and each client, and give the fix for each failure. " +
			"It exits 1 if any fails.",
		Args: cobra.NoArgs,
	})
	namedClients := clientsFlag(c, "check this `client`, found or not, and no other")
	c.RunE = func(cmd *cobra.Command, _ []string) error {
		clients, err := namedClients()
		if err != nil {
			return err
		}
		s, err := a.setupHere()
		if s.Home == "" {
			return err
		}
		checks := s.Doctor(cmd.Context(), clients)
		healthy := true
		var lines []string
		for _, check := range checks {
			if check.OK {
				lines = append(lines, fmt.Sprintf("ok    %s: %s", check.Part, check.What))
			} else {
				healthy = false
				lines = append(lines, fmt.Sprintf("FAIL  %s: %s\n      %s", check.Part, check.What, check.Fix))
			}
		}
		err = report(a, struct {
			OK     bool          `json:"ok"`
			Checks []setup.Check `json:"checks"`
		}{healthy, checks}, strings.Join(lines, "\n"))
		if err == nil && !healthy {
			return exitError(exitFailed)
		}
		return err
	}
	return c
}
