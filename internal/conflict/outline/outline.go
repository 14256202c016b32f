// Package outline says where in a file's structure a change is: in which function, and in which statement.
// It has no parser. It goes by indentation and a few keywords, and is used only to word and to withhold
// alerts, never to decide whether there is a conflict.
package outline

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"huddle/internal/conflict/merge"
	"huddle/internal/lazy"
)

// A Place is where a hunk starts, in the text that it changes.
type Place struct {
	Function string // the name of the innermost function or type around it, if there is one
	Import   bool   // it is in a list of imports

	// Statement is the number, from 1, of the line that opens the parentheses around it, as of a signature
	// or a call that takes several lines. It is 0 if there are none.
	Statement int
}

const (
	maxPlaces    = 1000 // later hunks of a file get the zero Place
	maxLineBytes = 200  // how much of a line is read
)

var (
	keywordDefinition = lazy.Regexp(`^(?:[a-z]+(?:\(\w+\))? )*?` +
		`(?:func(?: \([^)]*\))?|def|function\*?|fn|fun|sub|class|struct|enum|interface|trait|impl|module|type) ` +
		`(?:self\.)?([\pL_$][\pL\d_$]*)`)
	assignedFunction = lazy.Regexp(`([\pL_$][\pL\d_$]*) ?[=:] ?(?:async )?(?:function\b|func\(|\(.*\).*=>)`)
	// A typedDefinition is in the manner of C or Java, or is a method in JavaScript.
	typedDefinition = lazy.Regexp(`^(?:[\w:<>\[\],*&]+ +)*[*&]*([\pL_$][\pL\d_$:]*) ?\(.*(?:\{|\))\s*$`)
	controlFlow     = lazy.Regexp(
		`^(?:if|else|elif|for|foreach|while|switch|match|case|catch|with|return|await|go|defer|try|func|function)\b`)

	importLine = lazy.Regexp(
		`^\s*(?:(?:import|from \S+ import|(?:pub )?use|using|#include|require)\b|export (?:\{|\*))|\brequire\(`)
	commentLine      = lazy.Regexp(`^\s*(?://|/\*|\* |# |-- |<!--|""")`)
	declarationGroup = lazy.Regexp(`^(?:const|var|type) \(`)
)

// A block is a line under which the following ones are indented.
type block struct {
	number int // from 1
	indent int
	text   []byte // without its indentation
}

// Places returns the place of each of the hunks that change a text.
func Places(text []byte, hunks []merge.Hunk) []Place {
	places := make([]Place, len(hunks))
	names := make(map[int]string) // by line number, what each block defines
	var open []block
	read := 0
	for i, h := range hunks[:min(len(hunks), maxPlaces)] {
		for ; read < h.Old.Start; read++ {
			var line []byte
			line, text, _ = bytes.Cut(text, []byte{'\n'})
			open = enter(open, read+1, line)
		}
		places[i] = placeOf(blocksAround(slices.Clone(open), h), names)
	}
	return places
}

// enter returns the blocks that are open after a line, the outermost first. The last is the line's own.
func enter(open []block, number int, line []byte) []block {
	text := bytes.TrimLeft(line, " \t\r\n")
	if len(text) == 0 {
		return open
	}
	indent := len(line) - len(text)
	if text[0] == ')' || text[0] == '{' { // it goes on with a signature, whose block stays open
		indent++
	}
	for len(open) > 0 && open[len(open)-1].indent >= indent {
		open = open[:len(open)-1]
	}
	return append(open, block{number: number, indent: indent, text: text[:min(len(text), maxLineBytes)]})
}

// blocksAround returns the blocks that hold a hunk, given those that are open just before it. A line that
// the hunk changes counts as one of them, and a line that it adds does not.
func blocksAround(open []block, h merge.Hunk) []block {
	notBlank := func(line string) bool { return strings.TrimSpace(line) != "" }
	if i := slices.IndexFunc(h.Old.Lines, notBlank); i >= 0 {
		return enter(open, h.Old.Start+i+1, []byte(h.Old.Lines[i]))
	}
	if i := slices.IndexFunc(h.New.Lines, notBlank); i >= 0 {
		open = enter(open, 0, []byte(h.New.Lines[i]))
		return open[:len(open)-1]
	}
	return nil
}

func placeOf(blocks []block, names map[int]string) (p Place) {
	settled := false // the innermost bracket or block has been found
	for i, b := range slices.Backward(blocks) {
		if _, known := names[b.number]; !known {
			names[b.number] = definedName(b, i == len(blocks)-1)
		}
		bracket := lastOpenBracket(b.text)
		if !settled && bracket != 0 {
			p.Import = importLine().Match(b.text)
			if bracket == '(' && !p.Import && !declarationGroup().Match(b.text) {
				p.Statement = b.number
			}
		}
		settled = settled || bracket != 0 || bytes.HasSuffix(bytes.TrimSpace(b.text), []byte{':'}) && b.text[0] != ')'
		if p.Function = names[b.number]; p.Function != "" {
			break
		}
	}
	return p
}

// definedName returns the name that a block's line defines, or "". If the block is the innermost, nothing
// may be indented under it, so a line that reads like a call is taken for one.
func definedName(b block, innermost bool) string {
	for _, pattern := range []*regexp.Regexp{keywordDefinition(), assignedFunction()} {
		if match := pattern.FindSubmatch(b.text); match != nil {
			return string(match[1])
		}
	}
	passesCallback := bytes.Count(b.text, []byte{'('}) > bytes.Count(b.text, []byte{')'})
	mayBeCall := passesCallback || innermost && lastOpenBracket(b.text) != '{'
	if match := typedDefinition().FindSubmatch(b.text); match != nil && !mayBeCall && !controlFlow().Match(b.text) {
		return string(match[1])
	}
	return ""
}

// lastOpenBracket returns the innermost bracket that a line leaves open, or 0.
func lastOpenBracket(line []byte) byte {
	closed := 0
	for _, c := range slices.Backward(line) {
		switch c {
		case ')', ']', '}':
			closed++
		case '(', '[', '{':
			if closed == 0 {
				return c
			}
			closed--
		}
	}
	return 0
}

// IsStatement reports whether a line of code is anything but blank, a comment or an import.
func IsStatement(line string) bool {
	line = line[:min(len(line), maxLineBytes)]
	return strings.TrimSpace(line) != "" && !commentLine().MatchString(line) && !importLine().MatchString(line)
}

// IsProse reports whether a slash-separated path is that of a document, rather than of code or data.
func IsProse(file string) bool {
	name := strings.ToLower(path.Base(file))
	extensions := []string{".md", ".mdx", ".markdown", ".rst", ".adoc", ".org", ".tex"}
	names := []string{"readme", "changelog", "changes", "history", "news", "authors", "contributors", "notice", "todo"}
	return slices.Contains(extensions, path.Ext(name)) || slices.Contains(names, strings.TrimSuffix(name, ".txt"))
}

// NestsByIndent reports whether indentation has a meaning in the file at a slash-separated path.
func NestsByIndent(file string) bool {
	return slices.Contains([]string{".py", ".pyi", ".yaml", ".yml"}, path.Ext(file))
}
