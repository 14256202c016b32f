package mask

import (
	"regexp"
	"strings"
	"sync"
)

// A syntax is the way in which a name is given a value.
type syntax int

const (
	shell    syntax = iota // NAME=value
	flag                   // --name value, --name=value
	mapping                // name: value
	code                   // name = value
	adjacent               // name value, "name", "value", and name is value
)

// An assignment is a name that is given a value.
type assignment struct {
	name, separator, value string
	syntax                 syntax
	quoted                 bool
	before, after          string // the text before the name, and after the value
}

// separator matches what may come between a name and its value. The number of the group
// that matched, less one, indexes separatorSyntax.
var separator = sync.OnceValue(func() *regexp.Regexp {
	const closer, blanks = `(?:\\?["'` + "`" + `]\]?|\*\*)?`, `[ \t]*`
	return regexp.MustCompile(`^(?:` + strings.Join([]string{
		closer + `(?::[ \t]*[\w&]+| string)[ \t]+=[ \t]+`, // after a type
		`(?:=|:-)`,
		closer + blanks + `(?::=|\?=|=>|=)` + blanks,
		// Kubernetes has the value on the next line.
		closer + `(?:\r?\n[ \t]*value)?` + blanks + `:(?:\*\*)?` + blanks,
		`>`,
		`(?:["'],[ \t]*|(?: is)?[ \t]+)`,
	}, "()|") + `())`)
})

var separatorSyntax = [...]syntax{code, shell, code, mapping, mapping, adjacent}

// longestJudged bounds how much of a value is read to judge it, which keeps masking linear.
const longestJudged = 256

// trailingPunctuation may follow a value that is not quoted, without being part of it.
const trailingPunctuation = `.,;:)]}\`

// maskAssignments masks the values that text gives to names such as password.
func maskAssignments(text string) string {
	r := redaction{text: text}
	for start := 0; start < len(text); start++ {
		end := skip(text, start, inName)
		if name := text[start:end]; hasStem(name) {
			if from, to := secretValue(text, start, end); to > from {
				r.mask(from, to)
				end = to
			}
		}
		start = end
	}
	return r.result()
}

// secretValue returns the span of the credential that is assigned to the name at
// text[start:end], or an empty span.
func secretValue(text string, start, end int) (from, to int) {
	a := assignment{name: text[start:end], before: text[:start]}
	if strings.HasSuffix(a.before, `\`) && len(a.name) > 1 && a.name[0] == 'n' { // an escaped line break
		a.name = a.name[1:]
		a.before = ""
	}
	level := sensitivityOf(a.name)
	if level == harmless {
		return 0, 0
	}
	from, ok := a.readSeparator(text, end)
	if !ok {
		return 0, 0
	}
	quote := openingQuote(text[from:])
	a.quoted = quote != ""
	from += len(quote)
	to = from + a.valueLength(text[from:min(from+longestJudged, len(text))], quote)
	a.value = text[from:to]
	a.after = text[to:]
	if !a.isSecret(level) {
		return 0, 0
	}
	return from, from + a.valueLength(text[from:], quote)
}

// readSeparator sets the syntax from what follows the name at text[end:], and returns
// where the value starts.
func (a *assignment) readSeparator(text string, end int) (valueAt int, ok bool) {
	at := separator().FindStringSubmatchIndex(text[end:min(end+longestJudged, len(text))])
	if at == nil {
		return 0, false
	}
	for i, s := range separatorSyntax {
		if at[2*(i+1)] >= 0 {
			a.syntax = s
		}
	}
	a.separator = text[end : end+at[1]]
	switch found := a.separator; {
	case found == ">" && !strings.HasSuffix(a.before, "<"): // it is not an XML element
		return 0, false
	case strings.HasPrefix(a.name, "--") && (found == "=" || found == " "):
		a.syntax = flag
	case found == " " && (strings.HasSuffix(a.before, "ENV ") || strings.HasSuffix(a.before, "setenv ")):
		a.syntax = shell
	}
	return end + at[1], true
}

func openingQuote(s string) string {
	for _, quote := range []string{`"`, `'`, "`", `\"`} {
		if strings.HasPrefix(s, quote) {
			return quote
		}
	}
	return ""
}

// valueLength returns the length of the value at the start of s, after its opening quote if any.
func (a *assignment) valueLength(s, quote string) int {
	if quote != "" {
		return quotedLength(s, quote)
	}
	stops := " \t\r\n\"'`"
	switch {
	case strings.HasSuffix(a.before, "?"), strings.HasSuffix(a.before, "&"): // in a URL's query
		stops += "&#"
	case strings.HasSuffix(a.before, ";"): // in a connection string
		stops += ";"
	case strings.HasSuffix(a.before, "<"):
		stops += "<"
	}
	if i := strings.IndexAny(s, stops); i >= 0 {
		s = s[:i]
	}
	s, _, _ = strings.Cut(s, `\n`)
	return len(strings.TrimRight(s, trailingPunctuation))
}

// quotedLength returns the length of s up to its closing quote, or else to the end of its line.
func quotedLength(s, quote string) int {
	for i := 0; i < len(s); i++ {
		switch {
		case s[i] == '\n', s[i] == '\r', strings.HasPrefix(s[i:], quote):
			return i
		case s[i] == '\\':
			i++
		}
	}
	return len(s)
}

func inName(c byte) bool { return isAlnum(c) || c == '_' || c == '-' || c == '.' }
