package checkout

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"

	"huddle/internal/repo"
)

// command returns a git command that only reads: it runs no file system monitor
// unless args turn one on, fetches nothing into a partial clone, and keeps Git LFS
// from storing the files that it is shown.
func command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := repo.Command(ctx, dir, append([]string{
		"-c", "core.fsmonitor=",
		"-c", "filter.lfs.process=", "-c", "filter.lfs.clean=", "-c", "filter.lfs.required=false",
	}, args...)...)
	// Git before 2.39.4, and early releases of 2.40 to 2.44, ignore GIT_NO_LAZY_FETCH. There
	// the fetch starts, and fails since it may use no protocol.
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_FLUSH=1")
	return cmd
}

// Git runs a git command that only reads, and returns its output.
func Git(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return output(ctx, command(ctx, dir, args...))
}

func gitWithInput(ctx context.Context, dir string, input io.Reader, args ...string) ([]byte, error) {
	cmd := command(ctx, dir, args...)
	cmd.Stdin = input
	return output(ctx, cmd)
}

func output(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git in %s: %w: %s", cmd.Dir, cmp.Or(ctx.Err(), err), bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}
