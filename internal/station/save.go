package station

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"huddle/internal/atomicfile"
)

// saveJSON writes a value as JSON in the state folder, so that it survives a restart.
func saveJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}
