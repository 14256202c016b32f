package radar

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Digest returns a hash of the files of the checkout at root as it was last read, without waiting. Committing
// does not change it. It returns "" for a checkout that is not known.
func (r *Radar) Digest(root string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	wt := r.worktrees[root]
	if wt == nil {
		return ""
	}
	h := sha256.New()
	fmt.Fprintln(h, wt.seen.work.Fork)
	for _, path := range wt.seen.paths {
		file := wt.seen.work.Files.Get(path)
		fmt.Fprintf(h, "%o %s %s\x00", file.Mode, file.ID, path)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}
