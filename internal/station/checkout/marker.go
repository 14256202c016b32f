package checkout

import (
	"errors"
	"os"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"huddle/internal/sleep"
)

// markerTimeout is how long a [marker] waits for its own event.
const markerTimeout = 100 * time.Millisecond

// A marker tells when a watcher has received every event so far. Events arrive in order, so it causes
// one of its own and waits for that. Its file is unlinked at once: inotify follows the inode, and a
// crash leaves nothing behind.
type marker struct {
	file     *os.File
	received chan struct{}
	mu       sync.Mutex // the system would merge two markers in a row
}

func newMarker(system *fsnotify.Watcher) (*marker, error) {
	f, err := os.CreateTemp("", "huddle-marker-")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(system.Add(f.Name()), os.Remove(f.Name())); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &marker{file: f, received: make(chan struct{}, 1)}, nil
}

// handle wakes [marker.flush] if the event is the marker's own.
func (m *marker) handle(event fsnotify.Event) {
	if event.Name == m.file.Name() && event.Has(fsnotify.Write) {
		sleep.Wake(m.received)
	}
}

// flush waits until every earlier event has been received, and reports false if that takes too long.
func (m *marker) flush() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	select {
	case <-m.received: // left over from a call that timed out
	default:
	}
	if _, err := m.file.WriteAt([]byte{0}, 0); err != nil {
		return false
	}
	select {
	case <-m.received:
		return true
	case <-time.After(markerTimeout):
		return false
	}
}
