package cli

import (
	"context"
	"fmt"

	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

// playbookNeeds returns what waits for the person in the working folder's playbook, if it has one.
func (a *app) playbookNeeds(ctx context.Context) []playbook.Need {
	home, err := a.home()
	if err != nil {
		return nil
	}
	pb, err := playbook.Open(".", playbook.Options{Home: home})
	if err != nil {
		return nil
	}
	needs, err := pb.Needs(ctx)
	if err != nil {
		item := rules.Item{Text: "The playbook cannot be read: " + err.Error(), Command: "huddle playbook check"}
		return []playbook.Need{{Kind: playbook.NeedRepair, Item: item}}
	}
	return needs
}

func needLines(needs []playbook.Need) (lines []string) {
	for _, need := range needs {
		lines = append(lines, "- "+need.Text, "  "+need.Command)
	}
	return lines
}

// playbookNeedsText returns the playbook's part of huddle status.
func playbookNeedsText(needs []playbook.Need) string {
	const shown = 10
	lines := needLines(needs[:min(len(needs), shown)])
	if more := len(needs) - shown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more: huddle playbook status", more))
	}
	return "The playbook waits for you:" + escapeLines("", lines...)
}
