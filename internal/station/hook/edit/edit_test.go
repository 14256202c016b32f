package edit_test

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/station/hook/edit"
)

// What stands in a table for results that are not content.
const (
	missing = "(no file)"
	unknown = "(unknown)"
)

func apply(e edit.Edit, old string) string {
	before := []byte(old)
	if old == missing {
		before = nil
	}
	switch content, known := e.Apply(before); {
	case !known:
		return unknown
	case content == nil:
		return missing
	default:
		return string(content)
	}
}

func TestApply(t *testing.T) {
	mostCommon := edit.Rules{LineEndings: edit.MostCommon, DeleteLineBreak: true}
	anyCRLF := edit.Rules{LineEndings: edit.AnyCRLF, NormalizeReplacement: true, KeepFinalBreak: true}
	replace := func(rules edit.Rules, from, to string) edit.Edit {
		return edit.Edit{Rules: rules, Replace: &edit.Replacement{Old: from, New: to}}
	}
	hunk := func(lines ...string) edit.Edit { return edit.Edit{Hunks: []edit.Hunk{{Lines: lines}}} }
	tests := []struct {
		name      string
		edit      edit.Edit
		old, want string
	}{
		{"opaque", edit.Edit{}, "a", unknown},
		{"delete", edit.Edit{Delete: true}, "a", missing},
		{"move", edit.Edit{MoveTo: "/b"}, "a", "a"},
		{"move of nothing", edit.Edit{MoveTo: "/b"}, missing, unknown},
		{"empty content", edit.Edit{Content: new("")}, "a", ""},
		{"content verbatim", edit.Edit{Content: new("b\n")}, "a\r\n", "b\n"},
		{"content with CRLF", edit.Edit{Content: new("b\n"), Rules: anyCRLF}, "a\r\n", "b\r\n"},
		{"append", edit.Edit{Append: new("b")}, "a", "ab"},
		{"touch", edit.Edit{Append: new("")}, missing, ""},

		{"replace", replace(mostCommon, "b", "B"), "abc", "aBc"},
		{"replace what is absent", replace(mostCommon, "x", "y"), "abc", unknown},
		{"replace what is ambiguous", replace(anyCRLF, "a", "b"), "aa", unknown},
		{"replace all", edit.Edit{Replace: &edit.Replacement{Old: "a", New: "b", All: true}}, "aa", "bb"},
		{"create by replacing nothing", replace(mostCommon, "", "a"), missing, "a"},
		{"create what exists", replace(mostCommon, "", "a"), "b", unknown},
		{"mostly CRLF", replace(mostCommon, "a\nb", "c"), "a\r\nb\r\nx\n", "c\r\nx\r\n"},
		{"mostly LF", replace(mostCommon, "a", "c"), "a\nb\nx\r\n", "c\nb\nx\n"},
		{"removes a line", replace(mostCommon, "b", ""), "a\nb\nc\n", "a\nc\n"},
		{"any CRLF", replace(anyCRLF, "a", "c"), "a\nb\nx\r\n", "c\r\nb\r\nx\r\n"},
		{"keeps the last break", replace(anyCRLF, "b\n", "c"), "a\nb\n", "a\nc\n"},
		{"adds no last break", replace(anyCRLF, "b", "c\n"), "a\nb", "a\nc"},

		{"hunk", hunk(" a", "-b", "+B"), "b\na\nb\n", "b\na\nB\n"},
		{"hunk that does not match", hunk("-x"), "a\n", unknown},
		{"hunk with no file", hunk("+a"), missing, unknown},
		{"hunk that only adds", hunk("+b"), "a", "a\nb\n"},
		{"hunk in CRLF", hunk("-b", "+B"), "a\r\nb\r\nc\n", "a\r\nB\r\nc\n"},
		{"hunk overlooks indentation", hunk(" a", "-b"), "  a\n\tb\n", "  a\n"},
		{"hunk prefers an exact match", hunk("-a"), " a\na\n", " a\n"},
		{"hunk with a blank last line", hunk("-a", "+b", " "), "a\n", "b\n"},
		{
			"hunk after a line",
			edit.Edit{Hunks: []edit.Hunk{{After: "b", Lines: []string{"-x"}}}},
			"x\nb\nx\n",
			"x\nb\n",
		},
		{
			"hunk after an absent line",
			edit.Edit{Hunks: []edit.Hunk{{After: "c", Lines: []string{"-x"}}}},
			"x\n",
			unknown,
		},
		{"hunk at the end", edit.Edit{Hunks: []edit.Hunk{{AtEnd: true, Lines: []string{"-x"}}}}, "x\nb\nx\n", "x\nb\n"},
		{
			"hunks out of order",
			edit.Edit{Hunks: []edit.Hunk{{Lines: []string{"-b"}}, {Lines: []string{"-a"}}}},
			"a\nb\n",
			unknown,
		},
	}
	for _, tt := range tests {
		if got := apply(tt.edit, tt.old); got != tt.want {
			t.Errorf("%s: %q became %q, want %q", tt.name, tt.old, got, tt.want)
		}
	}
}

func TestCombine(t *testing.T) {
	tests := []struct {
		name           string
		sequence, want []edit.Edit
	}{
		{
			"separate files",
			[]edit.Edit{{Path: "a", MoveTo: "b"}, {Path: "c"}},
			[]edit.Edit{{Path: "a", MoveTo: "b"}, {Path: "c"}},
		},
		{
			"delete, then write and append",
			[]edit.Edit{{Path: "a", Delete: true}, {Path: "a", Content: new("1")}, {Path: "a", Append: new("2")}},
			[]edit.Edit{{Path: "a", Content: new("12")}},
		},
		{
			"through a temporary file",
			[]edit.Edit{{Path: "tmp"}, {Path: "tmp", MoveTo: "a"}},
			[]edit.Edit{{Path: "tmp", Delete: true}, {Path: "a"}},
		},
	}
	for _, tt := range tests {
		if diff := cmp.Diff(tt.want, edit.Combine(tt.sequence)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tt.name, diff)
		}
	}
}

// Whatever combined edits claim to know is what their sequence does.
func TestCombineAgreesWithSequence(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	paths := []string{"a", "b", "c", "d"}
	for range 5000 {
		before := map[string]string{"a": "A", "b": "B", "c": "C", "d": missing}
		after := map[string]string{"a": "A", "b": "B", "c": "C", "d": missing}
		var sequence []edit.Edit
		for range rng.IntN(5) {
			order, text := rng.Perm(len(paths)), new(string(rune('0'+rng.IntN(10))))
			e := []edit.Edit{{Delete: true}, {Content: text}, {Append: text}, {MoveTo: paths[order[1]]}}[rng.IntN(4)]
			e.Path = paths[order[0]]
			if result := apply(e, after[e.Path]); result != unknown {
				sequence = append(sequence, e)
				if after[e.Path] = result; e.MoveTo != "" {
					after[e.Path], after[e.MoveTo] = missing, result
				}
			}
		}
		predicted := map[string]string{}
		for _, e := range edit.Combine(sequence) {
			if predicted[e.Path] = apply(e, before[e.Path]); e.MoveTo != "" {
				predicted[e.Path], predicted[e.MoveTo] = missing, predicted[e.Path]
			}
		}
		for path, want := range after {
			got, mentioned := predicted[path]
			if !mentioned {
				got = before[path]
			}
			if got != want && got != unknown {
				t.Fatalf("%s: predicted %q, want %q, after %+v", path, got, want, sequence)
			}
		}
	}
}
