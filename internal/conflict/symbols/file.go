// Package symbols finds what a source file defines and uses, in Go, Python, JavaScript, TypeScript, Rust, Java
// and Ruby. It is pure.
//
// It has no parser. One lexer drops comments and strings, and matches brackets. A file's outer statements, and
// those in the bodies of its types, are then matched against a few patterns for each language; whatever is deeper
// is local. Every other word is a use, unless the statement around it declares that name. A use keeps its
// qualifier, expanded through the file's imports and the declared types of its variables, and a [Matcher] judges
// from that whether it refers to a definition. Where the scanner is in doubt, it records no use and no number of
// arguments, so that its errors are omissions.
package symbols

import (
	"slices"
	"strings"
)

// A File is what one version of a source file defines and uses. It must not be changed.
type File struct {
	Definitions []Definition // in order; overloads and a type's constructors are merged into one
	Uses        []Use        // in order

	language    *Language
	lines       []string
	size        int // of the source, in bytes
	packageName string
	modules     []string         // those that it imports, or imports from
	open        bool             // it imports all the names of some module
	provided    map[string]level // see [File.MayProvide]
	locals      wordSet          // of all its statements
}

// A Kind is a kind of [Definition].
type Kind uint8

// The kinds.
const (
	noKind   Kind = iota
	Function      // or method
	Type          // with members of its own
	Value         // a constant, variable, field, variant, alias or macro
)

// A Definition is a name that other code can use. Nothing within a function is one.
type Definition struct {
	Name  string
	Owner string // the type that it is a member of, if any
	Kind  Kind
	Line  int

	// Arities are the numbers of arguments that it takes. It is nil if they are not known, or do not matter.
	Arities []Arity

	overrides bool   // it implements what a base type defines, so its name does not go with it
	takesSelf bool   // a call by way of its type passes the receiver too
	header    uint64 // a hash of its first line, apart from its name
	body      uint64 // a hash of all of it, apart from its name; 0 if that is too short to tell it by
}

// A Use is a word that may refer to a definition.
type Use struct {
	Name      string
	qualifier string // the modules and types before the name, with a slash between them
	enclosing string // the type around the use
	receiver  string // of a member, the word before it: "cart" in s.cart.Add or cart().Add
	Line      int32
	Arguments int16 // how many it is called with; -1 if it is not called, or that is not sure
	form      form
}

// A form says how a [Use] is qualified.
type form uint8

const (
	imported    form = 1 << iota // the qualifier starts with a module's path
	member                       // it is written after a qualifier
	instance                     // it is a member of a value, whose type is the qualifier if there is one
	wholeModule                  // see [Use.IsDefaultImport]
)

// IsDefaultImport reports whether the use is of a whole JavaScript module, under a name that its importer chose.
func (u Use) IsDefaultImport() bool { return u.form&wholeModule != 0 }

// Scan reads a source. It reports false if a bracket, string or comment is not closed, as in the middle of an
// edit, since nothing after that can be trusted.
func Scan(l *Language, source string) (*File, bool) {
	tokens, ok := lex(l, source)
	if !ok {
		return nil, false
	}
	s := newScanner(l)
	s.file.lines = strings.Split(withoutBOM(source), "\n")
	s.file.size = len(source)
	s.readStatements(cursor{tokens: tokens, end: len(tokens)}, place{level: atTop})
	s.readUses()
	return s.file, true
}

// ScanDefinitions is [Scan] for a caller that needs only the definitions, and takes a third of the time.
func ScanDefinitions(l *Language, source string) ([]Definition, bool) {
	tokens, ok := lex(l, source)
	if !ok {
		return nil, false
	}
	s := newScanner(l)
	s.readStatements(cursor{tokens: tokens, end: len(tokens)}, place{level: atTop})
	definitions := slices.Clone(s.file.Definitions)
	for i, d := range definitions { // or the whole source would be kept
		definitions[i].Name, definitions[i].Owner = strings.Clone(d.Name), strings.Clone(d.Owner)
	}
	return definitions, true
}

// Bytes returns about how much memory the File takes. It may be nil.
func (f *File) Bytes() int {
	const definitionBytes, useBytes, wordBytes = 104, 88, 24
	if f == nil {
		return 0
	}
	words := len(f.provided) + len(f.locals) + len(f.lines)
	return f.size + definitionBytes*len(f.Definitions) + useBytes*cap(f.Uses) + wordBytes*words
}

// Line returns a line of the source, counted from 1, without its end.
func (f *File) Line(number int) string {
	if number < 1 || number > len(f.lines) {
		return ""
	}
	return strings.TrimSuffix(f.lines[number-1], "\r")
}

// DefinesRival reports whether the file has a definition that is [Language.Rivals] with another.
func (f *File) DefinesRival(other *Definition) bool {
	return slices.ContainsFunc(f.Definitions, func(d Definition) bool { return f.language.Rivals(&d, other) })
}

// Rivals reports whether a use of one definition could be taken for a use of another: they have the same name, and
// both or neither are members of a type.
func (l *Language) Rivals(a, b *Definition) bool {
	return a.Name == b.Name && (l.implicitSelf || (a.Owner == "") == (b.Owner == ""))
}

// HasLocal reports whether any of the file's functions declares a name for itself.
func (f *File) HasLocal(name string) bool { return f.locals[name] }

// MayProvide reports whether the file may supply a definition's name in a way that is no [Definition], as by an
// import, an alias or a macro.
func (f *File) MayProvide(d *Definition) bool {
	if d.Owner == "" {
		return f.provided[d.Name]&atTop != 0
	}
	return f.provided[d.Name] != 0
}
