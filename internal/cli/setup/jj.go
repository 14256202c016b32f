package setup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/station/radar"
)

// Huddle reads checkouts with git. So it follows a Jujutsu (jj) workspace only if that is a git checkout
// too, which jj calls colocated. One that "jj workspace add" has made is not.
const jjAdvice = "Run agents in the workspace that has .git (jj git colocation enable gives it one), " +
	"or in folders made with git worktree add."

func hasEntry(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// checkNotJJ fails if dir is in a jj workspace that git does not know.
func checkNotJJ(dir string) error {
	for dir = repo.Resolve(dir); dir != filepath.Dir(dir) && !hasEntry(dir, ".git"); dir = filepath.Dir(dir) {
		if hasEntry(dir, ".jj") {
			return fault.New(fault.NotFound, "%s is a jj workspace without .git, which Huddle does not follow", dir)
		}
	}
	return nil
}

// checkJJWorkspaces checks that each jj workspace of the repository is among its git checkouts. It adds
// nothing if the repository does not use jj, or jj cannot be asked.
func checkJJWorkspaces(ctx context.Context, checks *checklist, checkouts []radar.Checkout) {
	var colocated []string
	for _, c := range checkouts {
		if hasEntry(c.Root, ".jj") {
			colocated = append(colocated, c.Root)
		}
	}
	if len(colocated) == 0 {
		return
	}
	// Without the flag, jj would record the working copy as a new commit.
	cmd := exec.CommandContext(ctx, "jj", "workspace", "list", "--ignore-working-copy", "--color=never",
		"--template", `name ++ "\n"`)
	cmd.Dir = colocated[0]
	out, err := cmd.Output()
	if err != nil {
		return
	}
	names := strings.Split(strings.TrimSpace(string(out)), "\n")
	if len(names) > len(colocated) {
		err = fmt.Errorf("jj has the workspaces %s, and Huddle follows only %s, so agents in the others are not seen",
			strings.Join(names, ", "), strings.Join(colocated, ", "))
	}
	checks.add("repository", "its jj workspaces are followed", err, jjAdvice)
}
