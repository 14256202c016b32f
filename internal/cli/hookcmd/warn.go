package hookcmd

import (
	"cmp"
	"fmt"
	"os"

	"huddle/internal/cli/caller"
	"huddle/internal/station"
)

// warnedDir holds an empty file for each session whose user has been told that
// checking is off.
const warnedDir = "warned"

func (r Relay) marker(req station.HookRequest) string {
	return r.Home.Entry(warnedDir, string(r.Client.Name())+":"+cmp.Or(req.Event.Session, req.Process))
}

func (r Relay) warned(req station.HookRequest) bool {
	_, err := os.Lstat(r.marker(req))
	return err == nil
}

// firstWarning records that a session's user is being warned, and reports whether that is
// the first time. It reports false if there is no way to tell only once.
func (r Relay) firstWarning(req station.HookRequest) bool {
	if r.warned(req) || caller.PrepareSessionDir(r.Home.Path(warnedDir)) != nil {
		return false
	}
	f, err := os.OpenFile(r.marker(req), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return false
	}
	f.Close()
	return true
}

// warn returns the notice for a failure, the first time in a session.
func (r Relay) warn(req station.HookRequest, cause error) string {
	if !r.firstWarning(req) {
		return ""
	}
	return fmt.Sprintf("Huddle's checking is off for now: %v. Work goes on unchecked until it recovers; run huddle doctor.", cause)
}
