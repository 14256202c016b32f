//go:build unix

package hangup

import (
	"errors"
	"syscall"
)

// peek reports whether a non-blocking socket has bytes waiting, or has ended.
func peek(fd uintptr) (more, end bool) {
	n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
	if err != nil {
		return false, errors.Is(err, syscall.ECONNRESET)
	}
	return n > 0, n == 0
}
