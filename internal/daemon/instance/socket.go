package instance

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/proc"
	"huddle/internal/sleep"
)

const socketFile = "hub.sock"

// maxSocketPath is the longest path of a socket that every system takes. If the
// state folder is deeper, the socket lives in a private temporary folder and
// the state folder holds a link to it.
const maxSocketPath = 103

// ErrNotRunning is the error of [Dial] when there is no hub.
var ErrNotRunning = errors.New("no hub is running")

var errNotRunning = fault.New(fault.Unavailable,
	"%w: an agent's first call starts one, and so does huddle serve", ErrNotRunning)

// Dial connects to the home's hub.
func Dial(ctx context.Context, home config.Home) (net.Conn, error) {
	conn, err := dialSocket(ctx, home)
	if !errors.Is(err, ErrNotRunning) || !listening(home) {
		return conn, err
	}
	// Either the hub has only just opened its socket, or it has stopped accepting
	// connections and the system's queue of them is full.
	const retryDelay = 50 * time.Millisecond
	if sleep.For(ctx, retryDelay) {
		conn, err = dialSocket(ctx, home)
	}
	if errors.Is(err, ErrNotRunning) && listening(home) {
		return nil, errUnresponsive
	}
	return conn, err
}

// listening reports whether the hub's process is running and has made its socket.
func listening(home config.Home) bool {
	hub, _ := readRecord(home) // without one, no process is named
	_, err := os.Stat(home.Path(socketFile))
	return err == nil && proc.Running(hub.Process)
}

func dialSocket(ctx context.Context, home config.Home) (net.Conn, error) {
	path := home.Path(socketFile)
	if linked, err := os.Readlink(path); err == nil {
		path = linked
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	switch {
	case errors.Is(err, os.ErrPermission):
		return nil, fault.New(fault.Unavailable, "reach the hub: %w", err)
	case err != nil && ctx.Err() == nil:
		return nil, errNotRunning
	}
	return conn, err
}

// Listen opens the local socket. The caller holds the hub's lock.
func Listen(ctx context.Context, home config.Home) (net.Listener, error) {
	name := home.Path(socketFile)
	path := name
	if len(path) > maxSocketPath {
		dir, err := os.MkdirTemp(shortTempDir(), "huddle-")
		if err != nil {
			return nil, err
		}
		path = filepath.Join(dir, socketFile)
		if err := os.Symlink(path, name); err != nil {
			return nil, errors.Join(err, os.Remove(dir))
		}
	}
	l, err := new(net.ListenConfig).Listen(ctx, "unix", path)
	if err != nil {
		return nil, err
	}
	return localListener{l, name}, nil
}

// A localListener removes its socket, and any link to it, when it closes.
type localListener struct {
	net.Listener
	name string
}

func (l localListener) Close() error {
	err := l.Listener.Close()
	if err == nil {
		removeSocket(l.name)
	}
	return err
}

func removeSocket(name string) {
	if linked, err := os.Readlink(name); err == nil {
		os.Remove(linked)
		os.Remove(filepath.Dir(linked))
	}
	os.Remove(name)
}

func shortTempDir() string {
	if dir := os.TempDir(); len(dir) < maxSocketPath/2 {
		return dir
	}
	return "/tmp"
}
