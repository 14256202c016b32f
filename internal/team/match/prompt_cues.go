package match

import "strings"

// The words by which a prompt's task is told from the rest of it.
const (
	// taskLabels and asideLabels are in headings: over the task, and over what only surrounds it.
	taskLabels = "task title goal objective feature bug issue ticket report summary subject todo job request problem " +
		"assignment"
	asideLabels = "rules guidelines constraints conventions context background notes note environment setup steps " +
		"important requirements criteria logs log expected reminder system-reminder reporter from labels"

	// courtesies come before the verb of a request: "OK, now I'd like you to please add...".
	courtesies = "please pls can could would will you i id we wed need needs want like to lets let us should must " +
		"go ahead and ok okay so now next then also first hey hi thanks great good cool nice your task job goal is " +
		"help me try today just think maybe"

	// workVerbs open a piece of work, and adjustVerbs as often a correction to one.
	workVerbs = "add implement build create write fix refactor migrate port upgrade bump introduce support " +
		"rewrite redesign design investigate debug optimize optimise speed convert translate integrate rotate " +
		"document export set enable allow prevent reduce improve deprecate paginate cache validate draft audit " +
		"review find figure track generate expose extend"
	adjustVerbs = "make change rename move remove delete drop replace update handle split extract switch swap " +
		"clean tidy simplify put return show stop let give turn sort log retry get"

	// choreVerbs open what is done in the course of any task.
	choreVerbs = "rebase merge commit push pull fetch squash amend stash checkout cherry-pick run rerun re-run " +
		"continue proceed resume revert undo format lint open address resolve summarize summarise"

	// studyVerbs open a request that changes nothing.
	studyVerbs = "read look explain describe tell explore list check see what whats how where which why who"

	// ruleOpeners open a standing instruction, or the role that the agent is to play.
	ruleOpeners = "always never dont do avoid remember keep follow use prefer ensure be stay only work act " +
		"youre are before after once if when"

	// symptoms say that something is wrong.
	symptoms = "fails failing failed fail crashes crash crashed crashing broken breaks hangs freezes throws raises " +
		"wrong incorrect incorrectly missing leaks slow twice instead cant cannot doesnt isnt wont error blank " +
		"empty stuck ignores ignored loses lost disappears stopped 500"

	// backReferences tie a prompt to the work that came before it.
	backReferences = "also too instead actually still again forgot missed same your"

	// processWords are about how work is done and handed in, whatever the work is.
	processWords = "continue proceed resume ahead going keep carry yes yeah yep ok okay sure fine good great nice " +
		"perfect right thanks lgtm sounds again next step stop wait finish rest hi hello hey option first second " +
		"third one two last same still wrong nope undo revert run pass fail failure didn doesn seem think agree " +
		"approved cool awesome exactly correct plan pr open left remaining thing way like explain mean ship sorry " +
		"never mind nevermind today commit push pull rebase merge conflict branch main master origin git squash " +
		"message test suite ci lint linter warning format formatting changelog entry readme comment docstring " +
		"review reviewer feedback nit summary description repo repository codebase worktree agent parallel " +
		"engineer senior team project instruction convention style green red everything check 1 2 3 4 5"
)

// A mood is what a sentence does.
type mood int

const (
	remarks mood = iota
	asksForWork
	asksForAdjustment
	asksForChore
	asksForStudy
	statesRule
	statesNeed // it reports a symptom, or says what should be
)

// moodOf returns the mood of a sentence, and the index of its verb if it is a request.
func moodOf(words clause) (m mood, verb int) {
	for words.is(verb, courtesies) {
		verb++
	}
	hasSymptom := words.has(symptoms)
	switch {
	case words.is(verb, "make") && words.is(verb+1, "sure"):
		return statesRule, verb
	case words.is(verb, workVerbs):
		return asksForWork, verb
	case words.is(verb, adjustVerbs):
		return asksForAdjustment, verb
	case words.is(verb, choreVerbs) && !words.within(verb+1, verb+2, symptoms+" is"):
		return asksForChore, verb
	case words.is(verb-1, "you please") && verb > 1 && !words.is(verb, studyVerbs+" are"): // any verb will do
		return asksForAdjustment, verb
	case hasSymptom && (words.is(verb, "when after if why") || !words.is(verb, ruleOpeners+" "+studyVerbs)):
		return statesNeed, verb
	case words.is(verb, ruleOpeners):
		return statesRule, verb
	case words.is(verb, studyVerbs):
		return asksForStudy, verb
	case words.has("need needs want wants should"):
		return statesNeed, verb
	}
	return remarks, verb
}

// laterRequest returns the part of a sentence from a clause that asks for work, as in
// "pull main, then add retries", or "" if it has none.
func laterRequest(text string) string {
	for _, joint := range []string{", ", ": ", " and ", " then ", " - ", " — "} {
		_, rest, _ := strings.Cut(text, joint)
		if m, _ := moodOf(plainWords(rest)); m == asksForWork || m == asksForAdjustment && joint == ": " {
			return rest
		}
	}
	return ""
}

// announcesNewTask reports whether a prompt opens by saying that it is about other work.
func announcesNewTask(words clause) bool {
	const opening = 8
	for i := range min(len(words), opening) {
		another := words.is(i, "new next another different separate") && words.is(i+1, taskLabels+" thing one topic up")
		movingOn := words.is(i, "moving move") && words.is(i+1, "on")
		if another || movingOn || words.is(i, "unrelated separately") {
			return true
		}
	}
	return false
}
