package rules

import (
	"fmt"
	"slices"
	"strings"
)

// A Peer is what this machine knows of a peer, without starting it.
type Peer struct {
	Name       string
	Problem    string // why it cannot be called
	IsClaude   bool   // it is Claude Code, whose tools and models the agents' files name
	NoReadOnly bool   // it refuses to run read-only
}

// CheckStarts returns why agents could never be started on this machine's peers, or could never do their
// part there. The problems that are certain have the given level.
func (b *Board) CheckStarts(peers []Peer, level Level) []Problem {
	c := startCheck{Board: b, peers: peers, level: level}
	for _, a := range b.expand([]string{"*"}) {
		c.checkAgent(a)
	}
	for _, ph := range b.Plan.Phases {
		for _, g := range ph.Gates {
			c.checkVerdict(g)
		}
	}
	for _, name := range b.Plan.Remote {
		c.findPeer(name)
	}
	return c.problems
}

// A startCheck gathers the problems of one call of [Board.CheckStarts].
type startCheck struct {
	*Board
	peers    []Peer
	level    Level
	problems []Problem
}

// add adds a problem, unless its text is empty or it has been added before.
func (c *startCheck) add(level Level, at Place, text string) {
	if p := (Problem{Place: at, Level: level, Text: text}); text != "" && !slices.Contains(c.problems, p) {
		c.problems = append(c.problems, p)
	}
}

// findPeer returns a peer that can be called, or else adds why it cannot.
func (c *startCheck) findPeer(name string) (Peer, bool) {
	i := slices.IndexFunc(c.peers, func(p Peer) bool { return p.Name == name })
	at := c.Plan.placeOf(`"` + name + `"`)
	switch {
	case i < 0 && strings.Contains(name, "/"): // a teammate's, which comes and goes
	case i < 0:
		c.add(c.level, at, fmt.Sprintf(
			"there is no peer %q, so nothing runs on it; install it, or name one that huddle peers lists", name))
	case c.peers[i].Problem != "":
		c.add(c.level, at, fmt.Sprintf("peer %s cannot be called: %s", name, c.peers[i].Problem))
	default:
		return c.peers[i], true
	}
	return Peer{}, false
}

func (c *startCheck) checkAgent(a Agent) {
	table, err := c.Timetable(a)
	if err != nil || table.Manual { // [Board.Check] reports the error
		return
	}
	peer, ok := c.findPeer(table.Peer)
	if !ok {
		return
	}
	tools := Place{a.File, max(a.entries["tools"].line, a.entries["tools_allowed"].line, 1)}
	problem := c.toolProblem(a, peer)
	c.add(c.level, tools, problem)
	if problem == "" && peer.IsClaude && a.Tools == nil && c.planNames(a) {
		c.add(Warning, tools, a.Name+" lists no tools, so it can edit files and run commands only as far as "+
			"your Claude Code settings allow that unasked; list its tools")
	}
	c.add(c.level, Place{a.File, max(a.entries["model"].line, 1)}, modelProblem(a, table, peer))
}

func (c *startCheck) checkVerdict(g Gate) {
	if g.Verdict == "" {
		return
	}
	if peer, ok := c.findPeer(g.Verdict); ok && peer.NoReadOnly {
		c.add(c.level, c.Plan.placeOf(`"`+g.Verdict+`"`), noReadOnlyText("a verdict", peer))
	}
}

// toolProblem says why an agent's tool limits cannot be kept on a peer, or keep it from opening its gate.
// It returns "" if neither is so.
func (b *Board) toolProblem(a Agent, peer Peer) string {
	runsVerbs := a.mayRunVerbs()
	if !peer.IsClaude {
		readOnly, err := a.ReadOnly()
		if err != nil {
			return fmt.Sprintf("%s cannot start on %s: %v", a.Name, peer.Name, err)
		}
		if readOnly && peer.NoReadOnly {
			return noReadOnlyText(a.Name, peer)
		}
		runsVerbs = !readOnly
	}
	i := slices.IndexFunc(b.Plan.Phases, func(ph Phase) bool { return b.approves(a, ph) })
	if i >= 0 && !runsVerbs {
		return fmt.Sprintf(
			`%s approves %s, but its tools cannot run huddle playbook approve; add "Bash(huddle playbook:*)"`,
			a.Name,
			b.Plan.Phases[i].Name,
		)
	}
	return ""
}

func noReadOnlyText(what string, peer Peer) string {
	return fmt.Sprintf("%s needs a read-only mode, which peer %s lacks; use another peer, or set its asks_first",
		what, peer.Name)
}

// mayRunVerbs reports whether the agent's tools include a way to run the playbook's verbs.
func (a Agent) mayRunVerbs() bool {
	isWay := func(tool string) bool {
		return tool == "Bash" || tool == "Bash(*)" ||
			strings.HasPrefix(tool, "Bash(huddle") || strings.HasPrefix(tool, "mcp__huddle")
	}
	return a.Tools == nil && !slices.Contains(a.Denied, "Bash") || slices.ContainsFunc(a.Tools, isWay)
}

// modelProblem says why a peer would refuse an agent's model, or returns "".
func modelProblem(a Agent, table Timetable, peer Peer) string {
	isAlias := slices.Contains([]string{"haiku", "sonnet", "opus", "fable"}, strings.ToLower(table.Model))
	if peer.IsClaude || !isAlias {
		return ""
	}
	return fmt.Sprintf("only Claude Code knows the model %q; give %s's model under [schedule.%s] in %s",
		table.Model, peer.Name, a.Name, PlanFile)
}
