package cli

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"huddle/internal/testbed/manual"
)

func commandTree() *cobra.Command {
	a := new(app)
	root := a.root()
	a.addCommands(root)
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	return root
}

func TestTheDocsListEveryCommand(t *testing.T) {
	var listed, want []string
	for _, row := range manual.Table(t, "reference.md", "Commands") {
		listed = append(listed, manual.Code(row[0])...)
	}
	for _, c := range commandTree().Commands() {
		if c.IsAvailableCommand() {
			want = append(want, c.Name())
		}
	}
	slices.Sort(listed)
	if diff := cmp.Diff(want, listed); diff != "" {
		t.Errorf("commands (-code +docs):\n%s", diff)
	}
}

func TestTheDocsListThePersonsCommands(t *testing.T) {
	var listed, want []string
	for _, row := range manual.Table(t, "reference.md", "The person's commands") {
		listed = append(listed, strings.Split(strings.ReplaceAll(row[0], "`", ""), "; ")...)
	}
	for name, r := range new(app).restrictions() {
		if r.applies != nil {
			want = append(want, strings.TrimSpace(name+" "+r.form))
		}
	}
	slices.Sort(listed)
	slices.Sort(want)
	if diff := cmp.Diff(want, listed); diff != "" {
		t.Errorf("the person's commands (-code +docs):\n%s", diff)
	}
}

func TestTheCommandsThatTheDocsShowExist(t *testing.T) {
	root := commandTree()
	shown := regexp.MustCompile("(?m)(?:^|^\\$ |`)huddle ([a-z][^`#|&\n]*)")
	flag := regexp.MustCompile(`(?:^|[ \[])--([a-z][a-z-]*)`)
	quoted := regexp.MustCompile(`"[^"]*"|'[^']*'`)
	for _, page := range manual.Pages(t) {
		for _, line := range shown.FindAllStringSubmatch(page.Text, -1) {
			args := quoted.ReplaceAllString(line[1], "TEXT")
			c, _, err := root.Find(strings.Fields(args))
			if err != nil {
				t.Errorf("%s shows huddle %s: %v", filepath.Base(page.Path), line[1], err)
				continue
			}
			for _, name := range flag.FindAllStringSubmatch(args, -1) {
				if c.Flag(name[1]) == nil && name[1] != "help" {
					t.Errorf("%s shows --%s, which %s lacks", filepath.Base(page.Path), name[1], c.CommandPath())
				}
			}
		}
	}
}
