package export

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/target"
)

// An agent is what the log says of one. Its file leaves out what changes by the
// minute, and where its checkout is.
type agent struct {
	name    team.Name
	profile team.Profile
	since   time.Time
	gone    bool
	intent  team.Event      // zero while it has none
	changed []target.Target // the latest first

	unwritten bool // its file may be out of date
}

const maxChanged = 50

// agentFile is in lower case, as names ignore case and some file systems do too.
// No name has a "+" of its own.
func agentFile(name team.Name) string {
	return "agents/" + strings.ToLower(strings.ReplaceAll(string(name), "/", "+")) + ".md"
}

func isAgent(name team.Name) bool { return name != "" && name != team.Model && !name.IsPerson() }

// who returns a name, with a link if it is an agent's.
func who(name team.Name) string {
	if !isAgent(name) {
		return inline(name)
	}
	return link(string(name), (&url.URL{Path: agentFile(name)}).EscapedPath())
}

// observe notes what an event says of its agent.
func (x *Exporter) observe(e team.Event) {
	if !isAgent(e.Agent) {
		return
	}
	a := x.agents[agentFile(e.Agent)]
	if a == nil {
		a = &agent{name: e.Agent, since: e.At}
		x.agents[agentFile(e.Agent)] = a
	}
	a.unwritten = true
	switch e.Kind {
	case team.Joined:
		was, is := a.profile, e.Profile
		a.gone = false
		a.profile = team.Profile{
			Client: cmp.Or(is.Client, was.Client),
			Role:   cmp.Or(is.Role, was.Role),
			Branch: cmp.Or(is.Branch, was.Branch),
		}
	case team.Became:
		a.gone, a.intent = true, team.Event{} // the log shows no other change of state
	case team.Intended:
		a.intent = e
	case team.Finished, team.Expired:
		a.intent = team.Event{}
	case team.Touched:
		earlier := slices.DeleteFunc(a.changed, func(t target.Target) bool { return slices.Contains(e.Targets, t) })
		a.changed = slices.Concat(e.Targets, earlier[:min(len(earlier), maxChanged-1)])
	default:
	}
}

func (x *Exporter) writeAgents(f *folder) error {
	for file, a := range x.agents {
		if !a.unwritten {
			continue
		}
		if err := f.write(file, a.page()); err != nil {
			return err
		}
		a.unwritten = false
	}
	return nil
}

func (a *agent) page() string {
	p := newPage(string(a.name))
	if a.gone {
		p.field("State", string(team.Gone))
	}
	p.field("Client", inline(a.profile.Client))
	p.field("Role", inline(a.profile.Role))
	p.field("Branch", inline(a.profile.Branch))
	p.field("First seen", when(a.since))
	p.field("Domain", targets(a.intent.Targets))
	p.field("Last changed", targets(slices.Sorted(slices.Values(a.changed))))
	p.section("Intent", a.intent.Text)
	return p.String()
}
