package link

import (
	"context"
	"os"
	"path/filepath"
	"strconv"

	"huddle/internal/atomicfile"
	"huddle/internal/hub"
	"huddle/internal/rpc"
	"huddle/internal/team"
)

// followNotices follows the team's log for what is addressed to this member's person,
// until the link stops. Its place is kept in a file, so that what came while the
// machine was off is told once it is on. The place moves past a notice only once that has
// been sent.
func (l *Link) followNotices(notify func(context.Context, string, team.Event) error) {
	for {
		connected, release, err := l.Connected(l.ctx)
		if err != nil {
			return
		}
		err = l.followLog(connected, notify)
		release()
		l.log.Debug("lost the team's log", "error", err)
		l.PauseAfterFailure(l.ctx)
	}
}

func (l *Link) followLog(ctx context.Context, notify func(context.Context, string, team.Event) error) error {
	var place, saved team.Seq
	err := rpc.Log.DoFor(ctx, l.Client, l.Binding.Team, hub.LogQuery{}, func(recent []team.Event) error {
		if len(recent) > 0 {
			place = recent[len(recent)-1].Seq
		}
		return nil
	})
	if err != nil {
		return err
	}
	path := filepath.Join(l.folder, "noticed")
	keep := func() error {
		saved = place
		return atomicfile.Write(path, []byte(strconv.FormatInt(int64(place), 10)), 0o600)
	}
	kept, _ := os.ReadFile(path) // a new link starts from now
	if seq, err := strconv.ParseInt(string(kept), 10, 64); err == nil {
		place = min(place, team.Seq(seq)) // a team that was forgotten numbers its events anew
	}
	if err := keep(); err != nil {
		return err
	}
	return rpc.Log.DoFor(ctx, l.Client, l.Binding.Team, hub.LogQuery{All: true, After: place, Follow: true}, func(events []team.Event) error {
		for _, e := range events {
			if place = e.Seq; !e.ForPersonOf(l.Binding.Member) {
				continue
			}
			if err := notify(ctx, l.Binding.Handle, e); err != nil {
				return err
			}
			if err := keep(); err != nil {
				return err
			}
		}
		const stride = 1_000 // how much of the log may have to be read twice
		if place-saved > stride {
			return keep()
		}
		return nil
	})
}
