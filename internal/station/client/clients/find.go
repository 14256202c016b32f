package clients

import (
	"strings"

	"huddle/internal/fault"
	"huddle/internal/station/client"
	"huddle/internal/station/hook"
)

// Find returns the client with a name. The error lists the valid names.
func Find(name hook.ClientName) (client.Client, error) {
	for _, c := range All() {
		if c.Name() == name {
			return c, nil
		}
	}
	return nil, fault.New(fault.Invalid, "there is no client %q: choose from %s", name, strings.Join(Names(), ", "))
}

// Names returns the name of every client.
func Names() []string {
	var names []string
	for _, c := range All() {
		names = append(names, string(c.Name()))
	}
	return names
}

// Titles returns the titles of the clients whose capabilities pass a test, as in "A, B or C".
func Titles(test func(client.Capabilities) bool) string {
	var titles []string
	for _, c := range All() {
		if test(c.Capabilities()) {
			titles = append(titles, c.Title())
		}
	}
	last := len(titles) - 1
	if last < 1 {
		return strings.Join(titles, "")
	}
	return strings.Join(titles[:last], ", ") + " or " + titles[last]
}

// Capabilities returns those of the named client. An unknown client has none.
func Capabilities(name hook.ClientName) client.Capabilities {
	c, err := Find(name)
	if err != nil {
		return client.Capabilities{}
	}
	return c.Capabilities()
}

// Identity returns that of the named client, or the zero Identity for an unknown one.
func Identity(name hook.ClientName) client.Identity {
	c, err := Find(name)
	if err != nil {
		return client.Identity{}
	}
	return c.Identity()
}

// CallIDs returns the ids of the session and of the tool call, as far as an MCP request's _meta
// gives them. It tries every client's keys, since the caller need not have said which it is.
func CallIDs(meta map[string]any) (session, call string) {
	for _, c := range All() {
		identity := c.Identity()
		if id, ok := meta[identity.SessionKey].(string); ok && identity.SessionKey != "" {
			session = id
		}
		if id, ok := meta[identity.CallKey].(string); ok && identity.CallKey != "" {
			call = id
		}
	}
	return session, call
}

// FromMCPName recognises a client by the name that it gives in MCP, or returns "".
func FromMCPName(name string) hook.ClientName {
	for _, c := range All() {
		if strings.HasPrefix(strings.ToLower(name), string(c.Name())) {
			return c.Name()
		}
	}
	return ""
}

// FromShell returns the client whose agent's shell has an environment, and the variable that
// shows it. Both are "" for the person's own shell.
func FromShell(getenv func(string) string, hasTerminal func() bool) (name hook.ClientName, variable string) {
	var best client.ShellVariable
	for _, c := range All() {
		for _, v := range c.Identity().ShellVariables {
			if getenv(v.Name) == "" || (v.AlsoInTerminals && hasTerminal()) {
				continue
			}
			if name == "" || v.Priority > best.Priority {
				name = c.Name()
				best = v
			}
		}
	}
	return name, best.Name
}
