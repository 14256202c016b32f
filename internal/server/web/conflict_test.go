package web

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheWordsThatDifferAreMarked(t *testing.T) {
	got := markWords([]string{"\tsame()", "\ttax := net * 7", "only here"}, []string{"\tsame()", "\ttax := net * 19"})
	want := []markedLine{{"\tsame()"}, {"\ttax := net * ", "7"}, {"", "only here"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMarkingKeepsEveryLineWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"a", "é", " ", "\t", "+", "\n", "\n"}
	someLines := func() []string {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(words[random.IntN(len(words))])
		}
		return strings.Split(text.String(), "\n")
	}
	for range 500 {
		lines, other := someLines(), someLines()
		var got []string
		for _, line := range markWords(lines, other) {
			got = append(got, strings.Join(line, ""))
		}
		if !cmp.Equal(lines, got) {
			t.Fatalf("beside %q, the lines %q have become %q", other, lines, got)
		}
	}
}
