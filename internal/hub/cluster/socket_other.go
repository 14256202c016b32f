//go:build !linux

package cluster

import "syscall"

// setUserTimeout leaves it to the system to give a silent connection up.
func setUserTimeout(string, string, syscall.RawConn) error { return nil }
