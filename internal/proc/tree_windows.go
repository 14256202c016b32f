package proc

import (
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A Tree is a process and all that it starts. They share a job object, which the
// system ends if this process is killed.
type Tree struct{ job windows.Handle }

// StartTree starts cmd as the root of a tree. The caller waits for cmd, and calls
// [Tree.Kill] once in the end.
func StartTree(cmd *exec.Cmd) (*Tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	t := &Tree{job}
	if err := t.start(cmd); err != nil {
		t.Kill()
		return nil, err
	}
	return t, nil
}

func (t *Tree) start(cmd *exec.Cmd) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if err := t.setLimits(limits); err != nil {
		return err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	if err := cmd.Start(); err != nil {
		return err
	}
	root, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false,
		uint32(cmd.Process.Pid))
	if err == nil {
		err = windows.AssignProcessToJobObject(t.job, root)
		_ = windows.CloseHandle(root)
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return err
}

// ID returns "", which is never [Running]: the tree ends as soon as this process does.
func (*Tree) ID() string { return "" }

// LowerPriority has the tree's processes, and those that they start, give way to all others.
func (t *Tree) LowerPriority() {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
		windows.JOB_OBJECT_LIMIT_PRIORITY_CLASS
	limits.BasicLimitInformation.PriorityClass = windows.IDLE_PRIORITY_CLASS
	_ = t.setLimits(limits) // they run either way
}

func (t *Tree) setLimits(limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION) error {
	_, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

// Terminate does nothing: Windows cannot ask a process without a window to exit.
func (*Tree) Terminate() {}

// Kill ends the tree's processes.
func (t *Tree) Kill() {
	_ = windows.TerminateJobObject(t.job, 1)
	_ = windows.CloseHandle(t.job)
}
