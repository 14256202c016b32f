// Package generated recognises the files that tools write.
package generated

import (
	"path"
	"slices"
	"strings"
)

// The names, and the ends of the names, of files that tools write.
var (
	names    = []string{"go.sum", "go.work.sum", "npm-shrinkwrap.json", "Package.resolved", "packages.lock.json"}
	suffixes = []string{
		".lock", ".lockb", ".lockfile", ".lock.hcl", "-lock.json", "-lock.yaml",
		".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", "_pb2.py",
	}
)

// Name reports whether a slash-separated path is that of a well-known lock file or
// output of a tool.
func Name(file string) bool {
	name := path.Base(file)
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	return slices.Contains(names, name) || slices.ContainsFunc(suffixes, hasSuffix)
}

// Content reports whether a file opens with one of the customary notices that a
// tool wrote it.
func Content[T string | []byte](content T) bool {
	const header = 1024
	for line := range strings.Lines(string(content[:min(len(content), header)])) {
		isGoNotice := strings.Contains(line, "Code generated") && strings.Contains(line, "DO NOT EDIT")
		if isGoNotice || strings.Contains(line, "@generated") {
			return true
		}
	}
	return false
}
