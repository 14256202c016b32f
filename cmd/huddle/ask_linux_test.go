package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"huddle/internal/bridge"
	"huddle/internal/daemon/instance"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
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

func TestAskStopsAskingOnceAPermissionIsAnsweredElsewhere(t *testing.T) {
	t.Parallel()
	near, far := withFakePeer(t, ""), withFakePeer(t, "")
	declareRemote(near, "far", far, far.Serve(), "fake")
	for peer, answerer := range map[string]*huddletest.Machine{"fake": near, "far": far} {
		_, terminal := openTerminal(t)
		cmd := near.Command(near.Home, "huddle", "ask", peer, "permit")
		cmd.Stdin = terminal
		asking := near.Start(cmd)
		waiting := func(m *huddletest.Machine) []bridge.Task { return listTasks(m, "--state", "input-required").Tasks }
		testbed.Eventually(t, "the peer asks", func() bool { return len(waiting(near)) == 1 })
		client := instance.Client(answerer.State())
		check(t, client.Permit(t.Context(), bridge.Caller{Local: true}, waiting(answerer)[0].ID, true))
		client.Close()
		got := asking.Wait()
		wantReply(t, got, "allowed")
		if !strings.Contains(got.Stderr, "answered elsewhere") {
			t.Errorf("the person was shown %q", got.Stderr)
		}
	}
}
