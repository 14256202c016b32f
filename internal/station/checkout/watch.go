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
	Paths    []string // the files that were written, created or removed
	Folders  []string // the folders that were created
	Flooded  bool     // too many files changed to list
	Reshaped bool     // anything may have changed, and [Watcher.Cover] is due again
}

// A Watcher hears from the operating system of changes in checkouts. It covers
// each checkout wholly or not at all. It is safe for concurrent use.
type Watcher struct {
	budget *Budget
	ready  chan struct{}
	pump   sync.WaitGroup

	mu       sync.Mutex
	system   *fsnotify.Watcher   // nil until there is something to watch
	marker   *marker             // set with system
	folders  map[string][]string // by root
	roots    map[string]string   // by folder
	activity map[string]Activity // by root, for Take
	unasked  map[string]Activity // the same for Since; only roots that are wholly covered
}

// NewWatcher returns a Watcher that covers nothing yet.
func NewWatcher(budget *Budget) *Watcher {
	return &Watcher{
		budget:   budget,
		ready:    make(chan struct{}, 1),
		folders:  map[string][]string{},
		roots:    map[string]string{},
		activity: map[string]Activity{},
		unasked:  map[string]Activity{},
	}
}

// Cover watches the folders that are now under root, other than the ignored ones
// and other repositories, and reports whether the budget and the system allowed
// it. What changed before it returns may go unheard.
func (w *Watcher) Cover(root string, ignored []string) bool {
	w.Uncover(root)
	folders, ok := listFolders(nil, root, root, ignored, func() bool { return w.budget.take(1) })
	if !ok || !w.start() {
		w.budget.give(len(folders))
		return false
	}
	w.mu.Lock()
	w.folders[root] = folders
	for _, folder := range folders {
		w.roots[folder] = root
	}
	w.mu.Unlock()
	for _, folder := range folders {
		if err := w.system.Add(folder); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			w.Uncover(root)
			return false
		}
	}
	w.mu.Lock()
	w.unasked[root] = Activity{Reshaped: true}
	w.mu.Unlock()
	// A folder made before its parent was watched has gone unheard.
	if now, _ := listFolders(nil, root, root, ignored, func() bool { return true }); !slices.Equal(now, folders) {
		w.note(root, func(a *Activity) { a.Reshaped = true })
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

// Uncover stops watching the checkout at root.
func (w *Watcher) Uncover(root string) {
	w.mu.Lock()
	folders := w.folders[root]
	delete(w.folders, root)
	delete(w.unasked, root)
	for _, folder := range folders {
		delete(w.roots, folder)
	}
	w.mu.Unlock()
	for _, folder := range folders {
		_ = w.system.Remove(folder) // fails if the watch went with its folder
	}
	w.budget.give(len(folders))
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

// Since returns one checkout's activity since it was last called for that one,
// whatever [Watcher.Take] has taken. If the checkout has not been covered all that
// time, anything may have changed.
func (w *Watcher) Since(root string) Activity {
	w.mu.Lock()
	_, covered := w.unasked[root]
	w.mu.Unlock()
	if !covered || !w.marker.pass() {
		return Activity{Reshaped: true}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	a, covered := w.unasked[root]
	if !covered {
		return Activity{Reshaped: true}
	}
	w.unasked[root] = Activity{}
	return a
}

// Close stops watching and returns the folders to the budget. No call but
// [Watcher.Since] may be under way, or follow.
func (w *Watcher) Close() {
	if w.system == nil {
		return
	}
	w.system.Close()
	w.pump.Wait()
	w.marker.file.Close()
	for _, folders := range w.folders {
		w.budget.give(len(folders))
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
		w.pump.Go(w.listen)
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
			w.marker.hear(event)
			w.hear(event)
		case _, open := <-w.system.Errors:
			if !open {
				return
			}
			w.lose()
		}
	}
}

func (w *Watcher) hear(event fsnotify.Event) {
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
		case a.Reshaped:
		case watched && event.Has(fsnotify.Remove|fsnotify.Rename), isRuleFile(rel), len(a.Folders) > maxPaths:
			*a = Activity{Reshaped: true}
		case created:
			a.Folders = append(a.Folders, rel)
		case a.Flooded || len(a.Paths) > maxPaths:
			a.Paths, a.Flooded = nil, true
		case !slices.Contains(a.Paths, rel):
			a.Paths = append(a.Paths, rel)
		}
	})
}

// lose records that events were lost, as they are when the kernel's queue fills.
func (w *Watcher) lose() {
	w.mu.Lock()
	roots := slices.Collect(maps.Keys(w.folders))
	w.mu.Unlock()
	for _, root := range roots {
		w.note(root, func(a *Activity) { a.Reshaped = true })
	}
}

func (w *Watcher) note(root string, change func(*Activity)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	a := w.activity[root]
	change(&a)
	w.activity[root] = a
	if a, covered := w.unasked[root]; covered {
		change(&a)
		w.unasked[root] = a
	}
	sleep.Wake(w.ready)
}
