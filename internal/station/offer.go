package station

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/live"
	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/proc"
	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// offersDir holds a file for each conversation that is offered as a peer. The next
// station takes the offers up from it, and hooks learn from it what they may send.
const offersDir = "offers"

// Offered reports whether the session with a key is offered as a peer.
func Offered(home config.Home, key string) bool {
	_, err := os.Lstat(home.Entry(offersDir, key))
	return err == nil
}

// An Offer makes a peer of a person's conversation.
type Offer struct {
	Peer  string   `json:"peer"`
	Team  string   `json:"team"`
	Agent team.Who `json:"agent"` // as the hub knows it
}

// An offer is one in force. Its agent's one key is that of the session.
type offer struct {
	Offer
	desk *live.Peer
}

func (o Offer) key() string { return o.Agent.Keys[0] }

// offers are a station's. Their lock comes before the station's.
type offers struct {
	mu       sync.Mutex
	gateway  *bridge.Gateway
	byKey    sync.Map // of *offer; read without the lock, since every hook looks
	channels sync.Map // of chan struct{}, by the process of a client that listens on one
}

func (s *Station) offerOf(key string) *offer {
	found, _ := s.offers.byKey.Load(key)
	o, _ := found.(*offer)
	return o
}

func (s *Station) findOffer(matches func(*offer) bool) (found *offer) {
	s.offers.byKey.Range(func(_, value any) bool {
		if o := value.(*offer); matches(o) {
			found = o
		}
		return found == nil
	})
	return found
}

// Host has offers made on a gateway, and renews those of the station before this
// one. It is called once, before any event is handled.
func (s *Station) Host(g *bridge.Gateway) {
	s.offers.mu.Lock()
	defer s.offers.mu.Unlock()
	s.offers.gateway = g
	dir := s.list.Home.Path(offersDir)
	files, _ := os.ReadDir(dir) // there may never have been one
	for _, file := range files {
		var o Offer
		path := filepath.Join(dir, file.Name())
		data, err := os.ReadFile(path)
		if err != nil || json.Unmarshal(data, &o) != nil || len(o.Agent.Keys) != 1 || s.lapsed(o) || s.addLocked(o) != nil {
			os.Remove(path)
		}
	}
}

// Offer makes a peer of a conversation until it ends, at the word of the person or
// in that conversation's own shell.
func (s *Station) Offer(by team.Who, o Offer) error {
	wakes := clients.Capabilities(hook.ClientName(o.Agent.Client)).Wakes()
	if !wakes || !o.Agent.Hooked || o.Agent.Subagent != "" || len(o.Agent.Keys) == 0 {
		return fault.New(fault.Refused,
			"%s cannot be offered: only a main conversation of %s that has Huddle's hooks can be woken",
			o.Agent.Name, clients.Titles(client.Capabilities.Wakes))
	}
	if err := mayOffer(by, o.Agent); err != nil {
		return err
	}
	o.Agent.Keys = []string{s.sessionOf(o.Agent)}
	s.offers.mu.Lock()
	defer s.offers.mu.Unlock()
	if old := s.offerOf(o.key()); old != nil && old.Peer == o.Peer {
		return nil
	} else if old != nil {
		return fault.New(fault.Refused, "%s is already offered as %s: first run huddle withdraw %[2]s", o.Agent.Name, old.Peer)
	}
	if err := s.addLocked(o); err != nil {
		return err
	}
	if err := record(s.list.Home.Entry(offersDir, o.key()), o); err != nil {
		s.endLocked(o.key(), "could not be offered")
		return fmt.Errorf("record the offer: %w", err)
	}
	return nil
}

func mayOffer(by, agent team.Who) error {
	if by.Person || by.Subagent == "" && len(by.Keys) > 0 && slices.Contains(agent.Keys, by.Keys[0]) {
		return nil
	}
	return fault.New(fault.Refused, "an agent's shell can offer and withdraw only its own conversation: ask your user to run this in their terminal")
}

// sessionOf returns the key of the session that an agent is in now.
func (s *Station) sessionOf(agent team.Who) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range slices.Backward(agent.Keys) {
		if len(s.conversationsOfLocked(key)) > 0 {
			return key
		}
	}
	return agent.Keys[len(agent.Keys)-1]
}

func (s *Station) addLocked(o Offer) error {
	_, session, _ := strings.Cut(o.key(), ":")
	desk := live.New(o.Peer, func() { s.ring(o) })
	err := s.offers.gateway.Add(bridge.Spec{
		Name: o.Peer, Kind: live.Kind, Description: fmt.Sprintf("The open conversation of %s, in team %s", o.Agent.Name, o.Team),
		Peer: desk, Self: bridge.Caller{Team: o.Team, Agent: string(o.Agent.Name), Session: session},
		Limit: 1, Timeout: 2 * live.ReplyTimeout,
	})
	if err == nil {
		s.offers.byKey.Store(o.key(), &offer{o, desk})
	}
	return err
}

// Withdraw ends the offer of a peer, or of the agent with that name in a team.
func (s *Station) Withdraw(by team.Who, teamName, name string) (Offer, error) {
	o := cmp.Or(s.findOffer(func(o *offer) bool { return o.Peer == name }),
		s.findOffer(func(o *offer) bool { return o.Team == teamName && strings.EqualFold(string(o.Agent.Name), name) }))
	if o == nil {
		return Offer{}, fault.New(fault.NotFound, "no conversation is offered as %s: huddle peers lists those that are, as live", team.Show(name))
	}
	err := mayOffer(by, o.Agent)
	if err == nil {
		s.endOffer(o.key(), "was withdrawn")
	}
	return o.Offer, err
}

// endOffer fails the unfinished tasks of a session's offer, if it has one, saying
// what became of the conversation.
func (s *Station) endOffer(key, what string) {
	s.offers.mu.Lock()
	defer s.offers.mu.Unlock()
	s.endLocked(key, what)
}

func (s *Station) endLocked(key, what string) {
	if o := s.offerOf(key); o != nil {
		os.Remove(s.list.Home.Entry(offersDir, key))
		s.offers.byKey.Delete(key)
		s.offers.gateway.Remove(o.Peer, fault.New(fault.Unavailable, "the conversation that was offered as %s %s", o.Peer, what))
	}
}

// lapsed reports whether an offer's conversation can no longer be heard from.
func (s *Station) lapsed(o Offer) bool {
	return o.Agent.Process != "" && !proc.Running(o.Agent.Process) || !s.list.Follows(checkoutOf(o.Agent.Profile))
}

func (s *Station) endLapsedOffers() {
	s.offers.byKey.Range(func(_, value any) bool {
		if o := value.(*offer); s.lapsed(o.Offer) {
			s.endOffer(o.key(), "has ended, or Huddle is off in its checkout")
		}
		return true
	})
}
