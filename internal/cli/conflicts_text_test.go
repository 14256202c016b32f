package cli

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestMatrix(t *testing.T) {
	conflicts := []conflictEntry{
		{Between: [2]string{"main", "login"}},
		{Between: [2]string{"login", "search"}},
		{Between: [2]string{"login", "search"}},
	}
	const want = "" +
		`          1  2  3` + "\n" +
		`1 login   \  1  2` + "\n" +
		`2 main    1  \  ·` + "\n" +
		`3 search  2  ·  \`
	if got := matrix(conflicts, 80); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := matrix(conflicts, 0); got != "" {
		t.Errorf("in a pipe, got\n%s", got)
	}
}

func TestTwentyWorktreesFitATerminal(t *testing.T) {
	var conflicts []conflictEntry
	for i := range 19 {
		branch := fmt.Sprint("feature/a-long-name-for-task-", i)
		conflicts = append(conflicts, conflictEntry{Between: [2]string{"main", branch}})
	}
	text := conflictReport{Conflicts: conflicts}.text(80, false)
	for line := range strings.SplitSeq(text, "\n") {
		if utf8.RuneCountInString(line) > 80 ||
			strings.Count(text, "-for-task-18") != 2 { // in the matrix, and in the list
			t.Fatalf("got\n%s", text)
		}
	}
}
