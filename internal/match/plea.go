package match

import (
	"slices"
	"strings"
)

// A Plea is what a text has of a call for help. Only what is said of the
// present counts: not what is denied, supposed, quoted or over.
type Plea struct {
	Asks   bool // someone is asked to act
	Urgent bool // it cannot wait
	Blocks bool // work is held up
}

// Plain reports whether the text asks for help with something urgent or blocking.
func (p Plea) Plain() bool { return p.Asks && (p.Urgent || p.Blocks) }

// Near reports whether the text has only half of what [Plea.Plain] needs.
func (p Plea) Near() bool { return p != Plea{} && !p.Plain() }

// ReadPlea reads English text for a call for help. Its two halves must be close
// together: a long report has each of them somewhere.
func ReadPlea(text string) Plea {
	const reach = 4 // sentences
	var (
		p    Plea
		last int // the sentence that last gave to p
	)
	for n, s := range sentences(text) {
		switch next, settled := s.plea(); {
		case next == Plea{} && !settled:
		case settled, n-last > reach && !p.Plain():
			p, last = next, n
		default:
			p, last = Plea{p.Asks || next.Asks, p.Urgent || next.Urgent, p.Blocks || next.Blocks}, n
		}
	}
	return p
}

// plea also reports whether the sentence settles what came before.
func (s sentence) plea() (p Plea, settled bool) {
	if s.supposes() {
		return Plea{}, false
	}
	for _, c := range s {
		for i := range c {
			if c.settles(i) || c.relaxes(i) {
				p, settled = Plea{}, true
			}
			p.Asks = p.Asks || c.asks(i) && c.affirms(i) && !c.conditional(i)
			p.Urgent = p.Urgent || c.presses(i) && c.affirms(i)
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

// Who is asked, what they are asked to do, and what they are asked for.
const (
	anyone = "someone somebody anyone anybody"
	aid    = "help look take fix investigate check advise assist unblock approve review restart grant escalate respond " +
		"reply jump step pick handle sign confirm decide send give renew restore roll revert rotate call " +
		"provide share merge reset revoke unlock resolve address own prioritise prioritize intervene contact chase explain treat"
	wanted = anyone + " help hand hands eyes attention assistance support fix fixing fixed hotfix decision approval sign-off " +
		"signoff review access answer input owner engineer engineering eng dev developer human escalation escalated action investigation " +
		"resolved response reply advice guidance permission permissions credentials"
)

// asks reports whether the word at i asks someone to act.
func (c clause) asks(i int) bool {
	switch c[i] {
	case "can", "could", "will":
		return c.is(i+1, anyone+" you") || c.is(i+1, "use") && c.within(i+2, i+4, "help hand") || c.is(i-1, "who "+anyone) && c.within(i+1, i+2, aid) ||
			i == 0 && c.within(2, 4, aid+" please")
	case "please", "pls", "plz":
		return c.within(i+1, i+2, aid+" "+anyone) && !c.is(i+1, "dont do never") && !c.is(i+2, "note care") || c.is(i-1, "help "+anyone)
	case "need", "needs", "require", "requires", "requesting", "wants", "demands", "demanding":
		return c.wants(i) || i == 0 && c.is(0, "need requesting") && len(c) > 1 && !c.is(1, "to no not")
	case "asked", "asking", "asks":
		return c.is(i+1, "for") && c.within(i+2, i+4, wanted)
	case "must", "should", "has":
		return c.is(i-1, anyone) && c.within(i+1, i+2, aid)
	case "help":
		return len(c) == 1 || c.is(i+1, "needed wanted required me us") || c.is(i-1, "any") || c.is(i-1, "for") && c.is(i-2, "looking")
	case "needed", "required":
		return c.is(i-1, wanted) && i <= 2
	case "escalating", "escalate":
		return i == 0 || c.is(i-1, "im am are")
	}
	return c.hints(i)
}

// hints reports whether the word at i asks in a roundabout way, as "any ideas?" does.
func (c clause) hints(i int) bool {
	switch c[i] {
	case "anyone", "anybody", "someone", "somebody":
		return (i == 0 || c.is(i-1, "does is")) && c.is(i+1, "have know got seen around available free able") ||
			c.is(i-1, "until") && c.within(0, i, "i im we cant cannot") || c.is(i-1, "for on") && c.is(i-2, "waiting")
	case "who":
		return i == 0 && c.is(1, "owns has knows")
	case "ideas", "suggestions", "pointers":
		return i == 1 && c.is(0, "any")
	case "escalation": // as a label
		return i == len(c)-1 && i <= 2 && !c.is(0, "the an no")
	}
	return false
}

// wants reports whether what is needed at i is something from someone else.
func (c clause) wants(i int) bool {
	if c.is(i+1, "to") { // "I need to look" is a plan, and "finance needs to look" a request
		return c.is(i-1, anyone) || c.is(i+2, "be") && c.is(i+3, wanted) || c.is(i+2, aid) && i > 0 && !c.within(i-2, i-1, "i we you")
	}
	toAct := func(j int) bool { return c.is(j, "to") && c.is(j+1, aid) } // "need an admin to renew it"
	return !c.is(i+1, "no") && (c.within(i+1, i+4, wanted) || toAct(i+2) || toAct(i+3) || toAct(i+4))
}

// presses reports whether the word at i says that something cannot wait.
func (c clause) presses(i int) bool {
	switch c[i] {
	case "urgently", "asap", "time-sensitive", "high-priority", "p0", "p1", "sev1", "sev-1", "sev0":
		return true
	case "immediately", "immediate": // not how something behaves
		return c.within(0, i, "need needs needed please must require requires requesting "+anyone+" "+aid) || c.is(i+1, wanted)
	case "priority":
		return c.is(i-1, "high top highest") && i == len(c)-1
	case "urgent":
		return !c.classifies(i)
	case "emergency", "outage":
		return !c.modifies(i)
	case "failing", "broken", "crashing", "500s":
		return c.within(0, len(c), "prod production deploys customers everyone") && c.is(i-1, "is are been still completely keeps keep returning")
	case "critical":
		return !c.is(i+1, "section path css") && !c.classifies(i)
	case "down", "offline", "unreachable":
		return c.is(i-1, "is are been still went its completely prod production") && !c.within(i+2, i+3, "maintenance")
	case "now", "away":
		return c.is(i-1, "right") || c[i] == "now" && i == len(c)-1 && c.within(0, i, "need needs please help")
	case "soon":
		return c.is(i-1, "as") && (c.is(i+2, "possible") || c.is(i+3, "can"))
	case "today", "tonight", "eod":
		return c.within(0, i, "need needs must due deadline expires by")
	case "threatening", "threatens", "threaten", "furious":
		return true
	case "cancel", "churn":
		return c.is(i-2, "about going") && c.within(0, i, "customer customers client they theyre")
	case "losing":
		return c.within(i+1, i+2, "money data customers orders revenue sales")
	}
	return false
}

// blocks reports whether the word at i says that work is held up.
func (c clause) blocks(i int) bool {
	const advance = "proceed continue progress finish ship release deploy merge go work"
	switch c[i] {
	case "blocked", "stuck", "blocker", "showstopper":
		return !c.classifies(i)
	case "blocking", "blocks":
		return c.is(i+1, "me us my our their the all every everyone everything release launch") || c[i] == "blocking" && i == len(c)-1
	case "holding", "holds":
		return c.is(i+1, "up") || c.is(i+1, "me us everyone everything") && c.is(i+2, "up")
	case "unblock":
		return c.is(i+1, "me us")
	case "nobody":
		return c.is(i+1, "can") && c.is(i+2, advance)
	case "cannot", "cant", "unable":
		return c.within(i+1, i+2, advance) || c.within(i+2, i+3, "further forward anything") || c.within(i-2, i-1, "customers users") ||
			c.is(i+1, "log login") || c.is(i-1, "i we") && c.is(i+1, "run build test push connect access")
	}
	return false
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
