package instance

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"time"

	"huddle/internal/atomicfile"
	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/version"
)

// buildFile, in the state folder, says which build the hub is. A client reads it
// to learn that the hub is older, at no cost of a round trip.
const buildFile = "hub.json"

func recordBuild(home config.Home) error {
	data, err := json.Marshal(version.Installed())
	if err != nil {
		return err
	}
	return atomicfile.Write(home.Path(buildFile), data, 0o600)
}

// outdated reports whether this program should take over from the running hub.
func outdated(home config.Home) bool {
	var running version.Build
	data, err := os.ReadFile(home.Path(buildFile))
	if err != nil {
		return errors.Is(err, os.ErrNotExist)
	}
	return json.Unmarshal(data, &running) == nil && version.Installed().Supersedes(running)
}

var errOutdated = fault.New(fault.Unavailable, "%w of this version", ErrNotRunning)

// DialCurrent is [Dial], but takes a hub that this program should replace for none.
func DialCurrent(ctx context.Context, home config.Home) (net.Conn, error) {
	conn, err := Dial(ctx, home)
	if err == nil && outdated(home) {
		conn.Close()
		return nil, errOutdated
	}
	return conn, err
}

// dialUnderstood is [DialOrStart], but refuses a hub that could not be replaced and is
// too old to record its build. Such a hub understands today's hooks, and little else.
func dialUnderstood(ctx context.Context, home config.Home) (net.Conn, error) {
	conn, err := DialOrStart(ctx, home)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(home.Path(buildFile)); errors.Is(err, os.ErrNotExist) {
		conn.Close()
		return nil, fault.New(fault.Unavailable, "the running hub is of an older Huddle, and cannot make way while it is in the foreground or runs a task: "+
			"end it with huddle stop and, if you had started it yourself, run huddle serve again")
	}
	return conn, nil
}

// retire has an outdated hub make way, and waits until it has. The caller holds
// the start lock. One that a user started becomes this program, with its flags and
// environment. One that is running a task is left to finish it, and one that does
// not answer as expected is left too: a later call tries again.
func retire(ctx context.Context, home config.Home) {
	client := plainClient(home)
	defer client.Close()
	info, err := client.Info(ctx)
	switch {
	case err != nil || info.Busy || !outdated(home):
	case info.Background:
		_, _ = Stop(ctx, home)
	case client.Succeed(ctx, version.Installed().Program) == nil:
		for outdated(home) && ctx.Err() == nil {
			time.Sleep(poll)
		}
	}
}
