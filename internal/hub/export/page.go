package export

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"huddle/internal/team"
	"huddle/internal/team/target"
)

// A page builds one markdown file, and escapes what agents and people wrote.
type page struct{ strings.Builder }

func newPage(title string) *page {
	p := new(page)
	p.WriteString("# " + inline(title) + "\n\n")
	return p
}

// field adds a line to the list at the top, unless its markdown is empty.
func (p *page) field(name, markdown string) {
	if markdown != "" {
		p.WriteString("- " + name + ": " + markdown + "\n")
	}
}

// text adds someone's words as they wrote them, in a fence that they cannot close.
func (p *page) text(s string) {
	longest := 2
	for _, run := range strings.FieldsFunc(s, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	p.WriteString("\n" + fence + "text\n" + visible(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t") + "\n" + fence + "\n")
}

// section adds words under a heading, if there are any.
func (p *page) section(title, s string) {
	if s != "" {
		p.WriteString("\n## " + title + "\n")
		p.text(s)
	}
}

// visible spells out the control characters that a terminal or a diff would obey.
func visible(s, allowed string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) && !strings.ContainsRune(allowed, r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// inline escapes what would be markup within a line, and no more, so that the
// files can still be read and searched as they are.
func inline[S ~string](s S) string {
	var b strings.Builder
	runes := []rune(" " + visible(string(s), "") + " ")
	inWord := func(i int) bool { return unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]) }
	for i := 1; i < len(runes)-1; i++ {
		r := runes[i]
		emphasis := r == '_' && (!inWord(i-1) || !inWord(i+1))
		linkTarget := r == '(' && runes[i-1] == ']'
		if emphasis || linkTarget || strings.ContainsRune("\\`*<&~$", r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// link refers from one file of the export to another.
func link(text, file string) string { return "[" + inline(text) + "](../" + file + ")" }

func targets(all []target.Target) string {
	shown := make([]string, len(all))
	for i, t := range all {
		shown[i] = inline(team.Show(t))
	}
	return strings.Join(shown, ", ")
}

func when(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }
