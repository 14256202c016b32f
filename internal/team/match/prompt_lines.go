package match

import (
	"strings"
	"unicode"

	"huddle/internal/lazy"
)

// A statement is one sentence of a prompt, without its markup.
type statement struct {
	text      string
	section   section // what its label, or else the heading above it, announces
	pasted    bool    // it is an error that a program printed
	paragraph int     // it is the same for the sentences of one
	isTitle   bool    // it is a heading, or the first line and a paragraph of its own
}

// A section is the kind of text that a heading or label announces.
type section int

const (
	unlabelled section = iota
	taskSection
	asideSection // rules, background and the like
)

// sectionOf returns what a few words announce, if they are a heading or label.
func sectionOf(label string) section {
	const longest = 9 // as in "here is a bug report from a user"
	words := plainWords(label)
	last := len(words) - 1
	switch {
	case len(words) > longest:
		return unlabelled
	case len(words) <= 3 && words.within(0, last, asideLabels):
		return asideSection
	case len(words) <= 3 && words.within(0, last, taskLabels) && !words.is(0, workVerbs),
		words.is(0, "here heres this your got we a another the new next") && words.within(1, last, taskLabels):
		return taskSection
	}
	return unlabelled
}

var (
	// lineMarker matches what opens a heading, a quotation or an item of a list.
	lineMarker = lazy.Regexp(`^(?:(?:#+|[-*+•]|\d+[.)]|\[[ x]\])\s+|>\s*)+`)

	// tagLine matches a line that is only an XML tag, which prompts use as a heading.
	tagLine = lazy.Regexp(`^<(/?)([\w-]+)[^<>]*>$`)

	// outputLine matches a line of a log, a stack trace or a shell session.
	outputLine = lazy.Regexp(`^(?:\$ |at \S+ ?\(|File "|Traceback|(?:\w{3} +)?\[?\d[\d/-]*[:T ]\d\d:|\S+:\d+:|` +
		`\[?(?:WARN|INFO|DEBUG))`)

	// errorLine matches a line of a program's output that says what went wrong.
	errorLine = lazy.Regexp(`^(?:\S+ ){0,4}\[?(?:ERROR|FAIL|FATAL|panic:|error[:\[]|[\w.]+(?:Error|Exception):)`)
)

// statements splits a prompt into its sentences. Of code and logs, it keeps only the errors.
func statements(prompt string) []statement {
	var p promptParser
	lines := unwrapped(prompt)
	for i, line := range lines {
		standsAlone := len(p.found) == 0 && i+1 < len(lines) && lines[i+1] == ""
		p.addLine(line, standsAlone)
	}
	return p.found
}

// unwrapped returns a text's lines, with those that were wrapped in mid-sentence joined.
func unwrapped(text string) (lines []string) {
	const narrowest, longest = 60, 400
	for line := range strings.Lines(text) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		if n := len(lines) - 1; n >= 0 && line != "" && unicode.IsLower(rune(line[0])) {
			above := lines[n]
			if len(above) >= narrowest && len(above) < longest && unicode.IsLetter(rune(above[len(above)-1])) {
				lines[n] += " " + line
				continue
			}
		}
		lines = append(lines, line)
	}
	return lines
}

type promptParser struct {
	found     []statement
	section   section // of the last heading, while it lasts
	paragraph int
	fenced    bool // it is in a block of code
	inOutput  bool // the last line was code or a program's output
}

func (p *promptParser) addLine(line string, standsAlone bool) {
	underOutput := p.inOutput && strings.TrimLeft(line, " \t") != line
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "```") {
		p.fenced = !p.fenced
		return
	}
	if line == "" {
		p.paragraph++
		if n := len(p.found); n > 0 && p.found[n-1].section == p.section {
			p.section = unlabelled
		}
		return
	}
	if tag := tagLine().FindStringSubmatch(line); tag != nil {
		p.section = unlabelled
		if tag[1] == "" {
			p.section = sectionOf(strings.ReplaceAll(tag[2], "_", " "))
		}
		return
	}
	isHeading := strings.HasPrefix(line, "#") && strings.Contains(line, "# ")
	line = strings.ReplaceAll(line[len(lineMarker().FindString(line)):], "**", "")
	line = strings.Trim(line, "* ")
	if errorLine().MatchString(line) {
		p.found = append(p.found, statement{text: line, pasted: true})
		p.inOutput = true
		return
	}
	p.inOutput = p.fenced || underOutput || outputLine().MatchString(line)
	if p.inOutput || !isProse(line) {
		return
	}
	if isHeading {
		p.section = unlabelled
		if !strings.Contains(line, ":") && sectionOf(line) != unlabelled {
			line += ":"
		}
	}
	all := splitSentences(line)
	for _, text := range all {
		p.addSentence(text, (isHeading || standsAlone) && len(all) == 1)
	}
}

func (p *promptParser) addSentence(text string, isTitle bool) {
	if label, rest, ok := strings.Cut(text+" ", ": "); ok && sectionOf(label) != unlabelled {
		p.section = sectionOf(label)
		text = strings.TrimSpace(rest)
	}
	if text = strings.Trim(text, `"“”`); text == "" {
		return
	}
	p.found = append(p.found, statement{text: text, section: p.section, paragraph: p.paragraph, isTitle: isTitle})
}

// isProse reports whether a line has enough plain words to have been written by a person.
func isProse(line string) bool {
	var fields, plain int
	for field := range strings.FieldsSeq(line) {
		fields++
		word := strings.TrimFunc(field, unicode.IsPunct)
		isUnspaced := strings.ContainsFunc(word, func(r rune) bool { return classOf(r) == unspaced })
		if isUnspaced || word != "" && !strings.ContainsFunc(word, isNotInWord) {
			plain++
		}
	}
	return plain > 0 && 5*plain >= 2*fields
}

func isNotInWord(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("'’-", r) }

// splitSentences cuts a line after each full stop, question mark and exclamation mark.
func splitSentences(line string) (all []string) {
	start, end := 0, 0
	for field := range strings.SplitAfterSeq(line, " ") {
		end += len(field)
		word := strings.TrimRight(field, `"”) `)
		isAbbreviation := strings.HasSuffix(word, "e.g.") || strings.HasSuffix(word, "i.e.") || word == "vs."
		stops := word != strings.TrimRight(word, ".?!") && !isAbbreviation
		if stops || end == len(line) && start < end {
			all = append(all, strings.TrimSpace(line[start:end]))
			start = end
		}
	}
	return all
}

// plainWords returns a text's words in lower case, without punctuation around them or apostrophes.
func plainWords(text string) (words clause) {
	for field := range strings.FieldsSeq(strings.ToLower(text)) {
		if word := strings.TrimFunc(field, isNotAlphanumeric); word != "" {
			words = append(words, strings.ReplaceAll(strings.ReplaceAll(word, "'", ""), "’", ""))
		}
	}
	return words
}

func isNotAlphanumeric(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
