package child

import (
	"bufio"
	"errors"
)

const (
	// MaxLine is the size of the longest line that a process may write, not counting
	// the strings that [Repeats] drops.
	MaxLine = 64 << 20

	// longString is the size from which a repeated string is worth dropping.
	longString = 64 << 10
)

var errLongLine = errors.New("line too long")

// Repeats reports whether a long JSON string only repeats what has been streamed,
// given its line up to the opening quote. If so it is read as "", and never held:
// clients end a reply by sending the whole of it again.
type Repeats func(before []byte) bool

// readLines passes lines to handle until it cannot, and returns why.
func readLines(r *bufio.Reader, handle func([]byte), repeats Repeats) error {
	for {
		line, err := r.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			long := longLine{repeats: repeats}
			long.add(line)
			for errors.Is(err, bufio.ErrBufferFull) {
				line, err = r.ReadSlice('\n')
				if len(long.kept)+len(line) > MaxLine {
					return errLongLine
				}
				long.add(line)
			}
			line = long.kept
		}
		if len(line) > 0 {
			handle(line)
		}
		if err != nil {
			return err
		}
	}
}

// A longLine gathers a line of JSON from its pieces.
type longLine struct {
	repeats Repeats
	kept    []byte

	start                       int // in kept, of the text of the string being read
	inString, escaped, skipping bool
}

func (l *longLine) add(piece []byte) {
	for _, b := range piece {
		switch {
		case l.escaped:
			l.escaped = false
		case b == '\\':
			l.escaped = true
		case b == '"':
			l.inString = !l.inString
			l.skipping = false
			l.start = len(l.kept) + 1
		}
		if l.skipping {
			continue
		}
		l.kept = append(l.kept, b)
		becameLong := l.inString && len(l.kept)-l.start == longString
		if becameLong && l.repeats != nil && l.repeats(l.kept[:l.start-1]) {
			l.kept = l.kept[:l.start]
			l.skipping = true
		}
	}
}
