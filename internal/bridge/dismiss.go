package bridge

import (
	"context"
	"time"
)

// dismissWait bounds how long a cancel waits for a peer that is only being told.
const dismissWait = 5 * time.Second

// question returns where the task's conversation stands, if it waits for an answer.
func (r *run) question() (Options, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Options{Resume: r.token, For: r.key.Member, Env: r.askedWith}, r.task.Asks()
}

// dismiss tells an [QuestionCanceler] that its question's task has been canceled, unless another
// task has taken the conversation on from there.
func (g *Gateway) dismiss(ctx context.Context, by Caller, key ContextKey, question Options) {
	p, err := g.peer(by, key.Peer)
	if err != nil {
		return
	}
	asker, ok := p.Peer.(QuestionCanceler)
	g.mu.Lock()
	busy := g.lanes[key] != nil && len(g.lanes[key].queue) > 0
	g.mu.Unlock()
	if !ok || busy {
		return
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), dismissWait)
	defer stop()
	_, now, err := g.store.Context(ctx, key)
	if err == nil && question.Env == nil { // as after a restart
		question.Env, err = p.environ(g.cfg.Environ, nil)
	}
	if err == nil && now == question.Resume {
		err = asker.CancelQuestion(ctx, question)
	}
	if err != nil {
		g.cfg.Logger.Warn("cannot tell a peer that its question is canceled", "peer", p.Name, "error", p.conceal(err.Error(), question.Env))
	}
}
