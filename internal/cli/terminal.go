package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"huddle/internal/config"
)

// isTerminal reports whether a reader or a writer is a terminal.
func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// interactive reports whether a person is there to answer a question.
func (a *app) interactive() bool { return isTerminal(a.in) }

// size returns the size of the terminal that output goes to, or zeros in a pipe.
func (a *app) size() (width, height int) {
	if f, ok := a.out.(*os.File); ok {
		width, height, _ = term.GetSize(int(f.Fd()))
	}
	return max(width, 0), max(height, 0)
}

func (a *app) width() int {
	width, _ := a.size()
	return width
}

func (a *app) height() int {
	_, height := a.size()
	return height
}

// askYesNo asks a question, and reads the answer from keys. No answer is a no.
// To ask several, pass one [bufio.Reader], which keeps what was typed ahead.
func (a *app) askYesNo(question string, input io.Reader) bool {
	fmt.Fprint(a.err, question, " [y/N] ")
	answer, _ := bufio.NewReader(input).ReadString('\n')
	return isYes(answer)
}

func isYes(answer string) bool {
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

// wantsColour reports whether a terminal shows colours, and its user wants them.
// Windows Terminal does, and sets no TERM.
func wantsColour() bool {
	term := os.Getenv("TERM")
	return os.Getenv("NO_COLOR") == "" && term != "dumb" && (term != "" || os.Getenv("WT_SESSION") != "")
}

// textOf returns the words or, if there are none, what is piped in.
func (a *app) textOf(words []string) (string, error) {
	if len(words) > 0 || a.interactive() {
		return strings.Join(words, " "), nil
	}
	const maxBytes = 1 << 20 // the hub has a lower limit, and reports it
	data, err := io.ReadAll(io.LimitReader(config.Text(a.in), maxBytes))
	return string(data), err
}

// standardStream is the file name that stands for standard input or output.
const standardStream = "-"
