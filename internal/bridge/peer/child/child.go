// Package child runs a peer as a process that speaks JSON, one value a line, on
// its standard input and output.
package child

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/proc"
	"huddle/internal/shorten"
)

// grace is how long a process has to save its conversation and exit.
const grace = 2 * time.Second

// stderrKept is how many bytes of the end of a process's standard error an error quotes.
const stderrKept = 2 << 10

// A Process is a running peer. It is safe for concurrent use.
type Process struct {
	name   string
	cmd    *exec.Cmd
	tree   *proc.Tree
	stdin  io.WriteCloser
	stdout *os.File
	stderr shorten.Tail // may be read only once the process has been waited for

	writing sync.Mutex
	stop    context.CancelFunc
	stopped context.Context
	tasks   sync.WaitGroup
	done    chan struct{}
	err     error // set before done is closed
}

// Start runs a command in the folder, and with exactly the environment, that opts
// give. The caller must then call [Process.Listen], and in the end [Process.Close].
func Start(command []string, opts bridge.Options) (*Process, error) {
	if len(command) == 0 {
		return nil, fault.New(fault.Invalid, "the peer has no command: give it one in the config")
	}
	p := &Process{name: filepath.Base(command[0]), stderr: shorten.Tail{Size: stderrKept}, done: make(chan struct{})}
	if _, err := os.Stat(opts.Dir); opts.Dir != "" && err != nil {
		return nil, fault.New(fault.Invalid, "%s has no folder to work in: %w", p.name, err)
	}
	if err := checkBatch(command); err != nil {
		return nil, err
	}
	p.cmd = &exec.Cmd{
		Path: command[0], Args: command, Dir: opts.Dir,
		Env:    append([]string{}, opts.Env...), // nil would mean this process's own
		Stderr: &p.stderr, WaitDelay: grace / 4,
	}
	switch err := p.start(); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, exec.ErrNotFound):
		return nil, fault.New(fault.Unavailable,
			"%s is missing: install it, or correct the peer's command in the config", command[0])
	case err != nil:
		return nil, fault.New(fault.Unavailable, "cannot start %s: %w", p.name, err)
	}
	p.stopped, p.stop = context.WithCancel(context.Background())
	return p, nil
}

// checkBatch keeps a caller's text from running as commands. Windows gives a batch file's arguments to
// cmd.exe, which os/exec does not quote for, and npm installs clients as such files.
func checkBatch(command []string) error {
	if ext := strings.ToLower(filepath.Ext(command[0])); ext != ".cmd" && ext != ".bat" {
		return nil
	}
	for _, arg := range command[1:] {
		if strings.ContainsAny(arg, "\"%!^&|<>\r\n") {
			return fault.New(fault.Invalid,
				"the batch file %s cannot be given %q safely: name its program in the config instead", command[0], arg)
		}
	}
	return nil
}

func (p *Process) start() error {
	// With StdoutPipe, Wait would discard the last things that the process said.
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer w.Close()
	p.stdout = r
	p.cmd.Stdout = w
	if p.stdin, err = p.cmd.StdinPipe(); err == nil {
		p.tree, err = proc.StartTree(p.cmd)
	}
	if err != nil {
		r.Close()
	}
	return err
}

// Listen passes each line of output to handle, from one goroutine. The line is
// valid only during the call. A slow handler holds the process up, so that
// nothing piles up in memory. The same goroutine calls repeats, which may be nil.
func (p *Process) Listen(handle func(line []byte), repeats Repeats) {
	var exitErr, readErr error
	exited := make(chan struct{})
	drained := make(chan struct{})
	p.Go(func() {
		defer close(exited)
		exitErr = p.cmd.Wait()
	})
	p.Go(func() {
		defer close(drained)
		readErr = readLines(bufio.NewReaderSize(p.stdout, longString), handle, repeats)
	})
	p.Go(func() {
		defer close(p.done)
		select {
		case <-exited:
		case <-p.stopped.Done():
		case <-drained:
			awaitGrace(exited) // so that a signal of ours does not hide its exit status
		}
		p.tree.Terminate()
		p.stdin.Close()
		awaitGrace(exited)
		p.tree.Kill()
		<-exited
		awaitGrace(drained) // a daemon that it left may hold the output open
		p.stdout.Close()
		<-drained
		p.err = p.cause(exitErr, readErr)
	})
}

// awaitGrace waits for an event, but no longer than [grace].
func awaitGrace(event <-chan struct{}) {
	select {
	case <-event:
	case <-time.After(grace):
	}
}

func (p *Process) cause(exitErr, readErr error) error {
	switch {
	case errors.Is(readErr, errLongLine):
		return fault.New(fault.Limit, "%s sent a message of more than %d MiB", p.name, MaxLine>>20)
	case p.stopped.Err() != nil:
		return fault.New(fault.Unavailable, "%s was stopped", p.name)
	case exitErr == nil:
		return fault.New(fault.Unavailable, "%s exited%s", p.name, p.stderrSuffix())
	}
	return fault.New(fault.Unavailable, "%s ended with %w%s", p.name, exitErr, p.stderrSuffix())
}

// stderrSuffix returns the end of the process's standard error, formatted to end an error message.
func (p *Process) stderrSuffix() string {
	text := strings.TrimSpace(strings.ToValidUTF8(string(p.stderr.Kept), ""))
	switch {
	case text == "":
		return ""
	case p.stderr.Cut:
		return ": …" + text
	}
	return ": " + text
}

// Go runs f in a goroutine that [Process.Close] waits for. It is for a handler
// that must answer the process, which it may not wait for itself.
func (p *Process) Go(f func()) { p.tasks.Go(f) }

// Done is closed once the process and all that it started have ended, and all its
// output has been handled.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err waits for [Process.Done] and says why the process ended.
func (p *Process) Err() error {
	<-p.done
	return p.err
}

// Send writes a value as a line. If ctx ends first, the input is closed for good.
func (p *Process) Send(ctx context.Context, value any) error {
	line, err := json.Marshal(value)
	if err != nil {
		return fault.New(fault.Invalid, "cannot encode a message for %s: %w", p.name, err)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	defer context.AfterFunc(ctx, p.Hangup)()
	if _, err = p.Write(append(line, '\n')); err == nil {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-p.done:
		return p.err
	}
}

// Write writes to the process's input, in one piece.
func (p *Process) Write(data []byte) (int, error) {
	p.writing.Lock()
	defer p.writing.Unlock()
	return p.stdin.Write(data)
}

// Hangup closes the process's input, which ends any write that waits.
func (p *Process) Hangup() { p.stdin.Close() }

// Abandon closes a process that failed to open a conversation, and returns the
// cause: err or, if ctx has ended, that the process hung.
func (p *Process) Abandon(ctx context.Context, err error) error {
	p.Close()
	if ctx.Err() != nil {
		return fault.New(fault.Unavailable,
			"%s did not answer after it was started (%w)%s", p.name, ctx.Err(), p.stderrSuffix())
	}
	return err
}

// Close ends the process and all that it started, and waits for that.
func (p *Process) Close() {
	p.stop()
	p.tasks.Wait()
}
