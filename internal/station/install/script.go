package install

import (
	"strings"

	"huddle/internal/fault"
)

// scriptMark is in a comment of every script: a file that Huddle writes whole.
const scriptMark = "`huddle init` wrote this file"

// A script is the content of a file that is not merged into.
type script struct {
	text       string // "" if there is to be no file
	executable bool
}

// openScript returns the file at path, and whether Huddle may replace it.
func (d *Draft) openScript(path string) (f *file, ours bool, err error) {
	f, err = d.open(path, func(f *file) error {
		f.script = &script{f.original.text, f.original.executable}
		return nil
	})
	if err != nil {
		return nil, false, err
	}
	return f, f.script.text == "" || strings.Contains(f.script.text, scriptMark), nil
}

// Script returns the text of Huddle's script at path, or "" if there is none.
func (d *Draft) Script(path string) (string, error) {
	f, ours, err := d.openScript(path)
	if !ours {
		return "", err
	}
	return f.script.text, nil
}

// WriteScript makes text the whole of the file at path. The text must have a comment that says
// "`huddle init` wrote this file". A file without one is the user's, and is not replaced.
func (d *Draft) WriteScript(path, text string) error { return d.writeScript(path, text, false) }

func (d *Draft) writeScript(path, text string, executable bool) error {
	f, ours, err := d.openScript(path)
	if err != nil {
		return err
	}
	if !ours {
		return fault.New(fault.Invalid, "%s: Huddle did not write this file, and needs its name: rename it", path)
	}
	f.script = &script{text, executable || f.original.executable}
	return nil
}

// RemoveScript deletes the file at path, if Huddle wrote it.
func (d *Draft) RemoveScript(path string) error {
	f, ours, err := d.openScript(path)
	if ours {
		f.script.text = ""
	}
	return err
}
