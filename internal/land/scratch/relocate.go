package scratch

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxRelocatedBytes is the size of the largest file that is searched for the checkout's path.
const maxRelocatedBytes = 1 << 20

// mayNameCheckout reports whether an ignored file is of a kind that installers write the checkout's
// absolute path into. Left as it is, such a file would have the tests run the checkout's code.
func mayNameCheckout(name string, size int64) bool {
	if size > maxRelocatedBytes {
		return false
	}
	base := path.Base(name)
	switch {
	case slices.Contains([]string{"bin", ".bin", "Scripts"}, path.Base(path.Dir(name))):
		return true // a script names its interpreter
	case slices.Contains([]string{".pth", ".egg-link"}, path.Ext(base)):
		return true // an editable install of Python
	case strings.HasPrefix(base, "__editable__"), strings.HasPrefix(base, "_editable_"):
		return true
	case strings.HasPrefix(base, ".env"):
		return true
	}
	return slices.Contains([]string{"pyvenv.cfg", "direct_url.json", "package_config.json", "go.work"}, base)
}

// copyRelocated copies a file. If it is text, the worktree's path takes the place of the checkout's.
func (m mirror) copyRelocated(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if bytes.IndexByte(data, 0) < 0 {
		data = []byte(relocateText(string(data), m.from, m.to))
	}
	return os.WriteFile(to, data, 0o600)
}

// relocateText replaces a folder's path in a file's text.
func relocateText(text, from, to string) string {
	first, rest, _ := strings.Cut(text, "\n")
	line, isScript := strings.CutPrefix(first, "#!"+from+string(filepath.Separator))
	if isScript && strings.Contains(line, "python") && strings.Contains(to, " ") {
		// The kernel ends an interpreter's path at a space, and macOS has one in the state folder's path.
		// The shell runs the second line below, and Python reads it as a string.
		program, flags, _ := strings.Cut(line, " ")
		return "#!/bin/sh\n'''exec' \"" + filepath.Join(to, program) + "\" " + flags + " \"$0\" \"$@\"\n' '''\n" +
			replaceFolder(rest, from, to)
	}
	return replaceFolder(text, from, to)
}

// replaceFolder replaces a folder's path wherever text names that folder or something in it. It leaves
// /src/app-docs and /usr/src/app alone when it replaces /src/app.
func replaceFolder(text, from, to string) string {
	inName := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_.", r) }
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, from)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		previous, _ := utf8.DecodeLastRuneInString(before)
		next, _ := utf8.DecodeRuneInString(after)
		if inName(previous) || inName(next) {
			out.WriteString(from)
		} else {
			out.WriteString(to)
		}
		text = after
	}
}

// relocateLink returns what the copy of an ignored symbolic link points at. A link into the checkout
// points into the worktree, and any other at the same file as before.
func (m mirror) relocateLink(name, target string) string {
	if staysInside(name, target) {
		return target
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(m.source(name)), target)
	}
	if rel, ok := relativeTo(m.from, target); ok {
		return filepath.Join(m.to, rel)
	}
	return target
}

// staysInside reports whether the target of the symbolic link at a path is relative, and within the tree.
func staysInside(name, target string) bool {
	return !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(filepath.FromSlash(name)), target))
}

// relativeTo returns a file's path from a folder, if the file is in it. The path may reach the folder
// through symbolic links, as /tmp does on macOS. Links within the folder are not followed.
func relativeTo(folder, file string) (rel string, ok bool) {
	if !filepath.IsAbs(file) {
		return "", false
	}
	folderInfo, err := os.Stat(folder)
	if err != nil {
		return "", false
	}
	for dir := filepath.Clean(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, folderInfo) {
			rel, err = filepath.Rel(dir, file)
			return rel, err == nil
		}
	}
	return "", false
}
