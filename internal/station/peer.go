package station

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/proc"
	"huddle/internal/repo"
	"huddle/internal/team"
	"huddle/internal/team/target"
)

// ReportActivity tells a team what a peer that the bridge started has done. The team is
// that of the enrolled repository that it works in, or else its caller's.
//
// The peer is called by the name that its own hooks, if it has any, find in their
// environment, so both speak for one agent. Its alerts stay queued for those hooks:
// the bridge adds nothing to a prompt.
func (s *Station) ReportActivity(seen bridge.Activity) {
	const timeout = 5 * time.Second
	ctx, cancel := context.WithTimeout(s.ctx, timeout)
	defer cancel()
	if err := s.reportActivity(ctx, seen); err != nil && s.ctx.Err() == nil {
		s.log.Warn("cannot tell the team of a peer's work", "agent", seen.Agent, "error", err)
	}
}

func (s *Station) reportActivity(ctx context.Context, seen bridge.Activity) (err error) {
	c, ok := repo.Find(seen.Dir)
	if !ok {
		c.Root = seen.Dir
	} else if s.list.Paused(c) {
		return nil
	}
	teamName := cmp.Or(seen.By.Team, team.Default)
	call := team.Call{Who: team.Who{Name: team.Name(seen.Agent)}, Carry: team.CarryNone}
	var r *repository
	if s.list.Enrolled(c) {
		if r, err = s.follow(c.CommonDir); err != nil {
			return err
		}
		if teamName, err = r.team(ctx); err != nil {
			return err
		}
		call.Who.Repository = c.CommonDir
		call.Who.Checkout = c.Root
		call.Who.Branch = c.Branch()
	}
	switch seen.Action {
	case bridge.Joined: // if this process crashes, the peer is taken to have gone too
		self, _ := proc.Find(os.Getpid())
		call.Who.Client = seen.Peer
		call.Who.Process = self.ID()
	case bridge.Read, bridge.Edited:
		call.Touches = touchesOf(ctx, r, c, seen)
		if len(call.Touches) == 0 {
			return nil
		}
	case bridge.Ended:
		call.Then = team.Idle
	case bridge.Left:
		call.Then = team.Gone
	case bridge.Began:
	}
	_, err = s.call(ctx, teamName, call)
	return err
}

// touchesOf returns the touches for a peer's reads or edits in a checkout. R is nil if the repository
// is not followed. The radar is not told, since it finds edits by itself.
func touchesOf(ctx context.Context, r *repository, c repo.Checkout, seen bridge.Activity) (touches []team.Touch) {
	touch := team.Touch{Action: "read"}
	if seen.Action == bridge.Edited {
		touch.Action = "edit"
	}
	for _, path := range seen.Paths[:min(len(seen.Paths), team.MaxTargets)] {
		rel, ok := c.Rel(path)
		if !ok || rel == "." {
			continue
		}
		if r != nil {
			if ignored, err := r.radar().Ignored(ctx, c.Root, rel); ignored || err != nil {
				continue
			}
			touch.Checkout = c.Root
		}
		touch.Target = target.Target(rel)
		touches = append(touches, touch)
	}
	return touches
}

// Enrolled reports whether a folder is in a working tree of an enrolled repository.
func (s *Station) Enrolled(dir string) bool {
	c, _ := repo.Find(dir)
	_, inside := c.Rel(dir)
	return inside && s.list.Enrolled(c)
}

// Workplace returns the folder for a peer whose caller names none: the main
// checkout of the caller's team or, for a caller with no team, of the only enrolled
// repository. Failing that, it is a scratch folder.
func (s *Station) Workplace(ctx context.Context, by bridge.Caller) (string, error) {
	entries, err := s.list.Repositories()
	if err != nil {
		return "", err
	}
	teamless := cmp.Or(by.Team, team.Default) == team.Default
	for _, e := range entries {
		root := filepath.Dir(e.CommonDir)
		if c, _ := repo.Find(root); c.Root != root || c.CommonDir != e.CommonDir { // it is bare
			continue
		}
		r, err := s.follow(e.CommonDir)
		if err != nil {
			return "", err
		}
		if name, _ := r.team(ctx); name == by.Team || teamless && len(entries) == 1 {
			return root, nil
		}
	}
	scratch := s.list.Home.Path("scratch")
	return scratch, os.MkdirAll(scratch, 0o700)
}
