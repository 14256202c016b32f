// Package proc looks at and starts processes, on each operating system.
package proc

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// A Process is one that was running when it was looked up.
type Process struct {
	PID, Parent int
	Name        string // of its program, without a folder

	started int64 // in the system's own unit
}

// ID identifies the process even after its PID has been reused.
func (p Process) ID() string { return fmt.Sprintf("%d.%d", p.PID, p.started) }

// Running reports whether the process with this [Process.ID] is still there.
func Running(id string) bool {
	p, ok := Find(pidOf(id))
	return ok && p.ID() == id
}

// Kill ends the process with this [Process.ID], even if it is suspended. It returns
// [os.ErrProcessDone] if that process has gone, whichever has its PID now.
func Kill(id string) error {
	// Where the system has handles for processes, taking one before the check
	// keeps the PID from being reused between the check and the signal.
	p, err := os.FindProcess(pidOf(id))
	if err != nil {
		return os.ErrProcessDone
	}
	defer func() { _ = p.Release() }()
	if !Running(id) {
		return os.ErrProcessDone
	}
	return p.Kill()
}

func pidOf(id string) int {
	digits, _, _ := strings.Cut(id, ".")
	pid, _ := strconv.Atoi(digits)
	return pid
}
