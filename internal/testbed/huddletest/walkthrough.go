package huddletest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A Walkthrough follows a page of the manual as its reader would.
//
// In each code block marked console, a line that starts with "$ " is a command for sh, and goes
// on while its lines end in a backslash. The lines up to the next command must appear in its
// output, in that order. There, "…" stands for any text, and spacing does not count. A command must
// succeed, unless it ends in the comment "# exits 3". One that ends in "&" is left running.
//
// A line such as <!-- test: the agents finish --> runs the entry of Steps with that name.
// A code block marked text is what an agent reads, and must appear in what the last step returned.
type Walkthrough struct {
	// Machine and Dir are where commands run. A step may change them, and "cd DIR" changes Dir.
	Machine *Machine
	Dir     string

	// Steps do what the page only describes, and return what agents were told meanwhile.
	Steps map[string]func() string

	// Replace holds pairs of old and new text, for what differs in a test, such as a host's name.
	// A step may add to it.
	Replace []string

	// Transcript is what the commands have printed so far.
	Transcript string

	told string
}

// Run follows the page in a file, and fails the test at the first difference.
func (w *Walkthrough) Run(file string) {
	tb := w.Machine.tb
	tb.Helper()
	page, err := os.ReadFile(file)
	w.Machine.check(err)
	parts := regexp.MustCompile("(?ms)^<!-- test: ([^\n]*) -->$|^```(console|text)\n(.*?)^```$")
	for _, part := range parts.FindAllStringSubmatch(string(page), -1) {
		step, language, block := part[1], part[2], part[3]
		switch {
		case language == "console":
			w.runBlock(block)
		case language == "text":
			w.expect("what the agents were told", w.told, block)
		case w.Steps[step] == nil:
			tb.Fatalf("%s names the step %q, which the test does not have", file, step)
		default:
			w.told = w.Steps[step]()
		}
	}
}

func (w *Walkthrough) runBlock(block string) {
	block = strings.ReplaceAll(block, "\\\n", " ")
	for _, entry := range strings.Split("\n"+block, "\n$ ")[1:] {
		command, want, _ := strings.Cut(entry, "\n")
		w.runCommand(w.replaced(command), want)
	}
}

func (w *Walkthrough) runCommand(command, want string) {
	m := w.Machine
	m.tb.Helper()
	if dir, ok := strings.CutPrefix(command, "cd "); ok {
		w.Dir = filepath.Clean(m.Run(w.Dir, "sh", "-c", "cd "+dir+" && pwd"))
		return
	}
	if command, ok := strings.CutSuffix(command, "&"); ok {
		running := m.Start(m.Command(w.Dir, "sh", "-c", "exec 2>&1; exec "+command))
		running.awaitMatch(w.pattern(want))
		w.Transcript += running.stdout.String()
		return
	}
	wantCode := 0
	if strings.HasSuffix(command, "# exits 3") {
		wantCode = 3
	}
	got := m.Feed("", m.Command(w.Dir, "sh", "-c", "exec 2>&1; "+command))
	if got.Code != wantCode {
		m.tb.Fatalf("%s exited with %d, want %d:\n%s", command, got.Code, wantCode, got.Stdout)
	}
	w.Transcript += got.Stdout
	w.expect("the output of "+command, got.Stdout, want)
}

func (w *Walkthrough) expect(what, got, want string) {
	w.Machine.tb.Helper()
	if !w.pattern(want).MatchString(got) {
		w.Machine.tb.Fatalf("%s is:\n%s\nThe page shows:\n%s", what, got, want)
	}
}

// pattern matches output that holds the lines which the page shows.
func (w *Walkthrough) pattern(shown string) *regexp.Regexp {
	var lines []string
	for line := range strings.Lines(w.replaced(shown)) {
		words := strings.Fields(regexp.QuoteMeta(line))
		lines = append(lines, strings.ReplaceAll(strings.Join(words, `\s+`), "…", ".*"))
	}
	return regexp.MustCompile("(?s)" + strings.Join(lines, ".*"))
}

func (w *Walkthrough) replaced(text string) string {
	return strings.NewReplacer(w.Replace...).Replace(text)
}
