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
// until the link stops. Its offset is kept in a file, so that what came while the
// machine was off is told once it is on. The offset moves past a notice only once that has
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
	var offset, saved team.Seq
	err := rpc.Log.DoFor(ctx, l.Client, l.Binding.Team, hub.LogQuery{}, func(recent []team.Event) error {
		if len(recent) > 0 {
			offset = recent[len(recent)-1].Seq
		}
		return nil
	})
	if err != nil {
		return err
	}
	path := filepath.Join(l.folder, "noticed")
	keep := func() error {
		saved = offset
		return atomicfile.Write(path, []byte(strconv.FormatInt(int64(offset), 10)), 0o600)
	}
	kept, _ := os.ReadFile(path) // a new link starts from now
	if seq, err := strconv.ParseInt(string(kept), 10, 64); err == nil {
		offset = min(offset, team.Seq(seq)) // a team that was forgotten numbers its events anew
	}
	if err := keep(); err != nil {
		return err
	}
	return rpc.Log.DoFor(
		ctx,
		l.Client,
		l.Binding.Team,
		hub.LogQuery{All: true, After: offset, Follow: true},
		func(events []team.Event) error {
			for _, e := range events {
				offset = e.Seq
				if !e.ForPersonOf(l.Binding.Member) {
					continue
				}
				if err := notify(ctx, l.Binding.Handle, e); err != nil {
					return err
				}
				if err := keep(); err != nil {
					return err
				}
			}
			const saveEvery = 1_000 // how much of the log may have to be read twice
			if offset-saved > saveEvery {
				return keep()
			}
			return nil
		},
	)
}
