package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"huddle/internal/team"
	"huddle/internal/team/match"
)

// A feature is the description of a piece of work. No two are the same work.
type feature struct {
	project, task string // features of one task change the same code
	title, text   string
}

// titleMarkup matches what surrounds the title in the first line of a description.
var titleMarkup = regexp.MustCompile(`^[#*\s]*(?:(?:Title|Feature)[ \d]*[*:]+\s*)?|[*\s]+$`)

// readFeatures reads each PROJECT/TASK/FEATURE/feature.md in a folder.
func readFeatures(dir string) ([]feature, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*", "*", "feature.md"))
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s has no PROJECT/TASK/FEATURE/feature.md", dir)
	}
	var all []feature
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		text := strings.TrimSpace(string(data))
		line, _, _ := strings.Cut(text, "\n")
		task := filepath.Dir(filepath.Dir(path))
		all = append(all, feature{
			project: filepath.Dir(task), task: task, title: titleMarkup.ReplaceAllString(line, ""), text: text,
		})
	}
	return all, nil
}

// reportFeatures gives each pair of features to a team of two, and prints how often the second is alerted.
func reportFeatures(w io.Writer, features []feature) error {
	siblings := func(f, g feature) bool { return f.task == g.task }
	unrelated := func(f, g feature) bool { return f.project != g.project }
	asIntent := func(name team.Name, f feature) team.Call { return intend(name, f.title) }
	asPrompt := func(name team.Name, f feature) team.Call { return prompt(name, f.text) }

	fmt.Fprintln(w, "pairs of features\t[duplicate]\t[related]")
	for _, row := range []struct {
		name  string
		pairs func(f, g feature) bool
		call  func(team.Name, feature) team.Call
	}{
		{"of the same code, titles as intents", siblings, asIntent},
		{"of the same code, whole texts as prompts", siblings, asPrompt},
		{"of different projects, titles as intents", unrelated, asIntent},
	} {
		var pairs, same, related int
		for i, f := range features {
			for _, g := range features[:i] {
				if !row.pairs(f, g) {
					continue
				}
				o, err := play(match.Tuned(), []team.Call{row.call("first", g), row.call("second", f)})
				if err != nil {
					return err
				}
				pairs++
				same += len(o.duplicates)
				related += len(o.related)
			}
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", row.name, share(same, pairs), share(related, pairs))
	}
	return reportTitles(w, features)
}

// reportTitles prints how often a description's title is taken as the task, when the whole is a prompt.
func reportTitles(w io.Writer, features []feature) error {
	found := 0
	for _, f := range features {
		o, err := play(match.Tuned(), []team.Call{prompt("agent", f.text)})
		if err != nil {
			return err
		}
		found += count(o.intent != "" && strings.Contains(strings.ReplaceAll(f.title, "**", ""), o.intent))
	}
	fmt.Fprintf(w, "\nPrompts whose title became the intent: %s\n", share(found, len(features)))
	return nil
}
