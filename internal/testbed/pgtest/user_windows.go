package pgtest

import (
	"os/exec"
	"syscall"
)

const quit = syscall.SIGKILL

func dropRoot(*exec.Cmd) {}

func giveAway(...string) error { return nil }
