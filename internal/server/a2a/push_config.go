package a2a

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"

	"huddle/internal/bridge"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// The limits on push configs.
const (
	maxTaskConfigs = 10     // of one caller
	maxConfigs     = 10_000 // that wait for their task's end, on one replica
	maxConfigSize  = 16 << 10
)

// check refuses a config, which may be nil, that could never be notified.
func (p *pusher) check(config *a2a.PushConfig) error {
	const longestID = 256
	if config == nil {
		return nil
	}
	data, _ := json.Marshal(config) // a config always encodes
	if len(data) > maxConfigSize || len(config.ID) > longestID {
		return refuse(a2a.ErrInvalidParams, "a push config may have %d bytes, and its id %d", maxConfigSize, longestID)
	}
	return p.poster.check(config.URL)
}

// add stores the caller's config, in place of any with its id, and has its webhook told
// of what follows an event. Setting the same config again changes nothing.
func (p *pusher) add(ctx context.Context, task string, after int, config a2a.PushConfig) (*a2a.PushConfig, error) {
	c := callIn(ctx)
	ctx = context.WithoutCancel(ctx) // the task runs on if its caller hangs up
	config.TaskID = a2a.TaskID(task)
	config.ID = cmp.Or(config.ID, rand.Text())
	w := bridge.Webhook{WebhookKey: bridge.WebhookKey{Task: task, Member: c.by.Member, ID: config.ID}, Notified: after}
	w.Config, _ = json.Marshal(subscription{Peer: c.peer, Legacy: c.legacy, Config: config}) // it always encodes

	p.mu.Lock()
	defer p.mu.Unlock()
	existing, err := p.store.Webhooks(ctx, task, c.by.Member)
	if err != nil {
		return nil, errStore(task, err)
	}
	replaces := slices.ContainsFunc(existing, func(other bridge.Webhook) bool { return other.ID == w.ID })
	if !replaces && (len(existing) >= maxTaskConfigs || len(p.senders) >= maxConfigs) {
		return nil, refuse(a2a.ErrInvalidParams,
			"task %s can take no more push configs, at %d a task and %d in all: delete some", task, maxTaskConfigs,
			maxConfigs)
	}
	changed, err := p.store.SaveWebhook(ctx, w)
	if err != nil {
		return nil, errStore(task, err)
	}
	if changed {
		p.startLocked(w)
	}
	return &config, nil
}

func errStore(task string, err error) error {
	return refuse(a2a.ErrServerError,
		"the push configs of task %s cannot be read or stored now; try again: %v", task, err)
}

func (h *handler) CreateTaskPushConfig(ctx context.Context, config *a2a.PushConfig) (*a2a.PushConfig, error) {
	at, err := h.find(ctx, config.TaskID)
	if err = cmp.Or(err, h.push.check(config)); err != nil {
		return nil, err
	}
	return h.push.add(ctx, at.ID, at.seq, *config)
}

// ListTaskPushConfigs lists only the caller's own configs, since they hold credentials.
func (h *handler) ListTaskPushConfigs(
	ctx context.Context,
	req *a2a.ListTaskPushConfigRequest,
) (*a2a.ListTaskPushConfigResponse, error) {
	at, err := h.find(ctx, req.TaskID)
	if err != nil {
		return nil, err
	}
	webhooks, err := h.push.store.Webhooks(ctx, at.ID, callIn(ctx).by.Member)
	if err != nil {
		return nil, errStore(at.ID, err)
	}
	configs := []*a2a.PushConfig{}
	for _, w := range webhooks {
		var sub subscription
		if err := json.Unmarshal(w.Config, &sub); err != nil {
			return nil, errStore(at.ID, err)
		}
		configs = append(configs, &sub.Config)
	}
	return &a2a.ListTaskPushConfigResponse{Configs: configs}, nil
}

// GetTaskPushConfig returns the task's first config if none is named, as 0.3 allows.
func (h *handler) GetTaskPushConfig(ctx context.Context, req *a2a.GetTaskPushConfigRequest) (*a2a.PushConfig, error) {
	list, err := h.ListTaskPushConfigs(ctx, &a2a.ListTaskPushConfigRequest{TaskID: req.TaskID})
	if err != nil {
		return nil, err
	}
	for _, config := range list.Configs {
		if req.ID == "" || req.ID == config.ID {
			return config, nil
		}
	}
	return nil, refuse(a2a.ErrTaskNotFound, "task %s has no push config %q", req.TaskID, req.ID)
}

func (h *handler) DeleteTaskPushConfig(ctx context.Context, req *a2a.DeleteTaskPushConfigRequest) error {
	at, err := h.find(ctx, req.TaskID)
	if err != nil {
		return err
	}
	key := bridge.WebhookKey{Task: at.ID, Member: callIn(ctx).by.Member, ID: req.ID}
	h.push.mu.Lock()
	defer h.push.mu.Unlock()
	if err := h.push.store.DeleteWebhook(context.WithoutCancel(ctx), key); err != nil {
		return errStore(at.ID, err)
	}
	h.push.stopLocked(key)
	return nil
}
