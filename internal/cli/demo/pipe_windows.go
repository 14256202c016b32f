package demo

import "os"

// abandoned reports false: here only a write finds out that a pipe's reader has gone.
func abandoned(*os.File) bool { return false }
