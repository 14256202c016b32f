package symbols

import (
	"slices"
	"strings"
)

// A scanner reads one file. It first splits it into statements, and then reads the uses in each, once all the
// imports and fields are known.
type scanner struct {
	*Language
	file       *File
	statements []statement
	defined    map[[2]string]int    // the index of each definition, by owner and name
	imports    map[string]reference // by the name that the file knows it by
	fields     map[string]variables // by the type that has them; those of "" are the file's own variables
	results    variables            // the types that the functions outside types return
	locals     variables            // those of the statement that is being read
}

func newScanner(l *Language) *scanner {
	return &scanner{
		Language: l,
		file:     &File{language: l, provided: map[string]level{}, locals: wordSet{}},
		defined:  map[[2]string]int{},
		imports:  map[string]reference{},
		fields:   map[string]variables{},
		results:  variables{},
		locals:   variables{},
	}
}

// A statement is one at a [level], with all that is nested in it but a body that has statements of its own.
type statement struct {
	tokens cursor
	header header
}

// A place is where a statement is.
type place struct {
	level     level
	owner     string
	overrides bool // as in [Definition]
	depth     int
}

// A prefix is the annotations and modifiers at the start of a statement.
type prefix struct {
	decorated bool // by something that may change what a function takes
	overrides bool
	static    bool
}

// readStatements reads the statements in a range.
func (s *scanner) readStatements(c cursor, in place) {
	for !c.done() {
		start, p := s.readPrefix(c)
		h, _ := s.matchHeader(start, in.level, in.owner)
		end := s.endOfStatement(c, start, h, in)
		whole := c.upTo(end)
		h.end.end = whole.end
		if h.kind != noKind && !h.name.done() {
			p.overrides = p.overrides || in.overrides
			s.addDefinition(h, whole, p)
			s.addFurtherValues(h, whole, in)
		}
		if body, ok := s.bodyOf(h); ok && in.depth < maxNesting {
			whole.end = body.start
			s.statements = append(s.statements, statement{whole, h})
			s.readStatements(body, h.inner(in))
		} else {
			s.statements = append(s.statements, statement{whole, h})
		}
		c.at = end.at
	}
}

// inner returns the place of the statements in a header's body.
func (h header) inner(outer place) place {
	in := place{level: h.body, owner: h.owner, depth: outer.depth + 1}
	switch {
	case h.body == sameLevel:
		in.level = outer.level
	case h.body == inTraitImpl:
		in.level = inType
		in.owner, _, _ = readOwner(h.end, false)
		in.overrides = true
	case h.kind == Type:
		in.owner = h.name.text()
	}
	return in
}

// readPrefix returns the position after a statement's annotations and modifiers, and what they say.
func (s *scanner) readPrefix(c cursor) (cursor, prefix) {
	var p prefix
	for {
		next := c.next()
		switch {
		case c.is("@") && !next.is("interface"):
			for next.next().is(".") {
				next = next.next().next()
			}
			p.overrides = p.overrides || strings.EqualFold(next.text(), "override")
			p.static = p.static || next.is("staticmethod")
			if s.indented && !next.is("staticmethod", "classmethod", "abstractmethod") {
				p.decorated = true
			}
			if c = next.next(); c.is("(") && !c.startsLine() {
				c = c.over()
			}
		case c.is("#") && next.skip("!").is("["):
			c = next.skip("!").over()
		case c.is("pub") && next.is("("):
			c = next.over()
		case s.modifiers[c.text()] && s.isModified(next), c.kind() == stringToken && c.previous().is("extern"):
			p.overrides = p.overrides || c.is("override")
			c = next
		default:
			return c, p
		}
	}
}

// isModified reports whether a token can follow a modifier, which is otherwise a name such as JavaScript's "get".
func (s *scanner) isModified(c cursor) bool {
	if s.indented && c.startsLine() {
		return false
	}
	return c.isWord() || c.is("*", "@") || c.kind() == stringToken || s.isJava() && c.is("<")
}

// endOfStatement returns the start of the next statement, given the start of this one and of its header.
func (s *scanner) endOfStatement(first, start cursor, h header, in place) cursor {
	indent := first.token().indent
	separators := []string{";"}
	if s.endsAtComma(h, in) {
		separators = []string{";", ","}
	}
	c := start.over()
	if h.end.at > c.at && !h.end.previous().is("[", "{", ",", ";") {
		c = h.end
	}
	for ; !c.done(); c = c.over() {
		if s.startsStatement(c, h, indent) {
			break
		}
		afterBody := c.previous().is("}") && h.kind != Value && c.isWord() && !c.is("from", "as")
		if !s.indented && (afterBody || c.previous().is(separators...)) {
			break
		}
	}
	return c
}

// endsAtComma reports whether a statement is an item of a list: an export, a variant, or a field in Rust.
func (s *scanner) endsAtComma(h header, in place) bool {
	if h.kind != Value {
		return in.level == inExports
	}
	return in.level == inExports || in.level == inEnum || in.level == inType && s.isRust()
}

// startsStatement reports whether a token starts a line and a new statement, given the header and the indentation of
// the statement before it.
func (s *scanner) startsStatement(c cursor, last header, indent int32) bool {
	switch {
	case !c.startsLine():
		return false
	case c.is("where") && !s.indented, last.kind == Function && c.is("rescue", "ensure", "else"): // a further clause
		return false
	case s.isRuby() && c.is("def") && (last.kind == Function || last.end.is("end")): // however it is indented
		return true
	}
	canStart := c.isWord() || c.is("@", "#", "*") || s.indented && c.kind() == stringToken
	return canStart && (indent == 0 || c.token().indent <= indent)
}

// bodyOf returns the range of a statement's body, if it has one that can hold definitions.
func (s *scanner) bodyOf(h header) (cursor, bool) {
	c := h.end
	switch {
	case h.body == 0:
		return c, false
	case s.indented:
		for !c.done() && !c.startsLine() {
			c = c.over()
		}
		c.start = c.at
		return c, !c.done()
	case h.body == inGroup:
		return c.inside(), c.is("(")
	case h.body == inExports:
		return c.inside(), c.is("{")
	}
	c = c.overGenerics().find("{")
	return c.inside(), !c.done()
}

// addDefinition records the definition that a statement makes. It merges an overload or a constructor into the
// definition that is already there.
func (s *scanner) addDefinition(h header, whole cursor, p prefix) {
	d := Definition{Name: h.name.text(), Owner: h.owner, Kind: h.kind, Line: int(h.name.token().line)}
	isSpecial := strings.HasPrefix(d.Name, "__") && strings.HasSuffix(d.Name, "__") // as Python's __eq__ is
	d.overrides = p.overrides || isSpecial
	d.header, d.body = fingerprints(whole, h.name)
	if h.kind == Function && !p.decorated {
		d.Arities, d.takesSelf = s.readArity(h, p)
	}
	isConstructor := h.kind == Function && d.Owner != "" &&
		(d.Name == s.constructor || s.isJava() && d.Name == d.Owner)
	if isConstructor {
		s.addConstructor(d)
		return
	}
	i, again := s.defined[[2]string{d.Owner, d.Name}]
	if !again {
		s.defined[[2]string{d.Owner, d.Name}] = len(s.file.Definitions)
		s.file.Definitions = append(s.file.Definitions, d)
		return
	}
	first := &s.file.Definitions[i]
	if first.Arities == nil || d.Arities == nil {
		first.Arities = nil
	} else {
		first.Arities = append(first.Arities, d.Arities...)
	}
}

// addFurtherValues records the names after the first in a declaration such as "var a, b int".
func (s *scanner) addFurtherValues(h header, whole cursor, in place) {
	if h.kind != Value || s.endsAtComma(h, in) {
		return
	}
	for h.name.next().is(",") && h.name.next().next().isWord() {
		h.name = h.name.next().next()
		s.addDefinition(h, whole, prefix{})
	}
}

// addConstructor gives a constructor's arities to its type, by whose name it is called.
func (s *scanner) addConstructor(d Definition) {
	if d.Arities == nil {
		d.Arities = []Arity{{Max: Unlimited}}
	}
	for i, owner := range slices.Backward(s.file.Definitions) {
		if owner.Name == d.Owner && owner.Kind == Type {
			s.file.Definitions[i].Arities = slices.Concat(owner.Arities, d.Arities)
			return
		}
	}
}

// fingerprints returns the hashes by which a [Definition] is known under another name.
func fingerprints(whole, name cursor) (header, body uint64) {
	const minTokens = 8
	for c := whole; !c.done(); c = c.next() {
		t := c.token()
		if t.text == name.text() {
			continue
		}
		body = body*fnvPrime + Hash(t.text)
		if t.line == name.token().line {
			header = header*fnvPrime + Hash(t.text)
		}
	}
	if whole.end-whole.start < minTokens {
		body = 0
	}
	return header, body
}

const fnvPrime = 1099511628211

// Hash returns the FNV-1a hash of a word. Unlike hash/fnv, it allocates nothing.
func Hash(word string) uint64 {
	hash := uint64(14695981039346656037)
	for i := range len(word) {
		hash = (hash ^ uint64(word[i])) * fnvPrime
	}
	return hash
}
