package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// An Operation is one part of a command that could discard, hide or sweep up uncommitted work. It holds what the
// text says; which files that comes to depends on the checkout. Each [Verb] lists the fields that it uses.
type Operation struct {
	Verb Verb   `json:"verb"`
	Dir  string `json:"dir"`            // where it runs
	Away bool   `json:"away,omitempty"` // that is not where the whole command starts
	Args []Arg  `json:"args,omitempty"` // its paths, unless the verb says otherwise
	More bool   `json:"more,omitempty"` // it has other arguments, which cannot be told from the text
	Git  bool   `json:"git,omitempty"`  // it is git's own rm or mv

	Revision  string `json:"revision,omitempty"`
	NewBranch string `json:"new_branch,omitempty"`

	Force     bool `json:"force,omitempty"`
	Recursive bool `json:"recursive,omitempty"`
	All       bool `json:"all,omitempty"`       // it takes every change to a tracked file
	Staged    bool `json:"staged,omitempty"`    // it takes what is in the index
	Untracked bool `json:"untracked,omitempty"` // it takes untracked files too
	Ignored   bool `json:"ignored,omitempty"`   // it takes ignored files too

	Excludes []string `json:"excludes,omitempty"` // patterns, as in .gitignore
	Options  []string `json:"options,omitempty"`  // those that a narrower command should keep, unquoted
}

// An Arg is an argument after quote removal.
type Arg struct {
	Text string `json:"text"`
	Glob bool   `json:"glob,omitempty"` // the shell expands it; a backslash escapes the next character
}

// A Verb says what an [Operation] does.
type Verb string

// The verbs.
const (
	Reset          Verb = "reset"           // --hard, or --merge if Staged; Revision
	Checkout       Verb = "checkout"        // Force; the first of Args is a revision if git knows it as one
	Switch         Verb = "switch"          // Revision, NewBranch, Force
	Restore        Verb = "restore"         // Args, Revision, Staged (as well as the files)
	Clean          Verb = "clean"           // Args, Recursive, Ignored, Excludes, Force (twice)
	Stash          Verb = "stash"           // Args, Untracked, Staged (alone), Options
	StashPop       Verb = "stash-pop"       // Revision
	StashDrop      Verb = "stash-drop"      // Revision, or All
	Add            Verb = "add"             // Args, Untracked
	Commit         Verb = "commit"          // Args, All, Staged, Options
	Remove         Verb = "remove"          // Args, Recursive, Git
	Move           Verb = "move"            // Args, of which the last is the destination; Git, Force (it replaces)
	Copy           Verb = "copy"            // Args, of which the last is the destination
	Overwrite      Verb = "overwrite"       // Args
	RemoveWorktree Verb = "remove-worktree" // Args, Force
	DeleteBranch   Verb = "delete-branch"   // Args are branches
	Other          Verb = "other"           // it may discard files, but the text does not say which
)

// Destructive reports whether the operation can take content out of a working tree.
func (op Operation) Destructive() bool {
	return op.Verb != Add && op.Verb != Commit && op.Verb != StashDrop && op.Verb != DeleteBranch
}

// MessagePlaceholder stands in [Operation.Options] for a value that is unknown, or too long to repeat.
const MessagePlaceholder = "YOUR_MESSAGE"

// Join returns the command that runs a program with exactly these arguments.
func Join(argv ...string) string {
	quoted := make([]string, len(argv))
	for i, arg := range argv {
		quoted[i], _ = syntax.Quote(arg, syntax.LangBash) // only a NUL fails, and no argument can hold one
	}
	return strings.Join(quoted, " ")
}
