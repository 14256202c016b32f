// Package board keeps a team's pieces of work, with the agents that have changed each one, their tasks and
// their last words. A record lasts as long as its work does, whatever becomes of its agents and their intents.
//
// Package rules decides when work begins and ends, and package view gives each piece its state.
package board

import (
	"cmp"
	"maps"
	"slices"

	"huddle/internal/mask"
	"huddle/internal/team"
	"huddle/internal/team/bounded"
)

// maxGone is how many pieces of work that have gone without landing are kept, in case they come back.
const maxGone = 100

// A Record is a piece of work. It is part of a snapshot.
type Record struct {
	team.Work
	Task    Task      `json:"task"` // that of its first agent
	Workers []*Worker `json:"workers,omitempty"`
}

// A Worker is what one agent has done on a piece of work.
type Worker struct {
	Name  team.Name `json:"name"`
	Last  team.Seq  `json:"last"`            // the last event by which it changed the work
	Task  Task      `json:"task"`            // its task at that time
	Files []string  `json:"files,omitempty"` // the last few that it was seen to edit

	Stop    Stop `json:"stop"`    // how its last whole turn ended
	Failure Stop `json:"failure"` // set if a later turn has failed
}

// AddStop records how a turn of the worker's has ended. A request for permission ends none.
func (w *Worker) AddStop(s Stop) {
	switch s.Reason {
	case team.StopFailed:
		w.Failure = s
	case team.StopDone, team.StopQuestion:
		w.Stop = s
		w.Failure = Stop{}
	case team.StopPermission:
	}
}

// Worker returns one of the record's workers, or nil.
func (r *Record) Worker(name team.Name) *Worker {
	if i := slices.IndexFunc(r.Workers, func(w *Worker) bool { return w.Name == name }); i >= 0 {
		return r.Workers[i]
	}
	return nil
}

// Names returns the names of the record's workers, in the order in which they came.
func (r *Record) Names() (names []team.Name) {
	for _, w := range r.Workers {
		names = append(names, w.Name)
	}
	return names
}

// Credit records that an agent with a task changed the work at an event, and returns its Worker.
func (r *Record) Credit(name team.Name, task Task, at team.Seq) *Worker {
	w := r.Worker(name)
	if w == nil {
		w = &Worker{Name: name}
		r.Workers = bounded.Last(append(r.Workers, w), team.MaxWorkAgents)
	}
	w.Last = at
	w.Task = cmp.Or(task, w.Task)
	r.Task = cmp.Or(r.Task, task)
	return w
}

// Restate gives a worker's task better words. They are the record's too, if it had that task.
func (r *Record) Restate(w *Worker, task Task) {
	if r.Task == w.Task {
		r.Task = task
	}
	w.Task = task
}

// A Book holds a team's work. The zero value is empty.
type Book struct {
	open       map[team.Seq]*Record
	byCheckout map[string]*Record
	counts     map[string]int // of the open records, by repository
	gone       []*Record      // oldest first
}

// Len returns how many pieces of work have not ended.
func (b *Book) Len() int { return len(b.open) }

// CountIn is [Book.Len] for one repository.
func (b *Book) CountIn(repository string) int { return b.counts[repository] }

// Get returns the work with an id, or nil if it has ended.
func (b *Book) Get(id team.Seq) *Record { return b.open[id] }

// At returns the work in the checkout at a place, or nil.
func (b *Book) At(checkout string) *Record { return b.byCheckout[checkout] }

// Open returns the work that has not ended, oldest first.
func (b *Book) Open() []*Record {
	return slices.SortedFunc(maps.Values(b.open), func(r, s *Record) int { return cmp.Compare(r.ID, s.ID) })
}

// All returns every record, in the order in which [Book.Add] restores them.
func (b *Book) All() []*Record { return append(b.Open(), b.gone...) }

// Returned returns work that had gone and is now back on its branch or in its checkout, as after a stash, or nil.
func (b *Book) Returned(repository string, c team.Checkout) *Record {
	for _, r := range slices.Backward(b.gone) {
		samePlace := r.Branch == c.Name || r.Checkout == c.Root
		if r.Repository == repository && samePlace && slices.ContainsFunc(r.Changed, c.Has) {
			return r
		}
	}
	return nil
}

// Put makes w the latest that is known of a piece of work, and returns its record.
func (b *Book) Put(w team.Work) *Record {
	r := b.open[w.ID]
	if r != nil {
		b.counts[r.Repository]--
	}
	if i := slices.IndexFunc(b.gone, func(r *Record) bool { return r.ID == w.ID }); i >= 0 {
		r = b.gone[i]
		b.gone = slices.Delete(b.gone, i, i+1)
	}
	if r == nil {
		r = new(Record)
	}
	delete(b.open, r.ID)
	if b.byCheckout[r.Checkout] == r {
		delete(b.byCheckout, r.Checkout)
	}
	r.Work = w
	b.Add(r)
	return r
}

// Add files a record that the book does not have. One that has landed is dropped.
func (b *Book) Add(r *Record) {
	if b.open == nil {
		b.open = make(map[team.Seq]*Record)
		b.byCheckout = make(map[string]*Record)
		b.counts = make(map[string]int)
	}
	switch r.Outcome {
	case team.WorkLanded:
	case team.WorkGone:
		b.gone = bounded.Last(append(b.gone, r), maxGone)
	default:
		b.open[r.ID] = r
		b.counts[r.Repository]++
		b.byCheckout[r.Checkout] = r
	}
}

// Move files the work under the new places of its checkouts and repositories.
func (b *Book) Move(m team.Moves) {
	all := b.All()
	*b = Book{}
	for _, r := range all {
		r.Repository = m.Of(r.Repository)
		r.Checkout = m.Of(r.Checkout)
		b.Add(r)
	}
}

// Nameable returns the first few of some files, less those whose names look secret.
func Nameable(files []string) (names []string) {
	for _, file := range files {
		if len(names) == team.MaxWorkFiles {
			break
		}
		if !mask.SecretFile(file) {
			names = append(names, file)
		}
	}
	return names
}
