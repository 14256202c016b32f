package match

import (
	"slices"
	"strings"
	"unicode"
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

// ReadPlea reads English text for a call for help.
func ReadPlea(text string) Plea {
	var p Plea
	for _, sentence := range sentences(text) {
		if sentence.supposes() {
			continue
		}
		for _, c := range sentence {
			for i := range c {
				switch {
				case c.settles(i):
					p = Plea{}
				case c.asks(i) && c.affirms(i):
					p.Asks = true
				}
				p.Urgent = p.Urgent || c.presses(i) && c.affirms(i)
				p.Blocks = p.Blocks || c.blocks(i) && c.affirms(i)
			}
		}
	}
	return p
}

// A clause is words in lower case, without apostrophes.
type clause []string

type sentence []clause

// sentences splits text, leaving out what is between quotation marks or backticks.
func sentences(text string) []sentence {
	var (
		all     []sentence
		current sentence
		words   clause
	)
	endClause := func() {
		if len(words) > 0 {
			current, words = append(current, words), nil
		}
	}
	for line := range strings.Lines(unquoted(strings.ToLower(text))) {
		for field := range strings.FieldsSeq(line + " .") {
			word := strings.TrimFunc(field, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
			if word == "" || word == "but" || word == "so" {
				endClause()
			} else {
				words = append(words, strings.ReplaceAll(strings.ReplaceAll(word, "'", ""), "’", ""))
			}
			tail := field[strings.Index(field, word)+len(word):]
			if strings.ContainsAny(tail, ",:;.!?)") {
				endClause()
			}
			if strings.ContainsAny(tail, ";.!?") && len(current) > 0 {
				all, current = append(all, current), nil
			}
		}
	}
	return all
}

// unquoted drops what is quoted. A mark that nothing closes quotes nothing.
func unquoted(text string) string {
	text = strings.NewReplacer("```", "`", "“", `"`, "”", `"`, "—", " - ").Replace(text)
	var b strings.Builder
	for {
		i := strings.IndexAny(text, "\"`")
		if i < 0 {
			return b.String() + text
		}
		b.WriteString(text[:i] + " ")
		_, rest, closed := strings.Cut(text[i+1:], text[i:i+1])
		if !closed {
			rest = text[i+1:]
		}
		text = rest
	}
}

// is reports whether there is a word at i, and it is in a list separated by spaces.
func (c clause) is(i int, list string) bool {
	if i < 0 || i >= len(c) {
		return false
	}
	for word := range strings.SplitSeq(list, " ") {
		if word == c[i] {
			return true
		}
	}
	return false
}

// within is [clause.is] for any word from one place to another, both included.
func (c clause) within(from, to int, list string) bool {
	for i := max(from, 0); i <= min(to, len(c)-1); i++ {
		if c.is(i, list) {
			return true
		}
	}
	return false
}

// supposes reports whether the sentence opens with a condition, as a runbook's
// do. "If anyone can help" is only good manners.
func (s sentence) supposes() bool {
	return slices.ContainsFunc(s[:min(len(s), 2)], func(c clause) bool {
		polite := c.is(1, "anyone anybody someone somebody you") && c.is(2, "can could has have knows know")
		return !polite && (c.is(0, "if when whenever unless suppose imagine") ||
			c.is(0, "should") && !c.is(1, "i we") ||
			c.is(0, "in for during next") && c.within(1, 2, "case event future any anything time"))
	})
}

// affirms reports whether the word at i is said of how things are now.
func (c clause) affirms(i int) bool {
	const (
		reach   = 4
		denying = "no not never nothing none nobody isnt arent dont doesnt wont without longer"
		past    = "was were wasnt werent had got used yesterday yesterdays earlier previous last postmortem"
		unreal  = "would might may ever"
	)
	from := i - reach
	for j := max(from, 0); j < i; j++ {
		if c[j] == "and" {
			from = j
		}
	}
	supposed := c.within(i-2*reach, i-1, "if when whenever unless case") && !c.is(i, "help")
	return !supposed && !c.within(from, i-1, denying) && !c.within(from, i-1, past) && !c.within(from, i-1, unreal)
}

// asks reports whether the word at i asks someone to act.
func (c clause) asks(i int) bool {
	const (
		anyone = "someone somebody anyone anybody"
		aid    = "help look take fix investigate check advise assist unblock approve review restart grant escalate respond " +
			"reply jump step pick handle sign confirm decide send give renew restore roll revert rotate call"
		wanted = anyone + " help hand hands eyes attention assistance support fix fixing fixed hotfix decision approval sign-off " +
			"signoff review access answer input owner engineer engineering eng dev developer human escalation action investigation"
	)
	switch c[i] {
	case "can", "could", "will":
		return c.is(i+1, anyone+" you") || c.is(i-1, "who "+anyone) && c.within(i+1, i+2, aid) ||
			i == 0 && c.within(2, 4, aid+" please")
	case "please", "pls", "plz":
		return c.within(i+1, i+2, aid+" "+anyone) && !c.is(i+1, "dont do never") || c.is(i-1, "help")
	case "need", "needs", "require", "requires", "requesting":
		return c.within(i+1, i+4, wanted) && !c.is(i+1, "no") && (!c.is(i+1, "to") || c.is(i+2, "be")) ||
			c.is(i-1, anyone) || c.is(i+1, "to") && c.is(i+2, aid) && i > 0 && !c.within(i-2, i-1, "i you")
	case "must", "should", "has":
		return c.is(i-1, anyone) && c.within(i+1, i+2, aid)
	case "help":
		return len(c) == 1 || c.is(i+1, "needed wanted required me us") || c.is(i-1, "any") || c.is(i-1, "for") && c.is(i-2, "asking looking")
	case "needed", "required":
		return c.is(i-1, wanted) && i <= 2
	case "escalating", "escalate":
		return i == 0 || c.is(i-1, "im am are")
	}
	return false
}

// presses reports whether the word at i says that something cannot wait.
func (c clause) presses(i int) bool {
	switch c[i] {
	case "urgent", "urgently", "asap", "emergency", "immediately", "immediate", "p0", "sev1", "sev-1", "sev0", "outage":
		return true
	case "critical":
		return !c.is(i+1, "section sections path css")
	case "down":
		return c.is(i-1, "is are been still went its completely prod production")
	case "now", "away":
		return c.is(i-1, "right") || c[i] == "now" && i == len(c)-1 && c.within(0, i, "need needs please help")
	case "soon":
		return c.is(i-1, "as") && c.is(i+2, "possible")
	case "today", "tonight", "eod":
		return c.within(0, i, "need needs must due deadline expires by")
	case "threatening", "threatens", "threaten", "churn", "furious":
		return true
	case "losing":
		return c.within(i+1, i+2, "money data customers orders revenue sales")
	}
	return false
}

// blocks reports whether the word at i says that work is held up.
func (c clause) blocks(i int) bool {
	switch c[i] {
	case "blocked", "stuck", "blocker", "showstopper":
		return true
	case "blocking", "blocks":
		return c.is(i+1, "me us my our the all every everyone everything release launch") || c[i] == "blocking" && i == len(c)-1
	case "cannot", "cant", "unable":
		return c.within(i+1, i+2, "proceed continue progress finish ship release deploy merge go") || c.within(i-2, i-1, "customers users")
	}
	return false
}

// settles reports whether the word at i says that the trouble is over.
func (c clause) settles(i int) bool {
	const hoped = "be get gets need needs until once before after when can could want"
	over := false
	switch c[i] {
	case "fixed", "resolved", "solved", "unblocked", "sorted", "mitigated", "recovered", "restored":
		// "I fixed the typo" settles the typo alone.
		over = i == len(c)-1 || c.is(i+1, "now it this that by in at with since")
	case "mind":
		return c.is(i-1, "never")
	case "nevermind", "disregard":
		return true
	case "back":
		over = c.is(i-1, "is are its") && c.is(i+1, "up online")
	}
	return over && !c.within(i-5, i-1, hoped) && !c.within(i-3, i-1, "not never isnt hasnt havent nobody nothing thought")
}
