package scratch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"huddle/internal/repo"
)

// A worktree is the top of the scratch tree, or one of its submodules.
type worktree struct {
	owner    *Tree
	dir      string
	source   repo.Checkout // the user's checkout that it stands for
	objects  []string      // object folders to borrow besides the source's
	stateDir string

	gitFiles map[string][]byte // the contents of .git by path, read from the source once
	ignored  *ignoredFiles     // listed once
}

// gitConfig takes over the repository's settings, such as its filters, and then turns off those that
// would leave files out, start other programs, or delete borrowed objects.
const gitConfig = `[core]
	repositoryformatversion = 1
[extensions]
	objectformat = %s
[include]
	path = %s
[core]
	bare = false
	sparseCheckout = false
	splitIndex = false
	ignoreStat = false
	fsmonitor = false
	hooksPath = .git/hooks
[submodule]
	recurse = false
[gc]
	auto = 0
[maintenance]
	auto = false
`

func (w *worktree) gitPath(name string) string {
	return filepath.Join(w.dir, ".git", filepath.FromSlash(name))
}

// git runs git in the worktree, and returns its output without the final newline.
func (w *worktree) git(ctx context.Context, args ...string) (string, error) {
	// With the folder named, a damaged .git is an error. Otherwise git would look in the folders above.
	out, err := repo.Git(ctx, w.dir, append([]string{"--git-dir=.git"}, args...)...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// readGitFiles returns the files that make a .git folder into a view of the source's repository.
func (w *worktree) readGitFiles(ctx context.Context) (map[string][]byte, error) {
	commonDir := w.source.CommonDir
	format, err := repo.Git(ctx, commonDir, "rev-parse", "--show-object-format")
	if err != nil {
		return nil, err
	}
	refs, err := repo.Git(ctx, commonDir, "for-each-ref", "--format=%(objectname) %(refname)",
		"refs/heads", "refs/tags", "refs/remotes")
	if err != nil {
		return nil, err
	}
	var alternates []byte
	for _, dir := range slices.Concat([]string{filepath.Join(commonDir, "objects")}, w.objects) {
		alternates = fmt.Appendln(alternates, quotePath(dir))
	}
	config := fmt.Appendf(nil, gitConfig, bytes.TrimSpace(format), quotePath(filepath.Join(commonDir, "config")))
	files := map[string][]byte{
		"HEAD":                    []byte("ref: refs/heads/huddle-scratch\n"),
		"config":                  config,
		"packed-refs":             refs,
		"objects/info/alternates": alternates,
	}
	for _, name := range []string{"shallow", "info/exclude", "info/attributes"} {
		if data, err := os.ReadFile(filepath.Join(commonDir, name)); err == nil { // each is optional
			files[name] = data
		}
	}
	return files, nil
}

// quotePath quotes a path as both git-config(1) and the list of alternates read it.
func quotePath(name string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(name) + `"`
}

// writeGitDir writes .git anew, apart from its index and its objects. That undoes whatever a test, or a
// git that was killed, has done to it.
func (w *worktree) writeGitDir(ctx context.Context) (err error) {
	if w.gitFiles == nil {
		if w.gitFiles, err = w.readGitFiles(ctx); err != nil {
			return err
		}
	}
	if err := errors.Join(makeFolder(w.dir), makeFolder(w.gitPath(""))); err != nil {
		return err
	}
	entries, err := os.ReadDir(w.gitPath(""))
	for _, e := range entries {
		if !slices.Contains([]string{"index", "objects", "lfs"}, e.Name()) {
			err = errors.Join(err, removeAll(w.gitPath(e.Name())))
		}
	}
	for _, dir := range []string{"refs", "info", "objects/info"} {
		err = errors.Join(err, os.MkdirAll(w.gitPath(dir), 0o700))
	}
	for name, data := range w.gitFiles {
		err = errors.Join(err, os.WriteFile(w.gitPath(name), data, 0o600))
	}
	return err
}

// set makes the worktree hold exactly a commit or git tree, and the source's ignored files.
func (w *worktree) set(ctx context.Context, rev string) error {
	var tracked trackedFiles
	var steps errgroup.Group
	steps.Go(func() (err error) {
		tracked, err = w.checkOut(ctx, rev)
		return err
	})
	steps.Go(func() (err error) {
		if w.ignored == nil {
			w.ignored, err = scanner{source: w.source, stateDir: w.stateDir}.list(ctx)
		}
		return err
	})
	if err := steps.Wait(); err != nil {
		return err
	}
	if err := w.untrackSharingLinks(ctx, tracked); err != nil {
		return err
	}
	m := newMirror(tracked.kinds, w.source.Root, w.dir)
	if err := m.folder(ctx, "", w.ignored.top); err != nil {
		return err
	}
	for name, commit := range tracked.submodules {
		if err := w.setSubmodule(ctx, name, commit); err != nil {
			return fmt.Errorf("submodule %s: %w", name, err)
		}
	}
	return nil
}

// checkOut updates HEAD, the index and the tracked files, and lists those.
func (w *worktree) checkOut(ctx context.Context, rev string) (trackedFiles, error) {
	if err := w.writeGitDir(ctx); err != nil {
		return trackedFiles{}, err
	}
	commit, err := w.commitOf(ctx, rev)
	if err != nil {
		return trackedFiles{}, err
	}
	if err = w.readTree(ctx, commit); err != nil && ctx.Err() == nil {
		// The index may be damaged, or a test may have left something that git cannot replace.
		if err = w.removeFiles(); err == nil {
			err = w.readTree(ctx, commit)
		}
	}
	if err != nil {
		return trackedFiles{}, err
	}
	if err := os.WriteFile(w.gitPath("HEAD"), []byte(commit+"\n"), 0o600); err != nil {
		return trackedFiles{}, err
	}
	list, err := w.git(ctx, "ls-files", "-z", "--stage", "-t")
	return parseTracked(list), err
}

// untrackSharingLinks has a tracked symbolic link give way to the copy of an ignored file or folder, if it
// leads out of the tree. Agents link a worktree's node_modules to the checkout's, and the usual pattern,
// "node_modules/", does not ignore a link. Tests would write through it, and run the checkout's packages.
func (w *worktree) untrackSharingLinks(ctx context.Context, tracked trackedFiles) error {
	var found []string
	for name, replaced := range tracked.links {
		target, _ := os.Readlink(filepath.Join(w.dir, filepath.FromSlash(name))) // one that is replaced has none
		if !replaced && w.ignored.top.has(name) && !staysInside(name, target) {
			found = append(found, name)
			replaced = true
		}
		if replaced {
			delete(tracked.kinds, name)
		}
	}
	if len(found) == 0 {
		return nil
	}
	// With this bit, git leaves the copy in place for as long as the link stays the same.
	_, err := w.git(ctx, append([]string{"update-index", "--skip-worktree", "--"}, found...)...)
	return err
}

// commitOf returns the commit that rev names, or makes one if rev is a git tree.
func (w *worktree) commitOf(ctx context.Context, rev string) (string, error) {
	if commit, err := w.git(ctx, "rev-parse", "--verify", "--end-of-options", rev+"^{commit}"); err == nil {
		return commit, nil
	}
	tree, err := w.treeOf(ctx, rev)
	if err != nil {
		return "", err
	}
	return w.git(ctx, "-c", "user.name=Huddle", "-c", "user.email=huddle@localhost",
		"commit-tree", "--no-gpg-sign", "-m", "Work under test", tree)
}

func (w *worktree) treeOf(ctx context.Context, rev string) (string, error) {
	return w.git(ctx, "rev-parse", "--verify", "--end-of-options", rev+"^{tree}")
}

// readTree rewrites only the files that differ from the commit's.
func (w *worktree) readTree(ctx context.Context, commit string) error {
	var output bytes.Buffer
	cmd := repo.Command(ctx, w.dir, "--git-dir=.git", "read-tree", "--reset", "-u", commit)
	if err := w.owner.run(ctx, cmd, &output); err != nil {
		return fmt.Errorf("git read-tree: %w: %s", err, bytes.TrimSpace(output.Bytes()))
	}
	return nil
}

// removeFiles empties the worktree and its index.
func (w *worktree) removeFiles() error {
	entries, err := os.ReadDir(w.dir)
	for _, e := range entries {
		if e.Name() != ".git" {
			err = errors.Join(err, removeAll(filepath.Join(w.dir, e.Name())))
		}
	}
	return errors.Join(err, removeAll(w.gitPath("index")))
}

// setSubmodule checks out a submodule's commit. One that the source has not checked out stays empty.
func (w *worktree) setSubmodule(ctx context.Context, name, commit string) error {
	dir := filepath.Join(w.dir, filepath.FromSlash(name))
	source, found := repo.Find(filepath.Join(w.source.Root, filepath.FromSlash(name)))
	if w.source.Root == "" || !found || source.Root == w.source.Root {
		return errors.Join(removeAll(dir), os.Mkdir(dir, 0o777))
	}
	sub := &worktree{owner: w.owner, dir: dir, source: source, stateDir: w.stateDir}
	// Each linked worktree has its own clone of a submodule, which may be the only one with the commit.
	if module, err := filepath.Rel(w.source.GitDir, source.CommonDir); err == nil {
		linked, _ := os.ReadDir(filepath.Join(w.source.CommonDir, "worktrees")) // there need be none
		for _, e := range linked {
			objects := filepath.Join(w.source.CommonDir, "worktrees", e.Name(), module, "objects")
			if _, err := os.Stat(objects); err == nil {
				sub.objects = append(sub.objects, objects)
			}
		}
	}
	return sub.set(ctx, commit)
}

// A trackedKind says what the index has at a path. The zero value means nothing.
type trackedKind uint8

const (
	trackedFile trackedKind = iota + 1 // or a symbolic link, or a submodule
	trackedFolder
)

// trackedFiles describes an index.
type trackedFiles struct {
	kinds      map[string]trackedKind // by path
	submodules map[string]string      // commits by path
	links      map[string]bool        // the symbolic links by path; true for those that have the skip-worktree bit
}

// parseTracked reads the output of git ls-files -z --stage -t.
func parseTracked(list string) trackedFiles {
	t := trackedFiles{
		kinds:      map[string]trackedKind{".git": trackedFile},
		submodules: map[string]string{},
		links:      map[string]bool{},
	}
	for line := range strings.SplitSeq(list, "\x00") {
		details, name, ok := strings.Cut(line, "\t")
		if !ok {
			continue
		}
		t.kinds[name] = trackedFile
		for dir := path.Dir(name); dir != "." && t.kinds[dir] == 0; dir = path.Dir(dir) {
			t.kinds[dir] = trackedFolder
		}
		status, details, _ := strings.Cut(details, " ")
		switch mode, rest, _ := strings.Cut(details, " "); mode {
		case "160000":
			t.submodules[name], _, _ = strings.Cut(rest, " ")
		case "120000":
			t.links[name] = status == "S"
		}
	}
	return t
}

// makeFolder makes sure that a path is a real folder that can be written to, and not a file or a link.
func makeFolder(dir string) error {
	info, err := os.Lstat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case info.IsDir() && info.Mode().Perm()&0o700 == 0o700:
		return nil
	case info.IsDir():
		return os.Chmod(dir, info.Mode().Perm()|0o700)
	default:
		if err := os.Remove(dir); err != nil {
			return err
		}
	}
	return os.Mkdir(dir, 0o777)
}
