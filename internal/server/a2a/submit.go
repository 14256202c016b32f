package a2a

import (
	"cmp"
	"context"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"huddle/internal/bridge"
	"huddle/internal/bridge/wire/a2awire"
	"huddle/internal/fault"
)

// submit hands a message to the gateway: as a new task, or as the input that one
// waits for. A retry of a message joins the task that accepted it.
func (h *handler) submit(ctx context.Context, req *a2a.SendMessageRequest) (submission, error) {
	c := callIn(ctx)
	config := cmp.Or(req.Config, &a2a.SendMessageConfig{})
	err := cmp.Or(
		c.refusal, checkMessage(req.Message), checkHistory(config.HistoryLength), h.push.check(config.PushConfig),
	)
	if err != nil {
		return submission{}, err
	}
	var hints a2awire.Hints
	err = cmp.Or(a2awire.ReadMetadata(req.Metadata, &hints), a2awire.ReadMetadata(req.Message.Metadata, &hints))
	if err != nil {
		return submission{}, refuse(a2a.ErrInvalidParams, "%v", err)
	}
	prompt, err := partsFrom(req.Message.Parts)
	if err != nil {
		return submission{}, err
	}
	c.by.Chain = hints.Chain
	s, err := h.send(ctx, c.by, bridge.Request{
		Peer: c.peer, Context: req.Message.ContextID, Task: string(req.Message.TaskID), Message: req.Message.ID,
		Prompt: prompt, Format: hints.Format, Dir: hints.Dir, Permits: hints.Permits == nil || *hints.Permits,
	})
	if err != nil || config.PushConfig == nil {
		return s, protocolError(err, a2a.ErrUnsupportedOperation)
	}
	push := *config.PushConfig
	push.ID = cmp.Or(push.ID, req.Message.ID) // so that a retry sets no second one
	_, err = h.push.add(ctx, s.ID, s.after, push)
	return s, err
}

func (h *handler) send(ctx context.Context, by bridge.Caller, r bridge.Request) (submission, error) {
	var (
		at  cursor
		err error
	)
	if r.Task != "" {
		at, err = h.resume(ctx, by, r)
	} else {
		at.Task, err = h.gateway.Submit(ctx, by, r)
		if fault.KindOf(err) == fault.NotFound { // it is the peer that is missing, not a task
			err = refuse(a2a.ErrInvalidParams, "%v", err)
		}
	}
	if err != nil || at.RepeatOf == 0 {
		return submission{at, at.seq}, err
	}
	return h.rejoin(ctx, at.Task)
}

// rejoin returns the submission for a retry. It is answered with the task's present halt
// or its next, since an earlier one may be a request that no longer stands.
func (h *handler) rejoin(ctx context.Context, t bridge.Task) (submission, error) {
	now, err := h.find(ctx, a2a.TaskID(t.ID))
	s := submission{now, t.RepeatOf - 1}
	if err != nil || !halts(now.State) {
		return s, err
	}
	// Clients stop reading a stream at a halted task, so its reply has to come first.
	s.State = bridge.Working
	s.Permission = nil
	s.Cause = ""
	err = h.read(ctx, t.ID, s.after, false, func(e bridge.Event) error {
		if e.Status != nil && e.Seq <= now.seq {
			s.seq = e.Seq - 1
		}
		return nil
	})
	return s, err
}

func checkMessage(m *a2a.Message) error {
	if m == nil || m.ID == "" || m.Role == a2a.MessageRoleUnspecified {
		return refuse(a2a.ErrInvalidParams, "send a message with a messageId, a role and parts")
	}
	return nil
}

// resume gives a task the answer to its question or its permission request.
func (h *handler) resume(ctx context.Context, by bridge.Caller, r bridge.Request) (cursor, error) {
	at, err := h.find(ctx, a2a.TaskID(r.Task))
	switch {
	case err != nil:
		return at, err
	case r.Context != "" && r.Context != at.Context:
		return at, refuse(a2a.ErrInvalidParams, "task %s belongs to context %s", at.ID, at.Context)
	}
	waiting := at.Task
	if waiting.Permission != nil {
		if allow, ok := parseDecision(r.Prompt, waiting.Permission.Tool.ID); ok {
			r.Permit = &bridge.Decision{Allow: allow, Asked: waiting.Updated}
		}
	}
	// Even a message that is no answer goes to the gateway, since it may be a retry.
	at.Task, err = h.gateway.Submit(ctx, by, r)
	if waiting.Permission != nil && r.Permit == nil && fault.KindOf(err) == fault.Refused {
		err = refuse(a2a.ErrInvalidParams, "%s", permissionText(waiting))
	}
	return at, err
}

// parseDecision reads "allow" or "deny". If a tool call's id follows, it must be the
// one asked about, so that a late answer is not taken for the next request's.
func parseDecision(prompt []bridge.Part, toolCall string) (allow, ok bool) {
	if len(prompt) != 1 {
		return false, false
	}
	word, id, _ := strings.Cut(strings.Trim(prompt[0].Text, " \t\r\n\"."), " ")
	allow = strings.EqualFold(word, "allow")
	return allow, (allow || strings.EqualFold(word, "deny")) && (id == "" || id == toolCall)
}
