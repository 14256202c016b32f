package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/atomicfile"
	"huddle/internal/playbook/gitcmd"
	"huddle/internal/playbook/rules"
	"huddle/internal/repo"
)

// A home says where a playbook lives. It is stored as JSON when the playbook is first changed.
type home struct {
	Branch   string `json:"branch"`   // "" if there is only a detached HEAD, as in CI
	Checkout string `json:"checkout"` // the top of the person's checkout
}

// keyedPath returns the path of the ledger's own file of some kind for a key, which may be any text.
func (l *Ledger) keyedPath(kind, key string) string {
	sum := sha256.Sum256([]byte(key))
	return l.privatePath(kind + "-" + hex.EncodeToString(sum[:8]))
}

// readJSON reports false if a file is missing or damaged. Nothing is kept this way that cannot be done without.
func readJSON[T any](path string) (value T, ok bool) {
	data, err := os.ReadFile(path)
	return value, err == nil && json.Unmarshal(data, &value) == nil
}

func writeJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o644)
}

func (l *Ledger) readHome() (home, bool) { return readJSON[home](l.keyedPath("home", l.folder)) }

// saveHome records that the playbook lives on a branch, unless that is known.
func (l *Ledger) saveHome(branch string) error {
	now := home{Branch: branch, Checkout: l.git.Root}
	if stored, _ := l.readHome(); stored == now {
		return nil
	}
	return writeJSON(l.keyedPath("home", l.folder), now)
}

// Pin records the branch on which the playbook lives, as its first change would.
func (l *Ledger) Pin(ctx context.Context) error {
	return l.Locked(ctx, func() error {
		branch, err := l.branch(ctx)
		if err != nil {
			return err
		}
		return l.saveHome(branch)
	})
}

// Elsewhere reports whether the folder has a playbook on a branch that the caller's checkout is not on. Only then
// may it start a process.
func (l *Ledger) Elsewhere(ctx context.Context) bool {
	home, _ := l.readHome()
	if home.Branch == "" || home.Branch == l.caller.Branch() {
		return false
	}
	tip, _ := l.git.Resolve(ctx, branchRef(home.Branch))
	return tip != ""
}

// personsCheckout returns the checkout in which the person edits the playbook. That is the repository's main one,
// if it can be found.
func (l *Ledger) personsCheckout() repo.Checkout {
	l.git = l.caller
	home, _ := l.readHome()
	for _, root := range []string{home.Checkout, filepath.Dir(l.caller.CommonDir)} {
		if c, ok := repo.Find(root); ok && c.Root == root && c.CommonDir == l.caller.CommonDir {
			return c
		}
	}
	return l.caller.Checkout
}

// branch returns the branch on which the playbook lives, or "" for a detached HEAD.
func (l *Ledger) branch(ctx context.Context) (string, error) {
	home, _ := l.readHome()
	if home.Branch == "" {
		return l.chooseBranch(ctx), nil
	}
	if branchOf(l.git.Checkout) == home.Branch { // it may have no commit yet
		return home.Branch, nil
	}
	tip, err := l.git.Resolve(ctx, branchRef(home.Branch))
	if err == nil && tip == "" { // it has been renamed or deleted
		return l.chooseBranch(ctx), nil
	}
	if trunk, merged := l.mergedIntoTrunk(ctx, home.Branch, tip); merged {
		return trunk, nil
	}
	return home.Branch, err
}

// mergedIntoTrunk reports whether a playbook was only set up on a branch, as for a pull request, and the trunk now
// has all of it. One on which agents have run stays where it is.
func (l *Ledger) mergedIntoTrunk(ctx context.Context, branch, tip string) (trunk string, merged bool) {
	if isUsualTrunk(branch) || l.isPending(branch) || l.positionOf(branch).use != unused {
		return "", false
	}
	if runs, err := l.git.Resolve(ctx, tip+":"+l.Path(rules.RunsFile)); runs != "" || err != nil {
		return "", false
	}
	trunk = l.trunk(ctx)
	return trunk, trunk != "" && l.git.Contains(ctx, branchRef(trunk), tip) && l.hasPlaybook(ctx, trunk)
}

func isUsualTrunk(branch string) bool { return branch == "main" || branch == "master" }

// chooseBranch finds the branch of a playbook that has no home yet. That is the trunk, unless the playbook is
// missing there or was last changed on the caller's branch.
func (l *Ledger) chooseBranch(ctx context.Context) string {
	current := branchOf(l.caller.Checkout)
	if isUsualTrunk(current) {
		return current
	}
	trunk := l.trunk(ctx)
	if trunk == "" || trunk == current || !l.hasPlaybook(ctx, trunk) {
		if current == "" {
			return branchOf(l.git.Checkout)
		}
		return current
	}
	if current == "" {
		return trunk
	}
	latest, _ := l.git.Run(ctx, "rev-list", "-1", "--grep=^"+trailer+":", branchRef(trunk), branchRef(current), "--")
	if latest != "" && !l.git.Contains(ctx, branchRef(trunk), latest) {
		return current
	}
	return trunk
}

// trunk returns the local branch that is most likely the trunk, or "".
func (l *Ledger) trunk(ctx context.Context) string {
	const remote = "refs/remotes/origin/"
	target, _ := l.git.Run(ctx, "symbolic-ref", "-q", remote+"HEAD") // only a clone has one
	for _, name := range []string{strings.TrimPrefix(target, remote), "main", "master"} {
		if tip, _ := l.git.Resolve(ctx, branchRef(name)); tip != "" {
			return name
		}
	}
	return ""
}

func (l *Ledger) hasPlaybook(ctx context.Context, branch string) bool {
	entries, _ := l.git.List(ctx, branchRef(branch), l.ownedRoots()...)
	return slices.ContainsFunc(entries, func(e gitcmd.Entry) bool {
		file, _ := l.File(e.Path)
		return rules.MatchesAny(rules.MarkerGlobs(), file)
	})
}

// ownedRoots returns [rules.OwnedRoots] from the top of a checkout.
func (l *Ledger) ownedRoots() []string {
	roots := rules.OwnedRoots()
	for i, root := range roots {
		roots[i] = l.Path(root)
	}
	return roots
}

// File is the reverse of [Ledger.Path]. It reports false for a path outside the playbook's folder.
func (l *Ledger) File(path string) (string, bool) {
	if l.folder == "." {
		return path, true
	}
	return strings.CutPrefix(path, l.folder+"/")
}

// owns reports whether a path from the top of a checkout is one of the playbook's files.
func (l *Ledger) owns(path string) bool {
	file, inside := l.File(path)
	return inside && rules.Owns(file)
}

// HoldsState reports whether a path from the top of a checkout is one of the playbook's state files.
func (l *Ledger) HoldsState(path string) bool {
	file, inside := l.File(path)
	return inside && rules.HoldsState(file)
}
