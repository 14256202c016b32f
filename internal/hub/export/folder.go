package export

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"huddle/internal/fault"
)

// A folder is an export's files. Each begins with a mark that names its team, and
// a file without that mark is never changed. No link leads a write out of the
// folder, which is made only when there is something to put in it.
type folder struct {
	path, team string

	root    *os.Root
	written map[string]bool
}

func (f *folder) mark() string {
	return fmt.Sprintf("<!-- Exported by Huddle from the team %s. -->", f.team)
}

func (f *folder) open() (err error) {
	if f.root != nil {
		return nil
	}
	if err := os.MkdirAll(f.path, 0o700); err != nil {
		return err
	}
	f.written = make(map[string]bool)
	f.root, err = os.OpenRoot(f.path)
	return err
}

func (f *folder) close() error {
	if f.root == nil {
		return nil
	}
	return f.root.Close()
}

// read returns a file with the line endings that it was written with, whatever
// git or an editor has made of them, or nothing if there is no such file.
func (f *folder) read(name string) ([]byte, error) {
	if err := f.open(); err != nil {
		return nil, err
	}
	data, err := f.root.ReadFile(name)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	data = bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	// A crash may have cut the mark itself short.
	if mark := []byte(f.mark()); err == nil && !bytes.HasPrefix(data, mark) && !bytes.HasPrefix(mark, data) {
		err = fault.New(fault.Invalid,
			"%s is not from an export of the team %s, so it was left alone: export to another folder",
			filepath.Join(f.path, name), f.team)
	}
	return data, err
}

// write gives a file its mark and a text, unless it has them already.
func (f *folder) write(name, text string) error {
	text = f.mark() + "\n" + text
	if old, err := f.read(name); err != nil || string(old) == text {
		return err
	}
	return f.put(name, os.O_TRUNC, text)
}

// put adds to a file that has been read, or replaces it, as the flag says.
func (f *folder) put(name string, flag int, text string) error {
	if err := f.open(); err != nil {
		return err
	}
	if err := f.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := f.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	if err != nil {
		return err
	}
	f.written[name] = true
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func (f *folder) remove(name string) error {
	if old, err := f.read(name); err != nil || old == nil {
		return err
	}
	f.written[name] = true
	return f.root.Remove(name)
}
