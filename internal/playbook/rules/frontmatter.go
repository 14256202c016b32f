package rules

import (
	"slices"
	"strings"

	"huddle/internal/playbook/markdown"
)

// A frontMatterEntry is the value of one key of the front matter, with the lines that continue it.
type frontMatterEntry struct {
	line  int
	value string
}

func (e frontMatterEntry) word() string { return markdown.Word(e.value) }

// isAgentKey reports whether Huddle uses a key of the front matter. Any other may be repeated, as
// "user:" is in the examples of a description.
func isAgentKey(key string) bool {
	return slices.Contains([]string{
		"name", "department", "model", "expected_frequency", "frequency", "maxturns", "jurisdiction",
		"tools", "tools_allowed", "tools_denied", "disallowedtools", "permissionmode",
	}, key)
}

// readFrontMatter moves the front matter from an agent's body to its entries. It reads key by key rather
// than one YAML document: real files have names and descriptions that no YAML parser accepts.
func (b *Board) readFrontMatter(a *Agent) {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(a.Body, "\ufeff"))
	lines := strings.Split(text, "\n")
	first := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if first < 0 || strings.TrimSpace(lines[first]) != "---" {
		return
	}
	indent, _, _ := strings.Cut(lines[first], "-")
	a.entries = map[string]frontMatterEntry{}
	var (
		key       string // the last key that was read
		inExample bool
	)
	for i := first + 1; i < len(lines); i++ {
		line := strings.TrimRight(strings.TrimPrefix(lines[i], indent), " \t")
		if endsFrontMatter(line) {
			a.Body = strings.Join(lines[i+1:], "\n")
			a.bodyLine = i + 1
			return
		}
		if !inExample {
			key = b.readFrontMatterLine(a, key, line, i+1)
		}
		inExample = exampleIsOpen(inExample, line, lines[i+1:])
	}
	b.fail(Place{a.File, first + 1}, "the front matter has no end; close it with ---")
}

// endsFrontMatter reports whether a line is three dashes or, as some formatters leave it, more.
func endsFrontMatter(line string) bool {
	return strings.HasPrefix(line, "---") && strings.Trim(line, "- \t") == ""
}

// exampleIsOpen reports whether the line that follows this one is within a description's <example>, where
// it is no key. An example that the front matter never closes hides nothing.
func exampleIsOpen(wasOpen bool, line string, rest []string) bool {
	opens, closes := strings.LastIndex(line, "<example>"), strings.LastIndex(line, "</example>")
	if opens == closes { // the line has neither
		return wasOpen
	}
	end := slices.IndexFunc(rest, func(l string) bool {
		return strings.Contains(l, "</example>") || endsFrontMatter(l)
	})
	return opens > closes && end >= 0 && strings.Contains(rest[end], "</example>")
}

// readFrontMatterLine reads a line that follows the given key, and returns the key that it belongs to.
func (b *Board) readFrontMatterLine(a *Agent, key, line string, number int) string {
	text := strings.TrimSpace(line)
	if text == "" || text[0] == '#' {
		return key
	}
	entry := a.entries[key]
	fields := markdown.Parse(text).Fields
	isIndented := strings.ContainsAny(line[:1], " \t-]")
	isUnfinished := entry.value == "" || strings.HasSuffix(entry.value, ",") || strings.HasSuffix(entry.value, "[")
	switch {
	case isIndented, len(fields) == 0 && isUnfinished:
		text, _, _ = strings.Cut(markdown.Unbullet(text), " #")
		if entry.value != "" {
			text = entry.value + ", " + text
		}
		if isAgentKey(key) {
			a.entries[key] = frontMatterEntry{entry.line, text}
		}
		return key
	case len(fields) == 0:
		return ""
	}
	f := fields[0]
	if slices.Contains([]string{"|", "|-", ">", ">-", "null", "~"}, f.Value) { // any value is on the next lines
		f.Value = ""
	}
	if earlier, twice := a.entries[f.Key]; twice && earlier.value != f.Value {
		b.fail(Place{a.File, number}, "%s is also set on line %d; keep one", f.Key, earlier.line)
	}
	if isAgentKey(f.Key) {
		a.entries[f.Key] = frontMatterEntry{number, f.Value}
	}
	return f.Key
}

// splitList reads "a, b" and "[a, b]", and splits at any further separators too. Nothing splits in
// parentheses, as in a tool's pattern. The list is nil only if the text is empty.
func splitList(text string, separators ...rune) []string {
	if text == "" {
		return nil
	}
	depth := 0
	isSeparator := func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		return depth == 0 && (strings.ContainsRune(",[]", r) || slices.Contains(separators, r))
	}
	list := []string{}
	for _, item := range strings.FieldsFunc(text, isSeparator) {
		item = markdown.Word(item)
		if item != "" {
			list = append(list, item)
		}
	}
	return list
}
