package symbols

import (
	"math"
	"slices"
)

// An Arity is the least and the most arguments that a function takes.
type Arity struct{ Min, Max int }

// Unlimited is the Max of a function that takes any number of further arguments.
const Unlimited = math.MaxInt16

// unknownArguments is the [Use.Arguments] of a use whose arguments cannot be counted.
const unknownArguments = -1

// Takes reports whether the definition may take the arguments of a use. It does if either number is not known.
func (d *Definition) Takes(u Use) bool {
	passesSelf := d.takesSelf && d.Kind == Function && u.form&instance == 0
	if d.Arities == nil || u.Arguments == unknownArguments || passesSelf {
		return true
	}
	return d.Nearest(int(u.Arguments)) == int(u.Arguments)
}

// Nearest returns the number of arguments that the definition takes and that is nearest to n.
func (d *Definition) Nearest(n int) int {
	nearest := -Unlimited
	distance := func(m int) int { return max(m-n, n-m) }
	for _, a := range d.Arities {
		if m := min(max(n, a.Min), a.Max); distance(m) < distance(nearest) {
			nearest = m
		}
	}
	return nearest
}

// readArity counts a function's parameters, and reports whether the first is its receiver, which is not counted.
func (s *scanner) readArity(h header, p prefix) (arities []Arity, takesSelf bool) {
	lacksParentheses := h.parameters.done() && !h.end.done() && !h.end.startsLine() // as in Ruby's "def add a, b"
	if !s.checksArity || lacksParentheses {
		return nil, false
	}
	var items []cursor
	if !h.parameters.done() {
		items = h.parameters.inside().items(!s.indented)
	}
	if len(items) > 0 && s.isReceiver(items[0], h, p) {
		items = items[1:]
		takesSelf = !h.parameters.next().is("cls", "this")
	}
	var a Arity
	for _, item := range items {
		marksKeywords := item.is("*", "/") && item.next().done() && !s.isRuby()
		switch {
		case marksKeywords, s.isRuby() && item.is("&"):
		case s.isRuby() && item.next().is(":"), item.is("#"): // a keyword, or a parameter with a condition
			return nil, false
		case s.indented && item.is("*", "**"), item.has("..."):
			a.Max = Unlimited
		case item.has("="), item.next().is("?"), s.isJavaScript() && mayBeVoid(item):
			a.Max = min(a.Max+1, Unlimited)
		default:
			a.Min++
			a.Max = min(a.Max+1, Unlimited)
		}
	}
	return []Arity{a}, takesSelf
}

// mayBeVoid reports whether a TypeScript parameter may be void, in which case a call can leave it out.
func mayBeVoid(item cursor) bool { return item.has("void") && !item.has("=>") }

// isReceiver reports whether a function's first parameter is the value that it is called on.
func (s *scanner) isReceiver(first cursor, h header, p prefix) bool {
	if s.isPython() {
		return h.owner != "" && !p.static && first.isWord()
	}
	return s.selfWords[first.skip("&", "mut").text()]
}

// countArguments returns how many arguments the name at a cursor is called with, or unknownArguments.
func (s *scanner) countArguments(name cursor) int16 {
	call := name.next()
	if s.isRuby() && call.is(".") && call.next().is("new") {
		call = call.next().next()
	}
	if !call.is("(") || call.startsLine() {
		return unknownArguments
	}
	items := call.inside().items(false)
	// In Go, one call may give all the arguments of another.
	spreads := s.isGo() && len(items) == 1 && items[0].has("(")
	if spreads || len(items) >= Unlimited || slices.ContainsFunc(items, s.isUncountable) {
		return unknownArguments
	}
	return int16(len(items))
}

// isUncountable reports whether an argument stands for any number, or may hold commas of its own.
func (s *scanner) isUncountable(item cursor) bool {
	if s.indented {
		return item.is("*", "**", "&", "...") || item.has("lambda", "for") ||
			s.isRuby() && item.has(":", "=>", "do")
	}
	return item.has("...", "<", "|")
}
