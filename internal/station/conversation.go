package station

import (
	"cmp"
	"context"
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
	seen   time.Time
	halt   context.CancelFunc // ends its wait for a wake-up
	rouse  func()             // has that wait look for a peer's prompt
	last   sighting
	heirOf []string // after a /clear, the key of the session that it carries on

	begun       atomic.Bool // a hook has said whether the agent is busy
	briefingDue atomic.Bool // see [turn.briefLate]

	mu        sync.Mutex
	process   string          // its client's, once found to be visible from here
	announced map[string]bool // files whose edit was reported before the tool ran
	reads     readings
}

// A sighting is what a conversation's latest event said of it.
type sighting struct {
	key, process, checkout string
	subagent, idle         bool
}

// An alias leads from what an MCP server can know of its caller to the
// conversation that the hooks know.
type alias struct {
	who   team.Who
	until time.Time
}

// A Hint is what the MCP server or shell of a conversation knows of it.
type Hint struct {
	Client   hook.ClientName `json:"client,omitempty"`
	Session  string          `json:"session,omitempty"`  // the session's id, or a subagent's
	CallID   string          `json:"call_id,omitempty"`  // the tool call's id
	Process  string          `json:"process,omitempty"`  // of the client
	Checkout string          `json:"checkout,omitempty"` // or else its folder: see [client.ByFolder]
}

// keys returns the aliases under which to look, the most telling first.
func (h Hint) keys() []string {
	session := "session:" + h.Session
	switch clients.Identity(h.Client).Match {
	case client.BySession:
		return []string{session}
	case client.ByFolder:
		return []string{session, folderKey(h.Client, h.Checkout)}
	default: // one conversation at a time in a process, which outlasts a /clear
		return []string{"call:" + h.CallID, session, "process:" + h.Process}
	}
}

// folderKey returns the alias of a client's latest conversation in a folder.
func folderKey(name hook.ClientName, folder string) string {
	return "folder:" + string(name) + ":" + folder
}

// Resolve returns the hooked conversation that a hint points to, or a zero Who.
func (s *Station) Resolve(h Hint) team.Who {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.resolveLocked(h)
}

func (s *Station) resolveLocked(h Hint) team.Who {
	for _, key := range h.keys() {
		if a, ok := s.aliases[key]; ok {
			return a.who
		}
	}
	return team.Who{}
}

// meet returns the conversation of an event, and the agent to call as.
func (s *Station) meet(req *HookRequest) (*conversation, team.Who) {
	e, who := &req.Event, req.Who
	who.Subagent, who.Hooked = e.Subagent, true
	who.Repository, who.Checkout = req.Checkout.CommonDir, req.Checkout.Root
	c, earlier := s.conversation(req)
	who.Keys = slices.Concat(who.Keys, earlier)
	c.mu.Lock()
	if c.process != who.Process && proc.Running(who.Process) { // one in a container is not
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

// conversation returns that of an event. A /clear starts a new session, but of the
// same agent; for that event it also returns the key of the earlier one.
func (s *Station) conversation(req *HookRequest) (c *conversation, earlier []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := &req.Event
	key, cleared := conversationKey(e, req.Checkout.CommonDir), e.Phase == hook.Start && e.Source == "clear"
	if c = s.conversations[key]; c == nil {
		if c = new(conversation); cleared {
			c.heirOf = s.succeedLocked(req)
		}
		s.conversations[key] = c
	}
	c.seen = time.Now()
	c.last = sighting{req.Who.Keys[0], req.Process, req.Checkout.Root, e.Subagent != "", e.Phase == hook.TurnEnd}
	if e.Phase == hook.End || e.Phase == hook.SubagentEnd {
		delete(s.conversations, key)
	}
	if cleared {
		earlier = c.heirOf
	}
	return c, earlier
}

// succeedLocked forgets the session that a /clear has ended, and returns its key.
//
// A client that runs many sessions in one process does not say which that is, and may not
// end it for another minute. It is then known only if it was the one session in its checkout.
func (s *Station) succeedLocked(req *HookRequest) []string {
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

func (s *Station) alias(req *HookRequest, who team.Who) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e, now := &req.Event, time.Now()
	who.Keys = who.Keys[:1]
	lasting := alias{who, now.Add(team.MaxIdle)}
	switch {
	case !e.OwnTool || e.CallID == "":
	case e.Phase == hook.BeforeTool:
		s.aliases["call:"+e.CallID] = alias{who, now.Add(time.Hour)} // the user may be slow to permit it
	default:
		delete(s.aliases, "call:"+e.CallID)
	}
	s.aliases["session:"+cmp.Or(e.Subagent, e.Session)] = lasting
	switch {
	case e.Subagent != "", e.Last(): // the next call is not theirs
	case clients.Identity(e.Client).Match == client.ByFolder:
		s.aliases[folderKey(e.Client, who.Checkout)] = lasting
		for _, folder := range req.Workspace {
			s.aliases[folderKey(e.Client, folder)] = lasting
		}
	case req.Process != "":
		s.aliases["process:"+req.Process] = lasting
	}
}

func (s *Station) forgetOld(now time.Time) {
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
