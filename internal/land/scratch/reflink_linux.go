package scratch

import (
	"os"

	"golang.org/x/sys/unix"
)

// reflink makes a new file that shares the blocks of another until either is written. If it fails, it may
// leave an empty file.
func reflink(from, to string) error {
	return writeFrom(from, to, func(dst, src *os.File) error {
		return unix.IoctlFileClone(int(dst.Fd()), int(src.Fd()))
	})
}
