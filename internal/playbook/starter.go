package playbook

import (
	"context"
	"fmt"
	"io/fs"

	"huddle/internal/playbook/ledger"
	"huddle/internal/playbook/rules"
	"huddle/internal/repo"
)

// Init writes the starter playbook in dir, in one commit, and returns the files that it made. It never
// replaces a file. To a folder that has a playbook already it adds only the plan.
func Init(ctx context.Context, dir, by string, opts Options) ([]string, error) {
	files := starterFiles()
	if folder, ok := Find(dir); ok && folder == repo.Resolve(dir) {
		files = files[:1]
	}
	l, err := ledger.Open(dir, opts.Sync)
	if err != nil {
		return nil, err
	}
	var made []string
	err = l.Update(ctx, func(board fs.FS) (ledger.Change, error) {
		c := ledger.Change{Author: by, Subject: "playbook: " + by + " starts the playbook"}
		made = []string{}
		for _, f := range files {
			if _, err := fs.Lstat(board, f.Path); err != nil {
				c.Files = append(c.Files, f)
				made = append(made, f.Path)
			}
		}
		return c, nil
	})
	return made, err
}

// starterFiles returns the files of a new playbook, the plan first.
func starterFiles() []ledger.File {
	file := func(path, text string) ledger.File { return ledger.File{Path: path, After: []byte(text)} }
	files := []ledger.File{
		file(rules.PlanFile, rules.DefaultPlan),
		file(rules.PipelineFile, pipelineText),
		file(rules.HaltFile, haltText),
		file(rules.BlockersFile, blockersText),
		file(rules.GeneralFile, generalText),
	}
	for _, a := range starterAgents() {
		text := fmt.Sprintf(agentText, a.name, a.summary, a.department, a.frequency, a.tools, a.duties)
		files = append(files, file(rules.AgentsDir+"/"+a.name+".md", text))
	}
	return files
}

// A starterAgent holds the values that fill in [agentText].
type starterAgent struct {
	name, summary, department, frequency, tools, duties string
}

func starterAgents() []starterAgent {
	const readOnlyTools = `"Read", "Glob", "Grep", "Bash(huddle playbook:*)"`
	return []starterAgent{
		{
			name:       "researcher",
			summary:    "Finds out what is worth building",
			department: "intelligence",
			frequency:  "daily",
			tools:      readOnlyTools + `, "Write", "WebSearch"`,
			duties:     "- Describe the problem, who has it and the evidence, in products/NAME/specs/\n",
		},
		{
			name:       "auditor",
			summary:    "Reads the specs before the person does",
			department: "governance",
			frequency:  "on-demand",
			tools:      readOnlyTools,
			duties: "- Look for gaps and contradictions in a product's specs\n" +
				"- Approve or reject the specs, with reasons\n",
		},
		{
			name:       "builder",
			summary:    "Builds and ships what the specs describe",
			department: "engineering",
			frequency:  "hourly",
			tools:      `"Read", "Glob", "Grep", "Bash", "Write", "Edit"`,
			duties: "- Say how it will be built, in products/NAME/mvp-specs/\n" +
				"- Write the code and its tests\n- Fix bugs\n- Deploy\n",
		},
		{
			name:       "qa",
			summary:    "Tries what the builder has built",
			department: "quality",
			frequency:  "hourly",
			tools:      `"Read", "Glob", "Grep", "Bash"`,
			duties:     "- Test each build against the specs\n- Approve the build, or reject it and say what fails\n",
		},
	}
}

const pipelineText = `# Pipeline

Start a product with ` + "`huddle playbook product add NAME`" + `.

| Product | Phase | Last Updated |
|---|---|---|
`

const haltText = `# Halts

## Current: CLEAR

| Scope | Reason | Date | Resumed |
|---|---|---|---|
`

const blockersText = `# Questions for the person

| # | Date | Product | Blocker | Requested By | Status |
|---|---|---|---|---|---|
`

const generalText = `# Between departments

## Cross-Department Handoffs

| Date | From | To | Action | Status |
|---|---|---|---|---|
`

const agentText = `---
name: %[1]s
description: %[2]s
department: %[3]s
expected_frequency: %[4]s
model: inherit
tools: [%[5]s]
---

Begin with ` + "`huddle playbook brief %[1]s`" + `, and do what it says. If it has nothing for you, stop.
Pass on work that is not yours with ` + "`huddle playbook handoff add`" + `.
Ask what you cannot decide with ` + "`huddle playbook escalation add`" + `.

## Jurisdiction

%[6]s`
