package merge

import (
	"bytes"
	"cmp"
	"slices"
)

// Reformats reports whether two texts differ only as a formatter makes them differ: in white space, in
// the kind of quotation mark, in a comma before a closing bracket, or in a semicolon at the end of a line.
func Reformats(before, after []byte) bool {
	same := 0
	for same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	// The last equal byte that is not white space may be a comma, whose meaning depends on what follows.
	same = max(len(bytes.TrimRight(before[:same], whiteSpace))-1, 0)
	a, b := scanner{rest: before[same:]}, scanner{rest: after[same:]}
	for {
		word := a.next()
		if !bytes.Equal(word, b.next()) {
			return false
		}
		if word == nil {
			return true
		}
	}
}

const whiteSpace = " \t\r\n"

// A scanner yields the parts of a text that a formatter leaves alone.
type scanner struct{ rest []byte }

// next returns the next name or other character, or nil at the end.
func (s *scanner) next() []byte {
	for {
		s.rest = bytes.TrimLeft(s.rest, whiteSpace)
		if len(s.rest) == 0 {
			return nil
		}
		n := 1
		for isNameByte(s.rest[0]) && n < len(s.rest) && isNameByte(s.rest[n]) {
			n++
		}
		word := s.rest[:n]
		s.rest = s.rest[n:]
		switch {
		case word[0] == '\'':
			return []byte{'"'}
		case word[0] == ',' && s.nextIsOneOf(")]}", whiteSpace):
		case word[0] == ';' && s.nextIsOneOf("\r\n", " \t"):
		default:
			return word
		}
	}
}

// nextIsOneOf reports whether the first byte that is not among skipped is among wanted.
func (s *scanner) nextIsOneOf(wanted, skipped string) bool {
	rest := bytes.TrimLeft(s.rest, skipped)
	return len(rest) > 0 && bytes.ContainsAny(rest[:1], wanted)
}

// Renests reports whether two texts have as many lines, apart from blank ones, but nest them differently.
// Where indentation has a meaning, that is more than a change of format.
func Renests(before, after []byte) bool {
	a, b := indentSteps(before), indentSteps(after)
	return len(a) == len(b) && !slices.Equal(a, b)
}

// indentSteps returns, for each line that is not blank, whether it is indented less than the one before,
// as much, or more.
func indentSteps(content []byte) (steps []int8) {
	last := 0
	for line := range bytes.Lines(content) {
		if rest := bytes.TrimLeft(line, whiteSpace); len(rest) > 0 {
			indent := len(line) - len(rest)
			steps = append(steps, int8(cmp.Compare(indent, last)))
			last = indent
		}
	}
	return steps
}
