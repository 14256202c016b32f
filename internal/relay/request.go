package relay

import (
	"cmp"
	"os"
	"path/filepath"

	"huddle/internal/caller"
	"huddle/internal/repo"
	"huddle/internal/station"
	"huddle/internal/station/hook"
)

// Request describes an event to the station. It reports false if the event is
// not from a checkout that Huddle follows.
func (r Relay) Request(e hook.Event) (station.HookRequest, bool) {
	c, ok := r.checkout(e)
	if !ok {
		return station.HookRequest{}, false
	}
	req := station.HookRequest{Checkout: c, Who: caller.Conversation(e.Client, e.Session)}
	req.Who.Branch = c.Branch()
	if p, sure := caller.ClientProcess(e.Client, true); p.PID != 0 {
		if req.Process = p.ID(); sure {
			req.Who.Process = req.Process
		}
	}
	if e.Client == hook.Codex && e.Phase == hook.TurnEnd {
		home, _ := os.UserHomeDir() // without one, Codex is not woken
		req.CodexHome = cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
	}
	req.Files = r.files(e, c)
	e.Reads, e.Edits = nil, nil
	req.Event = e
	return req, true
}

// checkout returns the one that the agent works in. Its shell may have wandered
// off to another repository, or to none; it still belongs where it was started.
func (r Relay) checkout(e hook.Event) (repo.Checkout, bool) {
	c, _ := repo.Find(e.Dir)
	if project := os.Getenv("CLAUDE_PROJECT_DIR"); project != "" && project != e.Dir && e.Client != hook.Codex {
		if started, _ := repo.Find(project); started.CommonDir != c.CommonDir && r.list().Enrolled(started) {
			c = started
		}
	}
	return c, r.list().Follows(c)
}

// files returns those of the event's files that are in a checkout of the agent's
// repository.
func (r Relay) files(e hook.Event, own repo.Checkout) (files []station.File) {
	add := func(path string, edit *hook.Edit) {
		c, _ := repo.Find(filepath.Dir(repo.Resolve(path)))
		if c.CommonDir != own.CommonDir || c.Root != own.Root && r.list().Paused(c) {
			return
		}
		if rel, ok := c.Rel(path); ok {
			files = append(files, station.File{Root: c.Root, Path: rel, Edit: edit})
		}
	}
	for _, edit := range e.Edits {
		switch {
		case edit.MoveTo != "": // a rename is judged once it is made
			add(edit.Path, &hook.Edit{})
			add(edit.MoveTo, &hook.Edit{})
		case e.Phase == hook.BeforeTool:
			add(edit.Path, &edit)
		default: // the file itself now says what it holds
			add(edit.Path, &hook.Edit{Delete: edit.Delete})
		}
	}
	if e.Phase == hook.AfterTool {
		for _, path := range e.Reads {
			add(path, nil)
		}
	}
	return files
}
