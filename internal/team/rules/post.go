package rules

import (
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/state"
)

// maxStreams is how many streams are remembered for one member. A call could take
// effect twice only if that member's other stations started so often before its retry.
const maxStreams = 1_000

// A streamOffset is the last call of a stream that has taken effect.
type streamOffset struct {
	team.Post
	ID string `json:"id,omitempty"`
}

// doOnce is [Team.do] for a call that may be a repeat, or may have waited. A repeat
// is no sign of life, and one that has waited is decided as of when it was made.
func (t *Team) doOnce(c team.Call) (team.Reply, error) {
	if c.Post == nil {
		return t.do(c)
	}
	offsets := t.offsets[c.Who.Member]
	if i := indexOfStream(offsets, c.Post.Stream); i >= 0 && c.Post.N <= offsets[i].N {
		if c.Post.N < offsets[i].N {
			return team.Reply{}, nil
		}
		return team.Reply{ID: offsets[i].ID}, nil
	}
	if c.Waited > 0 {
		t.state.Now = backdated(t.state, c)
		c.Carry = team.CarryNone
	}
	reply, err := t.do(c)
	if err == nil {
		t.emit(team.Event{Kind: team.Posted, ID: reply.ID, Post: c.Post, Profile: &team.Profile{Member: c.Who.Member}})
	}
	return reply, err
}

// backdated returns when a call was made, but not before its agent was last heard from.
func backdated(st *state.State, c team.Call) time.Time {
	made := st.Now.Add(-min(c.Waited, team.Retention))
	if a := st.Find(c.Who); a != nil && !c.Who.Person && a.Seen.After(made) {
		return a.Seen
	}
	return made
}

func (t *Team) applyPost(e team.Event) {
	offsets := t.offsets[e.Profile.Member]
	if i := indexOfStream(offsets, e.Post.Stream); i >= 0 {
		offsets = slices.Delete(offsets, i, i+1)
	}
	if t.offsets == nil {
		t.offsets = make(map[string][]streamOffset)
	}
	t.offsets[e.Profile.Member] = bounded.Last(append(offsets, streamOffset{*e.Post, e.ID}), maxStreams)
}

// indexOfStream looks from the end, where the streams that are in use are.
func indexOfStream(offsets []streamOffset, stream string) int {
	for i, m := range slices.Backward(offsets) {
		if m.Stream == stream {
			return i
		}
	}
	return -1
}
