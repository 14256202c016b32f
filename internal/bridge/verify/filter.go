package verify

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/conflict/generated"
	"huddle/internal/mask"
	"huddle/internal/repo"
)

// maxUntracked is the size in bytes above which an untracked file is taken for data or a log.
const maxUntracked = 256 << 10

// A filter decides which changed files the judge is not given. A file that the user
// has named is left out only if it looks like a secret.
type filter struct {
	root   string
	named  []string        // the paths that the user gave, from the root
	marked map[string]bool // the files that .gitattributes marks as generated
}

func newFilter(ctx context.Context, c repo.Checkout, dir string, paths []string, found changes) (filter, error) {
	f := filter{root: c.Root}
	for _, name := range paths {
		if rel, ok := c.Rel(absolute(dir, name)); ok {
			f.named = append(f.named, rel)
		}
	}
	changed := found.paths()
	// A change must not hide from the judge by marking its own files as generated.
	if slices.ContainsFunc(changed, func(file string) bool { return path.Base(file) == ".gitattributes" }) {
		return f, nil
	}
	var err error
	f.marked, err = markedGenerated(ctx, c.Root, changed)
	return f, err
}

// markedGenerated returns those of the files that have the attribute linguist-generated.
func markedGenerated(ctx context.Context, root string, files []string) (map[string]bool, error) {
	cmd := repo.Command(ctx, root, "check-attr", "--stdin", "-z", "linguist-generated")
	cmd.Stdin = strings.NewReader(strings.Join(files, "\x00"))
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("read the attributes of the changed files: %w", err)
	}
	marked := make(map[string]bool)
	// Each answer is a path, the attribute's name and its value.
	for fields := strings.Split(string(out), "\x00"); len(fields) >= 3; fields = fields[3:] {
		marked[fields[0]] = fields[2] == "set" || fields[2] == "true"
	}
	return marked, nil
}

// checkPatch returns why a tracked file's changes are left out, or "".
func (f filter) checkPatch(p patch) Reason {
	switch {
	case mask.SecretFile(p.path), mask.SecretFile(p.oldPath):
		return Secret
	case slices.Contains(f.named, p.path):
		return ""
	case generated.Name(p.path), f.marked[p.path]:
		return Generated
	case !p.addsFile() && slices.ContainsFunc(p.added(), generated.Content[string]):
		return "" // a change must not hide by giving an existing file a tool's notice
	case f.hasNotice(p.path):
		return Generated
	}
	return ""
}

// checkUntracked returns why an untracked file is left out, or "".
func (f filter) checkUntracked(file string) Reason {
	switch {
	case mask.SecretFile(file):
		return Secret
	case slices.Contains(f.named, file):
		return ""
	case generated.Name(file), f.marked[file], f.isOutput(file), f.hasNotice(file):
		return Generated
	}
	if info, err := os.Lstat(filepath.Join(f.root, file)); err == nil && info.Size() > maxUntracked {
		return Large
	}
	return ""
}

// isOutput reports whether a file is a log, or is in a folder that builds and package
// managers usually fill. A folder on a path that the user gave does not count.
func (f filter) isOutput(file string) bool {
	for _, dir := range f.named {
		if rest, ok := strings.CutPrefix(file, dir+"/"); ok {
			file = rest
			break
		}
	}
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		switch folder {
		case "dist", "build", "target", "coverage", "node_modules", "vendor", "venv", ".venv", "__pycache__", ".next":
			return true
		}
	}
	return path.Ext(file) == ".log"
}

// hasNotice reports whether a file in the working tree opens by saying that a tool wrote it.
func (f filter) hasNotice(file string) bool {
	name := filepath.Join(f.root, file)
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	r, err := os.Open(name)
	if err != nil {
		return false
	}
	defer r.Close()
	const headSize = 4 << 10
	start, _ := io.ReadAll(io.LimitReader(r, headSize)) // what cannot be read holds no notice
	return generated.Content(start)
}
