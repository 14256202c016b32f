// Package testbed gives tests a throw-away home, an environment built from
// nothing, and real git repositories.
package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/repo"
)

// A Bed simulates one machine for a test, with a home folder, a PATH and an environment of its own.
type Bed struct {
	Home string   // HOME; HUDDLE_HOME and every repository are inside it
	Bin  string   // the only folder on PATH; it starts with git and sh
	Env  []string // the whole environment of the commands that run here

	tb testing.TB
}

// New returns a Bed that is removed when the test ends.
func New(tb testing.TB) *Bed {
	tb.Helper()
	home := repo.Resolve(tb.TempDir())
	b := &Bed{Home: home, Bin: filepath.Join(home, "bin"), tb: tb}
	b.Env = []string{
		"HOME=" + home,
		"HUDDLE_HOME=" + filepath.Join(home, "huddle"),
		"HUDDLE_ADDR=127.0.0.1:0",
		"PATH=" + b.Bin,
		"TMPDIR=" + filepath.Join(home, "tmp"),
		"GIT_CONFIG_NOSYSTEM=1",
	}
	b.check(os.Mkdir(b.Bin, 0o700))
	b.check(os.Mkdir(filepath.Join(home, "tmp"), 0o700))
	b.Write(
		filepath.Join(home, ".gitconfig"),
		"[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"+
			"[maintenance]\nauto = false\n",
	)
	b.Link("git", "sh")
	return b
}

// Link puts programs, given by name or path, on the Bed's PATH.
func (b *Bed) Link(programs ...string) {
	b.tb.Helper()
	for _, program := range programs {
		path, err := exec.LookPath(program)
		b.check(err)
		b.check(os.Symlink(path, filepath.Join(b.Bin, filepath.Base(path))))
	}
}

// Enter gives the test's own process the Bed's variables, for code under test
// that starts git itself. A test that calls it cannot be parallel.
func (b *Bed) Enter() {
	b.tb.Helper()
	b.tb.Setenv("XDG_CONFIG_HOME", filepath.Join(b.Home, ".config"))
	for _, variable := range b.Env {
		name, value, _ := strings.Cut(variable, "=")
		b.tb.Setenv(name, value)
	}
}

// Command returns a command for a program on the Bed's PATH, to run in dir. It
// is killed when the test ends.
func (b *Bed) Command(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.tb.Context(), filepath.Join(b.Bin, program), args...)
	cmd.Dir, cmd.Env = dir, b.Env[:len(b.Env):len(b.Env)]
	return cmd
}

// Run runs a program that must succeed, and returns its trimmed output.
func (b *Bed) Run(dir, program string, args ...string) string {
	b.tb.Helper()
	var stderr strings.Builder
	cmd := b.Command(dir, program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		b.tb.Fatalf("%s %s: %v\n%s%s", program, strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Git runs git in dir, as [Bed.Run] does.
func (b *Bed) Git(dir string, args ...string) string {
	b.tb.Helper()
	return b.Run(dir, "git", args...)
}

// Write writes a file, making its folders.
func (b *Bed) Write(path, content string) {
	b.tb.Helper()
	b.check(os.MkdirAll(filepath.Dir(path), 0o700))
	b.check(os.WriteFile(path, []byte(content), 0o600))
}

// Repo makes a repository whose first commit holds the files, given as contents
// by path, and returns its root.
func (b *Bed) Repo(name string, files map[string]string) string {
	b.tb.Helper()
	root := filepath.Join(b.Home, name)
	b.Git(b.Home, "init", "-q", root)
	for path, content := range files {
		b.Write(filepath.Join(root, path), content)
	}
	b.Git(root, "add", "-A")
	b.Git(root, "commit", "-q", "--allow-empty", "-m", "Start "+name)
	return root
}

// Worktree adds a worktree on a new branch to the repository at root, and
// returns the worktree's root.
func (b *Bed) Worktree(root, branch string) string {
	b.tb.Helper()
	dir := root + "-" + branch
	b.Git(root, "worktree", "add", "-q", "-b", branch, dir)
	return dir
}

func (b *Bed) check(err error) {
	b.tb.Helper()
	if err != nil {
		b.tb.Fatal(err)
	}
}
