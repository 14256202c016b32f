package install

import "golang.org/x/sys/unix"

// runsScripts reports whether a shell script in a folder can be run. Some administrators mount
// home folders with noexec.
func runsScripts(folder string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(folder, &fs) != nil || fs.Flags&unix.ST_NOEXEC == 0
}
