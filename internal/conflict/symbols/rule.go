package symbols

import "strings"

// A level is a kind of place in which a statement can be a definition. Nothing within a function is one.
type level uint8

const (
	atTop       level = 1 << iota
	inType            // the body of a class, struct, interface, trait or module
	inEnum            // the body of an enum, whose members are separated by commas
	inGroup           // Go's declarations in parentheses
	inExports         // the object that a JavaScript module exports
	inTraitImpl       // as a body: like inType, but its functions only implement what is defined elsewhere
	sameLevel         // as a body: at the level of the statement that has it, as under a Python "if"
)

// A rule recognises a kind of statement by its first tokens, after any annotations and modifiers.
//
// A pattern is a list of parts. A part is a token's text, or several with "|" between them, and is optional
// if it ends in "?". The parts in capitals are:
//
//	NAME, CONSTANT  the name that is defined; a constant's starts with a capital
//	CONSTRUCTOR     the name of the type around the statement
//	OWNER           a type, which owns the definition or the body
//	RECEIVER        a Go method's receiver, whose type owns it
//	PARAMETERS      a list in parentheses
//	TYPE, WORD      any type, and any word
//	GENERICS, PATH  type parameters, and qualifiers as in A::B::, if there are any
type rule struct {
	levels  level
	pattern []part
	kind    Kind  // noKind if it defines nothing
	body    level // 0 if it has no body that can hold definitions
}

type part struct {
	choices  []string
	optional bool
}

func define(levels level, pattern string, kind Kind) rule {
	r := rule{levels: levels, kind: kind}
	for text := range strings.FieldsSeq(pattern) {
		text, optional := strings.CutSuffix(text, "?")
		r.pattern = append(r.pattern, part{choices: strings.Split(text, "|"), optional: optional})
	}
	return r
}

func block(levels level, pattern string, body level) rule {
	return define(levels, pattern, noKind).withBody(body)
}

func (r rule) withBody(body level) rule {
	r.body = body
	return r
}

// A header is the start of a statement, as a rule has matched it.
type header struct {
	*rule
	owner      string
	name       cursor // at the name; done if there is none
	parameters cursor // at their opening parenthesis; done if there are none
	end        cursor // after the pattern
}

// matchHeader returns the header of the first rule that matches a statement, given the type around it.
func (l *Language) matchHeader(c cursor, at level, owner string) (header, bool) {
	for i := range l.rules {
		h := header{rule: &l.rules[i], owner: owner, end: c}
		if h.levels&at != 0 && h.matchPattern(l) {
			return h, true
		}
	}
	return header{rule: &rule{}, owner: owner, end: c}, false
}

func (h *header) matchPattern(l *Language) bool {
	for _, p := range h.pattern {
		matched := false
		for _, choice := range p.choices {
			matched = matched || h.matchPart(l, choice)
		}
		if !matched && !p.optional {
			return false
		}
	}
	return true
}

// matchPart moves the header's end over one part of a pattern, and reports whether that is there.
func (h *header) matchPart(l *Language, part string) bool {
	c := h.end
	ok := true
	switch part {
	case "NAME", "CONSTANT", "CONSTRUCTOR":
		ok = c.isWord() && !l.keywords[c.text()]
		if part == "CONSTANT" {
			ok = ok && isUpper(c.text()[0])
		}
		if part == "CONSTRUCTOR" {
			ok = ok && c.is(h.owner)
		}
		h.name = c
		c = c.next()
	case "OWNER":
		h.owner, c, ok = readOwner(c, l.isJavaScript()) // there, ".prototype" is no part of it
	case "RECEIVER":
		ok = c.is("(")
		h.owner = lastWord(c.inside())
		c = c.over()
	case "PARAMETERS":
		ok = c.is("(")
		h.parameters = c
		c = c.over()
	case "TYPE":
		_, c, ok = readOwner(c, false)
	case "WORD":
		ok = c.isWord() && !c.startsLine()
		c = c.next()
	case "GENERICS":
		c = c.overGenerics()
	case "PATH":
		for c = c.skip("::"); c.next().is("::"); c = c.next().next() {
			h.owner = c.text()
		}
	default:
		ok = c.is(part)
		c = c.next()
	}
	if ok {
		h.end = c
	}
	return ok
}

// readOwner reads a type, such as a.B<C>[], or only one word if single is set. It returns the type's own name
// and the position after it.
func readOwner(c cursor, single bool) (name string, after cursor, ok bool) {
	c = c.skip("&", "mut", "dyn")
	for !single && c.isWord() && c.next().is(".", "::") {
		c = c.next().next()
	}
	after = c.next()
	for !single && after.is("<", "[") && after.overGenerics().at > after.at {
		after = after.overGenerics()
	}
	return c.text(), after, c.isWord()
}

// lastWord returns the last word of a range that is outside brackets.
func lastWord(c cursor) (word string) {
	for ; !c.done(); c = c.over() {
		if c.isWord() {
			word = c.text()
		}
	}
	return word
}
