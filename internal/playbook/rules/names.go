package rules

import (
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/playbook/markdown"
)

// Agent finds an agent by its file's name or its front matter's, in any case.
// One that has no file counts if the plan names it, or if no agent has a file.
func (b *Board) Agent(name string) (Agent, error) {
	key := markdown.Key(name)
	if i, ok := b.names[key]; ok {
		return b.Agents[i], nil
	}
	anyNameCounts := len(b.Agents) == 0 && key != "" && !IsPerson(name)
	if anyNameCounts || b.inPlan(key) {
		return Agent{Name: strings.ReplaceAll(key, "_", "-"), Department: usualDepartment(key)}, nil
	}
	var known []string
	for _, a := range b.Agents {
		known = append(known, a.Name)
	}
	return Agent{}, fault.New(fault.NotFound, "there is no agent %q in %s; there are: %s",
		name, AgentsDir, strings.Join(known, ", "))
}

// inPlan reports whether a phase names an agent with this key.
func (b *Board) inPlan(key string) bool {
	if key == "" || IsPerson(key) {
		return false
	}
	return slices.ContainsFunc(b.Plan.Phases, func(ph Phase) bool {
		works := hasName(ph.Agents, key) && !b.isDepartment(key)
		approves := slices.ContainsFunc(ph.Gates, func(g Gate) bool { return markdown.Key(g.Approval) == key })
		return hasName(ph.Turns, key) || works || approves
	})
}

// usualDepartment returns the department that PA·co gives a role, or "".
func usualDepartment(name string) string {
	switch markdown.Key(name) {
	case "builder", "devops":
		return "engineering"
	case "qa", "security", "auditor":
		return "quality-security"
	case "researcher", "strategist":
		return "intelligence"
	case "marketer", "sales":
		return "growth"
	}
	return ""
}

// Identify returns the first agent that has a file and one of these names.
func (b *Board) Identify(names ...string) (Agent, bool) {
	for _, name := range names {
		if i, ok := b.names[markdown.Key(name)]; ok {
			return b.Agents[i], true
		}
	}
	return Agent{}, false
}

// actor is [Board.Agent] for an action that the person, [Someone] or the [Scheduler] may take too.
func (b *Board) actor(name string) (Agent, error) {
	if IsPerson(name) {
		return Agent{Name: Person}, nil
	}
	if name == Someone || name == Scheduler {
		return Agent{Name: name}, nil
	}
	return b.Agent(name)
}

func (b *Board) isDepartment(key string) bool {
	return key != "" && slices.ContainsFunc(b.Agents, func(a Agent) bool { return markdown.Key(a.Department) == key })
}

// isNamed reports whether name is one of the agent's own names.
func (b *Board) isNamed(a Agent, name string) bool {
	key := markdown.Key(name)
	if i, ok := b.names[key]; ok {
		return b.Agents[i].Name == a.Name
	}
	return key == markdown.Key(a.Name) || a.Name == Person && IsPerson(name)
}

// addresses reports whether who means this agent: by name or department, alone
// or in a list such as "Builder + QA", or as everyone.
func (b *Board) addresses(who string, a Agent) bool {
	if who == "*" || strings.EqualFold(who, All) {
		return a.Name != Person
	}
	means := func(name string) bool {
		return b.isNamed(a, name) || a.Department != "" && markdown.Key(name) == markdown.Key(a.Department)
	}
	return means(who) || strings.ContainsAny(who, listSeparators) && slices.ContainsFunc(splitNames(who), means)
}

// listSeparators are the characters that separate the names in a list.
const listSeparators = ",+&/"

func splitNames(who string) []string {
	return strings.FieldsFunc(who, func(r rune) bool { return strings.ContainsRune(listSeparators, r) })
}

// among reports whether any of the names addresses the agent.
func (b *Board) among(names []string, a Agent) bool {
	return slices.ContainsFunc(names, func(who string) bool { return b.addresses(who, a) })
}

// hasName reports whether one of the names has this key.
func hasName(names []string, key string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return markdown.Key(name) == key })
}

// IsPerson reports whether a name means the person.
func IsPerson(name string) bool {
	key := markdown.Key(name)
	return key == Person || key == "ceo"
}
