package guard

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/repo"
	"huddle/internal/station/hook/shell"
	"huddle/internal/team"
	"huddle/internal/team/quote"
)

// A Request describes a tool call that has operations.
type Request struct {
	Agent      AgentID
	Checkout   repo.Checkout // the agent's
	Roots      []string      // of the repository's checkouts that are followed
	Trunk      conflict.Commit
	Operations []shell.Operation

	// Contents holds what the call will leave in the files that it overwrites, where that is known.
	Contents map[File][]byte
}

// An Assessment is what a tool call would do to other agents' work.
type Assessment struct {
	agent    AgentID
	findings []finding
	versions map[File]conflict.Version // of the files at risk, before the call
	stash    *newStash                 // set if the call makes one

	replaced []string // the operations that harm others' work, as in "git reset"
	narrower []string // the commands to run in their place
	shared   []string // the files at risk that the agent has changed too
}

// A finding is one operation's harm to one agent's work.
type finding struct {
	operation string // identifies it, with the harmful ones before it, in a repeat of the call
	harm      team.Harm
	owner     Agent
	root      string
	files     []string
}

// An assessor goes through the operations of one call in order.
type assessor struct {
	Request
	*Assessment
	*ownership

	op      shell.Operation // the current one
	earlier string          // identifies the harmful operations before it
	staged  map[File]bool   // by the operations so far
	removed map[File]bool   // those whose changes the operations so far have taken out of the working tree
	entries []stashEntry    // as the operations so far leave them; nil until read
}

// Assess works out what a tool call would do to other agents' work. An operation that git cannot answer for,
// in time or at all, is taken to be harmless.
func (g *Guard) Assess(ctx context.Context, req Request) *Assessment {
	g.mu.Lock()
	o := g.ownershipLocked(req.Agent, req.Checkout.Root)
	g.mu.Unlock()
	a := assessor{
		Request:    req,
		Assessment: &Assessment{agent: req.Agent, versions: make(map[File]conflict.Version)},
		ownership:  o,
		staged:     make(map[File]bool),
		removed:    make(map[File]bool),
	}
	for _, op := range req.Operations {
		a.op = op
		if op.Dir != "" {
			a.op.Dir = repo.Resolve(op.Dir)
		}
		a.operation(ctx)
		if n := len(a.findings); n > 0 {
			a.earlier = a.findings[n-1].operation
		}
	}
	return a.Assessment
}

func (a *assessor) operation(ctx context.Context) {
	if !isGit(a.op) {
		a.fileOperation(ctx)
		return
	}
	root, ok := a.rootOf(a.op.Dir)
	if !ok {
		return
	}
	switch a.op.Verb {
	case shell.Stash:
		a.pushStash(ctx, root)
	case shell.StashPop, shell.StashDrop:
		a.takeStash(ctx)
	case shell.RemoveWorktree:
		a.removeWorktree(ctx)
	case shell.DeleteBranch:
		a.deleteBranches(ctx)
	default:
		if a.op.Verb == shell.Clean && a.op.Force && a.op.Recursive {
			a.cleanWorktrees(ctx, root)
		}
		if a.hasOthersWork(root) {
			a.checkoutOperation(ctx, root)
		}
	}
}

// isGit reports whether an operation works on the checkout that it runs in, rather than on paths anywhere.
func isGit(op shell.Operation) bool {
	return !slices.Contains([]shell.Verb{shell.Remove, shell.Move, shell.Copy, shell.Overwrite}, op.Verb)
}

// rootOf returns the root of the checkout that holds a path, and whether it is one that is followed.
func (r Request) rootOf(path string) (string, bool) {
	c, _ := repo.Find(path)
	return c.Root, slices.Contains(r.Roots, c.Root)
}

// Reached returns the roots of the checkouts that a call's operations work on, and whether they could destroy
// work in each. It runs no git.
func (g *Guard) Reached(req Request) map[string]bool {
	reached := make(map[string]bool)
	for _, op := range req.Operations {
		for _, root := range g.reachedBy(req, op) {
			reached[root] = reached[root] || op.Destructive()
		}
	}
	return reached
}

func (g *Guard) reachedBy(req Request, op shell.Operation) (roots []string) {
	if op.Verb == shell.RemoveWorktree {
		return req.worktreeNamed(op)
	}
	if isGit(op) {
		if root, ok := req.rootOf(op.Dir); ok {
			roots = append(roots, root)
		}
		if op.Verb == shell.Clean && op.Force {
			roots = append(roots, req.rootsUnder(repo.Resolve(op.Dir))...)
		}
		return roots
	}
	for _, path := range expandPaths(op) {
		root, ok := req.rootOf(filepath.Dir(path))
		if ok && op.Verb == shell.Overwrite { // most redirections are to new or ignored files
			rel, _ := repo.Checkout{Root: root}.Rel(path)
			ok, _ = g.Uncommitted(File{root, rel}, req.Agent)
		}
		if ok {
			roots = append(roots, root)
		}
		if op.Verb == shell.Remove {
			roots = append(roots, req.rootsUnder(path)...)
		}
	}
	return roots
}

// Checkouts returns the roots of those in which the call would harm other agents' files.
func (a *Assessment) Checkouts() (roots []string) {
	for _, f := range a.findings {
		if f.root != "" && !slices.Contains(roots, f.root) {
			roots = append(roots, f.root)
		}
	}
	return roots
}

// rootsUnder returns the checkouts that are a folder, or inside it.
func (r Request) rootsUnder(dir string) []string {
	return slices.DeleteFunc(slices.Clone(r.Roots), func(root string) bool { return !within(root, dir) })
}

// harms records the current operation's harm to those of some files that are other agents' work. It returns
// the files that are the agent's alone, and those that are others'.
func (a *assessor) harms(harm team.Harm, root string, paths []string) (own, others []string) {
	for _, path := range paths {
		if a.removed[File{root, path}] {
			continue
		}
		if harm != team.HarmStage {
			a.removed[File{root, path}] = true
		}
		owners := a.files[root][path]
		for _, owner := range owners.others {
			a.record(harm, owner, root, path)
		}
		switch {
		case len(owners.others) > 0:
			others = append(others, path)
			a.versions[File{root, path}] = owners.version
			if owners.own && !slices.Contains(a.shared, path) {
				a.shared = append(a.shared, path)
			}
		case owners.own:
			own = append(own, path)
		}
	}
	return own, others
}

func (a *assessor) record(harm team.Harm, owner Agent, root string, paths ...string) {
	if len(paths) == 0 {
		return
	}
	op := a.op
	op.Options = nil // a repeat may reword its message
	op.Away = false  // and may start where an earlier command has left the shell
	operation := a.earlier + fmt.Sprint(op)
	i := slices.IndexFunc(a.findings, func(f finding) bool {
		return f.operation == operation && f.harm == harm && f.owner.ID == owner.ID && f.root == root
	})
	if i < 0 {
		i = len(a.findings)
		a.findings = append(a.findings, finding{operation: operation, harm: harm, owner: owner, root: root})
	}
	a.findings[i].files = append(a.findings[i].files, paths...)
}

// replace records the commands to run in place of the current operation. An empty one is left out.
func (a *assessor) replace(name string, commands ...string) {
	if !slices.Contains(a.replaced, name) {
		a.replaced = append(a.replaced, name)
	}
	for _, command := range commands {
		if command != "" {
			a.narrower = append(a.narrower, command)
		}
	}
}

// Advice says what to do instead of the call. It names the command and this machine's folders, so it must
// not be sent to a hub.
func (a *Assessment) Advice() string {
	const maxCommand = 4000
	var text string
	replaced := strings.Join(a.replaced, " and ")
	switch command := strings.Join(a.narrower, " && "); {
	case len(a.replaced) == 0:
	case command == "":
		text = "Nothing that " + replaced + " would change is yours alone, so leave it out. "
	case len(command) > maxCommand:
		text = "Give " + replaced + " only the paths of your own files. "
	case strings.Contains(command, shell.MessagePlaceholder):
		text = "To spare that work, run this, with your message, in place of " + replaced + ": `" + command + "`. "
	default:
		text = "To spare that work, run this in place of " + replaced + ": `" + command + "`. "
	}
	if a.does(team.HarmOverwrite) {
		text += "Read the file again, and edit only the lines that you mean to change. "
	} else if a.does(team.HarmDiscard) && len(a.shared) > 0 {
		text += "You have changed " + quote.Names(a.shared, len(a.shared), team.MaxRiskFiles) +
			" too: undo your own lines there by editing. "
	}
	return text + "If it has to be as it is, repeat the call: it goes through, and they are told."
}

func (a *Assessment) does(harm team.Harm) bool {
	return slices.ContainsFunc(a.findings, func(f finding) bool { return f.harm == harm })
}
