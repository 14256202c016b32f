package link

import (
	"cmp"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"huddle/internal/config"
	"huddle/internal/repo"
)

// A scrubber takes this machine's paths and its user's name out of text, and leaves
// what a teammate can use: a path in a checkout is the same file in theirs.
type scrubber struct {
	users    []string // that are worth hiding
	member   string
	absolute *regexp.Regexp

	mu      sync.Mutex
	folders []replacement // the longest first; replaced, never changed
}

// A replacement is what is written in place of a folder.
type replacement struct {
	dir    string
	alone  string // replaces the folder where no more of a path follows
	before string // replaces the folder and its separator at the start of a longer path
}

func newScrubber(state config.Home, member string) *scrubber {
	s := &scrubber{member: member, absolute: regexp.MustCompile(`(?:\b[A-Za-z]:)?(?:[/\\][\pL\pN_.@+~-]+){2,}`)}
	s.add(string(state), "$HUDDLE_HOME", "$HUDDLE_HOME/")
	if home, err := os.UserHomeDir(); err == nil {
		s.add(home, "~", "~/")
	}
	names := []string{os.Getenv("USER"), os.Getenv("USERNAME")}
	if u, err := user.Current(); err == nil {
		names = append(names, u.Username[strings.LastIndex(u.Username, `\`)+1:]) // less a Windows domain
	}
	// These say nothing of anyone, and are everyday words in the names of branches.
	anonymous := []string{
		"",
		"root",
		"admin",
		"user",
		"dev",
		"test",
		"app",
		"git",
		"node",
		"runner",
		"ubuntu",
		"vscode",
	}
	s.users = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(anonymous, name) })
	return s
}

func (s *scrubber) addRoot(root string) { s.add(root, ".", "") }

func (s *scrubber) add(dir, alone, before string) {
	if filepath.Dir(dir) == dir {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	folders := slices.Clone(s.folders)
	for _, spelling := range []string{dir, filepath.ToSlash(dir), repo.Resolve(dir)} {
		if !slices.ContainsFunc(folders, func(f replacement) bool { return f.dir == spelling }) {
			folders = append(folders, replacement{dir: spelling, alone: alone, before: before})
		}
	}
	slices.SortStableFunc(folders, func(a, b replacement) int { return cmp.Compare(len(b.dir), len(a.dir)) })
	s.folders = folders
}

func (s *scrubber) text(text string) string {
	if strings.ContainsAny(text, `/\`) {
		s.mu.Lock()
		folders := s.folders
		s.mu.Unlock()
		for _, f := range folders {
			text = f.replace(text)
		}
		text = s.otherPaths(text)
	}
	for _, name := range s.users { // elsewhere it may be an ordinary word
		text = replaceWhole(text, name+"@", isAlphanumeric,
			func(rest string) (string, string, bool) { return s.member + "@", rest, true })
	}
	return text
}

func (f replacement) replace(text string) string {
	return replaceWhole(text, f.dir, inName, func(rest string) (string, string, bool) {
		switch sentence := strings.TrimLeft(rest, "."); {
		case rest != "" && os.IsPathSeparator(rest[0]) && inName(firstRune(rest[1:])):
			return f.before, rest[1:], true
		case inName(firstRune(sentence)): // another folder, whose name starts the same
			return "", "", false
		}
		return f.alone, rest, true
	})
}

// otherPaths cuts the remaining paths that are this machine's down to their last
// names. It leaves those that every machine has, and what only looks like one, such
// as a route of a web service.
func (s *scrubber) otherPaths(text string) string {
	everywhere := []string{"bin", "dev", "etc", "lib", "proc", "sbin", "sys", "usr", "Windows"}
	var out strings.Builder
	done := 0
	for _, at := range s.absolute.FindAllStringIndex(text, -1) {
		before := lastRune(text[:at[0]])
		found := filepath.ToSlash(text[at[0]:at[1]])
		names := strings.SplitN(found, "/", 4)
		if len(names) < 3 || inName(before) || before == '~' || slices.Contains(everywhere, names[1]) {
			continue
		}
		if _, err := os.Lstat(strings.Join(names[:3], "/")); err == nil {
			out.WriteString(text[done:at[0]] + "…/" + s.label(path.Base(found)))
			done = at[1]
		}
	}
	return out.String() + text[done:]
}

func (s *scrubber) label(text string) string {
	for _, name := range s.users {
		text = replaceWhole(text, name, isAlphanumeric,
			func(rest string) (string, string, bool) { return s.member, rest, !isAlphanumeric(firstRune(rest)) })
	}
	return text
}

// replaceWhole offers with each old in text that does not follow a rune for which
// joins holds. It is given what comes after, and returns the replacement, what is
// left to go through, and whether to replace at all.
func replaceWhole(text, old string, joins func(rune) bool, with func(rest string) (string, string, bool)) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, old)
		if !found {
			return out.String() + text
		}
		out.WriteString(before)
		last := lastRune(out.String())
		if replacement, left, ok := with(rest); ok && !joins(last) {
			out.WriteString(replacement)
			text = left
		} else {
			out.WriteString(old)
			text = rest
		}
	}
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

// lastRune returns the last rune of s, or a space if s ends with the escape of one, as a
// line does in a quotation.
func lastRune(s string) rune {
	if strings.HasSuffix(s, `\n`) || strings.HasSuffix(s, `\t`) {
		return ' '
	}
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// inName reports whether r is usual in the name of a file.
func inName(r rune) bool { return isAlphanumeric(r) || strings.ContainsRune("._-", r) }
