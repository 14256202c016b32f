package huddletest

import (
	"path/filepath"
	"slices"
	"testing"

	"huddle/internal/team"
	"huddle/internal/testbed/cable"
)

// RemoteTeam is the name of a [Remote]'s team.
const RemoteTeam = "shop"

// A Remote is a team's hub on a machine of its own, with the repository that its
// members clone.
type Remote struct {
	*Machine
	Hub    *Hub
	Origin string
}

// NewRemote starts a hub, beside a repository whose first commit holds the files.
func NewRemote(tb testing.TB, files map[string]string) *Remote {
	tb.Helper()
	m := New(tb)
	return &Remote{m, m.Serve(), m.Repo("origin", files)}
}

// Token makes a token for a member of [RemoteTeam].
func (r *Remote) Token(name string) string {
	r.tb.Helper()
	return r.Run(r.Home, "huddle", "token", "create", name, "--team", RemoteTeam)
}

// Log returns all that the team's log shows.
func (r *Remote) Log() []team.Event {
	r.tb.Helper()
	return JSON[team.Event](r.Machine, r.Home, "log", "--all", "--team", RemoteTeam)
}

// A Laptop is a member's machine, with a clone and its own cable to the hub.
type Laptop struct {
	*Machine
	Root  string
	Cable *cable.Cable
	URL   string // of the hub, through the cable
}

// Laptop returns one that has not joined yet.
func (r *Remote) Laptop() *Laptop {
	r.tb.Helper()
	c, err := cable.To(r.tb.Context(), r.Hub.Addr)
	r.check(err)
	r.tb.Cleanup(c.Close)
	m := New(r.tb)
	root := filepath.Join(m.Home, "clone")
	m.Git(m.Home, "clone", "-q", r.Origin, root)
	return &Laptop{m, root, c, "http://" + c.Addr()}
}

// Join runs huddle join --yes in the clone, which must succeed.
func (l *Laptop) Join(token string, flags ...string) *Laptop {
	l.tb.Helper()
	join := l.Command(l.Root, "huddle", slices.Concat([]string{"join", "--yes", l.URL}, flags)...)
	if got := l.Feed(token+"\n", join); got.Code != 0 {
		l.tb.Fatalf("huddle join ended with %+v", got)
	}
	return l
}

// Member returns a laptop that has joined under a name.
func (r *Remote) Member(name string, flags ...string) *Laptop {
	r.tb.Helper()
	return r.Laptop().Join(r.Token(name), flags...)
}
