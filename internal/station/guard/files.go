package guard

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/repo"
	"huddle/internal/station/checkout"
	"huddle/internal/station/hook/shell"
	"huddle/internal/team"
)

// fileOperation assesses a command that removes, moves or overwrites paths, which may be in any checkout.
func (a *assessor) fileOperation(ctx context.Context) {
	paths := expandPaths(a.op)
	switch {
	case len(paths) == 0:
	case a.op.Verb == shell.Remove:
		a.remove(ctx, paths)
	case a.op.Verb == shell.Overwrite:
		for _, path := range paths {
			a.overwrite(ctx, path)
		}
	default:
		a.transfer(ctx, paths[:len(paths)-1], paths[len(paths)-1])
	}
}

// takeAway records the harm to the work at or under some paths, and returns the files of others that it meets.
func (a *assessor) takeAway(ctx context.Context, harm team.Harm, paths []string) (others []string) {
	for _, root := range a.Roots {
		covered := func(c change) bool {
			file := filepath.Join(root, c.path)
			_, err := os.Lstat(file) // a deletion cannot be taken away
			named := slices.ContainsFunc(paths, func(path string) bool { return within(file, path) })
			return named && err == nil && (!a.op.Git || !c.untracked)
		}
		if !a.hasOthersWorkAt(root, covered) {
			continue
		}
		rootHarm := harm
		whole := slices.ContainsFunc(paths, func(path string) bool { return within(root, path) })
		if whole && harm == team.HarmDiscard {
			rootHarm = team.HarmRemoveWorktree
		}
		_, found := a.harms(rootHarm, root, changes(ctx, root, nil, covered))
		if whole && len(found) > 0 {
			found = []string{"."} // what is left of a checkout is of no use
		}
		for _, path := range found {
			others = append(others, filepath.Join(root, path))
		}
	}
	return others
}

// hasOthersWorkAt reports whether the record has another agent's change that covered accepts.
func (a *assessor) hasOthersWorkAt(root string, covered func(change) bool) bool {
	for path, owners := range a.files[root] {
		if len(owners.others) > 0 && covered(change{path: path}) {
			return true
		}
	}
	return false
}

func (a *assessor) remove(ctx context.Context, paths []string) {
	args := []string{"rm", "-f"}
	if a.op.Recursive {
		args = []string{"rm", "-rf"}
	} else {
		paths = slices.DeleteFunc(paths, isFolder)
	}
	if others := a.takeAway(ctx, team.HarmDiscard, paths); len(others) > 0 {
		rest := allBut(paths, others)
		if a.op.Git {
			a.replace("git rm", a.gitOn("", rest, append(args, "--ignore-unmatch")...))
		} else {
			a.replace("rm", a.command(args, rest))
		}
	}
}

// allBut returns the fewest paths that hold everything at or under some paths, except the files to spare.
func allBut(paths, spare []string) (rest []string) {
	for _, path := range paths {
		switch {
		case slices.Contains(spare, path):
		case slices.ContainsFunc(spare, func(file string) bool { return within(file, path) }):
			entries, _ := os.ReadDir(path) // a folder that cannot be read is spared whole
			for _, entry := range entries {
				rest = append(rest, allBut([]string{filepath.Join(path, entry.Name())}, spare)...)
			}
		default:
			rest = append(rest, path)
		}
	}
	return rest
}

// command returns a command on some absolute paths, or "" if there are none.
func (a *assessor) command(args, paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	args = append(slices.Clone(args), "--")
	for _, path := range paths {
		if !a.op.Away {
			path = a.relative("", path)
		}
		args = append(args, path)
	}
	return shell.Join(args...)
}

// transfer assesses a mv or cp. The narrower command leaves out each source that would harm another's work.
func (a *assessor) transfer(ctx context.Context, sources []string, destination string) {
	var harmless []string
	for _, source := range sources {
		target := destination
		if isFolder(destination) {
			target = filepath.Join(destination, filepath.Base(source))
		}
		replaces := a.op.Force && a.overwrite(ctx, target)
		moves := a.op.Verb == shell.Move && len(a.takeAway(ctx, team.HarmMove, []string{source})) > 0
		if !replaces && !moves {
			harmless = append(harmless, source)
		}
	}
	if len(harmless) == len(sources) {
		return
	}
	if len(harmless) > 0 {
		harmless = append(harmless, destination)
	}
	switch {
	case a.op.Git:
		a.replace("git mv", a.gitOn("", harmless, "mv"))
	case a.op.Verb == shell.Move:
		a.replace("mv", a.command([]string{"mv"}, harmless))
	default:
		a.replace("cp", a.command([]string{"cp", "-R"}, harmless))
	}
}

// overwrite assesses the replacement of a file's whole content, and reports whether it harms another's work.
func (a *assessor) overwrite(ctx context.Context, path string) bool {
	root, _ := a.rootOf(filepath.Dir(path))
	rel, _ := repo.Checkout{Root: root}.Rel(path)
	if len(a.files[root][rel].others) == 0 {
		return false
	}
	old, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	if content, known := a.Contents[File{root, rel}]; known {
		committed, _ := checkout.Git(ctx, root, "cat-file", "blob", "HEAD:"+rel) // a new file has none
		if keepsChanges(committed, old, content) {
			return false
		}
	}
	_, others := a.harms(team.HarmOverwrite, root, changes(ctx, root, []string{":(literal)" + rel}, anyChange))
	return len(others) > 0
}

// keepsChanges reports whether new content has every line that old added to the committed content, and none
// that old removed from it. Order and indentation do not count.
func keepsChanges(committed, old, content []byte) bool {
	base, before, after := countLines(committed), countLines(old), countLines(content)
	for line, n := range before {
		if n > base[line] && after[line] <= base[line] {
			return false
		}
	}
	for line, n := range base {
		if before[line] == 0 && after[line] >= n {
			return false
		}
	}
	return true
}

func countLines(text []byte) map[string]int {
	counts := make(map[string]int)
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			counts[string(line)]++
		}
	}
	return counts
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// within reports whether a clean, absolute path is a folder or lies in it.
func within(path, dir string) bool {
	const separator = string(filepath.Separator)
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, separator)+separator)
}
