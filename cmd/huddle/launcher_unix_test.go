//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/station/client/gemini"
	"huddle/internal/station/install"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// A versionedInstall is a machine whose huddle is in a folder named for its version, and not on PATH.
// Gemini CLI is wired, since it refuses a tool call whose hook cannot be run.
type versionedInstall struct {
	*huddletest.Machine
	t            *testing.T
	root, folder string
}

func newVersionedInstall(t *testing.T) *versionedInstall {
	t.Helper()
	m := huddletest.New(t)
	m.Link("cat")
	m.Setenv("HUDDLE_HOOK_TIMEOUT", testbed.Timeout.String())
	v := &versionedInstall{m, t, m.Repo("app", nil), filepath.Join(m.Home, "it's v1")}
	check(t, os.Mkdir(v.folder, 0o700))
	check(t, os.Rename(filepath.Join(m.Bin, "huddle"), v.binary()))
	v.huddle("init", "--client", "gemini")
	return v
}

func (v *versionedInstall) binary() string { return filepath.Join(v.folder, "huddle") }

func (v *versionedInstall) huddle(args ...string) string {
	v.t.Helper()
	return v.Run(v.root, "sh", append([]string{"-c", `exec "$0" "$@"`, v.binary()}, args...)...)
}

func (v *versionedInstall) moveTo(name string) {
	v.t.Helper()
	moved := filepath.Join(v.Home, name)
	check(v.t, os.Rename(v.folder, moved))
	v.folder = moved
}

// startAgent runs the installed hook for the start of a session. It must not fail.
func (v *versionedInstall) startAgent(name string) {
	v.t.Helper()
	var settings struct {
		Hooks map[string][]struct{ Hooks []install.Handler }
	}
	data, err := os.ReadFile(filepath.Join(v.Home, ".gemini", "settings.json"))
	check(v.t, err)
	check(v.t, json.Unmarshal(data, &settings))
	cmd := v.Command(v.root, "sh", "-c", settings.Hooks["SessionStart"][0].Hooks[0].Command)
	cmd.Env = append(cmd.Env, "HUDDLE_AGENT="+name)
	got := v.Feed(v.Session(gemini.Name, name, v.root).Payload("SessionStart", nil), cmd)
	if got.Code != 0 || got.Stdout != "" && !json.Valid([]byte(got.Stdout)) {
		v.t.Errorf("the hook for %s ended with %+v", name, got)
	}
}

func TestHooksSurviveAMovedBinary(t *testing.T) {
	t.Parallel()
	v := newVersionedInstall(t)
	configs := filesUnder(t, filepath.Join(v.Home, ".gemini"))
	v.startAgent("installed")

	v.moveTo("v2")
	v.startAgent("missing")
	link := filepath.Join(v.Bin, "huddle")
	check(t, os.Symlink(v.binary(), link))
	v.startAgent("on-path")

	check(t, os.Remove(link))
	v.moveTo("v3")
	v.huddle("version")
	v.startAgent("run-once")
	v.huddle("doctor")

	status := v.huddle("status")
	for name, seen := range map[string]bool{"installed": true, "missing": false, "on-path": true, "run-once": true} {
		if strings.Contains(status, name) != seen {
			t.Errorf("want %s seen = %t in:\n%s", name, seen, status)
		}
	}
	wantFiles(t, "two upgrades", configs, filesUnder(t, filepath.Join(v.Home, ".gemini")))
}

// Nix and version managers leave the old copy in place.
func TestHooksFollowOnlyALaterVersion(t *testing.T) {
	t.Parallel()
	v := newVersionedInstall(t)
	other := filepath.Join(v.Bin, "cat") // Any program stands in for the other copy.
	for version, want := range map[string]string{"v0.0.1": v.binary(), "v999.0.0": other} {
		v.Write(v.State().Path(install.ProgramFile), other+"\n"+version+"\n")
		v.huddle("version")
		if got, _, _ := strings.Cut(v.Read(install.ProgramFile), "\n"); got != want {
			t.Errorf("beside %s, the hooks run %s, want %s", version, got, want)
		}
	}
}

func TestHooksSucceedWithNothingLeft(t *testing.T) {
	t.Parallel()
	v := newVersionedInstall(t)
	check(t, os.RemoveAll(v.folder))
	check(t, os.RemoveAll(string(v.State())))
	v.startAgent("no-state")

	launcher := filepath.Join(v.Home, ".gemini", "huddle.sh")
	wantOutcome(t, v.Feed("{}", v.Command(v.root, "sh", launcher)), 0, "{}") // as run by a client that drops arguments
	wantOutcome(t, v.Feed("", v.Command(v.root, "sh", launcher, "mcp")), 1, "was not found")

	check(t, os.Remove(launcher))
	v.startAgent("no-launcher")
}
