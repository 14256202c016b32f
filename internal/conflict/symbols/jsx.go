package symbols

import "strings"

// This file reads JSX. Of an element, only its name and the code in its braces make tokens. Its text can hold
// anything, such as an apostrophe, a lone bracket or a URL.

// startsElement reports whether the "<" here opens an element, rather than a comparison or type parameters.
func (x *lexer) startsElement() bool {
	if !x.jsx || !x.expectsValue() || x.byteAt(-1) == '<' {
		return false
	}
	name := x.wordLength(1)
	rest := x.source[x.at+1+name:]
	follows := func(text string) bool { return strings.HasPrefix(rest, text) }
	if follows(",") || follows(" extends ") || follows(" = ") {
		return false
	}
	if follows(">(") && isUpper(x.byteAt(1)) { // as in "<T>(value: T) => T"
		return false
	}
	return isLetter(x.byteAt(1)) || x.byteAt(1) == '>'
}

// readElement reads an element with all those within it.
func (x *lexer) readElement() {
	depth := x.readTag()
	for depth > 0 && !x.malformed {
		switch next := strings.IndexAny(x.source[x.at:], "<{"); {
		case next < 0:
			x.malformed = true
		case x.source[x.at+next] == '{':
			x.advanceTo(x.at + next)
			x.readBraces()
		default:
			x.advanceTo(x.at + next)
			depth += x.readTag()
		}
	}
	x.emit(stringToken, "") // so that what follows is read as following a value
}

// readTag reads one tag, and returns by how much it changes the number of open elements.
func (x *lexer) readTag() int {
	isClosing := x.byteAt(1) == '/'
	x.readPunctuation()
	for !isClosing && x.isNameByte(x.byteAt(0)) {
		x.readWord()
		if x.byteAt(0) == '.' {
			x.readPunctuation()
		}
	}
	x.emit(stringToken, "")
	x.skipAttributes()
	switch {
	case isClosing:
		return -1
	case x.byteAt(-len("/>")) == '/':
		return 0
	}
	return 1
}

// skipAttributes moves past the end of a tag, and reads only the code in its braces.
func (x *lexer) skipAttributes() {
	for angles := 1; angles > 0 && !x.malformed; { // a component can have type arguments
		switch c := x.byteAt(0); {
		case x.at >= len(x.source):
			x.malformed = true
		case c == '{':
			x.readBraces()
		case c == '"' || c == '\'':
			x.readQuoted(&quote{open: string(c), close: string(c), multiline: true, raw: true})
		case x.has("//"):
			x.at = x.endOfLine()
		case x.has("/*"):
			x.skipBlockComment()
		default:
			switch c {
			case '<':
				angles++
			case '>':
				angles--
			}
			x.advanceTo(x.at + 1)
		}
	}
}
