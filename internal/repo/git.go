package repo

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Command returns a git command that runs in dir and takes no optional lock.
// Variables that would point it at another repository, as are set inside git's
// own hooks, are left out of its environment.
//
// Dir may be a repository's common folder. Git is then told so, since it refuses to
// discover one under safe.bareRepository=explicit, or where safe.directory lists only
// the checkout.
func Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program(ctx), args...)
	cmd.Dir = dir
	cmd.Env = append(slices.DeleteFunc(os.Environ(), RedirectsGit), "GIT_OPTIONAL_LOCKS=0")
	if isCommonDir(dir) {
		cmd.Env = append(cmd.Env, "GIT_DIR="+dir)
	}
	return cmd
}

// isCommonDir reports whether dir is a repository's own folder. One that lies among the
// files of a checkout does not count: it may have come with a clone, and is what
// safe.bareRepository guards against.
func isCommonDir(dir string) bool {
	for _, name := range []string{"HEAD", "objects", "refs"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil || !filepath.IsAbs(dir) {
			return false
		}
	}
	enclosing, ok := Find(dir)
	if !ok || filepath.Base(dir) == ".git" { // git checks out nothing of that name
		return true
	}
	_, inside := relative(enclosing.CommonDir, Resolve(dir))
	return inside
}

// RedirectsGit reports whether an environment variable would point git at another repository or index.
func RedirectsGit(variable string) bool {
	switch name, _, _ := strings.Cut(variable, "="); name {
	case "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX":
		return true
	}
	return false
}

// Git runs [Command] and returns its output. An error holds what git printed,
// and wraps [exec.ExitError] if git ran.
func Git(ctx context.Context, dir string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := Command(ctx, dir, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return out, fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}

// CopyIndex copies the checkout's index with its time, by which git tells which of its entries it can trust.
func (c Checkout) CopyIndex(to string) error {
	from := filepath.Join(c.GitDir, "index")
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, content, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
