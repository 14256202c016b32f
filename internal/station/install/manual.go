package install

import (
	"os"
	"path/filepath"
	"slices"

	"huddle/internal/atomicfile"
)

// A ManualChange is one that the user has to make, because the file is read-only. Nix's
// home-manager and other tools that generate settings leave them so.
type ManualChange struct {
	Path string `json:"path"`

	// Lines are all of Huddle's entries for the file, in its format. They hold nothing of the user's.
	// If they are "", the entries are to be taken out.
	Lines string `json:"lines,omitempty"`
}

// deferReadOnly moves the changes to read-only files into Manual. The template has the lines to
// add, or is nil for a removal.
func (p *Plan) deferReadOnly(template *Draft) {
	p.Changes = slices.DeleteFunc(p.Changes, func(c Change) bool {
		if !readOnly(c.Path) {
			return false
		}
		manual := ManualChange{Path: c.Path}
		if template != nil {
			manual.Lines = template.find(c.Path).text()
		}
		p.Manual = append(p.Manual, manual)
		return true
	})
}

// readOnly reports whether the file at path, which need not exist, is protected from writing.
// Its folder counts too, since a file is replaced by renaming another.
func readOnly(path string) bool {
	if target, err := atomicfile.Target(path); err == nil {
		path = target
	}
	info, err := os.Stat(path)
	if err == nil && (info.Mode().Perm()&ownerWrite == 0 || !mayWrite(path)) {
		return true
	}
	return !mayWrite(nearestFolder(path))
}

// ownerWrite is the permission bit whose absence marks a file as read-only, even to root.
const ownerWrite = 0o200

// nearestFolder returns the closest folder above path that exists.
func nearestFolder(path string) string {
	dir := filepath.Dir(path)
	for !exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}
