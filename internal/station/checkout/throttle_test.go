package checkout

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"huddle/internal/repo"
)

func TestThrottle(t *testing.T) {
	root := t.TempDir()
	resize := func(size int) {
		if err := os.WriteFile(filepath.Join(root, "log"), make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	resize(rereadRate)
	synctest.Test(t, func(t *testing.T) {
		r, reads := NewReader(repo.Checkout{Root: root}, nil), 0
		for range 100 {
			if !r.throttled("log") {
				r.throttle.noteRead("log", rereadRate)
				reads++
			}
			time.Sleep(time.Second / 10)
		}
		if reads != 10 {
			t.Errorf("a file that may be read once a second was read %d times in ten", reads)
		}
		if got := r.Overdue(); !slices.Equal(got, []string{"log"}) {
			t.Errorf("overdue: %q; want the log, whose last change was left out", got)
		}

		r.throttle.noteRead("log", rereadRate)
		if r.Unthrottle([]string{"log"}); r.throttled("log") {
			t.Error("a file that a hook has named is left out")
		}
		r.throttle.noteRead("log", rereadRate)
		if resize(1); r.throttled("log") {
			t.Error("a file that has become small is left out")
		}
	})
}
