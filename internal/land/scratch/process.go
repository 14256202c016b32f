package scratch

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"huddle/internal/proc"
	"huddle/internal/sleep"
)

const (
	// stopGrace is how long a command that is interrupted has to clean up, as by stopping its containers.
	stopGrace = 2 * time.Second
	// drainTimeout is how long output is awaited from a daemon that has left the command's process group.
	drainTimeout = time.Second
)

// run runs a command that writes in the scratch tree, and sends both of its streams to output. Nothing that
// it started is left running, even if this process is killed.
func (t *Tree) run(ctx context.Context, cmd *exec.Cmd, output io.Writer) error {
	// With a pipe of its own, Wait would also wait for a server that the command has left running.
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	cmd.Stdout = w
	cmd.Stderr = w
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(output, r) // it ends when the pipe is closed
	}()
	running := filepath.Join(t.dir, runningFile)
	defer os.Remove(running)
	err = proc.Run(cmd, stopGrace, func(processes *proc.Tree) {
		if t.background {
			processes.LowerPriority()
		}
		_ = os.WriteFile(running, []byte(processes.ID()), 0o600) // it only matters after a crash
	})
	w.Close()
	select {
	case <-drained:
	case <-time.After(drainTimeout):
		r.Close()
		<-drained
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// awaitOrphans waits for the command of a process that was killed while it held the tree. That command
// ends within seconds, but until then may write files.
func (t *Tree) awaitOrphans(ctx context.Context) {
	id, err := os.ReadFile(filepath.Join(t.dir, runningFile))
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 5*stopGrace)
	defer cancel()
	for proc.Running(string(id)) {
		if !sleep.For(ctx, pollInterval) {
			return
		}
	}
}
