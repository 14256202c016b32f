package link

import (
	"context"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"strings"

	"huddle/internal/config"
	"huddle/internal/mask"
	"huddle/internal/repo"
	"huddle/internal/team"
	"huddle/internal/team/target"
)

// call returns what may leave of a call that has been cleaned.
func (f *Filter) call(ctx context.Context, c team.Call) team.Call {
	out := team.Call{
		ID: f.machine.Alias(c.ID), Who: f.Who(c.Who), // first, so that its checkout is known to Text
		Forget: c.Forget, Question: f.question(c.Question), Brief: c.Brief, Lost: c.Lost, Then: c.Then, Carry: c.Carry,
	}
	if c.Prompt != "" && f.settings.current().SharePrompts {
		out.Prompt = f.Text(c.Prompt)
	}
	if c.Stop != nil {
		out.Stop = c.Stop.WithoutText()
		if f.settings.current().SharePrompts {
			out.Stop.Text = f.Text(c.Stop.Text)
		}
	}
	if c.Intent != nil {
		out.Intent = &team.Intent{Text: f.Text(c.Intent.Text), Domain: f.targets(ctx, c.Who, c.Intent.Domain...)}
	}
	if c.Note != nil {
		out.Note = &team.Note{Text: f.Text(c.Note.Text), About: f.targets(ctx, c.Who, c.Note.About...)}
	}
	if m := c.Message; m != nil {
		out.Message = &team.Message{To: m.To, Text: f.Text(m.Text), Directive: m.Directive, Answers: m.Answers}
	}
	if t := c.Ticket; t != nil {
		out.Ticket = &team.TicketRequest{Action: t.Action, ID: t.ID, Text: f.Text(t.Text), To: t.To, Urgent: t.Urgent}
	}
	if o := c.Outcome; o != nil { // a peer's reply is its caller's alone, who is told how to fetch it
		out.Outcome = &team.Outcome{
			Task:    o.Task,
			Peer:    o.Peer,
			Context: o.Context,
			State:   o.State,
			Partial: o.Partial || o.Text != "",
		}
	}
	out.Touches = f.touches(ctx, c)
	out.Risk = f.risk(c.Risk)
	for _, at := range c.Attempts {
		attempt := team.Attempt{
			Checkout: f.Place(at.Checkout),
			Conflict: f.conflict(at.Conflict, f.Share()),
			Edit:     at.Edit,
		}
		out.Attempts = append(out.Attempts, attempt)
	}
	for _, s := range c.Stale {
		out.Stale = append(out.Stale, f.stale(ctx, s))
	}
	for _, v := range c.Vanished {
		out.Vanished = append(out.Vanished, f.vanished(v))
	}
	return out
}

func (f *Filter) vanished(v team.Vanished) team.Vanished {
	out := team.Vanished{
		Snapshot: v.Snapshot, Count: v.Count, Only: v.Only, By: v.By,
		Stashed: v.Stashed, Removed: v.Removed, Elsewhere: v.Elsewhere,
	}
	for _, file := range v.Paths {
		out.Paths = append(out.Paths, f.File(file))
	}
	return out
}

func (f *Filter) stale(ctx context.Context, s team.Stale) team.Stale {
	file := f.File(s.Path)
	if f.Ignored(ctx, s.Checkout, s.Path) { // it may have come to be since it was read
		file = f.ignoredFile(ctx, s.Checkout, s.Path)
	}
	return team.Stale{
		Checkout: f.Place(s.Checkout), Path: file, ReadAt: s.ReadAt, Deleted: s.Deleted,
		Hunks:  quotable(s.Hunks, f.Share() == config.ShareCode && file == s.Path),
		Unsure: s.Unsure, Trunk: s.Trunk, Author: f.Label(s.Author), Subject: f.Text(mask.Secrets(s.Subject)),
	}
}

func (f *Filter) risk(r *team.Risk) *team.Risk {
	if r == nil {
		return nil
	}
	out := &team.Risk{ID: r.ID, Stage: r.Stage}
	for _, w := range r.Work {
		files := f.sortedFiles(w.Files)
		out.Work = append(out.Work, team.WorkAtRisk{Owner: w.Owner, Harm: w.Harm, Files: files, Total: w.Total})
	}
	return out
}

// question returns a question in which the files that it asks about have the names that
// the hub knows them by.
func (f *Filter) question(text string) string {
	const most = 5 // as many as the hub looks up
	text = f.Text(text)
	for _, t := range target.Mentions(text, most) {
		if file := string(t); path.Ext(file) != "" {
			text = strings.ReplaceAll(text, file, f.File(file))
		}
	}
	return text
}

// reply returns a hub's reply with the names of this machine's files restored.
func (f *Filter) reply(r team.Reply) team.Reply {
	r.Answer = f.files.restoreText(r.Answer)
	r.Hold = f.files.restoreText(r.Hold)
	for i, alert := range r.Alerts {
		r.Alerts[i] = f.files.restoreText(alert)
	}
	return r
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
		} else { // the station has just asked git about it
			file := target.Target(f.File(string(t.Target)))
			out = append(out, team.Touch{Action: t.Action, Target: file, Checkout: f.Place(t.Checkout)})
		}
	}
	return out
}

// targets is [Filter.target] for each of the targets that an agent has named.
func (f *Filter) targets(ctx context.Context, who team.Who, named ...target.Target) (out []target.Target) {
	if len(named) == 0 {
		return nil
	}
	root := f.root(who)
	for _, t := range named {
		out = append(out, f.target(ctx, root, t))
	}
	return out
}

// target returns what a hub may know a target by that an agent has named in the checkout
// at root, or in none if that is "". It is taken for a file if it is spelled like one or
// is there; otherwise it is a tag.
func (f *Filter) target(ctx context.Context, root string, t target.Target) target.Target {
	t = target.Parse(f.Text(string(t)))
	name := string(t)
	outside := !filepath.IsLocal(name) || name[0] == '~'
	inCheckout := root != "" && !outside
	info, err := os.Lstat(filepath.Join(root, name))
	there := inCheckout && err == nil
	switch {
	case outside && t.IsPath() && !f.MayName(name):
		name = f.files.hide(name, 0)
	case inCheckout && (there || t.IsPath()) && f.Ignored(ctx, root, name):
		name = f.ignoredFile(ctx, root, name)
	case there && !info.IsDir(), t.IsPath() && path.Ext(name) != "":
		name = f.File(name)
	}
	return target.Target(name)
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
