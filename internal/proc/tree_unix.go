//go:build unix

package proc

import (
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// watchdogScript ends its own process group once its input closes, which the
// system sees to however the process at the other end dies.
const watchdogScript = `trap '' TERM HUP INT; read _; kill -TERM 0; command -p sleep 2; kill -KILL 0`

// A Tree is a process and all that it starts.
//
// Its processes share a group with a watchdog shell, which ends the group if
// this process is killed. Those that have left the group are found through their
// parents by [Tree.Terminate] and [Tree.Kill]. One that has left the group and lost
// its parent, as a daemon has, is out of reach.
type Tree struct {
	watchdog *exec.Cmd
	known    []Process
}

// StartTree starts cmd as the root of a tree. The caller waits for cmd, and calls
// [Tree.Kill] once in the end.
func StartTree(cmd *exec.Cmd) (*Tree, error) {
	watchdog := &exec.Cmd{
		Path: "/bin/sh", Args: []string{"sh", "-c", watchdogScript}, Env: []string{}, Dir: "/",
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if _, err := watchdog.StdinPipe(); err != nil { // open until keeper.Wait
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, err
	}
	t := &Tree{watchdog: watchdog}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: watchdog.Process.Pid}
	if err := cmd.Start(); err != nil {
		t.Kill()
		return nil, err
	}
	if root, ok := Find(cmd.Process.Pid); ok {
		t.known = append(t.known, root)
	}
	return t, nil
}

// ID returns a [Process.ID] that is [Running] until the tree has been ended. If this process is killed,
// another can wait on it.
func (t *Tree) ID() string {
	watchdog, _ := Find(t.watchdog.Process.Pid) // the zero value's ID is never running
	return watchdog.ID()
}

// LowerPriority has the tree's processes, and those that they start, give way to all others.
func (t *Tree) LowerPriority() {
	const lowest = 19
	_ = syscall.Setpriority(syscall.PRIO_PGRP, t.watchdog.Process.Pid, lowest) // they run either way
}

// Terminate asks the tree's processes to exit.
func (t *Tree) Terminate() {
	t.refresh() // while every child still has its parent
	_ = syscall.Kill(-t.watchdog.Process.Pid, syscall.SIGTERM)
}

// Kill ends the tree's processes, and waits for that.
func (t *Tree) Kill() {
	const timeout = 5 * time.Second // for a process that is stuck in the kernel, or another user's
	for deadline := time.Now().Add(timeout); ; time.Sleep(5 * time.Millisecond) {
		t.refresh()
		_ = syscall.Kill(-t.watchdog.Process.Pid, syscall.SIGKILL)
		for _, p := range t.known {
			_ = syscall.Kill(p.PID, syscall.SIGKILL) // it may have exited since
		}
		if len(t.known) == 0 || time.Now().After(deadline) {
			break
		}
	}
	_ = t.watchdog.Wait() // last, since until then no other group can take its number
}

// refresh brings the list of known processes up to date.
func (t *Tree) refresh() {
	children := map[int][]Process{}
	var found []Process
	for _, pid := range pids() {
		p, ok := Find(pid)
		if !ok {
			continue
		}
		group, _ := syscall.Getpgid(pid)
		isSame := func(k Process) bool { return k.PID == pid && k.started == p.started }
		if group == t.watchdog.Process.Pid || slices.ContainsFunc(t.known, isSame) {
			found = append(found, p)
		} else {
			children[p.Parent] = append(children[p.Parent], p)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	t.known = found
}
