// Package target names what agents work on: files, folders, globs, and named
// resources such as "Q3 board deck". It says which of them overlap, from their
// spelling alone.
package target

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// A Target is a file, folder, glob or named resource in its clean spelling. Make
// one with [Parse] or [File].
type Target string

// Parse cleans a target as people and models type it: "./src/a.go", "src\a.go",
// "src//a.go" and "`src/a.go:42`" all give "src/a.go". It returns "" for a blank.
func Parse(s string) Target {
	// One step can expose more to clean, as when quotes follow "./", so repeat until nothing changes.
	for {
		next := cleanOnce(s)
		if next == s {
			return Target(s)
		}
		s = next
	}
}

func cleanOnce(s string) string {
	s = strings.Trim(strings.Join(strings.Fields(norm.NFC.String(s)), " "), "`\"' \ufeff")
	switch {
	case s == "":
		return ""
	case strings.Contains(s, "://"):
		return strings.TrimRight(s, "/")
	}
	s = trimLines(path.Clean(strings.ReplaceAll(s, `\`, "/")))
	if s == "." || s == "/" {
		return "**"
	}
	if article, name, ok := strings.Cut(s, " "); ok && strings.EqualFold(article, "the") && !Target(s).IsPath() {
		return name
	}
	return s
}

// File returns the target for a path as git spells it.
func File(path string) Target { return Target(norm.NFC.String(path)) }

// trimLines removes a place in a file, such as ":42:7" or "#L3-L9".
func trimLines(s string) string {
	i := strings.IndexAny(s, ":#")
	if i < 0 || !hasExtension(s[:i]) || strings.Trim(s[i:], ":#L-0123456789") != "" {
		return s
	}
	return s[:i]
}

func hasExtension(s string) bool {
	ext := path.Ext(s)
	return len(ext) > 1 && len(ext) <= 10 && unicode.IsLetter(rune(ext[1])) && !strings.Contains(ext, " ")
}

// Key returns the form in which equal targets are identical. Case is ignored, as
// it is by the file systems of macOS and Windows and by people naming a deck.
func (t Target) Key() string { return strings.ToLower(string(t)) }

// IsPath reports whether t is spelled like a file, folder or glob. A bare word
// may be a folder too, but is as likely a tag.
func (t Target) IsPath() bool {
	s := string(t)
	return !strings.Contains(s, "://") && (strings.ContainsAny(s, "/*") || hasExtension(s))
}

// IsTag reports whether t is a broad label, such as "billing" or "customer
// support", rather than the name of one thing. A number singles a thing out
// ("Q3 deck", "PAY-142") unless it is part of a lone word ("i18n", "oauth2").
func (t Target) IsTag() bool {
	s := string(t)
	if t.IsPath() || strings.Count(s, " ") > 1 || strings.Contains(s, "/") {
		return isProse(s)
	}
	loneWord := !strings.ContainsAny(s, " -_#:") && strings.ContainsFunc(s, unicode.IsLetter)
	return loneWord || !strings.ContainsFunc(s, unicode.IsDigit)
}

// isProse reports whether s is common English that is spelled like a path.
func isProse(s string) bool {
	switch strings.ToLower(s) {
	case "e.g", "i.e", "a.k.a", "a.m", "p.m", "u.s", "and/or", "either/or", "n/a", "w/o", "i/o", "a/b", "ci/cd",
		"ui/ux", "ux/ui",
		"read/write", "on/off", "yes/no", "true/false", "before/after", "input/output", "request/response",
		"client/server":
		return true
	}
	return false
}

// Covers reports whether changing u changes t: they are equal, or t is a folder
// that holds u, or a glob that matches it.
func (t Target) Covers(u Target) bool { return covers(t.Key(), u.Key()) }

// Overlaps reports whether either target covers the other.
func (t Target) Overlaps(u Target) bool { return t.Covers(u) || u.Covers(t) }

func covers(outer, inner string) bool {
	if rest, ok := strings.CutPrefix(inner, outer); ok && (rest == "" || rest[0] == '/') {
		return true
	}
	if !isGlob(outer) {
		return false
	}
	// Brackets are literal: frameworks name files "[id].tsx".
	pattern := strings.ReplaceAll(strings.ReplaceAll(outer, "[", `\[`), "]", `\]`)
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern // as in .gitignore
	}
	return doublestar.MatchUnvalidated(pattern, inner) || doublestar.MatchUnvalidated(pattern+"/*/**", inner)
}

// maxBraces bounds the alternatives in a glob, since matching tries every
// combination. Past it the text is a plain name.
const maxBraces = 3

func isGlob(key string) bool {
	return strings.ContainsAny(key, "*?{") && !strings.Contains(key, "://") && strings.Count(key, "{") <= maxBraces
}

// Mentions returns the paths that a text names, up to limit, in order.
func Mentions(text string, limit int) []Target {
	var found []Target
	for word := range strings.FieldsFuncSeq(text, endsPath) {
		if len(found) == limit {
			break
		}
		word = strings.TrimRight(word, ".:!?")
		if !strings.ContainsAny(word, `/\.`) {
			continue
		}
		t := Parse(strings.TrimPrefix(word, "@"))
		// "docs/" is a folder, but "w/" is not.
		folder := strings.HasSuffix(word, "/") && len(t) > 1 && !strings.Contains(word, "://")
		plausible := !isProse(string(t)) && strings.ContainsFunc(string(t), unicode.IsLetter)
		if (folder || t.IsPath()) && plausible && !slices.Contains(found, t) {
			found = append(found, t)
		}
	}
	return found
}

func endsPath(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`,;()<>", r) }
