package rules

import (
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// stateGlobs returns the patterns of the files in which the playbook records its state.
func stateGlobs() []string {
	return []string{"state/*.md", "dispatch/*.md", "products/*/STATE.md", "products/*/DISPATCH.md"}
}

// OwnedGlobs returns the patterns of all the playbook's files, from its folder: its plan, agents and state.
func OwnedGlobs() []string { return append(stateGlobs(), PlanFile, AgentsDir+"/**/*.md") }

// OwnedRoots returns the files and folders under which [OwnedGlobs] can match.
func OwnedRoots() []string { return []string{PlanFile, AgentsDir, "state", "dispatch", "products"} }

// MarkerGlobs returns patterns of which one matches in any folder that has a playbook.
func MarkerGlobs() []string {
	return []string{PlanFile, PipelineFile, GeneralFile, HaltFile, DeptHaltFile, BlockersFile, "products/*/STATE.md"}
}

// MatchesAny reports whether a file matches one of some patterns.
func MatchesAny(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, file) })
}

// Owns reports whether a file is the playbook's: its plan, an agent or its state.
func Owns(file string) bool { return MatchesAny(OwnedGlobs(), file) }

// HoldsState reports whether a file is one in which the playbook records its state.
func HoldsState(file string) bool { return MatchesAny(stateGlobs(), file) }
