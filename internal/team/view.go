package team

import (
	"slices"
	"strings"
	"time"

	"huddle/internal/team/target"
)

// A View is a team as a dashboard shows it. Making one costs in proportion to the
// agents and conflicts, and not to their touches, notes or past. Nothing that it
// refers to changes afterwards.
type View struct {
	Seq      Seq
	Agents   []AgentView
	Tickets  []Ticket // those not closed
	Letters  []Letter
	Notes    int
	LastNote int
	Merges
}

// An AgentView is one agent in a [View].
type AgentView struct {
	Name    Name            `json:"name"`
	Parent  Name            `json:"parent,omitempty"`
	Client  string          `json:"client,omitempty"`
	Role    Name            `json:"role,omitempty"`
	Branch  string          `json:"branch,omitempty"`
	State   State           `json:"state"`
	Seen    time.Time       `json:"seen"`             // roughly, so that not every call changes it
	Intent  string          `json:"intent,omitempty"` // its start
	Domain  []target.Target `json:"domain,omitempty"` // the first few
	Latest  []target.Target `json:"latest,omitempty"` // the last few that it changed
	Waiting int             `json:"waiting,omitempty"`
}

// View describes the team. Looking changes nothing.
func (t *Team) View(now time.Time) View {
	t.now = now
	v := View{
		Seq: t.seq, Agents: make([]AgentView, 0, len(t.present)), Tickets: t.Tickets(false), Letters: slices.Clone(t.letters),
		Notes: len(t.notes.all), LastNote: t.notes.last, Merges: t.viewMerges(),
	}
	for a := range t.present {
		if !t.reachable(a) {
			continue
		}
		av := AgentView{
			Name: a.Name, Parent: a.Parent, Client: a.Client, Role: a.Role, Branch: a.Branch,
			State: a.State, Seen: a.Seen.Truncate(15 * time.Second).UTC(), Waiting: len(a.Queue),
		}
		if t.live(a) {
			av.Intent, av.Domain = clip(a.Intent.Text, longQuote), slices.Clone(firstN(a.Intent.Domain, maxLatest))
			av.Latest = targetsOf(t.latestChanges(a))
		}
		v.Agents = append(v.Agents, av)
	}
	return v
}

// An AgentDetail is what an [AgentView] cuts short.
type AgentDetail struct {
	Checkout string          `json:"checkout,omitempty"`
	Intent   string          `json:"intent,omitempty"`
	Domain   []target.Target `json:"domain,omitempty"`
	Changed  []target.Target `json:"changed,omitempty"` // the latest first, at most [MaxTargets]
	Changes  int             `json:"changes"`
}

// AgentDetail describes one agent's work. It is empty if the agent has none.
func (t *Team) AgentDetail(name Name, now time.Time) AgentDetail {
	t.now = now
	a := t.agent(name)
	if a == nil || !t.live(a) {
		return AgentDetail{}
	}
	changes := t.allChanges(a)
	return AgentDetail{a.Checkout, a.Intent.Text, slices.Clone(a.Intent.Domain), targetsOf(firstN(changes, MaxTargets)), len(changes)}
}

// Usage is what a team has had of the hub, by the hour.
type Usage struct {
	Alerts []Period
	Model  []Hour // these may go back further
}

// Usage returns the hours since a time in which there was any.
func (t *Team) Usage(since, now time.Time) Usage {
	stats, _ := t.Stats(StatsQuery{Since: since, By: "hour"}, now) // the query is sound
	return Usage{stats.Periods, slices.Clone(t.counsel.Hours)}
}

// A Shelf holds a team's notes as they were at one time. It can be searched while
// the team goes on.
type Shelf struct{ notes []*note }

// Shelf returns the team's notes.
func (t *Team) Shelf() Shelf { return Shelf{slices.Clone(t.notes.all)} }

// A NoteView is a note as a dashboard shows it.
type NoteView struct {
	Note
	ID     string    `json:"id"`
	Author Name      `json:"author"`
	At     time.Time `json:"at"`
}

// Search returns the newest notes, up to a limit, that have every word somewhere in
// their text, subjects, author or id, and counts all that do. It goes by letters and
// ignores case, as a person who is still typing expects.
func (s Shelf) Search(words string, limit int) (notes []NoteView, found int) {
	wanted := strings.Fields(strings.ToLower(words))
	notes = []NoteView{}
	for _, n := range slices.Backward(s.notes) {
		if !n.contains(wanted) {
			continue
		}
		if found++; len(notes) < limit {
			notes = append(notes, NoteView{n.Note, n.id, n.author, n.at})
		}
	}
	return notes, found
}

func (n *note) contains(words []string) bool {
	if len(words) == 0 {
		return true
	}
	parts := []string{n.id, string(n.author), n.Text}
	for _, about := range n.About {
		parts = append(parts, string(about))
	}
	all := strings.ToLower(strings.Join(parts, " "))
	return !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(all, w) })
}
