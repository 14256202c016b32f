package fileset

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"huddle/internal/cache"
	"huddle/internal/playbook/gitcmd"
	"huddle/internal/playbook/rules"
)

// A Cache remembers what has been read of git's objects, which never change. It is safe for concurrent use.
type Cache struct {
	lists *cache.Cache[string, []gitcmd.Entry] // by tree
	sums  *cache.Cache[string, string]         // by blob
}

// NewCache returns an empty cache.
func NewCache() *Cache {
	const maxBytes, entryBytes = 32 << 20, 200
	return &Cache{
		lists: cache.New(maxBytes, func(_ string, list []gitcmd.Entry) int { return len(list) * entryBytes }),
		sums:  cache.New(maxBytes, func(id, sum string) int { return len(id) + len(sum) }),
	}
}

// A Tree is the [Set] of a folder in a commit or a git tree.
type Tree struct {
	Git    gitcmd.Git
	ID     string // if it is empty, there are no files
	Folder string // from the top of the tree; "." is the top
	Cache  *Cache
}

// entries returns the wanted files in order, with paths from the folder.
func (t Tree) entries(ctx context.Context, want Filter) (wanted []gitcmd.Entry, err error) {
	all, ok := t.Cache.lists.Get(t.ID)
	if !ok && t.ID != "" {
		if all, err = t.Git.List(ctx, t.ID, t.Folder); err != nil {
			return nil, err
		}
		t.Cache.lists.Add(t.ID, all)
	}
	for _, e := range all {
		if e.Path = t.name(e.Path); want(e.Path) {
			wanted = append(wanted, e)
		}
	}
	return wanted, nil
}

func (t Tree) name(path string) string { return strings.TrimPrefix(path, t.Folder+"/") }

// Names implements [Set].
func (t Tree) Names(ctx context.Context, want Filter) ([]string, error) {
	entries, err := t.entries(ctx, want)
	return gitcmd.Paths(entries), err
}

// Describe implements [Set]. A file's time is that of the last commit that changed it, or an upper bound if that
// is long ago.
func (t Tree) Describe(ctx context.Context, want Filter) ([]File, string, error) {
	entries, err := t.entries(ctx, want)
	if err != nil || len(entries) == 0 {
		return nil, "", err
	}
	times, oldest, err := t.recentChanges(ctx)
	files := make([]File, len(entries))
	for i, e := range entries {
		files[i] = File{Path: e.Path, Size: e.Size, Modified: cmp.Or(times[e.Path], oldest)}
	}
	return files, gitcmd.IndexInfo(entries), err
}

// recentChanges returns when the latest commits changed each of their files, and the time of the oldest of them.
func (t Tree) recentChanges(ctx context.Context) (times map[string]time.Time, oldest time.Time, _ error) {
	lines, err := t.Git.Lines(ctx, "log", "-z", "-n", "1000", "--format=/%ct", "--name-only", "--no-renames",
		"--no-show-signature", t.ID, "--")
	times = map[string]time.Time{}
	for _, line := range lines {
		name := t.name(strings.TrimPrefix(line, "\n"))
		if stamp, isTime := strings.CutPrefix(name, "/"); isTime { // no path starts with a slash
			seconds, _ := strconv.ParseInt(stamp, 10, 64) // git wrote it
			oldest = time.Unix(seconds, 0)
		} else if times[name].IsZero() {
			times[name] = oldest
		}
	}
	return times, oldest, err
}

// Digest implements [Set]. A link counts by its target's name, and a submodule by its commit.
func (t Tree) Digest(ctx context.Context, want Filter) (string, error) {
	entries, err := t.entries(ctx, want)
	if err != nil {
		return "", err
	}
	sums := make([]string, len(entries))
	var unread []string // the blobs whose sums are not known
	var places []int    // where each of their sums goes
	for i, e := range entries {
		if sum, known := t.Cache.sums.Get(e.ID); known || e.Mode == gitcmd.ModeSubmodule {
			sums[i] = cmp.Or(sum, e.ID)
			continue
		}
		unread = append(unread, e.ID)
		places = append(places, i)
	}
	err = t.Git.ReadEach(ctx, unread, func(i int, contents io.Reader) error {
		sum, err := sumOf(contents)
		if err == nil {
			sums[places[i]] = sum
			t.Cache.sums.Add(unread[i], sum)
		}
		return err
	})
	return digest(gitcmd.Paths(entries), sums), err
}

// Exists implements [Set].
func (t Tree) Exists(ctx context.Context, globs []string) bool {
	entries, _ := t.entries(ctx, func(file string) bool { return rules.MatchesAny(globs, file) }) // a gate fails shut
	return slices.ContainsFunc(entries, func(e gitcmd.Entry) bool { return e.Size > 0 })
}
