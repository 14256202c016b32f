package child_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/child"
	"huddle/internal/fault"
	"huddle/internal/proc"
	"huddle/internal/testbed"
)

// stubborn prints the ids of two processes that heed neither a signal to exit nor
// the end of their input. One has lost its parent.
const stubborn = `trap '' TERM; (sleep 300 & echo $!); echo $$; exec sleep 300`

func start(script string, env []string) (*child.Process, <-chan string) {
	p, err := child.Start([]string{"/bin/sh", "-c", script}, bridge.Options{Env: env})
	if err != nil {
		panic(err)
	}
	lines := make(chan string, 10)
	p.Listen(func(line []byte) { lines <- strings.TrimSpace(string(line)) }, nil)
	return p, lines
}

func path() []string { return []string{"PATH=" + os.Getenv("PATH")} }

func running(pid string) bool {
	n, _ := strconv.Atoi(pid)
	_, ok := proc.Find(n)
	return ok
}

func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_HUB") != "" {
		p, lines := start(stubborn, path())
		fmt.Println(<-lines, <-lines)
		<-p.Done()
		return
	}
	m.Run()
}

func TestCloseEndsTheTree(t *testing.T) {
	t.Parallel()
	p, lines := start(stubborn, path())
	orphan, root := <-lines, <-lines
	p.Close()
	if running(orphan) || running(root) {
		t.Errorf("still running: the orphan %t, the root %t", running(orphan), running(root))
	}
}

func TestKillingTheHubEndsTheTree(t *testing.T) {
	t.Parallel()
	hub := exec.CommandContext(t.Context(), os.Args[0])
	hub.Env = append(path(), "BE_THE_HUB=1")
	out, err := hub.StdoutPipe()
	if err = errors.Join(err, hub.Start()); err != nil {
		t.Fatal(err)
	}
	var orphan, root string
	if _, err := fmt.Fscan(out, &orphan, &root); err != nil || !running(orphan) || !running(root) {
		t.Fatalf("the tree did not start: %v", err)
	}
	_ = hub.Process.Kill()
	_ = hub.Wait()
	testbed.Eventually(t, "the tree has ended", func() bool { return !running(orphan) && !running(root) })
}

func TestCrashIsSeenThoughAChildHoldsTheOutput(t *testing.T) {
	t.Parallel()
	p, lines := start(
		`sleep 300 & echo $!; head -c 99999 /dev/zero | tr '\0' x >&2; echo out of memory >&2; exit 3`,
		path(),
	)
	defer p.Close()
	cause := p.Err().Error()
	if !strings.Contains(cause, "exit status 3: …x") || !strings.HasSuffix(cause, "out of memory") ||
		len(cause) > 4096 {
		t.Errorf("got the cause %q", cause)
	}
	if running(<-lines) {
		t.Error("its child was left running")
	}
}

func TestNoEnvironmentIsNotThisOne(t *testing.T) {
	t.Setenv("SECRET", "leaked")
	p, lines := start(`echo "[$SECRET]"`, nil)
	defer p.Close()
	if got := <-lines; got != "[]" {
		t.Errorf("got %s", got)
	}
}

func TestBatchFileIsGivenNoCommands(t *testing.T) {
	command := []string{"claude.CMD", "--model=a&b"}
	if _, err := child.Start(command, bridge.Options{}); fault.KindOf(err) != fault.Invalid {
		t.Errorf("got %v, want it refused", err)
	}
}

func TestLineOverTheLimitEndsTheProcess(t *testing.T) {
	t.Parallel()
	p, _ := start(`exec cat /dev/zero`, path())
	defer p.Close()
	if err := p.Err(); fault.KindOf(err) != fault.Limit {
		t.Errorf("got %v, want a limit", err)
	}
}

func TestSendToAProcessThatDoesNotReadCanBeCancelled(t *testing.T) {
	t.Parallel()
	p, lines := start(`head -c 1 >/dev/null; echo begun; exec sleep 300`, path())
	defer p.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-lines
		cancel()
	}()
	if err := p.Send(ctx, strings.Repeat("x", 4<<20)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
