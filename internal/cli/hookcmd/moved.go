package hookcmd

import (
	"fmt"

	"huddle/internal/repo"
	"huddle/internal/station"
	"huddle/internal/station/hook"
)

// movedNotice tells the user, once in a session, that Huddle has stopped following an
// event's folder because its repository was moved. Otherwise it returns "".
func (r Relay) movedNotice(e hook.Event) string {
	if e.Phase == "" || e.Last() || !r.Client.Capabilities().Notices { // it would not be shown
		return ""
	}
	c, found := repo.Find(e.Dir)
	cause, fix := r.list().CheckMoved(c), "huddle init here"
	if !found {
		cause, fix = r.list().CheckWorktree(e.Dir), "git worktree repair in the repository, with this worktree's path"
	}
	if cause == nil || !r.firstWarning(station.HookRequest{Event: e}) {
		return ""
	}
	return fmt.Sprintf("Huddle's checking is off: %v. Run %s.", cause, fix)
}
