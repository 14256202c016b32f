package repo

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// realGits holds, by the path of a shim, the git that it starts.
var realGits sync.Map

// program returns the git to run. On macOS, /usr/bin/git is a shim that asks the
// xcrun beside it for the real one, which takes longer than most commands. Here that
// is asked once, and again only if the answer has been uninstalled.
func program(ctx context.Context) string {
	shim, err := exec.LookPath("git")
	if err != nil {
		return "git" // running it gives the error
	}
	if known, ok := realGits.Load(shim); ok {
		if git, err := exec.LookPath(known.(string)); err == nil {
			return git
		}
	}
	xcrun, err := exec.LookPath(filepath.Join(filepath.Dir(shim), "xcrun"))
	if err != nil {
		return shim
	}
	out, err := exec.CommandContext(ctx, xcrun, "--find", "git").Output()
	git := strings.TrimSpace(string(out))
	if err != nil || !filepath.IsAbs(git) {
		git = shim
	}
	if ctx.Err() == nil {
		realGits.Store(shim, git)
	}
	return git
}
