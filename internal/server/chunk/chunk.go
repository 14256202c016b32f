// Package chunk cuts long text for protocols whose clients limit the size of one message.
package chunk

import (
	"iter"

	"huddle/internal/shorten"
)

// Size is the most bytes in a chunk.
const Size = 64 << 10

// Text yields text in chunks that end between characters. Empty text is one chunk.
func Text(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		rest := text
		for len(rest) > Size {
			head := shorten.Bytes(rest, Size)
			if !yield(head) {
				return
			}
			rest = rest[len(head):]
		}
		yield(rest)
	}
}
