package checkout

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/repo"
)

const (
	// maxPaths is the most paths for which asking git about each beats asking
	// about everything.
	maxPaths = 64
	// maxKept is how many bytes of a checkout's files stay in memory. The rest
	// are read again when they are needed.
	maxKept = 1 << 20
)

// A State is a checkout at one moment. It never changes.
type State struct {
	Head      conflict.Commit  // empty before the first commit
	Branch    string           // empty if HEAD is detached
	Unsettled bool             // in the middle of a merge or the like; no file was read
	Dirty     map[string]*File // by path, the files that may differ from Head's
	Ignored   []string         // the folders that git ignores

	// Staged holds the paths that have been added to the index (true) or removed from it
	// (false) since Head. Git tracks any other file just if Head has it.
	Staged map[string]bool

	// Index holds the files that the index has in another version than Head.
	Index map[string]conflict.Version

	// Partial is set if the state differs from the reader's last one only in Dirty, and
	// there only at the paths in Reread.
	Partial bool
	Reread  []string
}

func (s State) hasDirtyFile(rel string) bool { return s.Dirty[rel] != nil && s.Dirty[rel].IsFile() }

// A Pace says how many cores a [Reader] may use.
type Pace uint8

// The paces.
const (
	AllCores Pace = iota // on every core
	OneCore              // on one core, so that the time taken is the processor time used
)

// A Reader reads the state of one checkout. It is not safe for concurrent use.
type Reader struct {
	checkout repo.Checkout
	history  conflict.History
	rules    rules

	state        State
	keptBytes    int                 // of the contents that state has in memory
	stats        FileStats           // the files of git's that state depends on; nil if state is invalid
	readAt       time.Time           // when the last whole read began
	checked      map[string]FileStat // the paths that git has been asked about since
	checkedBytes int                 // about what checked takes
	throttle     throttle
	hidden       hiddenFiles
}

// NewReader returns a Reader of c, whose commits are in history.
func NewReader(c repo.Checkout, history conflict.History) *Reader {
	return &Reader{checkout: c, history: history, rules: rules{checkout: c}, throttle: throttle{}}
}

// Read returns the state of the whole checkout.
func (r *Reader) Read(ctx context.Context, pace Pace) (State, error) {
	c := r.checkout
	stats := FileStats{}
	r.stats = nil
	r.readAt = time.Now()
	r.checked = map[string]FileStat{}
	r.checkedBytes = 0
	// Git replaces HEAD, the index and its other files by renaming, which changes
	// their folder; but twice within a tick of the clock would look like once.
	stats.Check(c.GitDir, filepath.Join(c.GitDir, "index"))
	if branch := c.Branch(); branch != "" {
		stats.Check(filepath.Join(c.CommonDir, "refs", "heads", branch))
	}
	stats.Check(filepath.Join(c.CommonDir, "reftable"), filepath.Join(c.GitDir, "reftable"))
	stats.Check(filepath.Join(c.Root, ".git"))
	if Lost(c) { // git would fail, or would read a checkout in a folder above
		return State{}, ErrLost
	}
	// Check for an operation before and after, because one may end while git status runs.
	// If git status found no index, it reports every file as deleted.
	before := operationIn(c)
	s, err := r.readStatus(ctx, nil, pace)
	if err != nil {
		return State{}, err
	}
	if err := r.hidden.load(ctx, c, r.rules.config); err != nil {
		return State{}, err
	}
	maps.Copy(s.present, r.hidden.paths)
	state := State{Head: s.head, Branch: s.branch, Dirty: make(map[string]*File, len(s.present)), Ignored: s.ignored}
	state.Staged = s.staged
	state.Index = s.index
	r.keptBytes = 0
	if after := operationIn(c); before.inProgress(s.head) || after.inProgress(s.head) || s.unmerged {
		state.Branch = cmp.Or(after.branch, before.branch, s.branch)
		state.Unsettled = true
	} else if err := r.readFiles(ctx, state, s.present); err != nil {
		return State{}, err
	}
	r.throttle.keepOnly(state.Dirty)
	r.state, r.stats = state, stats
	return state, nil
}

// ReadPaths returns the state of the checkout, given that its files have changed
// at most at the paths. It reads the whole checkout if git has been at work in
// it, or if the paths bear on how other files are read.
func (r *Reader) ReadPaths(ctx context.Context, pace Pace, paths []string) (State, error) {
	tooMany := len(paths) > maxPaths || r.checkedBytes > maxAnswerBytes
	if tooMany || r.Moved() || slices.ContainsFunc(paths, isRuleFile) {
		return r.Read(ctx, pace)
	}
	state := r.state
	state.Partial = true
	state.Reread = nil
	paths = slices.DeleteFunc(slices.Clone(paths), r.throttled)
	if state.Unsettled || len(paths) == 0 {
		return state, nil
	}
	state.Dirty = maps.Clone(state.Dirty)
	present := map[string]bool{}
	var unknown []string
	for _, rel := range paths {
		// Git has nothing to add about a further edit to a file that it has listed.
		if now, old := r.stat(rel), state.Dirty[rel]; now.isRegular() && old != nil && old.IsRegular() {
			present[rel] = true
		} else {
			unknown = append(unknown, rel)
			r.checked[rel] = now
		}
	}
	r.checkedBytes += answersBytes(unknown)
	if len(unknown) > 0 {
		s, err := r.readStatus(ctx, unknown, OneCore)
		if err != nil || s.head != state.Head || s.unmerged {
			return r.Read(ctx, pace)
		}
		maps.Copy(present, s.present)
		maps.Copy(present, r.hidden.within(unknown))
		state.Reread = dropWithin(state.Dirty, unknown)
		for _, rel := range state.Reread {
			r.keptBytes -= len(r.state.Dirty[rel].content)
		}
	}
	if err := r.readFiles(ctx, state, present); err != nil {
		r.stats = nil
		return State{}, err
	}
	state.Reread = slices.AppendSeq(state.Reread, maps.Keys(present))
	slices.Sort(state.Reread)
	state.Reread = slices.Compact(state.Reread)
	r.throttle.keepOnly(state.Dirty)
	r.state = state
	return state, nil
}

// dropWithin removes the files that are at or under any of the paths, and returns their paths.
func dropWithin(files map[string]*File, paths []string) (dropped []string) {
	for rel := range files {
		if slices.ContainsFunc(paths, func(dir string) bool { return within(rel, dir) }) {
			delete(files, rel)
			dropped = append(dropped, rel)
		}
	}
	return dropped
}

// readFiles adds the paths to state.Dirty.
func (r *Reader) readFiles(ctx context.Context, state State, present map[string]bool) error {
	if len(present) == 0 {
		return nil
	}
	if err := r.rules.load(ctx, slices.Collect(maps.Keys(present))); err != nil {
		return err
	}
	for rel := range present {
		if replaced := state.Dirty[rel]; replaced != nil {
			r.keptBytes -= len(replaced.content)
		}
	}
	for rel, there := range present {
		if !there {
			state.Dirty[rel] = r.absent(rel)
			continue
		}
		f, err := r.readFile(ctx, state.Head, rel)
		if err == nil && r.hidden.paths[rel] {
			f, err = r.withholdEdits(ctx, state.Head, rel, f)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if r.keptBytes+len(f.content) > maxKept {
			f = f.withoutContent()
		}
		r.keptBytes += len(f.content)
		state.Dirty[rel] = f
	}
	return nil
}

// Attributes returns git's attributes for each of the paths.
func (r *Reader) Attributes(ctx context.Context, paths []string) (map[string]conflict.Attributes, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	if err := r.rules.load(ctx, paths); err != nil {
		return nil, err
	}
	attributes := map[string]conflict.Attributes{}
	for _, rel := range paths {
		attributes[rel] = r.rules.answers[rel].Attributes
	}
	return attributes, nil
}

// Preview returns the File that rel would be if content were written to it in a checkout that is in
// the given state. The File shares content's memory.
func (r *Reader) Preview(ctx context.Context, state State, rel string, content []byte) (*File, error) {
	if err := r.rules.load(ctx, []string{rel}); err != nil {
		return nil, err
	}
	committed, err := r.history.Version(ctx, state.Head, rel)
	if err != nil {
		return nil, err
	}
	mode := committed.Mode
	if dirty := state.Dirty[rel]; dirty != nil {
		mode = cmp.Or(dirty.Mode, mode)
	}
	f := &File{Changed: time.Now(), fileRules: r.rules.answers[rel]}
	f.Mode = conflict.Regular
	if mode == conflict.Executable {
		f.Mode = conflict.Executable
	}
	if content == nil {
		content = []byte{}
	}
	if f.fileRules.filter == lfsFilter {
		return f, r.storePointer(f, bytes.NewReader(content))
	}
	return f, r.storeContent(ctx, f, rel, committed, content)
}

// Moved reports whether git may have changed the checkout's HEAD or index since
// it was last read. It costs a few calls to stat.
func (r *Reader) Moved() bool { return r.stats == nil || !r.stats.Unchanged() }

// Busy reports whether git seems to be rewriting the checkout right now, so that
// a read would show half of one state and half of another.
func (r *Reader) Busy() bool {
	const abandoned = 5 * time.Second
	info, err := os.Lstat(filepath.Join(r.checkout.GitDir, "index.lock"))
	return err == nil && time.Since(info.ModTime()).Abs() < abandoned
}

// Edited returns those of the paths that may have changed since they were read,
// at the cost of a call to stat for each. It does not notice that a clean file
// has been deleted, or replaced by an older one.
func (r *Reader) Edited(paths []string) []string {
	var edited []string
	for _, rel := range paths {
		before, known := r.checked[rel]
		if f, dirty := r.state.Dirty[rel]; dirty {
			before = f.stat
			known = true
		}
		now := r.stat(rel)
		if known && !before.Matches(now) || !known && now.writtenSince(r.readAt) {
			edited = append(edited, rel)
		}
	}
	return edited
}

// Dirty returns the paths of the last [State]'s dirty files.
func (r *Reader) Dirty() []string { return slices.Collect(maps.Keys(r.state.Dirty)) }

func (r *Reader) stat(rel string) FileStat { return newFileStat(os.Lstat(r.checkout.Root + "/" + rel)) }

func isRuleFile(rel string) bool {
	name := path.Base(rel)
	return name == ".gitignore" || name == ".gitattributes"
}

// within reports whether rel is dir or lies under it.
func within(rel, dir string) bool {
	rest, ok := strings.CutPrefix(rel, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}
