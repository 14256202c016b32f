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

// A yard is a hub that follows the worktrees, with an agent in each.
type yard struct {
	*rig.Rig
	main      string
	roots     []string
	files     []string // that no worktree has changed; each is used once
	crowd     string   // the file that all come to conflict in
	originals map[string][]byte
	hub       *exec.Cmd
	homes     map[string]string // of the checkouts that are not on the hub's machine, by root
}

func (y *yard) huddle(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := y.Command(ctx, cmp.Or(y.homes[dir], "home"), y.Binary, args...)
	cmd.Dir = dir
	return cmd
}

func (y *yard) open(ctx context.Context, dir string) error {
	y.main = repo.Resolve(filepath.Join(dir, "main"))
	y.roots, _ = filepath.Glob(filepath.Join(filepath.Dir(y.main), "w*")) // the pattern is valid
	listed, err := repo.Git(ctx, y.main, "ls-files", "*/f1?0??.go")
	if y.files = strings.Fields(string(listed)); err != nil || len(y.roots) < 2 || len(y.files) <= 3*len(y.roots) {
		return fmt.Errorf("%q is not a folder that bench/radar has made with its default -files", dir)
	}
	y.crowd = y.fresh()
	y.hub = y.huddle(context.WithoutCancel(ctx), y.Dir, "serve", "--json")
	out, err := y.hub.StdoutPipe()
	if err = errors.Join(err, y.hub.Start()); err != nil {
		y.hub = nil
		return err
	}
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		return err
	}
	if err := y.huddle(ctx, y.main, "init").Run(); err != nil {
		return err
	}
	for agent := range y.roots {
		if _, _, err := y.send(ctx, agent, event{Name: "SessionStart"}); err != nil {
			return err
		}
	}
	return nil
}

func (y *yard) close(ctx context.Context) (err error) {
	if y.hub != nil {
		err = errors.Join(y.huddle(ctx, y.main, "uninit").Run(), y.huddle(ctx, y.Dir, "stop").Run(), y.hub.Wait())
	}
	for path, content := range y.originals {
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
func (y *yard) send(ctx context.Context, agent int, e event) (string, time.Duration, error) {
	e.Session, e.Dir = fmt.Sprint("session", agent), y.roots[agent]
	payload, err := json.Marshal(e)
	if err != nil {
		return "", 0, err
	}
	cmd := y.huddle(ctx, e.Dir, "hook", "claude")
	// A loaded machine is to make an alert slow rather than late. A shell command
	// keeps the default, since how long it waits for git follows the deadline.
	if cmd.Stdin = bytes.NewReader(payload); e.Tool != "Bash" {
		cmd.Env = append(cmd.Env, "HUDDLE_HOOK_TIMEOUT=10s")
	}
	began := time.Now()
	out, err := cmd.Output()
	return string(out), time.Since(began), err
}

func (y *yard) fresh() (file string) {
	file, y.files = y.files[0], y.files[1:]
	return file
}

// edit returns the input of an agent's own first line for a file.
func (y *yard) edit(agent int, file string) (input, error) {
	path := filepath.Join(y.roots[agent], file)
	content, err := os.ReadFile(path)
	y.originals[path] = content
	return input{Path: path, Content: fmt.Sprintf("agent %d\n%s", agent, content)}, err
}

func (in input) write() error { return os.WriteFile(in.Path, []byte(in.Content), 0o600) }

// write makes an edit, and returns what the hook after it said and how long that ran.
func (y *yard) write(ctx context.Context, agent int, file string) (string, time.Duration, error) {
	in, err := y.edit(agent, file)
	if err != nil {
		return "", 0, err
	}
	if err := in.write(); err != nil {
		return "", 0, err
	}
	return y.send(ctx, agent, event{Name: "PostToolUse", Tool: "Write", Input: in})
}

// read has an agent read a file, as Claude Code must before it edits one.
func (y *yard) read(ctx context.Context, agent int, file string) error {
	_, _, err := y.send(ctx, agent,
		event{Name: "PostToolUse", Tool: "Read", Input: input{Path: filepath.Join(y.roots[agent], file)}})
	return err
}

// contest returns a file that an agent has read, and that its neighbour has changed.
func (y *yard) contest(ctx context.Context, agent int) (string, error) {
	file := y.fresh()
	_, _, err := y.write(ctx, (agent+1)%len(y.roots), file)
	return file, errors.Join(err, y.read(ctx, agent, file))
}

func told(said, file string, err error) error {
	if err == nil && (!strings.Contains(said, "[conflict]") || !strings.Contains(said, file)) {
		return fmt.Errorf("the conflict in %s was not told: %s", file, said)
	}
	return err
}

func (y *yard) prompt(ctx context.Context, agent int) (time.Duration, error) {
	_, took, err := y.send(ctx, agent, event{Name: "UserPromptSubmit"})
	return took, err
}

func (y *yard) held(ctx context.Context, agent int) (time.Duration, error) {
	file, err := y.contest(ctx, agent)
	in, failure := y.edit(agent, file)
	if err = errors.Join(err, failure); err != nil {
		return 0, err
	}
	said, took, err := y.send(ctx, agent, event{Name: "PreToolUse", Tool: "Write", Input: in})
	return took, told(said, file, err)
}

func (y *yard) hooked(ctx context.Context, agent int) (time.Duration, error) {
	file, err := y.contest(ctx, agent)
	if err != nil {
		return 0, err
	}
	said, took, err := y.write(ctx, agent, file)
	return took, told(said, file, err)
}

func (y *yard) unhooked(ctx context.Context, agent int) (time.Duration, error) {
	file, err := y.contest(ctx, agent)
	in, failure := y.edit(agent, file)
	if err = errors.Join(err, failure); err != nil {
		return 0, err
	}
	began := time.Now()
	for err = in.write(); err == nil; time.Sleep(10 * time.Millisecond) {
		var said string
		if said, _, err = y.send(ctx, agent, event{Name: "UserPromptSubmit"}); told(said, file, err) == nil {
			break
		}
	}
	return time.Since(began), err
}

func (y *yard) shell(ctx context.Context, agent int) (total time.Duration, err error) {
	time.Sleep(100 * time.Millisecond) // for the last command's reading to end
	for _, name := range []string{"PreToolUse", "PostToolUse"} {
		_, took, failure := y.send(ctx, agent, event{Name: name, Tool: "Bash", Input: input{Command: "make"}})
		total, err = total+took, errors.Join(err, failure)
	}
	return total, err
}

func (y *yard) crowded(ctx context.Context, agent int) (time.Duration, error) {
	if err := y.read(ctx, agent, y.crowd); err != nil {
		return 0, err
	}
	said, took, err := y.write(ctx, agent, y.crowd)
	if agent == 0 {
		return took, err
	}
	return took, told(said, y.crowd, err)
}
