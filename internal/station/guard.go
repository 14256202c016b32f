package station

import (
	"context"
	"slices"
	"sync"

	"huddle/internal/config"
	"huddle/internal/station/guard"
	"huddle/internal/station/hook"
	"huddle/internal/station/hook/shell"
	"huddle/internal/team"
)

// This file connects a hook's call to the repository's [guard.Guard].

// authorsDir is the folder, in the state folder, that has each repository's record of who changed what.
const authorsDir = "authors"

func (r *repository) loadGuard() *guard.Guard {
	g, err := guard.Load(r.station.list.Home.Entry(authorsDir, r.commonDir))
	if err != nil {
		r.station.log.Warn("cannot read who changed what, so only new work is guarded", "error", err)
	}
	return g
}

func (s *Station) logGuardSave(err error) {
	if err != nil {
		s.log.Warn("cannot store who changed what", "error", err)
	}
}

func (s *Station) saveGuards() {
	for _, r := range s.following() {
		s.logGuardSave(r.guard.SaveIfDue())
	}
}

// updateGuard gives the guard the radar's last reading of a checkout: of the given paths, or else of all.
func (r *repository) updateGuard(root string, paths ...string) {
	if state, known := r.radar().Uncommitted(root); known {
		r.guard.Update(root, state, paths...)
	}
}

// followedRoots returns the roots of the checkouts that are not paused.
func (r *repository) followedRoots() (roots []string) {
	for _, c := range r.radar().Report().Checkouts {
		if !r.paused(c) {
			roots = append(roots, c.Root)
		}
	}
	return roots
}

// needsGuardTime reports whether an event is before a tool call that the guard may have to ask git about.
// Saving work is worth a longer wait than usual. Writing a whole file is common, so it counts only if another
// agent has changed that file.
func (s *Station) needsGuardTime(req *HookRequest) bool {
	r := s.repository(req.Checkout.CommonDir)
	if r == nil || req.Event.Phase != hook.BeforeTool || len(req.Who.Keys) == 0 {
		return false
	}
	beyondWriting := func(op shell.Operation) bool { return op.Verb != shell.Overwrite }
	return slices.ContainsFunc(req.Event.Operations, beyondWriting) || len(r.replacedFiles(req)) > 0
}

// replacedFiles returns the files that an event's tool replaces or deletes, of those that others have changed.
func (r *repository) replacedFiles(req *HookRequest) (files []File) {
	for _, f := range req.Files {
		if f.Edit == nil || f.Edit.Content == nil && !f.Edit.Delete {
			continue
		}
		if _, byOthers := r.guard.Uncommitted(guard.File{Root: f.Root, Path: f.Path}, req.agentID()); byOthers {
			files = append(files, f)
		}
	}
	return files
}

func (req *HookRequest) agentID() guard.AgentID {
	if req.Event.Subagent == "" {
		return guard.AgentID(req.Who.Keys[0])
	}
	return guard.AgentID(req.Who.Keys[0] + "/" + req.Event.Subagent)
}

// guardAgent describes the event's agent to the guard.
func (h *hookCall) guardAgent() guard.Agent {
	e := &h.Event
	a := guard.Agent{
		ID:      h.agentID(),
		Process: h.call.Who.Process,
		Idle:    e.Phase == hook.TurnEnd,
		Ended:   e.Last() || e.Phase == hook.SubagentEnd,
	}
	if e.Subagent != "" {
		a.Parent = guard.AgentID(h.Who.Keys[0])
	}
	return a
}

// guardBefore saves the work that a tool call could destroy, and adds to the hub call its risk to other agents.
func (h *hookCall) guardBefore(ctx context.Context) {
	r := h.repository
	req := guard.Request{Agent: h.agentID(), Checkout: h.Checkout, Operations: h.operations()}
	if len(req.Operations) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, h.GitTimeout)
	defer cancel()
	req.Roots = r.followedRoots()
	if !slices.Contains(req.Roots, h.Checkout.Root) { // it is so new that no report has it
		req.Roots = append(req.Roots, h.Checkout.Root)
	}
	req.Contents = h.newContents()

	var snapshots sync.WaitGroup
	defer snapshots.Wait()
	for root, destructive := range r.guard.Reached(req) {
		if destructive {
			snapshots.Go(func() { r.snapshotNow(ctx, root, h.GitTimeout) })
		}
		h.catchUpGuard(ctx, root)
	}
	req.Trunk = r.radar().Report().Trunk.Commit
	h.assessment = r.guard.Assess(ctx, req)
	canHold := h.Event.Holds && r.current.Load().config.OnConflict != config.Warn
	h.call.Risk = r.guard.Decide(h.assessment, canHold)
}

// catchUpGuard has the guard learn of the latest changes to a checkout, if the radar can read them in a part of
// the time. The rest is left for the guard's own questions to git.
func (h *hookCall) catchUpGuard(ctx context.Context, root string) {
	ctx, cancel := context.WithTimeout(ctx, h.GitTimeout/3)
	defer cancel()
	_ = h.repository.radar().CatchUp(ctx, root) // the radar logs what it cannot read
	h.repository.updateGuard(root)
}

// operations returns those of the event's command. For any other tool, it returns one for each file of
// another's that the tool replaces or deletes.
func (h *hookCall) operations() (ops []shell.Operation) {
	if len(h.Event.Operations) > 0 {
		return h.Event.Operations
	}
	for _, f := range h.repository.replacedFiles(h.HookRequest) {
		op := shell.Operation{Verb: shell.Overwrite, Dir: h.Event.Dir, Args: []shell.Arg{{Text: f.abs()}}}
		if f.Edit.Delete {
			op.Verb = shell.Remove
		}
		ops = append(ops, op)
	}
	return ops
}

// newContents returns what the event's edits will leave in the files that they replace, where that is known.
func (h *hookCall) newContents() map[guard.File][]byte {
	contents := make(map[guard.File][]byte)
	for _, f := range h.Files {
		if f.Edit != nil && f.Edit.Content != nil {
			contents[guard.File{Root: f.Root, Path: f.Path}] = []byte(*f.Edit.Content)
		}
	}
	return contents
}

// guardAfter records who changed what in a tool call that has run, and adds to the hub call what that did to
// other agents' work. The radar must have looked at the result.
func (h *hookCall) guardAfter(ctx context.Context) {
	r := h.repository
	ctx, cancel := context.WithTimeout(ctx, h.GitTimeout)
	defer cancel()
	assessments := r.guard.End(h.agentID(), h.Event.CallID)
	for _, a := range assessments {
		for _, root := range a.Checkouts() {
			h.catchUpGuard(ctx, root)
		}
	}
	if h.Event.Shell {
		r.updateGuard(h.Checkout.Root)
	}
	for _, f := range h.Files {
		if f.Edit != nil {
			r.updateGuard(f.Root, f.Path)
		}
	}
	h.call.Risk = r.guard.Harmed(ctx, assessments)
}

// guardEvent does the guard's part of an event, before the hub is called.
func (h *hookCall) guardEvent(ctx context.Context) {
	r := h.repository
	agent := h.guardAgent()
	r.guard.Observe(agent)
	switch h.Event.Phase {
	case hook.BeforeTool:
		h.guardBefore(ctx)
	case hook.AfterTool:
		h.guardAfter(ctx)
	case hook.TurnEnd, hook.End, hook.SubagentEnd: // some calls have no event afterwards
		r.updateGuard(h.Checkout.Root)
		r.guard.End(agent.ID, "")
	default:
	}
}

// dropToldLosses leaves out of the hub call the vanished work that a guard alert has told the agent of.
func (h *hookCall) dropToldLosses() {
	h.call.Vanished = slices.DeleteFunc(h.call.Vanished, func(v team.Vanished) bool {
		return h.repository.guard.ToldOfOverwrite(h.agentID(), v.Paths)
	})
}

// guardReply completes a hold with what to run instead, or else records that the tool call goes ahead.
func (h *hookCall) guardReply(reply *team.Reply) {
	r := h.repository
	agent := h.guardAgent()
	agent.Name = reply.Agent
	r.guard.Observe(agent)
	if h.call.Risk.Holds() {
		if reply.Hold == "" { // the hub is out of reach, and the work is at risk all the same
			reply.Hold = "[" + string(team.Guard) + "] " + h.call.Risk.HoldText()
		}
		reply.Hold += " " + h.assessment.Advice()
	}
	if h.Event.Phase != hook.BeforeTool || reply.Hold != "" {
		return
	}
	call := guard.Call{Agent: agent.ID, ID: h.Event.CallID, Root: h.Checkout.Root, Shell: h.Event.Shell}
	for _, f := range h.Files {
		if f.Edit != nil {
			r.updateGuard(f.Root, f.Path) // so that an earlier change is not taken for this call's
			call.Edits = append(call.Edits, guard.File{Root: f.Root, Path: f.Path})
		}
	}
	if call.Shell || len(call.Edits) > 0 {
		r.guard.Begin(call, h.assessment)
	}
}
