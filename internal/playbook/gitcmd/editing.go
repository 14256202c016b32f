package gitcmd

import (
	"bytes"
	"os"
	"path/filepath"
	"time"
)

// maxEditTime is how long a commit's message is taken to be open in an editor. A commit that was abandoned looks
// the same.
const maxEditTime = 10 * time.Minute

// EditingCommitMessage reports whether a "git commit" in the checkout seems to be waiting for its editor. Git holds
// no lock meanwhile. The sign is a recent message, with the comments that git adds for an editor, that is newer
// than HEAD's last move.
func (g Git) EditingCommitMessage() bool {
	path := filepath.Join(g.GitDir, "COMMIT_EDITMSG")
	message, err := os.Stat(path)
	if err != nil || time.Since(message.ModTime()) > maxEditTime {
		return false
	}
	for _, log := range []string{"logs/HEAD", "reftable/tables.list"} {
		if moved, err := os.Stat(filepath.Join(g.GitDir, log)); err == nil && message.ModTime().After(moved.ModTime()) {
			text, _ := os.ReadFile(path) // one that has just gone has no comments
			return bytes.Contains(text, []byte("\n#"))
		}
	}
	return false
}
