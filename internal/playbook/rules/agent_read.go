package rules

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"huddle/internal/playbook/markdown"
)

// readAgents reads the agents' files. What is wrong with one file concerns only its own agent.
func (b *Board) readAgents() {
	b.isolate(func() {
		for _, file := range b.agentFiles() {
			var a Agent
			problem := b.isolate(func() { a = b.readAgent(file) })
			if problem != "" {
				a.Problem = problem
				a.Tools = []string{}
			}
			if a.Name != "" {
				b.addAgent(a)
			}
		}
	})
	for i, a := range b.Agents {
		for _, alias := range []string{a.title, baseName(a.File)} {
			key := markdown.Key(alias)
			if _, taken := b.names[key]; !taken && key != "" && !IsPerson(alias) {
				b.names[key] = i
			}
		}
	}
}

// isolate calls read, and keeps the errors that it reports from stopping the playbook. It returns the
// first of them, or "".
func (b *Board) isolate(read func()) (first string) {
	before := len(b.Problems)
	read()
	for i := before; i < len(b.Problems); i++ {
		if p := &b.Problems[i]; p.Level == Error {
			p.Level = Conflict
			first = cmp.Or(first, p.String())
		}
	}
	return first
}

// agentFiles returns the markdown files in [AgentsDir] and below it, the least deep first.
func (b *Board) agentFiles() (files []string) {
	const maxDepth = 8 // links to folders are followed, and may form a loop
	for dirs := []string{AgentsDir}; len(dirs) > 0; dirs = dirs[1:] {
		for _, e := range b.list(dirs[0]) {
			name := dirs[0] + "/" + e.Name()
			switch {
			case path.Ext(name) == ".md" && !e.IsDir():
				files = append(files, name)
			case agentDepth(name) < maxDepth && b.isDir(name):
				dirs = append(dirs, name)
			}
		}
	}
	return files
}

// agentDepth returns how many folders lie between [AgentsDir] and a path below it.
func agentDepth(file string) int { return strings.Count(strings.TrimPrefix(file, AgentsDir+"/"), "/") }

func (b *Board) isDir(name string) bool {
	info, err := fs.Stat(b.files, name)
	return err == nil && info.IsDir()
}

// addAgent adds an agent, unless its name is taken. Of two files for one name, the less deep one is the
// agent's. If they are equally deep, there is no telling which tools it should have.
func (b *Board) addAgent(a Agent) {
	at := Place{a.File, 1}
	key := markdown.Key(a.Name)
	i, taken := b.names[key]
	switch {
	case IsPerson(a.Name):
		b.report(Conflict, at, "%q means the person, so this agent gets no work; rename it", a.Name)
	case !taken:
		b.names[key] = len(b.Agents)
		b.Agents = append(b.Agents, a)
	case agentDepth(b.Agents[i].File) < agentDepth(a.File):
		b.report(Warning, at, "this file is not used, because %s defines %s", b.Agents[i].File, a.Name)
	default:
		b.Agents[i].Tools = []string{}
		b.Agents[i].Problem = b.isolate(func() {
			b.fail(at, "this agent's name cannot be told from that of %s; rename one", b.Agents[i].File)
		})
	}
}

// readAgent reads one file. The agent has no name if the file is only documentation: a README or, as in
// Claude Code, a file in a subfolder whose front matter gives no name.
func (b *Board) readAgent(file string) Agent {
	if strings.EqualFold(baseName(file), "README") {
		return Agent{}
	}
	text, _ := b.readFile(file)
	if strings.Contains(text, "\x00") {
		b.fail(Place{file, 1}, "this is not UTF-8 text; save it as UTF-8")
	}
	a := Agent{Name: baseName(file), File: file, Body: strings.ToValidUTF8(text, "\ufffd")}
	b.readFrontMatter(&a)
	a.title = a.entries["name"].word()
	if agentDepth(file) > 0 {
		a.Name = a.title
	}
	a.Department = a.entries["department"].word()
	if model := a.entries["model"].word(); !strings.EqualFold(model, "inherit") {
		a.Model = model
	}
	a.Frequency = cmp.Or(a.entries["expected_frequency"].word(), a.entries["frequency"].word())
	if turns := a.entries["maxturns"]; turns.word() != "" {
		var err error
		if a.MaxTurns, err = strconv.Atoi(turns.word()); err != nil || a.MaxTurns < 1 {
			b.fail(Place{file, turns.line}, "maxTurns is %q; write a number above 0", turns.word())
		}
	}
	b.readTools(&a)
	return a
}

func (b *Board) readTools(a *Agent) {
	list := func(key string) []string {
		entry := a.entries[key]
		tools := splitList(entry.value, ' ', '\t')
		if slices.ContainsFunc(tools, func(tool string) bool { return strings.HasSuffix(tool, ":") }) {
			b.fail(Place{a.File, entry.line}, "write the tools as a list, such as: Read, Grep")
		}
		return tools
	}
	a.Denied = slices.Concat(list("tools_denied"), list("disallowedtools"))
	if a.entries["permissionmode"].word() == "plan" { // in this mode Claude Code changes no file
		a.Denied = append(a.Denied, "Write", "Edit", "NotebookEdit")
	}
	a.Tools = list("tools_allowed")
	if len(a.Tools) == 0 {
		a.Tools = list("tools")
	}
	if slices.Contains(a.Tools, "*") {
		a.Tools = nil
	}
	a.Tools = slices.DeleteFunc(a.Tools, func(tool string) bool {
		name, _, _ := strings.Cut(tool, "(")
		return slices.ContainsFunc(a.Denied, func(d string) bool {
			return strings.EqualFold(d, tool) || strings.EqualFold(d, name)
		})
	})
}
