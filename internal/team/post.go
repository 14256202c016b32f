package team

import (
	"slices"
	"time"
)

// A Post numbers something that a station sends from another machine, and may have
// to send again. An agent's memory of call ids is short, and ends when it goes; the
// team remembers how far each stream has got for good.
type Post struct {
	Stream string `json:"stream"` // random, for one run of a station
	N      int64  `json:"n"`      // rises; a stream's calls are sent in this order
}

// Posted is the event that follows those of a call with a [Post]. It sets Post,
// Profile (only its member) and ID, that of the note or ticket concerned.
const Posted EventKind = "post"

// maxStreams is how many streams are remembered for one member. A call could take
// effect twice only if that member's other stations started so often before its retry.
const maxStreams = 1_000

// A postmark is the last call of a stream that has taken effect.
type postmark struct {
	Post
	ID string `json:"id,omitempty"`
}

// behind reports whether p is earlier in the same stream than q. Either may be nil.
func (p *Post) behind(q *Post) bool { return p != nil && q != nil && p.Stream == q.Stream && p.N < q.N }

// once is [Team.do] for a call that may be a repeat, or may have waited. A repeat
// is no sign of life, and one that has waited is decided as of when it was made.
func (t *Team) once(c Call) (Reply, error) {
	if c.Post == nil {
		return t.do(c)
	}
	marks := t.postmarks[c.Who.Member]
	if i := indexOfStream(marks, c.Post.Stream); i >= 0 && c.Post.N <= marks[i].N {
		if c.Post.N < marks[i].N {
			return Reply{}, nil
		}
		return Reply{ID: marks[i].ID}, nil
	}
	if c.Waited > 0 {
		t.now, c.Carry = t.backdated(c), CarryNone
	}
	reply, err := t.do(c)
	if err == nil {
		t.emit(Event{Kind: Posted, ID: reply.ID, Post: c.Post, Profile: &Profile{Member: c.Who.Member}})
	}
	return reply, err
}

// backdated returns when a call was made, but not before its agent was last heard from.
func (t *Team) backdated(c Call) time.Time {
	made := t.now.Add(-min(c.Waited, Retention))
	if a := t.find(c.Who); a != nil && !c.Who.Person && a.Seen.After(made) {
		return a.Seen
	}
	return made
}

func (t *Team) applyPost(e Event) {
	marks := t.postmarks[e.Profile.Member]
	if i := indexOfStream(marks, e.Post.Stream); i >= 0 {
		marks = slices.Delete(marks, i, i+1)
	}
	if t.postmarks == nil {
		t.postmarks = make(map[string][]postmark)
	}
	t.postmarks[e.Profile.Member] = lastN(append(marks, postmark{*e.Post, e.ID}), maxStreams)
}

// indexOfStream looks from the end, where the streams that are in use are.
func indexOfStream(marks []postmark, stream string) int {
	for i, m := range slices.Backward(marks) {
		if m.Stream == stream {
			return i
		}
	}
	return -1
}
