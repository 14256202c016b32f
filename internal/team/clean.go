package team

import (
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/mask"
	"huddle/internal/team/quote"
	"huddle/internal/team/target"
)

// Clean checks a call against the limits, cleans its targets and masks its
// secrets. It needs no team, so that it can run outside any lock.
func (c Call) Clean() (Call, error) {
	var k cleaner
	k.who(&c.Who)
	k.length("call id", c.ID, MaxName)
	if c.Post != nil {
		k.length("the call's stream", c.Post.Stream, MaxName)
	}
	if c.Intent != nil {
		c.Intent = &Intent{k.text("intent", c.Intent.Text, MaxIntent), k.targets("domain", c.Intent.Domain)}
	}
	if c.Note != nil {
		c.Note = &Note{k.required("content", c.Note.Text, MaxNote), k.targets("about", c.Note.About)}
	}
	if c.Message != nil {
		to := k.required("to", string(k.address(c.Message.To)), maxAddress)
		m := *c.Message
		m.To = Name(to)
		m.Text = k.required("text", m.Text, MaxMessage)
		c.Message = &m
	}
	k.risk(c.Risk, c.Who)
	if c.Ticket != nil {
		c.Ticket = k.ticket(*c.Ticket)
	}
	if c.Stop != nil {
		c.Stop = k.stop(*c.Stop)
	}
	if c.Outcome != nil {
		c.Outcome = c.Outcome.clean()
	}
	if c.Question != "" {
		c.Question = k.required("question", c.Question, MaxQuestion)
	}
	if c.Forget != "" && !c.Who.Person {
		k.fail(fault.Refused, "only the person can forget anything")
	}
	c.Prompt = k.prompt(c.Prompt)
	c.Touches = k.touches(c.Touches)
	k.vanished(c.Vanished)
	if !slices.Contains([]State{"", Busy, Idle, Gone, Disconnected, Unchanged}, c.Then) {
		k.fail(fault.Invalid, "%s is not a state of an agent", quote.Text(string(c.Then), MaxName))
	}
	if c.Who.Person &&
		(c.Intent != nil || c.Prompt != "" || len(c.Touches)+len(c.Attempts)+len(c.Stale)+len(c.Vanished) > 0) {
		k.fail(fault.Invalid, "only an agent has intents and touches")
	}
	return c, k.err
}

// A cleaner keeps the first fault that it finds.
type cleaner struct{ err error }

func (k *cleaner) fail(kind fault.Kind, format string, args ...any) {
	if k.err == nil {
		k.err = fault.New(kind, format, args...)
	}
}

func (k *cleaner) length(field, s string, limit int) bool {
	if len(s) > limit {
		k.fail(fault.Limit, "%s is %d bytes, over the limit of %d: shorten or split it", field, len(s), limit)
	}
	return len(s) <= limit
}

func (k *cleaner) text(field, s string, limit int) string {
	if !k.length(field, s, limit) {
		return ""
	}
	return mask.Secrets(strings.TrimSpace(strings.ToValidUTF8(s, "\ufffd")))
}

// prompt cuts a long prompt rather than refusing it, since it is only overheard. It keeps both ends,
// because the task may come before or after a pasted log. The second cut drops any secret that the
// first one split, which could not have been masked.
func (k *cleaner) prompt(s string) string {
	const margin = 4_000
	return bothEnds(k.text("prompt", bothEnds(s, maxPrompt+2*margin), 2*maxPrompt), maxPrompt)
}

// bothEnds returns s if it has at most limit bytes, and otherwise that much of its start and its end.
func bothEnds(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return quote.Clip(s, limit/2) + "\n" + strings.ToValidUTF8(s[len(s)-limit/2:], "")
}

func (k *cleaner) required(field, s string, limit int) string {
	s = k.text(field, s, limit)
	if s == "" {
		k.fail(fault.Invalid, "%s is required and cannot be blank", field)
	}
	return s
}

func (k *cleaner) count(field string, n int) bool {
	if n > MaxTargets {
		k.fail(fault.Limit, "%s has %d entries, over the limit of %d: name folders or globs instead", field, n,
			MaxTargets)
	}
	return n <= MaxTargets
}

func (k *cleaner) targets(field string, in []target.Target) (out []target.Target) {
	if !k.count(field, len(in)) {
		return nil
	}
	for _, raw := range in {
		t := target.Parse(k.text("an entry of "+field, string(raw), MaxTarget))
		if t != "" && !slices.ContainsFunc(out, func(u target.Target) bool { return u.Key() == t.Key() }) {
			out = append(out, t)
		}
	}
	return out
}

func (k *cleaner) touches(in []Touch) (out []Touch) {
	if !k.count("touches", len(in)) {
		return nil
	}
	for _, t := range in {
		t.Action = k.required("action", t.Action, MaxAction)
		if name := k.required("target", string(t.Target), MaxTarget); t.Checkout != "" {
			t.Target = target.File(name)
		} else if t.Target = target.Parse(name); t.Target == "" {
			k.fail(fault.Invalid, "target must name a file, folder, glob or resource")
		}
		out = append(out, t)
	}
	return out
}

func (k *cleaner) ticket(r TicketRequest) *TicketRequest {
	r.Action = TicketAction(strings.ToLower(strings.TrimSpace(string(r.Action))))
	r.To = k.address(r.To)
	switch r.Action {
	case OpenTicket:
		r.Text = k.required("text", r.Text, MaxMessage)
	case TakeTicket, CloseTicket, ReopenTicket:
		r.ID = k.required("id", r.ID, MaxName)
		r.Text = k.text("text", r.Text, MaxMessage)
	case ListTickets:
	default:
		k.fail(fault.Invalid, "action must be open, take, close or list, not %s", quote.Text(string(r.Action), MaxName))
	}
	return &r
}

func (k *cleaner) address(to Name) Name {
	to = Name(strings.TrimPrefix(k.text("to", string(to), maxAddress), "@"))
	if member, branch, ok := strings.Cut(string(to), ":"); ok { // one member's branch, as in "ann:main"
		k.name("to", Name(member))
		k.name("to", Name(branch))
		return to
	}
	member, short := to.Split()
	k.name("to", Name(member))
	k.name("to", short)
	return to
}

func (k *cleaner) who(w *Who) {
	if w.Person {
		*w = Who{Person: true, TokenRole: w.TokenRole, Profile: Profile{Member: w.Member}}
		return
	}
	w.Name = Unqualified(w.Member, w.Name)
	w.Suggested = Unqualified(w.Member, w.Suggested)
	if w.Name == "" && len(w.Keys) == 0 {
		k.fail(fault.Invalid,
			"the call names no agent: send an X-Huddle-Agent header, or pass agent_id with a short name of your own")
	}
	k.name("the agent's name", w.Name)
	k.name("the role", w.Role)
	if reserved(w.Name) || reserved(w.Role) {
		k.fail(fault.Invalid, "the names %s, %s, huddle and hub are reserved: choose another", Person, Everyone)
	}
	if !isName(string(w.Suggested)) || reserved(w.Suggested) {
		w.Suggested = ""
	}
	w.Name = Qualified(w.Member, w.Name)
	w.Suggested = Qualified(w.Member, w.Suggested)
	if !isName(w.Client) {
		w.Client = ""
	}
	k.count("the agent's keys", len(w.Keys))
	paths := []string{w.Repository, w.Checkout, w.Branch, w.Process, w.Replica, w.Subagent}
	for _, s := range append(paths, w.Keys...) {
		k.length("a path or key of the agent", s, 4*MaxTarget)
	}
}

func (k *cleaner) name(field string, n Name) {
	if n != "" && k.length(field, string(n), MaxName) && !isName(string(n)) {
		k.fail(fault.Invalid, "%s, %s, may hold only letters, digits and - _ . @ /", field,
			quote.Text(string(n), MaxName))
	}
}

// Check refuses a member's survey that no station would have made.
func (s Survey) Check() error {
	if s.Member == "" {
		return nil
	}
	if len(s.Conflicts) > maxSurveyed || len(s.Checkouts) > maxSurveyed {
		return fault.New(
			fault.Limit,
			"a survey may hold at most %d conflicts and as many checkouts: leave some out with ignore_paths "+
				"or ignore_checkouts",
			maxSurveyed,
		)
	}
	var k cleaner
	k.required("the survey's repository", s.Repository, MaxTarget)
	k.length("the trunk's name", s.Trunk, MaxTarget)
	k.length("the digest of the settings", s.Ignoring, MaxName)
	for _, c := range s.Checkouts {
		k.required("a checkout's root", c.Root, 4*MaxTarget)
		k.length("a checkout's id", c.ID, MaxName)
		k.commits(c.Commits)
		k.length("the result of a checkout's tests", string(c.Tested.State)+c.Tested.With, 4*MaxTarget)
		k.length("a checkout's name", c.Name, 4*MaxTarget)
		if c.Remote != nil && !c.Remote.valid() {
			k.fail(fault.Invalid, "a checkout of another clone must be named as its own station names it")
		}
	}
	for _, c := range s.Conflicts {
		if !quote.IsPlain(string(c.Kind), "/ ") || len(c.Kind) > MaxName {
			k.fail(fault.Invalid, "%s is not a kind of conflict", quote.Text(string(c.Kind), MaxName))
		}
		for _, side := range c.Sides {
			k.length("a conflict's names and paths", c.File+side.Path+side.Checkout+side.Name, 16*MaxTarget)
		}
	}
	for _, u := range s.Uncompared {
		k.length("an uncompared file's path", u.File, 4*MaxTarget)
		if u.Reason.Explain() == "" || len(u.Checkouts) < 1 || len(u.Checkouts) > 2 {
			k.fail(fault.Invalid, "what was not compared needs a known reason, and one checkout or two")
		}
	}
	return k.err
}

// Limits on the surveys of one member. The owner's have none.
const (
	MaxSurveys  = 64    // past it, the oldest is dropped
	maxSurveyed = 5_000 // conflicts, and checkouts, in one survey
)

// valid reports whether a checkout of another clone is named in full, and at a sensible length.
func (r *Remote) valid() bool {
	return r.Repository != "" && r.Checkout != "" && len(r.Member+r.Repository+r.Checkout) <= 8*MaxTarget
}
