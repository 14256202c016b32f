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
)

// Explain words the reason for a person. It returns "" for an unknown one.
func (r Reason) Explain() string {
	switch r {
	case Unsettled:
		return "it is in the middle of a merge or rebase"
	case Unreadable:
		return "git cannot read it"
	case Unrelated:
		return "they have no common ancestor"
	case Missing:
		return "a version that the merge needs is missing: it has not been fetched"
	case Changing:
		return "it changed while it was being read"
	case Failed:
		return "git failed during the merge"
	case Untracked:
		return "it may have been moved to an untracked file, whose lines stay on its machine"
	case Withheld:
		return "its contents are withheld between machines"
	case TooLarge:
		return "it is too large to send between machines"
	case NoRoom:
		return "it did not fit in what is sent between machines"
	case Unlisted:
		return "the other machine has too many changes there to list them"
	case InSubmodule:
		return "both have changed this submodule, and the files inside one are not merged"
	case Offline:
		return "offline, so its latest work is unknown"
	}
	return ""
}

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
