package checkout

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/fsnotify/fsnotify"

	"huddle/internal/sleep"
)

// Activity is what a [Watcher] has seen in one checkout.
type Activity struct {
	Paths      []string // the files that were written, created or removed
	Folders    []string // the folders that were created
	Overflowed bool     // too many files changed to list
	Rescan     bool     // anything may have changed, and [Watcher.Watch] must be called again
}

// A Watcher receives the operating system's events about changes in checkouts. It watches each
// checkout wholly or not at all. It is safe for concurrent use.
type Watcher struct {
	budget   *Budget
	ready    chan struct{}
	listener sync.WaitGroup

	mu         sync.Mutex
	system     *fsnotify.Watcher   // nil until there is something to watch
	marker     *marker             // set with system
	folders    map[string][]string // by root
	roots      map[string]string   // by folder
	activity   map[string]Activity // by root, for Take
	sinceAsked map[string]Activity // the same for Since; only roots that are wholly watched
}

// NewWatcher returns a Watcher that watches nothing yet.
func NewWatcher(budget *Budget) *Watcher {
	return &Watcher{
		budget:     budget,
		ready:      make(chan struct{}, 1),
		folders:    map[string][]string{},
		roots:      map[string]string{},
		activity:   map[string]Activity{},
		sinceAsked: map[string]Activity{},
	}
}

// Watch watches the folders that are now under root, other than the ignored ones
// and other repositories, and reports whether the budget and the system allowed
// it. What changed before it returns may cause no event.
func (w *Watcher) Watch(root string, ignored []string) bool {
	w.Unwatch(root)
	folders, ok := listFolders(nil, root, root, ignored, func() bool { return w.budget.acquire(1) })
	if !ok || !w.start() {
		w.budget.release(len(folders))
		return false
	}
	w.mu.Lock()
	w.folders[root] = folders
	for _, folder := range folders {
		w.roots[folder] = root
	}
	w.mu.Unlock()
	for _, folder := range folders {
		err := w.system.Add(folder)
		invisible := errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) // to git too
		if err != nil && !invisible {
			w.Unwatch(root)
			return false
		}
	}
	w.mu.Lock()
	w.sinceAsked[root] = Activity{Rescan: true}
	w.mu.Unlock()
	// A folder that was made before its parent was watched has caused no event.
	if now, _ := listFolders(nil, root, root, ignored, func() bool { return true }); !slices.Equal(now, folders) {
		w.note(root, func(a *Activity) { a.Rescan = true })
	}
	return true
}

// listFolders appends dir and the folders under it for as long as allow agrees.
func listFolders(folders []string, root, dir string, ignored []string, allow func() bool) ([]string, bool) {
	entries, _ := os.ReadDir(dir) // what cannot be listed is not seen by git either
	if dir != root && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" }) {
		return folders, true
	}
	if !allow() {
		return folders, false
	}
	folders = append(folders, dir)
	for _, entry := range entries {
		if !entry.IsDir() || entry.Name() == ".git" {
			continue
		}
		sub := filepath.Join(dir, entry.Name())
		if slices.Contains(ignored, relative(root, sub)) {
			continue
		}
		var ok bool
		if folders, ok = listFolders(folders, root, sub, ignored, allow); !ok {
			return folders, false
		}
	}
	return folders, true
}

func relative(root, path string) string { return filepath.ToSlash(path[len(root)+1:]) }

// Unwatch stops watching the checkout at root.
func (w *Watcher) Unwatch(root string) {
	w.mu.Lock()
	folders := w.folders[root]
	delete(w.folders, root)
	delete(w.sinceAsked, root)
	for _, folder := range folders {
		delete(w.roots, folder)
	}
	w.mu.Unlock()
	for _, folder := range folders {
		_ = w.system.Remove(folder) // fails if the watch went with its folder
	}
	w.budget.release(len(folders))
}

// Ready receives a value when there is something to [Watcher.Take].
func (w *Watcher) Ready() <-chan struct{} { return w.ready }

// Take returns the activity since it was last called, by root.
func (w *Watcher) Take() map[string]Activity {
	w.mu.Lock()
	defer w.mu.Unlock()
	taken := w.activity
	w.activity = map[string]Activity{}
	return taken
}

// Since returns one checkout's activity since the last call for that checkout, independently of
// [Watcher.Take]. If the checkout has not been watched all that time, the result says that anything
// may have changed.
func (w *Watcher) Since(root string) Activity {
	w.mu.Lock()
	_, covered := w.sinceAsked[root]
	w.mu.Unlock()
	if !covered || !w.marker.flush() {
		return Activity{Rescan: true}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	a, covered := w.sinceAsked[root]
	if !covered {
		return Activity{Rescan: true}
	}
	w.sinceAsked[root] = Activity{}
	return a
}

// Close stops watching and returns the folders to the budget. No call but
// [Watcher.Since] may be under way, or follow.
func (w *Watcher) Close() {
	if w.system == nil {
		return
	}
	w.system.Close()
	w.listener.Wait()
	w.marker.file.Close()
	for _, folders := range w.folders {
		w.budget.release(len(folders))
	}
}

func (w *Watcher) start() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.system == nil {
		system, err := fsnotify.NewWatcher()
		if err != nil {
			return false
		}
		if w.marker, err = newMarker(system); err != nil {
			system.Close()
			return false
		}
		w.system = system
		w.listener.Go(w.listen)
	}
	return true
}

func (w *Watcher) listen() {
	for {
		select {
		case event, open := <-w.system.Events:
			if !open {
				return
			}
			w.marker.handle(event)
			w.handle(event)
		case _, open := <-w.system.Errors:
			if !open {
				return
			}
			w.markEventsLost()
		}
	}
}

// handle adds an event to the activity of the checkout that it is in.
func (w *Watcher) handle(event fsnotify.Event) {
	w.mu.Lock()
	root, known := w.roots[filepath.Dir(event.Name)]
	_, watched := w.roots[event.Name]
	w.mu.Unlock()
	if !known || filepath.Base(event.Name) == ".git" {
		return
	}
	rel := relative(root, event.Name)
	created := false
	if event.Has(fsnotify.Create) {
		info, err := os.Lstat(event.Name)
		created = err == nil && info.IsDir()
	}
	w.note(root, func(a *Activity) {
		switch {
		case a.Rescan:
		case watched && event.Has(fsnotify.Remove|fsnotify.Rename), isRuleFile(rel), len(a.Folders) > maxPaths:
			*a = Activity{Rescan: true}
		case created:
			a.Folders = append(a.Folders, rel)
		case a.Overflowed || len(a.Paths) > maxPaths:
			a.Paths = nil
			a.Overflowed = true
		case !slices.Contains(a.Paths, rel):
			a.Paths = append(a.Paths, rel)
		}
	})
}

// markEventsLost records that events were lost, as they are when the kernel's queue fills.
func (w *Watcher) markEventsLost() {
	w.mu.Lock()
	roots := slices.Collect(maps.Keys(w.folders))
	w.mu.Unlock()
	for _, root := range roots {
		w.note(root, func(a *Activity) { a.Rescan = true })
	}
}

// note applies a change to a checkout's activity, for both [Watcher.Take] and [Watcher.Since].
func (w *Watcher) note(root string, change func(*Activity)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	a := w.activity[root]
	change(&a)
	w.activity[root] = a
	if a, covered := w.sinceAsked[root]; covered {
		change(&a)
		w.sinceAsked[root] = a
	}
	sleep.Wake(w.ready)
}
