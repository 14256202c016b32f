package guard

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"huddle/internal/station/hook/shell"
	"huddle/internal/team"
)

// A stashEntry is one commit in the stash, which all the checkouts of a repository share. It is "" for one that
// the call itself will make.
type stashEntry string

// A newStash is what is needed to record the authors of the entries that a call makes.
type newStash struct {
	root    string
	before  []stashEntry
	authors []AgentID // the agent that makes it, and those whose work it takes
}

// readStash returns the entries of the stash, newest first.
func readStash(ctx context.Context, dir string) []stashEntry {
	entries := []stashEntry{}
	for _, commit := range gitList(ctx, dir, "stash", "list", "-z", "--format=%H") {
		entries = append(entries, stashEntry(commit))
	}
	return entries
}

func (a *assessor) loadStash(ctx context.Context) {
	if a.entries == nil {
		a.entries = readStash(ctx, a.op.Dir)
	}
}

func (a *assessor) pushStash(ctx context.Context, root string) {
	a.loadStash(ctx)
	if a.stash == nil {
		a.stash = &newStash{root: root, before: slices.Clone(a.entries), authors: []AgentID{a.Agent}}
	}
	var paths []string
	unknown := a.op.More && len(a.op.Args) == 0
	if !unknown {
		paths = changes(ctx, a.op.Dir, pathspecs(a.op), func(c change) bool {
			staged := c.staged || a.staged[File{root, c.path}]
			return staged || !a.op.Staged && (c.modified || a.op.Untracked)
		})
	}
	if unknown || len(paths) > 0 { // with nothing to save git makes no entry, and a later pop takes another
		a.entries = slices.Insert(a.entries, 0, "")
	}
	own, others := a.harms(team.HarmStash, root, paths)
	for _, f := range a.findings {
		if f.harm == team.HarmStash {
			a.stash.authors = append(a.stash.authors, f.owner.ID)
		}
	}
	if len(others) == 0 {
		return
	}
	args := append([]string{"stash", "push"}, a.op.Options...)
	if a.op.Untracked {
		args = append(args, "--include-untracked")
	}
	if a.op.Staged {
		args = append(args, "--staged")
	}
	a.replace("git stash", a.gitOn(root, own, args...))
}

// recordStash records the authors of the entries that a call has made, if it may have made any.
func (g *Guard) recordStash(ctx context.Context, made *newStash) {
	if made == nil {
		return
	}
	entries := readStash(ctx, made.root)
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, entry := range entries {
		if slices.Contains(made.before, entry) || g.record.Stashes[string(entry)] != nil {
			continue
		}
		stash := &authorship{Root: made.root}
		for _, author := range made.authors {
			stash.add(author)
		}
		g.record.Stashes[string(entry)] = stash
		g.unsaved = true
	}
}

// takeStash assesses a pop, drop or clear. To pop an entry that holds the agent's own work too puts the others'
// back with it, which harms nobody.
func (a *assessor) takeStash(ctx context.Context) {
	a.loadStash(ctx)
	harm, action := team.HarmDropStash, "drop"
	if a.op.Verb == shell.StashPop {
		harm = team.HarmPopStash
		action = "pop"
	}
	from, to := 0, len(a.entries)
	if !a.op.All {
		from = stashIndex(a.op.Revision)
		to = from + 1
	}
	if from < 0 || to > len(a.entries) {
		return
	}
	found := len(a.findings)
	for _, entry := range a.entries[from:to] {
		owners := a.stashes[string(entry)]
		if len(owners.others) == 0 || owners.own && harm == team.HarmPopStash {
			continue
		}
		files := stashedFiles(ctx, a.op.Dir, entry)
		for _, owner := range owners.others {
			a.record(harm, owner, "", files...)
		}
	}
	if len(a.findings) > found {
		a.replace("git stash "+action, a.ownStashCommands(action)...)
	}
	a.entries = slices.Delete(a.entries, from, to)
}

// ownStashCommands returns the commands that pop or drop the agent's latest entry, or for a clear, all of its
// entries. The oldest goes first, so that the others keep their numbers.
func (a *assessor) ownStashCommands(action string) (commands []string) {
	for i, entry := range slices.Backward(a.entries) {
		if owners := a.stashes[string(entry)]; owners.own && len(owners.others) == 0 {
			commands = append(commands, a.git("stash", action, fmt.Sprintf("stash@{%d}", i)))
		}
	}
	if a.op.All || len(commands) == 0 {
		return commands
	}
	return commands[len(commands)-1:]
}

// stashIndex returns the position that "stash@{2}" or "2" names, 0 for "", and -1 for anything else.
func stashIndex(name string) int {
	if name == "" || name == "stash" {
		return 0
	}
	name = strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(name, "refs/"), "stash@{"), "}")
	if i, err := strconv.Atoi(name); err == nil {
		return i
	}
	return -1
}

// stashedFiles lists an entry's files. Its third parent, if it has one, holds those that were untracked.
func stashedFiles(ctx context.Context, dir string, entry stashEntry) []string {
	commit := string(entry)
	return slices.Concat(
		gitList(ctx, dir, "diff-tree", "-r", "-z", "--name-only", commit+"^", commit),
		gitList(ctx, dir, "ls-tree", "-r", "-z", "--name-only", "--full-tree", commit+"^3"),
	)
}
