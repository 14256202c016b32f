package scratch

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"time"
)

// passMaxAge is how long a pass is believed. Tools and dependencies change, though the tree does not.
const passMaxAge = 24 * time.Hour

// passFile returns the empty file that records that a git tree has passed a command.
func (t *Tree) passFile(tree, line string) string {
	sum := sha256.Sum256([]byte(tree + "\n" + line))
	return filepath.Join(t.dir, passedDir, hex.EncodeToString(sum[:16]))
}

// HasPassed reports whether the git tree with this id has passed a command within the last day.
func (t *Tree) HasPassed(tree, line string) bool {
	info, err := os.Stat(t.passFile(tree, line))
	return err == nil && time.Since(info.ModTime()) < passMaxAge
}

// rememberPass records a pass, and deletes the records that are too old. If it fails, the tree is only
// tested again.
func (t *Tree) rememberPass(tree, line string) {
	dir := filepath.Join(t.dir, passedDir)
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) >= passMaxAge {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
	_ = os.WriteFile(t.passFile(tree, line), nil, 0o600)
}
