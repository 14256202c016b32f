package a2a

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"huddle/internal/bridge"
	"huddle/internal/sleep"
)

// The limits on push configs.
const (
	maxTaskConfigs = 10
	maxConfigs     = 10_000
	keepConfig     = 10 * time.Minute // after its task has ended
)

// A pusher notifies webhooks each time a task halts. Their configs hold callers'
// secrets, and are kept in memory only. Each has a goroutine, so that a slow
// webhook holds up no other.
type pusher struct {
	handler *handler
	poster  poster
	log     *slog.Logger

	mu    sync.Mutex
	tasks map[a2a.TaskID]map[string]*webhook
	count int

	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
}

type webhook struct {
	config a2a.PushConfig
	stop   context.CancelFunc
}

func newPusher(h *handler, opts Options) *pusher {
	p := &pusher{
		handler: h, poster: newPoster(opts.AllowPrivatePush), log: cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		tasks: make(map[a2a.TaskID]map[string]*webhook),
	}
	p.life, p.stop = context.WithCancel(context.Background())
	return p
}

func (p *pusher) close() {
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	p.workers.Wait()
}

// check refuses a config, which may be nil, that could never be notified.
func (p *pusher) check(config *a2a.PushConfig) error {
	if config == nil {
		return nil
	}
	return p.poster.check(config.URL)
}

// add has a webhook told of what comes after the cursor. It replaces any with its id.
func (p *pusher) add(c call, at cursor, config a2a.PushConfig) (*a2a.PushConfig, error) {
	config.TaskID, config.ID = a2a.TaskID(at.ID), cmp.Or(config.ID, rand.Text())
	p.mu.Lock()
	defer p.mu.Unlock()
	p.removeLocked(config.TaskID, config.ID)
	switch {
	case p.life.Err() != nil:
		return nil, refuse(a2a.ErrServerError, "the hub is stopping, and will send no notification for task %s", at.ID)
	case len(p.tasks[config.TaskID]) >= maxTaskConfigs || p.count >= maxConfigs:
		return nil, refuse(a2a.ErrInvalidParams, "task %s can take no more push configs, at %d a task and %d in all: delete some", at.ID, maxTaskConfigs, maxConfigs)
	case p.tasks[config.TaskID] == nil:
		p.tasks[config.TaskID] = make(map[string]*webhook)
	}
	ctx, stop := context.WithCancel(withCall(p.life, c))
	p.tasks[config.TaskID][config.ID] = &webhook{config, stop}
	p.count++
	p.workers.Go(func() {
		if err := p.serve(ctx, at, config); err != nil && ctx.Err() == nil {
			p.log.Warn("push notifications have stopped", "task", at.ID, "error", err)
		}
		sleep.For(ctx, keepConfig)
		p.mu.Lock()
		defer p.mu.Unlock()
		if ctx.Err() == nil { // else it has been removed, and its id may be another's
			p.removeLocked(config.TaskID, config.ID)
		}
	})
	return &config, nil
}

func (p *pusher) removeLocked(task a2a.TaskID, id string) {
	if hook := p.tasks[task][id]; hook != nil {
		hook.stop()
		p.count--
		if delete(p.tasks[task], id); len(p.tasks[task]) == 0 {
			delete(p.tasks, task)
		}
	}
}

// serve notifies a webhook until its task has ended. One that is set too late is
// told of the end at once.
func (p *pusher) serve(ctx context.Context, at cursor, config a2a.PushConfig) (err error) {
	for ended := false; !ended; ended = at.State.Final() {
		if at, err = p.nextHalt(ctx, at); err != nil {
			return err
		}
		task, err := p.handler.gather(ctx, cursor{at.Task, at.seq - 1}, true, new(0))
		if err != nil {
			return err
		}
		if err := p.poster.post(ctx, config, task, callIn(ctx).legacy); err != nil && ctx.Err() == nil {
			p.log.Warn("a push notification failed", "task", at.ID, "error", err)
		}
	}
	return nil
}

// nextHalt waits until a task halts after the cursor, unless it has ended.
func (p *pusher) nextHalt(ctx context.Context, at cursor) (cursor, error) {
	// A permission request stands for as long as its task is followed, and a webhook
	// is no sign that anyone will answer: so this waits it out from afar.
	for now := at; now.Permission != nil && now.seq == at.seq; {
		sleep.For(ctx, 250*time.Millisecond)
		var err error
		if now, err = p.handler.find(ctx, a2a.TaskID(at.ID)); cmp.Or(err, ctx.Err()) != nil {
			return at, cmp.Or(err, ctx.Err())
		}
	}
	err := p.handler.read(ctx, at.ID, at.seq, true, func(e bridge.Event) error {
		if e.Status != nil && halts(e.Status.State) {
			at = cursor{*e.Status, e.Seq}
			return io.EOF
		}
		return nil
	})
	return at, err
}

func (h *handler) CreateTaskPushConfig(ctx context.Context, config *a2a.PushConfig) (*a2a.PushConfig, error) {
	at, err := h.find(ctx, config.TaskID)
	if err = cmp.Or(err, h.push.check(config)); err != nil {
		return nil, err
	}
	return h.push.add(callIn(ctx), at, *config)
}

func (h *handler) ListTaskPushConfigs(ctx context.Context, req *a2a.ListTaskPushConfigRequest) (*a2a.ListTaskPushConfigResponse, error) {
	if _, err := h.find(ctx, req.TaskID); err != nil {
		return nil, err
	}
	h.push.mu.Lock()
	defer h.push.mu.Unlock()
	hooks, configs := h.push.tasks[req.TaskID], []*a2a.PushConfig{}
	for _, id := range slices.Sorted(maps.Keys(hooks)) {
		configs = append(configs, &hooks[id].config)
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
	return nil, refuse(a2a.ErrTaskNotFound, "task %s has no push config %q; none outlives a restart of the hub", req.TaskID, req.ID)
}

func (h *handler) DeleteTaskPushConfig(ctx context.Context, req *a2a.DeleteTaskPushConfigRequest) error {
	if _, err := h.find(ctx, req.TaskID); err != nil {
		return err
	}
	h.push.mu.Lock()
	defer h.push.mu.Unlock()
	h.push.removeLocked(req.TaskID, req.ID)
	return nil
}
