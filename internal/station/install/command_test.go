//go:build unix

package install

import (
	"slices"
	"strings"
	"testing"

	"huddle/internal/testbed"
)

func TestCommandLinesSurviveTheShell(t *testing.T) {
	bed := testbed.New(t)
	paths := []string{"/plain/huddle", "/a b", "/it's", "/''", `/"$HOME"`, "/`id`;*", `/a\'b`, "/é\n", "/a=b"}
	for _, path := range paths {
		argv := []string{path, "hook", path}
		for _, s := range []shell{posix, powerShell} {
			if got := s.split(s.join(argv)); !slices.Equal(got, argv) {
				t.Errorf("split(%q) = %q, want %q", s.join(argv), got, argv)
			}
		}
		got := bed.Run(bed.Home, "sh", "-c", "printf '<%s>' "+posix.join(argv))
		if want := "<" + strings.Join(argv, "><") + ">"; got != want {
			t.Errorf("sh read %s as %s", posix.join(argv), got)
		}
	}
}

func TestPowerShellCallsAQuotedProgram(t *testing.T) {
	got := powerShell.join([]string{"C:/O'Neil $x/huddle.exe", "hook"})
	if want := "& 'C:/O''Neil $x/huddle.exe' hook"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSplitRefusesOtherPeoplesLines(t *testing.T) {
	for _, line := range []string{"a; b", "a && b", "$HOME/a b", `"a" b`, "a 'b", "X=1 a"} {
		if got := posix.split(line); got != nil {
			t.Errorf("split(%q) = %q, want nil", line, got)
		}
	}
}
