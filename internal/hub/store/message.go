package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"huddle/internal/bridge"
)

const (
	findMessage = `SELECT task, seq FROM task_messages JOIN tasks ON id = task
		WHERE digest = $1 AND $2 IN (sent_to, id, context) ORDER BY task LIMIT 1`

	// addMessage stores a message unless its key is stored, and returns the task that has it.
	addMessage = `INSERT INTO task_messages (digest, sent_to, task, seq) VALUES ($1, $2, $3, $4)
		ON CONFLICT (digest, sent_to) DO UPDATE SET task = task_messages.task RETURNING task`
)

// Message implements [bridge.Store].
func (s *Store) Message(ctx context.Context, key bridge.MessageKey) (bridge.Message, bool, error) {
	m := bridge.Message{MessageKey: key}
	err := s.findMessage.QueryRowContext(ctx, key.Digest, text(key.SentTo)).Scan(&m.Task, &m.Seq)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return bridge.Message{}, false, nil
	case err != nil:
		return bridge.Message{}, false, fmt.Errorf("look up message: %w", s.engine.diagnose(err))
	}
	return m, true, nil
}

// addMessages stores the records' messages. It returns the tasks that must not be
// stored, because another task has accepted their message first.
func addMessages(ctx context.Context, tx *sql.Tx, records []bridge.Record) (duplicates []string, err error) {
	var messages []bridge.Message
	for i := range records {
		messages = append(messages, records[i].Messages...)
	}
	if len(messages) == 0 {
		return nil, nil
	}
	add, err := tx.PrepareContext(ctx, addMessage)
	if err != nil {
		return nil, err
	}
	defer add.Close()
	// Replicas that lock rows in the same order cannot deadlock.
	slices.SortStableFunc(messages, func(a, b bridge.Message) int {
		return cmp.Or(cmp.Compare(a.Digest, b.Digest), cmp.Compare(a.SentTo, b.SentTo))
	})
	for _, m := range messages {
		var first string
		err := add.QueryRowContext(ctx, messageColumns(m)...).Scan(&first)
		if err != nil {
			return nil, fmt.Errorf("add message: %w", err)
		}
		if first != m.Task {
			duplicates = append(duplicates, m.Task)
		}
	}
	return duplicates, nil
}

// messageColumns returns the arguments of [addMessage].
func messageColumns(m bridge.Message) []any {
	return []any{text(m.Digest), text(m.SentTo), text(m.Task), int64(m.Seq)}
}
