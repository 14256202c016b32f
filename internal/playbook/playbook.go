// Package playbook coordinates agents through markdown files in git: turns,
// handoffs, escalations, gates and schedules. The files are the only truth, and
// nothing here needs the hub.
//
// It joins the pure [rules] to the [ledger] that stores each change and to the
// [trust] that the person gives. Every call reads the files afresh. A change that
// the rules forbid returns a [fault.Refused] error and changes nothing.
package playbook

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/playbook/fileset"
	"huddle/internal/playbook/ledger"
	"huddle/internal/playbook/rules"
	"huddle/internal/playbook/trust"
	"huddle/internal/repo"
)

// Options say who uses a playbook, and how.
type Options struct {
	Home config.Home // the state folder, which gates, permissions and runs need
	// Person is whether the person themselves is calling. Without it, nothing can
	// be done as [rules.Person]. A tool that a model calls never sets it.
	Person bool
	// Names are the caller's names, the most specific first. If one is an
	// agent's, the caller cannot approve as another, nor act as one while halted.
	Names []string
	Sync  bool             // pull before each decision, and push each change
	Now   func() time.Time // nil means [time.Now]

	// RunAgent runs an agent to its end, or until ctx ends. The tokens and
	// cost in its reply count even with an error. Without it, nothing is run.
	RunAgent func(ctx context.Context, job Job) (Reply, error)
	// StopAgent stops any agent that is running in a folder, and waits for that. It is for a run whose
	// scheduler was killed, and may be nil.
	StopAgent func(ctx context.Context, dir string) error
	// AskVerdict asks a peer to judge files. Without it, no verdict gate opens.
	AskVerdict func(ctx context.Context, review Review) (Verdict, error)
	// Send gives a handoff to a remote peer, and returns its reply. Without it, none is sent.
	Send func(ctx context.Context, peer string, h rules.Handoff) (string, error)
	// Alert is told of each handoff that has just become pending. It cannot fail the change.
	Alert func(ctx context.Context, n Notice)
	// Notify tells the person of one thing that needs them. Without it, they have to look.
	Notify func(ctx context.Context, text string) error
}

// A Playbook is one folder of playbook files. It is safe for concurrent use.
type Playbook struct {
	dir        string // its folder in the person's checkout, which identifies it
	callerDir  string // its folder in the checkout from which it was opened
	opts       Options
	trust      trust.Store
	shown      *Version  // set by [Playbook.IfUnchanged]
	gateOutput io.Writer // set by [Playbook.WithGateOutput]

	objects *fileset.Cache
	poolMu  *sync.Mutex // see [worktree.Pool]
}

// Find returns the playbook's folder: dir or the nearest one above it, within its checkout, that has playbook
// files there or on the branch where its playbook lives. It normally starts no process.
func Find(dir string) (string, bool) {
	for dir = repo.Resolve(dir); ; dir = filepath.Dir(dir) {
		files := os.DirFS(dir)
		exists := func(glob string) bool {
			matches, _ := fs.Glob(files, glob) // the patterns are valid
			return len(matches) > 0
		}
		if slices.ContainsFunc(rules.MarkerGlobs(), exists) {
			return dir, true
		}
		if l, err := ledger.Open(dir, false); err == nil && l.Elsewhere(context.Background()) {
			return dir, true
		}
		if exists(".git") || dir == filepath.Dir(dir) {
			return "", false
		}
	}
}

// Open returns the playbook that [Find] finds, or a [fault.NotFound] error.
func Open(dir string, opts Options) (*Playbook, error) {
	folder, ok := Find(dir)
	if !ok {
		return nil, fault.New(fault.NotFound, "there is no playbook here; start one with huddle playbook init")
	}
	return newPlaybook(folder, opts), nil
}

func newPlaybook(folder string, opts Options) *Playbook {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	pb := &Playbook{dir: folder, callerDir: folder, opts: opts, objects: fileset.NewCache(), poolMu: new(sync.Mutex)}
	if l, err := pb.ledger(); err == nil {
		pb.dir = l.Dir()
	}
	pb.trust = trust.Open(opts.Home, pb.dir)
	return pb
}

// Dir returns the playbook's folder in the person's checkout.
func (pb *Playbook) Dir() string { return pb.dir }

func (pb *Playbook) ledger() (*ledger.Ledger, error) { return ledger.Open(pb.callerDir, pb.opts.Sync) }

// read returns the board as it stands. If git cannot give its files, each is a problem, and everything is halted.
func (pb *Playbook) read() *rules.Board {
	files := os.DirFS(pb.callerDir)
	if l, err := pb.ledger(); err == nil {
		if files, err = l.Read(context.Background()); err != nil {
			files = unreadable{err}
		}
	}
	return rules.Read(files, pb.opts.Now())
}

// An unreadable is a file system in which every file fails to open.
type unreadable struct{ err error }

func (u unreadable) Open(string) (fs.File, error) { return nil, u.err }

// load returns the board, after a pull if the playbook syncs. Otherwise it normally takes no lock and
// starts no process. A board with errors is read again under the lock, because a change may have been
// half written.
func (pb *Playbook) load(ctx context.Context) (*rules.Board, error) {
	l, err := pb.ledger()
	if err != nil && !pb.opts.Sync {
		return pb.read(), nil
	}
	if err == nil {
		err = l.Pull(ctx)
	}
	if err != nil {
		return nil, err
	}
	// The errors below are ignored, because a reader may have no permission to write.
	b := pb.read()
	if b.Err() != nil || l.Unsettled() {
		_ = l.Locked(ctx, func() error {
			b = pb.read()
			return nil
		})
	}
	halted := slices.ContainsFunc(b.Halts, func(h rules.Halt) bool { return !h.Unreadable })
	if _, checkedOut := l.CheckedOut(ctx); halted && !checkedOut {
		// A halt that is typed on another branch would end when the person commits it there.
		_ = l.CommitTyped(ctx, func(file string) bool { return file == rules.HaltFile || file == rules.DeptHaltFile })
	}
	return b, nil
}

// Board returns the playbook as it stands, or an error if its state is ambiguous.
func (pb *Playbook) Board(ctx context.Context) (*rules.Board, error) {
	b, err := pb.load(ctx)
	if err != nil {
		return nil, err
	}
	return b, b.Err()
}

// Brief says what an agent should do now. The product may be empty.
func (pb *Playbook) Brief(ctx context.Context, agent, product string) (rules.Brief, error) {
	b, err := pb.load(ctx)
	if err != nil {
		return rules.Brief{}, err
	}
	return b.Brief(agent, product)
}

// Check returns every problem in the files.
func (pb *Playbook) Check(ctx context.Context) ([]rules.Problem, error) {
	b, err := pb.load(ctx)
	if err != nil {
		return nil, err
	}
	return b.Check(pb.evidence(ctx, b)), nil
}

// Log returns the latest commits that changed the playbook, by Huddle or by hand.
// A limit of 0 means all.
func (pb *Playbook) Log(ctx context.Context, limit int) ([]ledger.Record, error) {
	l, err := pb.ledger()
	if err == nil {
		err = l.Pull(ctx)
	}
	if err != nil {
		return nil, err
	}
	return l.Log(ctx, limit)
}

// mayActAs returns an error if name is the person and the caller is not.
func (pb *Playbook) mayActAs(name string) error {
	if rules.IsPerson(name) && !pb.opts.Person {
		return fault.New(fault.Refused,
			"only the person can do that, from their own terminal; ask them with huddle playbook escalation add")
	}
	return nil
}

// Self returns the agent that the caller is known to be, or else [rules.Someone].
func (pb *Playbook) Self() string {
	if a, ok := pb.read().Identify(pb.opts.Names...); ok {
		return a.Name
	}
	return rules.Someone
}

// checkHalt keeps a halted agent from going on under another's name.
func (pb *Playbook) checkHalt(b *rules.Board, by string) error {
	self, known := b.Identify(pb.opts.Names...)
	named, _ := b.Identify(by)
	underAnotherName := known && named.Name != self.Name && !pb.opts.Person
	if h, halted := b.Halted(self, ""); halted && underAnotherName {
		return fault.New(fault.Refused, "%s", h)
	}
	return nil
}

// An editFunc edits a board, and returns its result and the subject of the commit.
type editFunc[T any] func(*rules.Board) (result T, subject string, err error)

// change applies edit to the latest board and commits the files that it changed. If another writer
// gets in first, edit runs again on a new board.
func change[T any](ctx context.Context, pb *Playbook, by string, edit editFunc[T]) (T, error) {
	var result, none T
	if err := pb.mayActAs(by); err != nil {
		return none, err
	}
	l, err := pb.ledger()
	if err != nil {
		return none, err
	}
	err = l.Update(ctx, func(files fs.FS) (c ledger.Change, err error) {
		b := rules.Read(files, pb.opts.Now())
		if err := pb.checkEarned(ctx, l, b); err != nil {
			return c, err
		}
		if err := pb.checkHalt(b, by); err != nil {
			return c, err
		}
		if err := pb.checkShown(ctx, b); err != nil {
			return c, err
		}
		if result, c.Subject, err = edit(b); err != nil {
			return c, err
		}
		c.Author = by
		c.Files = editedFiles(b)
		if a, err := b.Agent(by); err == nil {
			c.Author = a.Name
		}
		c.Subject = "playbook: " + c.Author + " " + strings.TrimSuffix(c.Subject, ": ")
		return c, b.Unwritable()
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

func editedFiles(b *rules.Board) (files []ledger.File) {
	for _, e := range b.Edits() {
		files = append(files, ledger.File{Path: e.File, Before: []byte(e.Before), After: []byte(e.After)})
	}
	return files
}
