package link

import (
	"slices"
	"time"

	"huddle/internal/server/api"
	"huddle/internal/team"
)

// errands are what the hub is owed besides calls. They go with whichever request
// leaves first, and with each one after it until the hub has answered.
type errands struct {
	stream   string
	since    time.Time // when the oldest arose
	carriers int       // requests under way
	settled  []api.Settlement

	survey     team.Survey // the latest; its Post is nil until there is one
	surveySize int
	surveyed   bool // the hub has it
	awaited    []team.Awaited
}

func (e *errands) surveyDue() bool { return e.survey.Post != nil && !e.surveyed }

func (e *errands) pending() bool { return len(e.settled) > 0 || e.surveyDue() }

func (e *errands) weight() int {
	if e.surveyDue() {
		return e.surveySize
	}
	return 0
}

func (e *errands) arise() {
	if !e.pending() {
		e.since = time.Now()
	}
}

func (e *errands) settle(r team.Receipt, carried bool) {
	e.arise()
	e.settled = append(e.settled, api.Settlement{Receipt: r, Carried: carried})
	if carried { // an agent that hears of a conflict begins to wait for the other side's work
		e.repeatSurvey()
	}
}

func (e *errands) replaceSurvey(s team.Survey, size int) {
	e.arise()
	if e.surveyDue() { // a landing is told of only once
		s.Landed = slices.Concat(e.survey.Landed, slices.DeleteFunc(s.Landed, func(w team.Awaited) bool { return slices.Contains(e.survey.Landed, w) }))
	}
	s.Post = &team.Post{Stream: e.stream, N: 1}
	if e.survey.Post != nil {
		s.Post.N += e.survey.Post.N
	}
	e.survey, e.surveySize, e.surveyed = s, size, false
}

func (e *errands) repeatSurvey() {
	if s := e.survey; s.Post != nil {
		s.Landed = nil
		e.replaceSurvey(s, e.surveySize)
	}
}

// take starts a request's bundle. [errands.back] must follow.
func (e *errands) take() (b api.Bundle) {
	e.carriers++
	n := min(len(e.settled), api.MaxBundled)
	b.Settled = slices.Clone(e.settled[:n])
	// Alerts are given back only once: a repeat could end a later lease on them.
	kept := slices.DeleteFunc(slices.Clone(b.Settled), func(s api.Settlement) bool { return !s.Carried })
	e.settled = append(kept, e.settled[n:]...)
	if e.surveyDue() {
		b.Survey = new(e.survey)
		b.Survey.Sent = time.Now() // it may have waited, and the hub sets its clock by this
	}
	return b
}

func (e *errands) back(b api.Bundle, answer api.BundleReply, delivered bool) {
	if e.carriers--; !delivered {
		return
	}
	e.settled = slices.DeleteFunc(e.settled, func(s api.Settlement) bool {
		return s.Carried && slices.ContainsFunc(b.Settled, func(sent api.Settlement) bool {
			return sent.Carried && slices.Equal(sent.Receipt.Alerts, s.Receipt.Alerts)
		})
	})
	if b.Survey != nil && b.Survey.Post == e.survey.Post {
		e.surveyed, e.awaited = true, answer.Awaited
	}
}
