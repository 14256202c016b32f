package team

import (
	"cmp"
	"fmt"
	"slices"

	"huddle/internal/team/target"
)

// crowd is the number of others on one target past which an agent that has been
// told of some is not told of more.
const crowd = 3

func overlapTopic(subject target.Target) string { return "overlap:" + subject.Key() }

// subject returns what an overlap of two claims is about: the wider target. A
// folder in one agent's domain is one thing to say, however many of its files
// another changes.
func subject(c, d *claim) target.Target {
	if c.Target.Covers(d.Target) {
		return c.Target
	}
	return d.Target
}

// collide is the rule for two claims whose targets overlap.
func (t *Team) collide(c, d *claim) bool {
	horizon := t.horizon()
	switch {
	case !c.active(horizon) || !d.active(horizon) || kin(c.agent, d.agent) || !t.live(d.agent) || t.apart(c, d):
		return false
	case c.Changed <= horizon && d.Changed <= horizon:
		return !c.Target.IsTag() && !d.Target.IsTag()
	}
	return true
}

// apart reports whether two claims are on files in different checkouts that are
// merged with each other. That tells whether they really conflict.
func (t *Team) apart(c, d *claim) bool {
	files := c.Checkout != "" || d.Checkout != "" || c.Target.IsPath() || d.Target.IsPath()
	switch {
	case !files || c.agent.Repository == "" || d.agent.Repository == "":
		return false
	case t.inSubmodule(c.Target) || t.inSubmodule(d.Target):
		return false
	case c.agent.Repository != d.agent.Repository || c.agent.Member != d.agent.Member:
		return t.conflicts.merged(c, d)
	}
	return cmp.Or(c.Checkout, c.agent.Checkout) != cmp.Or(d.Checkout, d.agent.Checkout)
}

// rivals returns the claims that collide with c: the narrowest first, then the
// newest.
func (t *Team) rivals(c *claim) []*claim {
	var found []*claim
	for d := range t.claims.Overlapping(c.Target) {
		if t.collide(c, d) {
			found = append(found, d)
		}
	}
	slices.SortFunc(found, func(d, e *claim) int {
		if c := cmp.Or(cmp.Compare(len(e.Target), len(d.Target)), cmp.Compare(e.Since, d.Since)); c != 0 {
			return c
		}
		return cmp.Or(cmp.Compare(d.agent.Name, e.agent.Name), cmp.Compare(d.Target, e.Target))
	})
	return found
}

// findOverlap tells both sides of each collision of a claim that has just
// become active.
func (t *Team) findOverlap(c *claim) {
	// Each rival agent is dealt with once, by its narrowest claim. Its wider
	// ones are marked as said along with that.
	var (
		order []*agent
		by    = make(map[*agent][]*claim)
	)
	for _, d := range t.rivals(c) {
		if by[d.agent] == nil {
			order = append(order, d.agent)
		}
		by[d.agent] = append(by[d.agent], d)
	}
	var mine []*Alert // one for each subject
	for _, other := range order {
		d := by[other][0]
		about := subject(c, d)
		var wider []target.Target
		for _, e := range by[other][1:] {
			if s := subject(c, e); s.Key() != about.Key() {
				wider = append(wider, s)
			}
		}
		crowded := len(order) > crowd
		if other.shouldHear(c.agent, about, crowded) {
			t.raise(other, Alert{Kind: Overlap, With: []Name{c.agent.Name}, Target: about, Own: d.Target, Wider: wider})
		}
		if !c.agent.shouldHear(other, about, crowded) {
			continue
		}
		if i := slices.IndexFunc(mine, func(al *Alert) bool { return al.Target.Key() == about.Key() }); i < 0 {
			mine = append(mine, &Alert{Kind: Overlap, With: []Name{other.Name}, Target: about, Own: c.Target, Wider: wider})
		} else if len(mine[i].With) < crowd {
			mine[i].With = append(mine[i].With, other.Name)
		}
	}
	for _, al := range mine {
		t.raise(c.agent, *al)
	}
}

func (a *agent) shouldHear(of *agent, about target.Target, crowded bool) bool {
	told := a.Told[overlapTopic(about)]
	return !slices.Contains(told, of.Stint) && (!crowded || len(told) == 0)
}

// endEpisode makes it news again to the others on a claim's target if its agent
// comes back to it.
func (t *Team) endEpisode(c *claim) {
	for d := range t.claims.Overlapping(c.Target) {
		if d.agent == c.agent || len(d.agent.Told) == 0 {
			continue
		}
		topic := overlapTopic(c.Target)
		if told := slices.DeleteFunc(d.agent.Told[topic], func(s Seq) bool { return s == c.agent.Stint }); len(told) > 0 {
			d.agent.Told[topic] = told
		} else {
			delete(d.agent.Told, topic)
		}
	}
}

// overlapText words an overlap as it stands now, or returns "" if it is over.
func (t *Team) overlapText(a *agent, q *queued) string {
	own := a.claims[q.Own.Key()]
	if own == nil {
		return ""
	}
	var (
		first *claim
		names []Name
		seen  = make(map[*agent]bool)
		news  bool // one of those that the alert was raised for is still there
	)
	for _, d := range t.rivals(own) {
		if !seen[d.agent] && subject(own, d).Key() == q.Target.Key() {
			seen[d.agent], first, names = true, cmp.Or(first, d), append(names, d.agent.Name)
			news = news || slices.Contains(q.With, d.agent.Name)
		}
	}
	if first == nil || q.Again && (len(names) > crowd || !news) {
		return ""
	}
	verb := "plans to change"
	if first.Changed > t.horizon() {
		verb = "is editing"
	}
	text := fmt.Sprintf("%s %s %s (since %s%s)", first.agent.Name, verb, Show(first.Target), Ago(t.now, first.Since.time()), first.agent.aside())
	switch {
	case first.Target.Key() == own.Target.Key():
	case own.Target.Covers(first.Target):
		text += ", within your " + Show(own.Target)
	default:
		text += ", which covers your " + Show(own.Target)
	}
	if len(names) > 1 {
		text += "; also there: " + list(names[1:], len(names)-1, crowd-1)
	}
	return text + ". Agree who goes first: send_message."
}

// aside returns the agent's intent as the end of a parenthesis.
func (a *agent) aside() string {
	if a.Intent.Text == "" {
		return ""
	}
	return "; " + quote(a.Intent.Text, shortQuote)
}
