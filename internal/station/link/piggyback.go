package link

import (
	"slices"
	"time"

	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/team"
)

// A piggyback holds the settlements and the survey that the hub has yet to get. They go with
// whichever request leaves first, and with each one after it until the hub has answered.
type piggyback struct {
	stream   string
	since    time.Time // when the oldest was added
	inFlight int       // requests under way
	settled  []rpc.Settlement

	survey     team.Survey // the latest; its Post is nil until there is one
	surveySize int
	surveyed   bool // the hub has it
	awaited    []team.Awaited
}

func (p *piggyback) surveyDue() bool { return p.survey.Post != nil && !p.surveyed }

func (p *piggyback) pending() bool { return len(p.settled) > 0 || p.surveyDue() }

func (p *piggyback) pendingBytes() int {
	if p.surveyDue() {
		return p.surveySize
	}
	return 0
}

// startClock records when the wait began, unless something was pending already.
func (p *piggyback) startClock() {
	if !p.pending() {
		p.since = time.Now()
	}
}

// settle adds a settlement to what is pending.
func (p *piggyback) settle(r team.Receipt, carried bool) {
	p.startClock()
	p.settled = append(p.settled, rpc.Settlement{Receipt: r, Carried: carried})
	if carried { // an agent that hears of a conflict begins to wait for the other side's work
		p.repeatSurvey()
	}
}

func (p *piggyback) replaceSurvey(s team.Survey, size int) {
	p.startClock()
	if p.surveyDue() { // a landing is told of only once
		isPending := func(w team.Awaited) bool { return slices.Contains(p.survey.Landed, w) }
		s.Landed = slices.Concat(p.survey.Landed, slices.DeleteFunc(s.Landed, isPending))
	}
	s.Post = &team.Post{Stream: p.stream, N: 1}
	if p.survey.Post != nil {
		s.Post.N += p.survey.Post.N
	}
	p.survey = s
	p.surveySize = size
	p.surveyed = false
}

// repeatSurvey has the latest survey sent again, without the landings that it told of.
func (p *piggyback) repeatSurvey() {
	if s := p.survey; s.Post != nil {
		s.Landed = nil
		p.replaceSurvey(s, p.surveySize)
	}
}

// take starts a request's bundle. [piggyback.finish] must follow.
func (p *piggyback) take() (b api.Bundle) {
	p.inFlight++
	n := min(len(p.settled), api.MaxBundled)
	b.Settled = slices.Clone(p.settled[:n])
	// Alerts are given back only once: a repeat could end a later lease on them.
	kept := slices.DeleteFunc(slices.Clone(b.Settled), func(s rpc.Settlement) bool { return !s.Carried })
	p.settled = append(kept, p.settled[n:]...)
	if p.surveyDue() {
		b.Survey = new(p.survey)
		b.Survey.Sent = time.Now() // it may have waited, and the hub sets its clock by this
	}
	return b
}

// finish records the outcome of a request that [piggyback.take] started.
func (p *piggyback) finish(b api.Bundle, answer api.BundleReply, delivered bool) {
	p.inFlight--
	if !delivered {
		return
	}
	p.settled = slices.DeleteFunc(p.settled, func(s rpc.Settlement) bool {
		return s.Carried && slices.ContainsFunc(b.Settled, func(sent rpc.Settlement) bool {
			return sent.Carried && slices.Equal(sent.Receipt.Alerts, s.Receipt.Alerts)
		})
	})
	if b.Survey != nil && b.Survey.Post == p.survey.Post {
		p.surveyed = true
		p.awaited = answer.Awaited
	}
}
