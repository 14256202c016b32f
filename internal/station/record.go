package station

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"huddle/internal/atomicfile"
)

// record stores a value as JSON in the state folder, for the next station to take up.
func record[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}
