package conflict

import (
	"iter"
	"slices"
	"strings"
)

// split returns a path's folder, which is "" at the top, and its name.
func split(path string) (folder, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

func join(folder, name string) string {
	if folder == "" {
		return name
	}
	return folder + "/" + name
}

// parents yields the folders that hold path, innermost first, without the top.
func parents(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for folder, _ := split(path); folder != "" && yield(folder); {
			folder, _ = split(folder)
		}
	}
}

// sortedSet sorts paths in place, and drops the repeats.
func sortedSet(paths []string) []string {
	slices.Sort(paths)
	return slices.Compact(paths)
}
