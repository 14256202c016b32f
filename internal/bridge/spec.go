package bridge

import (
	"cmp"
	"container/list"
	"context"
	"strings"
	"time"

	"huddle/internal/fault"
)

// A Spec offers a peer under a name.
type Spec struct {
	Name        string
	Kind        string // its protocol
	Description string
	Peer        Peer

	// Problem, if set, is why it cannot be called. It is listed all the same.
	Problem string

	// Team, if set, is the only one in which it has that name: it is another machine's.
	Team string

	// Offers say which members may call it. The owner always may.
	Offers []Offer

	// Process is set for a peer that the bridge starts on this machine. It works
	// in a folder, and joins the team there as an agent.
	Process bool

	// Self is set for a peer that is an agent already: how it is known when it calls.
	Self Caller

	// Dirs are the folders, with all below them, that remote callers may choose. The
	// first is for calls that name none. Nil leaves both to the gateway's [Config].
	Dirs []string

	// Env is what it gets beyond the basics: NAME=value, or NAME for the value that
	// the caller or the hub has.
	Env []string

	// These hold for every call, as in [Options]. A request may name another model,
	// and add to the rest.
	Model    string
	ReadOnly bool
	Allow    []string
	Deny     []string

	// AsksFirst is the user's word that it changes nothing without a permission. It
	// then needs no read-only mode of its own: a read-only turn has them all denied.
	AsksFirst bool

	Limit   int           // contexts that work at once; zero means 4. Twice as many stay warm
	Timeout time.Duration // how long it may be silent in a turn; zero means 15 minutes

	// Preference makes it the default peer while none has been chosen: the highest
	// wins, and zero never does.
	Preference int
}

// A peerKey tells a peer from all others.
type peerKey struct{ team, name string }

func (s *Spec) key() peerKey { return peerKey{s.Team, s.Name} }

// A peer is a [Spec] in service.
type peer struct {
	Spec
	life  context.Context // ends, with the cause, when it is withdrawn
	end   context.CancelCauseFunc
	slots chan struct{} // holds a value for each turn at work, other than nested ones

	// The gateway's lock guards these.
	turns, nested int       // unfinished; and of those, the ones asked for by another task
	warm          list.List // of idle lanes, the longest idle first
}

func newPeer(life context.Context, s Spec) *peer {
	s.Limit, s.Timeout = cmp.Or(s.Limit, 4), cmp.Or(s.Timeout, 15*time.Minute)
	p := &peer{Spec: s, slots: make(chan struct{}, s.Limit)}
	p.life, p.end = context.WithCancelCause(life)
	return p
}

// CheckName refuses a name that could not stand for a peer in a URL or a command.
func CheckName(name string) error {
	const longest, letters = 32, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if name == "" || len(name) > longest || !strings.Contains(letters, name[:1]) || strings.Trim(name, letters+"-_.") != "" {
		return fault.New(fault.Invalid, "%q cannot name a peer: use up to %d letters, digits, dots, hyphens and underscores, starting with a letter or digit", name, longest)
	}
	return nil
}

// Add offers a peer. Its name must be free.
func (g *Gateway) Add(s Spec) error {
	if err := CheckName(s.Name); err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.peers[s.key()] != nil {
		return fault.New(fault.Refused, "there is already a peer named %s: choose another name", s.Name)
	}
	g.peers[s.key()] = newPeer(g.life, s)
	return nil
}

// Put offers a peer in place of any of the same name, whose turns go on to their end.
func (g *Gateway) Put(s Spec) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.peers[s.key()] = newPeer(g.life, s)
}

// Remove withdraws a peer, if it is there. Its unfinished turns fail with the
// cause, and its conversations close.
func (g *Gateway) Remove(name string, cause error) { g.RemoveFrom("", name, cause) }

// RemoveFrom is [Gateway.Remove] for a peer with a [Spec.Team].
func (g *Gateway) RemoveFrom(team, name string, cause error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if p := g.peers[peerKey{team, name}]; p != nil {
		delete(g.peers, p.key())
		p.end(cause)
	}
}

// SetDefault chooses the peer for requests that name none. With "", it is chosen
// by [Spec.Preference].
func (g *Gateway) SetDefault(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.chosen = name
}
