//go:build !linux && !windows

package repo

import (
	"fmt"
	"syscall"
)

// FileID returns an identity that survives a rename and differs in a copy, or ""
// if that is unknown. It leaves out the device, whose number may change at each boot.
func FileID(path string) string {
	var stat syscall.Stat_t
	if syscall.Stat(path, &stat) != nil {
		return ""
	}
	return fmt.Sprint(stat.Ino)
}
