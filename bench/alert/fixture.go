package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"huddle/bench/rig"
	"huddle/internal/repo"
)

// A fixture is a hub that follows the worktrees, with an agent in each.
type fixture struct {
	*rig.Rig
	main      string
	roots     []string
	files     []string // that no worktree has changed; each is used once
	contended string   // the file that all come to conflict in
	originals map[string][]byte
	hub       *exec.Cmd
	homes     map[string]string // of the checkouts that are not on the hub's machine, by root
}

func (f *fixture) huddle(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := f.Command(ctx, cmp.Or(f.homes[dir], "home"), f.Binary, args...)
	cmd.Dir = dir
	return cmd
}

func (f *fixture) open(ctx context.Context, dir string) error {
	f.main = repo.Resolve(filepath.Join(dir, "main"))
	f.roots, _ = filepath.Glob(filepath.Join(filepath.Dir(f.main), "w*")) // the pattern is valid
	listed, err := repo.Git(ctx, f.main, "ls-files", "*/f1?0??.go")
	f.files = strings.Fields(string(listed))
	if err != nil || len(f.roots) < 2 || len(f.files) <= 3*len(f.roots) {
		return fmt.Errorf("%q is not a folder that bench/radar has made with its default -files", dir)
	}
	f.contended = f.fresh()
	f.hub = f.huddle(context.WithoutCancel(ctx), f.Dir, "serve", "--json")
	out, err := f.hub.StdoutPipe()
	if err = errors.Join(err, f.hub.Start()); err != nil {
		f.hub = nil
		return err
	}
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		return err
	}
	if err := f.huddle(ctx, f.main, "init").Run(); err != nil {
		return err
	}
	for agent := range f.roots {
		if _, _, err := f.send(ctx, agent, event{Name: "SessionStart"}); err != nil {
			return err
		}
	}
	return nil
}

func (f *fixture) close(ctx context.Context) (err error) {
	if f.hub != nil {
		err = errors.Join(f.huddle(ctx, f.main, "uninit").Run(), f.huddle(ctx, f.Dir, "stop").Run(), f.hub.Wait())
	}
	for path, content := range f.originals {
		err = errors.Join(err, os.WriteFile(path, content, 0o600))
	}
	return err
}

// An event is what Claude Code gives a hook.
type event struct {
	Name    string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Dir     string `json:"cwd"`
	Tool    string `json:"tool_name,omitempty"`
	Input   input  `json:"tool_input"`
}

type input struct {
	Path    string `json:"file_path,omitempty"`
	Content string `json:"content,omitempty"`
	Command string `json:"command,omitempty"`
}

// send runs the hook, and returns what it said and how long it ran.
func (f *fixture) send(ctx context.Context, agent int, e event) (string, time.Duration, error) {
	e.Session = fmt.Sprint("session", agent)
	e.Dir = f.roots[agent]
	payload, err := json.Marshal(e)
	if err != nil {
		return "", 0, err
	}
	cmd := f.huddle(ctx, e.Dir, "hook", "claude")
	cmd.Stdin = bytes.NewReader(payload)
	// The long deadline lets a loaded machine delay an alert without dropping it. A shell command
	// keeps the default, since how long it waits for git follows the deadline.
	if e.Tool != "Bash" {
		cmd.Env = append(cmd.Env, "HUDDLE_HOOK_TIMEOUT=10s")
	}
	began := time.Now()
	out, err := cmd.Output()
	return string(out), time.Since(began), err
}

func (f *fixture) fresh() (file string) {
	file, f.files = f.files[0], f.files[1:]
	return file
}

// edit returns the input that replaces a file's first line with an agent's own, which is a hard conflict.
func (f *fixture) edit(agent int, file string) (input, error) {
	path := filepath.Join(f.roots[agent], file)
	content, err := os.ReadFile(path)
	f.originals[path] = content
	_, rest, _ := strings.Cut(string(content), "\n")
	return input{Path: path, Content: fmt.Sprintf("agent%d\n%s", agent, rest)}, err
}

func (in input) write() error { return os.WriteFile(in.Path, []byte(in.Content), 0o600) }

// write makes an edit, and returns what the hook after it said and how long that ran.
func (f *fixture) write(ctx context.Context, agent int, file string) (string, time.Duration, error) {
	in, err := f.edit(agent, file)
	if err != nil {
		return "", 0, err
	}
	if err := in.write(); err != nil {
		return "", 0, err
	}
	return f.send(ctx, agent, event{Name: "PostToolUse", Tool: "Write", Input: in})
}

// read has an agent read a file, as Claude Code must before it edits one.
func (f *fixture) read(ctx context.Context, agent int, file string) error {
	_, _, err := f.send(ctx, agent,
		event{Name: "PostToolUse", Tool: "Read", Input: input{Path: filepath.Join(f.roots[agent], file)}})
	return err
}

// contest returns a file that an agent has read, and that its neighbour has changed.
func (f *fixture) contest(ctx context.Context, agent int) (string, error) {
	file := f.fresh()
	_, _, err := f.write(ctx, (agent+1)%len(f.roots), file)
	return file, errors.Join(err, f.read(ctx, agent, file))
}

func told(said, file string, err error) error {
	if err == nil && (!strings.Contains(said, "[conflict]") || !strings.Contains(said, file)) {
		return fmt.Errorf("the conflict in %s was not told: %s", file, said)
	}
	return err
}

func (f *fixture) prompt(ctx context.Context, agent int) (time.Duration, error) {
	_, took, err := f.send(ctx, agent, event{Name: "UserPromptSubmit"})
	return took, err
}

func (f *fixture) held(ctx context.Context, agent int) (time.Duration, error) {
	file, err := f.contest(ctx, agent)
	in, failure := f.edit(agent, file)
	if err = errors.Join(err, failure); err != nil {
		return 0, err
	}
	said, took, err := f.send(ctx, agent, event{Name: "PreToolUse", Tool: "Write", Input: in})
	return took, told(said, file, err)
}

func (f *fixture) hooked(ctx context.Context, agent int) (time.Duration, error) {
	file, err := f.contest(ctx, agent)
	if err != nil {
		return 0, err
	}
	said, took, err := f.write(ctx, agent, file)
	return took, told(said, file, err)
}

func (f *fixture) unhooked(ctx context.Context, agent int) (time.Duration, error) {
	file, err := f.contest(ctx, agent)
	in, failure := f.edit(agent, file)
	if err = errors.Join(err, failure); err != nil {
		return 0, err
	}
	began := time.Now()
	for err = in.write(); err == nil; time.Sleep(10 * time.Millisecond) {
		var said string
		if said, _, err = f.send(ctx, agent, event{Name: "UserPromptSubmit"}); told(said, file, err) == nil {
			break
		}
	}
	return time.Since(began), err
}

func (f *fixture) shell(ctx context.Context, agent int) (total time.Duration, err error) {
	time.Sleep(100 * time.Millisecond) // for the last command's reading to end
	for _, name := range []string{"PreToolUse", "PostToolUse"} {
		_, took, failure := f.send(ctx, agent, event{Name: name, Tool: "Bash", Input: input{Command: "make"}})
		total += took
		err = errors.Join(err, failure)
	}
	return total, err
}

func (f *fixture) crowded(ctx context.Context, agent int) (time.Duration, error) {
	if err := f.read(ctx, agent, f.contended); err != nil {
		return 0, err
	}
	said, took, err := f.write(ctx, agent, f.contended)
	if agent == 0 {
		return took, err
	}
	return took, told(said, f.contended, err)
}
