package match

import (
	"slices"
	"strings"
)

// A HelpRequest holds the signs that a text asks for help. Only statements about the
// present count: not what is denied, hypothetical, quoted or already resolved.
type HelpRequest struct {
	Asks   bool // someone is asked to act
	Urgent bool // it cannot wait
	Blocks bool // work is held up
}

// Complete reports whether the text asks for help with something urgent or blocking.
func (p HelpRequest) Complete() bool { return p.Asks && (p.Urgent || p.Blocks) }

// Partial reports whether the text has only half of what [HelpRequest.Complete] needs.
func (p HelpRequest) Partial() bool { return p != HelpRequest{} && !p.Complete() }

// ReadHelpRequest looks for a request for help in English text. The request and its
// urgency must be close together, since a long report has each of them somewhere.
func ReadHelpRequest(text string) HelpRequest {
	const reach = 4 // sentences
	var (
		request HelpRequest
		last    int // the index of the last sentence that added to it
	)
	all := sentences(text)
	for n, s := range all {
		next, resolved := s.helpRequest()
		if !resolved && s.dependsOnOthers(all[n+1:]) { // which asks them to act, with or without a question
			next.add(HelpRequest{Asks: true, Blocks: true})
		}
		if next == (HelpRequest{}) && !resolved {
			continue
		}
		tooFar := n-last > reach && !request.Complete()
		if resolved || tooFar {
			request = HelpRequest{}
		}
		request.add(next)
		last = n
	}
	return request
}

func (p *HelpRequest) add(other HelpRequest) {
	p.Asks = p.Asks || other.Asks
	p.Urgent = p.Urgent || other.Urgent
	p.Blocks = p.Blocks || other.Blocks
}

// helpRequest returns the signs in one sentence, and whether the sentence says that
// any earlier problem is resolved.
func (s sentence) helpRequest() (request HelpRequest, resolved bool) {
	if s.isHypothetical() {
		return HelpRequest{}, false
	}
	wideImpact := slices.ContainsFunc(s, clause.hasWideImpact)
	for _, c := range s {
		for i := range c {
			if c.saysResolved(i) || c.saysCanWait(i) {
				request = HelpRequest{}
				resolved = true
			}
			request.add(c.signsAt(i, wideImpact))
		}
	}
	return request, resolved
}

// signsAt returns the signs that the word at i gives. A failure is urgent only in a
// sentence that has a wide impact.
func (c clause) signsAt(i int, wideImpact bool) HelpRequest {
	signs := HelpRequest{
		Asks:   c.asks(i) && !c.conditional(i),
		Urgent: c.saysUrgent(i) || c.namesDeadline(i) || c.saysCustomerAngry(i) || wideImpact && c.fails(i),
		Blocks: c.blocks(i),
	}
	if signs == (HelpRequest{}) || !c.isPresentFact(i) {
		return HelpRequest{}
	}
	return signs
}

// isHypothetical reports whether the sentence opens with a condition, as a runbook's do, or
// is labelled as a rule.
func (s sentence) isHypothetical() bool {
	return slices.ContainsFunc(s[:min(len(s), 2)], func(c clause) bool {
		opensWithCondition := c.is(0, "if when whenever unless suppose imagine") ||
			c.is(0, "should") && !c.is(1, "i we") ||
			c.is(0, "in for during next") && c.within(1, 2, "case event future any anything time")
		isLabel := len(c) <= 2 && len(s) > 1
		labelsRule := isLabel && c.is(len(c)-1, "policy rule convention runbook decision decided")
		return !c.polite(0) && (opensWithCondition || labelsRule)
	})
}

// polite reports whether a condition at i is only good manners: "if anyone can help".
func (c clause) polite(i int) bool {
	able := c.is(i+1, anyone+" you") && c.is(i+2, "can could has have knows know")
	return c.is(i, "if") && (able || c.is(i+1, "possible"))
}

// conditional reports whether what is said at i hangs on a condition that follows.
func (c clause) conditional(i int) bool {
	const reach = 8
	for j := i + 1; j <= i+reach; j++ {
		if c.is(j, "if when whenever") && !c.polite(j) && !c.is(j-1, "check see confirm know me us") {
			return true
		}
	}
	return false
}

// classifies reports whether the word at i names a class of things, as in "urgent
// tickets go first", rather than saying how anything is.
func (c clause) classifies(i int) bool {
	if i+1 >= len(c) || c.is(i-1, "is are am im were its still") {
		return false
	}
	next := c[i+1]
	looksPlural := len(next) > 3 && strings.HasSuffix(next, "s") && !strings.HasSuffix(next, "ss")
	return looksPlural && !c.is(i+1, "needs this status")
}

// modifies reports whether the noun at i only says what sort the next one is, as in
// "the outage report".
func (c clause) modifies(i int) bool {
	if i+1 >= len(c) || isFiller(c[i+1]) || strings.HasSuffix(c[i+1], "ing") {
		return false
	}
	return !c.is(i+1, helpNouns+" right since today need needs continues")
}

// isPresentFact reports whether the word at i is said of how things are now.
func (c clause) isPresentFact(i int) bool {
	const (
		reach   = 4
		denying = "no not never nothing none nobody isnt arent dont doesnt wont without longer"
		past    = "was were wasnt werent had used yesterday yesterdays earlier previous last postmortem"
		unreal  = "would might may ever"
	)
	from := i - reach
	for j := max(from, 0); j < i; j++ {
		if c[j] == "and" {
			from = j
		}
	}
	supposed := c.within(i-2*reach, i-1, "if when whenever unless case") && !c.polite(0)
	fixed := func(j int) bool {
		return c.is(j, "fixed resolved cleared finished shipped") && c.is(j+1, "the an a that our")
	}
	if supposed || fixed(i-2) || fixed(i-3) {
		return false
	}
	return !c.within(from, i-1, denying+" "+past+" "+unreal)
}

// saysResolved reports whether the word at i says that the trouble is over.
func (c clause) saysResolved(i int) bool {
	const hoped = "be get gets need needs until unless if once before after when can could want"
	over := false
	switch c[i] {
	case "fixed", "resolved", "solved", "unblocked", "sorted", "mitigated", "recovered", "restored":
		// "I fixed the typo" settles the typo alone.
		over = i == len(c)-1 || c.is(i+1, "now it this that by in at with since")
	case "mind":
		return c.is(i-1, "never")
	case "nevermind", "disregard":
		return true
	case "over", "closed":
		over = i == len(c)-1 && c.is(i-1, "is now") && c.within(0, i, "outage incident emergency p0 p1")
	case "back":
		over = c.is(i-1, "is are its") && c.is(i+1, "up online")
	}
	return over && !c.within(i-5, i-1, hoped) &&
		!c.within(i-3, i-1, "not never isnt hasnt havent nobody nothing thought")
}

// saysCanWait reports whether the word at i says that the matter can wait, or is as intended.
func (c clause) saysCanWait(i int) bool {
	switch c[i] {
	case "rush", "hurry":
		return c.is(i-1, "no")
	case "priority":
		return c.is(i-1, "low") && !c.within(i-3, i-2, "not isnt")
	case "design":
		return c.is(i-1, "by") && i == len(c)-1 && !c.is(i-2, "blocked")
	case "sometime", "low-priority":
		return i == len(c)-1
	}
	return false
}
