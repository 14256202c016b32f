package link

import (
	"slices"
	"time"

	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/team"
)

// The riders are what the hub is owed besides calls. They go with whichever request
// leaves first, and with each one after it until the hub has answered.
type riders struct {
	stream   string
	since    time.Time // when the oldest arose
	carriers int       // requests under way
	settled  []rpc.Settlement

	survey     team.Survey // the latest; its Post is nil until there is one
	surveySize int
	surveyed   bool // the hub has it
	awaited    []team.Awaited
}

func (rs *riders) surveyDue() bool { return rs.survey.Post != nil && !rs.surveyed }

func (rs *riders) pending() bool { return len(rs.settled) > 0 || rs.surveyDue() }

func (rs *riders) weight() int {
	if rs.surveyDue() {
		return rs.surveySize
	}
	return 0
}

func (rs *riders) arise() {
	if !rs.pending() {
		rs.since = time.Now()
	}
}

func (rs *riders) settle(r team.Receipt, carried bool) {
	rs.arise()
	rs.settled = append(rs.settled, rpc.Settlement{Receipt: r, Carried: carried})
	if carried { // an agent that hears of a conflict begins to wait for the other side's work
		rs.repeatSurvey()
	}
}

func (rs *riders) replaceSurvey(s team.Survey, size int) {
	rs.arise()
	if rs.surveyDue() { // a landing is told of only once
		s.Landed = slices.Concat(rs.survey.Landed, slices.DeleteFunc(s.Landed, func(w team.Awaited) bool { return slices.Contains(rs.survey.Landed, w) }))
	}
	s.Post = &team.Post{Stream: rs.stream, N: 1}
	if rs.survey.Post != nil {
		s.Post.N += rs.survey.Post.N
	}
	rs.survey, rs.surveySize, rs.surveyed = s, size, false
}

func (rs *riders) repeatSurvey() {
	if s := rs.survey; s.Post != nil {
		s.Landed = nil
		rs.replaceSurvey(s, rs.surveySize)
	}
}

// take starts a request's bundle. [riders.back] must follow.
func (rs *riders) take() (b api.Bundle) {
	rs.carriers++
	n := min(len(rs.settled), api.MaxBundled)
	b.Settled = slices.Clone(rs.settled[:n])
	// Alerts are given back only once: a repeat could end a later lease on them.
	kept := slices.DeleteFunc(slices.Clone(b.Settled), func(s rpc.Settlement) bool { return !s.Carried })
	rs.settled = append(kept, rs.settled[n:]...)
	if rs.surveyDue() {
		b.Survey = new(rs.survey)
		b.Survey.Sent = time.Now() // it may have waited, and the hub sets its clock by this
	}
	return b
}

func (rs *riders) back(b api.Bundle, answer api.BundleReply, delivered bool) {
	if rs.carriers--; !delivered {
		return
	}
	rs.settled = slices.DeleteFunc(rs.settled, func(s rpc.Settlement) bool {
		return s.Carried && slices.ContainsFunc(b.Settled, func(sent rpc.Settlement) bool {
			return sent.Carried && slices.Equal(sent.Receipt.Alerts, s.Receipt.Alerts)
		})
	})
	if b.Survey != nil && b.Survey.Post == rs.survey.Post {
		rs.surveyed, rs.awaited = true, answer.Awaited
	}
}
