package caller

import (
	"cmp"
	"context"
	"os"
	"strconv"

	"huddle/internal/bridge"
	"huddle/internal/proc"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/station"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// RoleVariable holds the role that the user has given a conversation.
const RoleVariable = "HUDDLE_ROLE"

// Session identifies one session of a client, under the name and role that the
// user may have put in its environment.
func Session(client hook.ClientName, id string) team.Who {
	return team.Who{
		Name:    team.Name(os.Getenv(bridge.AgentVariable)),
		Keys:    []string{string(client) + ":" + id},
		Profile: team.Profile{Client: string(client), Role: team.Name(os.Getenv(RoleVariable))},
	}
}

// ClientProcess returns the process of the client that started this one. That is the one that
// the client names to a hook, or else the nearest ancestor that is not a shell, or else zero.
// It is sure if that looks like the client, so that its end is the end of the conversation.
func ClientProcess(name hook.ClientName, inHook bool) (p proc.Process, sure bool) {
	const maxShells = 4
	identity := clients.Identity(name)
	if pid, err := strconv.Atoi(os.Getenv(identity.ProcessVariable)); err == nil && inHook {
		if p, ok := proc.Find(pid); ok {
			return p, true
		}
	}
	p, _ = proc.Find(os.Getppid())
	for n := 0; n < maxShells && isShell(p.Name); n++ {
		p, _ = proc.Find(p.Parent)
	}
	return p, identity.IsProcess != nil && identity.IsProcess(p.Name)
}

// Channel returns the process of the client that started this MCP server, and the name of the
// channel extension to offer it. That must be declared before the client says which it is, so
// it is the extension of the first client that has one.
func Channel() (process proc.Process, extension string) {
	for _, c := range clients.All() {
		if extension := c.Capabilities().Channel; extension != "" {
			process, _ := ClientProcess(c.Name(), false)
			return process, extension
		}
	}
	return proc.Process{}, ""
}

func isShell(program string) bool {
	switch program {
	case "sh", "bash", "dash", "zsh", "fish", "ksh", "cmd", "powershell", "pwsh":
		return true
	}
	return false
}

// resolve returns the conversation that the hooks know this process to be part of,
// or else the fallback.
func (p Place) resolve(ctx context.Context, r rpc.Conn, hint station.Hint, fallback team.Who) (team.Who, error) {
	process, _ := ClientProcess(hint.Client, false)
	hint.Process = process.ID()
	hint.Checkout = cmp.Or(p.Checkout.Root, p.Dir)
	known, err := api.Resolve.Do(ctx, r, hint)
	if len(known.Keys) > 0 {
		return known, nil
	}
	return fallback, err
}

// Conversation is [Session] for an id that the client itself has given. It takes the user's name for
// it only if that is free: a variable also reaches every later terminal of a client's
// daemon, and any client that an agent starts.
func Conversation(client hook.ClientName, id string) team.Who {
	who := Session(client, id)
	who.Suggested = who.Name
	who.Name = ""
	return who
}

// Shell identifies who runs a command: the agent whose shell this is, by the
// variables that its client sets, or else the person.
func (p Place) Shell(ctx context.Context, r rpc.Conn) (team.Who, error) {
	if client, id := shellSession(); id != "" {
		return p.resolve(ctx, r, station.Hint{Client: client, Session: id}, Session(client, id))
	}
	name := team.Name(os.Getenv(bridge.AgentVariable))
	return team.Who{Name: name, Person: name == ""}, nil
}
