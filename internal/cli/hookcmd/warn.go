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

func (h Handler) warnedFile(req station.HookRequest) string {
	return h.Home.Entry(warnedDir, string(h.Client.Name())+":"+cmp.Or(req.Event.Session, req.Process))
}

func (h Handler) wasWarned(req station.HookRequest) bool {
	_, err := os.Lstat(h.warnedFile(req))
	return err == nil
}

// firstWarning records that a session's user is being warned, and reports whether that is
// the first time. If that cannot be recorded it reports false, or the warning would come at every event.
func (h Handler) firstWarning(req station.HookRequest) bool {
	if h.wasWarned(req) || caller.PrepareSessionDir(h.Home.Path(warnedDir)) != nil {
		return false
	}
	f, err := os.OpenFile(h.warnedFile(req), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return false
	}
	f.Close()
	return true
}

// warn returns the notice for a failure, the first time in a session.
func (h Handler) warn(req station.HookRequest, cause error) string {
	if !h.firstWarning(req) {
		return ""
	}
	const format = "Huddle's checking is off for now: %v. Work goes on unchecked until it recovers; run huddle doctor."
	return fmt.Sprintf(format, cause)
}
