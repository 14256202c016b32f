// Package snapshot saves the uncommitted work of checkouts in the state folder, notices when some of it
// is lost, and puts it back. It needs no hub.
//
// A snapshot is a tree of git objects in a private store, and a line in that store's log. It holds only
// the files that differ from the checkout's HEAD, byte for byte, and borrows no object from the
// repository. Objects are written before the line that lists them, and deleted after it, so a process
// may be killed at any moment.
package snapshot

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"huddle/internal/atomicfile"
	"huddle/internal/config"
	"huddle/internal/conflict"
)

const (
	storesDir  = "snapshots"
	logFile    = "log.jsonl"
	lockSuffix = ".lock"

	lockRetryInterval = 10 * time.Millisecond
	// sampleSize is how many paths a line of the log names.
	sampleSize = 5
)

// A Kind says why a snapshot was taken, and so what it holds.
type Kind string

// The kinds of snapshot. The first two hold all of a checkout's uncommitted work.
const (
	Change Kind = "change" // files changed
	Edit   Kind = "edit"   // an agent edited a file, or a command was about to run
	Loss   Kind = "loss"   // work vanished; it holds only those files, as they were before
	Undo   Kind = "undo"   // files were put back; it holds only those files, as they were before
)

// A Snapshot describes some saved work. Its JSON names are stored.
type Snapshot struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	Kind Kind      `json:"kind"`
	Team string    `json:"team"`

	Checkout   string          `json:"checkout"`    // its root at the time
	CheckoutID string          `json:"checkout_id"` // as [repo.Checkout.ID] gives it
	Branch     string          `json:"branch,omitempty"`
	Head       conflict.Commit `json:"head,omitempty"`

	Tree    conflict.ID `json:"tree"`
	Files   int         `json:"files"`
	Changed []string    `json:"changed,omitempty"` // the first few paths that are new in it
	Skipped []Skip      `json:"skipped,omitempty"`

	// Minor marks a loss that is probably routine, as of a temporary file or into the stash.
	Minor bool `json:"minor,omitempty"`
	// Overwritten lists the files of a loss that were given other content, rather than reset or deleted.
	Overwritten []string `json:"overwritten,omitempty"`
}

// A Skip is a file or folder that was left out, with the reason in words.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Whole reports whether the snapshot holds all of its checkout's work.
func (s Snapshot) Whole() bool { return s.Kind == Change || s.Kind == Edit }

// A Store holds the snapshots of one repository. It is safe for concurrent use, also by several processes.
type Store struct {
	dir     string
	written atomic.Int64 // bytes since the last pruning
}

// Open returns the store of the repository that a key stands for. Nothing is created until there is
// something to save.
func Open(home config.Home, key string) *Store { return &Store{dir: home.Entry(storesDir, key)} }

// All returns every store in the state folder, including those of repositories that are gone.
func All(home config.Home) []*Store {
	entries, _ := os.ReadDir(home.Path(storesDir)) // there need be none
	var stores []*Store
	for _, e := range entries {
		if e.IsDir() {
			stores = append(stores, &Store{dir: filepath.Join(home.Path(storesDir), e.Name())})
		}
	}
	return stores
}

// Dir returns the store's folder. It is deleted with the last snapshot.
func (s *Store) Dir() string { return s.dir }

// lockShared keeps objects from being deleted until unlock is called.
func (s *Store) lockShared(ctx context.Context) (unlock func(), err error) {
	return s.lock(ctx, (*flock.Flock).TryRLockContext)
}

// lockExclusive keeps everyone else out of the store until unlock is called.
func (s *Store) lockExclusive(ctx context.Context) (unlock func(), err error) {
	return s.lock(ctx, (*flock.Flock).TryLockContext)
}

func (s *Store) lock(
	ctx context.Context, try func(*flock.Flock, context.Context, time.Duration) (bool, error),
) (unlock func(), err error) {
	// Not MkdirAll, which would bring back a state folder that has been deleted.
	if err := os.Mkdir(filepath.Dir(s.dir), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	lock := flock.New(s.dir + lockSuffix)
	if _, err := try(lock, ctx, lockRetryInterval); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil // the lock ends with its descriptor in any case
}

// List returns the snapshots, oldest first. It passes over a line that a crash has cut short.
func (s *Store) List() ([]Snapshot, error) {
	data, err := os.ReadFile(filepath.Join(s.dir, logFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var all []Snapshot
	for line := range bytes.Lines(data) {
		var snap Snapshot
		if json.Unmarshal(line, &snap) == nil && validID(snap.Tree) {
			all = append(all, snap)
		}
	}
	return all, err
}

// add writes a tree's objects, and then lists the snapshot, which it completes. The caller holds a lock.
func (s *Store) add(snap Snapshot, t *tree) (Snapshot, error) {
	const idBytes = 4
	var err error
	if snap.Tree, err = t.write(s); err != nil {
		return Snapshot{}, err
	}
	id := make([]byte, idBytes)
	_, _ = rand.Read(id) // it never fails
	snap.ID = hex.EncodeToString(id)
	snap.Time = time.Now()
	snap.Files = len(t.entries)
	line, err := logLine(snap)
	if err != nil {
		return Snapshot{}, err
	}
	log, err := os.OpenFile(filepath.Join(s.dir, logFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return Snapshot{}, err
	}
	_, err = log.Write(line)
	return snap, errors.Join(err, log.Close())
}

// logLine encodes a snapshot. The newline comes first, to end any line that was cut short.
func logLine(snap Snapshot) ([]byte, error) {
	data, err := json.Marshal(snap)
	return append([]byte("\n"), data...), err
}

// replaceLog lists only the given snapshots from now on. The caller holds the exclusive lock.
func (s *Store) replaceLog(snapshots []Snapshot) error {
	var data []byte
	for _, snap := range snapshots {
		line, err := logLine(snap)
		if err != nil {
			return err
		}
		data = append(data, line...)
	}
	return atomicfile.Write(filepath.Join(s.dir, logFile), data, 0o600)
}

// within reports whether path is dir or lies under it.
func within(path, dir string) bool {
	return dir == "." || path == dir || strings.HasPrefix(path, dir+"/")
}
