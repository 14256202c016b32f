package link

import (
	"huddle/internal/config"
	"huddle/internal/mask"
	"huddle/internal/team"
)

// refusals returns what may leave of the branches that did not land.
func (f *Filter) refusals(r team.Refusals) team.Refusals {
	branch := func(name string) string { return f.Label(f.Text(name)) }
	out := team.Refusals{Who: f.Who(r.Who), Repository: f.Place(r.Repository)}
	for _, w := range r.Work {
		kept := team.Refusal{
			Branch: branch(w.Branch),
			Commit: w.Commit,
			Target: w.Target,
			Reason: w.Reason,
			Files:  f.sortedFiles(w.Files),
			Output: f.testOutput(w.Output, f.Share()),
		}
		for _, other := range w.With {
			kept.With = append(kept.With, branch(other))
		}
		out.Work = append(out.Work, kept)
	}
	return out
}

// testOutput returns what may leave of what some tests printed. It quotes code, so it goes only where code does.
func (f *Filter) testOutput(output string, share config.Share) string {
	if share != config.ShareCode {
		return ""
	}
	return f.Text(mask.Secrets(output))
}
