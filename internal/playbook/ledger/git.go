package ledger

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/sleep"
)

// indexTimeout is how long another git command may hold the index.
const indexTimeout = 10 * time.Second

// git runs git at the top of the checkout, and returns its trimmed output.
func (l *Ledger) git(ctx context.Context, stdin string, env []string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := repo.Command(ctx, l.checkout.Root, args...)
	cmd.Env = append(append(cmd.Env, "GIT_LITERAL_PATHSPECS=1"), env...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		err = fault.New(fault.Unavailable, "git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimRight(string(out), "\r\n"), err
}

func (l *Ledger) run(ctx context.Context, args ...string) (string, error) {
	return l.git(ctx, "", nil, args...)
}

// resolve returns the commit that a name stands for, or "".
func (l *Ledger) resolve(ctx context.Context, name string) string {
	id, _ := l.run(ctx, "rev-parse", "-q", "--verify", name)
	return id
}

// contains reports whether commit is tip or one of its ancestors.
func (l *Ledger) contains(ctx context.Context, tip, commit string) bool {
	_, err := l.run(ctx, "merge-base", "--is-ancestor", commit, tip)
	return err == nil
}

// waitForGit waits until no other git command holds the index. It fails during a merge or rebase.
func (l *Ledger) waitForGit(ctx context.Context) error {
	if l.checkout.Underway() != "" {
		return fault.New(fault.Unavailable, "a merge or rebase is under way; finish it, then try again")
	}
	lock := filepath.Join(l.checkout.GitDir, "index.lock")
	held := func() bool {
		_, err := os.Stat(lock)
		return err == nil
	}
	for deadline := time.Now().Add(indexTimeout); held(); {
		if time.Now().After(deadline) {
			return fault.New(fault.Unavailable, "another git command holds %s; try again when it has ended", lock)
		}
		if !sleep.For(ctx, lockPollInterval) {
			return ctx.Err()
		}
	}
	return nil
}
