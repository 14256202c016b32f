//go:build !linux && !windows

package repo

import (
	"fmt"
	"syscall"
)

// FileID returns what a file keeps when it is renamed and a copy does not get, or ""
// if that is unknown. It leaves out the device, whose number may change at each boot.
func FileID(path string) string {
	var stat syscall.Stat_t
	if syscall.Stat(path, &stat) != nil {
		return ""
	}
	return fmt.Sprint(stat.Ino)
}
