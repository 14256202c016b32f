package station

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"huddle/internal/proc"
	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// A conversation is what the station remembers between one agent's events in one repository.
// It is only an aid: after a restart, the hub still knows the agent by its session.
type conversation struct {
	// The station's lock guards these.
	seen          time.Time
	cancelWait    context.CancelFunc // ends its wait for a wake-up, because a later wait has taken over
	interruptWait func()             // interrupts that wait, because a peer's prompt is ready
	last          lastEvent
	continues     []string // after a /clear, the key of the session that it continues

	stateKnown  atomic.Bool // a hook has said whether the agent is busy
	briefingDue atomic.Bool // see [hookCall.briefLate]

	mu        sync.Mutex
	process   string          // its client's process, once that has been seen running
	message   string          // the model's latest in this turn, if its client reports that before the end
	announced map[string]bool // files whose edit was reported before the tool ran

	otherCheckouts []string // the roots of those, besides its own, that it has been told it edits

	reads    readSet
	editHash maphash.Hash // see [conversation.editKey]
}

// A lastEvent holds the facts about a conversation that its latest event gave.
type lastEvent struct {
	key, process, checkout string
	subagent, idle         bool
}

// identify records an event's conversation and aliases. It returns the conversation, and the identity
// under which to call the hub.
func (s *Station) identify(req *HookRequest) (*conversation, team.Who) {
	s.findMainSession(req)
	e := &req.Event
	who := req.Who
	who.Subagent = e.Subagent
	who.Hooked = true
	who.Repository, who.Checkout = req.Checkout.CommonDir, req.Checkout.Root
	c, earlier := s.conversation(req)
	who.Keys = slices.Concat(who.Keys, earlier)
	c.mu.Lock()
	if c.process != who.Process && proc.Running(who.Process) { // a process in a container is not visible
		c.process = who.Process
	}
	who.Process = c.process
	c.mu.Unlock()
	if !req.Secondary {
		s.alias(req, who)
	}
	return c, who
}

func conversationKey(e *hook.Event, commonDir string) string {
	return string(e.Client) + ":" + e.Session + ":" + e.Subagent + ":" + commonDir
}

// conversationsOfLocked returns a session's main conversation in each of its repositories.
func (s *Station) conversationsOfLocked(sessionKey string) (found []*conversation) {
	for _, c := range s.conversations {
		if c.last.key == sessionKey && !c.last.subagent {
			found = append(found, c)
		}
	}
	return found
}

// conversation returns an event's conversation, and creates it if it is new. A /clear starts a new
// session of the same agent; for that event, it also returns the key of the earlier session.
func (s *Station) conversation(req *HookRequest) (c *conversation, earlier []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := &req.Event
	key := conversationKey(e, req.Checkout.CommonDir)
	cleared := e.Phase == hook.Start && e.Source == "clear"
	c = s.conversations[key]
	if c == nil {
		c = new(conversation)
		if cleared {
			c.continues = s.takeClearedLocked(req)
		}
		s.conversations[key] = c
	}
	c.seen = time.Now()
	c.last = lastEvent{
		key:      req.Who.Keys[0],
		process:  req.Process,
		checkout: req.Checkout.Root,
		subagent: e.Subagent != "",
		idle:     e.Phase == hook.TurnEnd,
	}
	if e.Phase == hook.End || e.Phase == hook.SubagentEnd {
		delete(s.conversations, key)
	}
	if cleared {
		earlier = c.continues
	}
	return c, earlier
}

// takeClearedLocked forgets the session that a /clear has ended, and returns its key.
//
// A client that runs many sessions in one process does not say which that is, and may not
// end it for another minute. It is then known only if it was the one session in its checkout.
func (s *Station) takeClearedLocked(req *HookRequest) []string {
	if clients.Identity(req.Event.Client).Match != client.BySession {
		keys := s.resolveLocked(Hint{Client: req.Event.Client, Process: req.Process}).Keys
		for _, key := range keys { // a shell may go on naming it
			_, session, _ := strings.Cut(key, ":")
			delete(s.aliases, "session:"+session)
		}
		return keys
	}
	var found []string
	for key, c := range s.conversations {
		if c.last.process == req.Process && c.last.checkout == req.Checkout.Root && !c.last.subagent {
			found = append(found, key)
		}
	}
	if len(found) != 1 || !s.conversations[found[0]].last.idle {
		return nil
	}
	defer delete(s.conversations, found[0])
	return []string{s.conversations[found[0]].last.key}
}

// dropExpired drops the aliases that have expired and the conversations that have long been idle.
func (s *Station) dropExpired(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, a := range s.aliases {
		if now.After(a.until) {
			delete(s.aliases, key)
		}
	}
	for key, c := range s.conversations {
		if now.Sub(c.seen) > team.MaxIdle {
			delete(s.conversations, key)
		}
	}
}
