package bridge

import "context"

// A Store keeps a gateway's tasks. It is safe for concurrent use.
type Store interface {
	// SaveTasks stores all of the records, durably, or none. It leaves out the tasks
	// that another replica has taken over, and the new ones whose message another task
	// has accepted first. It returns their ids.
	SaveTasks(ctx context.Context, records []Record) (taken []string, err error)

	// Task returns a task's record, without events, and whether there is one.
	Task(ctx context.Context, id string) (Record, bool, error)

	// Message finds the message that was accepted under a key, or under the same digest
	// by the task or context that the key names.
	Message(ctx context.Context, key MessageKey) (Message, bool, error)

	// Tasks lists a member's tasks, or everyone's for "". The query has a limit.
	Tasks(ctx context.Context, member string, q Query) (Page, error)

	// OpenTasks returns the records, without events, of the tasks that are not final
	// and that no other replica runs. They are this gateway's from then on.
	OpenTasks(ctx context.Context) ([]Record, error)

	// TaskEvents returns the next few of a task's events, or none at their end.
	TaskEvents(ctx context.Context, id string, after int) ([]Event, error)

	// Context returns a context's folder and its latest [Conversation.Token]. Both
	// are "" for one that is new.
	Context(ctx context.Context, key ContextKey) (dir, token string, err error)

	// ForgetTasks deletes the final tasks that have the given id, or team, and
	// counts them. One of the two is "".
	ForgetTasks(ctx context.Context, id, team string) (int, error)
}

// A Record is a task as it is stored.
type Record struct {
	Task   Task
	Token  string  // its conversation's, as far as the task has seen
	Last   int     // the number of its last event
	Events []Event // those to add to what is stored

	Messages []Message // those that caused the events
}

// A ContextKey names a context. The same id under another member or peer is
// another context, so that no choice of id reaches someone else's conversation.
type ContextKey struct{ Member, Peer, ID string }

func (t Task) contextKey() ContextKey {
	return ContextKey{Member: t.Caller.Member, Peer: t.Peer, ID: t.Context}
}
