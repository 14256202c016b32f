package demo_test

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/hub/intermediary/model/modeltest"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// A user is a machine on which the demo is run.
type user struct {
	*huddletest.Machine
	t    *testing.T
	temp string // its TMPDIR, outside its home
}

func newUser(t *testing.T) user {
	t.Helper()
	t.Parallel()
	u := user{Machine: huddletest.New(t), t: t, temp: testbed.New(t).Home}
	u.temp = filepath.Join(u.temp, "a folder")
	u.check(os.Mkdir(u.temp, 0o700))
	u.Setenv("TMPDIR", u.temp)
	return u
}

func (u user) check(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

// script writes a program, by a process of its own: a file that this one has had open
// for writing may be busy while other tests fork.
func (u user) script(path, body string) {
	u.t.Helper()
	u.Write(path+".txt", "#!/bin/sh\n"+body+"\n")
	u.check(exec.CommandContext(u.t.Context(), "install", "-m", "700", path+".txt", path).Run())
}

// home returns the mode, time and content of all that is in the user's home.
func (u user) home() map[string]string {
	files := make(map[string]string)
	u.check(filepath.Walk(u.Home, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() && info.Name() != "huddle" {
			content, err = os.ReadFile(path)
		}
		files[path] = fmt.Sprintf("%v %v %q", info.Mode(), info.ModTime(), content)
		return err
	}))
	return files
}

// processes returns the working folders of the demo's processes, where the system tells.
func (u user) processes() (dirs []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if dir, _ := os.Readlink(link); strings.HasPrefix(dir, u.temp) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (u user) wantNothingLeft() {
	u.t.Helper()
	if left, err := os.ReadDir(u.temp); len(left) > 0 || err != nil || u.processes() != nil {
		u.t.Errorf("the demo left files %v (%v), and processes in %q", left, err, u.processes())
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestCheckPassesWhateverTheUserHasSetAndChangesNoneOfIt(t *testing.T) {
	u := newUser(t)
	own := u.Repo("own", map[string]string{"a.txt": "a\n"})
	models := modeltest.New(t)
	trap := fmt.Sprintf("echo ran > '%s/trap'; exit 1", u.Home)
	for _, program := range []string{"bin/claude", "bin/codex", "hooks/pre-commit", "hooks/post-checkout"} {
		u.script(filepath.Join(u.Home, program), trap)
	}
	u.Write(filepath.Join(u.Home, ".gitconfig"), fmt.Sprintf(
		"[core]\nhooksPath = %s/hooks\n[commit]\ngpgsign = true\n[huddle]\nignorePath = src\n", u.Home))
	u.Write(filepath.Join(u.Home, ".claude", "settings.json"), "{}\n")
	u.Write(u.State().Path("config.toml"), fmt.Sprintf("on_conflict = 'warn'\n[model]\nname = 'm'\nurl = %q\n",
		models.URL("openai")))
	for name, value := range map[string]string{
		"HUDDLE_TEAM":        "mine",
		"HUDDLE_AGENT":       "me",
		"HUDDLE_ON_CONFLICT": "warn",
		"HUDDLE_DB":          u.Home + "/my.db",
		"HUDDLE_EXPORT_DIR":  u.Home,
		"CLAUDECODE":         "1",
		"CODEX_HOME":         u.Home,
		"GIT_DIR":            own + "/.git",
		"GIT_TRACE":          u.Home + "/trace",
		"GIT_EXEC_PATH":      u.Bin,
	} {
		u.Setenv(name, value)
	}
	before := u.home()

	got := u.Huddle(own, "demo", "--check")
	if got.Code != 0 || got.Stderr != "" || strings.Contains(got.Stdout, "\x1b") ||
		strings.Contains(got.Stdout, "http://") {
		t.Errorf("got %+v", got)
	}
	wantIn(
		t,
		got.Stdout,
		"scripted",
		"│ [overlap] alice",
		"│ [conflict] alice",
		"held the edit",
		"│ [cleared] alice",
		"│ [context] alice",
		"│ [ticket] dave opened",
		"│ [ticket] carol closed",
		"│ Verdict: fail",
		"│ Verdict: pass",
		"Every expected alert",
	)
	if diff := cmp.Diff(before, u.home()); diff != "" || models.Heard() != "" {
		t.Errorf("the model heard %q, and the user's home changed (-before +after):\n%s", models.Heard(), diff)
	}
	u.wantNothingLeft()
}

func TestCheckNamesAMissingAlert(t *testing.T) {
	u := newUser(t)
	// This git has the hub overlook the file, as a hub with a defect might.
	git, dir := filepath.Join(u.Bin, "git"), filepath.Join(u.Home, "libexec")
	actual, err := os.Readlink(git)
	u.check(err)
	u.script(
		filepath.Join(dir, "git"),
		fmt.Sprintf(`[ "$1" = --exec-path ] && echo '%s' || exec '%s' -c huddle.ignorePath=src "$@"`, dir, actual),
	)
	u.Setenv("PATH", dir)

	got := u.Huddle(u.Home, "demo", "--check")
	if got.Code != 1 || strings.Contains(got.Stdout, "Every expected") {
		t.Errorf("got %+v", got)
	}
	wantIn(t, got.Stderr, "scene 2", "bob should have had a [conflict] alert")
	u.wantNothingLeft()
}

func TestMissingGit(t *testing.T) {
	u := newUser(t)
	u.Setenv("PATH", u.Home)
	got := u.Huddle(u.Home, "demo")
	if got.Code != 1 {
		t.Errorf("got %+v", got)
	}
	wantIn(t, got.Stderr, "the demo needs git")
	u.wantNothingLeft()
}

func TestEndingEarlyLeavesNothing(t *testing.T) {
	for _, tc := range []struct {
		name, after string
		signal      os.Signal // nil closes the pipe
		code        int
	}{
		{"Ctrl-C while it sets up", "Huddle demo", os.Interrupt, 0},
		{"Ctrl-C in the story", "[conflict]", os.Interrupt, 0},
		{"a pipe closed in the story", "[overlap]", nil, 1},
		{"a pipe closed after the last line", "Ctrl-C ends", nil, 1},
		{"kill -9", "Ctrl-C ends", os.Kill, -1},
	} {
		t.Run(tc.name, func(t *testing.T) {
			u := newUser(t)
			cmd := u.Command(u.Home, "huddle", "demo")
			out, err := cmd.StdoutPipe()
			u.check(err)
			u.check(cmd.Start())
			for lines := bufio.NewScanner(out); lines.Scan() && !strings.Contains(lines.Text(), tc.after); {
				t.Log(lines.Text())
			}
			if tc.signal == nil {
				u.check(out.Close())
			} else {
				u.check(cmd.Process.Signal(tc.signal))
			}
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != tc.code {
				t.Errorf("it ended with %v, want %d", err, tc.code)
			}
			if tc.signal == os.Kill { // only the folder is left
				testbed.Eventually(t, "its processes have ended", func() bool { return u.processes() == nil })
				return
			}
			u.wantNothingLeft()
		})
	}
}
