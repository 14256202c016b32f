package rpc

import (
	"context"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/member"
)

// ToHub returns a [Conn] to the teams of a hub in this process. It redacts what a member
// is answered, as each operation's [Spec.Redaction] says.
func ToHub(h *hub.Hub) Conn { return RedactTeams(h, HubHandlers(h)) }

// RedactTeams is [ToHub] for any handlers of the hub's teams.
func RedactTeams(h *hub.Hub, next Conn) Conn {
	return ConnFunc(func(ctx context.Context, r Request) error {
		if r.Spec().Redaction != RedactResponse || member.From(ctx).Access != member.Member {
			return next.Invoke(ctx, r)
		}
		return r.InvokeRedacted(ctx, next, func(pointer any) error { return h.Redact(ctx, r.Team(), pointer) })
	})
}

// RedactTasks returns a [Conn] that keeps this machine's paths out of what next tells
// members about their tasks. What a peer says and does passes word for word.
func RedactTasks(next Conn, filterOf func(teamName string) (hub.Filter, error)) Conn {
	return ConnFunc(func(ctx context.Context, r Request) error {
		_, teamName, isMember := r.Task().By.Membership()
		if !isMember {
			return next.Invoke(ctx, r)
		}
		redactor := taskRedactor{filter: func() (hub.Filter, error) { return filterOf(teamName) }}
		err := r.InvokeRedacted(ctx, next, redactor.response)
		if err == nil {
			return nil
		}
		message := err.Error()
		if redacted := redactor.text(message); redacted != message {
			return fault.New(fault.KindOf(err), "%s", redacted)
		}
		return err
	})
}

// A taskRedactor redacts the bridge's own words for the members of one team.
type taskRedactor struct {
	filter func() (hub.Filter, error)
}

// response redacts the value that a pointer points to. A type that is not listed has all
// its text filtered, so a new operation cannot leak a path.
func (t taskRedactor) response(pointer any) error {
	switch v := pointer.(type) {
	case *None:
	case *bridge.Task:
		t.task(v)
	case *TaskReply:
		t.task(&v.Task)
	case *bridge.Page:
		for i := range v.Tasks {
			t.task(&v.Tasks[i])
		}
	case *bridge.Event:
		if v.Status != nil {
			v.Status = new(*v.Status) // other readers share it
			t.task(v.Status)
		}
	case *[]bridge.PeerInfo:
		for i, peer := range *v {
			(*v)[i].Description = t.text(peer.Description)
			(*v)[i].Problem = t.text(peer.Problem)
		}
	default:
		filter, err := t.filter()
		if err != nil {
			return err
		}
		filter.Hide(pointer)
	}
	return nil
}

func (t taskRedactor) task(task *bridge.Task) {
	task.Dir = ""
	task.Cause = t.text(task.Cause)
}

func (t taskRedactor) text(text string) string {
	if text == "" {
		return ""
	}
	filter, err := t.filter()
	if err != nil {
		return "the hub cannot say why: ask its owner"
	}
	filter.Hide(&text)
	return text
}
