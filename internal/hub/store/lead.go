package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/fault"
)

// Epoch returns the epoch in which this replica leads a team, as far as it has heard,
// and whether it does. A nil Replica, which is a lone hub's, leads every team.
func (r *Replica) Epoch(team string) (Epoch, bool) {
	if r == nil {
		return 0, true
	}
	s := r.current.Load()
	return s.epoch, s.life.Err() == nil && s.leads(team)
}

// Lead returns the epoch of the replica that leads a team, after taking the team if
// none does. It waits for a database that is out of reach, up to [WaitTimeout].
// On a nil Replica it returns 0.
func (r *Replica) Lead(ctx context.Context, team string) (leader Epoch, err error) {
	if epoch, ok := r.Epoch(team); ok {
		return epoch, nil
	}
	err = r.retrying(ctx, func(s *session) error {
		return s.use(ctx, func(ctx context.Context) error {
			// A lock can be shared only if it is free, or this session's own.
			err := s.conn.QueryRowContext(ctx,
				`INSERT INTO leads (team, term) VALUES ($1, $2) ON CONFLICT (team) DO UPDATE
				SET term = CASE WHEN pg_try_advisory_xact_lock_shared(leads.term) THEN excluded.term ELSE leads.term END
				RETURNING term`, team, int64(s.epoch)).Scan(&leader)
			if err == nil && leader == s.epoch {
				s.teams.Store(team, true)
			}
			return err
		})
	})
	return leader, err
}

// HandOver makes a team another replica's, if it is this one's. Nothing of the team
// may be waiting to be committed, or be kept in memory afterwards.
func (r *Replica) HandOver(ctx context.Context, team string, to Epoch) error {
	s := r.current.Load()
	return s.use(ctx, func(ctx context.Context) error {
		s.teams.Delete(team)
		_, err := s.conn.ExecContext(ctx, `UPDATE leads SET term = $3 WHERE team = $1 AND term = $2`, team,
			int64(s.epoch), int64(to))
		return err
	})
}

// Led lists the teams that this replica leads, those just handed to it included.
func (r *Replica) Led(ctx context.Context) ([]string, error) {
	return column[string](ctx, r.pool, `SELECT team FROM leads WHERE term = $1 ORDER BY team`,
		int64(r.current.Load().epoch))
}

// retrying runs f in a live session, and again in the next if it returns [ErrMoved].
func (r *Replica) retrying(ctx context.Context, f func(*session) error) error {
	timeout := time.NewTimer(WaitTimeout)
	defer timeout.Stop()
	for {
		changed := r.Changed()
		if s := r.current.Load(); s.life.Err() == nil {
			if err := f(s); !errors.Is(err, ErrMoved) {
				return err
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-r.life.Done():
			return fault.New(fault.Unavailable, "the hub is stopping")
		case <-timeout.C:
			return fault.New(fault.Unavailable,
				"the hub cannot reach its database, so nothing was stored; try again later: %w",
				cmp.Or(r.Err(), ErrMoved))
		}
	}
}

// Runner returns the replica that runs a task, or 0 if the task is final or unknown.
func (r *Replica) Runner(ctx context.Context, task string) (int64, error) {
	ids, err := column[int64](ctx, r.pool, `SELECT runner FROM tasks WHERE id = $1 AND open = 1`, text(task))
	if len(ids) == 0 {
		return 0, err
	}
	return ids[0], err
}

// adopt takes over the unfinished tasks of the replicas that have gone.
func (r *Replica) adopt(ctx context.Context) error {
	_, err := r.pool.ExecContext(ctx, `UPDATE tasks SET runner = $1 WHERE id IN (SELECT id FROM tasks WHERE open = 1
		AND runner NOT IN (SELECT id FROM replicas WHERE NOT gone) FOR UPDATE SKIP LOCKED)`, r.id)
	return err
}

// own returns the records of the tasks that this replica may change, and the ids of
// the rest. None of them can be adopted before the transaction ends.
func (r *Replica) own(
	ctx context.Context,
	tx *sql.Tx,
	records []bridge.Record,
) (own []bridge.Record, taken []string, err error) {
	if r == nil {
		return records, nil, nil
	}
	ids := make([]string, len(records))
	for i := range records {
		ids[i] = records[i].Task.ID
	}
	taken, err = column[string](ctx, tx,
		`WITH locked AS MATERIALIZED (SELECT id, runner FROM tasks WHERE id = ANY($1) FOR UPDATE)
		SELECT id FROM locked WHERE runner <> $2`, ids, r.id)
	isTaken := func(rec bridge.Record) bool { return slices.Contains(taken, rec.Task.ID) }
	return slices.DeleteFunc(slices.Clone(records), isTaken), taken, err
}
