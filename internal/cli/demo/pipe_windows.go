package demo

import "os"

// readerClosed reports false: here only a write finds out that a pipe's reader has gone.
func readerClosed(*os.File) bool { return false }
