package cluster

import (
	"cmp"
	"syscall"

	"golang.org/x/sys/unix"
)

// setUserTimeout is a [net.Dialer.Control] that has a connection fail once what it has
// sent has gone unacknowledged for five seconds, rather than for a quarter of an hour.
// Nothing else would end it between two replicas that both still reach the database.
func setUserTimeout(_, _ string, c syscall.RawConn) error {
	const milliseconds = 5_000
	var set error
	err := c.Control(func(fd uintptr) {
		set = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, milliseconds)
	})
	return cmp.Or(err, set)
}
