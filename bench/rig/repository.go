package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Repository makes a repository in Dir/main, with worktrees at Dir/w0, Dir/w1 and so
// on, and enrols it in a home. The function gives each of its files.
func (r *Rig) Repository(
	ctx context.Context,
	home string,
	worktrees, files int,
	file func(n int) (name string, content []byte),
) error {
	main := filepath.Join(r.Dir, "main")
	for n := range files {
		name, content := file(n)
		path := filepath.Join(main, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return err
		}
	}
	lines := []string{"init -qb main", "add -A", "-c user.name=Bench -c user.email=bench@example.com commit -qm Start"}
	for n := range worktrees {
		lines = append(lines, fmt.Sprintf("worktree add -q ../w%d", n))
	}
	for _, line := range lines {
		cmd := r.Command(ctx, home, "git", strings.Fields(line)...)
		cmd.Dir = main
		if cmd.Run() != nil {
			return fmt.Errorf("git %s failed", line)
		}
	}
	enrol := r.Command(ctx, home, r.Binary, "init")
	enrol.Dir = main
	return enrol.Run()
}
