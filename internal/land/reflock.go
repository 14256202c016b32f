package land

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A refLock is a prepared transaction of git update-ref. While it lasts, the ref has the value that was
// expected, nobody can commit to it, and its checkout cannot change branch.
//
// Git commits the transaction if it reads "commit", and aborts it if its input ends first. It is detached
// from this process, so it leaves no lock behind however this process ends.
type refLock struct {
	cmd    *exec.Cmd
	input  *os.File
	stderr *os.File // not a pipe, which would end its writers when this process ends
}

// A refUpdate moves a ref between two commits. If from is empty, it creates the ref.
type refUpdate struct{ ref, from, to string }

// instruction returns the update as git-update-ref(1) reads it.
func (u refUpdate) instruction() string {
	if u.from == "" {
		return fmt.Sprintf("create %s %s", u.ref, u.to)
	}
	return fmt.Sprintf("update %s %s %s", u.ref, u.to, u.from)
}

// lockRef prepares an update. reason is for the reflog.
func (g *git) lockRef(ctx context.Context, u refUpdate, reason string) (*refLock, error) {
	stderr, err := os.Create(filepath.Join(g.tempDir, "stderr"))
	if err != nil {
		return nil, err
	}
	read, write, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stderr.Close())
	}
	defer read.Close()
	l := &refLock{input: write, stderr: stderr}
	l.cmd = g.detached().command(ctx, "update-ref", "-m", reason, "--stdin")
	l.cmd.Stdin = read
	l.cmd.Stderr = stderr
	replies, err := l.cmd.StdoutPipe()
	if err == nil {
		err = l.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, write.Close(), stderr.Close())
	}
	if err := g.prepareUpdate(u, write, replies); err != nil {
		return nil, l.release(err)
	}
	return l, nil
}

// prepareUpdate gives an update to a running git update-ref, and waits until that holds the ref's lock.
func (g *git) prepareUpdate(u refUpdate, input io.Writer, replies io.Reader) error {
	if _, err := fmt.Fprintf(input, "start\n%s\nprepare\n", u.instruction()); err != nil {
		return err
	}
	if g.atLeast("v2.34") {
		return awaitLine(replies, "prepare: ok")
	}
	return awaitLockFile(replies, filepath.Join(g.commonDir, u.ref+".lock"), u.to)
}

// awaitLine reads up to a line.
func awaitLine(r io.Reader, line string) error {
	for lines := bufio.NewScanner(r); lines.Scan(); {
		if lines.Text() == line {
			return nil
		}
	}
	return io.ErrUnexpectedEOF
}

// awaitLockFile waits for an older git, which holds its replies back until it exits. It writes a ref's new value
// to the lock file once it has checked the old one.
func awaitLockFile(replies io.Reader, path, value string) error {
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_, _ = io.Copy(io.Discard, replies) // it ends when git does, whatever the error
	}()
	for {
		if content, _ := os.ReadFile(path); string(content) == value+"\n" { // it need not exist yet
			return nil
		}
		select {
		case <-exited:
			return io.ErrUnexpectedEOF
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// commit commits the transaction, and releases the lock.
func (l *refLock) commit() error {
	_, err := fmt.Fprintln(l.input, "commit")
	return l.release(err)
}

// commitAfter runs a line in git's own shell, commits the transaction if that succeeds, and releases the lock.
// The shell is detached and itself writes "commit", so both happen even if this process is killed meanwhile.
func (l *refLock) commitAfter(ctx context.Context, g *git, line string) error {
	const alias = "huddle-land"
	script := fmt.Sprintf("!{ %s; } >&2 && echo commit", line)
	shell := g.withConfig("alias."+alias+"="+script).detached().command(ctx, alias)
	shell.Stdout = l.input
	shell.Stderr = l.stderr
	return l.release(shell.Run())
}

// release waits for git, which aborts the transaction unless it has been committed. If that or the cause is an
// error, it returns what git said.
func (l *refLock) release(cause error) error {
	err := errors.Join(cause, l.input.Close(), l.cmd.Wait(), l.stderr.Close())
	if err == nil {
		return nil
	}
	if said, _ := os.ReadFile(l.stderr.Name()); len(said) > 0 { // without it, err says enough
		return errors.New(strings.TrimSpace(string(said)))
	}
	return err
}
