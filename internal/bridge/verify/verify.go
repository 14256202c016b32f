// Package verify has a fresh, read-only peer judge an artifact against criteria.
// It calls the bridge as any caller does.
package verify

import (
	"context"
	"fmt"
	"strings"

	"huddle/internal/bridge"
	"huddle/internal/fault"
)

// A Request says what to verify.
type Request struct {
	Peer     string // "" means the default peer
	Model    string
	Dir      string // where the peer may look for more
	Criteria []string
	Material
}

// A Report is the outcome of a verification.
type Report struct {
	Finding

	// Unreadable, if set, says why the reply does not give the verdict, which is
	// then [NeedsInfo].
	Unreadable string `json:"unreadable,omitempty"`

	Omitted []Omission `json:"left_out,omitempty"`
	Masked  []string   `json:"masked,omitempty"` // the artifacts in which credentials were masked

	Reply string      `json:"reply"` // verbatim
	Task  bridge.Task `json:"task"`  // with its usage
}

// maxReply bounds a reply that is held in memory, in bytes.
const maxReply = 16 << 20

// Run verifies in a new context, in which the peer can change nothing and every
// permission is denied. Credentials in the artifacts are masked. A task that
// fails is an error, not a verdict.
func Run(ctx context.Context, s bridge.Service, by bridge.Caller, r Request) (Report, error) {
	if err := r.check(); err != nil {
		return Report{}, err
	}
	peer, err := findJudge(ctx, s, by, r.Peer)
	if err != nil {
		return Report{}, err
	}
	teammates := strings.Contains(peer.Name, "/") // as in ann/codex
	if teammates {
		r.omitUntracked()
		if err := r.check(); err != nil {
			return Report{}, err
		}
	}
	remote := teammates || peer.Kind == "a2a" || peer.Kind == "openclaw"
	var masked []string
	r.Artifacts, masked = maskSecrets(r.Artifacts)
	report, err := ask(ctx, s, by, r, r.prompt(judge{remote: remote, masked: len(masked) > 0}))
	report.Omitted = r.Omitted
	report.Masked = masked
	return report, err
}

// ask gives the request's peer a prompt, and reads the verdict in its reply.
func ask(ctx context.Context, s bridge.Service, by bridge.Caller, r Request, prompt string) (Report, error) {
	var reply strings.Builder
	request := bridge.Request{
		Peer:     r.Peer,
		Model:    r.Model,
		Dir:      r.Dir,
		Prompt:   []bridge.Part{{Text: prompt}},
		Format:   bridge.Verdict,
		ReadOnly: true,
	}
	task, err := bridge.Ask(ctx, s, by, request, func(e bridge.Event) error {
		if e.Update != nil && e.Update.Reply != nil {
			reply.WriteString(e.Update.Reply.Text)
			reply.Write(e.Update.Reply.Data)
		}
		if reply.Len() > maxReply {
			return fault.New(fault.Limit, "the reply is over %d MiB, which is no verdict", maxReply>>20)
		}
		return nil
	})
	if err == nil {
		err = task.Err()
	}
	if err != nil && task.RefusedReadOnly {
		err = fmt.Errorf("%w; if the peer changes nothing without asking, set asks_first in its config", err)
	}
	if err != nil {
		return Report{Task: task}, err
	}
	report := Report{Reply: reply.String(), Task: task}
	report.Finding, err = Read(report.Reply, prompt)
	if task.Asks() {
		err = fmt.Errorf(
			"the peer asked a question instead; answer it with huddle ask %s --context %s",
			task.Peer,
			task.Context,
		)
	}
	if err != nil {
		report.Unreadable = err.Error()
		report.Finding = Finding{
			Verdict:   NeedsInfo,
			Reasoning: "No verdict could be read: " + err.Error() + ".",
			Evidence:  List{},
			Followups: List{},
		}
	}
	return report, nil
}

// findJudge describes the peer that a name, or "" for the default, stands for.
func findJudge(ctx context.Context, s bridge.Service, by bridge.Caller, name string) (bridge.PeerInfo, error) {
	if strings.Contains(name, "/") {
		return bridge.PeerInfo{Name: name}, nil
	}
	peers, err := s.Peers(ctx, by)
	peer, _ := bridge.FindPeer(peers, name) // the bridge explains an unknown name when it is asked
	return peer, err
}
