//go:build unix

package install

import "golang.org/x/sys/unix"

// mayWrite reports whether the system lets this user write to a file or folder that exists.
func mayWrite(path string) bool { return unix.Access(path, unix.W_OK) == nil }
