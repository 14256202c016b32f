package verify

import (
	"strconv"
	"strings"
)

// patchStart opens each file's part of a diff. No line of a file can be taken for it,
// because git puts a space, a plus or a minus before each of those.
const patchStart = "diff --git "

// A patch is one file's part of a diff.
type patch struct {
	path    string
	oldPath string // differs from path after a rename
	header  string // up to the first hunk
	hunks   string
}

// splitPatches splits a diff that git wrote with the prefixes a/ and b/.
func splitPatches(diff string) []patch {
	var patches []patch
	for _, text := range strings.Split("\n"+diff, "\n"+patchStart)[1:] {
		patches = append(patches, parsePatch(strings.TrimSuffix(text, "\n")))
	}
	return patches
}

// parsePatch reads what follows [patchStart].
func parsePatch(text string) patch {
	header, _, _ := strings.Cut(text, "\n@@ ")
	names, _, _ := strings.Cut(header, "\n")
	// A name may hold spaces. But unless the file was renamed, both are equally long.
	path := strings.TrimPrefix(unquote(names[:len(names)/2]), "a/")
	p := patch{path: path, oldPath: path, header: patchStart + header, hunks: text[len(header):]}
	for line := range strings.SplitSeq(header, "\n") {
		if name, ok := strings.CutPrefix(line, "rename from "); ok {
			p.oldPath = unquote(name)
		}
		if name, ok := strings.CutPrefix(line, "rename to "); ok {
			p.path = unquote(name)
		}
	}
	return p
}

// unquote undoes the C-style quoting that git gives an unusual name.
func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && strings.HasPrefix(name, `"`) {
		return plain
	}
	return name
}

// addsFile reports whether the file is new.
func (p patch) addsFile() bool { return strings.Contains(p.header, "\nnew file mode ") }

// added returns the lines that the patch adds.
func (p patch) added() []string {
	var lines []string
	for line := range strings.SplitSeq(p.hunks, "\n") {
		if text, ok := strings.CutPrefix(line, "+"); ok {
			lines = append(lines, text)
		}
	}
	return lines
}

// String returns the patch without the changes to a binary file. Git is not left to
// say which those are, since a change could mark itself binary in .gitattributes.
func (p patch) String() string {
	if strings.Contains(p.hunks, "\x00") {
		return p.header + "\n(binary)\n"
	}
	return validText(p.header + p.hunks + "\n")
}

// validText makes UTF-8 of text that may be in an older encoding.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
