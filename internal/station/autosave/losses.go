package autosave

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"huddle/internal/repo"
	"huddle/internal/station/snapshot"
	"huddle/internal/team"
)

// gitWriteTime is how long after it has rewritten a file git may write the index.
const gitWriteTime = time.Second

// An untold is one agent's part in a loss, which it has yet to be told of. Its JSON names are stored.
type untold struct {
	Agent    Agent               `json:"agent"`
	Checkout repo.Checkout       `json:"checkout"`
	Snapshot string              `json:"snapshot"`
	Total    int                 `json:"total"` // the snapshot's files, whoever's they are
	Files    []snapshot.LostFile `json:"files"`
	By       team.Name           `json:"by,omitempty"`
	At       time.Time           `json:"at"`

	telling bool // a hook is telling it
}

// noteLossLocked notes a loss for each owner of its files, unless the owner caused it.
func (s *Saver) noteLossLocked(w *worker, loss *snapshot.Lost, files map[string]*owner) {
	for _, u := range s.owners.Untold {
		if u.Snapshot == loss.Extends && !u.telling {
			u.Snapshot = loss.Snapshot.ID
			u.Total = loss.Snapshot.Files
		}
	}
	var indexWritten time.Time
	if info, err := os.Stat(filepath.Join(w.checkout.GitDir, "index")); err == nil {
		indexWritten = info.ModTime()
	}
	_, err := os.Stat(w.checkout.Root)
	removed := err != nil // which is done from another checkout
	for _, l := range loss.Files {
		f := files[l.Path]
		if f == nil || f.Lost {
			continue
		}
		f.Lost = true
		f.Blob = l.Blob
		f.Since = l.At
		s.owners.unsaved = true
		byGit := !indexWritten.Before(l.At) && indexWritten.Sub(l.At) < gitWriteTime
		suspects := s.calls.suspects(w.checkout.Root, l, byGit)
		nearby := suspects.matching(func(c toolCall) bool {
			return c.Root == w.checkout.Root || c.names(w.checkout.Root, l.Path) || removed && c.Discards
		})
		for _, a := range f.Agents {
			if slices.ContainsFunc(suspects, func(c toolCall) bool { return c.Agent.actsFor(a) }) {
				continue
			}
			u := s.owners.untoldFor(a, w.checkout, loss.Snapshot)
			u.Files = append(u.Files, l)
			if len(nearby.agents()) == 1 {
				u.By = nearby[0].name
			}
		}
	}
}

// suspects returns the running calls that may have caused a file's loss: one that named it, or else the
// commands known to discard files there, or else any command.
//
// ByGit says that git wrote the index just then, which clears a command that runs no git.
func (calls toolCalls) suspects(root string, l snapshot.LostFile, byGit bool) toolCalls {
	running := calls.matching(func(c toolCall) bool { return c.covers(l.At) })
	if named := running.matching(func(c toolCall) bool { return c.names(root, l.Path) }); len(named) > 0 {
		return named[len(named)-1:]
	}
	discarding := running.matching(func(c toolCall) bool { return c.Discards && c.Root == root })
	if len(discarding) > 0 {
		return discarding
	}
	return running.matching(func(c toolCall) bool { return c.Shell && (!byGit || !c.NoGit) })
}

// untoldFor returns an agent's part in a loss, and adds it if it is new.
func (o *owners) untoldFor(a Agent, c repo.Checkout, loss snapshot.Snapshot) *untold {
	for _, u := range slices.Backward(o.Untold) {
		if u.Agent == a && u.Snapshot == loss.ID {
			return u
		}
	}
	u := &untold{Agent: a, Checkout: c, Snapshot: loss.ID, Total: loss.Files, At: loss.Time}
	o.Untold = append(o.Untold, u)
	return u
}

// Roots returns the checkouts in which an agent has uncommitted changes.
func (s *Saver) Roots(a Agent) (roots []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for root, w := range s.workers {
		owns := len(s.calls.matching(func(c toolCall) bool { return c.Agent == a && c.Root == root })) > 0
		for _, f := range s.owners.Files[w.checkoutID] {
			if owns = owns || slices.Contains(f.Agents, a); owns {
				break
			}
		}
		if owns {
			roots = append(roots, root)
		}
	}
	return roots
}

// Vanished returns what an agent in the checkout at root is to be told of its lost work. The caller then
// calls settle, with whether the hub has taken it.
//
// Work that has come back is left out. So is a loss that may yet be reversed, by the end of a rebase or
// of a command that is still running. The latter is told all the same if the agent's turn is ending.
func (s *Saver) Vanished(ctx context.Context, a Agent, root string, turnEnds bool) ([]team.Vanished, func(told bool)) {
	claimed := s.claimUntold(a, turnEnds)
	var all []team.Vanished
	for _, u := range claimed {
		if missing := s.opts.Store.StillMissing(ctx, s.history, u.Checkout.Root, u.Files); len(missing) > 0 {
			all = append(all, u.describe(missing, root))
		}
	}
	if ctx.Err() != nil { // the comparison was cut short
		s.settle(claimed, false)
		return nil, func(bool) {}
	}
	return all, func(told bool) { s.settle(claimed, told) }
}

func (s *Saver) claimUntold(a Agent, turnEnds bool) (claimed []*untold) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, u := range s.owners.Untold {
		if u.Agent != a || u.telling || len(claimed) == team.MaxVanished || u.Checkout.Underway() != "" {
			continue
		}
		mayReverse := slices.ContainsFunc(s.calls, func(c toolCall) bool {
			return c.Shell && c.running() && !c.NoGit && u.Files[0].Stashed && c.covers(u.Files[0].At)
		})
		if turnEnds || !mayReverse {
			u.telling = true
			claimed = append(claimed, u)
		}
	}
	return claimed
}

func (s *Saver) settle(claimed []*untold, told bool) {
	if len(claimed) == 0 {
		return
	}
	s.mu.Lock()
	for _, u := range claimed {
		u.telling = false
	}
	if told {
		s.owners.Untold = slices.DeleteFunc(s.owners.Untold,
			func(u *untold) bool { return slices.Contains(claimed, u) })
		s.owners.unsaved = true
	}
	s.mu.Unlock()
	s.saveOwners()
}

// describe reports the files that are missing, to an agent in the checkout at root.
func (u *untold) describe(missing []snapshot.LostFile, root string) team.Vanished {
	_, err := os.Stat(u.Checkout.GitDir)
	v := team.Vanished{
		Snapshot: u.Snapshot, Count: len(missing), Only: len(missing) == u.Total, By: u.By,
		Stashed: !slices.ContainsFunc(missing, func(l snapshot.LostFile) bool { return !l.Stashed }),
		Removed: err != nil, Elsewhere: u.Checkout.Root != root,
	}
	for _, l := range missing[:min(len(missing), team.MaxVanishedPaths)] {
		v.Paths = append(v.Paths, l.Path)
	}
	return v
}
