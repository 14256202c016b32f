package symbols

import (
	"strings"
	"unicode/utf8"
)

// This file reads the literals, whose words are not code.

// readString reads a string in one of the language's quotes, and reports whether there was one.
func (x *lexer) readString() bool {
	c := x.source[x.at]
	for i := range x.quotes {
		if q := &x.quotes[i]; q.open[0] == c && x.has(q.open) {
			return x.readQuoted(q)
		}
	}
	return false
}

// readQuoted reads a literal that starts here. One that cannot span lines and is not closed on its own is no
// literal.
func (x *lexer) readQuoted(q *quote) bool {
	before := *x
	index := len(x.tokens)
	x.emit(stringToken, "")
	x.at += len(q.open)
	start := x.at
	if x.readUntilClosed(q) {
		x.tokens[index].text = x.source[start : x.at-len(q.close)]
		return true
	}
	hasCode := len(x.tokens) > index+1 // reading that again could take very long
	if q.multiline || hasCode {
		x.malformed = true
		return true
	}
	*x = before
	return false
}

// readUntilClosed reads the rest of a literal, and reports whether it is closed.
func (x *lexer) readUntilClosed(q *quote) bool {
	depth := 0
	nests := q.open[0] == '%' && !strings.HasSuffix(q.open, q.close)
	for x.at < len(x.source) && !x.malformed {
		switch c := x.source[x.at]; {
		case c == '\\' && !q.raw, q.code == "{" && x.has("{{"):
			x.advanceTo(x.at + 2)
		case c == q.close[0] && depth > 0:
			depth--
			x.at++
		case c == q.close[0] && x.has(q.close):
			x.at += len(q.close)
			return true
		case c == '\n' && !q.multiline:
			return false
		case q.code != "" && c == q.code[0] && x.has(q.code):
			x.at += len(q.code) - 1
			x.readBraces()
		case nests && c == q.open[len(q.open)-1]:
			depth++
			x.at++
		default:
			x.advanceTo(x.at + 1)
		}
	}
	return false
}

// readBraces reads the code in braces within a string or an element.
func (x *lexer) readBraces() {
	x.nesting++
	x.malformed = x.malformed || x.nesting > maxNesting
	x.readPunctuation()
	x.readCode(len(x.open))
	x.nesting--
}

// readSpecialLiteral reads a literal that only its context tells from punctuation, and reports whether there
// was one.
func (x *lexer) readSpecialLiteral() bool {
	switch c := x.source[x.at]; {
	case c == '/':
		return x.regexLiterals && x.expectsValue() && x.readRegex()
	case c == '<' && x.startsElement():
		x.readElement()
		return true
	case c == '\'' && x.isRust():
		x.readCharacterOrLifetime()
		return true
	case x.isRuby() && !isLetter(c):
		return x.readRubyLiteral(c)
	}
	return false
}

// expectsValue reports whether a value can start here, rather than an operator.
func (x *lexer) expectsValue() bool {
	if len(x.tokens) == 0 || x.newLine && x.indented {
		return true
	}
	switch last := x.tokens[len(x.tokens)-1]; last.kind {
	case wordToken:
		if last.text == "def" { // Ruby can define an operator
			return false
		}
		// Ruby reads "split /,/" as a call with an argument, and "total / 2" as a division.
		isArgument := x.isRuby() && x.byteAt(-1) == ' ' && x.byteAt(1) != ' ' && x.byteAt(1) != '='
		return x.keywords[last.text] || isArgument
	case openToken:
		return true
	case punctuationToken:
		return x.expectsValueAfter(last.text)
	default:
		return false
	}
}

// expectsValueAfter is [lexer.expectsValue] after punctuation. With no space after it, some may end a value, as in
// "n++", "value!" and "List<T>".
func (x *lexer) expectsValueAfter(punctuation string) bool {
	isSpaced := x.byteAt(-1) == ' '
	switch punctuation {
	case ".":
		return false
	case "+":
		return isSpaced
	case ">", "!", "?":
		return isSpaced || x.byteAt(0) == '/' // as in "!/a/.test(s)"
	}
	return true
}

// readRegex reads a regular expression between slashes.
func (x *lexer) readRegex() bool {
	const maxLength = 1 << 12 // or each slash of a huge line could be followed to its end
	inClass := false
	for n := 1; n < maxLength && x.byteAt(n) != 0 && x.byteAt(n) != '\n'; n++ {
		switch c := x.byteAt(n); {
		case c == '\\':
			n++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			x.emit(stringToken, "")
			x.advanceTo(x.at + n + 1 + x.wordLength(n+1))
			return true
		}
	}
	return x.isRuby() && x.readQuoted(&quote{open: "/", close: "/", multiline: true})
}

// readCharacterOrLifetime reads what follows an apostrophe in Rust.
func (x *lexer) readCharacterOrLifetime() {
	_, size := utf8.DecodeRuneInString(x.source[x.at+1:])
	if (x.byteAt(1) == '\\' || x.byteAt(1+size) == '\'') && x.readQuoted(&quote{open: "'", close: "'"}) {
		return
	}
	x.at += 1 + x.wordLength(1)
}

// startsRubyData reports whether the line "__END__" starts here. The rest of the file is then data.
func (x *lexer) startsRubyData() bool {
	return x.isRuby() && x.at == x.lineStart && strings.TrimSuffix(x.source[x.at:x.endOfLine()], "\r") == "__END__"
}

// readRubyLiteral reads a symbol, a global such as $', a character such as ?(, a literal such as %w[a b], or the
// start of a here document.
func (x *lexer) readRubyLiteral(c byte) bool {
	previous, next := x.byteAt(-1), x.byteAt(1)
	switch {
	case c == ':' && isLetter(next) && previous != ':' && !x.isNameByte(previous):
		name := x.source[x.at+1 : x.at+1+x.wordLength(1)]
		x.emit(symbolToken, name)
		x.at += 1 + len(name)
	case c == '$', c == ':' && (next == '/' || next == '`' || next == '%'):
		x.emit(stringToken, "")
		x.advanceTo(x.at + 1 + max(x.wordLength(1), 1))
	case c == '?' && next > ' ' && !x.isNameByte(next) && isSpaceOrParenthesis(previous) && x.expectsValue():
		x.emit(stringToken, "")
		if next == '\\' {
			x.at++
		}
		x.advanceTo(x.at + 2)
	case c == '%' && x.expectsValue():
		return x.readPercentLiteral()
	case c == '<' && next == '<':
		return x.readHeredocStart()
	default:
		return false
	}
	return true
}

func isSpaceOrParenthesis(c byte) bool { return c <= ' ' || c == '(' }

// readPercentLiteral reads a literal such as %w[a b], and reports whether there was one.
func (x *lexer) readPercentLiteral() bool {
	const opening, closing = "([{<|!/\"'^", ")]}>|!/\"'^"
	n := 1
	if strings.IndexByte("qQwWiIrsx", x.byteAt(1)) >= 0 {
		n++
	}
	i := strings.IndexByte(opening, x.byteAt(n))
	if i < 0 {
		return false
	}
	q := quote{open: x.source[x.at : x.at+n+1], close: closing[i : i+1], multiline: true}
	if strings.IndexByte("qwis", x.byteAt(1)) < 0 {
		q.code = "#{"
	}
	return x.readQuoted(&q)
}

// A heredoc is the word that ends a here document, whose lines start after the current one.
type heredoc string

// readHeredocStart reads a marker such as <<~SQL, and reports whether there was one.
func (x *lexer) readHeredocStart() bool {
	rest := x.source[x.at+len("<<") : x.endOfLine()]
	marker := strings.TrimLeft(rest, "~-")
	word := strings.TrimLeft(marker, `'"`)
	length := len(word) - len(strings.TrimLeftFunc(word, func(r rune) bool { return x.isNameByte(byte(r)) }))
	if length == 0 {
		return false
	}
	if marker == rest && !isUpper(word[0]) { // as in "list <<item"
		return false
	}
	x.heredocs = append(x.heredocs, heredoc(word[:length]))
	x.emit(stringToken, "")
	quotes := len(marker) - len(word)
	x.advanceTo(min(x.endOfLine()-len(word)+length+quotes, x.endOfLine()))
	return true
}

// readHeredocs skips the here documents that the last line has started.
func (x *lexer) readHeredocs() {
	for _, end := range x.heredocs {
		for ended := false; !ended && x.at < len(x.source); {
			ended = strings.TrimSpace(x.source[x.at:x.endOfLine()]) == string(end)
			x.advanceTo(x.endOfLine() + 1)
		}
	}
	x.heredocs = nil
}
