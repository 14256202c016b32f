package instance

import (
	"context"
	"net"
	"time"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/version"
)

// outdated reports whether this program should take over from the running hub.
func outdated(home config.Home) bool {
	hub, ok := readRecord(home)
	return ok && version.Installed().Supersedes(hub.Build)
}

var errOutdated = fault.New(fault.Unavailable, "%w of this version", ErrNotRunning)

// DialCurrent is [Dial], but fails with [ErrNotRunning] if this program should replace the hub.
func DialCurrent(ctx context.Context, home config.Home) (net.Conn, error) {
	conn, err := Dial(ctx, home)
	if err == nil && outdated(home) {
		conn.Close()
		return nil, errOutdated
	}
	return conn, err
}

// replaceOutdated stops or upgrades an outdated hub, and waits until that is done. The caller holds
// the start lock. One that a user started becomes this program, with its flags and
// environment. One that is running a task is left to finish it, and one that does
// not answer as expected is left too: a later call tries again.
func replaceOutdated(ctx context.Context, home config.Home) {
	client := PlainClient(home)
	defer client.Close()
	info, err := api.GetInfo.Do(ctx, client, rpc.None{})
	switch {
	case err != nil || info.Busy || !outdated(home):
	case info.Background:
		_, _ = Stop(ctx, home)
	default:
		if _, err := api.Succeed.Do(ctx, client, version.Installed().Program); err != nil {
			return
		}
		for outdated(home) && ctx.Err() == nil {
			time.Sleep(pollInterval)
		}
	}
}
