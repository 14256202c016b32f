package checkout

import (
	"bufio"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"huddle/internal/fault"
	"huddle/internal/repo"
)

const (
	// maxAnswerBytes bounds a cache of git's answers about paths.
	maxAnswerBytes = 2 << 20
	// answerBytes is about what one answer takes, besides its path.
	answerBytes = 256
)

// An Ignorer says which paths of a checkout git ignores. It is safe for
// concurrent use.
type Ignorer struct {
	checkout repo.Checkout
	git      *Batch

	mu      sync.Mutex
	common  []string // the files that bear on every path; nil until the configuration is read
	stats   FileStats
	answers map[string]bool

	submodules []string            // as of the same time as the answers
	nested     map[string]*Ignorer // of those that have been asked about, by path
	bytes      int                 // about what answers and stats take
}

// NewIgnorer returns an Ignorer for c. It does no work until it is asked.
func NewIgnorer(c repo.Checkout) *Ignorer {
	return &Ignorer{
		checkout: c,
		git:      NewBatch(c.Root, "check-ignore", "--stdin", "-z", "--verbose", "--non-matching"),
		stats:    FileStats{},
		answers:  map[string]bool{},
		nested:   map[string]*Ignorer{},
	}
}

// Ignored reports whether git ignores rel, a slash-separated path from the
// checkout's root that need not exist. A tracked file is never ignored. An
// answer is kept for as long as the files that it rests on are unchanged.
func (ig *Ignorer) Ignored(ctx context.Context, rel string) (bool, error) {
	if err := CheckPath(rel); err != nil {
		return false, err
	}
	ig.mu.Lock()
	defer ig.mu.Unlock()
	if err := ig.revalidateLocked(ctx, rel); err != nil {
		return false, err
	}
	if sub := SubmoduleOf(ig.submodules, rel); sub != "" { // git check-ignore refuses such a path
		return ig.ignoredInSubmoduleLocked(ctx, sub, rel)
	}
	ignored, ok := ig.answers[rel]
	if ok {
		return ignored, nil
	}
	// "./" keeps a leading colon from being read as pathspec magic.
	err := ig.git.Ask(ctx, "./"+rel+"\x00", func(r *bufio.Reader) error {
		fields, err := readFields(r, 4) // source, line, pattern, path
		ignored = err == nil && fields[2] != "" && !strings.HasPrefix(fields[2], "!")
		return err
	})
	if err != nil {
		return false, err
	}
	ig.answers[rel] = ignored
	ig.bytes += answerBytes + len(rel)
	return ignored, nil
}

// ignoredInSubmoduleLocked asks the submodule at sub about a path inside it.
func (ig *Ignorer) ignoredInSubmoduleLocked(ctx context.Context, sub, rel string) (bool, error) {
	if ig.nested[sub] == nil {
		c, _ := repo.Find(filepath.Join(ig.checkout.Root, sub))
		if c.Root == ig.checkout.Root { // it is not checked out, so git sees nothing there
			return true, nil
		}
		ig.nested[sub] = NewIgnorer(c)
	}
	return ig.nested[sub].Ignored(ctx, strings.TrimPrefix(rel, sub+"/"))
}

// revalidateLocked forgets every answer if a file that bears on rel has changed.
func (ig *Ignorer) revalidateLocked(ctx context.Context, rel string) error {
	c := ig.checkout
	files := append(ruleFiles(c.Root, rel, ".gitignore"), ig.common...)
	if ig.stats.Check(files...) && ig.common != nil && ig.bytes < maxAnswerBytes {
		return nil
	}
	ig.git.Stop()
	ig.bytes = 0
	clear(ig.answers)
	clear(ig.stats)
	ig.common = nil
	common := []string{
		filepath.Join(c.Root, ".gitmodules"),
		filepath.Join(c.GitDir, "index"),
		filepath.Join(c.CommonDir, "config"),
		filepath.Join(c.CommonDir, "info", "exclude"),
	}
	ig.stats.Check(append(files, common...)...)
	ig.submodules = c.Submodules()
	cfg, err := readConfig(ctx, c.Root)
	if err != nil {
		return err
	}
	user := cfg.userFile(c, "core.excludesfile", "ignore")
	ig.stats.Check(user)
	ig.common = slices.Concat(common, []string{user})
	return nil
}

// Close ends the Ignorer's git processes, if any are running.
func (ig *Ignorer) Close() {
	ig.git.Stop()
	ig.mu.Lock()
	defer ig.mu.Unlock()
	for _, nested := range ig.nested {
		nested.Close()
	}
}

// ruleFiles returns the path of the file called name in each folder from root
// down to the one that holds rel.
func ruleFiles(root, rel, name string) []string {
	files := append(make([]string, 0, 12), root+"/"+name)
	for i := range len(rel) {
		if rel[i] == '/' {
			files = append(files, root+"/"+rel[:i+1]+name)
		}
	}
	return files
}

// CheckPath returns an error unless rel names something inside a checkout.
func CheckPath(rel string) error {
	if !filepath.IsLocal(rel) || strings.ContainsRune(rel, 0) {
		return fault.New(fault.Invalid, "%q is not a path inside the checkout", rel)
	}
	return nil
}
