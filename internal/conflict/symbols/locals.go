package symbols

import (
	"slices"
	"strings"
)

// variables holds the declared names of a statement or a file, each with the position of its type. That is done
// if the type is not known, or is not the same in all the declarations of the name.
type variables map[string]cursor

func (v variables) declare(name string, typ cursor) {
	if old, again := v[name]; again && (old.done() || typeName(old) != typeName(typ)) {
		typ = cursor{}
	}
	v[name] = typ
}

// typeName returns the name of the type at a cursor, without its qualifier.
func typeName(c cursor) string {
	_, last := readPath(c)
	return last.text()
}

// readLocals collects the names that a statement declares at any depth. It takes no notice of the blocks within
// the statement, so a name that is local anywhere in it is local in all of it.
func (s *scanner) readLocals(st statement) {
	clear(s.locals)
	if !st.header.parameters.done() {
		s.declareParameters(st.header.parameters.inside())
	}
	for c := st.tokens; !c.done(); c = c.next() {
		switch kind := c.kind(); {
		case kind == wordToken && !c.isMember():
			s.readDeclaration(c, st.header)
		case kind == punctuationToken:
			s.readOperands(c)
		case c.is("(") && s.isParameterList(c):
			s.declareParameters(c.inside())
		}
	}
}

// readDeclaration declares the names that a word introduces, or the word itself if a type precedes it.
func (s *scanner) readDeclaration(c cursor, h header) {
	if s.isJava() && c.at != h.name.at && c.next().is("=", ";", ",", ")", ":") {
		if typ, ok := s.typeBefore(c); ok {
			s.locals.declare(c.text(), typ)
		}
	}
	if s.binders[c.text()] && c.next().at != h.name.at {
		s.declareList(c.next())
	}
	if s.functionWords[c.text()] {
		s.declareSignature(c.next())
	}
}

// typeBefore returns the start of the type in a declaration such as "List<T> name", if the name is in one.
func (s *scanner) typeBefore(name cursor) (cursor, bool) {
	c := name.previous()
	switch {
	case c.is("]", "..."):
		return cursor{}, true
	case c.is(">"):
		c = beforeGenerics(c)
	}
	return pathStart(c), c.isWord() && !s.keywords[c.text()]
}

// beforeGenerics returns the position before the type arguments that end at a cursor, if any do.
func beforeGenerics(c cursor) cursor {
	for depth := 0; c.isWord() || c.is("<", ">", ",", ".", "?", "[", "]", "&"); c = c.previous() {
		if c.is(">") {
			depth++
		} else if c.is("<") {
			depth--
		}
		if depth == 0 {
			return c.previous()
		}
	}
	return cursor{}
}

// readOperands declares the names beside an operator such as ":=", an arrow, or the bar that opens a block.
func (s *scanner) readOperands(c cursor) {
	before := c.previous()
	switch {
	case c.is(":="), s.assignDeclares && c.is("=", "||="):
		s.declareTargets(c)
	case s.isPython() && c.is(":") && before.isWord() && before.startsLine(): // as in "count: int"
		s.declare(before)
	case c.is(s.arrow) && before.isWord() && !before.isMember() && !isUpper(before.text()[0]): // as in "x => x"
		s.locals.declare(before.text(), cursor{})
	case s.isRuby() && c.is("=>") && c.next().isWord() && c.next().next().startsLine(): // as after "rescue"
		s.locals.declare(c.next().text(), cursor{})
	case s.functionWords[c.text()]:
		s.declareSignature(c.next())
	case c.is("|") && before.is("do", "{", "(", ",", "=", "move"):
		s.declareParameters(c.next().upTo(c.next().find("|", ";", "{")))
	}
}

// declareTargets declares the names before an assignment, unless it gives an argument by keyword.
func (s *scanner) declareTargets(assignment cursor) {
	last := assignment.previous()
	first := last
	for !first.startsLine() && first.previous().is(",") && first.previous().previous().isWord() {
		first = first.previous().previous()
	}
	isKeyword := assignment.is("=") && !first.startsLine() && first.previous().is("(", ",", ":")
	for c := first; last.isWord() && !isKeyword && c.at <= last.at; c = c.next().next() {
		switch {
		case c.isMember():
		case c.at == first.at:
			s.locals.declare(c.text(), s.typeOfValue(assignment.next()))
		default:
			s.locals.declare(c.text(), cursor{})
		}
	}
}

// rustItems are the words that declare a name with a capital.
var rustItems = []string{"const", "static", "struct", "enum", "type"}

// declareList declares what follows a word such as "let": names and patterns, with commas between them.
func (s *scanner) declareList(c cursor) {
	for {
		c = c.skip("mut", "ref", "&", "*")
		if _, last := readPath(c); s.isRust() && isCapitalized(last.text()) && !c.previous().is(rustItems...) {
			c = last.next() // the name of a variant or struct in a pattern is a use
		}
		switch {
		case c.is("(") && s.isGo():
			s.declareGroup(c.inside())
		case c.kind() == openToken:
			s.declarePattern(c.inside())
		case c.isWord():
			s.declare(c)
		}
		if c = c.over(); !c.is(",") {
			return
		}
		c = c.next()
	}
}

// declareGroup declares the names that start each line of a group in Go.
func (s *scanner) declareGroup(c cursor) {
	for ; !c.done(); c = c.over() {
		if c.isWord() && (c.startsLine() || c.at == c.start) {
			s.declareList(c)
		}
	}
}

// declarePattern declares all the names in a pattern that takes a value apart.
func (s *scanner) declarePattern(c cursor) {
	for ; !c.done(); c = c.next() {
		if c.isWord() && !c.isMember() && (!s.isRust() || !isUpper(c.text()[0])) {
			s.locals.declare(c.text(), cursor{})
		}
	}
}

// declareSignature declares the parameters that follow a word such as "func". A name may come first, and Go
// has up to three lists.
func (s *scanner) declareSignature(c cursor) {
	for range 3 {
		if c = c.skip("self", ".", "*"); c.isWord() && !c.startsLine() {
			c = c.next().overGenerics()
		}
		if !c.is("(") {
			break
		}
		s.declareParameters(c.inside())
		c = c.over()
	}
	if s.isRuby() && c.isWord() && !c.startsLine() && c.previous().isWord() { // it needs no parentheses
		s.declareList(c)
	}
}

// isParameterList reports whether a parenthesis opens the parameters of a function that has no keyword.
func (s *scanner) isParameterList(c cursor) bool {
	after := c.over()
	isCondition := s.keywords[c.previous().text()] && !c.previous().is("return") // as in "if (a) {"
	if s.arrow == "" || isCondition {
		return false
	}
	hasResultType := after.is(":") && !c.previous().is("?") && !c.previous().isWord()
	return after.is(s.arrow) || s.isJavaScript() && (after.is("{") || hasResultType)
}

// declareParameters declares the names in a list of parameters.
func (s *scanner) declareParameters(list cursor) {
	items := list.items(!s.indented)
	if s.isGo() && !slices.ContainsFunc(items, s.hasNameAndType) {
		return // a list of types
	}
	for _, item := range items {
		item, _ = s.readPrefix(item.skip("&", "mut", "ref", "*", "**", "..."))
		isOnlyType := s.isRust() && isCapitalized(item.text())
		switch {
		case s.isJava() && !item.next().done(): // [scanner.readDeclaration] finds it
		case item.kind() == openToken:
			s.declarePattern(item.inside())
		case item.isWord() && !isOnlyType:
			s.declare(item)
		}
	}
}

// hasNameAndType reports whether a parameter in Go is more than a type.
func (s *scanner) hasNameAndType(item cursor) bool {
	return item.isWord() && !s.keywords[item.text()] && !item.next().done() && !item.next().is(".")
}

// declare declares a name whose type, or else whose value, may follow it.
func (s *scanner) declare(name cursor) {
	s.locals.declare(name.text(), s.typeAfter(name))
}

// typeAfter returns the type that follows a name in its declaration, or that of the value which follows.
func (s *scanner) typeAfter(name cursor) cursor {
	c := name.next().skip("?")
	switch {
	case c.is("="):
		return s.typeOfValue(c.next())
	case c.is(":") && !s.isRuby(), s.isGo() && !c.startsLine():
		c = c.skip(":", "*", "&", "mut")
		if _, last := readPath(c); last.isWord() && !s.keywords[c.text()] && !last.next().is("|") {
			return c
		}
	}
	return cursor{}
}

// resultType returns the type that follows a function's parameters, or the first of several.
func (s *scanner) resultType(parameters cursor) cursor {
	c := parameters.over()
	if s.isGo() && c.is("(") && !s.hasNameAndType(c.inside().upTo(c.inside().find(","))) {
		c = c.next()
	}
	c = c.skip(":", "->", "*", "&")
	if _, last := readPath(c); !last.isWord() || c.startsLine() || s.keywords[c.text()] || last.next().is("|") {
		return cursor{}
	}
	return c
}

// typeOfValue returns the type of an expression that only makes a value, as T{}, new T(), T() and T.new do, or that
// only calls one of the file's functions.
func (s *scanner) typeOfValue(c cursor) cursor {
	isNew := c.is("new")
	c = c.skip("new", "&")
	_, last := readPath(c)
	after := last.next().overGenerics()
	isChained := after.is("(", "{") && after.over().is(".", "?.", "[")
	if isChained || !last.isWord() {
		return cursor{}
	}
	switch {
	case last.is("new") && last.isMember():
		return c.upTo(last.previous())
	case isNew, after.is("{") && (s.isGo() || s.isRust()):
		return c
	case after.is("(") && s.isPython() && isCapitalized(last.text()):
		return c
	case after.is("(") && last.at == c.at:
		return s.results[c.text()]
	}
	return cursor{}
}

// isCapitalized reports whether a name starts with a capital, after any underscores.
func isCapitalized(name string) bool {
	name = strings.TrimLeft(name, "_")
	return name != "" && isUpper(name[0])
}
