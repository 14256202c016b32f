//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/station/hook/edit"
	"huddle/internal/station/hook/shell"
	"huddle/internal/testbed"
)

// randomCommands returns commands that succeed in a folder holding sub and the
// files, wherever earlier ones have left those.
func randomCommands(rng *rand.Rand, files []string) string {
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	var b strings.Builder
	for range 1 + rng.IntN(4) {
		fill := strings.NewReplacer(
			"FILE",
			"'"+pick(files...)+"'",
			"INTO",
			pick(">", ">>", ">|", "&>", "&>>", "1>"),
			"WORD",
			pick(`plain`, `'a  "b"'`, `"a\"\$\b"`, `a\ b`, `''`, `"é"x'y'`, `100%`, "a\\\nb", "\"a\\\nb\"", `$PWD`),
			"BODY",
			pick("text", `\$x \\ \n "q"`, "\tindented", "a\\\nb", "", "cr\r", "\t\\\n\tb"),
			"END",
			pick("EOF", "'EOF'", `"EOF"`, `\EOF`, "-EOF", "-'EOF'"),
		)
		b.WriteString(fill.Replace(pick(
			"echo WORD WORD INTO FILE",
			"echo -n WORD INTO FILE",
			`printf '%s\t%%%s\n' WORD WORD WORD INTO FILE`,
			"cat INTO FILE <<END\nBODY\nBODY\nEOF",
			"cat <<END | tee -a FILE\nBODY\nEOF",
			"tee FILE <<< WORD",
			"(cd sub && echo WORD INTO ../FILE)",
			"echo WORD 2> FILE",
			"rm -f FILE",
			"touch FILE",
			"touch FILE && mv FILE moved.txt",
			"touch FILE && cp FILE moved.txt",
		)) + "\n")
	}
	return b.String()
}

// Bash is the judge: a file that is not reported is unchanged, and one whose
// content is predicted has that content.
func TestShellAnalysisAgreesWithBash(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	bed.Link("bash", "cat", "tee", "rm", "touch", "mv", "cp")
	files := []string{"a.txt", "b c.txt", "sub/d.txt", "new.txt"}
	rng := rand.New(rand.NewPCG(5, 6))
	predictions := 0
	for round := range 200 {
		dir := filepath.Join(bed.Home, fmt.Sprint(round))
		want := map[string][]byte{filepath.Join(dir, "new.txt"): nil, filepath.Join(dir, "moved.txt"): nil}
		for _, name := range files[:3] {
			want[filepath.Join(dir, name)] = []byte(name)
			bed.Write(filepath.Join(dir, name), name)
		}
		command := randomCommands(rng, files)
		for _, e := range edit.Combine(shell.Analyze(command, dir).Edits) {
			content, known := e.Apply(want[e.Path])
			if e.MoveTo != "" {
				want[e.Path], e.Path = nil, e.MoveTo
			}
			if want[e.Path] = content; known {
				predictions++
			} else {
				delete(want, e.Path)
			}
		}
		bed.Run(dir, "bash", "-ec", command)
		for path, content := range want {
			if got, err := os.ReadFile(path); string(got) != string(content) || (err == nil) != (content != nil) {
				t.Errorf("%s holds %q (error %v), want %q, after\n%s", path, got, err, content, command)
			}
		}
	}
	if predictions < 200 {
		t.Errorf("only %d contents were predicted", predictions)
	}
}
