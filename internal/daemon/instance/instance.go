// Package instance finds, starts, replaces and stops the one hub that a state folder has.
package instance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"huddle/internal/bridge"
	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/proc"
	"huddle/internal/repo"
	"huddle/internal/server/api"
)

// Files in the state folder.
const (
	LogFile   = "hub.log"
	hubLock   = "hub.lock"   // held by the hub for as long as it runs
	startLock = "start.lock" // held by whoever is starting one
)

const (
	startTimeout = 9 * time.Second
	pollInterval = 5 * time.Millisecond
)

// Client returns a client of the home's hub that fails if there is none, and
// replaces one that is outdated.
func Client(home config.Home) *api.Client {
	return newClient(home, func(ctx context.Context, home config.Home) (net.Conn, error) {
		if conn, err := DialCurrent(ctx, home); !errors.Is(err, errOutdated) {
			return conn, err
		}
		return DialOrStart(ctx, home)
	})
}

// PlainClient returns a client of whichever hub the home has. It starts and replaces none.
func PlainClient(home config.Home) *api.Client { return newClient(home, Dial) }

// StartingClient returns a client that starts the home's hub whenever there is none.
func StartingClient(home config.Home) *api.Client { return newClient(home, DialOrStart) }

// newClient returns a client whose calls fail with [ErrUnresponsive] if the hub freezes.
func newClient(home config.Home, dial func(context.Context, config.Home) (net.Conn, error)) *api.Client {
	return api.NewMonitoredClient(func(ctx context.Context) (net.Conn, error) { return dial(ctx, home) }, monitor{home})
}

// DialOrStart is [Dial], starting a hub in the background or replacing an outdated
// one if need be. However many callers race, one hub is started.
func DialOrStart(ctx context.Context, home config.Home) (net.Conn, error) {
	if conn, err := DialCurrent(ctx, home); !errors.Is(err, ErrNotRunning) {
		return conn, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	conn, err := start(ctx, home)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("it does not answer: see %s, and end it with huddle stop", home.Path(LogFile))
	}
	if err != nil {
		return nil, fault.New(fault.Unavailable, "start the hub: %w", err)
	}
	return conn, nil
}

func start(ctx context.Context, home config.Home) (net.Conn, error) {
	if err := home.Create(); err != nil {
		return nil, err
	}
	starting := flock.New(home.Path(startLock))
	defer starting.Close()
	if _, err := starting.TryLockContext(ctx, pollInterval); err != nil {
		return nil, err
	}
	replaceOutdated(ctx, home)
	var exited <-chan error
	for {
		if conn, err := Dial(ctx, home); !errors.Is(err, ErrNotRunning) {
			return conn, err
		}
		if exited == nil && !running(home) { // A hub that holds the lock is starting or stopping.
			var err error
			if exited, err = spawn(home); err != nil {
				return nil, err
			}
		}
		select {
		case err := <-exited:
			return nil, err
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// running reports whether a process holds the hub's lock.
func running(home config.Home) bool {
	lock := flock.New(home.Path(hubLock))
	defer lock.Close()
	locked, err := lock.TryRLock() // A shared lock keeps two callers from taking each other for the hub.
	return err == nil && !locked
}

// spawn starts a hub that outlives this process. If it ends sooner, the channel
// gets an error with what it logged.
func spawn(home config.Home) (<-chan error, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := OpenLog(home)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	from, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(context.Background(), self, "serve", "--background", "--home", string(home))
	cmd.Dir = string(home)
	cmd.Env = hubEnviron()
	cmd.Stderr = log
	proc.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan error, 1)
	go func() { // ends with the hub, or with this process
		_ = cmd.Wait()
		err := fmt.Errorf("it ended at once: %s", cmd.ProcessState)
		if data, _ := os.ReadFile(home.Path(LogFile)); int64(len(data)) > from {
			err = errors.New(string(bytes.TrimPrefix(bytes.TrimSpace(data[from:]), []byte("huddle: "))))
		}
		exited <- err
	}()
	return exited, nil
}

// hubEnviron returns the environment of a hub that a client starts: what git, peers
// and a notification command need, and none of that client's keys.
func hubEnviron() []string {
	env := append([]string{}, repo.Environ()...) // A nil environment would pass on all of ours.
	for _, name := range slices.Concat(config.Variables(), bridge.Basics(), []string{
		"DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY",
		"GOCOVERDIR", // for a build that measures coverage
	}) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// OpenLog opens the hub's log for appending, first setting a large one aside.
func OpenLog(home config.Home) (*os.File, error) {
	const large = 8 << 20
	path := home.Path(LogFile)
	if info, err := os.Stat(path); err == nil && info.Size() > large {
		_ = os.Rename(path, path+".old") // if it fails, the log grows on
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}
