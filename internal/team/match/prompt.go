package match

import (
	"slices"
	"strings"
)

// A Prompt is what a user typed to an agent, and the setting in which they typed it.
type Prompt struct {
	Text    string
	Branch  string // that the agent is on, if known
	Current string // the task that the agent is on, if any
}

// A PromptReader finds the task in a prompt. To know a preamble when it comes again, it
// remembers a hash of each recent sentence, but none of their words. The zero value is
// ready; it is not safe for concurrent use.
type PromptReader struct {
	recent, older map[Term]bool
	process       Terms // of processWords
}

// A candidate is a sentence that may be the task.
type candidate struct {
	statement
	words   clause
	mood    mood
	verb    int   // its index in words
	subject Terms // the terms that say which work is meant
	hash    Term

	followsRule bool // in its paragraph, which is then likely to be all rules
	shared      bool // an earlier prompt had it too
}

// Task returns the sentence of a prompt that best says what is to be done. It returns ""
// if the prompt starts no task: it only steers, asks for a chore, or follows up on the
// current task. HasSubject is false if the prompt is about nothing in particular, as
// "continue" and "run the tests" are.
func (r *PromptReader) Task(a *Analyzer, p Prompt) (task string, hasSubject bool) {
	if r.process == nil {
		r.process = a.Terms(processWords)
	}
	candidates := r.candidates(a, p.Text)
	if len(candidates) == 0 {
		return "", false
	}
	branch := r.subject(a, p.Branch)
	best := bestOf(candidates, branch)
	r.remember(candidates)
	if p.Current != "" && !r.startsOtherWork(a, p, best, candidates) {
		return "", true
	}
	return best.text, true
}

func (r *PromptReader) candidates(a *Analyzer, text string) (found []candidate) {
	lastRule := -1 // its paragraph
	for _, s := range statements(text) {
		c := r.candidate(a, s)
		c.followsRule = c.paragraph == lastRule && c.section != taskSection
		if c.mood == statesRule {
			lastRule = c.paragraph
		}
		if c.mayBeTask() {
			c.shared = r.recent[c.hash] || r.older[c.hash]
			found = append(found, c)
		}
	}
	return found
}

func (r *PromptReader) candidate(a *Analyzer, s statement) candidate {
	c := candidate{statement: s}
	c.words = plainWords(s.text)
	c.mood, c.verb = moodOf(c.words)
	if c.mood == asksForChore || c.mood == asksForStudy || c.mood == statesNeed || c.mood == remarks {
		if request := laterRequest(s.text); request != "" {
			if c.mood == asksForChore {
				c.text = request
			}
			c.words = plainWords(request)
			c.mood, c.verb = moodOf(c.words)
		}
	}
	c.subject = r.subject(a, c.text)
	for _, t := range c.subject {
		if !t.isNumber() { // preambles differ in those: "you are agent 3 of 8"
			c.hash += t
		}
	}
	return c
}

// subject returns the terms of a text that could tell one task from another.
func (r *PromptReader) subject(a *Analyzer, text string) Terms {
	return slices.DeleteFunc(a.Terms(text), r.process.Has)
}

func (c *candidate) mayBeTask() bool {
	isCommand := strings.HasPrefix(c.text, "/") && len(c.words) == 1
	isChore := c.mood == asksForChore && c.section != taskSection &&
		(c.words.is(c.verb, "rebase") || len(c.subject) < 4)
	return len(c.subject) > 0 && !isCommand && !isChore
}

// bestOf returns the candidate with the highest score and, among equals, the first.
func bestOf(candidates []candidate, branch Terms) *candidate {
	const (
		branchBonus  = 1.5 // for each of up to two terms
		laterPenalty = 0.05
		mostLater    = 10
	)
	// One sentence that another prompt had may be the same task. Several are a preamble.
	shared := 0
	for _, c := range candidates {
		if c.shared {
			shared++
		}
	}
	sharedPenalty := 2 * float64(min(shared, 2))
	var (
		best    *candidate
		highest float64
	)
	for i := range candidates {
		c := &candidates[i]
		score := c.score() - laterPenalty*float64(min(i, mostLater))
		score += branchBonus * float64(min(c.subject.countShared(branch), 2))
		if c.shared {
			score -= sharedPenalty
		}
		if best == nil || score > highest {
			best = c
			highest = score
		}
	}
	return best
}

// enoughTerms is how many specific terms it takes for a sentence to say which work is meant.
const enoughTerms = 3

// score says how much a sentence, by itself, reads like a task. The points are judged, not fitted.
func (c *candidate) score() float64 {
	score := 0.5 * float64(min(c.subject.countSpecific(), enoughTerms))
	switch c.mood {
	case asksForWork:
		score += 3
	case asksForAdjustment:
		score += 2.5
	case statesNeed:
		score += 2
	case statesRule, asksForChore:
		score -= 3
	case asksForStudy: // it is often only the way in
		score--
	case remarks:
	}
	switch c.section {
	case taskSection:
		score += 2.5
	case asideSection:
		score -= 3
	case unlabelled:
	}
	switch {
	case c.pasted:
		score -= 2.5
	case strings.HasSuffix(c.text, ":"): // it introduces what matters
		score--
	case c.isTitle:
		score++
	}
	if c.pointsElsewhere() {
		score -= 2.5
	}
	if c.followsRule {
		score -= 2
	}
	if c.words.within(c.verb+1, len(c.words), "your yourself") { // it is about the agent, not the project
		score--
	}
	return score
}

// pointsElsewhere reports whether a sentence needs another to say what it is about,
// as "fix it quickly", "add a test for that" and "it only fails on Mondays" do.
func (c *candidate) pointsElsewhere() bool {
	if c.mood == statesNeed {
		return c.words.is(0, "it") && !c.words.is(2, "be") // "it should be possible to" refers to nothing
	}
	if c.mood != asksForWork && c.mood != asksForAdjustment {
		return false
	}
	last := len(c.words) - 1
	// In "find out why uploads time out and fix it", the pronoun refers to the first clause.
	hasOwnSubject := c.words.is(last-2, "and then") && c.subject.countSpecific() >= enoughTerms
	endsInPronoun := c.words.is(last, "it that this them") && !hasOwnSubject
	hasPronoun := c.words.is(c.verb+1, "it that this them those these") || endsInPronoun
	isAboutTests := c.hasObject("test tests") && len(c.subject) < 3 // which leaves no room to say what is tested
	isByProduct := isAboutTests || c.hasObject("changelog docstring comment comments lint linter conflicts ci")
	return hasPronoun || isByProduct
}

// hasObject reports whether one of the first few words after the verb is in a list.
func (c *candidate) hasObject(list string) bool { return c.words.within(c.verb+1, c.verb+3, list) }

// startsOtherWork reports whether a prompt leaves the current task for the one in best.
// When in doubt it does not, since most of a conversation is follow-ups.
func (r *PromptReader) startsOtherWork(a *Analyzer, p Prompt, best *candidate, all []candidate) bool {
	const longPrompt = 10 // terms
	current := r.candidate(a, statement{text: p.Current})
	branch := r.subject(a, p.Branch)
	opening := plainWords(p.Text[:min(len(p.Text), 200)])
	switch {
	case best.pasted:
		return false
	case announcesNewTask(opening), best.section == taskSection && !best.words.has("still"):
		return true
	case best.pointsElsewhere() || best.mood == asksForStudy || best.mood == statesRule:
		return false
	case best.subject.Shares(branch, 1) && !current.subject.Shares(branch, 1): // the branch is for the new task
		return true
	case current.mood == asksForStudy: // it was only getting ready
		return best.mood != remarks
	case best.words.has(backReferences) || opening.is(0, "no nope but and oh wait hmm"):
		return false
	}
	size := 0
	for _, c := range all {
		if !c.pasted {
			size += len(c.subject)
		}
	}
	isWork := best.mood == asksForWork && len(best.subject) > 1 && !best.hasObject("test tests")
	if best.words.within(0, best.verb-1, "now next") {
		return isWork && !current.subject.HasAll(best.subject)
	}
	staysOnBranch := current.subject.Shares(branch, 1) && size < longPrompt
	return (isWork || size >= longPrompt) && !staysOnBranch && !best.subject.Shares(current.subject, 1)
}

func (r *PromptReader) remember(candidates []candidate) {
	const generation = 4096
	if r.recent == nil || len(r.recent) >= generation {
		r.older = r.recent
		r.recent = make(map[Term]bool)
	}
	for _, c := range candidates {
		r.recent[c.hash] = true
	}
}
