//go:build !windows

package atomicfile

// inUse reports false: only Windows refuses to replace a file that is open.
func inUse(error) bool { return false }
