package main

import (
	"fmt"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/duplicates"
	"huddle/internal/team/match"
	"huddle/internal/team/rules"
)

// An outcome is what came of a call.
type outcome struct {
	duplicates, related []team.Name // whom its alerts named
	intent              string      // of its agent
	evidence            []duplicates.Resemblance
}

func intend(name team.Name, text string) team.Call {
	return team.Call{Who: team.Who{Name: name}, Intent: &team.Intent{Text: text}}
}

func prompt(name team.Name, text string) team.Call {
	return team.Call{Who: team.Who{Name: name}, Prompt: text}
}

// play makes the calls in a new team, and returns the outcome of the last.
func play(weights match.Weights, calls []team.Call) (outcome, error) {
	t := rules.New(rules.Options{Sameness: weights})
	now := time.Now()
	var events []team.Event
	for _, c := range calls {
		clean, err := c.Clean()
		if err != nil {
			return outcome{}, err
		}
		if _, events, err = t.Do(clean, now); err != nil {
			return outcome{}, err
		}
	}
	last := calls[len(calls)-1].Who.Name
	o := outcome{evidence: duplicates.Of(t.At(now), last)}
	for _, e := range events {
		switch {
		case e.Agent != last:
		case e.Kind == team.Intended:
			o.intent = e.Text
		case e.Kind == team.Raised && e.Alert.Kind == team.Duplicate:
			o.duplicates = append(o.duplicates, e.Alert.With...)
		case e.Kind == team.Raised && e.Alert.Kind == team.Related:
			o.related = append(o.related, e.Alert.With...)
		}
	}
	return o, nil
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func share(n, of int) string {
	return fmt.Sprintf("%.1f%% (%d/%d)", 100*float64(n)/float64(max(of, 1)), n, of)
}
