package client

// An Identity says how to tell that a hook, a shell command and an MCP call belong to the
// same conversation of a client. Only ShellVariables is required.
type Identity struct {
	// Match says what ties an MCP call to a conversation that the hooks know.
	Match Match

	// ShellVariables are those that the client sets in its agent's shell. Without one, the
	// agent's commands would be taken for the person's.
	ShellVariables []ShellVariable

	// ProcessVariable gives a hook the id of the client's process. An MCP server must not
	// trust it, since there it holds whatever the client itself inherited.
	ProcessVariable string

	// IsProcess reports whether a program's name is that of the client's process, so that
	// the end of that process is the end of its conversations.
	IsProcess func(program string) bool

	// ProjectVariable gives a hook the folder that the conversation was started in.
	ProjectVariable string

	// SessionKey and CallKey are the keys, in the _meta of an MCP request, that hold the
	// id of the session and the id of the tool call.
	SessionKey, CallKey string

	// Workspace returns the folders that the client works in, the main one first, given
	// the --dir flag and the environment of its MCP server. Some may not exist.
	Workspace func(dir string, getenv func(string) string) []string
}

// A Match is a way to find the conversation that made an MCP call.
type Match int

const (
	// ByProcess is for a client that runs one conversation at a time in a process, which
	// outlasts a /clear. The id of the call or of the session is used first, if known.
	ByProcess Match = iota
	// BySession is for a client that runs many conversations in one process, and names
	// the session in each call.
	BySession
	// ByFolder is for a client that gives no id. The latest conversation in the folder
	// is taken to be the caller.
	ByFolder
	// ByArguments is for a client that runs many conversations in one process, and gives no id. A call
	// belongs to the conversation whose hook has just reported the same tool and arguments.
	ByArguments
)

// A ShellVariable is an environment variable that marks an agent's shell. It holds the id
// of the session, or just "1".
type ShellVariable struct {
	Name string

	// Priority decides between variables when several are set, as they are when one client
	// runs in the shell of another. The highest wins, and then the first listed.
	Priority int

	// AlsoInTerminals is set if the person's own terminals may have the variable too.
	// It then counts only for a command that has no terminal.
	AlsoInTerminals bool
}
