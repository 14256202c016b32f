package rules

import (
	"slices"
	"strconv"
	"strings"

	"huddle/internal/playbook/markdown"
)

// An Agent is a role, as its file in [AgentsDir] defines it.
type Agent struct {
	Name       string `json:"name"`           // the file's, without .md
	File       string `json:"file,omitempty"` // "" for one that only the plan names
	Department string `json:"department,omitempty"`
	Model      string `json:"model,omitempty"`
	Frequency  string `json:"frequency,omitempty"`
	MaxTurns   int    `json:"max_turns,omitempty"` // requests to its model in one run; 0 means any number
	// Tools are all that the agent may use. Nil means whatever its peer offers,
	// less Denied; empty means none.
	Tools  []string `json:"tools"`
	Denied []string `json:"tools_denied,omitempty"`
	Body   string   `json:"-"` // the file after its front matter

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

// A frontMatterEntry is the value of one key of the front matter, with the lines that continue it.
type frontMatterEntry struct {
	line  int
	value string
}

func (b *Board) readAgents() {
	for _, file := range b.markdownIn(AgentsDir) {
		text, ok := b.readFile(file)
		if !ok || strings.EqualFold(baseName(file), "README") {
			continue
		}
		a := b.readAgent(file, text)
		key := markdown.Key(a.Name)
		if other, taken := b.names[key]; taken {
			b.fail(Place{file, 1}, "this agent's name cannot be told from that of %s; rename one", b.Agents[other].File)
		}
		if IsPerson(a.Name) {
			b.report(Conflict, Place{file, 1}, "%q means the person, so this agent gets no work; rename it", a.Name)
			continue
		}
		b.names[key] = len(b.Agents)
		b.Agents = append(b.Agents, a)
	}
	for i, a := range b.Agents {
		_, taken := b.names[markdown.Key(a.title)]
		if !taken && a.title != "" && !IsPerson(a.title) {
			b.names[markdown.Key(a.title)] = i
		}
	}
}

// readAgent reads the front matter key by key rather than as one YAML document:
// real files have names and descriptions that no YAML parser accepts.
func (b *Board) readAgent(file, text string) Agent {
	a := Agent{Name: baseName(file), File: file, Body: text, entries: map[string]frontMatterEntry{}}
	if strings.Contains(text, "\x00") {
		b.fail(Place{file, 1}, "this is not UTF-8 text; save it as UTF-8")
	}
	b.readFrontMatter(&a)
	word := func(key string) string { return markdown.Word(a.entries[key].value) }
	a.title = word("name")
	a.Department = word("department")
	a.Model = word("model")
	if a.Model == "inherit" {
		a.Model = ""
	}
	a.Frequency = word("expected_frequency")
	if a.Frequency == "" {
		a.Frequency = word("frequency")
	}
	if turns := word("maxturns"); turns != "" {
		var err error
		if a.MaxTurns, err = strconv.Atoi(turns); err != nil || a.MaxTurns < 1 {
			b.fail(Place{file, a.entries["maxturns"].line}, "maxTurns is %q; write a number above 0", turns)
		}
	}
	list := func(key string) []string { return splitList(a.entries[key].value) }
	a.Denied = slices.Concat(list("tools_denied"), list("disallowedtools"))
	a.Tools = list("tools_allowed")
	if len(a.Tools) == 0 {
		a.Tools = list("tools")
	}
	a.Tools = slices.DeleteFunc(a.Tools, func(tool string) bool {
		name, _, _ := strings.Cut(tool, "(")
		return slices.ContainsFunc(a.Denied, func(d string) bool {
			return strings.EqualFold(d, tool) || strings.EqualFold(d, name)
		})
	})
	return a
}

func (b *Board) readFrontMatter(a *Agent) {
	rest := strings.TrimPrefix(a.Body, "\ufeff")
	rest = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(rest)
	var (
		number int    // of the current line
		opened int    // the line that opened the front matter, or 0
		key    string // the last key that was read
	)
	for line := range strings.Lines(rest) {
		rest = rest[len(line):]
		number++
		text := strings.TrimSpace(line)
		switch {
		case text == "" || opened > 0 && text[0] == '#':
		case text == "---" && opened > 0:
			a.Body = rest
			a.bodyLine = number
			return
		case text == "---":
			opened = number
		case opened == 0:
			return
		case strings.ContainsAny(line[:1], " \t-]"): // it continues the last key
			text, _, _ = strings.Cut(markdown.Unbullet(text), " #")
			a.entries[key] = frontMatterEntry{a.entries[key].line, a.entries[key].value + ", " + text}
		default:
			for _, f := range markdown.Parse(text).Fields {
				key = f.Key
				if first, twice := a.entries[key]; twice && first.value != f.Value {
					b.fail(Place{a.File, number}, "%s is also set on line %d; keep one", key, first.line)
				}
				a.entries[key] = frontMatterEntry{number, f.Value}
			}
		}
	}
	if opened > 0 {
		b.fail(Place{a.File, opened}, "the front matter has no end; close it with ---")
	}
}

// splitList reads "a, b" and "[a, b]". A comma in parentheses, as in a tool's pattern, does not split.
// The list is nil only if the text is empty.
func splitList(text string) []string {
	if text == "" {
		return nil
	}
	depth := 0
	isSeparator := func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		return depth == 0 && strings.ContainsRune(",[]", r)
	}
	list := []string{}
	for _, item := range strings.FieldsFunc(text, isSeparator) {
		item = markdown.Word(item)
		if item != "" {
			list = append(list, item)
		}
	}
	return list
}
