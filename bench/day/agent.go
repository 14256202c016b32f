package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// An agent is a scripted session of Claude Code. It sends the hook events that the client would.
type agent struct {
	day    *day
	name   string // as Huddle names it
	branch string
	root   string
}

// An event is what Claude Code gives a hook.
type event struct {
	Name    string     `json:"hook_event_name"`
	Session string     `json:"session_id"`
	Dir     string     `json:"cwd"`
	Source  string     `json:"source,omitempty"`
	Prompt  string     `json:"prompt,omitempty"`
	Tool    string     `json:"tool_name,omitempty"`
	Input   *toolInput `json:"tool_input,omitempty"`
}

type toolInput struct {
	Path    string `json:"file_path,omitempty"`
	Old     string `json:"old_string,omitempty"`
	New     string `json:"new_string,omitempty"`
	Command string `json:"command,omitempty"`
}

// A hookOutput is what a hook answers.
type hookOutput struct {
	Specific struct {
		Context  string `json:"additionalContext"`
		Decision string `json:"permissionDecision"`
		Reason   string `json:"permissionDecisionReason"`
	} `json:"hookSpecificOutput"`
}

// start begins a session in a new worktree, whose branch starts at base.
func (d *day) start(branch, base string) *agent {
	root := d.path(strings.ReplaceAll(branch, "/", "-"))
	d.git(d.trunk(), "worktree", "add", "-qb", branch, root, base)
	return d.startIn(root, branch)
}

// startIn begins a session in a worktree that exists.
func (d *day) startIn(root, branch string) *agent {
	d.agents++
	a := &agent{day: d, name: fmt.Sprint("claude-", d.agents), branch: branch, root: root}
	a.hook("starts", event{Name: "SessionStart", Source: "startup"})
	return a
}

// hook sends an event, records what the agent is told, and reports whether its tool call was held.
func (a *agent) hook(doing string, e event) (held bool) {
	d := a.day
	if d.err != nil {
		return false
	}
	e.Session = "session-of-" + a.name
	e.Dir = a.root
	payload, err := json.Marshal(e)
	d.fail(err)
	cmd := d.command(a.root, d.rig.Binary, "hook", "claude", "--home", filepath.Join(d.rig.Dir, homeName))
	cmd.Stdin = bytes.NewReader(payload)
	cmd.Env = append(cmd.Env, fmt.Sprint("CLAUDE_PID=", os.Getpid()), "CLAUDE_PROJECT_DIR="+a.root)
	out, err := cmd.Output()
	d.fail(err)
	var answer hookOutput
	if len(bytes.TrimSpace(out)) > 0 {
		d.fail(json.Unmarshal(out, &answer))
	}
	held = answer.Specific.Decision == "deny"
	if held {
		d.holds++
		d.record(a, doing, answer.Specific.Reason, true)
	}
	d.record(a, doing, answer.Specific.Context, false)
	return held
}

// prompt starts a turn with what the agent's user typed.
func (a *agent) prompt(text string) {
	a.hook("gets a prompt", event{Name: "UserPromptSubmit", Prompt: text})
}

// stop ends the agent's turn.
func (a *agent) stop() { a.hook("ends its turn", event{Name: "Stop"}) }

// exit ends the session.
func (a *agent) exit() { a.hook("exits", event{Name: "SessionEnd"}) }

// compact summarises the conversation.
func (a *agent) compact() { a.hook("is compacted", event{Name: "SessionStart", Source: "compact"}) }

// path returns where a file is: in the agent's worktree, unless its name is absolute.
func (a *agent) path(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(a.root, file)
}

func (a *agent) read(files ...string) {
	for _, file := range files {
		a.hook("reads "+file, event{Name: "PostToolUse", Tool: "Read", Input: &toolInput{Path: a.path(file)}})
	}
}

// try makes a change with the Edit tool, and reports whether that was let through.
func (a *agent) try(c change) bool {
	path := a.path(c.file)
	before := a.day.read(path)
	after := c.apply(before)
	if after == before {
		a.day.fail(fmt.Errorf("%s has nothing to change when it %s in %s: try another seed", a.name, c.what, c.file))
		return true
	}
	input := &toolInput{Path: path}
	input.Old, input.New = replacement(before, after)
	doing := c.what + " in " + strings.TrimPrefix(c.file, a.day.path("")+string(filepath.Separator))
	if a.hook(doing, event{Name: "PreToolUse", Tool: "Edit", Input: input}) {
		return false
	}
	a.day.write(path, after)
	a.hook(doing, event{Name: "PostToolUse", Tool: "Edit", Input: input})
	return true
}

// edit makes changes that the task needs, so it repeats one that is held.
func (a *agent) edit(changes ...change) {
	const attempts = 4
	for _, c := range changes {
		done := false
		for n := 0; n < attempts && !done; n++ {
			done = a.try(c)
		}
		if !done {
			a.day.fail(fmt.Errorf("%s was held %d times when it %s", a.name, attempts, c.what))
		}
	}
}

// editOrRework makes the first change or, if that is held, the second.
func (a *agent) editOrRework(first, rework change) {
	if !a.try(first) {
		a.edit(rework)
	}
}

// shell reports a command to the hooks, and has effect do what the command would.
func (a *agent) shell(command string, effect func()) {
	input := &toolInput{Command: command}
	doing := "runs " + command
	if a.hook(doing, event{Name: "PreToolUse", Tool: "Bash", Input: input}) {
		a.hook(doing, event{Name: "PreToolUse", Tool: "Bash", Input: input})
	}
	effect()
	a.hook(doing, event{Name: "PostToolUse", Tool: "Bash", Input: input})
	time.Sleep(thinkingTime)
}

// test stands for a run of the tests, which changes no file.
func (a *agent) test() { a.shell("go test ./...", func() {}) }

func (a *agent) git(args ...string) {
	a.shell("git "+strings.Join(args, " "), func() { a.day.git(a.root, args...) })
}

func (a *agent) commit(subject string) {
	a.shell(fmt.Sprintf("git commit -am %q", subject), func() { a.day.git(a.root, "commit", "-qam", subject) })
}

// rebase rebases the agent's branch. Where both sides added lines, it keeps both, as a model would.
func (a *agent) rebase(args ...string) {
	a.shell("git rebase "+strings.Join(args, " "), func() {
		attributes := a.day.path("union-attributes")
		a.day.write(attributes, "* merge=union\n")
		a.day.git(a.root, append([]string{"-c", "core.attributesFile=" + attributes, "rebase", "-q"}, args...)...)
	})
}

// format stands for a formatter with the wrong settings, which indents files with spaces.
func (a *agent) format(files ...string) {
	a.shell("make fmt", func() {
		for _, file := range files {
			a.day.write(a.path(file), strings.ReplaceAll(a.day.read(a.path(file)), "\t", "    "))
		}
	})
}
