//go:build unix

package demo

import (
	"os"

	"golang.org/x/sys/unix"
)

// readerClosed reports whether a file is a pipe that its reader has closed.
func readerClosed(f *os.File) bool {
	fds := []unix.PollFd{{Fd: int32(f.Fd()), Events: unix.POLLOUT}}
	_, err := unix.Poll(fds, 0)
	return err == nil && fds[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
