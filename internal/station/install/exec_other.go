//go:build !linux

package install

import "runtime"

// runsScripts reports whether a shell script in a folder can be run.
func runsScripts(string) bool { return runtime.GOOS != "windows" }
