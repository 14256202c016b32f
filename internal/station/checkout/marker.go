package checkout

import (
	"errors"
	"os"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"huddle/internal/sleep"
)

// A marker tells when a watcher has heard all that has happened so far. Events
// come in order, so it makes one of its own and waits for that. Its file is
// unlinked at once: inotify follows the inode, and a crash leaves nothing behind.
type marker struct {
	file  *os.File
	heard chan struct{}
	mu    sync.Mutex // the system would merge two markers in a row
}

func newMarker(system *fsnotify.Watcher) (*marker, error) {
	f, err := os.CreateTemp("", "huddle-marker-")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(system.Add(f.Name()), os.Remove(f.Name())); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &marker{file: f, heard: make(chan struct{}, 1)}, nil
}

// hear notes an event if it is the marker's.
func (m *marker) hear(event fsnotify.Event) {
	if event.Name == m.file.Name() && event.Has(fsnotify.Write) {
		sleep.Wake(m.heard)
	}
}

// pass reports whether the events so far were all heard in good time.
func (m *marker) pass() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	select {
	case <-m.heard: // of a pass that gave up
	default:
	}
	if _, err := m.file.WriteAt([]byte{0}, 0); err != nil {
		return false
	}
	select {
	case <-m.heard:
		return true
	case <-time.After(100 * time.Millisecond):
		return false
	}
}
