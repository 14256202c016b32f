package store

import (
	"context"
	"database/sql"
	"fmt"

	"huddle/internal/team"
)

// QueueNotices has each later commit also store a notice of every event that is for
// the person. It must be called before the first commit.
func (s *Store) QueueNotices() { s.queuesNotices = true }

func (s *Store) addNotices(ctx context.Context, tx *sql.Tx, changes []*Change) error {
	if !s.queuesNotices {
		return nil
	}
	for _, c := range changes {
		for i := range c.Events {
			if !c.Events[i].ForPerson() {
				continue
			}
			_, err := tx.ExecContext(ctx, `INSERT INTO notices (team, seq) VALUES ($1, $2)`, c.Team, c.Events[i].Seq)
			if err != nil {
				return fmt.Errorf("add notice: %w", err)
			}
		}
	}
	return nil
}

// TeamsWithNotices lists the teams that have notices, by name. A notice whose event
// has been deleted does not count.
func (s *Store) TeamsWithNotices(ctx context.Context) ([]string, error) {
	return column[string](ctx, s.reader, `SELECT DISTINCT team FROM notices AS n
		WHERE EXISTS (SELECT 1 FROM events AS e WHERE e.team = n.team AND e.seq = n.seq) ORDER BY team`)
}

// NextNotice returns the event of a team's oldest notice, as it is stored now. It
// finds none if another replica leads the team, and takes the team if none does.
func (s *Store) NextNotice(ctx context.Context, name string) (event team.Event, found bool, err error) {
	if _, err := s.replica.Lead(ctx, name); err != nil {
		return team.Event{}, false, err
	}
	if _, leads := s.replica.Epoch(name); !leads {
		return team.Event{}, false, nil
	}
	err = scan(ctx, s.reader, func(e team.Event) { event, found = e, true },
		`SELECT body FROM notices AS n JOIN events AS e ON e.team = n.team AND e.seq = n.seq
		WHERE n.team = $1 ORDER BY n.seq LIMIT 1`, name)
	return event, found, err
}

// DeleteNotices deletes a team's notices up to that of an event. It deletes none if the
// event is gone, since a team that has been forgotten numbers its events anew.
func (s *Store) DeleteNotices(ctx context.Context, name string, through team.Event) error {
	_, err := s.writer.ExecContext(ctx, `DELETE FROM notices WHERE team = $1 AND seq <= $2
		AND EXISTS (SELECT 1 FROM events WHERE team = $1 AND seq = $2 AND at = $3)`,
		name, through.Seq, through.At.UnixMilli())
	return err
}
