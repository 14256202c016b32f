package checkout

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"
)

// batchIdle is how long a [Batch] keeps a process that is asked nothing.
const batchIdle = 5 * time.Second

// A Batch is a git command that answers one question after another on its
// standard streams, at a hundredth of the cost of a process for each. The
// process starts on demand and ends when idle, so that a quiet repository holds
// no descriptors. A Batch is safe for concurrent use.
type Batch struct {
	dir  string
	args []string

	mu   sync.Mutex
	cmd  *exec.Cmd // nil while no process runs
	kill context.CancelFunc
	in   io.Writer
	out  *bufio.Reader
	idle *time.Timer
}

// NewBatch returns a Batch that runs git with args in dir.
func NewBatch(dir string, args ...string) *Batch {
	return &Batch{dir: dir, args: args}
}

// Ask sends a question and calls read, which must consume the whole answer.
func (b *Batch) Ask(ctx context.Context, question string, read func(*bufio.Reader) error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if b.cmd == nil {
		if err := b.startLocked(); err != nil {
			return fmt.Errorf("start git %s: %w", b.args[0], err)
		}
	}
	b.idle.Reset(batchIdle)

	stopKill := context.AfterFunc(ctx, b.kill)
	_, err := io.WriteString(b.in, question)
	if err == nil {
		err = read(b.out)
	}
	if !stopKill() {
		err = ctx.Err()
	}
	if err != nil {
		b.stopLocked()
		return fmt.Errorf("ask git %s about %q: %w", b.args[0], question, err)
	}
	return nil
}

// Stop ends the process and waits for it. The next question starts another,
// which reads the repository afresh.
func (b *Batch) Stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stopLocked()
}

func (b *Batch) startLocked() error {
	ctx, kill := context.WithCancel(context.Background())
	cmd := command(ctx, b.dir, b.args...)
	in, out, err := startPiped(cmd)
	if err != nil {
		kill()
		return err
	}
	b.cmd = cmd
	b.kill = kill
	b.in = in
	b.out = bufio.NewReader(out)
	b.idle = time.AfterFunc(batchIdle, b.Stop)
	return nil
}

func startPiped(cmd *exec.Cmd) (io.Writer, io.Reader, error) {
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	return in, out, cmd.Start()
}

func (b *Batch) stopLocked() {
	if b.cmd == nil {
		return
	}
	b.idle.Stop()
	b.kill()
	_ = b.cmd.Wait() // reports only that it was killed
	b.cmd = nil
}

// readFields reads n fields that each end in a NUL.
func readFields(r *bufio.Reader, n int) ([]string, error) {
	fields := make([]string, n)
	for i := range fields {
		field, err := r.ReadString(0)
		if err != nil {
			return nil, err
		}
		fields[i] = field[:len(field)-1]
	}
	return fields, nil
}
