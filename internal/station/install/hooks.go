package install

import (
	"slices"
	"strings"
	"time"

	"huddle/internal/station/hook"
	"huddle/internal/station/install/jsonedit"
)

const (
	// HookTimeout only guards against a stuck process: a hook gives up by itself
	// much sooner, even when it has to start the hub.
	HookTimeout = 5 * time.Second

	// WaitTimeout is how long an idle agent can still be woken.
	WaitTimeout = 24 * time.Hour
)

// JSONHooks is a [HookFile] in JSON, whose "hooks" member lists the hooks of each event.
type JSONHooks struct {
	File    string             // its path
	Handler func(Hook) Handler // spells a hook as the client wants it

	Flat       bool     // an event lists handlers, not groups of them under a matcher
	Version    int      // the "version" that the file must state; 0 if none
	ByPosition bool     // the client forgets its trust in a hook that moves up its list
	WakeFrom   []string // the events that also start a waiting hook
}

// A Handler is one hook as it is written in [JSONHooks]. Each client knows some of the fields.
type Handler struct {
	Name        string   `json:"name,omitempty"`
	Type        string   `json:"type,omitempty"`
	Command     string   `json:"command"`
	Args        []string `json:"args,omitempty"` // if nil, Command is a line for the shell
	Matcher     string   `json:"matcher,omitempty"`
	AsyncRewake bool     `json:"asyncRewake,omitempty"`
	Timeout     float64  `json:"timeout,omitempty"` // in the client's unit
}

// A group is the handlers that share a matcher.
type group struct {
	Matcher string    `json:"matcher,omitempty"`
	Hooks   []Handler `json:"hooks"`
}

// A Hook is one that should be installed.
type Hook struct {
	hook.Subscription
	Argv []string
}

// Waits reports whether the hook stays behind to wake an idle agent.
func (h Hook) Waits() bool { return h.Argv[len(h.Argv)-1] == waitFlag }

// CommandLine returns Argv quoted for this system's shell.
func (h Hook) CommandLine() string { return localShell().join(h.Argv) }

// SafeCommandLine is [Hook.CommandLine] for a client that refuses a tool call if its hook fails.
// The line succeeds even if its program is missing, in a POSIX shell and in PowerShell.
func (h Hook) SafeCommandLine() string { return h.CommandLine() + ignoreFailure }

const ignoreFailure = "; exit 0"

// HookCommand returns the command line that the client's hooks should run.
func (d *Draft) HookCommand() []string { return hookCommand(d.program(), d.StateDir, d.client.Name()) }

// IsHookCommand reports whether some installation of Huddle wrote argv for the client's hooks.
func (d *Draft) IsHookCommand(argv []string) bool { return isHookCommand(argv, d.client.Name()) }

// An InstalledHook is one of Huddle's hooks as found in a file.
type InstalledHook struct {
	Hook
	EntryIndex int // the position of entry in the event's list
	Index      int // the position of node in entry

	node  *jsonedit.Node // the handler
	entry *jsonedit.Node // the item of the event's list that holds the handler
}

// Handler returns the hook as it is written.
func (h InstalledHook) Handler() Handler { return jsonedit.As[Handler](h.node) }

// Path implements [HookFile].
func (f JSONHooks) Path() string { return f.File }

// Command implements [HookFile].
func (f JSONHooks) Command(d *Draft) ([]string, error) {
	hooks, err := f.Installed(d)
	for _, h := range hooks {
		if !h.Waits() {
			return h.Argv, nil
		}
	}
	return nil, err
}

// Install implements [HookFile].
func (f JSONHooks) Install(d *Draft) error { return f.set(d, f.wanted(d)) }

// Remove implements [HookFile].
func (f JSONHooks) Remove(d *Draft) error {
	if err := f.set(d, nil); err != nil {
		return err
	}
	root, err := d.JSON(f.File)
	if err != nil {
		return err
	}
	// The version stays if hooks that the user has added since may rely on it.
	record := d.receipt.record(f.File)
	needed := !record.HadHooks && root.Get("hooks") != nil
	if version := root.Get("version"); version != nil && record.AddedVersion && !needed {
		version.Remove()
	}
	return nil
}

func (f JSONHooks) wanted(d *Draft) []Hook {
	argv := d.HookCommand()
	var hooks []Hook
	for _, subscription := range d.client.Subscriptions() {
		hooks = append(hooks, Hook{subscription, argv})
		if slices.Contains(f.WakeFrom, subscription.Event) {
			hooks = append(hooks, Hook{subscription, slices.Concat(argv, []string{waitFlag})})
		}
	}
	return hooks
}

// Installed returns those of the hooks in the file that are Huddle's.
func (f JSONHooks) Installed(d *Draft) ([]InstalledHook, error) {
	root, err := d.JSON(f.File)
	if err != nil {
		return nil, err
	}
	var hooks []InstalledHook
	for _, event := range root.Get("hooks").Items(jsonedit.Object) {
		for entryIndex, entry := range event.Items(jsonedit.Array) {
			on := hook.Subscription{Event: event.Key(), Matcher: jsonedit.As[string](entry.Get("matcher"))}
			for index, node := range f.handlers(entry) {
				if argv := jsonedit.As[Handler](node).argv(); d.IsHookCommand(argv) {
					hooks = append(hooks, InstalledHook{
						Hook:       Hook{on, argv},
						EntryIndex: entryIndex,
						Index:      index,
						node:       node,
						entry:      entry,
					})
				}
			}
		}
	}
	return hooks, nil
}

func (f JSONHooks) handlers(entry *jsonedit.Node) []*jsonedit.Node {
	if f.Flat {
		return []*jsonedit.Node{entry}
	}
	return entry.Get("hooks").Items(jsonedit.Array)
}

func (h Handler) argv() []string {
	if h.Args == nil {
		return localShell().split(strings.TrimSuffix(h.Command, ignoreFailure))
	}
	return slices.Concat([]string{h.Command}, h.Args)
}

// set makes wanted the whole of Huddle's hooks in the file. Those that stay are
// updated in place, and new ones go last, so that the user's hooks do not move.
func (f JSONHooks) set(d *Draft, wanted []Hook) error {
	root, err := d.JSON(f.File)
	if err != nil {
		return err
	}
	unmatched, err := f.Installed(d)
	if err != nil {
		return err
	}
	record := d.receipt.record(f.File)
	if f.Version != 0 && len(wanted) > 0 && root.Get("version") == nil {
		record.AddedVersion = true
		record.HadHooks = root.Get("hooks") != nil
		root.Set("version", f.Version)
	}
	for _, want := range wanted {
		i := slices.IndexFunc(unmatched, func(h InstalledHook) bool {
			return h.Subscription == want.Subscription && h.Waits() == want.Waits()
		})
		if i >= 0 {
			unmatched[i].node.Update(f.Handler(want))
			unmatched = slices.Delete(unmatched, i, i+1)
		} else if err := f.add(root, want); err != nil {
			return InFile(f.File, err)
		}
	}
	for _, h := range unmatched {
		node := h.node
		if len(f.handlers(h.entry)) == 1 {
			node = h.entry
		}
		if f.ByPosition && !node.Last() {
			d.displaced = true
		}
		node.Remove()
	}
	return nil
}

func (f JSONHooks) add(root *jsonedit.Node, want Hook) error {
	list, err := root.Ensure(jsonedit.Array, "hooks", want.Event)
	if err != nil {
		return err
	}
	h := f.Handler(want)
	if f.Flat {
		list.Append(h)
	} else {
		list.Append(group{Matcher: want.Matcher, Hooks: []Handler{h}})
	}
	return nil
}
