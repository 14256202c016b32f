package store

import (
	"path/filepath"
	"testing"
)

// The test is within the package because these settings belong to the writer's connection.
func TestCommitsAreFlushedToTheDrive(t *testing.T) {
	t.Parallel()
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "huddle.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	const on, full = 1, 2
	for pragma, want := range map[string]int{"fullfsync": on, "synchronous": full} {
		var got int
		if err := s.writer.QueryRowContext(t.Context(), "PRAGMA "+pragma).Scan(&got); err != nil || got != want {
			t.Errorf("%s = %d, %v; want %d", pragma, got, err, want)
		}
	}
}
