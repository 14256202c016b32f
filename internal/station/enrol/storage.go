package enrol

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"huddle/internal/atomicfile"
)

func (l List) has(dir, key string) bool {
	_, err := os.Lstat(l.Home.Entry(dir, key))
	return err == nil
}

func (l List) put(dir, key string, data []byte) error {
	return l.write(dir, l.Home.Entry(dir, key), data)
}

func (l List) write(dir, file string, data []byte) error {
	if err := errors.Join(l.Home.Create(), os.MkdirAll(l.Home.Path(dir), 0o700)); err != nil {
		return err
	}
	return atomicfile.Write(file, append(data, '\n'), 0o600)
}

func (l List) drop(dir, key string) error { return remove(l.Home.Entry(dir, key)) }

func remove(file string) error {
	if err := os.Remove(file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func readEntry[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// entries decodes every file in one of the list's folders. With an error, it still returns those that
// it could read.
func entries[T any](l List, dir string) (found []T, err error) {
	files, err := os.ReadDir(l.Home.Path(dir))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		if file.Name()[0] == '.' { // a write in progress
			continue
		}
		var entry T
		if readErr := readEntry(filepath.Join(l.Home.Path(dir), file.Name()), &entry); readErr == nil {
			found = append(found, entry)
		} else if !errors.Is(readErr, os.ErrNotExist) {
			err = errors.Join(err, readErr)
		}
	}
	return found, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
