package symbols

import (
	"path"
	"slices"
	"strings"
)

// A reference is what a name in a file stands for: a module, or a name in one.
type reference struct {
	qualifier string // as in [Use]
	name      string // "" for the module itself
}

func (r reference) path() string { return joinPath(r.qualifier, r.name) }

func joinPath(qualifier, name string) string {
	if qualifier == "" || name == "" {
		return qualifier + name
	}
	return qualifier + "/" + name
}

// importModule records that the file knows a module by a name.
func (s *scanner) importModule(local, module string) {
	s.bindImport(local, reference{qualifier: module})
}

func (s *scanner) bindImport(local string, ref reference) {
	s.imports[local] = ref
	if n := len(s.file.modules); n == 0 || s.file.modules[n-1] != ref.qualifier {
		s.file.modules = append(s.file.modules, ref.qualifier)
	}
	if !s.isGo() { // it may take the place of a definition; Go imports only packages
		s.file.provided[local] |= atTop
	}
}

// importName records the import of the name at a cursor, which is a use of it. An alias may follow the name.
func (s *scanner) importName(name cursor, module string) {
	local := name
	if name.next().is("as", ":") {
		local = name.next().next()
	}
	switch {
	case name.is("*"):
		s.file.open = true
	case name.is("self", "default"):
		s.importModule(strings.Replace(local.text(), "self", path.Base(module), 1), module)
	case name.isWord():
		s.bindImport(local.text(), reference{qualifier: module, name: name.text()})
		s.useImport(name, module, imported)
	}
}

// useImport records that an import statement itself uses a module's name.
func (s *scanner) useImport(name cursor, module string, f form) {
	s.addUse(name, Use{Name: name.text(), qualifier: module, form: f, Arguments: unknownArguments})
}

// readPath reads words with dots or double colons between them. It returns all but the last as a qualifier, and
// the position of the last, which may be no word.
func readPath(c cursor) (qualifier string, last cursor) {
	for c.isWord() && c.next().is(".", "::") {
		qualifier = joinPath(qualifier, c.text())
		c = c.next().next()
	}
	return qualifier, c
}

// Each of these methods reads a statement that starts with one of the language's importWords. It returns
// the position after what it has read, which is its argument if the statement imports nothing.

func (s *scanner) readGoImport(c cursor) cursor {
	end := c.next().over()
	if c.is("package") {
		s.file.packageName = c.next().text()
		return end
	}
	if c.next().isWord() || c.next().is(".") {
		end = end.next()
	}
	for c = c.upTo(end); !c.done(); c = c.next() {
		module := c.token().text
		switch alias := c.previous(); {
		case c.kind() != stringToken:
		case alias.is("."):
			s.file.open = true
		case alias.isWord() && !alias.is("import"):
			s.importModule(alias.text(), withoutVersion(module))
		default:
			s.importModule(goPackageName(module), withoutVersion(module))
		}
	}
	return end
}

// withoutVersion removes a final major version, such as /v2, from a Go import path.
func withoutVersion(module string) string {
	if trimmed := strings.TrimRight(module, "0123456789"); trimmed != module {
		if unversioned, ok := strings.CutSuffix(trimmed, "/v"); ok && strings.Count(unversioned, "/") <= 2 {
			return unversioned
		}
	}
	return module
}

// goPackageName returns the customary name of the package at an import path.
func goPackageName(module string) string {
	name, _, _ := strings.Cut(path.Base(withoutVersion(module)), ".")
	return strings.TrimSuffix(strings.TrimPrefix(name, "go-"), "-go")
}

func (s *scanner) readPythonImport(c cursor) cursor {
	if !c.startsLine() && !c.previous().is(":", ";") { // as in "yield from"
		return c
	}
	end := c.next()
	for !end.done() && !end.startsLine() && !end.is(";") {
		end = end.over()
	}
	keyword := c.upTo(end).find("import")
	names := keyword.next()
	if names.is("(") {
		names = names.inside()
	}
	module := pythonModule(c.next().upTo(keyword))
	for _, item := range names.items(false) {
		qualifier, last := readPath(item)
		switch {
		case c.is("from"):
			s.importName(item, module)
		case last.next().is("as"):
			s.importModule(last.next().next().text(), joinPath(qualifier, last.text()))
		default:
			s.importModule(item.text(), item.text())
		}
	}
	return end
}

// pythonModule returns the path of a module such as ..a.b, which is ../a/b.
func pythonModule(c cursor) (module string) {
	dots := 0
	for ; c.is(".", "..", "..."); c = c.next() {
		dots += len(c.text())
	}
	if dots > 0 {
		module = "." + strings.Repeat("/..", dots-1)
	}
	qualifier, last := readPath(c)
	return joinPath(joinPath(module, qualifier), last.text())
}

// readJavaScriptImport reads an import, an export from another module, or a declaration that requires one.
func (s *scanner) readJavaScriptImport(c cursor) cursor {
	names := c.next().skip("type")
	isName := func(c cursor) bool { return c.isWord() && !c.is("from") && !s.importWords[c.text()] }
	end := names
	for isName(end) || end.is("{", ",", "*") {
		if end.isWord() && end.next().isWord() && !end.is("as") && !end.next().is("as", "from") { // as in "class A"
			return c
		}
		end = end.over()
	}
	source, after := end.next(), end.next().next()
	if call := source.next(); end.is("=") && source.is("require") && call.is("(") && !call.over().is(".", "(") {
		source, after = call.next(), call.over()
	} else if !end.is("from") {
		return c
	}
	if source.kind() != stringToken {
		return c
	}
	s.importJavaScriptNames(names.upTo(end), source.token().text)
	return after
}

func (s *scanner) importJavaScriptNames(names cursor, module string) {
	if extension := path.Ext(module); slices.Contains(s.extensions, extension) {
		module = strings.TrimSuffix(module, extension)
	}
	for _, item := range names.items(false) {
		switch {
		case item.is("{"):
			for _, name := range item.inside().items(false) {
				if name.is("type") && name.next().isWord() {
					name = name.next()
				}
				s.importName(name, module)
			}
		case item.next().is("as"):
			s.importModule(lastWord(item), module)
		case item.isWord():
			s.importModule(item.text(), module)
			s.useImport(item, module, imported|wholeModule)
		default:
			s.file.open = true
		}
	}
}

func (s *scanner) readRustImport(c cursor) cursor {
	end := c.find(";")
	s.readRustTree(c.next().upTo(end), "", 0)
	return end
}

// readRustTree reads what follows "use", such as a::{b, c::d as e}.
func (s *scanner) readRustTree(c cursor, module string, depth int) {
	qualifier, last := readPath(c.skip("::"))
	s.useImportedTypes(c.skip("::"), module)
	module = joinPath(module, qualifier)
	if !last.is("{") || depth == maxNesting {
		s.importName(last, module)
		return
	}
	for _, item := range last.inside().items(false) {
		s.readRustTree(item, module, depth+1)
	}
}

func (s *scanner) readJavaImport(c cursor) cursor {
	qualifier, last := readPath(c.next().skip("static"))
	if c.is("package") {
		s.file.packageName = joinPath(qualifier, last.text())
	} else {
		s.useImportedTypes(c.next().skip("static"), "")
		s.importName(last, qualifier)
	}
	return last.next()
}

// useImportedTypes records a use of each type that an import's path goes through, as Cart is in shop.Cart.Size.
func (s *scanner) useImportedTypes(c cursor, module string) {
	for ; c.isWord() && c.next().is(".", "::"); c = c.next().next() {
		if module != "" && isCapitalized(c.text()) {
			s.useImport(c, module, imported)
		}
		module = joinPath(module, c.text())
	}
}
