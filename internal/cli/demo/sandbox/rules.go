package sandbox

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"huddle/internal/cli/demo/env"
	"huddle/internal/team/match"
)

// A ruleResponder answers without a model: fixed rules turn each line into tool calls.
type ruleResponder struct{ agent *env.Agent }

func (r ruleResponder) respond(ctx context.Context, typed string, show func(Entry)) error {
	for _, c := range interpret(typed) {
		if _, err := call(ctx, r.agent, c, show); err != nil {
			return err
		}
	}
	return nil
}

// A Phrase is an example of what to type, and the tool that it calls.
type Phrase struct {
	Text string `json:"text"`
	Tool string `json:"tool"`
}

func examplePhrases() []Phrase {
	return []Phrase{
		{"edit src/cart.py", "report_activity"},
		{"note: prices include tax", "share_context"},
		{"Who is on src/cart.py?", "query"},
		{"tell finn You go first", "send_message"},
		{"ticket: the build is broken", "ticket"},
		{"take t3", "ticket"},
		{"close t3 Fixed", "ticket"},
		{"Any other task", "update_intent"},
		{"done", "update_intent"},
	}
}

// interpret returns the calls that a line stands for: one for each file that it acts on, or else just one.
func interpret(line string) (calls []env.Call) {
	first, rest := firstWord(line)
	verb := strings.ToLower(first)
	if slices.Contains([]string{"edit", "editing", "change", "write", "read", "reading", "delete"}, verb) {
		action := strings.TrimSuffix(verb, "ing")
		for _, target := range leadingTargets(rest) {
			calls = append(calls, env.NewCall("report_activity", env.Arguments{Action: action, Target: target}))
		}
	}
	if len(calls) == 0 {
		return []env.Call{singleCall(line)}
	}
	return calls
}

// leadingTargets returns the list of paths with which a text starts, as in "a.py, b.py and c.py". A text
// of one word is a target, whatever it looks like.
func leadingTargets(text string) (targets []string) {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == ',' })
	for _, word := range words {
		word, _ = firstWord(word)
		switch {
		case len(paths(word)) > 0, len(words) == 1 && word != "":
			targets = append(targets, word)
		case len(targets) == 0 || !strings.EqualFold(word, "and") && word != "&":
			return targets
		}
	}
	return targets
}

// singleCall returns the call for a line that acts on no file.
func singleCall(line string) env.Call {
	first, rest := firstWord(line)
	second, more := firstWord(rest)
	verb := strings.ToLower(first)
	is := func(verbs ...string) bool { return slices.Contains(verbs, verb) }
	switch {
	case rest == "" && is("done", "finished"):
		return updateIntent("")
	case rest == "" && is("tickets"):
		return env.NewCall("ticket", env.Arguments{Action: "list"})
	case is("take", "close") && regexp.MustCompile(`^[tT]\d+$`).MatchString(second):
		return env.NewCall("ticket", env.Arguments{Action: verb, ID: strings.ToLower(second), Text: more})
	case rest != "" && is("ticket", "escalate"):
		return env.NewCall("ticket", env.Arguments{Action: "open", Text: rest})
	case rest != "" && is("note", "remember", "decision", "fyi"):
		return env.NewCall("share_context", env.Arguments{Content: rest})
	case more != "" && is("tell", "message") && !strings.EqualFold(second, "me"):
		return env.NewCall("send_message", env.Arguments{To: second, Text: more})
	case rest != "" && len(first) > 1 && first[0] == '@':
		return env.NewCall("send_message", env.Arguments{To: first[1:], Text: rest})
	case match.ReadHelpRequest(line).Complete(): // though it may well end in a question mark
		return env.NewCall("share_context", env.Arguments{Content: line})
	case strings.HasSuffix(line, "?") || is("who", "who's", "what", "what's", "where", "which", "status"):
		return env.NewCall("query", env.Arguments{Question: line})
	}
	return updateIntent(line)
}

func updateIntent(text string) env.Call {
	return env.NewCall("update_intent", env.Arguments{Intent: &text, Domain: paths(text)})
}

// firstWord splits a text after its first word, which loses its punctuation.
func firstWord(text string) (word, rest string) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		text, rest = text[:i], strings.TrimSpace(text[i:])
	}
	return strings.TrimRight(text, ":,.!"), rest
}

// paths returns the words of a text that name a file, by its extension, or a folder of the shop.
func paths(text string) []string {
	return regexp.MustCompile(`[\w*/-]+\.[a-z]{2,4}\b|\bsrc/[\w*/-]*`).FindAllString(text, -1)
}
