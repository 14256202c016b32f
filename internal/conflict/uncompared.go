package conflict

import (
	"cmp"
	"slices"
	"strings"
)

// A Reason says why something was not compared. Reasons are a fixed list, so that
// they can be sent to other machines and printed there.
type Reason string

// The reasons.
const (
	Unsettled   Reason = "unsettled"
	Unreadable  Reason = "unreadable"
	Unrelated   Reason = "unrelated"
	Missing     Reason = "missing"
	Changing    Reason = "changing"
	Failed      Reason = "failed"
	Untracked   Reason = "untracked"
	Withheld    Reason = "withheld"
	TooLarge    Reason = "too large"
	NoRoom      Reason = "no room"
	Unlisted    Reason = "unlisted"
	Offline     Reason = "offline"
	InSubmodule Reason = "submodule"
	Lost        Reason = "lost"
	Hidden      Reason = "hidden"
	Paused      Reason = "paused"
	Unfetched   Reason = "unfetched"
	TooMany     Reason = "too many"
	Unread      Reason = "unread"
)

// explanations say, for each reason, what is wrong and what to do about it.
var explanations = map[Reason]string{
	Unsettled:   "it is in the middle of a merge or rebase: finish or abort that",
	Unreadable:  "git cannot read it: run git status there to see why",
	Unrelated:   "they have no common ancestor: run git fetch --unshallow, or leave one out with ignore_checkouts",
	Missing:     "a version that the merge needs is missing: it has not been fetched. Run git diff on it to fetch it",
	Changing:    "it changed while it was being read: try again",
	Failed:      "git failed during the merge: try again",
	Untracked:   "it may have been moved to an untracked file, whose lines stay on its machine: git add that file",
	Withheld:    "its contents are withheld between machines: compare them by hand",
	TooLarge:    "it is too large to send between machines: compare it by hand",
	NoRoom:      "it did not fit in what is sent between machines: have git ignore any build output",
	Unlisted:    "the other machine has too many changes there to list them: have git ignore any build output",
	InSubmodule: "both have changed this submodule, and the files inside one are not merged: compare them by hand",
	Offline:     "offline, so its latest work is unknown: have Huddle started there. After 24 hours it stops counting",
	Lost: "git cannot read it where it was: if it was moved, run git worktree repair in it; " +
		"if it was deleted, git worktree prune",
	Hidden: "git was told to overlook its changes: undo that with git update-index --no-assume-unchanged " +
		"or --no-skip-worktree",
	Paused:    "it is paused: have huddle resume run there, or leave it out with ignore_checkouts",
	Unfetched: "a teammate's clone has commits of the trunk that conflict with it: run git fetch",
	Unread:    "it has not been read since the hub started, as those in use come first: try again in a moment",
	TooMany:   "50 newer branches have no worktree either: delete some, or leave them out with ignore_checkouts",
}

// Explain words the reason for a person, with a step to take. It returns "" for an unknown one.
func (r Reason) Explain() string { return explanations[r] }

// An UnavailableError is what a [History] returns for a content that it cannot give.
// It does not fail the pair: only the files that depend on the content go uncompared.
type UnavailableError struct{ Reason Reason }

// Error implements error.
func (e UnavailableError) Error() string { return e.Reason.Explain() }

// Uncompared is a file, folder or checkout that could not be compared, so it is unknown whether it
// conflicts. A conflict that it covers must not be taken to have ended.
type Uncompared struct {
	File      string   // "" for every file; ends in a slash for all under a folder, and is "./" for the top one
	Checkouts []string // a pair, or one checkout for every pair that it is in
	Reason    Reason
}

// Covers reports whether u applies to a file of checkouts a and b. A renamed file has several paths.
func (u Uncompared) Covers(a, b string, paths ...string) bool {
	outside := func(checkout string) bool { return checkout != a && checkout != b }
	return !slices.ContainsFunc(u.Checkouts, outside) && slices.ContainsFunc(paths, u.includes)
}

func (u Uncompared) includes(path string) bool {
	isFolder := strings.HasSuffix(u.File, "/")
	return u.File == "" || u.File == "./" || u.File == path || isFolder && strings.HasPrefix(path, u.File)
}

// SortUncompared orders a list by file and then by checkout, and keeps one reason for each.
func SortUncompared(all []Uncompared) []Uncompared {
	bySubject := func(a, b Uncompared) int {
		return cmp.Or(cmp.Compare(a.File, b.File), slices.Compare(a.Checkouts, b.Checkouts))
	}
	slices.SortFunc(all, func(a, b Uncompared) int { return cmp.Or(bySubject(a, b), cmp.Compare(a.Reason, b.Reason)) })
	return slices.CompactFunc(all, func(a, b Uncompared) bool { return bySubject(a, b) == 0 })
}

// Uncompared returns, in order, the pairs and files that the engine could not judge.
func (e *Engine) Uncompared() []Uncompared {
	if e.sortedFindings.uncompared == nil {
		var files []Uncompared
		for _, f := range e.findings() {
			files = append(files, f.uncompared...)
		}
		e.sortedFindings.uncompared = new(SortUncompared(files))
	}
	all := slices.Clone(*e.sortedFindings.uncompared)
	for p := range e.failed {
		all = append(all, Uncompared{Checkouts: p[:], Reason: Failed})
	}
	return SortUncompared(all)
}

// skip records that a file could not be merged, unless a side's part in it has landed.
func (m *merger) skip(file string, at [2]string, why Reason) {
	if !m.landed(at) {
		checkouts := []string{m.sides[0].Checkout, m.sides[1].Checkout}
		m.found.uncompared = append(m.found.uncompared, Uncompared{File: file, Checkouts: checkouts, Reason: why})
	}
}
