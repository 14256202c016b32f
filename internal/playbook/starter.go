package playbook

import (
	"context"
	"embed"
	"io/fs"
	"strings"

	"huddle/internal/playbook/ledger"
	"huddle/internal/playbook/rules"
	"huddle/internal/repo"
)

// starter holds the files of a new playbook. Each agent's file ends with the text of common.md.
//
//go:embed starter
var starter embed.FS

// Init writes the starter playbook in dir, in one commit, and returns the files that it made. It never
// replaces a file. To a folder that has a playbook already it adds only the default plan.
func Init(ctx context.Context, dir, by string, opts Options) ([]string, error) {
	files := starterFiles()
	if folder, ok := Find(dir); ok && folder == repo.Resolve(dir) {
		files = []ledger.File{{Path: rules.PlanFile, After: []byte(rules.DefaultPlan)}}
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

// starterFiles returns the files of a new playbook.
func starterFiles() (files []ledger.File) {
	read := func(name string) string {
		data, _ := starter.ReadFile("starter/" + name) // the tests read them all
		return string(data)
	}
	for _, name := range []string{
		rules.PlanFile, rules.PipelineFile, rules.HaltFile, rules.BlockersFile, rules.GeneralFile,
	} {
		files = append(files, ledger.File{Path: name, After: []byte(read(name))})
	}
	for _, agent := range []string{"researcher", "builder", "auditor", "qa", "security"} {
		text := read("agents/"+agent+".md") + strings.ReplaceAll(read("common.md"), "AGENT", agent)
		files = append(files, ledger.File{Path: rules.AgentsDir + "/" + agent + ".md", After: []byte(text)})
	}
	return files
}
