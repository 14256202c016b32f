package instance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/sleep"
)

// A Starter says who started a hub's process.
type Starter int

// The values of [Starter].
const (
	ByUser    Starter = iota
	ByClient          // in the background
	ByUpgrade         // an older hub has replaced itself with this program
)

// A Lock makes its holder the home's hub.
type Lock struct{ file *flock.Flock }

// Claim takes the hub's lock, and records this program as the hub's build.
// A hub that a user starts takes over from one that a client started, or that is
// outdated, unless that would fail a task.
func Claim(ctx context.Context, home config.Home, by Starter) (*Lock, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if by == ByUser { // In the other cases, the client that starts this hub holds the lock.
		starting := flock.New(home.Path(startLock))
		defer starting.Close()
		if _, err := starting.TryLockContext(ctx, pollInterval); err != nil {
			return nil, fmt.Errorf("wait for another start: %w", err)
		}
	}
	client := PlainClient(home)
	defer client.Close()
	for lock := flock.New(home.Path(hubLock)); ctx.Err() == nil; time.Sleep(pollInterval) {
		if locked, err := lock.TryLock(); err != nil {
			return nil, err
		} else if locked {
			return initLock(home, lock)
		}
		info, err := api.GetInfo.Do(ctx, client, rpc.None{})
		switch {
		case errors.Is(err, ErrUnresponsive):
			return nil, err
		case err != nil: // The other hub is starting or stopping.
		case by == ByClient, !info.Background && !outdated(home):
			return nil, fault.New(fault.Unavailable,
				"a hub is already running for %s (pid %d, at %s): use it, or end it with huddle stop",
				home, info.PID, info.Addr)
		case info.Busy:
			return nil, fault.New(fault.Unavailable, "the hub of %s (pid %d) is running a task: "+
				"try again once huddle tasks shows it done, or end both with huddle stop", home, info.PID)
		default:
			_, _ = api.Stop.Do(ctx, client, rpc.None{}) // The lock shows whether it has stopped.
		}
	}
	return nil, fault.New(fault.Unavailable,
		"another hub holds %s and does not answer: end it with huddle stop", home.Path(hubLock))
}

// initLock prepares the state folder for the hub that has just locked file.
func initLock(home config.Home, file *flock.Flock) (*Lock, error) {
	// These files are from an earlier hub, and must not be taken for this one's.
	removeSocket(home.Path(socketFile))
	os.Remove(home.Path(unresponsiveFile))
	if err := writeRecord(home); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Lock{file}, nil
}

// Close lets another hub run.
func (l *Lock) Close() error { return l.file.Close() }

// AwaitLoss returns when ctx ends, or when the state folder has been deleted and
// nothing could reach or stop the hub. It reports whether that has happened.
func (l *Lock) AwaitLoss(ctx context.Context) bool {
	const checkInterval = 2 * time.Second
	for sleep.For(ctx, checkInterval) {
		held, _ := l.file.Stat()
		current, err := os.Stat(l.file.Path())
		replaced := err == nil && !os.SameFile(held, current)
		if replaced || errors.Is(err, os.ErrNotExist) {
			return true
		}
	}
	return false
}
