package instance

import (
	"context"
	"errors"
	"time"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/proc"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/sleep"
)

// stopTimeout is how long a hub has to end, not counting its drain, before it is killed.
const stopTimeout = 9 * time.Second

// Stop ends the home's hub and waits until its process has let go of everything.
// It reports whether there was one. A hub that has frozen is killed, which loses
// nothing that it has acknowledged.
func Stop(ctx context.Context, home config.Home) (bool, error) {
	if !running(home) {
		return false, nil
	}
	err := shutDown(ctx, home)
	if errors.Is(err, ErrUnresponsive) {
		err = kill(ctx, home)
	}
	return true, err
}

// shutDown asks the hub to end, and waits until it has. It fails with [ErrUnresponsive]
// if the hub freezes or takes too long.
func shutDown(ctx context.Context, home config.Home) error {
	client := PlainClient(home)
	defer client.Close()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := time.AfterFunc(stopTimeout, func() { cancel(errUnresponsive) })
	defer timeout.Stop()
	asked := 0 // the PID of the hub that has been asked
	for running(home) {
		info, err := api.GetInfo.Do(ctx, client, rpc.None{})
		switch {
		case errors.Is(err, ErrUnresponsive):
			return err
		case err != nil: // The hub is starting or stopping.
		case asked == 0:
			asked = info.PID
			timeout.Reset(info.Drain + stopTimeout)
			_, _ = api.Stop.Do(ctx, client, rpc.None{}) // The lock shows whether it has stopped.
		case asked != info.PID: // a client has already started another
			return nil
		}
		if !sleep.For(ctx, pollInterval) {
			return context.Cause(ctx)
		}
	}
	return nil
}

// kill ends the process that holds the hub's lock, and waits until it has gone. A hub
// records its process on taking the lock, with a start time that no later process shares.
func kill(ctx context.Context, home config.Home) error {
	hub, _ := readRecord(home) // Without a record, no process is named.
	if err := proc.Kill(hub.Process); err != nil && running(home) {
		return fault.New(fault.Unavailable, "the hub does not answer, and cannot be ended from here: "+
			"kill the huddle serve process that has %s open", home.Path(hubLock))
	}
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	for running(home) {
		if latest, _ := readRecord(home); latest != hub { // a client has already started another
			break
		}
		if !sleep.For(ctx, pollInterval) {
			return fault.New(fault.Unavailable, "the hub was killed, but has not ended: it may be waiting for a disk")
		}
	}
	return nil
}
