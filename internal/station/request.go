package station

import (
	"time"

	"huddle/internal/repo"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// A HookRequest is a hook event, with what the hook's process found out about it.
type HookRequest struct {
	Event    hook.Event    `json:"event"` // without its files, which are in Files
	Who      team.Who      `json:"who"`   // with the session as its one key
	Process  string        `json:"process,omitempty"`
	Checkout repo.Checkout `json:"checkout"` // enrolled, and not paused
	Files    []File        `json:"files,omitempty"`

	// A conversation that works in several repositories sends each event to all of them.
	Secondary bool `json:"secondary,omitempty"` // its tools and offers belong to another repository
	Away      bool `json:"away,omitempty"`      // it also works elsewhere, so answers name the checkout
	Entered   bool `json:"entered,omitempty"`   // this is its first event here, and came after its start

	// Workspace holds the client's folders, or for each that is in a checkout, the root of that.
	Workspace []string `json:"workspace,omitempty"`

	// GitTimeout is how long the event may wait for git. What takes longer goes on
	// in the background, and is told with a later event.
	GitTimeout time.Duration `json:"patience"`
	// Cold says that the hook has extended its deadline, as [HookResponse.Cold] asked.
	Cold bool `json:"cold,omitempty"`

	// WakeAddress is where the client's [client.Waker] can reach it. The JSON name is stored.
	WakeAddress string `json:"codex_home,omitempty"`

	// Reply is [hook.Event.Reply], in the primary repository.
	Reply string `json:"reply,omitempty"`
}

// A File is one of the repository's that an event reads or edits.
type File struct {
	Root string     `json:"root"` // of its checkout, which need not be the agent's
	Path string     `json:"path"` // from there
	Edit *hook.Edit `json:"edit,omitempty"`
}

// A HookResponse is what to answer. Once it has been printed, or has failed to
// be, the receipt is settled with the hub.
type HookResponse struct {
	Answer  hook.Answer  `json:"answer"`
	Team    string       `json:"team,omitempty"`
	Receipt team.Receipt `json:"receipt,omitzero"`

	// Cold says that nothing was done, because the event may take long: it is the repository's first,
	// an edit to a large file, or a command that could destroy work. The hook must extend its deadline, and
	// send the event again.
	Cold bool `json:"cold,omitempty"`
}
