package station

import (
	"os"
	"path/filepath"
	"slices"

	"huddle/internal/station/checkout"
	"huddle/internal/team"
	"huddle/internal/team/target"
)

// slowFile is the size above which merging a file may outlast a hook's usual deadline.
const slowFile = 4 << 20

// editsSlowFile reports whether the event is before or after an edit to such a file.
func (req *HookRequest) editsSlowFile() bool {
	return slices.ContainsFunc(req.Files, func(f File) bool {
		if f.Edit == nil {
			return false
		}
		info, err := os.Lstat(f.abs())
		return err == nil && info.Size() > slowFile
	})
}

func (f File) abs() string { return filepath.Join(f.Root, filepath.FromSlash(f.Path)) }

func (f File) is(g File) bool { return f.Path == g.Path && f.Root == g.Root }

func (f File) touch() team.Touch {
	action := "edit"
	switch {
	case f.Edit == nil:
		action = "read"
	case f.Edit.Delete:
		action = "delete"
	}
	return team.Touch{Action: action, Target: target.Target(f.Path), Checkout: f.Root}
}

// predict returns what an edit will leave in its file, and whether that can be told.
func (f File) predict() (content []byte, known bool) {
	old, ok := readFile(f.abs(), checkout.MaxContent)
	if !ok {
		return nil, false
	}
	return f.Edit.Apply(old)
}

// readFile returns the content of a regular file, or nil if there is no file. It
// reports false for anything else, and for a file that is too large.
func readFile(path string, limit int64) ([]byte, bool) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, os.IsNotExist(err)
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, false
	}
	data, err := os.ReadFile(path)
	return data, err == nil
}
