package team

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"huddle/internal/conflict"
	"huddle/internal/team/target"
)

// telling is how many changes show which way an agent has decided. One or two may
// have been under way before it read the alert.
const telling = 3

// weighEvent takes one event as evidence of what an agent did about an alert. The grounds
// that it gives quote no intent, prompt or note. Said is what the event says to others.
func (t *Team) weighEvent(a *agent, w *watch, e *Event, said wording) {
	switch e.Kind {
	case Sent, TicketOpened, Shared:
		t.weighWords(w, e, said)
	case Touched:
		t.weighTouch(a, w, e)
	case Intended:
		t.weighIntent(a, w, e)
	case Finished:
		t.weighLeaving(a, w, "gave up the work")
	case Raised:
		w.Contacted = w.Contacted || w.isContact(e.Alert)
		if w.Demand == toAgree && w.Verdict != Ignored && e.Alert.Kind == Duplicate && slices.Equal(e.Alert.With, w.With) {
			w.Verdict = "" // the intent that it has just stated is the same work again
		}
	case TicketTaken, TicketClosed, TicketRouted, Forgot:
		w.weighFate(a, e)
	case Conflicted:
		if w.Demand == toRework && slices.Contains(w.Conflicts, e.ID) && w.On > 0 {
			w.rule(Ignored, "made a conflicting edit all the same")
		}
	case Resolved:
		t.weighClearing(a, w, e)
	default:
		if e.Kind == Expired || e.State == Gone || e.Loss == LostAll {
			t.conclude(a, w)
		}
	}
}

// weighCall takes as evidence the parts of a call that leave no event.
func (t *Team) weighCall(a *agent, c *Call) {
	if t.watchLeased(a); len(a.Watches) == 0 {
		return
	}
	asked := wordingOf(c.Question)
	for _, w := range a.Watches {
		repeats := func(at Attempt) bool { return slices.Contains(w.Conflicts, idOf(&at.Conflict)) }
		switch {
		case t.overdue(w, t.now):
			t.conclude(a, w)
		case w.Demand == toRework && slices.ContainsFunc(c.Attempts, repeats):
			w.rule(Ignored, "repeated the edit that was held")
		case w.Kind == Context && asked.mentions(w.ID):
			w.rule(ActedOn, "asked about "+w.ID)
		}
	}
	t.verdicts.markIfPlain(a)
}

// weighWords looks for a word to the other party, or about the alert to anyone.
func (t *Team) weighWords(w *watch, e *Event, said wording) {
	about := said.mentions(w.ID) || w.Target != "" && (said.mentions(string(w.Target)) || said.mentions(path.Base(string(w.Target))))
	for _, name := range w.With {
		if b := t.agent(name); e.To.is(name) || b != nil && b.Role != "" && e.To.is(b.Role) {
			w.rule(ActedOn, "wrote to "+Show(name))
			return
		}
		about = about || said.mentions(string(name))
	}
	switch {
	case !about:
	case e.Kind == Sent:
		w.rule(ActedOn, "wrote to "+Show(e.To)+" about it")
	default:
		w.rule(ActedOn, "wrote about it in "+e.ID)
	}
}

// A wording is the bare words of a text. It is made once, for all of an agent's watches.
type wording []string

func wordingOf(text string) (words wording) {
	for word := range strings.FieldsSeq(text) {
		if word = strings.TrimSuffix(strings.TrimSuffix(bare(word), "'s"), "’s"); word != "" {
			words = append(words, word)
		}
	}
	return words
}

// bare returns a word in lower case, without the punctuation around it.
func bare(word string) string {
	return strings.ToLower(strings.TrimFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))
}

func (w wording) mentions(subject string) bool {
	return len(w) > 0 && subject != "" && slices.Contains(w, bare(subject))
}

func (t *Team) weighTouch(a *agent, w *watch, e *Event) {
	touched := e.Targets[0]
	on := w.Target != "" && w.Target.Overlaps(touched)
	switch {
	case w.Demand == toReread && on && e.Reading:
		w.rule(ActedOn, "read "+Show(touched)+" again")
	case w.Demand == toLook && slices.ContainsFunc(t.filesOfNote(w.ID), touched.Overlaps):
		w.rule(ActedOn, "went to "+Show(touched)+", which the note is about")
	case e.Reading && slices.ContainsFunc(w.Done, touched.Overlaps):
		w.rule(ActedOn, "read "+Show(touched)+", which the finished work had changed")
	case e.Reading:
	case w.Demand == toAgree:
		if t.theirIntent(w) == w.Theirs { // once the other has given way, the work is its own
			w.On++
		}
	case !on:
		w.Elsewhere++
	case w.Demand != toMove || t.contested(w, touched):
		w.On++
	}
	switch w.Demand {
	case toMove:
		if w.On >= telling || w.On == 0 && w.Elsewhere >= telling && !w.stillDeclared(a) {
			t.conclude(a, w)
		}
	case toAgree, toReread:
		if w.On >= telling {
			t.conclude(a, w)
		}
	default: // a conflict or a question can take many changes to deal with
	}
}

// contested reports whether another party to an overlap is still on a target.
func (t *Team) contested(w *watch, on target.Target) bool {
	for c := range t.claims.Overlapping(on) {
		if c.active(0) && slices.Contains(w.With, c.agent.Name) {
			return true
		}
	}
	return false
}

func (w *watch) stillDeclared(a *agent) bool {
	return slices.ContainsFunc(a.Intent.Domain, w.Target.Overlaps)
}

func (t *Team) weighIntent(a *agent, w *watch, e *Event) {
	const changed = "changed its intent"
	revised := a.Intent.Text != "" && !a.Intent.Prompted && a.Intent.Text != e.Text // its own words, for others of its own
	switch {
	case e.Prompted: // its user's doing, not its own
		if !e.Reworded && (w.Demand == toMove || w.Demand == toAgree) {
			t.conclude(a, w)
		}
	case w.Demand == toMove:
		if !slices.ContainsFunc(e.Targets, w.Target.Overlaps) && (!e.Reworded && (revised || len(e.Targets) > 0) || w.stillDeclared(a) && len(e.Targets) > 0) {
			t.weighLeaving(a, w, changed)
		}
	case w.Demand == toAgree && !e.Reworded && revised:
		t.weighLeaving(a, w, changed)
	case w.Demand == toAgree && !e.Reworded:
		w.rule(Unclear, "stated an intent that may be other work, or the same in other words")
	case !revised:
	case w.Kind == Context, !e.Reworded && w.Kind != ConflictAlert && w.Demand != toReread && w.Demand != toTake:
		w.rule(ActedOn, changed)
	}
}

// weighLeaving judges an agent that has left the work that it shared with another.
// To leave it only after doing it is not to give way.
func (t *Team) weighLeaving(a *agent, w *watch, grounds string) {
	switch {
	case w.Demand != toMove && w.Demand != toAgree:
	case w.On == 0:
		w.rule(ActedOn, grounds)
	default:
		t.conclude(a, w)
	}
}

// weighFate follows the ticket or note that an alert is about.
func (w *watch) weighFate(a *agent, e *Event) {
	switch {
	case e.ID != w.ID:
	case e.Kind == Forgot:
		w.rule(Unclear, "did nothing that can be seen before it was forgotten")
	case e.Kind == TicketRouted:
		w.rule(Unclear, "was not there when "+e.ID+" was passed on")
	case e.Agent != a.Name:
		w.rule(Unclear, "left "+e.ID+" to "+Show(e.Agent))
	case e.Kind == TicketTaken:
		w.rule(ActedOn, "took "+e.ID)
	default:
		w.rule(ActedOn, "closed "+e.ID)
	}
}

// weighClearing credits the end of a conflict to the side that changed the file or,
// since git's commands change it unseen, to the one that was asked to.
func (t *Team) weighClearing(a *agent, w *watch, e *Event) {
	if w.Demand == toRework || !slices.Contains(w.Conflicts, e.ID) {
		return
	}
	if t.conflicts.byID[e.ID].Sides[0].Checkout != conflict.Trunk && t.conflicts.withTrunk(w.Checkout, e.Conflict.File) {
		t.conclude(a, w) // the other's work has landed, and the conflict has only moved
		return
	}
	if w.Conflicts = slices.DeleteFunc(w.Conflicts, func(id string) bool { return id == e.ID }); len(w.Conflicts) > 0 {
		return
	}
	theirs := slices.ContainsFunc(w.With, func(name Name) bool {
		b := t.agent(name)
		return b != nil && b.changed(e.Conflict.File) > stampOf(w.Delivered)
	})
	switch {
	case w.On > 0 && (w.Demand == toYield || !theirs):
		w.rule(ActedOn, "changed "+Show(w.Target)+", and the conflict cleared")
	case w.Demand == toYield && !theirs:
		w.rule(ActedOn, "was asked to yield, and the conflict cleared")
	default:
		w.rule(Unclear, "had nothing to do, as the other side cleared the conflict")
	}
}

// conclude gives the verdict on what has been seen so far. An alert is ignored only
// if it made a demand, the demand still stood, and the agent worked on regardless.
func (t *Team) conclude(a *agent, w *watch) {
	var (
		changes = w.On + w.Elsewhere
		busy    = a.State == Busy && stampOf(a.Seen) > stampOf(w.Delivered) // an idle one may be asking its user
		others  = list(w.With, len(w.With), crowd)
	)
	switch {
	case w.Demand == toMove && w.On == 0 && w.Elsewhere > 0 && !w.stillDeclared(a):
		w.rule(ActedOn, "moved off "+Show(w.Target))
	case w.Demand == toRework && changes > 0:
		w.rule(ActedOn, "worked on without the edit that was held")
	case len(w.Done) > 0:
		w.rule(Unclear, "may have looked at the finished work with git, which the hub does not see")
	case w.Contacted:
		w.rule(Unclear, "heard from "+others+", who may have settled it")
	case w.Demand == toMove && w.On > 0:
		w.rule(Ignored, fmt.Sprintf("went on changing %s, with no word to %s", Show(w.Target), others))
	case w.Demand == toAgree && (w.On > 0 || busy && t.theirIntent(w) == w.Theirs):
		w.rule(Ignored, "went on with the same work, with no word to "+others)
	case w.Demand == toYield && (changes > 0 || busy):
		w.rule(Ignored, "worked on, and the conflict still stands")
	case w.Demand == toReread && w.On > 0:
		w.rule(Ignored, "changed "+Show(w.Target)+" without reading it again")
	case w.Demand == toTake && (changes > 0 || busy):
		w.rule(Ignored, "worked on, and "+w.ID+" is still open")
	case w.Demand == toAnswer && (changes > 0 || busy):
		w.rule(Ignored, "worked on without answering "+others)
	case w.Demand == toLook && changes >= telling:
		w.rule(Ignored, "worked on without going to any file that the note is about")
	case w.Demand == "":
		w.rule(Unclear, "was asked for nothing that can be seen")
	default:
		w.rule(Unclear, "did nothing that shows either way")
	}
}
