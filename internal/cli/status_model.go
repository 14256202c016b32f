package cli

import (
	"fmt"
	"strings"
	"time"

	"huddle/internal/team"
)

// modelText says what the model has cost the team, and whether it is at work.
func modelText(m *team.ModelStatus, now time.Time) string {
	lines := []string{fmt.Sprintf("Model %s, %s. This hour: %d of %d tokens%s. Last 24 hours: %s, %d tokens%s.",
		team.Show(m.Name), m.Mode, m.Hour.Tokens(), m.Budget, costText(m.Hour),
		count(m.Day.Calls, "call"), m.Day.Tokens(), costText(m.Day))}
	switch {
	case m.Problem != "":
		lines = append(lines, "The rules are on their own: "+m.Problem)
	case m.Trouble != nil:
		lines = append(lines, fmt.Sprintf("The rules last took over %s ago: %s",
			team.Ago(now, m.Trouble.At), m.Trouble.What))
	}
	return strings.Join(lines, "\n")
}

// costText names no currency, since the prices in the settings name none.
func costText(s team.Spend) string {
	if s.Cost == nil {
		return ""
	}
	return fmt.Sprintf(", cost %.4f", *s.Cost)
}
