package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// openTerminal returns the two ends of a new one.
func openTerminal(t *testing.T) (keyboard, terminal *os.File) {
	t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	check(t, err)
	t.Cleanup(func() { keyboard.Close() })
	check(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	check(t, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|unix.O_NOCTTY, 0)
	check(t, err)
	t.Cleanup(func() { terminal.Close() })
	return keyboard, terminal
}

func TestAskPutsPermissionsToATerminal(t *testing.T) {
	t.Parallel()
	keyboard, terminal := openTerminal(t)
	m := withFakePeer(t, "")
	for typed, reply := range map[string]string{"y\n": "allowed", "\n": "denied"} {
		cmd := m.Command(m.Home, "huddle", "ask", "fake", "permit")
		cmd.Stdin = terminal
		_, err := keyboard.WriteString(typed)
		check(t, err)
		got := m.Start(cmd).Wait()
		if wantReply(t, got, reply); !strings.Contains(got.Stderr, `fake asks to: rm -r build\x1b[2K`) {
			t.Errorf("the person was shown %q", got.Stderr)
		}
	}
}
