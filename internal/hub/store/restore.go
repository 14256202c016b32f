package store

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/team"
)

// A Restoration is a backup that has been read through, and what to do with it.
type Restoration struct {
	Contents
	file    io.ReadSeeker
	only    string
	replace bool
}

// PrepareRestore checks that a team of a backup or, for "", all of it can be restored.
// Unless it is to replace them, none of its teams may be stored already.
func (s *Store) PrepareRestore(
	ctx context.Context,
	file io.ReadSeeker,
	only string,
	replace bool,
) (r *Restoration, err error) {
	r = &Restoration{file: file, only: only, replace: replace}
	if r.Contents, err = Inspect(file, only); err != nil {
		return nil, err
	}
	return r, r.checkNotStored(ctx, s.reader)
}

// Led returns the teams that must be led here, and out of memory, for [Store.Restore].
// A task can name a team that nothing else could.
func (r *Restoration) Led() []string {
	return slices.DeleteFunc(slices.Clone(r.Teams), func(name string) bool { return team.CheckName(name) != nil })
}

func (r *Restoration) checkNotStored(ctx context.Context, q querier) error {
	if r.replace {
		return nil
	}
	known, err := knownTeams(ctx, q)
	if err != nil {
		return fmt.Errorf("list teams: %w", err)
	}
	known = slices.DeleteFunc(known, func(name string) bool { return !slices.Contains(r.Teams, name) })
	if len(known) > 0 {
		return fault.New(fault.Refused, "the hub already has %s, so nothing was restored: "+
			"add --replace to put the backup's in its place, or choose another with --team",
			strings.Join(known, ", "))
	}
	return nil
}

// Restore stores all that was prepared, or nothing. A team that is replaced loses its
// events and final tasks; a task or token that is stored already is left as it is,
// and a revoked token stays revoked. This process's other commits wait meanwhile.
func (s *Store) Restore(ctx context.Context, r *Restoration) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Hour)
	defer cancel()
	var changes []*Change
	for _, name := range r.Led() {
		epoch, _ := s.replica.Epoch(name)
		changes = append(changes, &Change{Team: name, Epoch: epoch, Erase: true})
	}
	defer s.tokenChanges.notify()
	return s.engine.commit(ctx, changes, func(ctx context.Context, tx *sql.Tx) error {
		if err := r.checkNotStored(ctx, tx); err != nil {
			return err
		}
		for _, name := range r.Teams {
			if err := clearTeam(ctx, tx, name); err != nil {
				return err
			}
		}
		if _, err := r.file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		w := restorer{Store: s, tx: tx}
		if _, err := readBackup(r.file, r.only, func(l *backupLine) error { return w.add(ctx, l) }); err != nil {
			return fmt.Errorf("nothing was restored: %w", err)
		}
		r.LeftOut = w.leftOut
		return w.flush(ctx)
	})
}

func clearTeam(ctx context.Context, tx *sql.Tx, name string) error {
	if _, err := deleteTasks(ctx, tx, "team", name); err != nil {
		return err
	}
	return eraseTeam(ctx, tx, text(name))
}

// A restorer stores a backup's lines, the events some at a time.
type restorer struct {
	*Store
	tx      *sql.Tx
	events  []eventRow
	leftOut []string
}

func (w *restorer) add(ctx context.Context, l *backupLine) (err error) {
	const eventsAtOnce = 1_000
	switch {
	case l.Team != nil:
		_, err = w.tx.ExecContext(ctx, `INSERT INTO teams (name, snapshot_seq, snapshot) VALUES ($1, $2, $3)`,
			l.Team.Name, l.Team.SnapshotSeq, l.Team.Snapshot)
	case l.Event != nil:
		w.events = append(w.events, *l.Event)
		if len(w.events) == eventsAtOnce {
			err = w.flush(ctx)
		}
	case l.Task != nil:
		rec := bridge.Record{Task: l.Task.Task, Token: string(l.Task.Token), Last: l.Task.Last}
		rec.Task.Dir = string(l.Task.Dir)
		var columns []any
		if columns, err = w.taskColumns(&rec); err == nil {
			_, err = w.tx.ExecContext(ctx, addTask+` ON CONFLICT DO NOTHING`, columns...)
		}
	case l.TaskEvents != nil:
		_, err = w.tx.ExecContext(ctx, addTaskEvents, l.TaskEvents.Task, l.TaskEvents.Last, string(l.TaskEvents.Body))
	case l.Message != nil:
		_, err = w.tx.ExecContext(ctx, addMessage, messageColumns(l.Message.Message)...)
	case l.Notice != nil:
		_, err = w.tx.ExecContext(ctx, `INSERT INTO notices (team, seq) VALUES ($1, $2)`, l.Notice.Team, l.Notice.Seq)
	case l.Token != nil:
		var works bool
		works, err = restoreToken(ctx, w.tx, *l.Token)
		if !works {
			w.leftOut = append(w.leftOut, l.Token.Name+" in "+l.Token.Team)
		}
	}
	return err
}

func (w *restorer) flush(ctx context.Context) error {
	defer func() { w.events = w.events[:0] }()
	return w.engine.addEvents(ctx, w.tx, w.events)
}
