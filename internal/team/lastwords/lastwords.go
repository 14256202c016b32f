// Package lastwords reads the message with which an agent ends its turn. It tells a question that waits for
// an answer from a sign-off, from a rhetorical question and from one that is only quoted.
//
// Its phrases are English. In other languages it goes by the question mark alone.
package lastwords

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "…"

// Tail returns at most the last limit bytes of a text, after an ellipsis if that is not all of it. Cutting
// the result again changes nothing.
func Tail(text string, limit int) string {
	if len(strings.TrimPrefix(text, ellipsis)) <= limit {
		return text
	}
	start := len(text) - limit
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return ellipsis + text[start:]
}

// Question returns what a message ends by asking of its reader, or "" if it asks nothing.
func Question(message string) string {
	const (
		maxRead       = 16 << 10 // bytes
		maxStatements = 3        // that may follow a question, apart from the items of a list
	)
	var asked []string
	statements := 0
	for _, s := range slices.Backward(sentences(Tail(message, maxRead))) {
		switch {
		case s.isSignOff():
		case s.isRequest(), s.isQuestion() && (statements == 0 || s.addressesReader()):
			asked = append(asked, s.text)
		case s.listed && len(asked) == 0: // an option, which comes after its question
		default:
			statements++
		}
		if statements > maxStatements {
			break
		}
	}
	slices.Reverse(asked)
	return strings.Join(asked, " ")
}

// A sentence is one sentence of a message's prose.
type sentence struct {
	text   string
	words  string // those outside quotations and code, in lower case, each between spaces
	listed bool   // it is in an item of a list
}

func (s sentence) isQuestion() bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(s.text, closers+"!"))
	return strings.ContainsRune(questionMarks, last)
}

// hasAny reports whether the sentence has one of some phrases, which are separated by commas. A phrase that
// starts with "^" must start the sentence.
func (s sentence) hasAny(phrases string) bool {
	for phrase := range strings.SplitSeq(phrases, ", ") {
		start, anchored := strings.CutPrefix(phrase, "^")
		if anchored && strings.HasPrefix(s.words, " "+start+" ") || strings.Contains(s.words, " "+phrase+" ") {
			return true
		}
	}
	return false
}

// isSignOff reports whether the sentence only offers more help in general. Nothing waits for its answer.
func (s sentence) isSignOff() bool {
	const (
		general = "anything else, anything more, anything further, any questions, any other questions, " +
			"any more questions, any further questions, ^what else, ^let me know if, ^just let me know if, " +
			"^please let me know if, ^feel free, ^hope this helps, ^happy to help, ^thanks, ^thank you, " +
			"does that help, does this help, ^does that make sense, ^does this make sense, ^make sense, " +
			"how can i help, how else can i, what can i help, what can i do for you, ^what's next, ^what next, " +
			"like to work on, like me to work on, like to do next, like me to do next, ^need anything"
		decision = "should i, shall i, before i, which, go ahead"
	)
	return s.hasAny(general) && !s.hasAny(decision)
}

// isRequest reports whether the sentence asks for an answer without a question mark.
func (s sentence) isRequest() bool {
	const (
		requests = "please confirm, please choose, please pick, please clarify, please specify, please provide, " +
			"please advise, please approve, please tell me, let me know which, let me know whether, " +
			"let me know how you, let me know if i should, tell me which, tell me whether, i need you to, " +
			"i need to know, i need your, waiting for your, awaiting your, wait for your"
		conditions = "^if, ^otherwise"
	)
	return s.hasAny(requests) && !s.hasAny(conditions)
}

// addressesReader reports whether a question is for the reader, and so is not answered by what follows it.
func (s sentence) addressesReader() bool {
	const cues = "you, your, should i, shall i, can i, may i, do i, should we, shall we, want me, ^which, " +
		"^should, ^ok to, ^okay to, ^proceed"
	return s.hasAny(cues) && !s.hasAny("^why")
}

// wordsOf returns [sentence.words].
func wordsOf(prose string) string {
	prose = strings.ToLower(strings.ReplaceAll(prose, "’", "'"))
	words := strings.FieldsFunc(prose, func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' })
	return " " + strings.Join(words, " ") + " "
}
