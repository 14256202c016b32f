package team

import (
	"cmp"
	"fmt"
	"slices"
)

// A Reason says why an alert was raised. It is stored with the alert, so it never
// holds a note's text, of which forgetting must delete the only copy, and holds a
// prompt's words only in an alert marked [Alert.Prompted].
type Reason struct {
	Rule  string `json:"rule"`            // a short fixed name, such as "same-work"
	Model string `json:"model,omitempty"` // set if a model decided

	// For a rule that weighs evidence: what it came to, and what it had to reach.
	Score     float64 `json:"score,omitempty"`
	Threshold float64 `json:"threshold,omitempty"`

	// Strictness is how far the team's ignoring such alerts had raised the
	// threshold. It is filled in as the alert is raised.
	Strictness float64 `json:"strictness,omitempty"`

	Facts []string `json:"facts,omitempty"` // the evidence, a short clause each, safe to print
}

// Reason returns why an alert was raised: what its rule recorded, or else what its
// own fields say. It quotes nobody.
func (al *Alert) Reason() Reason {
	if al.Why != nil {
		return *al.Why
	}
	others := list(al.With, len(al.With), crowd)
	because := func(rule string, facts ...string) Reason { return Reason{Rule: rule, Facts: facts} }
	switch {
	case al.Kind == Overlap:
		r := because("same-target", "its own work is on "+Show(al.Own), fmt.Sprintf("that meets the work of %s in %s", others, Show(al.Target)))
		if len(al.Wider) > 0 {
			r.Facts = append(r.Facts, "it stands for "+showAll(al.Wider, len(al.Wider), crowd)+" too")
		}
		return r
	case al.Kind == ConflictAlert:
		return al.conflictReason()
	case al.Landed != nil:
		return because("work-landed", fmt.Sprintf("it had yielded to %s in %s", al.Landed.With, Show(al.Landed.Path)), "that work has reached "+Show(al.Text))
	case al.Kind == Cleared:
		r := because("conflict-cleared")
		for _, e := range firstN(al.Ended, namedConflicts) {
			r.Facts = append(r.Facts, fmt.Sprintf("it had heard of a conflict with %s in %s, which the latest merge no longer shows", e.With, Show(e.File)))
		}
		return r
	case al.Change != nil:
		return al.staleReason()
	case al.Outcome != nil:
		return because("task-ended", fmt.Sprintf("it gave %s to %s, and that is %s", Show(al.Outcome.Task), Show(al.Outcome.Peer), Show(al.Outcome.State)))
	case al.Kind == MessageAlert:
		return because("addressed", fmt.Sprintf("%s wrote to %s", others, cmp.Or(al.Via, "it by name")))
	case al.Kind == Directive:
		return because("directive", fmt.Sprintf("%s, who leads the team, directed %s", others, cmp.Or(al.Via, "it by name")))
	case al.Closing:
		return because("ticket-closed", fmt.Sprintf("%s closed %s, which it had opened or taken", others, al.ID))
	case al.Kind == TicketAlert:
		return because("ticket-routed", fmt.Sprintf("%s opened %s%s, which was addressed or routed to it", others, al.ID, urgency(al.Urgent)))
	}
	return because(string(al.Kind), "it comes of what "+others+" did")
}

func (al *Alert) conflictReason() Reason {
	other := cmp.Or(list(al.With, len(al.With), crowd), "the trunk or a checkout with no agent")
	r := Reason{Rule: "merge-conflict", Facts: []string{fmt.Sprintf("its work on %s does not merge with that of %s", Show(cmp.Or(al.Target, "a file")), other)}}
	switch {
	case al.Held:
		r = Reason{Rule: "held-edit", Facts: []string{fmt.Sprintf("its edit to %s, tried in memory, does not merge with the work of %s", Show(al.Target), other)}}
	case al.Generated:
		r = Reason{Rule: "generated-conflict", Facts: []string{"two checkouts changed the generated file " + Show(al.Target)}}
	}
	if slices.ContainsFunc(al.Stakes, func(s Stake) bool { return s.Await != nil }) {
		r.Facts = append(r.Facts, "it came second, so it is the one to yield")
	}
	if len(al.Stakes) > 1 {
		r.Facts = append(r.Facts, fmt.Sprintf("it stands for %d conflicts", len(al.Stakes)))
	}
	return r
}

func (al *Alert) staleReason() Reason {
	ch, did := al.Change, "changed"
	if ch.Deleted {
		did = "deleted"
	}
	who := cmp.Or(list(al.With, len(al.With), crowd), "someone else")
	r := Reason{Rule: "changed-since-read", Facts: []string{"it had read " + Show(al.Target), who + " then " + did + " that in its checkout"}}
	if ch.Trunk != "" {
		r.Facts[1] = fmt.Sprintf("%s then %s that on %s", Show(ch.Author), did, Show(ch.Trunk))
	}
	for _, e := range ch.Excerpts {
		r.Facts = append(r.Facts, "the change is at "+e.Lines)
	}
	return r
}

// outdated says what leaves an alert of this kind with nothing to say.
func (al *Alert) outdated() string {
	switch {
	case al.Held:
		return "the hook had given up waiting, so the edit was not held"
	case al.Kind == Overlap:
		return "one of them had left the target, or it had been told of enough others there"
	case al.Kind == Duplicate:
		return "one of them had turned to other work, or gone"
	case al.Kind == Context:
		return "the note had been forgotten"
	case al.Kind == TicketAlert:
		return "the ticket had been taken, closed or passed on"
	case al.Kind == ConflictAlert:
		return "the conflict had cleared, or a checkout was paused or in mid-merge"
	case al.Kind == Cleared:
		return "the file was in conflict again, or another alert said more"
	case al.Kind == StaleAlert:
		return "it had read the file again, or a conflict said more"
	}
	return "there was no longer anything to say"
}
