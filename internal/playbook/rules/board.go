// Package rules holds a playbook's state and every rule over it. It is pure: it
// reads files through an [fs.FS], is told the time, and returns edits for its
// caller to store.
package rules

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/playbook/markdown"
)

// The playbook's files, from its folder.
const (
	PlanFile      = "playbook.toml"
	AgentsDir     = ".claude/agents"
	PipelineFile  = "state/PIPELINE.md"
	BlockersFile  = "state/CEO_BLOCKERS.md"
	HaltFile      = "state/HALT.md"
	ApprovalsFile = "state/APPROVALS.md"
	RunsFile      = "state/RUNS.md"
	GeneralFile   = "dispatch/GENERAL.md"
	DeptHaltFile  = "dispatch/HALT.md"
)

// Limits, well above real use.
const (
	MaxFileBytes = 32 << 20
	MaxTextBytes = 64 << 10 // of one action, question, note or reason
)

// Those who act without being one of the playbook's agents.
const (
	Person    = "person"        // the human in charge, whom PA·co calls the CEO
	Someone   = "an agent"      // one that has not said which it is
	Scheduler = "the scheduler" // when it moves a product
)

// A Place is a line of a file.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// A Level says how much a [Problem] matters.
type Level string

// The levels of problem.
const (
	Error    Level = "error"    // the state is ambiguous, so nothing is decided on it
	Conflict Level = "conflict" // work goes on, but some will be lost or done twice
	Warning  Level = "warning"
)

// A Problem is something wrong in a file.
type Problem struct {
	Place
	Level Level  `json:"level"`
	Text  string `json:"text"`
}

func (p Problem) String() string { return p.Place.String() + ": " + p.Text }

// A Board is a playbook at one moment. A method that makes a change edits the board's files but not
// its other fields. So a board serves for one change, and must be read again after that.
type Board struct {
	Plan        Plan
	Agents      []Agent
	Products    []*Product
	Halts       []Halt
	Handoffs    []Handoff
	Escalations []Escalation
	Approvals   []Approval
	Problems    []Problem

	now      time.Time
	files    fs.FS
	docs     map[string]*markdown.Doc
	original map[string]string // each file as it was read
	damaged  map[string]bool   // the files that could not be read in full
	products map[string]*Product
	names    map[string]int // index in Agents by the key of each of an agent's names
	ids      map[string]int // how often each row's id has been seen
	runs     []Run          // nil until [Board.Runs] has read them

	withdrawn []Approval // the rejections that the person has taken back, which Approvals leaves out
}

// Read reads a playbook as it stands at the given time. What is wrong with it is
// in the board's Problems.
func Read(files fs.FS, now time.Time) *Board {
	b := &Board{
		files:    files,
		docs:     map[string]*markdown.Doc{},
		original: map[string]string{},
		damaged:  map[string]bool{},
		products: map[string]*Product{},
		names:    map[string]int{},
		ids:      map[string]int{},
	}
	b.readPlan()
	b.now = b.Plan.Local(now)
	b.readAgents()
	b.readProducts()
	b.readHalts()
	b.readDispatch()
	b.readApprovals()
	return b
}

// Now returns the board's time, in the plan's zone.
func (b *Board) Now() time.Time { return b.now }

func (b *Board) today() string { return b.now.Format(time.DateOnly) }

// Err returns the problems that leave the state ambiguous, or nil.
func (b *Board) Err() error {
	const shown = 5
	var lines []string
	for _, p := range b.Problems {
		if p.Level == Error {
			lines = append(lines, p.String())
		}
	}
	if len(lines) > shown {
		lines = append(lines[:shown], "and more: run huddle playbook check")
	}
	if lines == nil {
		return nil
	}
	return fault.New(fault.Unavailable, "%s", strings.Join(lines, "\n"))
}

// An Edit is a file's new contents.
type Edit struct {
	File          string
	Before, After string
}

// Edits returns the files that have been changed.
func (b *Board) Edits() (edits []Edit) {
	for _, file := range slices.Sorted(maps.Keys(b.docs)) {
		if after := b.docs[file].String(); after != b.original[file] {
			edits = append(edits, Edit{File: file, Before: b.original[file], After: after})
		}
	}
	return edits
}

// Unwritable returns an error if a file was edited that could not be read in full. Writing it would
// lose the rest.
func (b *Board) Unwritable() error {
	for _, e := range b.Edits() {
		if b.damaged[e.File] {
			return fault.New(fault.Unavailable, "%s cannot be read, so it was not changed; run huddle playbook check",
				e.File)
		}
	}
	return nil
}

func (b *Board) report(level Level, at Place, format string, args ...any) {
	b.Problems = append(b.Problems, Problem{Place: at, Level: level, Text: fmt.Sprintf(format, args...)})
}

// fail reports a problem of level [Error].
func (b *Board) fail(at Place, format string, args ...any) { b.report(Error, at, format, args...) }

func refuse(format string, args ...any) error { return fault.New(fault.Refused, format, args...) }

// readFile returns a file's text. It reports false if the file is missing or cannot be read; the
// latter is also a problem on the board.
func (b *Board) readFile(file string) (string, bool) {
	info, err := fs.Stat(b.files, file)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := fs.Lstat(b.files, file); err != nil { // it is missing, and not a broken link
			return "", false
		}
	}
	var data []byte
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a file")
	case info.Size() > MaxFileBytes:
		err = fmt.Errorf("it is over %d MiB; archive its old rows", MaxFileBytes>>20)
	default:
		data, err = fs.ReadFile(b.files, file)
	}
	if err != nil {
		b.fail(Place{file, 1}, "cannot read it: %v", err)
		b.damaged[file] = true
		return "", false
	}
	b.original[file] = string(data)
	return b.original[file], true
}

// doc returns a markdown file, which is empty if it is not there.
func (b *Board) doc(file string) *markdown.Doc {
	if d, ok := b.docs[file]; ok {
		return d
	}
	text, _ := b.readFile(file)
	d := markdown.Parse(text)
	for _, flaw := range d.Flaws {
		b.fail(Place{file, flaw.Line}, "%s", flaw.Text)
		b.damaged[file] = true
	}
	for _, l := range d.Prose {
		if strings.HasPrefix(l.Text, "<<<<<<< ") {
			b.fail(Place{file, l.Number}, "a merge conflict is open here; resolve it")
		}
	}
	b.docs[file] = d
	return d
}

// list returns the entries of a folder that are not hidden.
func (b *Board) list(dir string) []fs.DirEntry {
	entries, err := fs.ReadDir(b.files, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		b.fail(Place{dir, 1}, "cannot read it: %v", err)
	}
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), ".") })
}

// markdownIn returns the markdown files of a folder.
func (b *Board) markdownIn(dir string) (files []string) {
	for _, e := range b.list(dir) {
		if !e.IsDir() && path.Ext(e.Name()) == ".md" {
			files = append(files, dir+"/"+e.Name())
		}
	}
	return files
}

// baseName returns a markdown file's name without its folder or extension.
func baseName(file string) string { return strings.TrimSuffix(path.Base(file), ".md") }

// checkText checks text that is to be stored. what names it for the error if it is required, and is ""
// if it may be empty.
func checkText(what, text string) error {
	if what != "" && markdown.Word(text) == "" {
		return fault.New(fault.Invalid, "give the %s", what)
	}
	if len(text) > MaxTextBytes {
		return fault.New(fault.Limit, "the text is over %d KiB; put it in a file and name that", MaxTextBytes>>10)
	}
	return nil
}
