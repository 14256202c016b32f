package symbols

import "strings"

// maxNesting bounds the code within strings within code, which is read by recursion.
const maxNesting = 32

// A lexer splits a file into tokens, and matches their brackets.
type lexer struct {
	*Language
	source    string
	at        int
	line      int32
	lineStart int  // the offset of the current line
	newLine   bool // no token has been on the current line
	tokens    []token
	open      []int32 // the indexes of the brackets that are not yet closed
	heredocs  []heredoc
	nesting   int
	malformed bool
}

// lex returns the tokens of a source, and whether all its brackets, strings and comments are closed.
func lex(l *Language, source string) ([]token, bool) {
	const bytesPerToken = 6
	x := lexer{Language: l, source: withoutBOM(source), line: 1, newLine: true}
	x.tokens = make([]token, 0, len(source)/bytesPerToken)
	x.readCode(0)
	return x.tokens, !x.malformed && len(x.open) == 0
}

// withoutBOM removes the byte order mark that some editors put at the start of a file.
func withoutBOM(text string) string { return strings.TrimPrefix(text, "\ufeff") }

// readCode reads to the end of the source, or until fewer than depth brackets are open.
func (x *lexer) readCode(depth int) {
	for x.at < len(x.source) && len(x.open) >= depth && !x.malformed {
		switch c := x.source[x.at]; {
		case c == ' ' || c == '\t' || c == '\r':
			x.at++
		case c == '\n':
			x.advanceTo(x.at + 1)
			x.readHeredocs()
			x.newLine = true
		case c == x.lineComment[0] && x.has(x.lineComment) && (c != '#' || x.nesting == 0): // as in f"{n:#x}"
			x.at = x.endOfLine()
		case x.blockComment[0] != "" && c == x.blockComment[0][0] && x.has(x.blockComment[0]):
			x.skipBlockComment()
		case c == '_' && x.startsRubyData():
			x.at = len(x.source)
		case x.readString() || x.readSpecialLiteral():
		case x.isNameByte(c):
			x.readWord()
		default:
			x.readPunctuation()
		}
	}
}

func (x *lexer) has(prefix string) bool { return strings.HasPrefix(x.source[x.at:], prefix) }

// byteAt returns the byte at an offset from the current one, or 0 outside the source.
func (x *lexer) byteAt(offset int) byte {
	if i := x.at + offset; i >= 0 && i < len(x.source) {
		return x.source[i]
	}
	return 0
}

func (x *lexer) endOfLine() int {
	if n := strings.IndexByte(x.source[x.at:], '\n'); n >= 0 {
		return x.at + n
	}
	return len(x.source)
}

// advanceTo moves to an offset, and counts the lines on the way.
func (x *lexer) advanceTo(end int) {
	for end = min(end, len(x.source)); x.at < end; x.at++ {
		if x.source[x.at] == '\n' {
			x.line++
			x.lineStart = x.at + 1
		}
	}
}

// emit adds a token that starts at the current offset.
func (x *lexer) emit(kind tokenKind, text string) {
	t := token{text: text, line: x.line, kind: kind}
	if x.newLine {
		t.indent = int32(x.at-x.lineStart) + 1
		x.newLine = false
	}
	x.tokens = append(x.tokens, t)
}

func (x *lexer) skipBlockComment() {
	opening, closing := x.blockComment[0], x.blockComment[1]
	x.at += len(opening)
	for depth := 1; depth > 0; {
		rest := x.source[x.at:]
		end := strings.Index(rest, closing)
		if end < 0 {
			x.malformed = true
			return
		}
		if x.nestedComment {
			depth += strings.Count(rest[:end], opening)
		}
		depth--
		x.advanceTo(x.at + end + len(closing))
	}
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || isUpper(c) || c == '_' || c >= 0x80 }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

func (x *lexer) isNameByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c > ' ' && c <= '@' && strings.IndexByte(x.nameBytes, c) >= 0
}

// wordLength returns the length of the word at an offset from the current one.
func (x *lexer) wordLength(offset int) int {
	n := offset
	for x.isNameByte(x.byteAt(n)) {
		n++
	}
	if c := x.byteAt(n); x.isRuby() && (c == '?' || c == '!') && x.byteAt(n+1) != '=' {
		n++
	}
	return n - offset
}

func (x *lexer) readWord() {
	word := x.source[x.at : x.at+x.wordLength(0)]
	if isDigit(word[0]) {
		x.emit(numberToken, word)
	} else {
		x.emit(wordToken, word)
	}
	x.at += len(word)
}

// operators are the runs of punctuation that make one token, the longest first. The others make one token for
// each byte, so that ">>" can close two lists of type arguments.
var operators = []string{
	"...", "===", "!==", "||=", "..", "::", ":=", "==", "!=", "<=", "=>", "->", "<-", "?.", "&.", "||", "&&", "**",
	"+=", "-=", "*=", "|=", "=~",
}

func (x *lexer) readPunctuation() {
	text := x.source[x.at : x.at+1]
	switch text {
	case "(", "[", "{":
		x.open = append(x.open, int32(len(x.tokens)))
		x.emit(openToken, text)
	case ")", "]", "}":
		x.closeBracket(text)
	case ",", ";":
		x.emit(punctuationToken, text)
	case `\`: // it joins two lines
		if rest := x.source[x.at+1 : x.endOfLine()]; rest == "" || rest == "\r" {
			x.advanceTo(x.endOfLine() + 1)
			return
		}
	default:
		text = x.operator()
		x.emit(punctuationToken, text)
	}
	x.at += len(text)
}

func (x *lexer) operator() string {
	if x.has(">=") && x.byteAt(-1) == ' ' { // with no space before it, it may end a type
		return ">="
	}
	for _, op := range operators {
		if op[0] == x.source[x.at] && x.has(op) {
			return op
		}
	}
	return x.source[x.at : x.at+1]
}

func (x *lexer) closeBracket(text string) {
	const pairs = "()[]{}"
	last := len(x.open) - 1
	if last < 0 || !strings.Contains(pairs, x.tokens[x.open[last]].text+text) {
		x.malformed = true
		return
	}
	x.emit(closeToken, text)
	x.tokens[x.open[last]].partner = int32(len(x.tokens) - 1)
	x.tokens[len(x.tokens)-1].partner = x.open[last]
	x.open = x.open[:last]
}
