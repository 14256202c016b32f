package match

import "strings"

// Who is asked, what they are asked to do, and what they are asked for.
const (
	anyone    = "someone somebody anyone anybody"
	helpVerbs = "help look take fix investigate check advise assist unblock approve review restart grant escalate " +
		"respond reply jump step pick handle sign confirm decide send give renew restore roll revert rotate call " +
		"provide share merge reset revoke unlock resolve address own prioritise prioritize intervene contact chase " +
		"explain treat raise disable stop pause halt kill"
	helpNouns = anyone +
		" help hand hands eyes attention assistance support fix fixing fixed hotfix decision approval " +
		"sign-off signoff review access answer input owner engineer engineering eng dev developer human escalation " +
		"escalated action investigation resolved response reply advice guidance permission permissions credentials " +
		"manager"
)

// asks reports whether the word at i asks someone to act.
func (c clause) asks(i int) bool {
	switch c[i] {
	case "can", "could", "will":
		addressed := c.is(i+1, anyone+" you") || c.is(i-1, anyone) && c.within(i+1, i+2, helpVerbs)
		couldUseHelp := c.is(i+1, "use") && c.within(i+2, i+4, "help hand")
		question := i == 0 && (c.within(2, 4, helpVerbs+" please") || c.is(1, "a an") && c.is(2, "person human"))
		return addressed || couldUseHelp || question
	case "please", "pls", "plz", "kindly":
		onlyAdvises := c.is(i+1, "dont do never") || c.is(i+2, "note care")
		return c.within(i+1, i+2, helpVerbs+" "+anyone) && !onlyAdvises || c.is(i-1, "help now "+anyone)
	case "demands", "demanding":
		return c.wants(i) || c.is(i+1, "a an to")
	case "need", "needs", "require", "requires", "requesting", "wants":
		return c.wants(i) || i == 0 && c.is(0, "need requesting") && len(c) > 1 && !c.is(1, "to no not")
	case "asked", "asking", "asks":
		return c.is(i+1, "for") && c.within(i+2, i+4, helpNouns)
	case "must", "should", "has":
		return c.is(i-1, anyone) && c.within(i+1, i+2, helpVerbs)
	case "sos", "mayday":
		return len(c) == 1
	case "help":
		sought := c.is(i-1, "any") || c.is(i-1, "for") && c.is(i-2, "looking")
		return len(c) == 1 || sought || c.is(i+1, "needed wanted required me us")
	case "needed", "required":
		return c.is(i-1, helpNouns) && i <= 2
	case "escalating", "escalate", "paging":
		return i == 0 || c.is(i-1, "im am are")
	}
	return c.asksIndirectly(i)
}

// asksIndirectly reports whether the word at i asks in a roundabout way, as "any ideas?" does.
func (c clause) asksIndirectly(i int) bool {
	switch c[i] {
	case "anyone", "anybody", "someone", "somebody":
		calledOn := len(c) == 1 || i == 0 && c.is(1, helpVerbs)
		question := (i == 0 || c.is(i-1, "does is")) && c.is(i+1, "have know got seen around available free able")
		stuckUntil := c.is(i-1, "until") && c.within(0, i, "i im we cant cannot is")
		waitingFor := c.is(i-1, "for on") && c.is(i-2, "waiting")
		return calledOn || question || stuckUntil || waitingFor
	case "who":
		return i == 0 && c.is(1, "owns has knows can could should do") ||
			c.is(i+1, "can could") && c.within(i+2, i+3, helpVerbs)
	case "ideas", "suggestions", "pointers":
		return i == 1 && c.is(0, "any") || c.is(i+1, "welcome")
	case "escalation": // as a label
		return i == len(c)-1 && i <= 2 && !c.is(0, "the an no")
	}
	return false
}

// wants reports whether what is needed at i is something from someone else.
func (c clause) wants(i int) bool {
	if c.is(i+1, "to") { // "I need to look" is a plan, and "finance needs to look" a request
		passive := c.is(i+2, "be") && c.is(i+3, helpNouns+" looked")
		ofOthers := c.is(i+2, helpVerbs) && i > 0 && !c.within(i-2, i-1, "i we you")
		talkTo := c.is(i+2, "speak talk") && c.within(i+4, i+5, helpNouns)
		return c.is(i-1, anyone) || passive || ofOthers || talkTo
	}
	toAct := func(j int) bool { return c.is(j, "to") && c.is(j+1, helpVerbs) } // "need an admin to renew it"
	return !c.is(i+1, "no") && (c.within(i+1, i+4, helpNouns) || toAct(i+2) || toAct(i+3) || toAct(i+4))
}

// saysUrgent reports whether the word at i says that something cannot wait.
func (c clause) saysUrgent(i int) bool {
	switch c[i] {
	case "urgently", "asap", "time-sensitive", "high-priority", "p0", "p1", "sev1", "sev-1", "sev0":
		return true
	case "sos", "mayday":
		return len(c) == 1
	case "incident":
		return i == 1 && len(c) == 2 && c.is(0, "major security live ongoing")
	case "wait":
		return i == len(c)-1 && c.is(i-1, "cant cannot") && c.is(i-2, "this it")
	case "once":
		return i == len(c)-1 && c.is(i-1, "at") && c.is(0, "please kindly")
	case "immediately", "immediate": // not how something behaves
		const requesting = "need needs needed wants please must require requires requesting "
		return c.within(0, i, requesting+anyone+" "+helpVerbs) || c.is(i+1, helpNouns)
	case "priority":
		return c.is(i-1, "high top highest") && i == len(c)-1
	case "urgent":
		return !c.classifies(i)
	case "emergency", "outage":
		return !c.modifies(i)
	case "critical":
		return !c.is(i+1, "section path css") && !c.classifies(i)
	case "down", "offline", "unreachable":
		return c.is(i-1, "is are been still went its completely prod production") && !c.within(i+2, i+3, "maintenance")
	case "now", "away":
		return c.is(i-1, "right") || c[i] == "now" && i == len(c)-1 && c.within(0, i, "need needs please help")
	case "soon":
		return c.is(i-1, "as") && (c.is(i+2, "possible") || c.is(i+3, "can"))
	case "losing":
		return c.within(i+1, i+2, "money data customers orders revenue sales")
	}
	return false
}

// namesDeadline reports whether the word at i names a deadline that is hours away at most.
func (c clause) namesDeadline(i int) bool {
	const due = "due deadline expires lapses"
	switch c[i] {
	case "today", "tonight", "eod", "midnight", "noon", "afternoon":
		return c.within(0, i, "need needs must demands closes by before "+due)
	case "minutes", "hour", "hours": // "in 20 minutes" may also be how long something takes
		withinTheHour := c.is(i-2, "within") && c.is(i-1, "the")
		dueIn := c.within(i-4, i-2, "in") && c.within(0, i, "need needs starts begins ship "+due)
		return withinTheHour || dueIn
	}
	startsWithDigit := strings.IndexAny(c[i], "0123456789") == 0
	onTheClock := startsWithDigit && (strings.HasSuffix(c[i], "am") || strings.HasSuffix(c[i], "pm"))
	return onTheClock && (c.is(i-1, "by before") || c.within(0, i, due)) && !c.is(i+1, "on next")
}

// saysCustomerAngry reports whether the word at i says that a customer is angry, or about to leave.
func (c clause) saysCustomerAngry(i int) bool {
	const customer = "customer customers client clients partner partners they theyre"
	switch c[i] {
	case "threatening", "threatens", "threaten", "furious", "livid", "irate":
		return true
	case "angry", "upset":
		return !c.classifies(i) && (c.within(0, i+1, customer) || c.is(i-1, "very"))
	case "escalating", "escalated":
		return c.within(i-2, i-1, customer+" theyve")
	case "escalation": // as a label
		return c.is(i-1, "customer client") && len(c) == 2 || i == 0 && c.is(1, "from")
	case "cancel", "churn", "terminate":
		return c.within(i-2, i-1, "about going will or") && c.within(0, i, customer)
	}
	return false
}

// fails reports whether the word at i says that something does not work. That is
// urgent only in a sentence that is [clause.hasWideImpact].
func (c clause) fails(i int) bool {
	const failing = "failing broken crashing dead unavailable rejecting refusing timing bouncing 500s 502s 503s"
	return c.is(i, failing) && c.is(i-1, "is are been still completely keeps keep returning throwing") ||
		c.is(i, "fails crashes") && c.within(i+1, len(c), "for")
}

// hasWideImpact reports whether the clause speaks of production, or of all who use something.
func (c clause) hasWideImpact() bool {
	const people = "users merchants clients tenants"
	for i := range c {
		allUsers := c.is(i, "all") && c.within(i+1, i+3, people+" requests")
		if allUsers || c.is(i, "prod production deploys customers everyone") {
			return true
		}
	}
	return false
}

// blocks reports whether the word at i says that work is held up.
func (c clause) blocks(i int) bool {
	const advance = "proceed continue progress finish ship release deploy merge go work"
	switch c[i] {
	case "blocked", "stuck", "blocker", "showstopper":
		return !c.classifies(i)
	case "halted", "stalled", "stopped":
		return c.is(i-1, "im am") || c.is(i-1, "is has") && c.within(0, i, "work whole everything")
	case "locked":
		return c.is(i+1, "out") && c.is(i-1, "im am been")
	case "before":
		return c.is(i+1, "i we") && c.is(i+2, "can") && c.is(i+3, "proceed continue go")
	case "blocking", "blocks":
		return c.is(i+1, "me us my our their the all every everyone everything release launch") ||
			c[i] == "blocking" && i == len(c)-1
	case "holding", "holds":
		return c.is(i+1, "up") || c.is(i+1, "me us everyone everything") && c.is(i+2, "up")
	case "unblock":
		return c.is(i+1, "me us")
	case "nobody", "no":
		if c.is(i+1, "one") {
			i++
		}
		return c.is(i+1, "can") && c.is(i+2, advance+" log")
	case "cannot", "cant", "unable":
		cannotAdvance := c.within(i+1, i+2, advance) || c.within(i+2, i+3, "further forward anything")
		lockedOut := c.within(i-2, i-1, "customers users") || c.is(i+1, "log login")
		cannotWork := c.is(i-1, "i we") && c.is(i+1, "run build test push connect access")
		return cannotAdvance || lockedOut || cannotWork
	}
	return false
}
