package repo

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// FileID returns an identity that survives a rename and differs in a copy, or ""
// if that is unknown. Linux reuses inode numbers, so it includes the time of creation.
func FileID(path string) string {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_BTIME, &stat) != nil {
		return ""
	}
	return fmt.Sprintf("%d-%d.%d", stat.Ino, stat.Btime.Sec, stat.Btime.Nsec)
}
