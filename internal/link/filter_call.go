package link

import (
	"context"
	"encoding/json"
	"os"
	"path"
	"path/filepath"

	"huddle/internal/mask"
	"huddle/internal/repo"
	"huddle/internal/target"
	"huddle/internal/team"
)

// call returns what may leave of a call that has been cleaned.
func (f *Filter) call(ctx context.Context, c team.Call) team.Call {
	out := team.Call{
		ID: f.machine.Alias(c.ID), Who: f.Who(c.Who), // first, so that its checkout is known to Text
		Forget: c.Forget, Question: f.Text(c.Question), Brief: c.Brief, Lost: c.Lost, Then: c.Then, Carry: c.Carry,
	}
	if c.Prompt != "" && f.settings.current().SharePrompts {
		out.Prompt = f.Text(c.Prompt)
	}
	if c.Intent != nil {
		out.Intent = &team.Intent{Text: f.Text(c.Intent.Text), Domain: f.targets(ctx, c.Who, c.Intent.Domain...)}
	}
	if c.Note != nil {
		out.Note = &team.Note{Text: f.Text(c.Note.Text), About: f.targets(ctx, c.Who, c.Note.About...)}
	}
	if m := c.Message; m != nil {
		out.Message = &team.Message{To: m.To, Text: f.Text(m.Text), Directive: m.Directive}
	}
	if t := c.Ticket; t != nil {
		out.Ticket = &team.TicketRequest{Action: t.Action, ID: t.ID, Text: f.Text(t.Text), To: t.To, Urgent: t.Urgent}
	}
	if o := c.Outcome; o != nil { // a peer's reply is its caller's alone, who is told how to fetch it
		out.Outcome = &team.Outcome{Task: o.Task, Peer: o.Peer, Context: o.Context, State: o.State, Partial: o.Partial || o.Text != ""}
	}
	out.Touches = f.touches(ctx, c)
	for _, at := range c.Attempts {
		if k, ok := f.conflict(at.Conflict, f.Share()); ok {
			out.Attempts = append(out.Attempts, team.Attempt{Checkout: f.Place(at.Checkout), Conflict: k})
		}
	}
	for _, s := range c.Stale {
		if f.MayName(s.Path) && !f.Ignored(ctx, s.Checkout, s.Path) { // it may have come to be since it was read
			out.Stale = append(out.Stale, team.Stale{
				Checkout: f.Place(s.Checkout), Path: s.Path, ReadAt: s.ReadAt, Deleted: s.Deleted, Hunks: quotable(s.Hunks, f.Share()),
				Unsure: s.Unsure, Trunk: s.Trunk, Author: f.Label(s.Author), Subject: f.Text(mask.Secrets(s.Subject)),
			})
		}
	}
	return out
}

// request returns what may leave of the JSON object that a person's request is. What
// they have typed is in its strings.
func (f *Filter) request(body []byte) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil {
		return nil // which the hub refuses, as it would have
	}
	for name, value := range fields {
		if text := ""; json.Unmarshal(value, &text) == nil && text != "" {
			fields[name], _ = json.Marshal(f.Text(mask.Secrets(text))) // a string always encodes
		}
	}
	body, _ = json.Marshal(fields) // and so does what has been decoded
	return body
}

func (f *Filter) touches(ctx context.Context, c team.Call) (out []team.Touch) {
	for _, t := range c.Touches {
		if t.Checkout == "" {
			for _, named := range f.targets(ctx, c.Who, t.Target) {
				out = append(out, team.Touch{Action: f.Text(t.Action), Target: named})
			}
		} else if f.MayName(string(t.Target)) { // the station has just asked git about it
			out = append(out, team.Touch{Action: t.Action, Target: t.Target, Checkout: f.Place(t.Checkout)})
		}
	}
	return out
}

// targets returns those of the targets that an agent has named that may leave. One
// is taken for a file if it is spelled like one or is there; otherwise it is a tag.
func (f *Filter) targets(ctx context.Context, who team.Who, named ...target.Target) (out []target.Target) {
	if len(named) == 0 {
		return nil
	}
	root := f.root(who)
	for _, t := range named {
		t = target.Parse(f.Text(string(t)))
		name := string(t)
		inside := filepath.IsLocal(name)
		info, err := os.Lstat(filepath.Join(root, name))
		there := inside && err == nil
		file := there && !info.IsDir() || t.IsPath() && (path.Ext(name) != "" || !inside || name[0] == '~')
		if file && !f.MayName(name) || inside && (there || t.IsPath()) && f.Ignored(ctx, root, name) {
			continue
		}
		out = append(out, t)
	}
	return out
}

// root returns the checkout whose rules apply to what an agent names.
func (f *Filter) root(who team.Who) string {
	for _, dir := range []string{who.Checkout, f.binding.Checkout, filepath.Dir(f.binding.CommonDir)} {
		if c, _ := repo.Find(dir); dir != "" && c.CommonDir == f.binding.CommonDir {
			return c.Root
		}
	}
	return f.binding.Checkout
}
