package connect

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/bridge"
	"huddle/internal/bridge/verify"
	"huddle/internal/fault"
	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

// A Bridge implements the [playbook.Options] that need a peer, as an ordinary caller of the bridge.
type Bridge struct {
	Service bridge.Service
	By      bridge.Caller
}

// RunAgent is for [playbook.Options.RunAgent].
func (b Bridge) RunAgent(ctx context.Context, job playbook.Job) (playbook.Reply, error) {
	a := job.Agent
	r := bridge.Request{
		Peer:     job.Peer,
		Context:  contextPrefix(job.Dir) + strings.ToLower(rand.Text()[:8]),
		Dir:      job.Dir,
		Prompt:   []bridge.Part{{Text: job.Prompt}},
		Model:    a.Model,
		As:       a.Name,
		Writable: job.Writable,
		Last:     true, // so that nothing of this run goes on in a worktree that the next one uses
	}
	kind, err := b.kindOf(ctx, job.Peer)
	switch {
	case err != nil:
	case kind == "claude": // an agent's file names its tools as Claude Code does
		r.Allow = a.Tools
		r.Deny = a.Withheld()
		r.Steps = a.MaxTurns
	default:
		r.ReadOnly, err = a.ReadOnly()
	}
	if err == nil {
		err = b.StopAgent(ctx, job.Dir)
	}
	if err != nil {
		return playbook.Reply{Tokens: new(int64(0))}, err // nothing was asked
	}
	got, err := b.ask(ctx, r)
	return playbook.Reply{Text: got.text, Tokens: got.tokens(), CostUSD: got.task.Usage.CostUSD}, err
}

// contextPrefix starts the context of each run in a folder.
func contextPrefix(dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return fmt.Sprintf("playbook-%x-", sum[:6])
}

// StopAgent is for [playbook.Options.StopAgent]. A scheduler that was killed leaves its runs at work in the hub.
func (b Bridge) StopAgent(ctx context.Context, dir string) error {
	prefix := contextPrefix(dir)
	for _, state := range []bridge.State{bridge.Queued, bridge.Working} {
		query := bridge.Query{State: state}
		for more := true; more; more = query.Cursor != "" {
			page, err := b.Service.Tasks(ctx, b.By, query)
			if err != nil {
				return err
			}
			for _, t := range page.Tasks {
				if !strings.HasPrefix(t.Context, prefix) {
					continue
				}
				_, err := b.Service.Cancel(ctx, b.By, t.ID)
				if err != nil && fault.KindOf(err) != fault.Refused { // Refused means that it has just ended
					return err
				}
			}
			query.Cursor = page.Next
		}
	}
	return nil
}

// Send is for [playbook.Options.Send]. A peer on this machine is refused: it would
// work with tools that the person has not accepted.
func (b Bridge) Send(ctx context.Context, peer string, h rules.Handoff) (string, error) {
	kind, err := b.kindOf(ctx, peer)
	if err != nil {
		return "", err
	}
	if kind != "a2a" {
		return "", fault.New(fault.Refused,
			"peer %s is of kind %s, and handoffs are sent only over A2A; give it an agent file instead", peer, kind)
	}
	got, err := b.ask(ctx, bridge.Request{Peer: peer, Prompt: []bridge.Part{{Text: h.Action}}})
	return got.text, err
}

// AskVerdict is for [playbook.Options.AskVerdict].
func (b Bridge) AskVerdict(ctx context.Context, review playbook.Review) (playbook.Verdict, error) {
	r := verify.Request{Peer: review.Peer, Dir: review.Dir, Criteria: []string{review.Criteria}}
	size := 0
	for _, file := range review.Files {
		artifact, err := verify.File(filepath.Join(review.Dir, file))
		if err != nil {
			return playbook.Verdict{}, err
		}
		size += len(artifact.Text)
		if size > bridge.MaxPrompt {
			return playbook.Verdict{}, fault.New(fault.Limit,
				"the files are over %d MiB; name fewer in the gate's \"of\"", bridge.MaxPrompt>>20)
		}
		r.Artifacts = append(r.Artifacts, verify.Artifact{Name: file, Text: artifact.Text})
	}
	found, err := verify.Run(ctx, b.Service, b.By, r)
	return playbook.Verdict{Pass: found.Verdict == verify.Pass, Reasoning: found.Reasoning}, err
}

func (b Bridge) kindOf(ctx context.Context, peer string) (string, error) {
	peers, err := b.Service.Peers(ctx, b.By)
	if i := slices.IndexFunc(peers, func(p bridge.PeerInfo) bool { return p.Name == peer }); i >= 0 {
		return peers[i].Kind, nil
	}
	return "", cmp.Or(err, fault.New(fault.NotFound,
		"there is no peer %q; huddle peers lists them, and config.toml declares more", peer))
}

// An answer is what came of a task.
type answer struct {
	text  string
	task  bridge.Task
	began bool // the peer has thought, used a tool or replied
}

// tokens returns how many the task used, or nil if that is not known. One that failed before its peer had
// done anything, as at a rate limit or a failed login, used none.
func (a answer) tokens() *int64 {
	if in, out := a.task.Usage.InputTokens, a.task.Usage.OutputTokens; in != nil && out != nil {
		return new(*in + *out)
	}
	if refused := a.task.ID == "" || a.task.State == bridge.Failed; refused && !a.began {
		return new(int64(0))
	}
	return nil
}

// ask returns a task's whole reply. One that ends with a question has failed, since
// nobody is there to answer.
func (b Bridge) ask(ctx context.Context, r bridge.Request) (answer, error) {
	var text strings.Builder
	began := false
	task, err := bridge.Ask(ctx, b.Service, b.By, r, func(e bridge.Event) error {
		began = began || e.Update != nil
		if e.Update != nil && e.Update.Reply != nil {
			part := e.Update.Reply
			text.WriteString(cmp.Or(part.Text+part.URL+string(part.Data), fmt.Sprintf("[file %q]", part.Name)))
		}
		return nil
	})
	if err == nil && task.Asks() {
		err = fault.New(fault.Refused, "peer %s asks, in %s: %s", r.Peer, task.ID, text.String())
	}
	return answer{text.String(), task, began}, cmp.Or(err, task.Err())
}
