// Package shorten cuts text to a limit.
package shorten

import "unicode/utf8"

// Bytes returns as much of the start of text as fits in n bytes and ends between
// characters. It changes no byte, even of text that is not UTF-8.
func Bytes(text string, n int) string {
	if len(text) <= n {
		return text
	}
	least := max(n-(utf8.UTFMax-1), 0)
	for n > least && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}

// Chars returns text if it has at most n characters, and otherwise n of which the
// last is an ellipsis. n must be above 0.
func Chars(text string, n int) string {
	if runes := []rune(text); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return text
}

// A Tail is a writer that keeps the end of what it is given.
type Tail struct {
	Size int // in bytes

	Kept []byte // it may start within a character
	Cut  bool   // there was more
}

func (t *Tail) Write(data []byte) (int, error) {
	t.Kept = append(t.Kept, data...)
	if over := len(t.Kept) - t.Size; over > 0 {
		t.Kept = append(t.Kept[:0], t.Kept[over:]...)
		t.Cut = true
	}
	return len(data), nil
}
