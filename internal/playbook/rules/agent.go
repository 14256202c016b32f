package rules

import (
	"slices"
	"strings"
)

// An Agent is a role, as its file in [AgentsDir] defines it.
type Agent struct {
	Name       string `json:"name"`           // the file's, without .md; in a subfolder, the front matter's
	File       string `json:"file,omitempty"` // "" for one that only the plan names
	Department string `json:"department,omitempty"`
	Model      string `json:"model,omitempty"`
	Frequency  string `json:"frequency,omitempty"`
	MaxTurns   int    `json:"max_turns,omitempty"` // requests to its model in one run; 0 means any number
	// Tools are all that the agent may use. Nil means whatever its peer offers,
	// less Denied; empty means none.
	Tools  []string `json:"tools"`
	Denied []string `json:"tools_denied,omitempty"`
	// Problem says what is wrong with its file, and where. An agent that has one is never started.
	Problem string `json:"problem,omitempty"`
	Body    string `json:"-"` // the file after its front matter

	title    string // the front matter's name
	bodyLine int    // the number of lines before Body
	entries  map[string]frontMatterEntry
}

// Withheld returns the tools to forbid outright. They are those that the file denies and, if it lists
// its tools, the other usual ones, which a client might allow without asking.
func (a Agent) Withheld() []string {
	withheld := slices.Clone(a.Denied)
	if a.Tools == nil {
		return withheld
	}
	listed := func(name string) bool {
		return slices.ContainsFunc(a.Tools, func(tool string) bool {
			return tool == name || strings.HasPrefix(tool, name+"(")
		})
	}
	// A client's rule for one tool of a family may cover the rest, so a family is withheld only whole.
	families := [][]string{
		{"Bash"},
		{"Read", "Glob", "Grep"},
		{"Write", "Edit", "NotebookEdit"},
		{"WebFetch"},
		{"WebSearch"},
		{"Agent", "Task"},
	}
	for _, family := range families {
		if !slices.ContainsFunc(family, listed) {
			withheld = append(withheld, family...)
		}
	}
	slices.Sort(withheld)
	return slices.Compact(withheld)
}

// ReadOnly translates the agent's tool limits for a peer that has only two modes: read-only, or all of
// its tools, which can do no more than an unrestricted shell. Limits between the two are refused.
func (a Agent) ReadOnly() (bool, error) {
	writes := func(tool string) bool {
		name, _, _ := strings.Cut(tool, "(")
		return slices.Contains([]string{"Bash", "Write", "Edit", "NotebookEdit"}, name)
	}
	onlyReads := func(tool string) bool {
		return slices.Contains([]string{"Read", "Glob", "Grep", "WebFetch", "WebSearch"}, tool)
	}
	all := func(tools []string, test func(string) bool) bool {
		return !slices.ContainsFunc(tools, func(tool string) bool { return !test(tool) })
	}
	switch {
	case len(a.Denied) == 0 && (a.Tools == nil || slices.Contains(a.Tools, "Bash")):
		return false, nil
	case slices.Contains(a.Tools, "Read") && all(a.Tools, onlyReads) && all(a.Denied, writes):
		return true, nil
	}
	return false, refuse(
		"only Claude Code can keep to the tools in %s; run %s there, or list Bash and deny nothing, "+
			"or list only tools that read",
		a.File, a.Name)
}
