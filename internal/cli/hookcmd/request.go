package hookcmd

import (
	"cmp"
	"path/filepath"

	"huddle/internal/cli/caller"
	"huddle/internal/repo"
	"huddle/internal/station"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
)

// Requests describes an event to the station, once for each followed repository that
// its conversation works in, starting with the primary one. Elsewhere there are none.
func (h Handler) Requests(e hook.Event) []station.HookRequest {
	finder := caller.NewFinder(h.list())
	files := locateFiles(finder, e)
	rt := h.route(finder, e, files)
	checkouts := rt.checkouts()
	if len(checkouts) == 0 {
		return nil
	}
	shared := describe(finder, e)
	var requests []station.HookRequest
	for i, c := range checkouts {
		req := shared
		req.Checkout = c
		req.Who.Branch = c.Branch()
		req.Files = h.filesIn(c, files)
		req.Entered = caller.IndexOfRepo(rt.entered, c) >= 0
		req.Away = !rt.isOnlyStartRepo(c)
		req.Secondary = i > 0
		if req.Secondary {
			req.Event.Prompt = "" // The prompt is about the work in the primary repository.
		}
		if req.Away && e.Phase == hook.End {
			req.Event.Source = "" // End the agent here even on /clear, as the next session has visited nothing.
		}
		requests = append(requests, req)
	}
	return requests
}

// describe returns the part of a request that is the same for every repository.
func describe(finder caller.Finder, e hook.Event) station.HookRequest {
	req := station.HookRequest{Who: caller.Conversation(e.Client, e.Session)}
	if p, sure := caller.ClientProcess(e.Client, true); p.PID != 0 {
		req.Process = p.ID()
		if sure {
			req.Who.Process = req.Process
		}
	}
	if waker := clients.Capabilities(e.Client).Waker; waker != nil && e.Phase == hook.TurnEnd {
		req.WakeAddress = waker.Address()
	}
	for _, dir := range e.Roots {
		req.Workspace = append(req.Workspace, cmp.Or(finder.Find(dir).Root, repo.Resolve(dir)))
	}
	// These are not sent: the request has what was made of them in Workspace and Files.
	e.Roots, e.Mentions, e.Reads, e.Edits = nil, nil, nil, nil
	req.Event = e
	return req
}

// A locatedFile is a file of an event, with the checkout that it is in.
type locatedFile struct {
	station.File
	checkout repo.Checkout
}

// locateFiles returns those of the event's files that are in a checkout.
func locateFiles(finder caller.Finder, e hook.Event) (files []locatedFile) {
	add := func(path string, edit *hook.Edit) {
		c := finder.Find(filepath.Dir(repo.Resolve(path)))
		if rel, ok := c.Rel(path); ok && c.Root != "" {
			files = append(files, locatedFile{station.File{Root: c.Root, Path: rel, Edit: edit}, c})
		}
	}
	for _, edit := range e.Edits {
		switch {
		case edit.MoveTo != "": // A rename is judged once it has been made.
			add(edit.Path, &hook.Edit{})
			add(edit.MoveTo, &hook.Edit{})
		case e.Phase == hook.BeforeTool:
			add(edit.Path, &edit)
		default: // After the call, the station reads the content from the file.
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

// filesIn returns the files that are in own, or in another checkout of its repository
// that is not paused.
func (h Handler) filesIn(own repo.Checkout, all []locatedFile) (files []station.File) {
	for _, f := range all {
		if f.checkout.CommonDir == own.CommonDir && (f.Root == own.Root || !h.list().Paused(f.checkout)) {
			files = append(files, f.File)
		}
	}
	return files
}
