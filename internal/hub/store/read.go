package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/segmentio/encoding/json"

	"huddle/internal/team"
	"huddle/internal/team/rules"
)

// Load rebuilds a team, and says where its snapshot ends. It reads the snapshot,
// the notes and tickets, and the events since; never the rest of the history.
func (s *Store) Load(ctx context.Context, name string, opts rules.Options) (t *rules.Team, saved team.Seq, err error) {
	err = s.readTx(ctx, func(ctx context.Context, tx *sql.Tx) error {
		var snapshot []byte
		err := tx.QueryRowContext(ctx, `SELECT snapshot FROM teams WHERE name = $1`, name).Scan(&snapshot)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return fmt.Errorf("read snapshot: %w", err)
		}
		if t, err = rules.Restore(snapshot, opts); err != nil {
			return err
		}
		saved = t.Seq()
		restored := `SELECT body FROM ` + s.engine.dialect().restored +
			` WHERE team = $1 AND seq <= $2 AND kept = 2 ORDER BY seq`
		if err := scan(ctx, tx, t.Apply, restored, name, saved); err != nil {
			return err
		}
		return scan(ctx, tx, t.Apply, `SELECT body FROM events WHERE team = $1 AND seq > $2 ORDER BY seq`, name, saved)
	})
	if err != nil {
		return nil, 0, err
	}
	return t, saved, nil
}

// After returns up to limit of a team's events that follow seq, oldest first.
func (s *Store) After(ctx context.Context, name string, seq team.Seq, limit int) (events []team.Event, err error) {
	err = scan(ctx, s.reader, func(e team.Event) { events = append(events, e) },
		`SELECT body FROM events WHERE team = $1 AND seq > $2 ORDER BY seq LIMIT $3`, name, seq, limit)
	return events, s.engine.diagnose(err)
}

// Latest returns up to limit of a team's last events, oldest first.
func (s *Store) Latest(ctx context.Context, name string, limit int) (events []team.Event, err error) {
	err = scan(ctx, s.reader, func(e team.Event) { events = append(events, e) },
		`SELECT body FROM events WHERE team = $1 ORDER BY seq DESC LIMIT $2`, name, limit)
	slices.Reverse(events)
	return events, s.engine.diagnose(err)
}

func scan(ctx context.Context, q querier, use func(team.Event), query string, args ...any) error {
	err := each(ctx, q, func(rows *sql.Rows) error {
		var (
			body sql.RawBytes
			e    team.Event
		)
		if err := rows.Scan(&body); err != nil {
			return err
		}
		if err := json.Unmarshal(body, &e); err != nil {
			return err
		}
		use(e)
		return nil
	}, query, args...)
	if err != nil {
		return fmt.Errorf("read events: %w", err)
	}
	return nil
}

// A Listing names a stored team.
type Listing struct {
	Name    string
	Last    time.Time // of its latest event
	Unsaved int       // events since its snapshot
}

// Teams lists the stored teams by name.
func (s *Store) Teams(ctx context.Context) ([]Listing, error) {
	var teams []Listing
	err := each(ctx, s.reader, func(rows *sql.Rows) error {
		var (
			l  Listing
			at int64
		)
		err := rows.Scan(&l.Name, &at, &l.Unsaved)
		l.Last = time.UnixMilli(at)
		teams = append(teams, l)
		return err
	}, `SELECT name, coalesce((SELECT at FROM events WHERE team = name ORDER BY seq DESC LIMIT 1), 0),
		coalesce((SELECT max(seq) FROM events WHERE team = name) - snapshot_seq, 0) FROM teams ORDER BY name`)
	if err != nil {
		return nil, fmt.Errorf("list teams: %w", s.engine.diagnose(err))
	}
	return teams, nil
}
