package eval

import (
	"errors"
	"fmt"
	"strings"

	"huddle/internal/team"
	"huddle/internal/team/target"
)

// A Step is one call by an agent or the person. With no action, the agent only turns up.
type Step struct {
	Agent team.Name `toml:"agent"`
	Role  team.Name `toml:"role"`

	// The actions.
	Intent    string        `toml:"intent"`
	Prompt    string        `toml:"prompt"`
	Finish    bool          `toml:"finish"`
	Read      target.Target `toml:"read"`
	Edit      target.Target `toml:"edit"`
	Note      string        `toml:"note"`
	Message   string        `toml:"message"`
	Directive string        `toml:"directive"` // the person's
	Ticket    string        `toml:"ticket"`
	Take      string        `toml:"take"`
	Close     string        `toml:"close"`
	Leave     bool          `toml:"leave"`

	Domain []target.Target `toml:"domain"` // of an intent
	About  []target.Target `toml:"about"`  // of a note
	To     team.Name       `toml:"to"`     // of a message, directive or ticket
	Urgent bool            `toml:"urgent"` // of a ticket
}

// call returns the call that the step stands for, or what is wrong with it.
func (s Step) call() (team.Call, error) {
	touch := func(action string, name target.Target) team.Call {
		return team.Call{Touches: []team.Touch{{Action: action, Target: name}}}
	}
	ticket := &team.TicketRequest{Action: team.OpenTicket, Text: s.Ticket, To: s.To, Urgent: s.Urgent}
	var (
		call  team.Call
		given []string
	)
	for _, action := range []struct {
		key   string
		given bool
		call  team.Call
	}{
		{"intent", s.Intent != "", team.Call{Intent: &team.Intent{Text: s.Intent, Domain: s.Domain}}},
		{"prompt", s.Prompt != "", team.Call{Prompt: s.Prompt}},
		{"finish", s.Finish, team.Call{Intent: &team.Intent{}}},
		{"read", s.Read != "", touch("read", s.Read)},
		{"edit", s.Edit != "", touch("edit", s.Edit)},
		{"note", s.Note != "", team.Call{Note: &team.Note{Text: s.Note, About: s.About}}},
		{"message", s.Message != "", team.Call{Message: &team.Message{To: s.To, Text: s.Message}}},
		{
			"directive", s.Directive != "",
			team.Call{Message: &team.Message{To: s.To, Text: s.Directive, Directive: true}},
		},
		{"ticket", s.Ticket != "", team.Call{Ticket: ticket}},
		{"take", s.Take != "", team.Call{Ticket: &team.TicketRequest{Action: team.TakeTicket, ID: s.Take}}},
		{"close", s.Close != "", team.Call{Ticket: &team.TicketRequest{Action: team.CloseTicket, ID: s.Close}}},
		{"leave", s.Leave, team.Call{Then: team.Gone}},
	} {
		if action.given {
			call = action.call
			given = append(given, action.key)
		}
	}
	if len(given) > 1 {
		return team.Call{}, fmt.Errorf("it has %s: give each a step of its own", strings.Join(given, " and "))
	}
	if err := s.checkDetails(call); err != nil {
		return team.Call{}, err
	}
	call.Who = team.Who{Name: s.Agent, Profile: team.Profile{Role: s.Role}}
	if same(s.Agent, team.Person) {
		call.Who = team.Who{Person: true}
	}
	return call.Clean()
}

// checkDetails refuses what the call would silently leave out.
func (s Step) checkDetails(call team.Call) error {
	switch {
	case s.Agent == "":
		return errors.New("name its agent")
	case s.Domain != nil && s.Intent == "":
		return errors.New("domain goes with an intent")
	case s.About != nil && s.Note == "":
		return errors.New("about goes with a note")
	case s.To != "" && call.Message == nil && s.Ticket == "":
		return errors.New("to goes with a message, a directive or a ticket")
	case s.Directive != "" && !same(s.Agent, team.Person):
		return errors.New(`a directive must come from agent = "person"`)
	case s.Urgent && s.Ticket == "":
		return errors.New("urgent goes with a ticket")
	}
	return nil
}
