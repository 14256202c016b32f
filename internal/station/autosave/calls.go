package autosave

import (
	"slices"
	"strings"
	"time"

	"huddle/internal/station/snapshot"
	"huddle/internal/team"
)

const (
	// clockLag is how far the time that a file system gives to a file can be behind the clock.
	clockLag = 10 * time.Millisecond
	// assumedDuration is how long a tool call is taken to have run if its start was not reported.
	assumedDuration = 2 * time.Second
	// maxCalls is how many tool calls are remembered.
	maxCalls = 512
)

// An Agent identifies a conversation. Its JSON names are stored.
type Agent struct {
	Session  string `json:"session"`
	Subagent string `json:"subagent,omitempty"`
}

// actsFor reports whether what a does to b's work counts as b's own doing. That holds between a parent
// and its subagent, but not between two subagents.
func (a Agent) actsFor(b Agent) bool {
	return a == b || a.Session == b.Session && (a.Subagent == "" || b.Subagent == "")
}

// A Call is a tool call that may change files.
type Call struct {
	Agent Agent
	ID    string // may be empty
	Root  string // of the agent's checkout
	Edits []Edit
	Shell bool // it may change any file
	NoGit bool // its command is known not to run git

	Discards bool // its command is known to discard files, as git reset and rm do
}

// An Edit is a file or folder that a tool call names.
type Edit struct {
	Root, Path string
	Partial    bool // it changes a part of the file, rather than writing or deleting the whole
}

// A toolCall is a [Call] with its times. A change is put down to the calls that were running at the time
// that the file system gives for it, since the radar may notice it only later.
type toolCall struct {
	Call
	name         team.Name
	began, ended time.Time // ended is zero while it runs
}

func (c toolCall) running() bool { return c.ended.IsZero() }

func (c toolCall) covers(at time.Time) bool {
	began := c.began.Add(-clockLag)
	if at.Nanosecond() == 0 { // the file system keeps whole seconds
		began = began.Truncate(time.Second)
	}
	return !at.Before(began) && (c.running() || !at.After(c.ended))
}

func (c toolCall) names(root, file string) bool {
	return slices.ContainsFunc(c.Edits, func(e Edit) bool {
		return e.Root == root && (e.Path == file || strings.HasPrefix(file, e.Path+"/"))
	})
}

// toolCalls are the recent calls of a repository's agents, oldest first.
type toolCalls []toolCall

func (calls toolCalls) matching(keep func(toolCall) bool) (kept toolCalls) {
	for _, c := range calls {
		if keep(c) {
			kept = append(kept, c)
		}
	}
	return kept
}

// agents returns the calls' agents, each once.
func (calls toolCalls) agents() (agents []Agent) {
	for _, c := range calls {
		if !slices.Contains(agents, c.Agent) {
			agents = append(agents, c.Agent)
		}
	}
	return agents
}

func (calls toolCalls) boundaries() (times []time.Time) {
	for _, c := range calls {
		times = append(times, c.began.Add(-clockLag), c.ended)
	}
	return times
}

// editedAmong returns those of a checkout's files whose last change was an agent's edit, as
// [snapshot.Request.Edited] takes them.
func (calls toolCalls) editedAmong(root string, files []string) map[string]bool {
	byFile := map[string]toolCalls{}
	for _, c := range calls {
		for _, e := range c.Edits {
			if e.Root == root {
				c.Edits = []Edit{e} // of this copy, so that Partial is at hand below
				byFile[e.Path] = append(byFile[e.Path], c)
			}
		}
	}
	edited := map[string]bool{}
	for _, file := range files {
		if len(byFile[file]) == 0 {
			continue
		}
		at := snapshot.ChangedAt(root, file)
		for _, c := range byFile[file] {
			if c.covers(at) {
				edited[file] = c.Edits[0].Partial
			}
		}
	}
	return edited
}

// Begin notes that a tool call is about to run. It ends the agent's earlier edits, since some clients
// report nothing after one.
func (s *Saver) Begin(c Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endLocked(func(earlier toolCall) bool { return earlier.Agent == c.Agent && !earlier.Shell })
	s.addLocked(toolCall{Call: c, began: time.Now()})
}

// End notes that a tool call has run.
func (s *Saver) End(c Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for i, known := range slices.Backward(s.calls) {
		if known.Agent == c.Agent && known.ID == c.ID && (known.running() || c.ID != "") {
			s.calls[i].ended = now
			s.expectLocked(c.Edits)
			return
		}
	}
	if c.Shell || len(c.Edits) > 0 {
		s.addLocked(toolCall{Call: c, began: now.Add(-assumedDuration), ended: now})
	}
}

// EndAll notes that none of an agent's tool calls is running.
func (s *Saver) EndAll(a Agent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endLocked(func(c toolCall) bool { return c.Agent == a })
}

// SetName notes the name by which the team knows the agent of the latest calls.
func (s *Saver) SetName(a Agent, name team.Name) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, c := range s.calls {
		if c.Agent == a && c.name == "" {
			s.calls[i].name = name
		}
	}
}

func (s *Saver) endLocked(match func(toolCall) bool) {
	for i, c := range s.calls {
		if c.running() && match(c) {
			s.calls[i].ended = time.Now()
		}
	}
}

func (s *Saver) addLocked(c toolCall) {
	if len(s.calls) >= maxCalls { // a long command outlives many calls of other agents
		oldest := max(slices.IndexFunc(s.calls, func(c toolCall) bool { return !c.running() }), 0)
		s.calls = slices.Delete(s.calls, oldest, oldest+1)
	}
	s.calls = append(s.calls, c)
	s.expectLocked(c.Edits)
}

// expectLocked has the files saved as soon as they are seen to change.
func (s *Saver) expectLocked(edits []Edit) {
	for _, e := range edits {
		if w := s.workers[e.Root]; w != nil && len(w.edited) < maxCalls {
			w.edited[e.Path] = true
		}
	}
}
