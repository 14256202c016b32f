package match

import "slices"

// What a note's author may be waiting for.
const (
	// otherParties are people other than the author, and what only they can give.
	otherParties = anyone + " whoever team teams admin owner maintainer maintainers reviewer lead manager person " +
		"human user vendor customer agent ops devops infra security legal finance dba approval approves sign-off " +
		"signoff review decision answer reply access permission credentials they their he his she her"

	// ownTroubles are what an agent gets past by itself, by working or by waiting.
	ownTroubles = "own mine error errors bug test tests build compile compiler ci crash deadlock download install " +
		"lint limit timeout seconds minutes"

	// causeWords lead to the cause of a hold-up.
	causeWords = "on by until till pending without wait waiting awaiting behind because since as while need needs"
)

// dependsOnOthers reports whether the sentence says that its author cannot go on until
// someone else acts. The first of the later sentences may say who that is.
func (s sentence) dependsOnOthers(later []sentence) bool {
	if !slices.ContainsFunc(s, clause.saysAuthorIsHeld) || s.isHypothetical() {
		return false
	}
	words := slices.Concat(s...)
	both := words
	if len(later) > 0 {
		both = slices.Concat(words, slices.Concat(later[0]...))
	}
	switch {
	case both.saysAuthorCopes():
		return false
	case both.has(otherParties):
		return true
	case words.has("stuck"): // to be stuck on something is only a difficulty
		return words.has("until till waiting behind") && !words.namesOwnCause()
	}
	// A name cannot be told from any other word, so the cause is another's unless it is plainly the author's.
	return words.has(causeWords) && !words.namesOwnCause()
}

// namesOwnCause reports whether the first cause that is given is the author's own trouble.
func (c clause) namesOwnCause() bool {
	const reach = 4
	for i := range c {
		if c.is(i, causeWords) {
			return c.is(i+1, "i we") && c.is(i, "until till") || c.within(i+1, i+reach, ownTroubles)
		}
	}
	return false
}

// saysAuthorIsHeld reports whether the clause says that its author's work is held up now.
func (c clause) saysAuthorIsHeld() bool {
	const (
		author  = "i im we me us my our this work task progress implementation"
		linking = "am are is now still currently completely totally fully also been have has ive remain on to"
	)
	for i := range c {
		if !c.saysHeld(i) || !c.isPresentFact(i) {
			continue
		}
		subject := i - 1
		for c.is(subject, linking) {
			subject--
		}
		isAuthor := subject < 0 || c.is(subject, author+" and") || c.is(subject-1, "my our") || c.is(0, "work")
		isTheirWork := c.is(subject-1, "the") && c.is(i+1, "on") && c.within(i+2, len(c), otherParties)
		if isAuthor || isTheirWork || c.is(i, "blocking blocks") {
			return true
		}
	}
	return false
}

// saysHeld reports whether the word at i says that its subject cannot go on.
func (c clause) saysHeld(i int) bool {
	switch c[i] {
	case "cant", "cannot", "unable", "idle":
		return c.within(i+1, i+2, "proceed continue progress finish further") || c.has("until till")
	case "nothing", "no":
		return c.within(i+1, i+4, "do way") && c.has("until till")
	case "wait", "waiting":
		return c.has("before") && c.has("can") && c.has("continue proceed finish start")
	case "blocking", "blocks":
		return c.is(i+1, "me us my our")
	case "hold":
		return c.is(i-1, "on")
	case "held":
		return c.is(i+1, "up")
	case "paused", "parked", "stopped", "stalled":
		return i == len(c)-1 || c.is(i+1, "here until till pending for")
	}
	return c.blocks(i) && !c.is(i+1, "the a an all") // "blocked the route" is something that was done
}

// saysAuthorCopes reports whether the author says that it will get past a block by itself.
func (c clause) saysAuthorCopes() bool {
	for i := range c {
		worksAround := c.is(i, "workaround") || c.is(i, "around") && c.within(i-2, i-1, "work working worked")
		isOnIt := c.is(i, "myself debugging investigating fixing") && !c.within(i-4, i-1, "cant cannot is")
		if worksAround && c.isPresentFact(i) || isOnIt {
			return true
		}
	}
	return false
}
