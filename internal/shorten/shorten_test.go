package shorten_test

import (
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"huddle/internal/shorten"
)

func TestBytesKeepsTheLongestWholePrefix(t *testing.T) {
	const text = "aé語🙂🙂語éa"
	for n := range len(text) + 2 {
		got := shorten.Bytes(text, n)
		rest, isPrefix := strings.CutPrefix(text, got)
		_, next := utf8.DecodeRuneInString(rest)
		if !isPrefix || len(got) > n || !utf8.ValidString(got) || rest != "" && len(got)+next <= n {
			t.Errorf("Bytes(%q, %d) = %q", text, n, got)
		}
	}
}

func TestBytesGivesUpLittleOfBrokenText(t *testing.T) {
	text := strings.Repeat("\x80", 20)
	if got := shorten.Bytes(text, 10); got != text[:7] {
		t.Errorf("got %q, want 7 of its bytes", got)
	}
}

func TestChars(t *testing.T) {
	for n, want := range map[int]string{1: "…", 2: "é…", 3: "é語🙂", 4: "é語🙂"} {
		if got := shorten.Chars("é語🙂", n); got != want {
			t.Errorf("with %d characters, got %q, want %q", n, got, want)
		}
	}
}

func TestTail(t *testing.T) {
	tail := shorten.Tail{Size: 4}
	for _, step := range []struct {
		write, kept string
		cut         bool
	}{{"ab", "ab", false}, {"cd", "abcd", false}, {"e", "bcde", true}, {"123456", "3456", true}} {
		n, err := io.WriteString(&tail, step.write)
		if n != len(step.write) || err != nil || string(tail.Kept) != step.kept || tail.Cut != step.cut {
			t.Errorf("writing %q gave %d, %v and left %q, cut %t", step.write, n, err, tail.Kept, tail.Cut)
		}
	}
}
