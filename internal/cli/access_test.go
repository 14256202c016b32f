package cli

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandSaysWhoMayRunIt(t *testing.T) {
	a := new(app)
	root := a.root()
	a.addCommands(root)
	table := a.restrictions()
	var visit func(parent *cobra.Command)
	visit = func(parent *cobra.Command) {
		for _, c := range parent.Commands() {
			r, ok := table[commandName(c)]
			if !ok {
				t.Errorf("%q is not in the table of restrictions: decide whether an agent may run it", commandName(c))
			}
			if r.applies != nil {
				r.applies(c) // it panics if it names a flag that the command lacks
			}
			if c.PersistentPreRun != nil || c.PersistentPreRunE != nil {
				t.Errorf("%q has a PersistentPreRun, which would replace the check of access", commandName(c))
			}
			delete(table, commandName(c))
			visit(c)
		}
	}
	visit(root)
	if len(table) > 0 {
		t.Errorf("the table has commands that do not exist: %q", slices.Sorted(maps.Keys(table)))
	}
}

func TestTheDocsListThePersonsCommands(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## The person's commands\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var listed, want []string
	for _, row := range regexp.MustCompile("(?m)^\\| (`.*?) \\|").FindAllStringSubmatch(section, -1) {
		listed = append(listed, strings.Split(strings.ReplaceAll(row[1], "`", ""), "; ")...)
	}
	for name, r := range new(app).restrictions() {
		if r.applies != nil {
			want = append(want, strings.TrimSpace(name+" "+r.form))
		}
	}
	slices.Sort(listed)
	slices.Sort(want)
	if !slices.Equal(listed, want) {
		t.Errorf("the docs list\n%q\nand the table has\n%q", listed, want)
	}
}
