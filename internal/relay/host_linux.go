package relay

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"math"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"huddle/internal/caller"
	"huddle/internal/config"
	"huddle/internal/proc"
	"huddle/internal/relay/express"
	"huddle/internal/station/hook"
)

// parting is how long the hooks in progress have to finish once the hub is stopping.
const parting = time.Second

// Host runs the relay for the hooks that come by [express], until ctx ends and those in
// progress are done. The caller holds the hub's lock, and serves the local socket until
// this returns. Without it, hooks only take longer.
func Host(ctx context.Context, home config.Home, log *slog.Logger) {
	path := home.Path(express.Socket)
	os.Remove(path) // left by a crash
	l, err := net.ListenUnix("unixpacket", &net.UnixAddr{Name: path})
	if err != nil {
		log.Debug("hooks will run in their own processes", "error", err)
		return
	}
	var guests sync.WaitGroup
	stay, evict := context.WithCancel(context.WithoutCancel(ctx))
	defer evict()
	defer func() {
		defer time.AfterFunc(parting, evict).Stop()
		guests.Wait()
	}()
	defer l.Close()
	defer context.AfterFunc(ctx, func() { l.Close() })()
	for ctx.Err() == nil {
		conn, err := l.AcceptUnix()
		if err != nil { // it is closed or, for now, out of descriptors
			time.Sleep(10 * time.Millisecond)
			continue
		}
		guests.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(stay, func() { conn.Close() })()
			defer func() {
				if p := recover(); p != nil {
					log.Error("a hook failed", "panic", p)
				}
			}()
			host(stay, home, conn)
		})
	}
}

// host handles one hook, unless it cannot be sure of doing just what its process would.
func host(ctx context.Context, home config.Home, conn *net.UnixConn) {
	client, origin, ok := inspect(conn)
	if !ok {
		return
	}
	r := Relay{Home: home, Client: client, Origin: origin, hosted: true}
	longest := min(max(r.deadline(), coldDeadline)+2*time.Second, math.MaxUint8*time.Second)
	_ = conn.SetDeadline(time.Now().Add(longest)) // it fails only once closed
	if _, err := conn.Write([]byte{express.Accept, byte(longest / time.Second)}); err != nil {
		return
	}
	// The process may have given up waiting for that, and gone the usual way.
	if n, err := conn.Read(make([]byte, 1)); n == 0 || err != nil {
		return
	}
	in, input := io.Pipe()
	g := &guest{conn, in, make(chan struct{}, 1)}
	var listener sync.WaitGroup
	listener.Go(func() { g.listen(input) })
	defer listener.Wait()
	defer conn.Close()
	defer in.Close()
	r.In, r.Out = in, g
	r.Run(ctx)
}

// inspect finds out from the kernel what the process at the other end was started as.
// It reports false unless that is a hook, run from the hub's own binary.
func inspect(conn *net.UnixConn) (client hook.Client, origin caller.Origin, ok bool) {
	pid := peerOf(conn)
	about := "/proc/" + strconv.Itoa(pid) + "/"
	theirs, err1 := os.Stat(about + "exe")
	ours, err2 := os.Stat("/proc/self/exe")
	commandLine, err3 := os.ReadFile(about + "cmdline")
	environ, err4 := os.ReadFile(about + "environ")
	dir, err5 := os.Readlink(about + "cwd")
	process, found := proc.Find(pid)
	name, _, isHook := express.Invocation(string(commandLine))
	if errors.Join(err1, err2, err3, err4, err5) != nil || !found || !isHook || !os.SameFile(theirs, ours) {
		return "", origin, false
	}
	variables := "\x00" + string(environ)
	getenv := func(name string) string {
		_, value, _ := strings.Cut(variables, "\x00"+name+"=")
		value, _, _ = strings.Cut(value, "\x00")
		return strings.Clone(value) // so that nothing keeps the rest, with the agent's keys
	}
	return hook.Client(name), caller.Origin{Getenv: getenv, Parent: process.Parent, Dir: dir}, slices.Contains(hook.Clients(), hook.Client(name))
}

// peerOf returns the id of the process at the other end, or 0.
func peerOf(conn *net.UnixConn) (pid int) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if peer, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
				pid = int(peer.Pid)
			}
		})
	}
	return pid
}

// A guest is the standard input and output of a hook's process.
type guest struct {
	conn    *net.UnixConn
	input   *io.PipeReader
	printed chan struct{} // gets a value for each output, and is closed when the process has gone
}

// listen sorts what the process sends, until the connection is closed.
func (g *guest) listen(input *io.PipeWriter) {
	defer close(g.printed)
	defer input.Close()
	buf := make([]byte, express.MaxMessage)
	for {
		switch n, err := g.conn.Read(buf); {
		case err != nil || n == 0:
			return
		case buf[0] == express.Printed:
			g.printed <- struct{}{}
		case n == 1:
			input.Close()
		default:
			_, _ = input.Write(buf[1:n]) // the relay may have read enough
		}
	}
}

// Write returns once the process has printed the data.
func (g *guest) Write(data []byte) (n int, err error) {
	g.input.Close() // so that unread input cannot hold the answer up
	for chunk := range slices.Chunk(data, express.MaxMessage-1) {
		if _, err := g.conn.Write(append([]byte{express.Output}, chunk...)); err != nil {
			return n, err
		}
		if _, ok := <-g.printed; !ok {
			return n, io.ErrClosedPipe
		}
		n += len(chunk)
	}
	return n, nil
}
