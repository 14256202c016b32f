package stage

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

// gitConfig is all that git is told. Its upkeep would outlive the command that began it.
const gitConfig = `[user]
name = Huddle demo
email = demo@example.com
[gc]
auto = 0
[maintenance]
auto = false
`

// furnish makes the home, and an environment that leads nowhere else.
func (s *Stage) furnish(ctx context.Context, hubConfig string) error {
	home, state, temp := filepath.Join(s.Root, "home"), filepath.Join(s.Root, "state"), filepath.Join(s.Root, "tmp")
	err := errors.Join(
		os.Mkdir(home, 0o700), os.Mkdir(state, 0o700), os.Mkdir(temp, 0o700),
		os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitConfig), 0o600),
		os.WriteFile(filepath.Join(state, "config.toml"), []byte(hubConfig), 0o600),
	)
	if err != nil {
		return err
	}
	s.env = []string{
		"HOME=" + home, "TMPDIR=" + temp, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
		"HUDDLE_HOME=" + state, "HUDDLE_ADDR=127.0.0.1:0", "HUDDLE_HOOK_TIMEOUT=" + Patience.String(),
		"GORACE=atexit_sleep_ms=0 halt_on_error=1", // or in a build with the race detector, each hook lingers for a second
	}
	if runtime.GOOS == "windows" { // where os/exec adds SYSTEMROOT
		s.env = append(s.env, "USERPROFILE="+home, "APPDATA="+home, "LOCALAPPDATA="+home, "TMP="+temp, "TEMP="+temp)
	}
	if s.git, err = s.findGit(ctx); err != nil {
		return fault.New(fault.Unavailable, "the demo needs git, and cannot run it (%w): install git, or put it on PATH", err)
	}
	s.env = append(s.env, "PATH="+filepath.Dir(s.git))
	return nil
}

// findGit returns a git whose folder holds no agent's client, and so can be the whole
// PATH. On Unix that is the one among git's own helpers; on Windows git has a folder
// to itself.
func (s *Stage) findGit(ctx context.Context) (string, error) {
	git, err := exec.LookPath("git")
	if err != nil || runtime.GOOS == "windows" {
		return git, err
	}
	ask := s.command(ctx, s.Root, git, "--exec-path")
	ask.Env = append(ask.Env, "PATH="+os.Getenv("PATH")) // it may be a wrapper that looks further
	dir, err := output(ask)
	if err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(strings.TrimSpace(string(dir)), "git"))
}
