package scratch

import (
	"io"
	"path/filepath"
	"strings"
	"unicode"

	"huddle/internal/lazy"
	"huddle/internal/mask"
	"huddle/internal/shorten"
)

const (
	// tailBytes is the most that [Result.Output] holds of a command's output.
	tailBytes = 8 << 10
	// rawTailBytes is how much is kept before masking. It is more, so that a credential of several lines
	// is seen from its start.
	rawTailBytes = 4 * tailBytes
	// shortOutputBytes is how much output is kept just as it was printed.
	shortOutputBytes = 1 << 10
)

// escapeSequences matches a terminal's colours and cursor movements (CSI), and its titles and links (OSC).
var escapeSequences = lazy.Regexp(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b\([A-Z]`)

// passingLines matches the lines by which go test, cargo, pytest, Jest and TAP report what has passed.
var passingLines = lazy.Regexp(
	`(?m)^[ \t]*(?:(?:ok[ \t]|--- PASS|=== RUN|PASS |✓|✔).*|.*(?:\[no test files\]|\.\.\. ok| PASSED +\[.*\]))\n`)

// A recorder keeps the end of a command's output, and passes all of it on.
type recorder struct {
	tail   shorten.Tail
	stream io.Writer // may be nil
}

// Write never fails, so that a reader who has gone away does not fail the tests.
func (r *recorder) Write(data []byte) (int, error) {
	if r.stream != nil {
		_, _ = r.stream.Write(data)
	}
	return r.tail.Write(data)
}

// end returns the last lines of the output, cleaned. Long output loses its reports of passes, which would
// otherwise push a failure out of the end that agents are shown.
func (r *recorder) end(clean func(string) string) string {
	text := strings.TrimSpace(clean(string(r.tail.Kept)))
	if len(text) > shortOutputBytes {
		text = passingLines().ReplaceAllString(text, "")
	}
	if !r.tail.Cut && len(text) <= tailBytes {
		return text
	}
	text = text[max(len(text)-tailBytes, 0):]
	if _, rest, ok := strings.Cut(text, "\n"); ok {
		return rest
	}
	return strings.ToValidUTF8(text, "")
}

// Clean makes test output fit to store and show. It names files from the top of the repository, and is
// otherwise like [PlainText].
func (t *Tree) Clean(output string) string {
	return PlainText(strings.ReplaceAll(output, t.Dir()+string(filepath.Separator), ""))
}

// PlainText masks the credentials in a command's output, and removes what would control a terminal. Of a
// line that was redrawn, as a progress bar is, it keeps the last state.
func PlainText(output string) string {
	output = escapeSequences().ReplaceAllString(strings.ToValidUTF8(output, "\uFFFD"), "")
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		line = line[strings.LastIndexByte(line, '\r')+1:]
		lines[i] = strings.Map(dropControl, line)
	}
	return mask.Secrets(strings.Join(lines, "\n"))
}

func dropControl(r rune) rune {
	if r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
		return -1
	}
	return r
}

func appendLine(text, line string) string { return strings.TrimPrefix(text+"\n"+line, "\n") }
