package match

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

// A promptTally counts the prompts of one sort, and lists those that were misread.
type promptTally struct {
	total   int
	misread []string
}

func (t *promptTally) add(right bool, prompt, task string) {
	t.total++
	if !right {
		t.misread = append(t.misread, prompt+"gave: "+task)
	}
}

// readConversations plays a file in the form that testdata/prompts.txt describes, as one team.
func readConversations(t *testing.T, path string) (tasks, others promptTally) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var (
		words  Analyzer
		reader PromptReader
	)
	for _, conversation := range strings.Split(string(data), "\n===")[1:] {
		turns := strings.Split(conversation, "\n---")
		p := Prompt{Branch: strings.TrimSpace(turns[0])}
		for _, turn := range turns[1:] {
			want, text, _ := strings.Cut(turn, "\n")
			p.Text = text
			task, _ := reader.Task(&words, p)
			if want = strings.TrimSpace(want); want == "" {
				others.add(task == "", text+"\n", task)
			} else {
				tasks.add(strings.Contains(task, want), text+"\n", task)
			}
			if task != "" {
				p.Current = task
			}
		}
	}
	return tasks, others
}

func TestTaskIsFoundAndKept(t *testing.T) {
	tasks, others := readConversations(t, "testdata/prompts.txt")
	for _, misread := range append(tasks.misread, others.misread...) {
		t.Error(misread)
	}
}

// TestUnseenPrompts gives the figures in docs/performance.md.
func TestUnseenPrompts(t *testing.T) {
	tasks, others := readConversations(t, "testdata/prompts_unseen.txt")
	for name, tally := range map[string]promptTally{"tasks": tasks, "chores and follow-ups": others} {
		t.Logf("%s: %d of %d right", name, tally.total-len(tally.misread), tally.total)
		if 4*len(tally.misread) > tally.total {
			t.Errorf("over a quarter of the %s were misread", name)
		}
	}
}

func TestSamePromptGivesTheSameTaskAgain(t *testing.T) {
	pieces := []string{
		"add ", "fix ", "the ", "cache ", "Task: ", "Rules:", "\n", "\n\n", "```", "# ", "> ", "**", ". ", ", ", ": ",
		"<task>", "rebase ", "crashes ", "İ", "登录", "it ", "\"", "ERROR ", "now ",
	}
	r := rand.New(rand.NewPCG(5, 6))
	var words Analyzer
	for range 2000 {
		var text strings.Builder
		for range r.IntN(20) {
			text.WriteString(pieces[r.IntN(len(pieces))])
		}
		var reader PromptReader
		p := Prompt{Text: text.String()}
		first, _ := reader.Task(&words, p)
		if again, _ := reader.Task(&words, p); again != first || strings.Contains(first, "\n") {
			t.Fatalf("%q gave %q, and then %q", p.Text, first, again)
		}
	}
}
