package caller

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"sync"

	"huddle/internal/fault"
	"huddle/internal/server/mcp"
	"huddle/internal/station"
	"huddle/internal/station/checkout"
	"huddle/internal/station/enrol"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// A Connection identifies the requests of one MCP client on standard input.
type Connection struct {
	Place
	Flags    Flags
	List     enrol.List
	Resolver Resolver

	mu      sync.Mutex
	team    string
	config  checkout.Stamps
	session string       // stands in where the client names none
	seen    []mcp.Caller // one for each conversation that has called
}

// Flags are what the user has said about a connection. All are optional.
type Flags struct {
	Team, Agent, Role, Client string
	Enrolled                  bool // it is to work only in an enrolled repository
}

// Identify is for [mcp.Stdio.Identify].
func (c *Connection) Identify(ctx context.Context, o mcp.Origin) (mcp.Caller, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.List.Paused(c.Checkout) {
		return mcp.Caller{}, fault.New(fault.Refused, "the user has paused Huddle here: go on without it")
	}
	if c.Flags.Enrolled && !c.List.Enrolled(c.Checkout) {
		return mcp.Caller{}, fault.New(fault.Refused, "the user does not use Huddle in this repository: go on without it")
	}
	if c.session == "" {
		c.session = rand.Text()
	}
	client := cmp.Or(hook.Client(c.Flags.Client), clientOf(o.Client))
	who := Session(client, cmp.Or(o.Thread, c.session))
	who.Name, who.Role = cmp.Or(team.Name(c.Flags.Agent), who.Name), cmp.Or(team.Name(c.Flags.Role), who.Role)
	who.Suggested = team.Name(o.AgentID)
	who.Checkout, who.Branch = c.Checkout.Root, c.Checkout.Branch()
	if who.Name != "" {
		who.Keys = nil
	}
	name, err := c.currentTeam(ctx)
	if err == nil && client != "" && c.Flags.Agent == "" && c.List.Enrolled(c.Checkout) {
		who, err = c.hooked(ctx, c.Resolver, station.Hint{Client: client, Session: o.Thread, CallID: o.ToolUse}, who)
	}
	if err != nil {
		return mcp.Caller{}, err
	}
	caller := mcp.Caller{Team: name, Who: who, Locate: c.Locate}
	c.remember(caller)
	return caller, nil
}

// currentTeam asks git again when the repository's config or binding has changed.
func (c *Connection) currentTeam(ctx context.Context) (_ string, err error) {
	if c.config == nil {
		c.config = checkout.Stamps{}
	}
	if !c.config.Check(filepath.Join(c.Checkout.CommonDir, "config"), c.List.BindingFile(c.Checkout.CommonDir)) || c.team == "" {
		c.team, err = c.Team(ctx, c.List.Home, c.Flags.Team)
		if err == nil && c.Checkout.Root != "" && cmp.Or(c.Flags.Team, os.Getenv("HUDDLE_TEAM")) == "" {
			_ = c.List.KeepTeam(ctx, c.Checkout) // without that, the team only follows the origin
		}
	}
	return c.team, err
}

func (c *Connection) remember(caller mcp.Caller) {
	if caller.Who.Name != "" || caller.Who.Hooked { // it may well outlast this connection
		return
	}
	for _, known := range c.seen {
		if known.Who.Keys[0] == caller.Who.Keys[0] {
			return
		}
	}
	c.seen = append(c.seen, caller)
}

// Close tells the hub that the connection's agents have lost it. If the hub
// cannot be told, they expire.
func (c *Connection) Close(ctx context.Context, hub mcp.Hub) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, caller := range c.seen {
		_, _ = hub.Call(ctx, caller.Team, team.Call{Who: caller.Who, Then: team.Disconnected, Carry: team.CarryNone})
	}
}
