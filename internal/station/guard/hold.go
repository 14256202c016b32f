package guard

import (
	"context"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
)

// A holdKey identifies an operation that an agent may repeat, because it has been told of the harm.
type holdKey struct {
	agent, owner AgentID
	root         string
	operation    string
}

// anyCommit stands for every commit in [holdKey.operation]. An agent that has insisted on staging another's
// work is not held again for committing it.
const anyCommit = "commit"

func (a *Assessment) key(f finding) holdKey {
	return holdKey{agent: a.agent, owner: f.owner.ID, root: f.root, operation: f.operation}
}

// Decide returns the risk to report before the call: a hold, or a warning if it cannot be held. It returns nil
// if the call is harmless, or repeats one that was held.
func (g *Guard) Decide(a *Assessment, canHold bool) *team.Risk {
	g.mu.Lock()
	defer g.mu.Unlock()
	isNew := func(f finding) bool {
		key := a.key(f)
		repeated := time.Since(g.held[key]) < team.HoldMemory
		key.operation = anyCommit
		return !repeated && (f.harm != team.HarmCommit || time.Since(g.held[key]) >= team.HoldMemory)
	}
	if !slices.ContainsFunc(a.findings, isNew) {
		return nil
	}
	if !canHold {
		return newRisk(team.RiskWarned, a.findings)
	}
	for _, f := range a.findings {
		g.held[a.key(f)] = time.Now()
	}
	return newRisk(team.RiskHeld, a.findings)
}

// Harmed returns what calls that have run did to other agents' work, or nil if they did nothing. [Guard.Update]
// must have been given the state that they left.
func (g *Guard) Harmed(ctx context.Context, assessments []*Assessment) *team.Risk {
	var done []finding
	for _, a := range assessments {
		g.recordStash(ctx, a.stash)
		g.mu.Lock()
		for _, f := range a.findings {
			key := a.key(f)
			if f.files = g.harmedFilesLocked(a, f); len(f.files) == 0 {
				continue
			}
			done = append(done, f)
			delete(g.held, key) // the next time, it is other work
			key.operation = anyCommit
			if f.harm == team.HarmStage {
				g.held[key] = time.Now()
			} else {
				delete(g.held, key)
			}
		}
		g.mu.Unlock()
	}
	return newRisk(team.RiskTaken, done)
}

// ToldOfOverwrite reports whether an agent has been told that all of some files were overwritten, so that no
// other alert need say so.
func (g *Guard) ToldOfOverwrite(owner AgentID, paths []string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, files := range g.record.Files {
		untold := func(path string) bool {
			f := files[path]
			return f == nil || !slices.Contains(f.Overwritten, owner) || slices.Contains(f.Authors, owner)
		}
		if !slices.ContainsFunc(paths, untold) {
			return true
		}
	}
	return false
}

// harmedFilesLocked returns the files of a finding that have come to harm. The call may have failed first,
// or may have put them back, as by popping its stash.
func (g *Guard) harmedFilesLocked(a *Assessment, f finding) []string {
	switch f.harm {
	case team.HarmDiscard, team.HarmOverwrite, team.HarmStash, team.HarmCommit, team.HarmMove:
		return slices.DeleteFunc(slices.Clone(f.files), func(path string) bool {
			file := g.record.Files[f.root][path]
			if file == nil || file.Clean {
				return false
			}
			if file.Version == a.versions[File{f.root, path}] {
				return true
			}
			if f.harm == team.HarmOverwrite {
				file.Overwritten = append(file.Overwritten, f.owner.ID)
			}
			if f.harm == team.HarmDiscard ||
				f.harm == team.HarmOverwrite { // what the file holds now is no longer the owner's
				file.Authors = slices.DeleteFunc(file.Authors, func(id AgentID) bool { return id == f.owner.ID })
			}
			return false
		})
	case team.HarmRemoveWorktree:
		if _, err := os.Lstat(f.root); err == nil {
			return nil
		}
		delete(g.record.Files, f.root)
		return f.files
	default:
		return f.files
	}
}

// newRisk returns a risk with an entry for each owner and harm, or nil if there are no findings. Staging is left
// out where a commit of the same agent's work follows.
func newRisk(stage team.RiskStage, findings []finding) *team.Risk {
	const maxID = 1 << 53 // which any reader of JSON keeps exact
	if len(findings) == 0 {
		return nil
	}
	var work []team.WorkAtRisk
	for _, f := range findings {
		commits := func(c finding) bool { return c.harm == team.HarmCommit && c.owner.ID == f.owner.ID }
		if f.harm == team.HarmStage && slices.ContainsFunc(findings, commits) {
			continue
		}
		i := slices.IndexFunc(work, func(w team.WorkAtRisk) bool { return w.Owner == f.owner.Name && w.Harm == f.harm })
		if i < 0 {
			i = len(work)
			work = append(work, team.WorkAtRisk{Owner: f.owner.Name, Harm: f.harm})
		}
		work[i].Files = append(work[i].Files, f.files...)
	}
	for i, w := range work {
		files := slices.Compact(slices.Sorted(slices.Values(w.Files)))
		work[i].Files = bounded.First(files, team.MaxRiskFiles)
		work[i].Total = len(files)
	}
	return &team.Risk{ID: rand.N[team.Seq](maxID), Stage: stage, Work: bounded.First(work, team.MaxRiskWork)}
}
