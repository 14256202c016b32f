package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"huddle/internal/bridge"
)

var _ bridge.WebhookStore = (*Store)(nil)

// pendingWebhook selects the row that [Store.webhookArgs] describes.
const pendingWebhook = `task = $1 AND member = $2 AND id = $3 AND body = $4 AND sender = $5 AND expires = 0`

func (s *Store) webhookArgs(w bridge.Webhook) []any {
	return []any{text(w.Task), text(w.Member), text(w.ID), string(w.Config), s.senderID()}
}

// senderID returns this process's value for the column "sender".
func (s *Store) senderID() int64 {
	if s.replica == nil {
		return 0
	}
	return s.replica.id
}

// SaveWebhook implements [bridge.WebhookStore].
func (s *Store) SaveWebhook(ctx context.Context, w bridge.Webhook) (changed bool, err error) {
	const upsert = `INSERT INTO webhooks (task, member, id, body, sender, notified, expires)
		VALUES ($1, $2, $3, $4, $5, $6, 0) ON CONFLICT (task, member, id) DO UPDATE
		SET body = excluded.body, sender = excluded.sender, notified = excluded.notified, expires = 0
		WHERE webhooks.body <> excluded.body`
	n, err := affected(s.writer.ExecContext(ctx, upsert, append(s.webhookArgs(w), int64(w.Notified))...))
	if err != nil {
		return false, fmt.Errorf("save webhook: %w", err)
	}
	return n > 0, nil
}

// Webhooks implements [bridge.WebhookStore].
func (s *Store) Webhooks(ctx context.Context, task, member string) ([]bridge.Webhook, error) {
	return s.webhooks(ctx, `task = $1 AND member = $2`, text(task), text(member))
}

// PendingWebhooks implements [bridge.WebhookStore].
func (s *Store) PendingWebhooks(ctx context.Context) ([]bridge.Webhook, error) {
	if s.replica != nil {
		_, err := s.writer.ExecContext(ctx, `UPDATE webhooks SET sender = $1 WHERE (task, member, id) IN (
			SELECT task, member, id FROM webhooks WHERE expires = 0
			AND sender NOT IN (SELECT id FROM replicas WHERE NOT gone) FOR UPDATE SKIP LOCKED)`, s.senderID())
		if err != nil {
			return nil, fmt.Errorf("adopt webhooks: %w", err)
		}
	}
	return s.webhooks(ctx, `sender = $1 AND expires = 0`, s.senderID())
}

// WebhookPending implements [bridge.WebhookStore].
func (s *Store) WebhookPending(ctx context.Context, w bridge.Webhook) (bool, error) {
	found, err := s.webhooks(ctx, pendingWebhook, s.webhookArgs(w)...)
	return len(found) > 0, err
}

func (s *Store) webhooks(ctx context.Context, where string, args ...any) ([]bridge.Webhook, error) {
	var webhooks []bridge.Webhook
	err := each(ctx, s.reader, func(rows *sql.Rows) error {
		var w bridge.Webhook
		err := rows.Scan(&w.Task, &w.Member, &w.ID, (*[]byte)(&w.Config), &w.Notified)
		webhooks = append(webhooks, w)
		return err
	}, `SELECT task, member, id, body, notified FROM webhooks WHERE `+where+` ORDER BY id`, args...)
	if err != nil {
		return nil, fmt.Errorf("read webhooks: %w", s.engine.diagnose(err))
	}
	return webhooks, nil
}

// MarkNotified implements [bridge.WebhookStore].
func (s *Store) MarkNotified(ctx context.Context, w bridge.Webhook, expires time.Time) error {
	var millis int64
	if !expires.IsZero() {
		millis = expires.UnixMilli()
	}
	args := append(s.webhookArgs(w), int64(w.Notified), millis)
	_, err := s.writer.ExecContext(
		ctx,
		`UPDATE webhooks SET notified = $6, expires = $7 WHERE `+pendingWebhook,
		args...)
	return err
}

// DeleteWebhook implements [bridge.WebhookStore].
func (s *Store) DeleteWebhook(ctx context.Context, key bridge.WebhookKey) error {
	_, err := s.writer.ExecContext(ctx, `DELETE FROM webhooks WHERE task = $1 AND member = $2 AND id = $3`,
		text(key.Task), text(key.Member), text(key.ID))
	return err
}

// ExpireWebhooks implements [bridge.WebhookStore].
func (s *Store) ExpireWebhooks(ctx context.Context, now time.Time) error {
	_, err := s.writer.ExecContext(ctx, `DELETE FROM webhooks WHERE expires BETWEEN 1 AND $1`, now.UnixMilli())
	return err
}
