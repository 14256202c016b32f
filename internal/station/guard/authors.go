package guard

import (
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/station/checkout"
	"huddle/internal/team/bounded"
)

// This file works out who changed each uncommitted file, from when it changed and which tool calls were running.

// A fileRecord says who has changed a file since it was last committed.
type fileRecord struct {
	authorship
	Version conflict.Version `json:"version"` // as last seen
	Head    conflict.Commit  `json:"head"`    // when it was last seen

	Overwritten []AgentID `json:"overwritten,omitempty"` // former authors, who have been told

	// Clean is set once it no longer differs from its commit. The record stays, so that a change which
	// comes back, as from a stash, has its authors again.
	Clean bool `json:"clean,omitempty"`
}

// A Call is a tool call that is about to run.
type Call struct {
	Agent AgentID
	ID    string // the client's; it may be empty
	Root  string // of the agent's checkout
	Shell bool   // it may change any file of that checkout
	Edits []File // the files that it names
}

// A File is a path in the checkout at Root.
type File struct{ Root, Path string }

// A toolCall is a [Call] that is running, or has lately run.
type toolCall struct {
	Call
	began, ended time.Time
	assessment   *Assessment // nil unless it has operations
}

// maxCalls is how many tool calls are kept, to explain changes that git is slow to report.
const maxCalls = 256

// Begin records that a tool call is about to run. Its assessment may be nil.
func (g *Guard) Begin(c Call, assessment *Assessment) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.calls = bounded.Last(append(g.calls, &toolCall{Call: c, began: time.Now(), assessment: assessment}), maxCalls)
}

// End records that an agent's tool call has ended, or all of them if the id is empty. It returns their
// assessments, for [Guard.Harmed].
func (g *Guard) End(agent AgentID, id string) (assessments []*Assessment) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, c := range g.calls {
		if c.Agent != agent || !c.ended.IsZero() || id != "" && c.ID != "" && c.ID != id {
			continue
		}
		c.ended = time.Now()
		if c.assessment != nil {
			assessments = append(assessments, c.assessment)
			c.assessment = nil
		}
	}
	return assessments
}

// Update records the state of the checkout at root: of the given paths, or else of all.
func (g *Guard) Update(root string, state checkout.State, paths ...string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.record.Files[root] == nil {
		g.record.Files[root] = make(map[string]*fileRecord)
	}
	for _, path := range paths {
		g.updateLocked(File{root, path}, state)
	}
	if len(paths) > 0 {
		return
	}
	for path, f := range g.record.Files[root] {
		if !f.Clean && state.Dirty[path] == nil {
			g.updateLocked(File{root, path}, state)
		}
	}
	for path := range state.Dirty {
		g.updateLocked(File{root, path}, state)
	}
}

func (g *Guard) updateLocked(file File, state checkout.State) {
	files := g.record.Files[file.Root]
	f, now := files[file.Path], state.Dirty[file.Path]
	switch {
	case now == nil && f == nil:
		return
	case now == nil || f != nil && f.Version == now.Version:
		g.unsaved = g.unsaved || f.Clean != (now == nil)
		f.Clean = now == nil
		f.Head = state.Head
		return
	case f == nil || f.Clean || f.Head != state.Head: // a commit that was not seen may have taken the earlier work
		f = new(fileRecord)
		files[file.Path] = f
	}
	g.unsaved = true
	f.Version = now.Version
	f.Head = state.Head
	author := g.authorLocked(file, now.Changed)
	f.add(author)
	if author == "" || state.Branch == "" {
		return
	}
	if g.record.Branches[state.Branch] == nil {
		g.record.Branches[state.Branch] = new(authorship)
	}
	g.record.Branches[state.Branch].Root = file.Root
	g.record.Branches[state.Branch].add(author)
}

// authorLocked returns the agent that changed a file at some time, or "" if no tool call explains the change.
// A call that names the file comes first, and then the command that began last before the change.
func (g *Guard) authorLocked(file File, changed time.Time) (author AgentID) {
	tick := 10 * time.Millisecond // a file's time can lag the clock by this much
	if changed.Nanosecond() == 0 {
		tick = 2 * time.Second // the file system keeps whole seconds, or pairs of them
	}
	for _, c := range slices.Backward(g.calls) {
		if !c.ended.IsZero() && c.ended.Before(changed) {
			continue
		}
		if slices.Contains(c.Edits, file) { // whatever its time, since a file that is moved keeps the old one
			return c.Agent
		}
		if author == "" && c.Shell && c.Root == file.Root && c.began.Before(changed.Add(tick)) {
			author = c.Agent
		}
	}
	return author
}

// Uncommitted reports whether a file was last seen with uncommitted changes, and whether any other
// conversation than the given one made some.
func (g *Guard) Uncommitted(file File, agent AgentID) (uncommitted, byOthers bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	f := g.record.Files[file.Root][file.Path]
	if f == nil || f.Clean {
		return false, false
	}
	return true, slices.ContainsFunc(f.Authors, func(id AgentID) bool { return id != agent })
}
