package rules

import (
	"slices"
	"strings"

	"huddle/internal/team"
	"huddle/internal/team/match"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
)

func (t *Team) touch(a *state.Agent, touch team.Touch) {
	reading := isReading(touch.Action)
	cutoff := t.state.Cutoff()
	c := a.Claims[touch.Target.Key()]
	first := c == nil || c.Touched() <= cutoff
	collides := !reading && (c == nil || !t.state.Changing(c) || c.Checkout != touch.Checkout)
	switch {
	case c == nil && len(a.Claims) >= team.MaxTouches:
		t.lapseOldest(a)
	case c != nil && c.Changed > 0 && c.Changed <= cutoff && !t.state.Uncommitted(c):
		t.lapse(a)
	}
	t.emit(team.Event{
		Kind: team.Touched, Agent: a.Name, Action: touch.Action, Reading: reading,
		Targets: []target.Target{touch.Target}, Checkout: touch.Checkout,
	})
	if collides {
		t.findOverlap(a.Claims[touch.Target.Key()])
		t.findHeadingFor(a, touch.Target)
	}
	if first {
		t.handOver(a, nil, nil, []target.Target{touch.Target})
	}
}

// isReading reports whether an action leaves its target as it is. An action
// that is not understood counts as a change: a needless alert costs less than a
// missed one.
func isReading(action string) bool {
	reading := false
	for word := range match.Words(action) {
		switch match.Stem(strings.ToLower(word)) {
		case "edit",
			"write",
			"chang",
			"modifi",
			"updat",
			"fix",
			"delet",
			"remov",
			"creat",
			"add",
			"refactor",
			"renam",
			"rewrit",
			"ad",
			"wrote",
			"replac",
			"patch",
			"move",
			"merg",
			"appli",
			"format",
			"implement",
			"append",
			"insert",
			"overwrit",
			"save":
			return false
		case "read",
			"view",
			"open",
			"look",
			"inspect",
			"review",
			"search",
			"grep",
			"glob",
			"find",
			"list",
			"ls",
			"cat",
			"brows",
			"explor",
			"examin",
			"analyz",
			"analys",
			"studi",
			"scan",
			"check",
			"investig",
			"fetch",
			"get",
			"queri",
			"skim",
			"watch",
			"analysi",
			"audit",
			"research",
			"consult",
			"show",
			"diff":
			reading = true
		}
	}
	return reading
}

// lapseOldest makes room by lapsing the oldest tenth of an agent's touches.
func (t *Team) lapseOldest(a *state.Agent) {
	var times []team.Stamp
	for _, c := range a.Claims {
		times = append(times, c.Touched())
	}
	slices.Sort(times)
	t.emit(team.Event{Kind: team.Lapsed, Agent: a.Name, Before: new(times[len(times)/10].Time().UTC())})
}
