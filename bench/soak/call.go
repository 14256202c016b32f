package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/rpc"
	"huddle/internal/team"
)

// call makes a call in the agent's own way, and puts the alerts that it gets on record.
func (a *agent) call(ctx context.Context, c team.Call) (reply team.Reply, err error) {
	if a.station {
		reply, err = a.callAsStation(ctx, c)
	} else {
		reply, err = a.callTool(ctx, c)
	}
	a.record.heard(a.name, reply.Alerts)
	return reply, err
}

// callAsStation repeats a call, under one id, until the hub answers.
func (a *agent) callAsStation(ctx context.Context, c team.Call) (team.Reply, error) {
	const (
		timeout = time.Minute
		again   = 20 * time.Millisecond
	)
	c.ID, c.Who = a.stamp(), team.Who{Name: a.name}
	for began := time.Now(); ; time.Sleep(again) {
		reply, err := rpc.Call.DoFor(ctx, a.hub.api, a.team, rpc.CallRequest{Call: c})
		if fault.KindOf(err) == fault.Unavailable && time.Since(began) < timeout {
			continue
		}
		if !reply.Receipt.IsZero() {
			_, _ = rpc.Settle.DoFor(ctx, a.hub.api, a.team,
				rpc.Settlement{Receipt: reply.Receipt, Carried: true}) // if this is lost, the alerts come again
		}
		return reply, err
	}
}

func (a *agent) callTool(ctx context.Context, c team.Call) (team.Reply, error) {
	var response struct {
		Result struct {
			StructuredContent *struct {
				team.Reply
				Error string
			}
		}
	}
	tool, args := toolFor(c)
	body, err := a.hub.mcp.Call(ctx, a.team, string(a.name), tool, args)
	if err != nil {
		a.unanswered++
		return team.Reply{}, fault.New(fault.Unavailable, "%w", err)
	}
	result := &response.Result.StructuredContent
	switch err := json.Unmarshal(body, &response); {
	case err != nil || *result == nil:
		return team.Reply{}, fmt.Errorf("%s answered %q", tool, body)
	case strings.Contains((*result).Error, "was already"):
		return (*result).Reply, fault.New(fault.Refused, "%s", (*result).Error)
	case (*result).Error != "":
		return (*result).Reply, fmt.Errorf("%s: %s", tool, (*result).Error)
	}
	return (*result).Reply, nil
}

// toolFor returns the MCP tool that makes a call, and its arguments.
func toolFor(c team.Call) (tool, args string) {
	switch {
	case c.Intent != nil:
		return "update_intent", fmt.Sprintf(`{"intent":%q}`, c.Intent.Text)
	case c.Note != nil:
		return "share_context", fmt.Sprintf(`{"content":%q}`, c.Note.Text)
	case c.Message != nil:
		return "send_message", fmt.Sprintf(`{"to":%q,"text":%q}`, c.Message.To, c.Message.Text)
	case c.Ticket != nil:
		return "ticket", fmt.Sprintf(`{"action":%q,"id":%q,"text":%q,"to":%q}`, c.Ticket.Action, c.Ticket.ID,
			c.Ticket.Text, c.Ticket.To)
	case c.Question != "":
		return "query", fmt.Sprintf(`{"question":%q}`, c.Question)
	case len(c.Touches) > 0:
		return "report_activity", fmt.Sprintf(`{"action":%q,"target":%q}`, c.Touches[0].Action, c.Touches[0].Target)
	}
	return "ticket", `{"action":"list"}`
}
