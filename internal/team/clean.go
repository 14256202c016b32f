package team

import (
	"slices"
	"strings"
	"unicode"

	"huddle/internal/fault"
	"huddle/internal/mask"
	"huddle/internal/team/target"
)

// Limits on what a call may hold. Lengths are in bytes.
const (
	MaxName     = 64
	MaxIntent   = 2_000
	MaxNote     = 16_000
	MaxMessage  = 8_000 // also of a ticket's text
	MaxQuestion = 2_000
	MaxAction   = 200
	MaxTarget   = 1_024
	MaxTargets  = 200 // in a domain, in what a note is about, or touched at once
	maxPrompt   = 4_000
	maxAddress  = MaxMember + len("/") + MaxName
)

// Limits on what a team may hold.
const (
	MaxAgents      = 2_000 // that have not gone
	MaxNotes       = 100_000
	MaxOpenTickets = 1_000
	MaxQueue       = 1_000 // alerts waiting for one agent
	MaxTouches     = 5_000 // for one agent; past it the oldest lapse early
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
		m.To, m.Text = Name(to), k.required("text", m.Text, MaxMessage)
		c.Message = &m
	}
	if c.Ticket != nil {
		c.Ticket = k.ticket(*c.Ticket)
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
	// A prompt is only overheard, so a long one is cut rather than refused.
	c.Prompt = clip(k.text("prompt", clip(c.Prompt, 2*maxPrompt), 3*maxPrompt), maxPrompt)
	c.Touches = k.touches(c.Touches)
	if !slices.Contains([]State{"", Busy, Idle, Gone, Disconnected, Unchanged}, c.Then) {
		k.fail(fault.Invalid, "%s is not a state of an agent", quote(string(c.Then), MaxName))
	}
	if c.Who.Person && (c.Intent != nil || c.Prompt != "" || len(c.Touches)+len(c.Attempts)+len(c.Stale) > 0) {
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

func (k *cleaner) required(field, s string, limit int) string {
	if s = k.text(field, s, limit); s == "" {
		k.fail(fault.Invalid, "%s is required and cannot be blank", field)
	}
	return s
}

func (k *cleaner) count(field string, n int) bool {
	if n > MaxTargets {
		k.fail(fault.Limit, "%s has %d entries, over the limit of %d: name folders or globs instead", field, n, MaxTargets)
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
	case TakeTicket, CloseTicket:
		r.ID, r.Text = k.required("id", r.ID, MaxName), k.text("text", r.Text, MaxMessage)
	case ListTickets:
	default:
		k.fail(fault.Invalid, "action must be open, take, close or list, not %s", quote(string(r.Action), MaxName))
	}
	return &r
}

func (k *cleaner) address(to Name) Name {
	to = Name(strings.TrimPrefix(k.text("to", string(to), maxAddress), "@"))
	member, short := to.split()
	k.name("to", Name(member))
	k.name("to", short)
	return to
}

func (k *cleaner) who(w *Who) {
	if w.Person {
		*w = Who{Person: true, TokenRole: w.TokenRole, Profile: Profile{Member: w.Member}}
		return
	}
	w.Name, w.Suggested = unqualified(w.Member, w.Name), unqualified(w.Member, w.Suggested)
	if w.Name == "" && len(w.Keys) == 0 {
		k.fail(fault.Invalid, "the call names no agent: send an X-Huddle-Agent header, or pass agent_id with a short name of your own")
	}
	k.name("the agent's name", w.Name)
	k.name("the role", w.Role)
	if reserved(w.Name) || reserved(w.Role) {
		k.fail(fault.Invalid, "the names %s, %s, huddle and hub are reserved: choose another", Person, Everyone)
	}
	if !isName(string(w.Suggested)) || reserved(w.Suggested) {
		w.Suggested = ""
	}
	w.Name, w.Suggested = qualified(w.Member, w.Name), qualified(w.Member, w.Suggested)
	if !isName(w.Client) {
		w.Client = ""
	}
	k.count("the agent's keys", len(w.Keys))
	for _, s := range append([]string{w.Repository, w.Checkout, w.Branch, w.Process, w.Replica, w.Subagent}, w.Keys...) {
		k.length("a path or key of the agent", s, 4*MaxTarget)
	}
}

func (k *cleaner) name(field string, n Name) {
	if n != "" && k.length(field, string(n), MaxName) && !isName(string(n)) {
		k.fail(fault.Invalid, "%s, %s, may hold only letters, digits and - _ . @ /", field, quote(string(n), MaxName))
	}
}

// CheckName reports whether s can name a team.
func CheckName(s string) error {
	var k cleaner
	k.name("the team's name", Name(k.required("the team's name", s, MaxName)))
	k.name("the team's name", Name(s))
	return k.err
}

// isName reports whether s is safe to print without quotes.
func isName(s string) bool { return len(s) <= MaxName && isPlain(s, "-_.@/") }

func isPlain(s, punctuation string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(punctuation, r)
	})
}

func reserved(n Name) bool {
	return n.IsPerson() || n.is(Everyone) || n.is("huddle") || n.is("hub")
}

func (n Name) fold() string { return strings.ToLower(string(n)) }

func (n Name) is(other Name) bool { return strings.EqualFold(string(n), string(other)) }
