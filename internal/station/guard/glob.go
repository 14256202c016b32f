package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/repo"
	"huddle/internal/station/hook/shell"
)

// pathspecs returns the arguments that the shell passes on for an operation. A glob that matches no file
// stays as it is.
func pathspecs(op shell.Operation) (args []string) {
	for _, arg := range op.Args {
		if matches := expandGlob(op.Dir, arg); len(matches) > 0 {
			args = append(args, matches...)
		} else {
			args = append(args, arg.Text)
		}
	}
	return args
}

// expandPaths is [pathspecs] as absolute paths. A symbolic link at the end of one is not followed, unless the
// operation writes through it.
func expandPaths(op shell.Operation) []string {
	paths := slices.DeleteFunc(pathspecs(op), func(path string) bool { return path == "" })
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(op.Dir, path)
		}
		path = filepath.Clean(path)
		paths[i] = filepath.Join(repo.Resolve(filepath.Dir(path)), filepath.Base(path))
		if op.Verb == shell.Overwrite {
			paths[i] = repo.Resolve(path)
		}
	}
	return paths
}

// expandGlob returns the absolute paths that an argument matches, if it is a glob. As in a shell, a name that
// starts with a dot is matched only by a pattern that does.
func expandGlob(dir string, arg shell.Arg) []string {
	if !arg.Glob {
		return nil
	}
	pattern := filepath.Clean(strings.ReplaceAll(arg.Text, "[!", "[^"))
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(escapeGlob(dir), pattern)
	}
	matches, _ := filepath.Glob(pattern) // a malformed pattern matches nothing
	parts := strings.Split(filepath.ToSlash(pattern), "/")
	return slices.DeleteFunc(matches, func(match string) bool {
		for i, name := range strings.Split(filepath.ToSlash(match), "/") {
			if strings.HasPrefix(name, ".") && i < len(parts) && !strings.HasPrefix(parts[i], ".") {
				return true
			}
		}
		return false
	})
}
