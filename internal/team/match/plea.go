package match

import (
	"slices"
	"strings"
)

// A HelpRequest is what a text has of a call for help. Only what is said of the
// present counts: not what is denied, supposed, quoted or over.
type HelpRequest struct {
	Asks   bool // someone is asked to act
	Urgent bool // it cannot wait
	Blocks bool // work is held up
}

// Complete reports whether the text asks for help with something urgent or blocking.
func (p HelpRequest) Complete() bool { return p.Asks && (p.Urgent || p.Blocks) }

// Partial reports whether the text has only half of what [HelpRequest.Complete] needs.
func (p HelpRequest) Partial() bool { return p != HelpRequest{} && !p.Complete() }

// ReadHelpRequest reads English text for a call for help. Its two halves must be close
// together: a long report has each of them somewhere.
func ReadHelpRequest(text string) HelpRequest {
	const reach = 4 // sentences
	var (
		p    HelpRequest
		last int // the sentence that last gave to p
	)
	for n, s := range sentences(text) {
		switch next, settled := s.plea(); {
		case next == HelpRequest{} && !settled:
		case settled, n-last > reach && !p.Complete():
			p, last = next, n
		default:
			p, last = HelpRequest{p.Asks || next.Asks, p.Urgent || next.Urgent, p.Blocks || next.Blocks}, n
		}
	}
	return p
}

// plea also reports whether the sentence settles what came before.
func (s sentence) plea() (p HelpRequest, settled bool) {
	if s.supposes() {
		return HelpRequest{}, false
	}
	broad := slices.ContainsFunc(s, clause.broad)
	for _, c := range s {
		for i := range c {
			if c.settles(i) || c.relaxes(i) {
				p, settled = HelpRequest{}, true
			}
			p.Asks = p.Asks || c.asks(i) && c.affirms(i) && !c.conditional(i)
			p.Urgent = p.Urgent || (c.presses(i) || c.looms(i) || c.rages(i) || broad && c.fails(i)) && c.affirms(i)
			p.Blocks = p.Blocks || c.blocks(i) && c.affirms(i)
		}
	}
	return p, settled
}

// supposes reports whether the sentence opens with a condition, as a runbook's do, or
// is labelled as a rule.
func (s sentence) supposes() bool {
	return slices.ContainsFunc(s[:min(len(s), 2)], func(c clause) bool {
		return !c.polite(0) && (c.is(0, "if when whenever unless suppose imagine") ||
			len(c) <= 2 && len(s) > 1 && c.is(len(c)-1, "policy rule convention runbook decision decided") ||
			c.is(0, "should") && !c.is(1, "i we") ||
			c.is(0, "in for during next") && c.within(1, 2, "case event future any anything time"))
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
	return i+1 < len(c) && !c.is(i-1, "is are am im were its still") && len(c[i+1]) > 3 && strings.HasSuffix(c[i+1], "s") &&
		!strings.HasSuffix(c[i+1], "ss") && !c.is(i+1, "needs this status")
}

// modifies reports whether the noun at i only says what sort the next one is, as in
// "the outage report".
func (c clause) modifies(i int) bool {
	return i+1 < len(c) && !isFiller(c[i+1]) && !strings.HasSuffix(c[i+1], "ing") && !c.is(i+1, wanted+" right since today need needs continues")
}

// affirms reports whether the word at i is said of how things are now.
func (c clause) affirms(i int) bool {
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
	mended := func(j int) bool {
		return c.is(j, "fixed resolved cleared finished shipped") && c.is(j+1, "the an a that our")
	}
	return !supposed && !mended(i-2) && !mended(i-3) && !c.within(from, i-1, denying) && !c.within(from, i-1, past) && !c.within(from, i-1, unreal)
}

// settles reports whether the word at i says that the trouble is over.
func (c clause) settles(i int) bool {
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
	return over && !c.within(i-5, i-1, hoped) && !c.within(i-3, i-1, "not never isnt hasnt havent nobody nothing thought")
}

// relaxes reports whether the word at i says that the matter can wait, or is as intended.
func (c clause) relaxes(i int) bool {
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
