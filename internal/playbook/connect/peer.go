package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/fault"
	"huddle/internal/mask"
	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
	"huddle/internal/sleep"
)

const (
	// outsider is the sender of a task's row.
	outsider = "bridge caller"
	// How often a task looks at its row, in the files and at a remote.
	lookEvery = 500 * time.Millisecond
	pullEvery = 15 * time.Second
	// missesAllowed rides out an editor that empties a file before it writes it.
	missesAllowed = 3
	// plannedPrefix marks the checkpoint of a handoff that may not have been added yet.
	plannedPrefix = "planned "
)

// A Peer stands for one of a playbook's agents. It starts nothing: a prompt becomes
// a handoff, and the turn lasts until that is done, failed or cancelled.
type Peer struct {
	Dir     string
	Agent   string
	Options playbook.Options
}

// Open implements [bridge.Peer].
func (p Peer) Open(_ context.Context, opts bridge.Options) (bridge.Conversation, error) {
	if err := peerkit.RefuseOptions(
		p.Agent,
		opts,
		peerkit.Model,
		peerkit.ReadOnly,
		peerkit.Allow,
		peerkit.Deny,
		peerkit.Steps,
	); err != nil {
		return nil, err
	}
	if _, err := playbook.Open(p.Dir, p.Options); err != nil {
		return nil, err
	}
	return conversation{p}, nil
}

type conversation struct{ peer Peer }

// Prompt runs a turn that no later hub resumes, and so needs no checkpoint.
func (c conversation) Prompt(ctx context.Context, prompt []bridge.Part, out bridge.Listener) (bridge.Result, error) {
	return c.peer.Run(ctx, prompt, out, bridge.Checkpoint{Save: func(string) error { return nil }})
}

var _ bridge.Resumer = Peer{}

// Run implements [bridge.Resumer]. The checkpoint is the handoff's id.
func (p Peer) Run(
	ctx context.Context,
	prompt []bridge.Part,
	out bridge.Listener,
	checkpoint bridge.Checkpoint,
) (bridge.Result, error) {
	pb, err := playbook.Open(p.Dir, p.Options)
	if err != nil {
		return bridge.Result{}, err
	}
	h, err := p.findOrAdd(ctx, pb, prompt, checkpoint)
	if err != nil {
		return bridge.Result{}, err
	}
	if err = checkpoint.Save(h.ID); err == nil {
		err = p.follow(ctx, pb, h, out)
	}
	step := rules.Verify
	if err != nil {
		if errors.Is(context.Cause(ctx), bridge.ErrSuspended) {
			return bridge.Result{}, err
		}
		step = rules.Cancel
	}
	// Nobody else would close the row. If this is refused, the person can.
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	_, _ = pb.MoveHandoff(closing, h.ID, step, outsider, "")
	return bridge.Result{}, err
}

// findOrAdd returns the handoff that an earlier hub added for the prompt, or adds one.
func (p Peer) findOrAdd(
	ctx context.Context,
	pb *playbook.Playbook,
	prompt []bridge.Part,
	checkpoint bridge.Checkpoint,
) (rules.Handoff, error) {
	id, planned := strings.CutPrefix(checkpoint.Last, plannedPrefix)
	if id != "" && !planned {
		return rules.Handoff{ID: id}, nil // follow reads its status
	}
	board, err := pb.Board(ctx)
	if err != nil {
		return rules.Handoff{}, err
	}
	if h, err := board.Handoff(id); err == nil {
		return h, nil
	}
	request, err := p.request(prompt)
	if err != nil {
		return rules.Handoff{}, err
	}
	// A change to a board that was only read is written nowhere, and shows the id that
	// the row will get. With that saved first, a crash cannot lose track of the row.
	if h, err := board.AddHandoff(request); err == nil {
		if err := checkpoint.Save(plannedPrefix + h.ID); err != nil {
			return rules.Handoff{}, err
		}
	}
	return pb.AddHandoff(ctx, request)
}

// request turns a prompt into a handoff to the agent.
func (p Peer) request(prompt []bridge.Part) (rules.NewHandoff, error) {
	var texts []string
	for _, part := range prompt {
		text, ok := peerkit.Text(part)
		if !ok {
			return rules.NewHandoff{}, peerkit.RefusePart(p.Agent, part)
		}
		texts = append(texts, text)
	}
	action := mask.Secrets(strings.Join(texts, "\n"))
	return rules.NewHandoff{From: outsider, To: p.Agent, Action: action, Outside: true}, nil
}

// follow reports each status of a handoff until it has ended.
func (p Peer) follow(ctx context.Context, pb *playbook.Playbook, h rules.Handoff, out bridge.Listener) error {
	every := lookEvery
	if p.Options.Sync {
		every = pullEvery
	}
	var told rules.Status
	for misses := 0; misses <= missesAllowed; {
		switch h.Status {
		case rules.Done, rules.Closed:
			out.Update(bridge.Update{Reply: &bridge.Part{Text: cmp.Or(h.Note, "Done.")}})
			return nil
		case rules.Failed, rules.Cancelled:
			return fault.New(
				fault.Refused,
				"handoff %s is %s: %s",
				h.ID,
				h.Status,
				cmp.Or(h.Note, "no reason was given"),
			)
		case told:
		default:
			told = h.Status
			out.Update(bridge.Update{Thought: fmt.Sprintf("Handoff %s is %s.\n", h.ID, h.Status)})
		}
		if !sleep.For(ctx, every) {
			return ctx.Err()
		}
		switch now, err := pb.Handoff(ctx, h.ID); {
		case err == nil:
			h, misses = now, 0
		case fault.KindOf(err) == fault.NotFound: // files that are ambiguous are waited out
			misses++
		}
	}
	return fault.New(fault.NotFound, "handoff %s has been deleted or rewritten; send the task again", h.ID)
}

func (conversation) Token() string { return "" }

func (conversation) Close() error { return nil }
