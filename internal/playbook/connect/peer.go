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
	// externalSender is the From of the handoff that is added for a task.
	externalSender = "bridge caller"
	// A task reads its handoff this often: from the local files, or from the remote when syncing.
	readInterval = 500 * time.Millisecond
	pullInterval = 15 * time.Second
	// maxMisses is how often in a row the handoff may be missing. Some editors empty a file before
	// they write it.
	maxMisses = 3
	// plannedPrefix marks the checkpoint of a handoff that may not have been added yet.
	plannedPrefix = "planned "
	// closeTimeout limits the time spent closing the handoff once the task has ended.
	closeTimeout = 10 * time.Second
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
	err := peerkit.RefuseOptions(p.Agent, opts,
		peerkit.Model, peerkit.ReadOnly, peerkit.Allow, peerkit.Deny, peerkit.Steps)
	if err != nil {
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
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	_, _ = pb.MoveHandoff(closing, h.ID, step, externalSender, "")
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
	return rules.NewHandoff{From: externalSender, To: p.Agent, Action: action, Outside: true}, nil
}

// follow reports each status of a handoff until it has ended.
func (p Peer) follow(ctx context.Context, pb *playbook.Playbook, h rules.Handoff, out bridge.Listener) error {
	interval := readInterval
	if p.Options.Sync {
		interval = pullInterval
	}
	var reported rules.Status
	for misses := 0; misses <= maxMisses; {
		switch h.Status {
		case rules.Done, rules.Closed:
			out.Update(bridge.Update{Reply: &bridge.Part{Text: cmp.Or(h.Note, "Done.")}})
			return nil
		case rules.Failed, rules.Cancelled:
			return fault.New(fault.Refused, "handoff %s is %s: %s",
				h.ID, h.Status, cmp.Or(h.Note, "no reason was given"))
		case reported:
		default:
			reported = h.Status
			out.Update(bridge.Update{Thought: fmt.Sprintf("Handoff %s is %s.\n", h.ID, h.Status)})
		}
		if !sleep.For(ctx, interval) {
			return ctx.Err()
		}
		latest, err := pb.Handoff(ctx, h.ID)
		switch {
		case err == nil:
			h = latest
			misses = 0
		case fault.KindOf(err) == fault.NotFound: // other errors, such as an ambiguous file, do not count
			misses++
		}
	}
	return fault.New(fault.NotFound, "handoff %s has been deleted or rewritten; send the task again", h.ID)
}

func (conversation) Token() string { return "" }

func (conversation) Close() error { return nil }
