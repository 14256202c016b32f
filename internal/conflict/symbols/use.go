package symbols

import (
	"slices"
	"strings"
)

// readUses reads the imports, the types of the fields, and then the uses of every statement.
func (s *scanner) readUses() {
	isDynamic := false
	for _, st := range s.statements {
		for c := st.tokens; !c.done(); c = c.next() {
			isDynamic = isDynamic || c.isWord() && s.dynamic[c.text()]
			if c.isWord() && s.importWords[c.text()] && !c.isMember() {
				c = s.blankImport(c)
			}
			s.readFieldAssignment(c, st.header.owner)
		}
		switch h := st.header; {
		case h.kind == Value:
			s.declareField(h.owner, h.name.text(), s.typeOfField(h.name))
		case h.kind == Function && h.name.is("constructor"):
			s.readParameterFields(h)
		case h.kind == Function && h.owner == "" && !s.isRuby():
			s.results.declare(h.name.text(), s.resultType(h.parameters))
		}
	}
	for _, st := range s.statements {
		s.readLocals(st)
		for name := range s.locals {
			s.file.locals[name] = true
		}
		s.readStatementUses(st, isDynamic)
	}
	slices.SortStableFunc(s.file.Uses, func(a, b Use) int { return int(a.Line - b.Line) })
}

// blankImport reads an import, and marks its words so that they count as no further uses. It
// returns the position of its last token.
func (s *scanner) blankImport(c cursor) cursor {
	end := s.readImport(s, c)
	for at := c.upTo(end); !at.done(); at = at.next() {
		if at.isWord() {
			at.token().kind = importToken
		}
	}
	c.at = max(c.at, end.at-1)
	return c
}

// readFieldAssignment records the type of a field that has no declaration, as in "self.cart = Cart()".
func (s *scanner) readFieldAssignment(c cursor, owner string) {
	if !s.isScript() || !c.isWord() || !c.next().is("=") {
		return
	}
	followsSelf := c.previous().is(".") && s.selfWords[c.previous().previous().text()]
	if followsSelf || strings.HasPrefix(c.text(), "@") {
		if typ := s.typeOfValue(c.next().next()); !typ.done() {
			s.declareField(owner, c.text(), typ)
		}
	}
}

// readParameterFields records the types of the fields that a TypeScript constructor declares, as in
// "constructor(private cart: Cart)".
func (s *scanner) readParameterFields(h header) {
	for _, item := range h.parameters.inside().items(true) {
		if name, _ := s.readPrefix(item); s.modifiers[name.previous().text()] {
			s.declareField(h.owner, name.text(), s.typeAfter(name))
		}
	}
}

func (s *scanner) declareField(owner, name string, typ cursor) {
	if s.fields[owner] == nil {
		s.fields[owner] = variables{}
	}
	s.fields[owner].declare(name, typ)
}

func (s *scanner) typeOfField(name cursor) cursor {
	if s.isJava() {
		if typ, ok := s.typeBefore(name); ok {
			return typ
		}
		return cursor{}
	}
	return s.typeAfter(name)
}

// readStatementUses records the uses in a statement, and the names that it may provide. In a file that defines
// names at run time, those include the words of its strings.
func (s *scanner) readStatementUses(st statement, isDynamic bool) {
	h := st.header
	provides := s.providesAt(h)
	var brackets []cursor // those that are open
	for c := st.tokens; !c.done(); c = c.next() {
		t := c.token()
		switch t.kind {
		case openToken:
			brackets = append(brackets, c)
		case closeToken:
			brackets = brackets[:max(len(brackets)-1, 0)]
		case stringToken, symbolToken:
			if isDynamic || t.kind == symbolToken && h.kind != Function {
				s.provideWords(t.text)
			}
			if t.kind == symbolToken {
				s.readSymbolUse(c, st)
			}
		case wordToken:
			isDefined := c.at == h.name.at && h.kind != noKind
			isKeyword := s.keywords[t.text] && !c.isMember()
			if isDefined || isKeyword {
				continue
			}
			_, isLocal := s.locals[t.text]
			isNested := isLocal && len(brackets) > 1 // as a callback's variables are
			if provides != 0 && !c.isMember() && !isNested {
				s.file.provided[t.text] |= provides
			}
			s.readUse(c, h.owner, brackets)
		default:
		}
	}
}

// readSymbolUse records the use that a Ruby symbol makes where it is known to name a method: in "map(&:price)", and
// in a callback such as "before_save :check_price".
func (s *scanner) readSymbolUse(c cursor, st statement) {
	u := Use{Name: c.token().text, enclosing: st.header.owner, Arguments: unknownArguments}
	first := st.tokens
	isCallback := strings.HasPrefix(first.text(), "before_") || strings.HasPrefix(first.text(), "after_")
	switch {
	case c.previous().is("&"):
		u.form = member | instance
		s.addUse(c, u)
	case isCallback && c.at == first.next().at:
		s.addUse(c, u)
	}
}

// providesAt returns the level at which a statement may supply any of its words as a name, or 0 if it cannot. Of
// the compiled languages only Rust has such statements, its macros.
func (s *scanner) providesAt(h header) level {
	mayBeMacro := s.isRust() && h.pattern == nil // no rule has matched it
	switch {
	case h.kind == Function, !s.isScript() && !mayBeMacro:
		return 0
	case h.owner != "":
		return inType
	}
	return atTop
}

func (s *scanner) provideWords(text string) {
	const maxLength = 1 << 10
	for word := range strings.FieldsSeq(text[:min(len(text), maxLength)]) {
		s.file.provided[word] |= atTop
	}
}

// readUse records the use that a word makes, if it makes one.
func (s *scanner) readUse(c cursor, enclosing string, brackets []cursor) {
	u := Use{Name: c.text(), enclosing: enclosing}
	_, isLocal := s.locals[u.Name]
	switch ref, isImported := s.imports[u.Name]; {
	case c.isMember():
		u.qualifier, u.form = s.readQualifier(c, enclosing)
		u.receiver = wordBefore(c)
	case s.isKey(c):
		if len(brackets) == 0 || !s.isLiteral(brackets[len(brackets)-1]) {
			return
		}
		u.qualifier, u.form = s.resolveType(pathStart(brackets[len(brackets)-1].previous()), enclosing)
	case isLocal, s.selfWords[u.Name]:
		return
	case isImported && ref.name == "":
		if !s.isJavaScript() { // only there can a module itself be a definition, its default export
			return
		}
		u.qualifier, u.form = ref.qualifier, imported|wholeModule
	case isImported:
		u.Name, u.qualifier, u.form = ref.name, ref.qualifier, imported
	}
	u.Arguments = s.countArguments(c)
	s.addUse(c, u)
}

func (s *scanner) addUse(at cursor, u Use) {
	u.Line = at.token().line
	s.file.Uses = append(s.file.Uses, u)
}

// isKey reports whether a word names a field, an argument or a label, rather than a value.
func (s *scanner) isKey(c cursor) bool {
	next := c.next().skip("?")
	if next.is(":") && c.previous().is("?", "case") {
		return false
	}
	if next.is(":") {
		endsPythonHeader := s.isPython() && !c.previous().is("(", ",", "{") && !c.startsLine() // as in "if ready:"
		return !endsPythonHeader
	}
	return s.indented && c.next().is("=") && !c.previous().is(":", "|") // a type may come before a default
}

// isLiteral reports whether a bracket opens the fields of a named struct.
func (s *scanner) isLiteral(bracket cursor) bool {
	hasLiterals := s.isGo() || s.isRust()
	typ := bracket.previous()
	if !hasLiterals || !bracket.is("{") || !typ.isWord() || s.keywords[typ.text()] {
		return false
	}
	before := pathStart(typ).previous()
	if before.is("]", ")", "*", "->") { // it is the type of an element or a result
		return false
	}
	return !s.keywords[before.text()] || before.is("return", "let")
}

// pathStart returns the first of the words, with dots or double colons between them, that end at a cursor.
func pathStart(last cursor) cursor {
	const maxWords = 16
	for i := 0; i < maxWords && last.isMember() && last.previous().previous().isWord(); i++ {
		last = last.previous().previous()
	}
	return last
}

// wordBefore returns the word before a member's dot, or before the brackets there. It returns "" if there is none.
func wordBefore(member cursor) string {
	c := member.previous().previous()
	if c.is("!", "?") { // as in cart!.add and cart?.add
		c = c.previous()
	}
	if c.kind() == closeToken {
		c.at = int(c.token().partner) - 1
	}
	if !c.isWord() {
		return ""
	}
	return c.text()
}

// readQualifier returns the qualifier and the form of a word that follows a dot or a double colon.
func (s *scanner) readQualifier(name cursor, enclosing string) (string, form) {
	first := pathStart(name)
	words := (name.at - first.at) / 2 // before the name, each with its dot
	second := first.next().next()
	isSelf := s.selfWords[first.text()] && !name.previous().is("::")
	typ, isVariable := s.typeOfVariable(first, enclosing)
	switch {
	case words == 0:
		return s.resolveType(s.typeMadeBefore(name), enclosing)
	case first.isMember(): // it starts with a call, an index or a literal
		return "", member | instance
	case isSelf && words == 1, isSelf && words == 2 && s.isRuby() && second.is("class"):
		return enclosing, member | instance
	case isSelf && words == 2 && !s.isRuby():
		return s.resolveType(s.fields[enclosing][second.text()], enclosing)
	case isVariable && words == 1:
		return s.resolveType(typ, enclosing)
	case isVariable && words == 2 && typ.isWord() && !typ.next().is(".", "::"): // its type may be in this file
		return s.resolveType(s.fields[typ.text()][second.text()], enclosing)
	case isVariable, s.isRust() && name.previous().is("."):
		return "", member | instance
	}
	return s.resolvePath(first.upTo(name.previous()), enclosing)
}

// typeOfVariable reports whether the word that starts a path is a variable, and returns its type if that is known.
func (s *scanner) typeOfVariable(word cursor, enclosing string) (typ cursor, ok bool) {
	name := word.text()
	if word.next().is("::") {
		return typ, false
	}
	if typ, ok = s.locals[name]; ok {
		return typ, true
	}
	if _, isImported := s.imports[name]; isImported || isCapitalized(name) {
		return typ, false
	}
	if s.implicitSelf {
		typ, ok = s.fields[enclosing][name]
		return typ, ok
	}
	typ = s.fields[""][name]
	return typ, typ.isWord()
}

// typeMadeBefore returns the type in an expression such as "new T().name" or "T::new().name", given the name.
func (s *scanner) typeMadeBefore(name cursor) cursor {
	end := name.previous().previous()
	if end.kind() != closeToken {
		return cursor{}
	}
	start := end
	start.at = int(end.token().partner) - 1
	if start = pathStart(start); start.previous().is("new") {
		start = start.previous()
	}
	if start.isMember() {
		return cursor{}
	}
	return s.typeOfValue(start.upTo(end.next()))
}

// resolveType returns the qualifier and the form of a member of a value whose type is at a cursor.
func (s *scanner) resolveType(typ cursor, enclosing string) (string, form) {
	if !typ.isWord() {
		return "", member | instance
	}
	_, last := readPath(typ)
	qualifier, f := s.resolvePath(typ.upTo(last.next()), enclosing)
	return qualifier, f | instance
}

// resolvePath expands the first word of a path through the file's imports.
func (s *scanner) resolvePath(c cursor, enclosing string) (string, form) {
	qualifier, f := c.text(), member
	ref, isImported := s.imports[qualifier]
	switch {
	case isImported:
		qualifier = ref.path()
		f |= imported
	case qualifier == "Self":
		qualifier = enclosing
	case s.isRust() && !isCapitalized(qualifier), s.isJava() && !isCapitalized(qualifier) && !c.next().done():
		f |= imported // a module needs no import to be named in full
	}
	for c = c.next(); !c.done(); c = c.next() {
		if c.isWord() {
			qualifier = joinPath(qualifier, c.text())
		}
	}
	return qualifier, f
}
