package autosave

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"huddle/internal/atomicfile"
	"huddle/internal/conflict"
	"huddle/internal/conflict/generated"
	"huddle/internal/station/snapshot"
)

const (
	// ownersFile is in the store's folder, so that a loss is still told after a restart.
	ownersFile = "owners.json"
	// maxScriptedFiles is the most untracked files that a command may make at once and still have them
	// count as its agent's work, rather than as a build's output.
	maxScriptedFiles = 20
)

// owners records whose changes each file holds, and who has yet to be told of a loss. Its JSON names are stored.
type owners struct {
	Files  map[string]map[string]*owner `json:"files"` // by checkout ID and path
	Untold []*untold                    `json:"untold,omitempty"`

	unsaved bool
}

// An owner lists the agents that have uncommitted changes in a file.
type owner struct {
	Agents []Agent   `json:"agents"`
	Since  time.Time `json:"since"` // when the changes were first made, or lost

	// Lost is set once the changes have vanished. They are the same agents' if Blob comes back.
	Lost bool        `json:"lost,omitempty"`
	Blob conflict.ID `json:"blob,omitempty"`
}

// loadOwners reads the owners' file. Without it, work is still saved, but not known to be anyone's.
func loadOwners(store *snapshot.Store) *owners {
	o := new(owners)
	data, err := os.ReadFile(filepath.Join(store.Dir(), ownersFile))
	if err != nil || json.Unmarshal(data, o) != nil || o.Files == nil {
		return &owners{Files: map[string]map[string]*owner{}}
	}
	return o
}

// saveOwners writes the owners' file if it is out of date.
func (s *Saver) saveOwners() {
	s.fileMu.Lock()
	defer s.fileMu.Unlock()
	s.mu.Lock()
	if !s.owners.unsaved {
		s.mu.Unlock()
		return
	}
	s.owners.unsaved = false
	data, err := json.Marshal(s.owners)
	s.mu.Unlock()
	if err == nil {
		err = atomicfile.Write(filepath.Join(s.opts.Store.Dir(), ownersFile), data, 0o600)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // the folder is gone if there are no snapshots
		s.opts.Logger.Warn("cannot record whose changes the snapshots hold", "error", err)
	}
}

// expire forgets what was recorded before a time.
func (o *owners) expire(before time.Time) {
	for _, files := range o.Files {
		maps.DeleteFunc(files, func(_ string, f *owner) bool { return f.Lost && f.Since.Before(before) })
	}
	o.Untold = slices.DeleteFunc(o.Untold, func(u *untold) bool { return u.At.Before(before) })
}

// disown forgets whose changes a checkout holds.
func (s *Saver) disown(checkoutID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.owners.unsaved = s.owners.unsaved || len(s.owners.Files[checkoutID]) > 0
	delete(s.owners.Files, checkoutID)
}

// HandOver makes the changes and losses of one conversation another's, which continues or started it.
func (s *Saver) HandOver(from, to Agent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, files := range s.owners.Files {
		for _, f := range files {
			if slices.Contains(f.Agents, from) {
				f.Agents = slices.DeleteFunc(f.Agents, func(a Agent) bool { return a == from || a == to })
				f.Agents = append(f.Agents, to)
				s.owners.unsaved = true
			}
		}
	}
	for _, u := range s.owners.Untold {
		if u.Agent == from {
			u.Agent = to
		}
	}
}

// attributeLocked updates the owners of a checkout's files from a snapshot's result.
func (s *Saver) attributeLocked(w *worker, result snapshot.Result, unsettled bool) {
	files := s.owners.Files[w.checkoutID]
	if files == nil {
		files = map[string]*owner{}
		s.owners.Files[w.checkoutID] = files
	}
	if result.Loss != nil {
		s.noteLossLocked(w, result.Loss, files)
	}
	for _, file := range result.Cleaned {
		if f := files[file]; f != nil && !f.Lost {
			delete(files, file)
			s.owners.unsaved = true
		}
	}
	s.attributeSavedLocked(w, result.Saved, files, unsettled)
}

// attributeSavedLocked gives each saved file to the agents that edited it. One that has no owner goes to
// the agent whose command was running, so that a formatter takes nobody's file.
func (s *Saver) attributeSavedLocked(w *worker, all []snapshot.Saved, files map[string]*owner, unsettled bool) {
	untracked := 0
	for _, saved := range all {
		if !saved.Tracked {
			untracked++
		}
	}
	edits := s.calls.matching(func(c toolCall) bool { return len(c.Edits) > 0 })
	commands := s.calls.matching(func(c toolCall) bool { return c.Shell && c.Root == w.checkout.Root })
	for _, saved := range all {
		f := files[saved.Path]
		if f != nil && f.Lost && f.Blob == saved.Blob { // whoever brought them back, they are still their authors'
			f.Lost = false
			s.owners.unsaved = true
			continue
		}
		authors := edits.matching(func(c toolCall) bool {
			return (c.covers(saved.At) || c.ended.After(w.lastTake)) && c.names(w.checkout.Root, saved.Path)
		}).agents()
		unowned := f == nil || f.Lost && saved.At.After(f.Since)
		output := !saved.Tracked && untracked > maxScriptedFiles || generated.Name(saved.Path)
		if len(authors) == 0 && unowned && !output && !unsettled {
			running := commands.matching(func(c toolCall) bool { return c.covers(saved.At) }).agents()
			if len(running) == 1 {
				authors = running
			}
		}
		s.owners.add(files, saved, authors)
	}
}

// add makes agents owners of a file.
func (o *owners) add(files map[string]*owner, saved snapshot.Saved, agents []Agent) {
	for _, a := range agents {
		f := files[saved.Path]
		if f == nil || f.Lost {
			f = &owner{Since: saved.At}
			files[saved.Path] = f
		}
		if !slices.Contains(f.Agents, a) {
			f.Agents = append(f.Agents, a)
			o.unsaved = true
		}
	}
}
