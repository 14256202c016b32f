package cli

import (
	"cmp"
	"context"

	"huddle/internal/bridge"
	"huddle/internal/cli/caller"
	"huddle/internal/daemon/instance"
	"huddle/internal/fault"
	"huddle/internal/land"
	"huddle/internal/land/trunk"
	"huddle/internal/repo"
)

// A resolver has a peer mend merges in the scratch tree.
type resolver struct {
	session
	peer   string
	test   string
	prompt *permissionPrompt // nil if there is no terminal
}

// newResolver starts the hub if need be, and checks that it has the peer.
func (a *app) newResolver(ctx context.Context, opts trunk.Options, peer string) (*resolver, error) {
	teamName, err := caller.At(".").Team(ctx, opts.Home, "")
	if err != nil {
		return nil, err
	}
	s := session{hub: instance.StartingClient(opts.Home), team: teamName}
	if err := checkPeer(ctx, s, peer); err != nil {
		s.hub.Close()
		return nil, err
	}
	r := &resolver{session: s, peer: peer, test: opts.Test.Line}
	if a.interactive() {
		r.prompt = a.newPermissionPrompt()
	}
	return r, nil
}

// checkPeer returns an error unless the hub can call a peer.
func checkPeer(ctx context.Context, s session, name string) error {
	peers, err := s.hub.Peers(ctx, s.caller())
	if err != nil {
		return err
	}
	switch peer, found := bridge.FindPeer(peers, name); {
	case !found:
		return fault.New(fault.NotFound, "there is no peer %q: huddle peers lists them", name)
	case peer.Problem != "":
		return fault.New(fault.Unavailable, "peer %s cannot be called: %s", name, peer.Problem)
	}
	return nil
}

// resolve is a [land.Resolver]. The peer may read and edit the scratch tree's files unasked. Any other
// permission is put to the person, or denied if there is no terminal.
func (r *resolver) resolve(ctx context.Context, problem land.Problem) error {
	req := bridge.Request{
		Peer:    r.peer,
		Dir:     problem.Dir,
		Prompt:  []bridge.Part{{Text: problem.Prompt(r.test)}},
		Permits: true,
	}
	decide := func(ctx context.Context, t bridge.Task) bool {
		return usesOnlyFilesIn(problem.Dir, t.Permission.Tool) || r.prompt != nil && r.prompt.decide(ctx, t)
	}
	asker := bridge.Asker{Service: r.hub, By: r.caller(), Decide: decide}
	defer asker.Stop()
	task, err := bridge.Ask(ctx, r.hub, r.caller(), req, func(e bridge.Event) error {
		if e.Status != nil {
			asker.Update(ctx, *e.Status)
		}
		return nil
	})
	return cmp.Or(err, task.Err())
}

// usesOnlyFilesIn reports whether a tool call only reads or edits files in the working tree at root.
func usesOnlyFilesIn(root string, call bridge.ToolCall) bool {
	for _, path := range call.Paths {
		if _, inside := (repo.Checkout{Root: root}).Rel(path); !inside {
			return false
		}
	}
	return len(call.Paths) > 0 && (call.Kind == bridge.ToolRead || call.Kind == bridge.ToolEdit)
}
