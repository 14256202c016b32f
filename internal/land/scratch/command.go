package scratch

import (
	"context"
	"os"
	"strings"
	"unicode"

	"huddle/internal/fault"
	"huddle/internal/station/checkout"
)

// CheckCommand refuses a test command that has an absolute path into a checkout of the repository at commonDir.
// Such a command, as "cd ~/app && make test", would pass or fail on that checkout's code instead of the merge.
func CheckCommand(ctx context.Context, commonDir, line string) error {
	if line == "" {
		return nil
	}
	checkouts, err := checkout.List(ctx, commonDir, checkout.FileStats{})
	if err != nil {
		return err
	}
	home, _ := os.UserHomeDir() // with none, no path is expanded
	for _, c := range checkouts {
		if _, holdsHome := relativeTo(c.Root, home); holdsHome { // dotfiles: the person's tools are in it too
			continue
		}
		if namesFolder(expandHome(line, home), c.Root) {
			return fault.New(fault.Invalid, "the test command has a path into %s, so it would test that checkout "+
				"instead of the merge: use relative paths, since it runs at the top of a copy", c.Root)
		}
	}
	return nil
}

// expandHome returns a line of shell without its quoting, and with the home folder's path where the line names it.
func expandHome(line, home string) string {
	line = strings.NewReplacer(`"`, "", "'", "", `\ `, " ").Replace(line)
	return strings.NewReplacer("~/", home+"/", "$HOME/", home+"/", "${HOME}/", home+"/").Replace(line)
}

// namesFolder reports whether a line of shell has an absolute path to a folder, or to something in it.
func namesFolder(line, folder string) bool {
	if replaceFolder(line, folder, "") != line { // this finds a path that has spaces
		return true
	}
	endsWord := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(";&|()<>=", r) }
	for word := range strings.FieldsFuncSeq(line, endsWord) {
		if _, inside := relativeTo(folder, word); inside { // this finds a path that goes through a link
			return true
		}
	}
	return false
}
