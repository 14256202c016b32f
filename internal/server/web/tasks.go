package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/server"
)

type taskList struct {
	Tasks []bridge.Task `json:"tasks"` // the latest, and all that wait for input
	Total int           `json:"total"`
}

func callerOf(ctx context.Context) bridge.Caller {
	return bridge.Caller{Member: server.Member(ctx), Team: member.From(ctx).Team}
}

// tasksKey is the same for requests that would be shown the same tasks.
func (d *Dashboard) tasksKey(id member.Identity) string {
	return fmt.Sprintln(id.Team, id.Name, d.opts.Feeds.taskChanges())
}

func (d *Dashboard) listTasks(ctx context.Context, r request[none]) (taskList, error) {
	const latest = 50
	return d.tasks.get(ctx, d.tasksKey(r.Identity), 500*time.Millisecond, func(ctx context.Context) (taskList, error) {
		by := callerOf(ctx)
		page, err := d.opts.Bridge.Tasks(ctx, by, bridge.Query{Team: r.Team, Limit: latest})
		if err != nil {
			return taskList{}, err
		}
		// A request for permission must be seen though it is old, or its caller named no team.
		waiting, err := d.opts.Bridge.Tasks(ctx, by, bridge.Query{State: bridge.InputRequired, Limit: bridge.MaxPage})
		for _, t := range waiting.Tasks {
			listed := slices.ContainsFunc(page.Tasks, func(u bridge.Task) bool { return u.ID == t.ID })
			if !listed && cmp.Or(t.Caller.Team, r.Team) == r.Team {
				page.Tasks = append(page.Tasks, t)
			}
		}
		return taskList{page.Tasks, page.Total}, err
	})
}

type (
	readRequest struct {
		ID    string `json:"id"`
		After int    `json:"after"`
	}
	readReply struct {
		Pieces []piece `json:"pieces"`
		Last   int     `json:"last"` // the last event that they cover
	}

	// A piece continues the one before it, if that is of its kind and not a tool's.
	piece struct {
		Kind   string            `json:"kind"` // prompt, reply, thought or tool
		Text   string            `json:"text"`
		Tool   string            `json:"tool,omitempty"`
		Status bridge.ToolStatus `json:"status,omitempty"`
	}
)

// toolWaiting is the status of a tool call for which permission has been asked.
const toolWaiting bridge.ToolStatus = "waiting"

// readTask returns a task's next events. It does not follow the task, because a request for
// permission stays open for as long as anyone follows it, and looking must change nothing.
func (d *Dashboard) readTask(ctx context.Context, r request[readRequest]) (readReply, error) {
	const enough = 64 << 10
	reply := readReply{Pieces: []piece{}, Last: r.in.After}
	size := 0
	full := errors.New("enough for now")
	err := d.opts.Bridge.Events(ctx, callerOf(ctx), r.in.ID, r.in.After, false, func(e bridge.Event) error {
		if p, ok := pieceOf(e); ok {
			reply.Pieces = append(reply.Pieces, p)
			size += len(p.Text) + len(p.Kind)
		}
		reply.Last = e.Seq
		if size > enough {
			return full
		}
		return nil
	})
	if errors.Is(err, full) {
		err = nil
	}
	return reply, err
}

func pieceOf(e bridge.Event) (piece, bool) {
	switch u := e.Update; {
	case e.Prompt != nil:
		texts := make([]string, len(e.Prompt))
		for i, part := range e.Prompt {
			texts[i] = textOf(part)
		}
		return piece{Kind: "prompt", Text: strings.Join(texts, "\n")}, true
	case e.Status != nil && e.Status.Permission != nil:
		tool := e.Status.Permission.Tool
		return piece{Kind: "tool", Text: tool.Title, Tool: tool.ID, Status: toolWaiting}, true
	case u == nil:
		return piece{}, false
	case u.Reply != nil:
		return piece{Kind: "reply", Text: textOf(*u.Reply)}, true
	case u.Tool != nil:
		return piece{Kind: "tool", Text: u.Tool.Title, Tool: u.Tool.ID, Status: u.Tool.Status}, true
	default:
		return piece{Kind: "thought", Text: u.Thought}, true
	}
}

func textOf(p bridge.Part) string {
	if p.Bytes != nil {
		return "[" + cmp.Or(p.Name, p.MediaType, "a file") + "]"
	}
	return cmp.Or(p.Text, p.URL, string(p.Data))
}

type permitRequest struct {
	ID    string    `json:"id"`
	Asked time.Time `json:"asked"` // the task's Updated, as the person saw it
	Allow bool      `json:"allow"`
}

func (d *Dashboard) permit(ctx context.Context, r request[permitRequest]) (confirmation, error) {
	defer d.tasks.drop(d.tasksKey(r.Identity))
	if r.in.Asked.IsZero() { // which would answer any request
		return confirmation{}, fault.New(fault.Invalid,
			"the answer does not say which request it is for: reload the page")
	}
	did := "Denied."
	if r.in.Allow {
		did = "Allowed."
	}
	return confirmation{did}, d.opts.Bridge.PermitAsked(ctx, callerOf(ctx), r.in.ID, r.in.Asked, r.in.Allow)
}

func (d *Dashboard) cancel(ctx context.Context, r request[idRequest]) (confirmation, error) {
	defer d.tasks.drop(d.tasksKey(r.Identity))
	_, err := d.opts.Bridge.Cancel(ctx, callerOf(ctx), r.in.ID)
	return confirmation{"Canceled."}, err
}
