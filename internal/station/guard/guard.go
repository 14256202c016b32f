// Package guard keeps the agents of one machine from discarding, hiding or sweeping up each other's uncommitted
// work. It records who changed what in a repository's checkouts, works out whose work a tool call would harm,
// and finds the narrower command that spares it.
//
// The record is the station's and not the hub's, because it must outlast an agent and its touches, and must
// serve while a team's hub is out of reach. Git is run only for a call that could harm another agent's work.
package guard

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"huddle/internal/atomicfile"
	"huddle/internal/team"
)

// A Guard is the record of one repository. It is safe for concurrent use.
type Guard struct {
	file     string
	saveMu   sync.Mutex // keeps an older record from replacing a newer one
	nextSave time.Time  // as in [Guard.SaveIfDue]; saveMu guards it

	mu      sync.Mutex
	record  record
	unsaved bool
	calls   []*toolCall           // the latest, oldest first
	held    map[holdKey]time.Time // when each was refused
}

// A record is what a [Guard] stores.
type record struct {
	Agents   map[AgentID]*Agent                `json:"agents"`
	Files    map[string]map[string]*fileRecord `json:"files"`    // by root and path
	Branches map[string]*authorship            `json:"branches"` // by name
	Stashes  map[string]*authorship            `json:"stashes"`  // by commit
}

// An authorship says whose work a file, branch or stash holds.
type authorship struct {
	Authors []AgentID `json:"authors,omitempty"`
	Root    string    `json:"root,omitempty"` // of the checkout where a branch or stash was made
	At      time.Time `json:"at"`             // of the last change
}

func (a *authorship) add(author AgentID) {
	a.At = time.Now()
	if author != "" && !slices.Contains(a.Authors, author) {
		a.Authors = append(a.Authors, author)
	}
}

// Load returns the Guard whose record is kept in a file. If that cannot be read, it returns an empty one,
// which is usable, and the error.
func Load(file string) (*Guard, error) {
	g := &Guard{
		file:   file,
		record: newRecord(),
		held:   make(map[holdKey]time.Time),
	}
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return g, nil
	}
	stored := newRecord()
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err == nil {
		g.record = stored
	}
	return g, err
}

func newRecord() record {
	return record{
		Agents:   make(map[AgentID]*Agent),
		Files:    make(map[string]map[string]*fileRecord),
		Branches: make(map[string]*authorship),
		Stashes:  make(map[string]*authorship),
	}
}

// withAuthors returns the record without the files that no agent has changed. The next look at git finds those again.
func (r record) withAuthors() record {
	all := r.Files
	r.Files = make(map[string]map[string]*fileRecord, len(all))
	for root, files := range all {
		r.Files[root] = make(map[string]*fileRecord)
		for path, f := range files {
			if len(f.Authors)+len(f.Overwritten) > 0 {
				r.Files[root][path] = f
			}
		}
	}
	return r
}

// Save stores the record if it has changed.
func (g *Guard) Save() error {
	g.saveMu.Lock()
	defer g.saveMu.Unlock()
	return g.saveLocked()
}

// SaveIfDue is [Guard.Save], unless the last one was so slow and so recent that saving would take over a
// hundredth of the time. That happens once an agent has written tens of thousands of files.
func (g *Guard) SaveIfDue() error {
	const pauseFactor, maxPause = 100, 30 * time.Second
	g.saveMu.Lock()
	defer g.saveMu.Unlock()
	start := time.Now()
	if start.Before(g.nextSave) {
		return nil
	}
	err := g.saveLocked()
	g.nextSave = start.Add(min(pauseFactor*time.Since(start), maxPause))
	return err
}

// saveLocked stores the record if it has changed. Its caller holds saveMu, and not mu.
func (g *Guard) saveLocked() error {
	g.mu.Lock()
	if !g.unsaved {
		g.mu.Unlock()
		return nil
	}
	g.unsaved = false
	g.pruneLocked(time.Now())
	data, err := json.Marshal(g.record.withAuthors())
	g.mu.Unlock()
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(g.file), 0o700)); err != nil {
		return err
	}
	return atomicfile.Write(g.file, data, 0o600)
}

// Forget deletes the record.
func (g *Guard) Forget() error {
	g.saveMu.Lock()
	defer g.saveMu.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.record = newRecord()
	g.unsaved = false
	return os.RemoveAll(g.file)
}

// pruneLocked forgets abandoned work, and the agents that have long been quiet and have none left.
func (g *Guard) pruneLocked(now time.Time) {
	authors := make(map[AgentID]bool)
	expired := func(a *authorship) bool {
		if now.Sub(a.At) > team.Abandonment {
			return true
		}
		for _, id := range a.Authors {
			authors[id] = true
		}
		return false
	}
	for root, files := range g.record.Files {
		maps.DeleteFunc(files, func(_ string, f *fileRecord) bool {
			return expired(&f.authorship) || f.Clean && len(f.Authors) == 0
		})
		if len(files) == 0 {
			delete(g.record.Files, root)
		}
	}
	maps.DeleteFunc(g.record.Branches, func(_ string, a *authorship) bool { return expired(a) })
	maps.DeleteFunc(g.record.Stashes, func(_ string, a *authorship) bool { return expired(a) })
	maps.DeleteFunc(g.record.Agents, func(id AgentID, a *Agent) bool {
		return !authors[id] && now.Sub(a.Seen) > team.Abandonment
	})
	maps.DeleteFunc(g.held, func(_ holdKey, at time.Time) bool { return now.Sub(at) > team.HoldMemory })
}
