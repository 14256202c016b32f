package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
)

// CurrentGitVariable names the variable that gives tests the path of a current git, for
// what the system's may be too old to do. .ci/run sets it.
const CurrentGitVariable = "HUDDLE_TEST_GIT"

// UseCurrentGit makes a git that has reftable, and so is 2.45 or later, the Bed's. It
// skips the test if there is none.
func (b *Bed) UseCurrentGit() {
	b.tb.Helper()
	if git := os.Getenv(CurrentGitVariable); git != "" {
		b.check(os.Remove(filepath.Join(b.Bin, "git")))
		b.check(os.Symlink(git, filepath.Join(b.Bin, "git")))
		return
	}
	if b.Command(b.Home, "git", "init", "--ref-format=reftable", b.tb.TempDir()).Run() != nil {
		b.tb.Skipf("the system's git is too old: set %s to the path of a current one", CurrentGitVariable)
	}
}

// WrapGit replaces the Bed's git with a script that runs some lines of shell, and then that
// git. It returns the path of that git.
func (b *Bed) WrapGit(lines string) string {
	b.tb.Helper()
	wrapper := filepath.Join(b.Bin, "git")
	git, err := os.Readlink(wrapper)
	b.check(err)
	b.check(os.Remove(wrapper))
	b.Script(wrapper, lines+"\nexec '"+git+"' \"$@\"")
	return git
}

// Script writes a program in shell.
func (b *Bed) Script(path, lines string) {
	b.tb.Helper()
	// A shell writes it: a child that another test starts could inherit this process's
	// descriptor, and a file that is open for writing cannot be run.
	const script = `printf '#!/bin/sh\n%s\n' "$2" >"$1"`
	write := exec.CommandContext(b.tb.Context(), "/bin/sh", "-c", script, "sh", path, lines)
	b.check(write.Run())
	b.check(os.Chmod(path, 0o700))
}
