package atomicfile

import (
	"errors"

	"golang.org/x/sys/windows"
)

// inUse reports whether a rename may have failed because another process, such as a
// hook or a virus scanner, has one of the files open.
func inUse(err error) bool {
	return errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}
