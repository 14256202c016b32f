package bridge

import (
	"context"
	"time"
)

// cancelQuestionTimeout bounds how long canceling a task waits for its peer to drop the question.
const cancelQuestionTimeout = 5 * time.Second

// question returns the options that locate the task's conversation, and whether the task waits for the
// answer to a question.
func (r *run) question() (Options, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Options{Resume: r.token, For: r.key.Member, Env: r.askedWith}, r.task.Asks()
}

// cancelQuestion tells a [QuestionCanceler] that the task that asked a question has been canceled, unless
// another task has continued the conversation since.
func (g *Gateway) cancelQuestion(ctx context.Context, by Caller, key ContextKey, question Options) {
	p, err := g.peer(by, key.Peer)
	if err != nil {
		return
	}
	canceler, ok := p.Peer.(QuestionCanceler)
	g.mu.Lock()
	busy := g.queues[key] != nil && len(g.queues[key].turns) > 0
	g.mu.Unlock()
	if !ok || busy {
		return
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelQuestionTimeout)
	defer stop()
	_, token, err := g.store.Context(ctx, key)
	if err == nil && question.Env == nil { // as after a restart
		question.Env, err = p.environ(g.cfg.Environ, nil)
	}
	if err == nil && token == question.Resume {
		err = canceler.CancelQuestion(ctx, question)
	}
	if err != nil {
		g.cfg.Logger.Warn(
			"cannot tell a peer that its question is canceled",
			"peer",
			p.Name,
			"error",
			p.redact(err.Error(), question.Env),
		)
	}
}
