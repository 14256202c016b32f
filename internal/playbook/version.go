package playbook

import (
	"fmt"
	"io/fs"
	"os"
	"strings"

	"huddle/internal/playbook/rules"
)

// version returns a text that changes whenever one of the playbook's files does. It starts no process.
func (pb *Playbook) version() string {
	var version strings.Builder
	files := os.DirFS(pb.dir)
	for _, glob := range []string{rules.PlanFile, "state/*.md", "dispatch/*.md", "products/*/STATE.md"} {
		matches, _ := fs.Glob(files, glob) // the patterns are valid
		for _, file := range matches {
			if info, err := fs.Stat(files, file); err == nil {
				fmt.Fprintln(&version, file, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return version.String()
}
