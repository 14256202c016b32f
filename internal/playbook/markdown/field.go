package markdown

import "strings"

// A Field is a line of the form "key: value". The key may be bulleted, bold or a
// heading, and the value may be quoted and have a comment after it.
type Field struct {
	Line    int
	Key     string // as [Key] gives it
	Value   string
	Heading int  // the level of the heading that the line is, or 0
	YAML    bool // it stands in a YAML fence

	keyStart, start, end int // offsets in the line of the key and of the value
}

// maxKeyBytes is the longest text before a colon that is still read as a key.
const maxKeyBytes = 48

// readField parses a line as a field, and reports whether it is one.
func readField(l line, number int) (Field, bool) {
	text := strings.TrimLeft(l.text, " \t")
	f := Field{Line: number, YAML: l.yaml, Heading: headingLevel(text)}
	if l.yaml && strings.HasPrefix(text, "#") {
		return f, false
	}
	text = Unbullet(text[f.Heading:])
	key, rest, ok := strings.Cut(text, ":")
	if !ok || len(key) > maxKeyBytes || strings.ContainsAny(key, "|>#~") {
		return f, false
	}
	f.Key = Key(key)
	f.keyStart = len(l.text) - len(text)
	closer := "" // the mark that ends emphasis which opens before the key and is still open at the colon
	for _, mark := range []string{"**", "__", "*", "`"} {
		if strings.HasPrefix(key, mark) {
			if !strings.HasSuffix(strings.TrimSpace(key), mark) {
				closer = mark
			}
			break
		}
	}
	if after, ok := strings.CutPrefix(rest, closer); ok {
		rest = after
		closer = ""
	}
	value := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(beforeComment(rest)), closer))
	f.start = len(l.text) - len(rest) + strings.Index(rest, value)
	bare := unwrap(value)
	f.start += (len(value) - len(bare)) / 2
	f.end = f.start + len(bare)
	f.Value = decode(strings.TrimSpace(bare))
	return f, f.Key != ""
}

// beforeComment returns s without its trailing YAML comment. A "#" inside quotes or before a digit, as
// in "#12", starts no comment.
func beforeComment(s string) string {
	from := 0
	if t := strings.TrimLeft(s, " \t"); t != "" && (t[0] == '"' || t[0] == '\'') {
		from = len(s) - len(t) + 1 + max(strings.IndexByte(t[1:], t[0]), 0)
	}
	for i := max(from, 1); i < len(s); i++ {
		afterSpace := s[i-1] == ' ' || s[i-1] == '\t'
		beforeDigit := i+1 < len(s) && s[i+1] >= '0' && s[i+1] <= '9'
		if s[i] == '#' && afterSpace && !beforeDigit {
			return s[:i]
		}
	}
	return s
}

func headingLevel(text string) int {
	rest := strings.TrimLeft(text, "#")
	if !strings.HasPrefix(rest, " ") {
		return 0
	}
	return len(text) - len(rest)
}

// Heading returns the title of a line that is a heading.
func (l Line) Heading() (string, bool) {
	level := headingLevel(l.Text)
	return strings.TrimSpace(l.Text[level:]), level > 0
}

// Unbullet returns text without its indent and its list mark, if it has one.
func Unbullet(text string) string {
	text = strings.TrimLeft(text, " \t")
	marks := "-*+"
	rest := strings.TrimLeft(text, "0123456789")
	if rest != text {
		marks = ".)"
	}
	if len(rest) > 1 && strings.Contains(marks, rest[:1]) && (rest[1] == ' ' || rest[1] == '\t') {
		return strings.TrimLeft(rest[1:], " \t")
	}
	return text
}
