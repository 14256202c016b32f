package cli

import (
	"maps"
	"slices"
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
