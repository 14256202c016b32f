package station

import (
	"cmp"
	"strings"
	"time"

	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// callAliasLifetime is how long a tool call's id leads to its caller. It is long, because the user
// may be slow to permit the call.
const callAliasLifetime = time.Hour

// An alias maps something that an MCP server or shell knows of its caller, such as a process id, to
// the agent that the hooks have identified.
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

// keys returns the aliases to look up, the most specific first.
func (h Hint) keys() []string {
	session := "session:" + h.Session
	switch clients.Identity(h.Client).Match {
	case client.BySession:
		return []string{session}
	case client.ByFolder:
		return []string{session, folderKey(h.Client, h.Checkout)}
	case client.ByArguments:
		return []string{callKey(h.Client, h.Process, h.CallID), session, "process:" + h.Process}
	default: // one conversation at a time in a process, which outlasts a /clear
		return []string{callKey(h.Client, h.Process, h.CallID), session, "process:" + h.Process}
	}
}

// callKey returns the alias of a tool call. A digest of its arguments is its id only within a process.
func callKey(name hook.ClientName, process, id string) string {
	if clients.Identity(name).Match == client.ByArguments {
		return "call:" + process + ":" + id
	}
	return "call:" + id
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

// findMainSession puts a subagent's event in its main conversation's session. A client may name only
// the subagent's parent, which can be a subagent itself.
func (s *Station) findMainSession(req *HookRequest) {
	if req.Event.Subagent == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if parent := s.aliases["session:"+req.Event.Session].who; parent.Subagent != "" {
		req.Who.Keys = parent.Keys
		_, req.Event.Session, _ = strings.Cut(parent.Keys[0], ":")
	}
}

// alias records the aliases under which [Station.Resolve] finds an event's agent.
func (s *Station) alias(req *HookRequest, who team.Who) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := &req.Event
	now := time.Now()
	who.Keys = who.Keys[:1]
	longLived := alias{who, now.Add(team.MaxIdle)}
	switch {
	case !e.OwnTool || e.CallID == "":
	case e.Phase == hook.BeforeTool:
		s.aliases[callKey(e.Client, req.Process, e.CallID)] = alias{who, now.Add(callAliasLifetime)}
	default:
		delete(s.aliases, callKey(e.Client, req.Process, e.CallID))
	}
	s.aliases["session:"+cmp.Or(e.Subagent, e.Session)] = longLived
	switch {
	case e.Subagent != "", e.Last(): // neither makes the process's next tool call
	case clients.Identity(e.Client).Match == client.ByFolder:
		s.aliases[folderKey(e.Client, who.Checkout)] = longLived
		for _, folder := range req.Workspace {
			s.aliases[folderKey(e.Client, folder)] = longLived
		}
	case req.Process != "":
		s.aliases["process:"+req.Process] = longLived
	}
}
