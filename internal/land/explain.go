package land

import (
	"slices"

	"huddle/internal/team/quote"
)

// maxNamed is how many files or branches an explanation names.
const maxNamed = 5

// Explain says in a phrase what happened to the work, or "" if it simply landed. The phrase follows the work's
// name, as in "conflicts with main in cart.go". Unusual names are quoted, so it is safe to print.
func (r Result) Explain(target string) string {
	target = quote.Name(target)
	others := target
	if len(r.With) > 0 {
		others = listNames(r.With)
	}
	switch r.Outcome {
	case Landed:
		return r.explainLanding()
	case AlreadyLanded:
		return "was already on " + target
	case Conflict:
		return "conflicts with " + others + " in " + r.explainConflict()
	case Failed:
		if len(r.With) > 0 {
			return "fails the tests together with " + others
		}
		return "fails the tests on " + target
	case Unrelated:
		return "has no history in common with " + target
	case InTheWay:
		return "would overwrite uncommitted changes to " + listNames(r.Files) + " in your checkout"
	case ParentRefused:
		return "is stacked on " + others + ", which did not land"
	case TargetFails:
		return "was not judged, since the tests fail on " + target + " itself"
	}
	return string(r.Outcome)
}

func (r Result) explainLanding() string {
	switch {
	case len(r.Mended) > 0:
		return "was mended by the resolver in " + listNames(r.Mended)
	case len(r.Combined) > 0:
		return "had easy conflicts, combined in " + listNames(r.Combined)
	case r.Flaky:
		return "failed once and then passed: a test may be flaky"
	}
	return ""
}

func (r Result) explainConflict() string {
	hard := slices.DeleteFunc(slices.Clone(r.Files), func(f string) bool { return slices.Contains(r.Combined, f) })
	switch {
	case len(r.Files) == 0:
		return "the renaming of a folder"
	case len(hard) > 0:
		return listNames(hard)
	case r.TestsFailed:
		return listNames(r.Files) + ", and the tests fail when both changes are kept"
	}
	return listNames(r.Files) + ", which can be combined only if there are tests to check it"
}

func listNames(names []string) string { return quote.Names(names, len(names), maxNamed) }
