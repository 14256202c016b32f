package env

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"huddle/internal/fault"
)

// gitConfig is git's whole configuration. It turns off background maintenance, which would outlive the
// command that started it.
const gitConfig = `[user]
name = Huddle demo
email = demo@example.com
[gc]
auto = 0
[maintenance]
auto = false
[alias]
test = !. ./test.sh
`

// TestCommand runs the repository's test.sh. It goes through git, which has a shell on every system.
const TestCommand = "git test"

// setUpHome creates the home and state folders, and environment variables that point only at them.
func (e *Env) setUpHome(ctx context.Context, hubConfig string) error {
	home := filepath.Join(e.Root, "home")
	state := filepath.Join(e.Root, "state")
	temp := filepath.Join(e.Root, "tmp")
	err := errors.Join(
		os.Mkdir(home, 0o700), os.Mkdir(state, 0o700), os.Mkdir(temp, 0o700),
		os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitConfig), 0o600),
		os.WriteFile(filepath.Join(state, "config.toml"), []byte(hubConfig), 0o600),
	)
	if err != nil {
		return err
	}
	e.environ = []string{
		"HOME=" + home, "TMPDIR=" + temp, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
		"HUDDLE_HOME=" + state, "HUDDLE_ADDR=127.0.0.1:0", "HUDDLE_HOOK_TIMEOUT=" + Timeout.String(),
		// Without this, each hook of a build with the race detector sleeps for a second as it exits.
		"GORACE=atexit_sleep_ms=0 halt_on_error=1",
	}
	if runtime.GOOS == "windows" { // where os/exec adds SYSTEMROOT
		e.environ = append(
			e.environ,
			"USERPROFILE="+home,
			"APPDATA="+home,
			"LOCALAPPDATA="+home,
			"TMP="+temp,
			"TEMP="+temp,
		)
	}
	if e.git, err = e.findGit(ctx); err != nil {
		return fault.New(fault.Unavailable,
			"the demo needs git, and cannot run it (%w): install git, or put it on PATH", err)
	}
	e.environ = append(e.environ, "PATH="+filepath.Dir(e.git))
	return nil
}

// findGit returns a git whose folder holds no agent's client, and so can be the whole
// PATH. On Unix that is the one among git's own helpers; on Windows git has a folder
// to itself.
func (e *Env) findGit(ctx context.Context) (string, error) {
	git, err := exec.LookPath("git")
	if err != nil || runtime.GOOS == "windows" {
		return git, err
	}
	ask := e.command(ctx, e.Root, git, "--exec-path")
	ask.Env = append(ask.Env, "PATH="+os.Getenv("PATH")) // it may be a wrapper that looks further
	dir, err := output(ask)
	if err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(strings.TrimSpace(string(dir)), "git"))
}
