package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"huddle/bench/rig"
	"huddle/internal/repo"
)

const (
	homeName  = "state"
	changelog = "CHANGELOG.md"

	// thinkingTime stands for a model's pause after a command, in which the hub notices what that did.
	thinkingTime = 700 * time.Millisecond
)

// A day is one run of the story. After the first error, its steps do nothing.
type day struct {
	ctx context.Context
	rig *rig.Rig
	err error

	agents     int // how many have started
	alerts     []alert
	collisions []collision
	holds      int
	briefings  tally // what hooks said besides alerts
}

func (d *day) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *day) path(name string) string { return filepath.Join(repo.Resolve(d.rig.Dir), name) }

func (d *day) trunk() string { return d.path("main") }

// command returns a command that runs in a folder, in the rig's environment and with fixed commit ids.
func (d *day) command(dir, program string, args ...string) *exec.Cmd {
	cmd := d.rig.Command(d.ctx, homeName, program, args...)
	cmd.Dir = dir
	cmd.Stderr = nil
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		cmd.Env = append(cmd.Env, role+"_NAME=Day", role+"_EMAIL=day@example.com", role+"_DATE="+commitDate())
	}
	return cmd
}

// commitDate returns today's midnight. An old date would make every branch look abandoned.
func commitDate() string { return time.Now().UTC().Format(time.DateOnly) + "T00:00:00Z" }

// git runs git in a folder, and returns its output.
func (d *day) git(dir string, args ...string) string {
	if d.err != nil {
		return ""
	}
	out, err := d.command(dir, "git", args...).CombinedOutput()
	if err != nil {
		d.fail(fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, out))
	}
	return strings.TrimSpace(string(out))
}

// clone makes the trunk's checkout, gives it a changelog, and enrols it.
func (d *day) clone(source, commit string) error {
	source, err := filepath.Abs(source)
	if err != nil {
		return err
	}
	commit = d.git(source, "rev-parse", "--verify", commit+"^{commit}")
	d.git(d.rig.Dir, "init", "-qb", "main", d.trunk())
	d.git(d.trunk(), "fetch", "-q", "--depth=1", source, commit)
	d.git(d.trunk(), "reset", "-q", "--hard", "FETCH_HEAD")
	d.write(filepath.Join(d.trunk(), changelog), "# Changelog\n\n"+unreleased+"\n## 1.0.0\n\n- First release.\n")
	d.git(d.trunk(), "add", changelog)
	d.git(d.trunk(), "commit", "-qm", "Start the changelog")
	if d.err != nil {
		return d.err
	}
	return d.command(d.trunk(), d.rig.Binary, "init").Run()
}

func (d *day) read(path string) string {
	content, err := os.ReadFile(path)
	d.fail(err)
	return string(content)
}

func (d *day) write(path, content string) {
	if d.err == nil {
		d.fail(os.WriteFile(path, []byte(content), 0o600))
	}
}

// scene prints what happens next, so that the alerts can be judged in their context.
func (d *day) scene(format string, args ...any) {
	if d.err == nil {
		fmt.Printf("\n== "+format+"\n", args...)
	}
}

// showConflicts prints what the person sees in "huddle conflicts".
func (d *day) showConflicts() {
	out, _ := d.command(d.trunk(), d.rig.Binary, "conflicts").CombinedOutput() // it exits with 3 if there are any
	fmt.Print(indent(string(out)))
}
