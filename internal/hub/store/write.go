package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/segmentio/encoding/json"

	"huddle/internal/team"
)

// A Change is what to store for one team, in the order of its fields.
type Change struct {
	Team   string
	Epoch  Epoch // in which the team was loaded
	Erase  bool  // delete all that is stored for the team
	Events []team.Event

	// Snapshot, if not nil, is the team's state after the event SnapshotSeq.
	Snapshot    []byte
	SnapshotSeq team.Seq
}

// Empty reports whether there is nothing to store. To commit such a change is to
// check that the team is still led in its epoch.
func (c *Change) Empty() bool { return !c.Erase && len(c.Events) == 0 && c.Snapshot == nil }

// deletes reports whether the change removes something that a user wants gone.
func (c *Change) deletes() bool {
	return c.Erase || slices.ContainsFunc(c.Events, func(e team.Event) bool { return e.Kind == team.Forgot })
}

// An eventRow is an event as it is stored and backed up.
type eventRow struct {
	Team string          `json:"team"`
	Seq  int64           `json:"seq"`
	At   int64           `json:"at"`
	Kept int64           `json:"kept"`
	Body json.RawMessage `json:"body"`
}

// Commit stores all of the changes, one for each team, durably, or none. Only with
// [ErrUnsure] is it unknown which.
func (s *Store) Commit(ctx context.Context, changes ...*Change) error {
	rows, err := eventRows(changes)
	if err != nil {
		return err
	}
	err = s.engine.commit(ctx, changes, func(ctx context.Context, tx *sql.Tx) error {
		for _, c := range changes {
			if err := prepareTeam(ctx, tx, c); err != nil {
				return err
			}
		}
		if err := s.engine.addEvents(ctx, tx, rows); err != nil {
			return fmt.Errorf("add events: %w", err)
		}
		if err := s.addNotices(ctx, tx, changes); err != nil {
			return err
		}
		for _, c := range changes {
			if err := finishTeam(ctx, tx, c); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && slices.ContainsFunc(changes, (*Change).deletes) {
		s.engine.scrub(ctx)
	}
	return err
}

func eventRows(changes []*Change) ([]eventRow, error) {
	var rows []eventRow
	for _, c := range changes {
		rows = slices.Grow(rows, len(c.Events))
		for i := range c.Events {
			e := &c.Events[i]
			body, err := json.Marshal(e)
			if err != nil {
				return nil, fmt.Errorf("encode event: %w", err)
			}
			rows = append(rows, eventRow{
				Team: c.Team,
				Seq:  int64(e.Seq),
				At:   e.At.UnixMilli(),
				Kept: keptValue(e.Kind),
				Body: body,
			})
		}
	}
	return rows, nil
}

// prepareTeam does what comes before a change's events.
func prepareTeam(ctx context.Context, tx *sql.Tx, c *Change) error {
	if c.Erase {
		if err := eraseTeam(ctx, tx, c.Team); err != nil {
			return err
		}
	}
	if len(c.Events) > 0 && c.Events[0].Seq == 1 {
		if _, err := tx.ExecContext(ctx, `INSERT INTO teams (name) VALUES ($1)`, c.Team); err != nil {
			return fmt.Errorf("add team: %w", err)
		}
	}
	return nil
}

func eraseTeam(ctx context.Context, tx *sql.Tx, name string) error {
	for _, statement := range []string{
		`DELETE FROM notices WHERE team = $1`,
		`DELETE FROM events WHERE team = $1`,
		`DELETE FROM teams WHERE name = $1`,
	} {
		if _, err := tx.ExecContext(ctx, statement, name); err != nil {
			return fmt.Errorf("erase team: %w", err)
		}
	}
	return nil
}

// finishTeam does what comes after a change's events.
func finishTeam(ctx context.Context, tx *sql.Tx, c *Change) error {
	for i := range c.Events {
		if e := &c.Events[i]; e.Kind == team.Forgot {
			if err := forget(ctx, tx, c.Team, e); err != nil {
				return err
			}
		}
	}
	if c.Snapshot == nil {
		return nil
	}
	const save = `UPDATE teams SET snapshot_seq = $1, snapshot = $2 WHERE name = $3`
	if _, err := tx.ExecContext(ctx, save, c.SnapshotSeq, c.Snapshot, c.Team); err != nil {
		return fmt.Errorf("save snapshot: %w", err)
	}
	return nil
}

// The values of the column "kept". Queries spell them out, as SQLite needs to use its partial index.
const (
	keptUntilPruned = 0
	keptForever     = 1
	keptAndReplayed = 2 // it is not in snapshots, so it is applied whenever the team is loaded
)

// keptValue returns the value of the column "kept" for a kind of event.
func keptValue(kind team.EventKind) int64 {
	switch {
	case kind.Restores():
		return keptAndReplayed
	case kind.Kept():
		return keptForever
	}
	return keptUntilPruned
}

// Prune deletes a team's activity from before a time, as far as its snapshot
// has made it needless. It works in small steps, between which commits go on.
func (s *Store) Prune(ctx context.Context, name string, before time.Time) error {
	const step = 2_000
	for after := int64(0); ; after += step {
		var first, at int64
		err := s.reader.QueryRowContext(ctx,
			`SELECT coalesce(min(seq), 0), coalesce(min(at), 0) FROM (SELECT seq, at FROM events
			WHERE team = $1 AND seq > $2 AND kept = 0 AND seq <= (SELECT snapshot_seq FROM teams WHERE name = $1)
			ORDER BY seq LIMIT 1) AS oldest`, name, after).Scan(&first, &at)
		if err != nil || first == 0 || at >= before.UnixMilli() {
			return err
		}
		after = first - 1
		_, err = s.writer.ExecContext(ctx, `DELETE FROM events WHERE team = $1 AND seq > $2 AND kept = 0 AND at < $3
			AND seq <= $4 AND seq <= (SELECT snapshot_seq FROM teams WHERE name = $1)`, name, after, before.UnixMilli(),
			after+step)
		if err != nil {
			return err
		}
	}
}
