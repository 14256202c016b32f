package symbols

import "slices"

// A token is a word, a literal or a piece of punctuation. Comments and white space make none.
type token struct {
	text    string // of a string literal, its content
	line    int32
	indent  int32 // the column, from 1, of the first token of a line; 0 for the others
	partner int32 // of a bracket, the index of the one that matches it
	kind    tokenKind
}

type tokenKind uint8

const (
	endToken tokenKind = iota // beyond the tokens that a cursor ranges over
	wordToken
	stringToken
	symbolToken // a Ruby symbol, which may name a method but is not known to
	numberToken
	importToken // a word of an import that has been read
	openToken
	closeToken
	punctuationToken
)

// A cursor is a position among a file's tokens, within some bounds. It is a value, so moving it makes another.
type cursor struct {
	tokens         []token
	at, start, end int
}

var beyondEnd token

func (c cursor) token() *token {
	if c.done() {
		return &beyondEnd
	}
	return &c.tokens[c.at]
}

func (c cursor) done() bool      { return c.at < c.start || c.at >= c.end }
func (c cursor) kind() tokenKind { return c.token().kind }
func (c cursor) isWord() bool    { return c.kind() == wordToken }

// text returns the token's text, or "" for a literal, so that no string is taken for code.
func (c cursor) text() string {
	if t := c.token(); t.kind != stringToken && t.kind != symbolToken {
		return t.text
	}
	return ""
}

func (c cursor) is(texts ...string) bool { return slices.Contains(texts, c.text()) }

func (c cursor) startsLine() bool { return c.token().indent > 0 }

func (c cursor) next() cursor {
	c.at++
	return c
}

func (c cursor) previous() cursor {
	c.at--
	return c
}

// over returns the position after the token or, if it opens a bracket, after the one that closes it.
func (c cursor) over() cursor {
	if t := c.token(); t.kind == openToken {
		c.at = int(t.partner)
	}
	return c.next()
}

// skip returns the position after any run of the given texts.
func (c cursor) skip(texts ...string) cursor {
	for c.is(texts...) {
		c = c.next()
	}
	return c
}

// inside returns a cursor over what is between an opening bracket and its partner.
func (c cursor) inside() cursor {
	return cursor{tokens: c.tokens, at: c.at + 1, start: c.at + 1, end: min(int(c.token().partner), c.end)}
}

// upTo returns a cursor over the tokens from this position to another.
func (c cursor) upTo(end cursor) cursor {
	return cursor{tokens: c.tokens, at: c.at, start: max(c.at, c.start), end: min(end.at, c.end)}
}

// overGenerics returns the position after type parameters in angle or square brackets, if there are any.
func (c cursor) overGenerics() cursor {
	if c.is("[") {
		return c.over()
	}
	const maxTokens = 256 // a comparison would otherwise be followed to the end of its range
	depth := 0
	for at := c; c.is("<") && !at.done() && !at.is(";") && at.at < c.at+maxTokens; at = at.over() {
		if at.is("<") {
			depth++
		} else if at.is(">") {
			depth--
		}
		if depth == 0 {
			return at.next()
		}
	}
	return c
}

// items splits the cursor's range at its commas. If generics is set, a comma in angle brackets does not split.
func (c cursor) items(generics bool) (items []cursor) {
	for at := c; !c.done(); {
		switch {
		case at.done() || at.is(","):
			items = append(items, c.upTo(at))
			c = at.next()
			at = c
		case generics && at.is("<") && at.overGenerics().at > at.at:
			at = at.overGenerics()
		default:
			at = at.over()
		}
	}
	return items
}

// find returns the first position outside brackets that has one of the texts, or the end.
func (c cursor) find(texts ...string) cursor {
	for !c.done() && !c.is(texts...) {
		c = c.over()
	}
	return c
}

// has reports whether one of the texts is in the rest of the range, outside brackets.
func (c cursor) has(texts ...string) bool { return !c.find(texts...).done() }

// isMember reports whether the token comes after a qualifier, as in a.b, a?.b or a::b.
func (c cursor) isMember() bool { return c.previous().is(".", "?.", "::", "&.") }
