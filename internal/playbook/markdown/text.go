package markdown

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Key normalizes a name, so that all the ways to type it compare equal: lower case, with one
// underscore for each run of anything but letters and digits. "#" is kept as it is.
func Key(name string) string {
	name = Word(name)
	if name == "#" {
		return name
	}
	key := make([]byte, 0, len(name))
	gap := false
	for _, r := range name {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			gap = len(key) > 0
			continue
		}
		if gap {
			key = append(key, '_')
			gap = false
		}
		key = utf8.AppendRune(key, unicode.ToLower(r))
	}
	return string(key)
}

// Word returns a name without the quotes, emphasis or link around it, and ""
// for a dash that stands for nothing.
func Word(text string) string {
	text = unwrap(strings.TrimSpace(text))
	if label, ok := strings.CutPrefix(text, "["); ok {
		if label, _, ok = strings.Cut(label, "]("); ok {
			text = unwrap(label)
		}
	}
	text = strings.TrimSpace(text)
	if strings.Trim(text, "-–—") == "" {
		return ""
	}
	return text
}

// unwrap removes matching quotes and emphasis marks from around s. It always removes the same number
// of bytes from each end.
func unwrap(s string) string {
	for len(s) >= 2 {
		switch {
		case s[0] == s[len(s)-1] && strings.ContainsAny(s[:1], "*_`"):
			s = s[1 : len(s)-1]
		case (s[0] == '"' || s[0] == '\'') && strings.IndexByte(s[1:], s[0]) == len(s)-2:
			s = s[1 : len(s)-1]
		case strings.HasPrefix(s, "“") && strings.HasSuffix(s, "”"):
			s = s[len("“") : len(s)-len("”")]
		default:
			return s
		}
	}
	return s
}

// encode writes text so that it stays one value, for [decode] and for a markdown
// renderer alike. The runes of also are written as character references.
func encode(text, also string) string {
	text = strings.TrimSpace(text)
	var b strings.Builder
	for i, r := range text {
		next, _ := utf8.DecodeRuneInString(text[min(i+1, len(text)):])
		last := i+1 == len(text)
		switch {
		case r == '|':
			b.WriteString(`\|`)
		case r == '\n':
			b.WriteString("<br>")
		case r == '<' && next != ' ' && next != '=':
			b.WriteString("&lt;")
		case r == '&' && (next == '#' || strings.HasPrefix(text[i:], "&lt;") || strings.HasPrefix(text[i:], "&amp;")):
			b.WriteString("&amp;")
		case r == '\\' && (last || next == '|'), unicode.IsControl(r), strings.ContainsRune(also, r):
			b.WriteString("&#" + strconv.Itoa(int(r)) + ";")
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// decode is the inverse of [encode].
func decode(text string) string {
	if !strings.ContainsAny(text, `\<&`) {
		return text
	}
	var b strings.Builder
	for text != "" {
		plain, n := unescape(text)
		b.WriteString(plain)
		text = text[n:]
	}
	return b.String()
}

// unescape returns what the start of text stands for, and its length.
func unescape(text string) (string, int) {
	escapes := [...][2]string{
		{`\|`, "|"}, {"<br>", "\n"}, {"<br/>", "\n"}, {"<br />", "\n"}, {"&lt;", "<"}, {"&amp;", "&"},
	}
	for _, pair := range escapes {
		if strings.HasPrefix(text, pair[0]) {
			return pair[1], len(pair[0])
		}
	}
	if rest, ok := strings.CutPrefix(text, "&#"); ok {
		digits, _, closed := strings.Cut(rest[:min(len(rest), len("1114111;"))], ";")
		if code, err := strconv.ParseUint(digits, 10, 21); closed && err == nil {
			return string(rune(code)), len("&#;") + len(digits)
		}
	}
	return text[:1], 1
}
