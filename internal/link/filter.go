package link

import (
	"context"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"huddle/internal/config"
	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/mask"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
	"huddle/internal/station/enrol"
	"huddle/internal/station/machine"
	"huddle/internal/target"
	"huddle/internal/team"
)

// A Filter decides what of one repository may leave the machine. It builds what is
// sent field by field, so a field that it has not been taught stays behind. It is
// safe for concurrent use.
type Filter struct {
	binding  enrol.Binding
	machine  machine.Machine
	settings *settings
	scrubber *scrubber

	mu       sync.Mutex
	places   map[string]string            // this machine's paths, by alias
	ignorers map[string]*checkout.Ignorer // by root; nil once closed
}

func newFilter(b enrol.Binding, m machine.Machine, s *settings) *Filter {
	f := &Filter{
		binding: b, machine: m, settings: s, scrubber: newScrubber(s.home, b.Member),
		places: make(map[string]string), ignorers: make(map[string]*checkout.Ignorer),
	}
	f.Place(b.Checkout)
	return f
}

func (f *Filter) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, ig := range f.ignorers {
		ig.Close()
	}
	f.ignorers = nil
}

// Share returns the level in force: what the user agreed to, or less if config.toml says so.
func (f *Filter) Share() config.Share { return f.binding.Share.Least(f.settings.current().Share) }

// MayName reports whether the name of a file that git does not ignore, given from
// the root of its checkout, may leave. That of one that looks like a secret may not.
func (f *Filter) MayName(file string) bool { return !mask.SecretFile(file) }

func (f *Filter) nameable(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !f.MayName(file) })
}

// Ignored reports whether git ignores a file of the checkout at root, or cannot say
// that it does not. Nothing of such a file leaves; the radar never reports one.
func (f *Filter) Ignored(ctx context.Context, root, file string) bool {
	const most = 8 // each has a process
	f.mu.Lock()
	ig := f.ignorers[root]
	if ig == nil && f.ignorers != nil {
		if c, ok := checkout.At(root, f.binding.CommonDir); ok {
			for other := range f.ignorers {
				if len(f.ignorers) >= most {
					defer f.ignorers[other].Close()
					delete(f.ignorers, other)
				}
			}
			ig = checkout.NewIgnorer(c)
			f.ignorers[root] = ig
		}
	}
	f.mu.Unlock()
	if ig == nil {
		return true
	}
	ignored, err := ig.Ignored(ctx, file)
	return ignored || err != nil
}

// Place returns the alias of a checkout's root or a repository's common folder. What
// is not a path here, such as the trunk or another machine's alias, stays as it is.
func (f *Filter) Place(dir string) string {
	if !filepath.IsAbs(dir) {
		return dir
	}
	alias := f.machine.Alias(dir)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.places[alias] == "" {
		f.places[alias] = dir
		if dir != f.binding.CommonDir {
			f.scrubber.addRoot(dir)
		}
	}
	return alias
}

// Local undoes [Filter.Place].
func (f *Filter) Local(alias string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if dir := f.places[alias]; dir != "" {
		return dir
	}
	return alias
}

// Text returns what an agent or person wrote, with this machine's paths made relative.
func (f *Filter) Text(text string) string { return f.scrubber.text(text) }

// Label returns the name of a branch, checkout or author, with the member's name in
// place of the user's.
func (f *Filter) Label(name string) string { return f.scrubber.label(name) }

// Who returns an agent as the hub may know it.
func (f *Filter) Who(w team.Who) team.Who {
	out := team.Who{
		Name: w.Name, Suggested: w.Suggested, Subagent: f.machine.Alias(w.Subagent), Person: w.Person, TeamWakes: w.TeamWakes,
		Profile: team.Profile{
			Client: w.Client, Role: w.Role, Hooked: w.Hooked,
			Repository: f.Place(w.Repository), Checkout: f.Place(w.Checkout), Branch: f.Label(w.Branch),
		},
	}
	for _, key := range w.Keys {
		out.Keys = append(out.Keys, f.machine.Alias(key))
	}
	return out
}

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

func (f *Filter) conflict(c conflict.Conflict, share config.Share) (conflict.Conflict, bool) {
	out := conflict.Conflict{File: c.File, Kind: c.Kind, Generated: c.Generated, Inherited: c.Inherited}
	for i, s := range c.Sides {
		out.Sides[i] = conflict.Side{
			Checkout: f.Place(s.Checkout), Name: f.checkoutName(s.Checkout, s.Name),
			Path: s.Path, Deleted: s.Deleted, Changed: s.Changed, Hunks: quotable(s.Hunks, share),
		}
	}
	return out, f.MayName(c.File) && f.MayName(c.Sides[0].Path) && f.MayName(c.Sides[1].Path)
}

// checkoutName returns the name of a checkout, which may be made from its path.
func (f *Filter) checkoutName(root, name string) string {
	if !filepath.IsAbs(root) { // it is the team's already
		return name
	}
	return f.Label(f.Text(name))
}

// quotable returns hunks with their lines masked or, if only paths are shared, left out.
func quotable(hunks []conflict.Hunk, share config.Share) (out []conflict.Hunk) {
	for _, h := range hunks {
		kept := conflict.Hunk{Start: h.Start, End: h.End}
		if share == config.ShareCode {
			kept.Lines, kept.Base = mask.Lines(h.Lines), mask.Lines(h.Base)
		}
		out = append(out, kept)
	}
	return out
}

// survey returns what may leave of a survey, and its size. A huge one quotes no lines.
func (f *Filter) survey(s team.Survey) (team.Survey, int, error) {
	const most = 8 << 20
	for _, share := range []config.Share{f.Share(), config.SharePaths} {
		out := f.surveyAt(s, share)
		if data, err := json.Marshal(out); err != nil || len(data) <= most {
			return out, len(data), err
		}
	}
	return team.Survey{}, 0, fault.New(fault.Limit, "too many files have changed to tell the team's hub of: leave some out with ignore_paths")
}

func (f *Filter) surveyAt(s team.Survey, share config.Share) team.Survey {
	out := team.Survey{Repository: f.Place(s.Repository), Trunk: s.Trunk}
	for _, c := range s.Checkouts {
		out.Checkouts = append(out.Checkouts, team.Checkout{
			Root: f.Place(c.Root), Name: f.checkoutName(c.Root, c.Name), Quiet: c.Quiet, LastChange: c.LastChange,
			Changed: f.nameable(c.Changed), Revision: c.Revision, Withheld: f.nameable(c.Withheld), Remote: f.remote(c.Remote),
		})
	}
	for _, c := range s.Conflicts {
		if c, ok := f.conflict(c, share); ok {
			out.Conflicts = append(out.Conflicts, c)
		}
	}
	for _, shared := range s.Shared {
		if f.MayName(shared.File) {
			kept := conflict.Shared{File: shared.File}
			for _, root := range shared.Checkouts {
				kept.Checkouts = append(kept.Checkouts, f.Place(root))
			}
			out.Shared = append(out.Shared, kept)
		}
	}
	out.Landed = relocate(s.Landed, f.Place) // which the hub gave
	return out
}

// remote returns what may leave of another clone's checkout, whose names the hub gave.
func (f *Filter) remote(r *team.Remote) *team.Remote {
	if r == nil {
		return nil
	}
	return &team.Remote{Member: r.Member, Repository: r.Repository, Checkout: r.Checkout, Guessed: r.Guessed, Behind: f.nameable(r.Behind)}
}

func relocate(awaited []team.Awaited, place func(string) string) []team.Awaited {
	awaited = slices.Clone(awaited)
	for i, w := range awaited {
		awaited[i].Checkout, awaited[i].From = place(w.Checkout), place(w.From)
	}
	return awaited
}
