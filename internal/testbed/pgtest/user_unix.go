//go:build unix

package pgtest

import (
	"os"
	"os/exec"
	"syscall"
)

// nobody is the user and group of the server when the tests are run by root, as whom
// it will not start.
const nobody = 65534

// quit is the signal for an immediate shutdown.
const quit = syscall.SIGQUIT

func dropRoot(cmd *exec.Cmd) {
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
}

// giveAway makes files the server's own.
func giveAway(paths ...string) (err error) {
	for i := 0; i < len(paths) && err == nil && os.Geteuid() == 0; i++ {
		err = os.Chown(paths[i], nobody, nobody)
	}
	return err
}
