// Package team holds the nouns of Huddle, with their validation: who makes a [Call], the [Reply] that it
// gets, the [Event] and [Alert] that come of it, a station's [Survey], and the statuses that people see.
// Their JSON forms are what is stored and what goes over the wire.
//
// The behaviour is in the packages below this one. Start with rules, which decides a call and applies
// events to the data in state. Package alerts defines each kind of alert, and verdict judges whether one
// helped. Packages view, query, eventlog and modelinput only read. None of them does I/O, starts a
// goroutine or reads the clock.
package team

import (
	"time"

	"huddle/internal/team/quote"
)

// Show returns a target, branch or path as it is if it is plain, and otherwise in quotes.
func Show[S ~string](s S) string { return quote.Name(s) }

// Ago returns the time since then in one unit, such as "2 min".
func Ago(now, then time.Time) string { return quote.Ago(now, then) }
