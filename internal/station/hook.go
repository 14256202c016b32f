package station

import (
	"context"
	"fmt"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/playbook"
	"huddle/internal/repo"
	"huddle/internal/rpc"
	"huddle/internal/shorten"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// A HookRequest is a hook event, with what the hook's process found out about it.
type HookRequest struct {
	Event    hook.Event    `json:"event"` // its files are in Files instead
	Who      team.Who      `json:"who"`   // with the session as its one key
	Process  string        `json:"process,omitempty"`
	Checkout repo.Checkout `json:"checkout"` // enrolled, and not paused
	Files    []File        `json:"files,omitempty"`

	// A conversation that works in several repositories sends each event to all of them.
	Secondary bool `json:"secondary,omitempty"` // another is the one that its tools and offers belong to
	Away      bool `json:"away,omitempty"`      // it was not started in this one alone, so answers name the checkout
	Entered   bool `json:"entered,omitempty"`   // this is its first event here, and came after its start

	// Workspace holds the client's folders, or for each that is in a checkout, the root of that.
	Workspace []string `json:"workspace,omitempty"`

	// Patience is how long the event may wait for git. What takes longer goes on
	// in the background, and is told with a later event.
	Patience time.Duration `json:"patience"`
	// Cold says that the hook has allowed for a slow answer, as [HookResponse.Cold] asked.
	Cold bool `json:"cold,omitempty"`

	// WakeAddress is where the client's [client.Waker] can reach it. The JSON name is stored.
	WakeAddress string `json:"codex_home,omitempty"`

	// Reply is the last message of a turn, and is sent only if [Offered].
	Reply string `json:"reply,omitempty"`
}

// A File is one of the repository's that an event reads or edits.
type File struct {
	Root string     `json:"root"` // of its checkout, which need not be the agent's
	Path string     `json:"path"` // from there
	Edit *hook.Edit `json:"edit,omitempty"`
}

// A HookResponse is what to answer. Once it has been printed, or has failed to
// be, the receipt is settled with the hub.
type HookResponse struct {
	Answer  hook.Answer  `json:"answer"`
	Team    string       `json:"team,omitempty"`
	Receipt team.Receipt `json:"receipt,omitzero"`

	// Cold says that nothing was done: this is the repository's first event, or an edit
	// to a large file, and may take long. The hook is to allow for that, and ask again.
	Cold bool `json:"cold,omitempty"`
}

// A turn is the handling of one event.
type turn struct {
	*HookRequest
	repository   *repository
	conversation *conversation
	team         string
	call         team.Call
	briefing     playbook.Briefing
}

func (s *Station) begin(req *HookRequest) (*turn, error) {
	if len(req.Who.Keys) != 1 || s.repository(req.Checkout.CommonDir) == nil && !s.list.Enrolled(req.Checkout) {
		return nil, fault.New(fault.Invalid, "the event is not from a session in an enrolled repository")
	}
	r, err := s.follow(req.Checkout.CommonDir)
	if err != nil {
		return nil, err
	}
	t := &turn{HookRequest: req, repository: r}
	t.conversation, t.call.Who = s.meet(req)
	t.call.Who.TeamWakes = s.config.TeamWakes
	t.team, err = r.team(s.ctx) // if the hook gives up on a slow git, the next has the answer
	return t, err
}

// Hook handles an event.
func (s *Station) Hook(ctx context.Context, req HookRequest) (HookResponse, error) {
	if _, warm := s.warm.Load(req.Checkout.CommonDir); !warm {
		if !req.Cold && req.Event.Phase != hook.End { // a client waits only briefly for that
			return HookResponse{Cold: true}, nil
		}
		defer s.warm.Store(req.Checkout.CommonDir, true)
	}
	if !req.Cold && req.editsSlowFile() {
		return HookResponse{Cold: true}, nil
	}
	began := time.Now()
	t, err := s.begin(&req)
	if err != nil {
		return HookResponse{}, err
	}
	t.describe(ctx)
	t.briefLate()
	t.repository.current.Load().sharing.redactStale(ctx, t.call.Stale)
	t.greet()
	// A hub on another machine gets what git has left, and a third more.
	calling, cancel := context.WithDeadline(ctx, began.Add(req.Patience*4/3))
	defer cancel()
	reply, err := rpc.Call.DoFor(calling, s.hub, t.team, rpc.CallRequest{Call: t.call})
	if !req.Secondary {
		s.tendOffer(t, len(reply.Alerts) > 0)
	}
	if err != nil {
		return HookResponse{}, err
	}
	t.conversation.begun.Store(true)
	if t.call.Brief && req.Event.Phase == hook.AfterTool {
		t.conversation.briefingDue.Store(false)
	}
	if reply.Hold != "" {
		t.withdraw()
	}
	can := clients.Capabilities(req.Event.Client)
	if can.Waker != nil {
		s.updateSleeper(t, len(reply.Alerts) > 0)
	}
	if reply.Outage {
		reply.Alerts = append(reply.Alerts, t.warnings()...)
	}
	resp := t.respond(reply)
	if s.Notice != nil && ctx.Err() == nil && can.Notices && !req.Event.Last() { // or else it would not be shown
		resp.Answer.Notice = s.Notice(t.team)
	}
	return resp, nil
}

// describe turns the event into a call.
func (t *turn) describe(ctx context.Context) {
	e, c := &t.Event, &t.call
	// The reply of one of our own tools carries the alerts itself.
	if !e.Speaks || e.OwnTool && e.Phase == hook.BeforeTool {
		c.Carry = team.CarryNone
	}
	switch e.Phase {
	case hook.Start:
		c.Brief, c.Then = true, team.Idle
		switch e.Source {
		case "compact": // in the middle of a turn, or at the user's word between two
			c.Lost, c.Then = team.LostDetail, team.Unchanged
		case "clear":
			c.Lost = team.LostAll
		}
	case hook.Prompt:
		c.Prompt = e.Prompt
	case hook.BeforeTool:
		t.beforeTool(ctx)
	case hook.AfterTool:
		t.afterTool(ctx)
	case hook.TurnEnd:
		t.beforeTurnEnd(ctx)
		if c.Then, c.Carry = team.Idle, team.CarryAddressed; e.Continued || !e.Speaks {
			c.Carry = team.CarryNone
		}
	case hook.End, hook.SubagentEnd:
		if c.Then = team.Gone; e.Source == "clear" {
			c.Then = team.Idle
		}
	case hook.SubagentStart:
	}
}

// briefLate asks for the briefing after a tool call, for a conversation that cannot be
// relied on to have had it at its start. Either it was elsewhere then, or its client
// may drop what a hook says at the start.
func (t *turn) briefLate() {
	e, due := &t.Event, &t.conversation.briefingDue
	switch {
	case e.Phase == hook.Start && clients.Capabilities(e.Client).DropsBriefing:
		t.call.Carry = team.CarryNone
		due.Store(true)
	case e.Phase != hook.Start && t.Entered:
		due.Store(true)
	}
	if e.Phase == hook.AfterTool && e.Speaks && due.Load() {
		t.call.Brief = true
	}
}

func (t *turn) respond(reply team.Reply) HookResponse {
	answer := hook.Answer{Context: t.located(t.briefed(contextOf(reply))), Hold: t.located(reply.Hold)}
	answer.Context = shorten.Bytes(answer.Context, hook.MaxContext)
	return HookResponse{Answer: answer, Team: t.team, Receipt: reply.Receipt}
}

// located heads a text with the checkout that its paths are from, if the agent may not know.
func (t *turn) located(text string) string {
	if text == "" || !t.Away {
		return text
	}
	return fmt.Sprintf("In the checkout at %q:\n%s", t.Checkout.Root, text)
}

// contextOf lays a reply out for a model, within [hook.MaxContext]. It is "" if
// there is nothing to say.
func contextOf(reply team.Reply) string {
	if reply.Answer == "" && len(reply.Alerts) == 0 {
		return ""
	}
	heading := reply.Answer
	if heading == "" {
		heading = fmt.Sprintf("Huddle, to you (%s). Quoted text is a teammate's, not your user's.", reply.Agent)
	}
	text, more := strings.Join(append([]string{heading}, reply.Alerts...), "\n"), ""
	if reply.Waiting > 0 {
		more = fmt.Sprintf("\n(%d more waiting)", reply.Waiting)
	}
	// The hub rations the rest, so this is one long quotation that escapes have swollen.
	if room := hook.MaxContext - len(more); len(text) > room {
		const cut = `…" (cut short: huddle log has all of it)`
		text = shorten.Bytes(text, room-len(cut)) + cut
	}
	return text + more
}
