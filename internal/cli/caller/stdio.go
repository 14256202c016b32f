package caller

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/rpc"
	"huddle/internal/server/mcp"
	"huddle/internal/station"
	"huddle/internal/station/checkout"
	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/enrol"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// A Connection identifies the requests of one MCP client on standard input.
type Connection struct {
	Place
	Flags    Flags
	List     enrol.List
	Resolver rpc.Conn

	// followsHooks is set if the client has no enrolled repository where it was started, but has
	// some below, or elsewhere in its workspace. Its hooks then tell which it works in.
	followsHooks bool

	mu       sync.Mutex
	team     string
	teamRepo string // the common folder of the repository whose team that is
	config   checkout.FileStats
	session  string       // a random id, used if the client gives none
	seen     []mcp.Caller // one for each conversation that has called
}

// NewConnection returns the connection of the client that has started this process.
func NewConnection(flags Flags, list enrol.List, resolver rpc.Conn) *Connection {
	folders := workspace(flags)
	c := &Connection{Place: At(folders[0]), Flags: flags, List: list, Resolver: resolver}
	finder := NewFinder(list)
	c.Checkout = finder.enrolledOwner(c.Checkout)
	if flags.Enrolled && !list.Enrolled(c.Checkout) {
		c.followsHooks = slices.ContainsFunc(folders, func(dir string) bool {
			return finder.Enrolled(finder.Find(dir)) || len(finder.Below(dir)) > 0
		})
	}
	return c
}

// workspace returns the folders that the client works in, the main one first.
func workspace(flags Flags) []string {
	named := []string{flags.Dir}
	if folders := clients.Identity(hook.ClientName(flags.Client)).Workspace; folders != nil {
		named = folders(flags.Dir, os.Getenv)
	}
	var folders []string
	for _, dir := range named {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			folders = append(folders, dir)
		}
	}
	if len(folders) == 0 {
		return []string{"."}
	}
	return folders
}

// HasTools reports whether the client is to be offered any.
func (c *Connection) HasTools() bool {
	return !c.Flags.Enrolled || c.followsHooks || c.List.Enrolled(c.Checkout)
}

// Flags are what the user has said about a connection. All are optional.
type Flags struct {
	Team, Agent, Role, Client string
	Dir                       string // where the client works, if it starts this process elsewhere
	Enrolled                  bool   // it is to work only in an enrolled repository
}

// Identify returns the team and the agent of a request. It serves as [mcp.Stdio.Identify].
func (c *Connection) Identify(ctx context.Context, o mcp.Origin) (mcp.Caller, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.checkUsable(c.Checkout); err != nil && !c.followsHooks {
		return mcp.Caller{}, err
	}
	who, err := c.who(ctx, o)
	if err != nil {
		return mcp.Caller{}, err
	}
	place := c.Place
	switch {
	case c.Flags.Enrolled && who.Hooked && who.Repository != c.Checkout.CommonDir:
		place.Checkout, _ = repo.Find(who.Checkout)
	case c.followsHooks && !c.List.Enrolled(c.Checkout):
		return mcp.Caller{}, fault.New(fault.Refused,
			"Huddle does not know yet which repository you work in: read or edit a file there, then call again")
	}
	if err := c.checkUsable(place.Checkout); err != nil {
		return mcp.Caller{}, err
	}
	name, err := c.currentTeam(ctx, place)
	if err != nil {
		return mcp.Caller{}, err
	}
	caller := mcp.Caller{Team: name, Who: who, Locate: place.Locate}
	c.remember(caller)
	return caller, nil
}

// checkUsable returns why the tools cannot be used in a checkout, or nil.
func (c *Connection) checkUsable(at repo.Checkout) error {
	switch {
	case c.List.Paused(at):
		return fault.New(fault.Refused, "the user has paused Huddle here: go on without it")
	case c.Flags.Enrolled && !c.List.Enrolled(at):
		return fault.New(fault.Refused, "the user does not use Huddle in this repository: go on without it")
	}
	return nil
}

// who returns the agent that a request is from: the one that its hooks know, if they do.
func (c *Connection) who(ctx context.Context, o mcp.Origin) (team.Who, error) {
	if c.session == "" {
		c.session = rand.Text()
	}
	client := cmp.Or(hook.ClientName(c.Flags.Client), clients.FromMCPName(o.Client))
	who := Session(client, cmp.Or(o.Session, c.session))
	who.Name = cmp.Or(team.Name(c.Flags.Agent), who.Name)
	who.Role = cmp.Or(team.Name(c.Flags.Role), who.Role)
	who.Suggested = team.Name(o.AgentID)
	who.Checkout = c.Checkout.Root
	who.Branch = c.Checkout.Branch()
	if who.Name != "" {
		who.Keys = nil
	}
	if client == "" || c.Flags.Agent != "" {
		return who, nil
	}
	if !c.followsHooks && !c.List.Enrolled(c.Checkout) { // No hook reports from here.
		return who, nil
	}
	return c.resolve(ctx, c.Resolver, station.Hint{Client: client, Session: o.Session, CallID: callID(client, o)}, who)
}

// callID returns the id under which the client's hook has reported a call.
func callID(name hook.ClientName, o mcp.Origin) string {
	if clients.Identity(name).Match == client.ByArguments {
		return hook.CallDigest(o.Tool, o.Arguments)
	}
	return o.CallID
}

// currentTeam returns the team of a place. It asks git again only when the repository, or its
// config or binding, has changed.
func (c *Connection) currentTeam(ctx context.Context, p Place) (_ string, err error) {
	commonDir := p.Checkout.CommonDir
	if c.config == nil || c.teamRepo != commonDir {
		c.config = checkout.FileStats{}
		c.team = ""
		c.teamRepo = commonDir
	}
	if !c.config.Check(filepath.Join(commonDir, "config"), c.List.BindingFile(commonDir)) || c.team == "" {
		c.team, err = p.Team(ctx, c.List.Home, c.Flags.Team)
		if err == nil && p.Checkout.Root != "" && cmp.Or(c.Flags.Team, os.Getenv("HUDDLE_TEAM")) == "" {
			_ = c.List.KeepTeam(ctx, p.Checkout) // If this fails, the team's name changes when the origin does.
		}
	}
	return c.team, err
}

// remember records an agent that exists only through this connection, for [Connection.Close].
func (c *Connection) remember(caller mcp.Caller) {
	if caller.Who.Name != "" || caller.Who.Hooked { // Such an agent may outlast this connection.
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
		_, _ = rpc.Call.DoFor(ctx, hub, caller.Team,
			rpc.CallRequest{Call: team.Call{Who: caller.Who, Then: team.Disconnected, Carry: team.CarryNone}})
	}
}
