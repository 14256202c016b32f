package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"huddle/internal/bridge/discover"
	"huddle/internal/cli/caller"
	"huddle/internal/daemon/instance"
	"huddle/internal/playbook"
	"huddle/internal/playbook/connect"
	"huddle/internal/playbook/rules"
)

func (p *playbookCLI) checkCommand() *cobra.Command {
	return p.command("check", "Report problems by file and line; exit 3 unless they are only warnings", cobra.NoArgs,
		func(ctx context.Context, pb *playbook.Playbook, _ []string) error {
			problems, err := p.problems(ctx, pb)
			lines := problemLines(problems)
			if lines == nil {
				lines = []string{"No problems."}
			}
			ok := !slices.ContainsFunc(problems, func(problem rules.Problem) bool {
				return problem.Level != rules.Warning
			})
			return exitNoUnless(ok, reportLines(p, struct {
				OK       bool            `json:"ok"`
				Problems []rules.Problem `json:"problems"`
			}{ok, problems}, err, lines...))
		})
}

// problems returns what is wrong with the files, and then why agents could not start on this machine.
func (p *playbookCLI) problems(ctx context.Context, pb *playbook.Playbook) ([]rules.Problem, error) {
	problems, err := pb.Check(ctx)
	if err != nil {
		return nil, err
	}
	peers, err := p.peers(ctx)
	if err != nil { // as in an agent's sandbox
		at := rules.Place{File: rules.PlanFile, Line: 1}
		text := "cannot tell whether the agents can start: " + err.Error()
		warning := rules.Problem{Place: at, Level: rules.Warning, Text: text}
		return append(problems, warning), nil //nolint:nilerr // the warning reports it
	}
	starts, err := pb.CheckStarts(peers)
	return append(problems, starts...), err
}

// peers returns the running hub's peers, or else those that a hub would have. It starts none.
func (p *playbookCLI) peers(ctx context.Context) ([]rules.Peer, error) {
	home, err := p.home()
	if err != nil {
		return nil, err
	}
	teamName, err := caller.At(".").Team(ctx, home, p.teamFlag)
	if err != nil {
		return nil, err
	}
	running := instance.Client(home)
	defer running.Close()
	peers, err := running.Peers(ctx, session{team: teamName}.caller())
	if errors.Is(err, instance.ErrNotRunning) {
		peers, err = discover.Preview(home)
	}
	return connect.Peers(peers), err
}

func problemLines(problems []rules.Problem) (lines []string) {
	for _, problem := range problems {
		lines = append(lines, fmt.Sprintf("%s: %s: %s", problem.Place, problem.Level, problem.Text))
	}
	return lines
}
