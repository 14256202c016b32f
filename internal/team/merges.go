package team

import (
	"maps"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/team/target"
)

// FileStatus is a file that more than one checkout has changed.
type FileStatus struct {
	File    string   `json:"file"`
	Between []string `json:"between"`          // the checkouts' names, or the trunk's
	Agents  []Name   `json:"agents,omitempty"` // those seen to change it there
}

// A tally gathers the checkouts of each file, by root.
type tally map[string]map[string]conflict.Side

func (y tally) add(file string, side conflict.Side) {
	if y[file] == nil {
		y[file] = make(map[string]conflict.Side)
	}
	y[file][side.Checkout] = side
}

// merges returns the files that conflict, each with the sides that do, and the
// files that several checkouts have changed, each with those that merge cleanly.
func (t *Team) merges() (conflicts, shared []FileStatus) {
	conflicting, clean := tally{}, tally{}
	for _, c := range t.conflicts.byID {
		if now := t.audible(c); now != nil {
			conflicting.add(c.File, now.Sides[0])
			conflicting.add(c.File, now.Sides[1])
		}
	}
	for _, s := range t.conflicts.surveys {
		for _, f := range s.shared {
			roots := t.audibleRoots(s, f)
			for _, root := range roots {
				if _, conflicts := conflicting[f.File][root]; !conflicts && len(roots) > 1 {
					clean.add(f.File, conflict.Side{Checkout: root, Name: s.checkouts[root].Name, Path: f.File})
				}
			}
		}
	}
	return t.statusOf(conflicting), t.statusOf(clean)
}

func (t *Team) statusOf(y tally) []FileStatus {
	all := []FileStatus{}
	for _, file := range slices.Sorted(maps.Keys(y)) {
		status := FileStatus{File: file}
		for _, root := range slices.Sorted(maps.Keys(y[file])) {
			status.Between = append(status.Between, label(root, y[file][root].Name))
			status.Agents = append(status.Agents, namesOf(t.changers(y[file][root]))...)
		}
		slices.Sort(status.Agents)
		all = append(all, status)
	}
	return all
}

// answerMerges adds to an answer the files in question that several checkouts
// have changed.
func (t *Team) answerMerges(p *page, q *question) {
	beside := func(f FileStatus) bool {
		file := target.File(f.File)
		if len(q.targets) > 0 {
			return !slices.ContainsFunc(q.targets, file.Overlaps)
		}
		return !q.general() && !slices.ContainsFunc(q.words, func(w string) bool { return strings.Contains(file.Key(), w) })
	}
	describe := func(f FileStatus) string {
		names := make([]string, len(f.Between))
		for i, name := range f.Between {
			names[i] = Show(name)
		}
		line := Show(f.File) + ": " + list(names, len(names), shownRecords)
		if len(f.Agents) > 0 {
			line += " (by " + list(f.Agents, len(f.Agents), shownRecords) + ")"
		}
		return line
	}
	conflicts, shared := t.merges()
	section(p, "Merge conflicts", slices.DeleteFunc(conflicts, beside), shownRecords, describe)
	section(p, "Changed in several checkouts, and merging cleanly", slices.DeleteFunc(shared, beside), shownRecords, describe)
}
