package main

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// The patterns of a line that defines a function, method, type or constant, whose name is the one group that
// matches. Where the language allows it, they go by indentation to leave out what is local.
var (
	goDefinition     = regexp.MustCompile(`^(?:func (?:\([^)]*\) )?|type |var |const )(\w+)`)
	pythonDefinition = regexp.MustCompile(`^(?:    )?(?:async )?def (\w+)|^class (\w+)|^([A-Z_]+) = `)
	rubyDefinition   = regexp.MustCompile(`^\s*(?:def (?:self\.)?|class |module )(\w+)|^\s*([A-Z_]+) = `)
	rustDefinition   = regexp.MustCompile(`^(?:    )?(?:pub(?:\(\w+\))? )?(?:async |const |unsafe )*fn (\w+)|` +
		`^(?:pub(?:\(\w+\))? )?(?:struct|enum|trait|type|const|static) (\w+)`)
	javaDefinition = regexp.MustCompile(
		`^\s*(?:public|protected|private) [\w<>\[\]?,. ]*\b(?:class|interface|enum) (\w+)|` +
			`^\s*(?:public|protected|private) [\w<>\[\]?,. ]+ ([a-z]\w*)\(`,
	)
	scriptDefinition = regexp.MustCompile(`^(?:export )?(?:async |abstract )?` +
		`(?:function\*?|class|interface|type|enum|const) (\w+)|` +
		`^(?:\t|  |    )(?:(?:public|private|protected|static|async) )*(\w+)\([^()'"]*\)(?::.*)? \{$`)

	definitions = map[string]*regexp.Regexp{
		".go": goDefinition, ".py": pythonDefinition, ".rb": rubyDefinition, ".rs": rustDefinition,
		".java": javaDefinition, ".js": scriptDefinition, ".jsx": scriptDefinition, ".ts": scriptDefinition,
		".tsx": scriptDefinition,
	}

	// declaration matches a Java constructor, and a method of an interface in Go, Java or TypeScript.
	declaration = regexp.MustCompile(`^\s*(?:(?:public|protected|private) (\w+)\(.*|(\w+)\([^()]*\):? [\w(*\[].*|` +
		`(\w+)\([^()]*\) *\{|(?:void|boolean|int|[A-Z][\w<>]*) (\w+)\([^()]*\);)$`)

	// alias matches a line that keeps an old name for something.
	alias = regexp.MustCompile(`^(\w+) = |^\s*alias(?:_method)? :?(\w+)|^(?:module\.)?exports\.(\w+) = `)

	wordOrOther = regexp.MustCompile(`\w+|\W`)
	// notCode matches the strings and comments of a line, and a whole line of a block comment or an example.
	notCode = regexp.MustCompile(
		"\"(?:\\\\.|[^\"])*\"|'[^']*'|`[^`]*`|//.*|/\\*.*|(?:^|\\s)#[^{\\[].*|^\\s*(?:\\*|>>>).*",
	)
)

// A wordChange is a line in which only one word has changed, at one place or several.
type wordChange struct {
	from, to string
	path     string // of the old file
	line     int    // in the old file, from 1
	text     string // of the old line

	definition *wordChange // of a use, the line that defines its name
}

// definedName returns the name that a line of a file defines, or "".
func definedName(file, line string) string {
	if pattern := definitions[path.Ext(file)]; pattern != nil {
		return matchedName(pattern, line)
	}
	return ""
}

// renamesIn returns, for each rename in a commit's diff, the uses that the commit has updated. It leaves out a
// rename whose old name is defined again, since that breaks nothing.
func renamesIn(diff string) (renames [][]wordChange) {
	changes, defined := readDiff(diff)
	for _, d := range changes {
		if definedName(d.path, d.text) != d.from || defined[d.from] || strings.Contains(d.text, "require(") {
			continue
		}
		defined[d.from] = true // so that overloads count once
		var uses []wordChange
		for _, c := range changes {
			if c.from == d.from && c.to == d.to && definitions[path.Ext(c.path)] == definitions[path.Ext(d.path)] &&
				isUse(c) {
				c.definition = &d
				uses = append(uses, c)
			}
		}
		if len(uses) > 0 {
			renames = append(renames, uses)
		}
	}
	return renames
}

// definesAtAnyDepth matches the words before a name that a line defines, even locally.
var definesAtAnyDepth = []string{"def", "fn", "func", "function", "class", "let", "var", "const"}

// isUse reports whether the changed word is in code, and is not being defined.
func isUse(c wordChange) bool {
	code := notCode.ReplaceAllString(c.text, " ")
	words := slices.DeleteFunc(wordOrOther.FindAllString(code, -1), isBlank)
	i := slices.Index(words, c.from)
	if i < 0 || definedName(c.path, c.text) == c.from || matchedName(declaration, c.text) == c.from {
		return false
	}
	extension := path.Ext(c.path)
	isKey := i+2 < len(words) && words[i+1] == ":" && words[i+2] != ":" && extension != ".py"
	if isKey || i == 0 {
		return !isKey
	}
	isVariable := extension == ".rb" && words[i-1] == "@"
	return !isVariable && !slices.Contains(definesAtAnyDepth, words[i-1])
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// matchedName returns the one group of a pattern that matches in a line, or "".
func matchedName(pattern *regexp.Regexp, line string) string {
	if groups := pattern.FindStringSubmatch(strings.TrimRight(line, "\r")); groups != nil {
		return slices.Max(groups[1:]) // the others are empty
	}
	return ""
}

// readDiff returns the lines of a diff that change in one word, and the names that its added lines define.
func readDiff(diff string) (changes []wordChange, defined map[string]bool) {
	defined = map[string]bool{}
	for _, file := range strings.Split(diff, "\ndiff --git ")[1:] {
		hunks := strings.Split(file, "\n@@ -")
		_, names, _ := strings.Cut(hunks[0], "\n--- ")
		oldPath, newPath, _ := strings.Cut(names, "\n+++ ")
		for _, hunk := range hunks[1:] {
			var start int
			_, _ = fmt.Sscanf(hunk, "%d", &start) // git always writes it
			removed, added := linesWith(hunk, "-"), linesWith(hunk, "+")
			for i, line := range added {
				defined[definedName(newPath, line)] = true
				defined[matchedName(alias, line)] = true
				if len(removed) != len(added) {
					continue
				}
				if from, to, ok := oneWordChange(removed[i], line); ok {
					change := wordChange{from: from, to: to, path: oldPath, line: start + i, text: removed[i]}
					changes = append(changes, change)
				}
			}
		}
	}
	return changes, defined
}

func linesWith(hunk, mark string) (lines []string) {
	for line := range strings.SplitSeq(hunk, "\n") {
		if text, ok := strings.CutPrefix(line, mark); ok {
			lines = append(lines, text)
		}
	}
	return lines
}

// oneWordChange reports whether two lines differ only in that one word has become another.
func oneWordChange(before, after string) (from, to string, ok bool) {
	const maxLine = 300
	if len(before) > maxLine || len(after) > maxLine {
		return "", "", false
	}
	a, b := wordOrOther.FindAllString(before, -1), wordOrOther.FindAllString(after, -1)
	if len(a) != len(b) {
		return "", "", false
	}
	for i := range a {
		if a[i] != b[i] && from == "" {
			from, to = a[i], b[i]
		}
		if a[i] != b[i] && (a[i] != from || b[i] != to) {
			return "", "", false
		}
	}
	return from, to, from != ""
}
