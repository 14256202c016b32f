package bridge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"huddle/internal/fault"
)

// A MessageKey identifies a request that has a [Request.Message], so that a retry of
// it can be recognised. A request without one has the zero key.
type MessageKey struct {
	// Digest covers the caller, the peer, the message's id and what it asks. An id that
	// is used again for another prompt therefore never gets the first prompt's reply.
	Digest string `json:"digest"`

	// SentTo is the task or context that the request names. It is apart from the digest
	// because a retry may name the one that the first attempt created.
	SentTo string `json:"sent_to"`
}

// A Message records that a task has accepted a request.
type Message struct {
	MessageKey
	Task string `json:"task"`
	Seq  int    `json:"seq"` // the task's first event that the request caused
}

func (r Request) messageKey(by Caller) MessageKey {
	if r.Message == "" {
		return MessageKey{}
	}
	digest := sha256.New()
	fmt.Fprintf(digest, "%q", []string{by.Member, by.Team, r.Peer, r.Message, r.Dir, string(r.Format)})
	for _, p := range r.Prompt {
		for _, content := range [][]byte{[]byte(p.Text), p.Bytes, []byte(p.URL), p.Data} {
			fmt.Fprintf(digest, "%d:", len(content))
			digest.Write(content)
		}
	}
	return MessageKey{Digest: hex.EncodeToString(digest.Sum(nil)), SentTo: cmp.Or(r.Task, r.Context)}
}

// findRepeat returns the task that has already accepted a message, if there is one.
func (g *Gateway) findRepeat(ctx context.Context, by Caller, key MessageKey) (t Task, found bool, err error) {
	m, found, err := g.store.Message(ctx, key)
	if err != nil || !found {
		return Task{}, false, err
	}
	t, _, err = g.Task(ctx, by, m.Task)
	t.RepeatOf = m.Seq
	return t, true, err
}

// acceptLocked records that a message causes the run's next event. It refuses a message that it has
// accepted before, which the store may not have yet.
func (r *run) acceptLocked(key MessageKey) error {
	if key == (MessageKey{}) {
		return nil
	}
	if slices.ContainsFunc(r.messages, func(m Message) bool { return m.Digest == key.Digest }) {
		return fault.New(fault.Refused, "task %s has already accepted this message", r.id)
	}
	r.messages = append(r.messages, Message{MessageKey: key, Task: r.id, Seq: r.last + 1})
	return nil
}

func (r *run) unstoredMessagesLocked() []Message {
	return slices.DeleteFunc(slices.Clone(r.messages), func(m Message) bool { return m.Seq <= r.stored })
}
