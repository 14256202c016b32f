//go:build !linux

package cluster

import "syscall"

// boundSilence leaves it to the system to give a silent connection up.
func boundSilence(string, string, syscall.RawConn) error { return nil }
