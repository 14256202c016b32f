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

	// NoReadOnly is set if it is known to refuse every read-only turn.
	NoReadOnly bool

	Limit   int           // contexts that work at once; zero means 4. Twice as many stay warm
	Timeout time.Duration // how long it may be silent in a turn; zero means 15 minutes

	// Preference makes it the default peer while none has been chosen: the highest
	// wins, and zero never does.
	Preference int
}

// A peerKey identifies a peer. Its team is "" for one of this machine.
type peerKey struct{ team, name string }

func (s *Spec) key() peerKey { return peerKey{s.Team, s.Name} }

// A peer is a [Spec] that the gateway offers, with its running state.
type peer struct {
	Spec
	lifetime context.Context // ends, with the cause, when it is withdrawn
	end      context.CancelCauseFunc
	slots    chan struct{} // holds a value for each turn at work, other than nested ones

	// The gateway's lock guards these.
	turns, nested int       // unfinished; and of those, the ones asked for by another task
	warm          list.List // of idle queues, the longest idle first
}

// The defaults for the zero values in a [Spec].
const (
	defaultLimit   = 4
	defaultTimeout = 15 * time.Minute
)

// warmPerSlot is how many idle conversations a peer keeps open for each turn that it may run.
const warmPerSlot = 2

func newPeer(lifetime context.Context, s Spec) *peer {
	s.Limit = cmp.Or(s.Limit, defaultLimit)
	s.Timeout = cmp.Or(s.Timeout, defaultTimeout)
	p := &peer{Spec: s, slots: make(chan struct{}, s.Limit)}
	p.lifetime, p.end = context.WithCancelCause(lifetime)
	return p
}

// CheckName refuses a name that could not stand for a peer in a URL or a command.
func CheckName(name string) error {
	const (
		longest = 32
		letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	)
	startsWell := name != "" && strings.Contains(letters, name[:1])
	if !startsWell || len(name) > longest || strings.Trim(name, letters+"-_.") != "" {
		return fault.New(fault.Invalid,
			"%q cannot name a peer: use up to %d letters, digits, dots, hyphens and underscores, "+
				"starting with a letter or digit", name, longest)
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
	g.peers[s.key()] = newPeer(g.lifetime, s)
	return nil
}

// Put offers a peer in place of any of the same name, whose turns go on to their end.
func (g *Gateway) Put(s Spec) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.peers[s.key()] = newPeer(g.lifetime, s)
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
	g.defaultPeer = name
}
