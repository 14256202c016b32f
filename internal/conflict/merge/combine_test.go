package merge_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"huddle/internal/conflict/merge"
)

func conflicts(base, ours, theirs string) []merge.Conflict {
	return merge.Conflicts(merge.Diff([]byte(base), []byte(ours)), merge.Diff([]byte(base), []byte(theirs)))
}

func combine(base, first, second string) (string, bool) {
	combined, ok := merge.Combine([]byte(base), []byte(first), []byte(second))
	return string(combined), ok
}

func TestCombine(t *testing.T) {
	const hard = ""
	tests := []struct{ name, base, ours, theirs, want string }{
		{"lines at one place", "a\nz\n", "a\nb\nz\n", "a\nc\nz\n", "a\nb\nc\nz\n"},
		{"blocks that end alike", "a\n", "a\nf {\n}\n", "a\ng {\n}\n", "a\nf {\n}\ng {\n}\n"},
		{"one adds what the other does, and more", "a\n", "a\nb\n", "a\nb\nc\n", "a\nb\nc\n"},
		{"no last line ending", "a", "a\nb", "a\nc", "a\nb\nc"},
		{"additions that lack a line ending", "a\n", "a\nb", "a\nc", "a\nb\nc"},
		{"adjacent lines", "a = 1\nb = 2\n", "a = 3\nb = 2\n", "a = 1\nb = 4\n", "a = 3\nb = 4\n"},
		{"different words", "f(a, b)\n", "f(x, b)\n", "f(a, y)\n", "f(x, y)\n"},
		{"two parameters", "def f(a):\n", "def f(a, b=1):\n", "def f(a, c=1):\n", "def f(a, b=1, c=1):\n"},
		{"two first parameters", "f()\n", "f(a)\n", "f(b)\n", "f(a, b)\n"},
		{"one word alike", "f(a, b, c)\n", "f(x, y, c)\n", "f(x, b, z)\n", "f(x, y, z)\n"},
		{"a line above a changed one", "s.b = 2\n", "s.a = 1\ns.b = 2\n", "t.b = 2\n", "s.a = 1\nt.b = 2\n"},
		{"a line above a lengthened one", "f()\n", "go f()\n", "g()\nf()\n", "g()\ngo f()\n"},
		{"last items", "[\n 1\n]\n", "[\n 1,\n 2\n]\n", "[\n 1,\n 3\n]\n", "[\n 1,\n 2,\n 3\n]\n"},
		{"trailing commas", "f(a)\n", "f(a,\n b,\n)\n", "f(a,\n c,\n)\n", "f(a,\n b,\n c,\n)\n"},
		{"CRLF", "f(a, b)\r\n", "f(x, b)\r\n", "f(a, y)\r\n", "f(x, y)\r\n"},
		{"the same word", "n = 1\n", "n = 2\n", "n = 3\n", hard},
		{"parts of a name", "max_size\n", "min_size\n", "max_length\n", hard},
		{"parts of a version", "v = 1.2.0\n", "v = 1.3.0\n", "v = 1.2.1\n", hard},
		{"parts of an operator", "a < b\n", "a <= b\n", "a > b\n", hard},
		{"two values of a string", "s = \"\"\n", "s = \"a\"\n", "s = \"b c.\"\n", hard},
		{"a removed line", "a\nf(x)\nz\n", "a\nz\n", "a\nreturn f(x)\nz\n", hard},
		{"a rewritten line", "f(a)\n", "g(b)\n", "f(a, c)\n", hard},
		{"a line among removed ones", "a\nb\nc\nd\n", "a\nd\n", "a\nb\nx\nc\nd\n", hard},
		{"a line above one that is wrapped", "a\n b\n", "a\n try:\n  b\n", "a\n c\n b\n", hard},
		{"one hard region of two", "n = 1\n-\nz\n", "n = 2\n-\nz\na\n", "n = 3\n-\nz\nb\n", hard},
	}
	for _, tt := range tests {
		if len(conflicts(tt.base, tt.ours, tt.theirs)) == 0 {
			t.Errorf("%s: git has no conflict", tt.name)
		}
		if got, ok := combine(tt.base, tt.ours, tt.theirs); got != tt.want || ok != (tt.want != hard) {
			t.Errorf("%s: got %q, %t; want %q", tt.name, got, ok, tt.want)
		}
	}
	if got, _ := combine("a\nz\n", "a\nc\nz\n", "a\nb\nz\n"); got != "a\nc\nb\nz\n" {
		t.Errorf("in the other order, got %q", got)
	}
}

// An editor makes random edits, in which each name that it adds is new.
type editor struct {
	*rand.Rand
	names int
}

func (e *editor) name() string {
	e.names++
	return fmt.Sprint("w", e.names)
}

func (e *editor) line() []string {
	var words []string
	for range e.IntN(4) {
		words = append(words, e.name(), []string{" ", ", ", "(", ")", "()", " = ", "."}[e.IntN(7)])
	}
	return append(words, "\n")
}

func (e *editor) edit(words []string) string {
	words = slices.Clone(words)
	for range 1 + e.IntN(3) {
		i := e.IntN(len(words) + 1)
		switch e.IntN(4) {
		case 0:
			for i > 0 && words[i-1] != "\n" {
				i--
			}
			words = slices.Insert(words, i, e.line()...)
		case 1:
			words = slices.Insert(words, i, " ", e.name(), " ")
		case 2:
			words = slices.Replace(words, i, min(i+1, len(words)), " "+e.name()+" ")
		default:
			words = slices.Replace(words, i, min(i+e.IntN(5), len(words)), " ")
		}
	}
	return strings.Join(words, "")
}

func TestCombineProperties(t *testing.T) {
	const seeds = 2000
	names := regexp.MustCompile(`\w+`)
	easy := 0
	for seed := range uint64(seeds) {
		e := &editor{Rand: rand.New(rand.NewPCG(seed, 0))}
		words := slices.Concat(e.line(), e.line(), e.line(), e.line())
		base, ours, theirs := strings.Join(words, ""), e.edit(words), e.edit(words)
		fail := func(problem string, got string) {
			t.Helper()
			t.Fatalf("seed %d: %s\nbase   %q\nours   %q\ntheirs %q\ngot    %q", seed, problem, base, ours, theirs, got)
		}

		found := conflicts(base, ours, theirs)
		sameVerdict := func(a, b merge.Conflict) bool {
			return a.Easy == b.Easy && slices.Equal(a.SharedLines, b.SharedLines)
		}
		if !slices.EqualFunc(found, conflicts(base, theirs, ours), sameVerdict) {
			fail("the verdict depends on the order", "")
		}
		merged := string(merge.Merge([]byte(base), []byte(ours), []byte(theirs)))
		if strings.Count(merged, "<<<<<<<") != len(found) {
			fail("the conflicts are not those of a merge by line", merged)
		}
		allEasy := !slices.ContainsFunc(found, func(c merge.Conflict) bool { return !c.Easy })
		for _, order := range [][2]string{{ours, theirs}, {theirs, ours}} {
			got, ok := combine(base, order[0], order[1])
			switch {
			case ok != allEasy:
				fail("Combine disagrees with Conflicts", got)
			case len(found) == 0 && got != merged:
				fail("a clean merge was changed", got)
			case ok && !keepsChanges(names, base, ours, theirs, got):
				fail("a name was lost, made up or brought back", got)
			}
		}
		if allEasy && len(found) > 0 {
			easy++
		}
	}
	if easy < seeds/10 {
		t.Errorf("only %d of %d cases had easy conflicts", easy, seeds)
	}
}

// keepsChanges reports whether combined has just the names that a side added, and those that both kept.
func keepsChanges(names *regexp.Regexp, base, ours, theirs, combined string) bool {
	in := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(names.FindAllString(text, -1))))
	}
	was, a, b := in(base), in(ours), in(theirs)
	want := slices.DeleteFunc(in(ours+" "+theirs), func(name string) bool {
		return slices.Contains(was, name) && (!slices.Contains(a, name) || !slices.Contains(b, name))
	})
	return slices.Equal(in(combined), want)
}

func TestHugeConflictsAreNotComparedByWord(t *testing.T) {
	minified := strings.Repeat("f(a,b);", 100_000)
	if _, ok := combine("x;"+minified+"y\n", "p;"+minified+"y\n", "x;"+minified+"q\n"); ok {
		t.Error("a minified line was combined")
	}
	if _, ok := combine("x\n", "x\na"+minified+"\n", "x\nb"+minified+"\n"); !ok {
		t.Error("two long insertions, which need no comparing, were not combined")
	}

	var base strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&base, "call%d(a, b)\n// %d\n", i, i)
	}
	found := conflicts(base.String(), strings.ReplaceAll(base.String(), "(a", "(x"),
		strings.ReplaceAll(base.String(), "b)", "y)"))
	if !found[0].Easy || found[len(found)-1].Easy {
		t.Error("want the first conflicts compared, and the last left as hard")
	}
}

func TestRepetitiveLinesAreCheapToCompare(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var texts [3]string
	for i := range texts {
		for range 5000 {
			texts[i] += fmt.Sprint(random.IntN(3), ",")
		}
	}
	const limit = 1000 // a search for the shortest alignment makes millions
	if n := testing.AllocsPerRun(1, func() { conflicts(texts[0], texts[1], texts[2]) }); n > limit {
		t.Errorf("made %.0f allocations, want at most %d", n, limit)
	}
}

func TestReformats(t *testing.T) {
	tests := []struct {
		before, after string
		want          bool
	}{
		{"x=f(a,b)\n", "x = f(a, b)\n", true},
		{"f('a', b)\n", "f(\n    \"a\",\n    b,\n);\n", true},
		{"f(a,\n  b,\n)\n", "f(a,\n  b)\n", true},
		{"f(a, )\n", "f(a, b)\n", false},
		{"a b\n", "ab\n", false},
		{"a\nb\n", "b\na\n", false},
		{"x = 1\n", "x = 1\ny = 2\n", false},
	}
	for _, tt := range tests {
		if got := merge.Reformats([]byte(tt.before), []byte(tt.after)); got != tt.want {
			t.Errorf("Reformats(%q, %q) = %t", tt.before, tt.after, got)
		}
	}
}
