//go:build unix

package hangup

import (
	"errors"
	"syscall"
)

// peek reports whether a non-blocking socket has bytes waiting, or has ended.
func peek(fd uintptr) (more, end bool) {
	n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
	return err == nil && n > 0, err == nil && n == 0 || errors.Is(err, syscall.ECONNRESET)
}
