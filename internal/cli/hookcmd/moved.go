package hookcmd

import (
	"fmt"

	"huddle/internal/repo"
	"huddle/internal/station"
	"huddle/internal/station/hook"
)

// movedNotice tells the user, once in a session, that Huddle has stopped following an
// event's folder because its repository was moved. Otherwise it returns "".
func (h Handler) movedNotice(e hook.Event) string {
	if e.Phase == "" || e.Last() || !h.Client.Capabilities().Notices { // The notice would not be shown.
		return ""
	}
	c, found := repo.Find(e.Dir)
	cause := h.list().CheckMoved(c)
	fix := "huddle init here"
	if !found {
		cause = h.list().CheckWorktree(e.Dir)
		fix = "git worktree repair in the repository, with this worktree's path"
	}
	if cause == nil || !h.firstWarning(station.HookRequest{Event: e}) {
		return ""
	}
	return fmt.Sprintf("Huddle's checking is off: %v. Run %s.", cause, fix)
}
