package liaison

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peerkit"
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
	if err := peerkit.RefuseOptions(p.Agent, opts, peerkit.Model, peerkit.ReadOnly, peerkit.Allow, peerkit.Deny, peerkit.Steps); err != nil {
		return nil, err
	}
	pb, err := playbook.Open(p.Dir, p.Options)
	if err != nil {
		return nil, err
	}
	return conversation{p, pb}, nil
}

type conversation struct {
	peer Peer
	pb   *playbook.Playbook
}

func (c conversation) Prompt(ctx context.Context, prompt []bridge.Part, out bridge.Listener) (bridge.Result, error) {
	var texts []string
	for _, part := range prompt {
		text, ok := peerkit.Text(part)
		if !ok {
			return bridge.Result{}, peerkit.RefusePart(c.peer.Agent, part)
		}
		texts = append(texts, text)
	}
	h, err := c.pb.AddHandoff(ctx, rules.NewHandoff{From: outsider, To: c.peer.Agent, Action: mask.Secrets(strings.Join(texts, "\n")), Outside: true})
	if err != nil {
		return bridge.Result{}, err
	}
	step := rules.Verify
	if err = c.follow(ctx, h, out); err != nil {
		step = rules.Cancel
	}
	// Nobody else would close the row. If this is refused, the person can.
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	_, _ = c.pb.MoveHandoff(closing, h.ID, step, outsider, "")
	return bridge.Result{}, err
}

// follow reports each status of a handoff until it has ended.
func (c conversation) follow(ctx context.Context, h rules.Handoff, out bridge.Listener) error {
	every := lookEvery
	if c.peer.Options.Sync {
		every = pullEvery
	}
	var told rules.Status
	for misses := 0; misses <= missesAllowed; {
		switch h.Status {
		case rules.Done, rules.Closed:
			out.Update(bridge.Update{Reply: &bridge.Part{Text: cmp.Or(h.Note, "Done.")}})
			return nil
		case rules.Failed, rules.Cancelled:
			return fault.New(fault.Refused, "handoff %s is %s: %s", h.ID, h.Status, cmp.Or(h.Note, "no reason was given"))
		case told:
		default:
			told = h.Status
			out.Update(bridge.Update{Thought: fmt.Sprintf("Handoff %s is %s.\n", h.ID, h.Status)})
		}
		if !sleep.For(ctx, every) {
			return ctx.Err()
		}
		switch now, err := c.pb.Handoff(ctx, h.ID); {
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
