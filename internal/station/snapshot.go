package station

import (
	"context"
	"errors"
	"slices"
	"time"

	"huddle/internal/sleep"
	"huddle/internal/station/autosave"
	"huddle/internal/station/hook"
	"huddle/internal/station/hook/shell"
	"huddle/internal/station/snapshot"
	"huddle/internal/team"
)

// pruneInterval is how often old snapshots are deleted.
const pruneInterval = time.Hour

func (r *repository) newSaver() *autosave.Saver {
	s := r.station
	return autosave.New(s.ctx, autosave.Options{
		CommonDir: r.commonDir,
		Store:     snapshot.Open(s.list.Home, r.entry.Key()),
		Paused:    func(id, root string) bool { return s.list.PausedAt(r.commonDir, id, root) },
		Logger:    s.log,
	})
}

// snapshotNow saves the uncommitted work of the checkout at root, which may be any of the repository's,
// before a command that could destroy it. It waits for at most the given time, after which the work
// goes on in the background. Failures are logged, since they must not hold the agent up.
func (r *repository) snapshotNow(ctx context.Context, root string, wait time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	_ = r.radar().CatchUp(ctx, root) // the radar logs what it cannot read
	r.saver.Flush(ctx, root, true)
}

func (h *hookCall) agent() autosave.Agent {
	return autosave.Agent{Session: h.Who.Keys[0], Subagent: h.Event.Subagent}
}

// toolCall describes the event's tool call to the saver, and reports whether it may change files.
func (h *hookCall) toolCall() (autosave.Call, bool) {
	e := &h.Event
	c := autosave.Call{Agent: h.agent(), ID: e.CallID, Root: h.Checkout.Root, Shell: e.Shell, NoGit: e.NoGit}
	c.Discards = slices.ContainsFunc(e.Operations, func(op shell.Operation) bool {
		return op.Destructive() && op.Verb != shell.Overwrite // a redirection says which file, and is among the edits
	})
	for _, f := range h.Files {
		if f.Edit != nil {
			partial := f.Edit.Replace != nil || f.Edit.Append != nil || len(f.Edit.Hunks) > 0
			c.Edits = append(c.Edits, autosave.Edit{Root: f.Root, Path: f.Path, Partial: partial})
		}
	}
	return c, c.Shell || len(c.Edits) > 0
}

// noteEnded tells the saver what the event shows to have ended. It must come before the radar reads
// what a tool call has done.
func (h *hookCall) noteEnded() {
	saver := h.repository.saver
	a := h.agent()
	switch h.Event.Phase {
	case hook.BeforeTool, hook.SubagentStart, hook.Permission, hook.Message:
	case hook.AfterTool:
		c, _ := h.toolCall() // a call that has failed names no files, but has begun
		saver.End(c)
	case hook.SubagentEnd:
		saver.EndAll(a)
		saver.HandOver(a, autosave.Agent{Session: a.Session})
	case hook.Start:
		saver.EndAll(a)
		for _, cleared := range h.call.Who.Keys[1:] {
			saver.HandOver(autosave.Agent{Session: cleared}, a)
		}
	case hook.Prompt, hook.TurnEnd, hook.End:
		saver.EndAll(a)
	}
}

// addVanished adds to the call the agent's changes that have vanished. At either end of a turn it first
// waits for the snapshots to catch up. The caller calls settle with whether the hub has taken the call.
func (h *hookCall) addVanished(ctx context.Context, deadline time.Time) (settle func(told bool)) {
	r := h.repository
	phase := h.Event.Phase
	if phase == hook.End || phase == hook.SubagentEnd {
		return func(bool) {}
	}
	if phase == hook.AfterTool && h.Event.Shell {
		// A deletion's time is its folder's, so it must be read before the next tool call changes that.
		r.saver.Hurry(h.Checkout.Root)
	}
	if phase == hook.TurnEnd || phase == hook.Prompt {
		waitCtx, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		for _, root := range r.saver.Roots(h.agent()) {
			if alreadyRead := phase == hook.TurnEnd && root == h.Checkout.Root; !alreadyRead {
				_ = r.radar().CatchUp(waitCtx, root) // the radar logs what it cannot read
			}
			r.saver.Flush(waitCtx, root, false)
		}
	}
	h.call.Vanished, settle = r.saver.Vanished(ctx, h.agent(), h.Checkout.Root, phase == hook.TurnEnd)
	return settle
}

// noteBegun tells the saver of a tool call that the hub's reply lets go ahead.
func (h *hookCall) noteBegun(reply team.Reply) {
	c, changes := h.toolCall()
	if !changes {
		return
	}
	if h.Event.Phase == hook.BeforeTool && reply.Hold == "" {
		h.repository.saver.Begin(c)
	}
	h.repository.saver.SetName(c.Agent, reply.Agent)
}

// pruneSnapshots keeps every store within its bounds, including those of repositories that are no longer
// followed.
func (s *Station) pruneSnapshots(ctx context.Context) {
	var err error
	var followed []string
	for _, r := range s.following() {
		followed = append(followed, snapshot.Open(s.list.Home, r.entry.Key()).Dir())
		err = errors.Join(err, r.saver.Prune(ctx))
	}
	for _, store := range snapshot.All(s.list.Home) {
		if !slices.Contains(followed, store.Dir()) {
			err = errors.Join(err, store.Prune(ctx, snapshot.Bounds{Now: time.Now(), MaxBytes: snapshot.MaxBytes}))
		}
	}
	if err != nil && ctx.Err() == nil {
		s.log.Warn("cannot delete old snapshots", "error", err)
	}
}

// keepSnapshotsPruned prunes until the station is closed. The first time is soon after the start, since a
// hub may never run for long, but not before the radars have found the checkouts.
func (s *Station) keepSnapshotsPruned() {
	for wait := cleanupInterval; sleep.For(s.ctx, wait); wait = pruneInterval {
		s.pruneSnapshots(s.ctx)
		s.pruneScratchTrees()
	}
}

// ForgetSnapshots deletes a team's snapshots, and returns how many there were.
func (s *Station) ForgetSnapshots(ctx context.Context, teamName string) (total int, err error) {
	for _, store := range snapshot.All(s.list.Home) {
		n, forgetErr := store.Forget(ctx, teamName)
		total += n
		err = errors.Join(err, forgetErr)
	}
	for _, r := range s.following() {
		if r.current.Load().team == teamName {
			r.saver.Forget()
			err = errors.Join(err, r.guard.Forget(), r.tests.Forget())
		}
	}
	return total, err
}
