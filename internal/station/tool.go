package station

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"huddle/internal/config"
	"huddle/internal/conflict"
	"huddle/internal/team"
)

// respell gives the event's files the names by which git knows them.
func (h *hookCall) respell(ctx context.Context) {
	s := h.repository.current.Load()
	for i, f := range h.Files {
		h.Files[i].Path = s.radar.GitName(ctx, s.spelling, f.Root, f.Path)
	}
}

// followed returns the event's edits or its reads, without the files that git ignores or could not be
// asked about.
func (h *hookCall) followed(ctx context.Context, edits bool) []File {
	var files []File
	for _, f := range h.Files {
		if (f.Edit != nil) != edits || len(files) == team.MaxTargets/2 {
			continue
		}
		if ignored, err := h.repository.radar().Ignored(ctx, f.Root, f.Path); !ignored && err == nil {
			files = append(files, f)
		}
	}
	return files
}

// beforeTool reports the edits that are about to be made, since some have no
// event afterwards, with the conflicts that they would create and the files that
// have changed since they were read.
func (h *hookCall) beforeTool(ctx context.Context) {
	gitCtx, cancel := context.WithTimeout(ctx, h.GitTimeout)
	defer cancel()
	h.respell(gitCtx)
	edits := h.followed(gitCtx, true)
	if len(edits) == 0 && !h.Event.Shell {
		return
	}
	h.withParent(func(rs *readSet) {
		if rs.shellCommand.began.IsZero() { // otherwise the changes may be from the parent's own running command
			rs.check()
		}
	})
	h.announce(gitCtx, edits)
	if len(h.call.Attempts) > 0 {
		_ = h.repository.report(ctx, false) // the hub holds nothing before its first survey
	}
}

// announce adds to the hub call the edits that a tool is about to make, with their conflicts and stale
// files.
func (h *hookCall) announce(ctx context.Context, edits []File) {
	c := h.conversation
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reads.check()
	c.reads.shellCommand = shellCommand{}
	if h.Event.Shell {
		c.reads.shellCommand = shellCommand{began: time.Now(), hasConflict: h.hasConflict()}
	}
	if len(edits) == 0 {
		return
	}
	if c.announced == nil || len(c.announced) > team.MaxTargets {
		c.announced = make(map[string]bool)
	}
	for _, f := range edits {
		c.announced[f.abs()] = true
		h.call.Touches = append(h.call.Touches, f.touch())
		if content, known := f.predict(); known {
			c.reads.expect(f, content)
			h.try(ctx, f, content)
		}
	}
	if len(h.call.Attempts) > 0 {
		key := c.editKey(edits)
		for i := range h.call.Attempts {
			h.call.Attempts[i].Edit = key
		}
	}
	h.call.Stale = c.reads.stale(ctx, h.repository.radar(), edits)
}

// editKey returns a hash by which the hub recognises a tool call that repeats the same edits. Its seed is
// random and stays here, so it cannot confirm a guess at their text. The caller holds mu.
func (c *conversation) editKey(edits []File) string {
	c.editHash.Reset()
	_ = json.NewEncoder(&c.editHash).Encode(edits) // neither files nor a hash can make it fail
	return strconv.FormatUint(c.editHash.Sum64(), 16)
}

// withParent calls f with the read set of a subagent's parent, because the parent is not told of
// changes that its subagent makes. For any other agent it does nothing.
func (h *hookCall) withParent(f func(*readSet)) {
	if h.Event.Subagent == "" {
		return
	}
	s := h.repository.station
	e := h.Event
	e.Subagent = ""
	s.mu.Lock()
	parent := s.conversations[conversationKey(&e, h.Checkout.CommonDir)]
	s.mu.Unlock()
	if parent != nil {
		parent.mu.Lock()
		defer parent.mu.Unlock()
		f(&parent.reads)
	}
}

// try adds to the call the conflicts that would come of leaving content in a file,
// or of deleting it if content is nil.
func (h *hookCall) try(ctx context.Context, f File, content []byte) {
	s := h.repository.current.Load()
	if !h.Event.Holds || s.config.OnConflict == config.Warn {
		return
	}
	created, _ := s.radar.Try(ctx, f.Root, f.Path, content, content == nil) // in doubt, the edit goes ahead
	for _, c := range created {
		paused := h.repository.pausedAt(c.Sides[0].Checkout) || h.repository.pausedAt(c.Sides[1].Checkout)
		if !paused {
			h.call.Attempts = append(h.call.Attempts, s.syncer.attempt(ctx, c, f, content))
		}
	}
}

// warnings returns alerts about conflicts between this clone's own checkouts, for when the hub is
// unreachable. Other clones are left out, because their work may be long out of date.
func (h *hookCall) warnings() (lines []string) {
	const limit = 3
	for _, at := range h.call.Attempts {
		sides := at.Conflict.Sides
		own := !crossesClones(sides[0].Checkout, sides[1].Checkout)
		if line := at.Warning(); line != "" && own && len(lines) < limit {
			lines = append(lines, line)
		}
	}
	return lines
}

// forgetEdits forgets the announced edits of a tool call that has been held.
func (h *hookCall) forgetEdits() {
	h.conversation.mu.Lock()
	defer h.conversation.mu.Unlock()
	h.conversation.reads.shellCommand = shellCommand{}
	for _, f := range h.Files {
		delete(h.conversation.announced, f.abs())
	}
}

// afterTool reports what was read and any edit not yet reported, and has the
// radar look at the result, so that a conflict is told in this very call.
func (h *hookCall) afterTool(ctx context.Context) {
	gitCtx, cancel := context.WithTimeout(ctx, h.GitTimeout)
	defer cancel()
	h.respell(gitCtx)
	edits, reads := h.followed(gitCtx, true), h.followed(gitCtx, false)
	ran := h.recordToolCall(gitCtx, edits, reads)
	if len(edits) > 0 || h.Event.Shell {
		h.withParent(func(rs *readSet) { rs.acceptOwnChanges() })
	}

	r := h.repository
	for len(edits) > 0 {
		root := edits[0].Root
		paths := []string(nil)
		edits = slices.DeleteFunc(edits, func(f File) bool {
			if f.Root == root {
				paths = append(paths, f.Path)
			}
			return f.Root == root
		})
		_ = r.radar().Look(gitCtx, root, paths...) // the radar logs what it cannot read
	}
	if h.Event.Shell {
		h.afterShell(gitCtx, ran)
	}
	_ = r.report(ctx, false) // report logs its own errors
}

// hasConflict reports whether the agent's checkout has a conflict of the kind that agents are alerted
// to.
func (h *hookCall) hasConflict() bool {
	return slices.ContainsFunc(h.repository.radar().Report().Conflicts, func(c conflict.Conflict) bool {
		own := c.Sides[0].Checkout == h.Checkout.Root || c.Sides[1].Checkout == h.Checkout.Root
		return own && !c.Inherited && !c.Generated
	})
}

// recordToolCall updates the conversation with the reads and edits of a finished tool call. If that was a
// shell command, it returns the state from when the command began.
func (h *hookCall) recordToolCall(ctx context.Context, edits, reads []File) (ran shellCommand) {
	c := h.conversation
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range edits {
		if !c.announced[f.abs()] {
			h.call.Touches = append(h.call.Touches, f.touch())
		}
		delete(c.announced, f.abs())
		c.reads.edited(f)
	}
	if h.Event.Shell {
		h.call.Stale = c.reads.acceptOwnChanges()
		ran, c.reads.shellCommand = c.reads.shellCommand, shellCommand{}
	}
	for _, f := range reads {
		if c.reads.read(ctx, h.repository.radar(), f) {
			h.call.Touches = append(h.call.Touches, f.touch())
		}
	}
	return ran
}
