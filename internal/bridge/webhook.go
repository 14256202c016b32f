package bridge

import (
	"context"
	"encoding/json"
	"time"
)

// A WebhookKey identifies a [Webhook]. Each caller has its own, since they hold its credentials.
type WebhookKey struct {
	Task   string
	Member string // the [Caller.Member] that set it
	ID     string
}

// A Webhook is a caller's stored request to be notified of a task's progress.
type Webhook struct {
	WebhookKey
	Config   json.RawMessage // the address and credentials, in the form of the protocol that set it
	Notified int             // the task's last event that needs no notification
}

// A WebhookStore keeps webhooks, each with the replica that sends its notifications.
// A webhook is deleted with its task, and when the member that set it is revoked.
type WebhookStore interface {
	// SaveWebhook stores a webhook for this replica to send, in place of any with its key.
	// It reports false, and changes nothing, if that one has the same config.
	SaveWebhook(ctx context.Context, w Webhook) (changed bool, err error)

	// Webhooks lists a caller's webhooks on a task, by id.
	Webhooks(ctx context.Context, task, member string) ([]Webhook, error)

	// DeleteWebhook deletes a webhook, if there is one.
	DeleteWebhook(ctx context.Context, key WebhookKey) error

	// PendingWebhooks returns this replica's webhooks that have yet to be told of their
	// task's end, after taking over those of the replicas that have gone.
	PendingWebhooks(ctx context.Context) ([]Webhook, error)

	// WebhookPending reports whether a webhook is still stored with this config, and
	// is this replica's to send.
	WebhookPending(ctx context.Context, w Webhook) (bool, error)

	// MarkNotified stores a pending webhook's Notified. A time that is not zero says that
	// the webhook has had its last notification, and when it is to be deleted.
	MarkNotified(ctx context.Context, w Webhook, expires time.Time) error

	// ExpireWebhooks deletes the webhooks that have expired by now.
	ExpireWebhooks(ctx context.Context, now time.Time) error
}
