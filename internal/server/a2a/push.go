package a2a

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"huddle/internal/bridge"
	"huddle/internal/retry"
	"huddle/internal/sleep"
)

const (
	keepConfig = 10 * time.Minute // after the notification of its task's end
	closeGrace = 2 * time.Second  // for the notifications that are due when the hub stops

	storeRetryDelay = 5 * time.Second        // after the store has failed
	permissionPoll  = 250 * time.Millisecond // while a permission request is open

	maxRetries = 5 // of a notification that may succeed later
)

// retryDelay returns about 1, 4, 16, 64 and 256 seconds, for the retries from 0 to 4.
func retryDelay(retries int) time.Duration {
	const doublingsPerRetry = 2
	return retry.Backoff{First: time.Second, Max: 256 * time.Second}.Delay(doublingsPerRetry * retries)
}

// A pusher notifies webhooks each time a task halts. The store says how far each has
// been notified, so a crash can repeat a notification but not lose one. Each webhook has
// a goroutine, so that a slow one holds up no other.
type pusher struct {
	handler *handler
	store   bridge.WebhookStore
	poster  poster
	log     *slog.Logger

	mu      sync.Mutex // is held across a change to the store's configs, to keep senders in step
	senders map[bridge.WebhookKey]*sender

	open     context.Context // ends when closing begins, and with it every pause
	lifetime context.Context // ends after closeGrace, and with it every request
	closing  context.CancelFunc
	stop     context.CancelFunc
	workers  sync.WaitGroup
}

// A sender is the goroutine that notifies one webhook.
type sender struct {
	config json.RawMessage
	stop   context.CancelFunc
}

// A subscription is what is stored as [bridge.Webhook.Config].
type subscription struct {
	Peer   string         `json:"peer"`
	Legacy bool           `json:"legacy,omitempty"` // it was set in version 0.3
	Config a2a.PushConfig `json:"config"`
}

func newPusher(h *handler, store bridge.WebhookStore, opts Options) *pusher {
	p := &pusher{
		handler: h, store: store, poster: newPoster(opts.AllowPrivatePush),
		log: cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)), senders: make(map[bridge.WebhookKey]*sender),
	}
	p.lifetime, p.stop = context.WithCancel(context.Background())
	p.open, p.closing = context.WithCancel(p.lifetime)
	p.workers.Go(p.expire)
	return p
}

func (p *pusher) close() {
	p.mu.Lock()
	p.closing()
	p.mu.Unlock()
	defer time.AfterFunc(closeGrace, p.stop).Stop()
	p.workers.Wait()
	p.stop()
}

// expire deletes expired configs once a minute, until the pusher closes.
func (p *pusher) expire() {
	for more := true; more; more = sleep.For(p.open, time.Minute) {
		if err := p.store.ExpireWebhooks(p.lifetime, time.Now()); err != nil {
			p.log.Warn("cannot delete old push configs yet", "error", err)
		}
	}
}

// resume starts a sender for each stored webhook that is this hub's and has none.
func (p *pusher) resume(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	pending, err := p.store.PendingWebhooks(ctx)
	for _, w := range pending {
		if s := p.senders[w.WebhookKey]; s == nil || !bytes.Equal(s.config, w.Config) {
			p.startLocked(w)
		}
	}
	return err
}

// startLocked starts a webhook's sender in place of any that it has. Once the pusher is
// closing, that is left to the next hub.
func (p *pusher) startLocked(w bridge.Webhook) {
	p.stopLocked(w.WebhookKey)
	if p.open.Err() != nil {
		return
	}
	ctx, stop := context.WithCancel(p.lifetime)
	s := &sender{config: w.Config, stop: stop}
	p.senders[w.WebhookKey] = s
	p.workers.Go(func() {
		p.serve(ctx, w)
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.senders[w.WebhookKey] == s {
			p.stopLocked(w.WebhookKey)
		}
	})
}

func (p *pusher) stopLocked(key bridge.WebhookKey) {
	if s := p.senders[key]; s != nil {
		s.stop()
		delete(p.senders, key)
	}
}

// serve notifies a webhook until its task has ended. If the store fails, it waits and tries again.
func (p *pusher) serve(ctx context.Context, w bridge.Webhook) {
	var sub subscription
	if err := json.Unmarshal(w.Config, &sub); err != nil {
		p.log.Warn("a push config cannot be read", "task", w.Task, "error", err)
		return
	}
	ctx = withCall(ctx, call{peer: sub.Peer, by: bridge.Caller{Member: w.Member}})
	for {
		more, err := p.notifyNext(ctx, &w, sub)
		if errors.Is(err, a2a.ErrTaskNotFound) {
			more = false
			err = p.store.DeleteWebhook(ctx, w.WebhookKey)
		}
		if ctx.Err() != nil || err == nil && !more {
			return
		}
		if err != nil && !sleep.For(p.open, storeRetryDelay) {
			return
		}
	}
}

// notifyNext waits for the task's next halt, sends it and records that. It reports
// whether there can be more to send.
func (p *pusher) notifyNext(ctx context.Context, w *bridge.Webhook, sub subscription) (more bool, err error) {
	at, err := p.nextHalt(ctx, w.Task, w.Notified)
	if err != nil {
		return false, err
	}
	if pending, err := p.deliver(ctx, *w, sub, at); err != nil || !pending {
		return false, err
	}
	var expires time.Time
	if at.State.Final() {
		expires = time.Now().Add(keepConfig)
	}
	w.Notified = at.seq
	if err := p.store.MarkNotified(context.WithoutCancel(ctx), *w, expires); err != nil {
		p.log.Warn("a push notification may be repeated after a restart", "task", w.Task, "error", err)
	}
	return !at.State.Final(), nil
}

// deliver posts a task as of a halt, until the webhook takes it or no try is left. It
// sends nothing, and reports false, once the webhook has been deleted or replaced.
func (p *pusher) deliver(ctx context.Context, w bridge.Webhook, sub subscription, at cursor) (pending bool, err error) {
	for retries := 0; ; retries++ {
		task, err := p.handler.gather(ctx, cursor{at.Task, at.seq - 1}, true, new(0))
		if err != nil {
			return false, err
		}
		if pending, err := p.store.WebhookPending(ctx, w); err != nil || !pending {
			return false, err
		}
		failure := p.poster.post(ctx, sub.Config, task, sub.Legacy)
		switch {
		case failure == nil:
			return true, nil
		case ctx.Err() != nil:
			return false, ctx.Err()
		case !retryable(failure) || retries == maxRetries:
			p.log.Warn("a push notification failed", "task", w.Task, "error", failure)
			return true, nil
		case !sleep.For(p.open, retryDelay(retries)):
			return false, p.open.Err()
		}
	}
}

// nextHalt waits until a task halts after an event. If the task has ended by then, it
// returns that end.
func (p *pusher) nextHalt(ctx context.Context, id string, after int) (cursor, error) {
	// A permission request stands for as long as its task is followed, and a webhook is
	// no sign that anyone will answer. So the task is polled until the request is over.
	at, err := p.handler.find(ctx, a2a.TaskID(id))
	for err == nil && at.Permission != nil && at.seq <= after {
		if !sleep.For(ctx, permissionPoll) {
			return cursor{}, ctx.Err()
		}
		at, err = p.handler.find(ctx, a2a.TaskID(id))
	}
	if err != nil {
		return cursor{}, err
	}
	err = p.handler.read(ctx, id, after, true, func(e bridge.Event) error {
		if e.Status != nil && halts(e.Status.State) {
			at = cursor{*e.Status, e.Seq}
			return io.EOF
		}
		return nil
	})
	return at, err
}
