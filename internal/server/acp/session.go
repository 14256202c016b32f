package acp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"huddle/internal/bridge"
	"huddle/internal/bridge/wire/acpwire"
	"huddle/internal/fault"
	"huddle/internal/server/chunk"
)

// A session is one context, as an editor has it open.
type session struct {
	id      sdk.SessionId
	editor  *sdk.AgentSideConnection
	gateway bridge.Service
	by      bridge.Caller
	request bridge.Request // all but the prompt and the model
	model   string         // guarded by the agent's lock; "" is the peer's default

	mu sync.Mutex // held for a turn
}

func (s *session) prompt(
	ctx context.Context,
	model string,
	blocks []sdk.ContentBlock,
) (response sdk.PromptResponse, err error) {
	r := s.request
	r.Model = model
	if r.Prompt, err = partsOf(blocks); err != nil {
		return response, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Task, err = bridge.Question(ctx, s.gateway, s.by, r); err != nil && ctx.Err() == nil {
		return response, err
	}
	v := s.view()
	asker := bridge.Asker{Service: s.gateway, By: s.by, Decide: s.permit}
	defer asker.Stop()
	t, err := bridge.Ask(ctx, s.gateway, s.by, r, func(e bridge.Event) error {
		if e.Status != nil {
			asker.Update(ctx, *e.Status)
		}
		return v.update(ctx, e.Update)
	})
	switch {
	case ctx.Err() != nil || t.State == bridge.Canceled && err == nil:
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil
	case err != nil:
		return response, err
	case t.State == bridge.Failed:
		return response, errors.New(t.Cause)
	}
	return sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn, Usage: usageOf(t.Usage)}, nil
}

// permit asks the editor for a task's permission. Any answer but "allow" denies it.
func (s *session) permit(ctx context.Context, t bridge.Task) bool {
	const allow, reject = "allow", "reject"
	answer, err := s.editor.RequestPermission(ctx, sdk.RequestPermissionRequest{
		SessionId: s.id, ToolCall: permissionOf(*t.Permission),
		Options: []sdk.PermissionOption{
			{OptionId: allow, Kind: sdk.PermissionOptionKindAllowOnce, Name: "Allow"},
			{OptionId: reject, Kind: sdk.PermissionOptionKindRejectOnce, Name: "Reject"},
		},
	})
	return err == nil && acpwire.Value(answer.Outcome.Selected).OptionId == allow
}

// replay shows the editor all that has been said in the context.
func (s *session) replay(ctx context.Context) error {
	tasks, err := s.tasks(ctx)
	if err != nil {
		return err
	}
	if len(tasks) == 0 && !strings.HasPrefix(string(s.id), sessionPrefix) {
		return fault.New(fault.NotFound, "peer %s has no context %q: start a new session", s.request.Peer, s.id)
	}
	for _, t := range tasks {
		v := s.view()
		err := s.gateway.Events(ctx, s.by, t.ID, 0, false, func(e bridge.Event) error {
			for _, part := range e.Prompt {
				if err := v.part(ctx, part, sdk.UpdateUserMessage); err != nil {
					return err
				}
			}
			return v.update(ctx, e.Update)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// tasks returns the context's tasks, the oldest first.
func (s *session) tasks(ctx context.Context) (all []bridge.Task, err error) {
	q := bridge.Query{Peer: s.request.Peer, Context: s.request.Context, Own: true, Limit: bridge.MaxPage}
	for more := q.Context != ""; more; more = q.Cursor != "" {
		page, err := s.gateway.Tasks(ctx, s.by, q)
		if err != nil {
			return nil, err
		}
		all = append(all, page.Tasks...)
		q.Cursor = page.Next
	}
	slices.SortFunc(all, func(a, b bridge.Task) int { return a.Created.Compare(b.Created) })
	return all, nil
}

// A view shows the editor one task.
type view struct {
	*session
	tools map[string]bool // the calls that it has been told of
}

func (s *session) view() view { return view{s, make(map[string]bool)} }

func (v view) send(ctx context.Context, u sdk.SessionUpdate) error {
	return v.editor.SessionUpdate(ctx, sdk.SessionNotification{SessionId: v.id, Update: u})
}

// update shows what a peer has said, if anything.
func (v view) update(ctx context.Context, u *bridge.Update) error {
	switch {
	case u == nil:
		return nil
	case u.Reply != nil:
		return v.part(ctx, *u.Reply, sdk.UpdateAgentMessage)
	case u.Tool == nil:
		return v.part(ctx, bridge.Part{Text: u.Thought}, sdk.UpdateAgentThought)
	case v.tools[u.Tool.ID]:
		return v.send(ctx, toolUpdate(*u.Tool))
	}
	v.tools[u.Tool.ID] = true
	return v.send(ctx, toolStart(*u.Tool))
}

func (v view) part(ctx context.Context, p bridge.Part, as func(sdk.ContentBlock) sdk.SessionUpdate) error {
	for p.Text = range chunk.Text(p.Text) {
		if err := v.send(ctx, as(acpwire.Block(p, cmp.Or(p.Name, "unnamed")))); err != nil {
			return err
		}
	}
	return nil
}
