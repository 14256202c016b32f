package discover

import (
	"context"
	"strings"
	"sync"

	"huddle/internal/bridge"
	"huddle/internal/config"
	"huddle/internal/fault"
)

// A remote is a peer whose token is read as each conversation opens, since it may
// come with the call, or have been replaced.
type remote struct {
	config  config.Peer
	connect func(token string) bridge.Peer

	mu    sync.Mutex
	token string
	peer  bridge.Peer // for that token
}

func (r *remote) peerFor(token string) bridge.Peer {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.peer == nil || r.token != token {
		r.token = token
		r.peer = r.connect(token)
	}
	return r.peer
}

func (r *remote) Open(ctx context.Context, opts bridge.Options) (bridge.Conversation, error) {
	token, err := r.tokenFor(opts)
	if err != nil {
		return nil, err
	}
	c, err := r.peerFor(token).Open(ctx, opts)
	if err != nil {
		return nil, r.redact(err, token)
	}
	return redactingConversation{Conversation: c, peer: r, token: token}, nil
}

// CancelQuestion implements [bridge.QuestionCanceler].
func (r *remote) CancelQuestion(ctx context.Context, opts bridge.Options) error {
	token, err := r.tokenFor(opts)
	if err != nil {
		return err
	}
	if canceler, ok := r.peerFor(token).(bridge.QuestionCanceler); ok {
		return r.redact(canceler.CancelQuestion(ctx, opts), token)
	}
	return nil
}

func (r *remote) tokenFor(opts bridge.Options) (string, error) {
	if r.config.TokenFile == "" {
		token, _ := bridge.Lookup(opts.Env, r.config.TokenEnv)
		return strings.TrimSpace(token), nil
	}
	data, err := config.ReadText(r.config.TokenFile)
	if err != nil {
		return "", fault.New(fault.Unavailable, "read the peer's token_file: %w", err)
	}
	return strings.TrimSpace(string(data)), nil
}

// redact removes a token that came from a file from an error that quotes it. The gateway does the
// same for a variable's token, but never sees this one.
func (r *remote) redact(err error, token string) error {
	isSecret := r.config.TokenFile != "" && len(token) >= bridge.ShortestKey
	if err == nil || !isSecret || !strings.Contains(err.Error(), token) {
		return err
	}
	return fault.New(fault.KindOf(err), "%s", strings.ReplaceAll(err.Error(), token, "[token_file]"))
}

// A redactingConversation keeps its token out of its errors.
type redactingConversation struct {
	bridge.Conversation
	peer  *remote
	token string
}

func (c redactingConversation) Prompt(
	ctx context.Context,
	prompt []bridge.Part,
	out bridge.Listener,
) (bridge.Result, error) {
	result, err := c.Conversation.Prompt(ctx, prompt, out)
	return result, c.peer.redact(err, c.token)
}
