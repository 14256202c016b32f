package shell_test

import (
	"testing"

	"huddle/internal/station/hook/shell"
)

func TestReadOnly(t *testing.T) {
	for command, want := range map[string]bool{
		"cd src && grep -rn TODO . 2>/dev/null | head -20": true,
		"git diff --stat 2>&1; sed -n 1,40p a.go < b":      true,
		`for f in $(find . -name '*.go'); do wc $f; done`:  true,
		"ls > files":              false,
		"ls >&files":              false,
		"cat a >> $OUT":           false,
		"echo $(make)":            false,
		"$TOOL a":                 false,
		"sed -n -i p a":           false,
		"find . -name x -delete":  false,
		"git stash":               false,
		"go test ./... | tail -5": false,
		"cat 'unfinished":         false,
	} {
		if got := shell.Analyze(command, "/r").ReadOnly; got != want {
			t.Errorf("ReadOnly(%q) = %t", command, got)
		}
	}
}

func TestACommandThatEditsIsNeverReadOnly(t *testing.T) {
	for _, e := range examples() {
		if len(shell.Analyze(e.command, "/r").Edits) > 0 && shell.Analyze(e.command, "/r").ReadOnly {
			t.Errorf("%q edits a file", e.command)
		}
	}
}
