// Package patch reads the format of the apply_patch tool, which models also run as a shell command:
//
//	*** Begin Patch
//	*** Add File: new.txt
//	+its content
//	*** Delete File: old.txt
//	*** Update File: a.txt
//	*** Move to: b.txt
//	@@ a line to pass first
//	 kept
//	-removed
//	+parseAddedFile
//	*** End of File
//	*** End Patch
package patch

import (
	"slices"
	"strings"

	"huddle/internal/station/hook/edit"
)

// Parse returns a patch's edits in order, with their paths as written. A
// malformed patch has none, since the tool refuses the whole of it.
func Parse(text string) []edit.Edit {
	lines := strings.Split(strings.ReplaceAll(strings.TrimSpace(text), "\r\n", "\n"), "\n")
	if last := len(lines) - 1; last > 0 && strings.HasPrefix(lines[0], "<<") && lines[last] == "EOF" {
		lines = lines[1:last] // The tool accepts a patch that is wrapped as a here document.
	}
	last := len(lines) - 1
	if last < 1 || strings.TrimSpace(lines[0]) != beginPatch || strings.TrimSpace(lines[last]) != endPatch {
		return nil
	}
	var edits []edit.Edit
	for lines = lines[1:last]; len(lines) > 0; {
		end := len(lines)
		if i := slices.IndexFunc(lines[1:], startsSection); i >= 0 {
			end = 1 + i
		}
		e, ok := parseSection(strings.TrimSpace(lines[0]), lines[1:end])
		if !ok {
			return nil
		}
		edits = append(edits, e)
		lines = lines[end:]
	}
	return edits
}

const (
	beginPatch = "*** Begin Patch"
	endPatch   = "*** End Patch"
	addFile    = "*** Add File: "
	deleteFile = "*** Delete File: "
	updateFile = "*** Update File: "
	moveTo     = "*** Move to: "
	endOfFile  = "*** End of File"
)

func startsSection(line string) bool {
	return strings.HasPrefix(line, addFile) ||
		strings.HasPrefix(line, deleteFile) ||
		strings.HasPrefix(line, updateFile)
}

func parseSection(heading string, body []string) (edit.Edit, bool) {
	if path, ok := strings.CutPrefix(heading, addFile); ok {
		content, ok := parseAddedFile(body)
		return edit.Edit{Path: path, Content: &content}, ok
	}
	if path, ok := strings.CutPrefix(heading, deleteFile); ok {
		return edit.Edit{Path: path, Delete: true}, len(body) == 0
	}
	path, ok := strings.CutPrefix(heading, updateFile)
	if !ok || len(body) == 0 {
		return edit.Edit{}, false
	}
	e := edit.Edit{Path: path}
	if to, ok := strings.CutPrefix(strings.TrimSpace(body[0]), moveTo); ok {
		e.MoveTo = to
		body = body[1:]
	}
	e.Hunks, ok = parseHunks(body)
	return e, ok
}

func parseAddedFile(body []string) (string, bool) {
	var content strings.Builder
	for _, line := range body {
		text, ok := strings.CutPrefix(line, "+")
		if !ok {
			return "", false
		}
		content.WriteString(text + "\n")
	}
	return content.String(), true
}

func parseHunks(body []string) ([]edit.Hunk, bool) {
	var all []edit.Hunk
	for _, line := range body {
		trimmed := strings.TrimRight(line, " \t")
		if trimmed == "@@" || strings.HasPrefix(trimmed, "@@ ") {
			all = append(all, edit.Hunk{After: strings.TrimPrefix(trimmed[len("@@"):], " ")})
			continue
		}
		if len(all) == 0 { // the first hunk needs no heading
			all = append(all, edit.Hunk{})
		}
		h := &all[len(all)-1]
		switch {
		case trimmed == endOfFile:
			h.AtEnd = true
		case h.AtEnd && trimmed == "":
		case line == "":
			h.Lines = append(h.Lines, " ")
		case !h.AtEnd && strings.ContainsAny(line[:1], " +-"):
			h.Lines = append(h.Lines, line)
		default:
			return nil, false
		}
	}
	return all, len(all) > 0 && !slices.ContainsFunc(all, func(h edit.Hunk) bool { return len(h.Lines) == 0 })
}
