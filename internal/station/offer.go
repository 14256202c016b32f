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
	"huddle/internal/fault"
	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// offersDir holds a file for each conversation that is offered as a peer. A restarted station
// restores the offers from it.
const offersDir = "offers"

// An Offer makes a person's open conversation available as a peer.
type Offer struct {
	Peer  string   `json:"peer"`
	Team  string   `json:"team"`
	Agent team.Who `json:"agent"` // as the hub knows it
}

// An activeOffer is an [Offer] that is in force. Its agent has one key, that of the session.
type activeOffer struct {
	Offer
	peer *live.Peer
}

func (o Offer) key() string { return o.Agent.Keys[0] }

// offers holds a station's active offers. Its lock is taken before the station's.
type offers struct {
	mu       sync.Mutex
	gateway  *bridge.Gateway
	byKey    sync.Map // of *offer; read without the lock, since every hook looks
	channels sync.Map // of chan struct{}, by the process of a client that listens on one
}

func (s *Station) offerOf(key string) *activeOffer {
	found, _ := s.offers.byKey.Load(key)
	o, _ := found.(*activeOffer)
	return o
}

func (s *Station) findOffer(matches func(*activeOffer) bool) (found *activeOffer) {
	s.offers.byKey.Range(func(_, value any) bool {
		if o := value.(*activeOffer); matches(o) {
			found = o
		}
		return found == nil
	})
	return found
}

// Host sets the gateway on which offers are made, and restores the offers from before a restart. It
// must be called once, before any event is handled.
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
		valid := err == nil && json.Unmarshal(data, &o) == nil && len(o.Agent.Keys) == 1
		if !valid || s.expired(o) || s.addLocked(o) != nil {
			os.Remove(path)
		}
	}
}

// Offer makes a conversation available as a peer until it ends. Only the person, or that
// conversation's own shell, may do so.
func (s *Station) Offer(by team.Who, o Offer) error {
	wakes := clients.Capabilities(hook.ClientName(o.Agent.Client)).Wakes()
	isMainConversation := o.Agent.Hooked && o.Agent.Subagent == "" && len(o.Agent.Keys) > 0
	if !wakes || !isMainConversation {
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
		return fault.New(
			fault.Refused,
			"%s is already offered as %s: first run huddle withdraw %[2]s",
			o.Agent.Name,
			old.Peer,
		)
	}
	if err := s.addLocked(o); err != nil {
		return err
	}
	if err := saveJSON(s.list.Home.Entry(offersDir, o.key()), o); err != nil {
		s.endLocked(o.key(), "could not be offered")
		return fmt.Errorf("record the offer: %w", err)
	}
	return nil
}

func mayOffer(by, agent team.Who) error {
	isSelf := by.Subagent == "" && len(by.Keys) > 0 && slices.Contains(agent.Keys, by.Keys[0])
	if by.Person || isSelf {
		return nil
	}
	return fault.New(
		fault.Refused,
		"an agent's shell can offer and withdraw only its own conversation: "+
			"ask your user to run this in their terminal",
	)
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
	peer := live.New(o.Peer, func() { s.signalPrompt(o) })
	err := s.offers.gateway.Add(bridge.Spec{
		Name:        o.Peer,
		Kind:        live.Kind,
		Description: fmt.Sprintf("The open conversation of %s, in team %s", o.Agent.Name, o.Team),
		Peer:        peer,
		Self:        bridge.Caller{Team: o.Team, Agent: string(o.Agent.Name), Session: session},
		Limit:       1,
		Timeout:     2 * live.ReplyTimeout,
	})
	if err == nil {
		s.offers.byKey.Store(o.key(), &activeOffer{o, peer})
	}
	return err
}

// Withdraw ends the offer of a peer, or of the agent with that name in a team.
func (s *Station) Withdraw(by team.Who, teamName, name string) (Offer, error) {
	byPeer := func(o *activeOffer) bool { return o.Peer == name }
	byAgent := func(o *activeOffer) bool { return o.Team == teamName && strings.EqualFold(string(o.Agent.Name), name) }
	o := cmp.Or(s.findOffer(byPeer), s.findOffer(byAgent))
	if o == nil {
		return Offer{}, fault.New(
			fault.NotFound,
			"no conversation is offered as %s: huddle peers lists those that are, as live",
			team.Show(name),
		)
	}
	err := mayOffer(by, o.Agent)
	if err == nil {
		s.endOffer(o.key(), "was withdrawn")
	}
	return o.Offer, err
}

// endOffer ends a session's offer, if it has one. Its unfinished tasks fail with an error that says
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
		s.offers.gateway.Remove(
			o.Peer,
			fault.New(fault.Unavailable, "the conversation that was offered as %s %s", o.Peer, what),
		)
	}
}

// expired reports whether an offer's client has exited, or its checkout is no longer followed.
func (s *Station) expired(o Offer) bool {
	return exited(o.Agent.Profile) || !s.list.Follows(checkoutOf(o.Agent.Profile))
}

func (s *Station) endExpiredOffers() {
	s.offers.byKey.Range(func(_, value any) bool {
		if o := value.(*activeOffer); s.expired(o.Offer) {
			s.endOffer(o.key(), "has ended, or Huddle is off in its checkout")
		}
		return true
	})
}
