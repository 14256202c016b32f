package install

import "huddle/internal/station/hook"

// A Client is a program that Huddle can be installed in.
type Client interface {
	// Name returns the client's name on Huddle's command line.
	Name() hook.ClientName

	// Subscriptions returns the hooks to install.
	Subscriptions() []hook.Subscription

	// ConfigVariable returns the environment variable that moves the client's files, or "".
	ConfigVariable() string

	// Profile describes the client's files as they are in a place.
	Profile(Place) Profile
}

// A Place is what the environment says about where a client's files are.
type Place struct {
	Home     string `json:"home"`
	Override string `json:"override,omitempty"` // the value of [Client.ConfigVariable]
}

// A Profile says how one client is configured.
type Profile struct {
	Programs []string // what the client is called on PATH
	Folder   string   // its configuration folder
	Hooks    HookFile
	Server   ServerFile
	Grants   GrantFile // nil if tools cannot be allowed one by one
	Accepts  Dialect
	Strict   []string // the files that must be standard JSON, whatever Accepts says
	Advice   []string // told to the user whenever the wiring changes

	// WorkspacePlaceholder is what the client replaces with its working folder in the
	// arguments of an MCP server. It is "" if the client starts the server in that folder.
	WorkspacePlaceholder string

	// Audit finds the user's own settings that keep correct wiring from working. It may be nil.
	Audit func(*Draft) ([]Finding, error)
}

// A Dialect is what a client accepts in a JSON file beyond the standard.
type Dialect struct{ ByteOrderMark, Comments, TrailingCommas bool }

// A HookFile holds a client's hooks. [JSONHooks] suits most clients.
type HookFile interface {
	Path() string

	// Command returns the command line of Huddle's installed hooks, or nil if there are none.
	Command(d *Draft) ([]string, error)

	// Install adds Huddle's hooks or brings them up to date, and leaves the user's alone.
	Install(d *Draft) error

	// Remove is the exact inverse of Install.
	Remove(d *Draft) error
}

// A ServerFile lists a client's MCP servers. Its methods act on the entry named
// [hook.Server], whoever wrote it. [JSONServers] suits most clients.
type ServerFile interface {
	Path() string
	Read(d *Draft) (argv []string, ok bool, err error)
	Write(d *Draft, argv []string) error // keeps the entry's other settings
	Remove(d *Draft) error
}

// A GrantFile says which of Huddle's tools a client may call without asking.
type GrantFile interface {
	Path() string

	// Grant makes tools the whole of what Huddle has allowed. What the user has
	// allowed or refused stays as it is.
	Grant(d *Draft, tools []string) error
}
