//go:build unix

package proc

import (
	"os"
	"syscall"
)

// Replace turns this process into another program, with the same id, environment
// and standard files. It returns only if that fails.
func Replace(program string, args []string) error {
	return syscall.Exec(program, append([]string{program}, args...), os.Environ())
}
