package install

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"huddle/internal/fault"
	"huddle/internal/station/hook"
	"huddle/internal/station/install/jsonedit"
)

// A receipt is what removal needs to know of how one client was before it was
// wired. It holds paths, tool names and white space, and so no secret.
type receipt struct {
	Places  []Place            `json:"places"`            // everywhere that the client was wired
	Folders []string           `json:"folders,omitempty"` // those that we made
	Files   map[string]*record `json:"files"`             // by path
}

// A record is the part of a [receipt] about one file.
type record struct {
	Made    bool                     `json:"made,omitempty"` // there was no such file
	Empties jsonedit.EmptyContainers `json:"hollows,omitempty"`
	Granted []string                 `json:"granted,omitempty"` // tools that the user had not allowed already

	AddedVersion bool `json:"addedVersion,omitempty"` // the hooks' file stated no version
	HadHooks     bool `json:"hadHooks,omitempty"`     // and yet were in use without one
}

func receiptPath(stateDir string, client hook.ClientName) string {
	return filepath.Join(stateDir, "wired-"+string(client)+".json")
}

// load fills r from the file, if there is one.
func (r *receipt) load(file snapshot) error {
	if !file.exists {
		return nil
	}
	if err := json.Unmarshal([]byte(file.text), r); err != nil {
		return fault.New(fault.Invalid, "%s is damaged (%w): delete it and try again", file.path, err)
	}
	return nil
}

// record returns the record of a file, starting one if need be.
func (r *receipt) record(path string) *record {
	if r.Files == nil {
		r.Files = map[string]*record{}
	}
	if r.Files[path] == nil {
		r.Files[path] = &record{}
	}
	if r.Files[path].Empties == nil {
		r.Files[path].Empties = jsonedit.EmptyContainers{}
	}
	return r.Files[path]
}

// willMake notes that a file is about to be made, with the folders it lacks.
func (r *receipt) willMake(path string) {
	r.record(path).Made = true
	for dir := filepath.Dir(path); dir != filepath.Dir(dir) && !exists(dir); dir = filepath.Dir(dir) {
		r.Folders = append(r.Folders, dir)
	}
	slices.Sort(r.Folders)
	r.Folders = slices.Compact(r.Folders)
}
