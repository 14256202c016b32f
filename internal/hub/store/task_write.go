package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/segmentio/encoding/json"

	"huddle/internal/bridge"
)

var _ bridge.Store = (*Store)(nil)

const (
	addTask = `INSERT INTO tasks (id, member, team, peer, context, dir, token, state, open, updated, last, body)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`
	addTaskEvents = `INSERT INTO task_events (task, last, body) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`
)

// taskColumns returns the arguments of [addTask].
func (s *Store) taskColumns(rec *bridge.Record) ([]any, error) {
	t := &rec.Task
	open := int64(1)
	if t.State.Final() {
		open = 0
	}
	body, err := json.Append(nil, t, 0)
	if err != nil {
		return nil, fmt.Errorf("encode task: %w", err)
	}
	return []any{
		text(t.ID), text(t.Caller.Member), text(t.Caller.Team), text(t.Peer), text(t.Context), s.engine.verbatim(t.Dir),
		s.engine.verbatim(rec.Token),
		string(t.State), open, t.Updated.UnixNano(), int64(rec.Last), string(body),
	}, nil
}

// SaveTasks implements [bridge.Store].
func (s *Store) SaveTasks(ctx context.Context, records []bridge.Record) (taken []string, err error) {
	err = s.engine.commit(ctx, nil, func(ctx context.Context, tx *sql.Tx) (err error) {
		var own []bridge.Record
		if own, taken, err = s.replica.own(ctx, tx, records); err != nil {
			return fmt.Errorf("lock tasks: %w", err)
		}
		duplicates, err := addMessages(ctx, tx, own)
		if err != nil {
			return err
		}
		taken = append(taken, duplicates...)
		isDuplicate := func(rec bridge.Record) bool { return slices.Contains(duplicates, rec.Task.ID) }
		return s.putTasks(ctx, tx, slices.DeleteFunc(slices.Clone(own), isDuplicate))
	})
	if err != nil {
		return nil, err
	}
	return taken, nil
}

func (s *Store) putTasks(ctx context.Context, tx *sql.Tx, records []bridge.Record) error {
	putTask, err := tx.PrepareContext(ctx, addTask+` ON CONFLICT (id) DO UPDATE SET token = excluded.token,
		state = excluded.state, open = excluded.open, updated = excluded.updated,
		last = excluded.last, body = excluded.body`)
	if err != nil {
		return err
	}
	defer putTask.Close()
	addEvents, err := tx.PrepareContext(ctx, addTaskEvents)
	if err != nil {
		return err
	}
	defer addEvents.Close()

	var body []byte
	for i := range records {
		rec := &records[i]
		columns, err := s.taskColumns(rec)
		if err != nil {
			return err
		}
		if _, err := putTask.ExecContext(ctx, columns...); err != nil {
			return fmt.Errorf("save task: %w", err)
		}
		if len(rec.Events) == 0 {
			continue
		}
		if body, err = json.Append(body[:0], rec.Events, 0); err != nil {
			return fmt.Errorf("encode task's events: %w", err)
		}
		if _, err := addEvents.ExecContext(ctx, rec.Task.ID, int64(rec.Last), string(body)); err != nil {
			return fmt.Errorf("add task's events: %w", err)
		}
	}
	return nil
}

// ForgetTasks implements [bridge.Store].
func (s *Store) ForgetTasks(ctx context.Context, id, team string) (n int, err error) {
	key := "id"
	value := id
	if id == "" {
		key = "team"
		value = team
	}
	err = transact(ctx, s.writer, nil, func(ctx context.Context, tx *sql.Tx) error {
		n, err = deleteTasks(ctx, tx, key, value)
		return err
	})
	if err != nil {
		return 0, err
	}
	if n > 0 {
		s.engine.scrub(ctx)
	}
	return n, nil
}

// deleteTasks deletes the final tasks that have a value in a column, and counts them.
func deleteTasks(ctx context.Context, tx *sql.Tx, key, value string) (int, error) {
	// The ids come first, lest a task that ends between two statements leave its events.
	ids, err := column[string](ctx, tx, `DELETE FROM tasks WHERE open = 0 AND `+key+` = $1 RETURNING id`, text(value))
	for _, table := range []string{"task_events", "task_messages", "webhooks"} {
		for i := 0; err == nil && i < len(ids); i++ {
			_, err = tx.ExecContext(ctx, `DELETE FROM `+table+` WHERE task = $1`, ids[i])
		}
	}
	if err != nil {
		return 0, fmt.Errorf("delete tasks: %w", err)
	}
	return len(ids), nil
}
