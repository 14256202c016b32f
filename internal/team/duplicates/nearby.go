package duplicates

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"huddle/internal/conflict/generated"
	"huddle/internal/team"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
)

// Nearby returns those of [Find]'s results that are worth a mention to an agent that has not heard of
// them. Only the first has to reach the threshold, since one more in the same alert costs little.
func Nearby(st *state.State, a *state.Agent, found []Resemblance) (nearby []Resemblance) {
	const leeway = 1.5 // in log-odds
	threshold := st.Sameness.Threshold
	for _, r := range found {
		if r.Odds < threshold || len(nearby) == state.MaxOthers {
			break
		}
		if r.Comparable && !r.Same && !a.KnowsTask(r.Intent) {
			nearby = append(nearby, r)
			threshold = st.Sameness.Threshold - leeway
		}
	}
	return nearby
}

// NearbyReason explains a mention of nearby work. Prompted is as in [Reason].
func NearbyReason(st *state.State, nearby []Resemblance, prompted bool) *team.Reason {
	why := &team.Reason{Rule: "nearby-work", Score: Chance(nearby[0].Odds), Threshold: Chance(st.Sameness.Threshold)}
	for _, r := range nearby {
		fact := fmt.Sprintf("%s: %s; spelled %.0f%% alike", r.With, sharedWords(r, prompted), 100*r.Spelling)
		why.Facts = append(why.Facts, fact)
	}
	return why
}

// HeadingFor returns the other agents that seem to be about to change a file: their tasks hold its
// name, and they have no files of their own yet to say otherwise. It leaves out those that a has heard of.
func HeadingFor(st *state.State, a *state.Agent, file target.Target) []*state.Agent {
	name := strings.TrimSuffix(path.Base(string(file)), path.Ext(string(file)))
	if !file.IsPath() || isStockName(name) {
		return nil
	}
	terms := st.Words.Terms(name)
	if !terms.HasSpecific() {
		return nil
	}
	// A name that more tasks than this hold is just what the project is about.
	const mostHolders = state.MaxOthers
	others := slices.DeleteFunc(st.Intents.WithAll(terms, mostHolders), func(b *state.Agent) bool {
		return !isOtherAtWork(st, a, b) || a.KnowsTask(b.Intent.ID) || hasFiles(st, b)
	})
	if len(others) == 0 || generated.Name(string(file)) {
		return nil
	}
	slices.SortFunc(others, state.ByRecency)
	return others
}

// isStockName reports whether files of any project have a name, whatever they are about.
func isStockName(name string) bool {
	switch strings.ToLower(strings.Trim(name, "_")) {
	case "main", "index", "init", "mod", "lib", "core", "base", "common", "util", "utils", "helpers", "setup",
		"config", "package", "readme", "changelog", "changes":
		return true
	}
	return false
}

func hasFiles(st *state.State, a *state.Agent) bool {
	return len(ChangedFiles(st, a)) > 0 || len(DeclaredFiles(a)) > 0
}

// ChangedFiles returns the last few files that an agent has changed for its task, the latest first.
func ChangedFiles(st *state.State, a *state.Agent) (files []target.Target) {
	since := max(team.StampOf(a.Intent.Since), st.Cutoff()+1)
	for _, c := range a.Latest {
		if c.Changed >= since {
			files = append(files, c.Target)
		}
	}
	return files
}
