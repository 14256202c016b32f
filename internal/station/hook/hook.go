// Package hook defines the [Event] that a client reports and the [Answer] that Huddle gives,
// in terms that are the same for every client. It also has the wire format that most clients
// share, [Payload] and [Output]. It does no I/O.
//
// Clients silently drop output that they do not expect. An alert therefore counts as
// delivered only if it answered an event with [Event.Speaks] set.
package hook

// A ClientName names a client, as "huddle hook" and the --client flag take it.
type ClientName string

// Server is the name of Huddle's entry among a client's MCP servers. Clients
// build the names of its tools from it.
const Server = "huddle"

// A Subscription is one hook in a client's configuration.
type Subscription struct {
	Event   string // the client's own name for the event
	Matcher string // a regular expression over tool names; "" for every occurrence
}
