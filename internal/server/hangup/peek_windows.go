package hangup

// peek cannot peek at an overlapped socket, so the request's context decides.
func peek(uintptr) (more, end bool) { return false, false }
