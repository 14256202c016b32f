package peerkit

import (
	"cmp"
	"fmt"

	"huddle/internal/bridge"
	"huddle/internal/fault"
)

// An Option names one of [bridge.Options] that not every peer can honour.
type Option string

// The options, as messages name them.
const (
	Model    Option = "a choice of model"
	ReadOnly Option = "read-only"
	Allow    Option = "a list of allowed tools"
	Deny     Option = "a list of denied tools"
	Steps    Option = "a limit on its steps"
)

// AllOptions returns every [Option], for a peer that can honour none.
func AllOptions() []Option { return []Option{Model, ReadOnly, Allow, Deny, Steps} }

// RefuseOptions fails if opts set any of those that a peer cannot honour.
func RefuseOptions(peer string, opts bridge.Options, cannot ...Option) error {
	set := map[Option]bool{
		Model:    opts.Model != "",
		ReadOnly: opts.ReadOnly,
		Allow:    len(opts.Allow) > 0,
		Deny:     len(opts.Deny) > 0,
		Steps:    opts.Steps > 0,
	}
	for _, option := range cannot {
		if !set[option] {
			continue
		}
		err := fault.New(fault.Refused, "%s cannot honour %s: leave that out, or ask another peer", peer, option)
		if option == ReadOnly {
			return &bridge.ReadOnlyError{Err: err}
		}
		return err
	}
	return nil
}

// RefusePart returns the error for a part that a peer cannot take.
func RefusePart(peer string, p bridge.Part) error {
	what := "a part"
	if p.Name != "" {
		what = fmt.Sprintf("the file %q", p.Name)
	}
	return fault.New(fault.Invalid,
		"%s cannot take %s (%s): leave it out, or ask another peer", peer, what,
		cmp.Or(p.MediaType, "of no stated type"))
}
