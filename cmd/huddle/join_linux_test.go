package main

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

func TestJoinAsksOnTheTerminal(t *testing.T) {
	t.Parallel()
	remote := huddletest.NewRemote(t, shopFiles())
	ana, token := remote.Laptop(), remote.Token("ana")
	// join starts the command in a session of its own, which has the terminal if there is one.
	join := func(stdin io.Reader, terminal *os.File) *huddletest.Process {
		cmd := ana.Command(ana.Root, "huddle", "join", ana.URL)
		cmd.Stdin, cmd.ExtraFiles = stdin, []*os.File{terminal}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: terminal != nil, Ctty: 3}
		return ana.Start(cmd)
	}
	wantOutcome(t, join(strings.NewReader(token), nil).Wait(), 2, "Shared with that hub", "no terminal", "--yes")

	keyboard, terminal := openTerminal(t)
	press := func(keys string) {
		_, err := keyboard.WriteString(keys)
		check(t, err)
	}
	press("n\n")
	wantOutcome(t, join(strings.NewReader(token+"\ny\n"), terminal).Wait(), 3, "Join? [y/N]", "nothing was joined")
	wantOutcome(t, ana.Huddle(ana.Root, "leave"), 0, "has joined no hub")

	keyboard, terminal = openTerminal(t)
	echoes := func() bool {
		state, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
		check(t, err)
		return state.Lflag&unix.ECHO != 0
	}
	typing := join(terminal, terminal)
	testbed.Eventually(t, "what is typed is hidden", func() bool { return !echoes() })
	press(token + "\n")
	testbed.Eventually(t, "it is shown again", echoes)
	press("y\n")
	wantOutcome(t, typing.Wait(), 0, "Joined team shop")
}
