package sandbox

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"huddle/internal/cli/demo/stage"
	"huddle/internal/team/match"
)

// rules is the mind of an agent with no model: each line is one tool call.
type rules struct{ agent *stage.Agent }

func (r rules) respond(ctx context.Context, typed string, show func(Entry)) error {
	_, err := call(ctx, r.agent, interpret(typed), show)
	return err
}

// A Phrase is an example of what to type, and the tool that it calls.
type Phrase struct {
	Text string `json:"text"`
	Tool string `json:"tool"`
}

func phrasebook() []Phrase {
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

// interpret returns the call that a line stands for.
func interpret(line string) stage.Call {
	first, rest := firstWord(line)
	second, more := firstWord(rest)
	verb := strings.ToLower(first)
	is := func(words string) bool { return slices.Contains(strings.Fields(words), verb) }
	switch {
	case rest == "" && is("done finished"):
		return intend("")
	case rest == "" && is("tickets"):
		return stage.Use("ticket", stage.Arguments{Action: "list"})
	case is("take close") && regexp.MustCompile(`^[tT]\d+$`).MatchString(second):
		return stage.Use("ticket", stage.Arguments{Action: verb, ID: strings.ToLower(second), Text: more})
	case rest != "" && is("ticket escalate"):
		return stage.Use("ticket", stage.Arguments{Action: "open", Text: rest})
	case rest != "" && is("note remember decision fyi"):
		return stage.Use("share_context", stage.Arguments{Content: rest})
	case more != "" && is("tell message") && !strings.EqualFold(second, "me"):
		return stage.Use("send_message", stage.Arguments{To: second, Text: more})
	case rest != "" && len(first) > 1 && first[0] == '@':
		return stage.Use("send_message", stage.Arguments{To: first[1:], Text: rest})
	case is("edit editing change write read reading delete") && (len(paths(second)) > 0 || second != "" && more == ""):
		return stage.Use("report_activity", stage.Arguments{Action: strings.Replace(verb, "ing", "", 1), Target: second})
	case match.ReadHelpRequest(line).Complete(): // though it may well end in a question mark
		return stage.Use("share_context", stage.Arguments{Content: line})
	case strings.HasSuffix(line, "?") || is("who who's what what's where which status"):
		return stage.Use("query", stage.Arguments{Question: line})
	}
	return intend(line)
}

func intend(text string) stage.Call {
	return stage.Use("update_intent", stage.Arguments{Intent: &text, Domain: paths(text)})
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
	return regexp.MustCompile(`[\w*/-]{2,}\.[a-z]{2,4}\b|\bsrc/[\w*/-]*`).FindAllString(text, -1)
}
