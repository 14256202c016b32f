package scratch

import "golang.org/x/sys/unix"

// reflink makes a new file that shares the blocks of another until either is written.
func reflink(from, to string) error { return unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) }
