//go:build e2e || slow

package agent

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"huddle/e2e/model"
)

// grace is how long a process has to exit after it is asked to.
const grace = 10 * time.Second

// A Process is a program that runs in a process group of its own, which is
// stopped when the test ends.
type Process struct {
	cmd    *exec.Cmd
	output bytes.Buffer
	err    error
	exited chan struct{} // closed once output and err are final
}

func (a *Agent) start(cmd *exec.Cmd) *Process {
	a.tb.Helper()
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.output, &p.output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = nil // cleanups stop processes, so that the last started goes first
	a.check(cmd.Start())
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	a.tb.Cleanup(func() { p.Stop() })
	return p
}

// Wait returns what the program printed, once it has exited and nothing that it
// started holds its output open. After [model.Timeout] it is stopped.
func (p *Process) Wait() (output string, err error) {
	select {
	case <-p.exited:
		return p.output.String(), p.err
	case <-time.After(model.Timeout):
		return p.Stop(), errors.Join(os.ErrDeadlineExceeded, p.err)
	}
}

// Kill ends the program at once, as a crash would.
func (p *Process) Kill() {
	_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // it may have exited since
	<-p.exited
}

// Stop ends the program if it is running, and returns what it printed.
func (p *Process) Stop() (output string) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-p.exited:
		default:
			_ = syscall.Kill(-p.cmd.Process.Pid, signal) // it may have exited since
		}
		select {
		case <-p.exited:
			return p.output.String()
		case <-time.After(grace):
		}
	}
	return "(a process that left the group still holds the output)"
}
