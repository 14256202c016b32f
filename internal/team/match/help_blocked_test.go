package match

import (
	"os"
	"strings"
	"testing"
)

func TestBeingBlockedOnSomeoneElseCallsForHelp(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {
			"I'm blocked on alice's migration.",
			"Blocked on the security team for the API key.",
			"Blocked: waiting for claude-2 to land the schema change.",
			"I can't continue until bob merges the client.",
			"I am still blocked by the missing staging credentials.",
			"Stuck waiting for approval from legal.",
			"My work is on hold until the vendor replies.",
			"I can't deploy until ops rotates the certificate.",
			"The unmerged auth branch is blocking me. Its owner has to land it first.",
			"Finished the parser. Now blocked on a decision about the wire format.",
			"We're blocked on the DBA adding the index.",
		},
		false: {
			"I was blocked on alice's migration, which has landed.",
			"I'm not blocked on anyone.",
			"Stuck on a tricky off-by-one in the pager.",
			"Blocked on a type error in the generated client.",
			"Blocked on the sandbox key, but I'm working around it with a stub.",
			"Uploads are blocked by the proxy until the user signs in.",
			"The worker is blocked on a mutex held by the flusher.",
			"If I'm blocked on review, I'll pick up the docs.",
			"Waiting for the test suite to finish.",
			"Bob is blocked on my branch, so I'll land it first.",
			"Blocked on the design team. Update: unblocked now.",
			"Blocked on review, no rush.",
		},
	} {
		for _, text := range texts {
			if got := ReadHelpRequest(text); got.Complete() != want {
				t.Errorf("ReadHelpRequest(%q) = %+v", text, got)
			}
		}
	}
}

// TestUnseenNotes gives the figures in docs/performance.md.
func TestUnseenNotes(t *testing.T) {
	data, err := os.ReadFile("testdata/notes_unseen.txt")
	if err != nil {
		t.Fatal(err)
	}
	total := make(map[string]int)
	tickets := make(map[string]int)
	for line := range strings.Lines(string(data)) {
		label, note, _ := strings.Cut(line, ": ")
		total[label]++
		if ReadHelpRequest(note).Complete() {
			tickets[label]++
		}
	}
	for _, label := range []string{"blocked", "urgent", "none"} {
		t.Logf("%s: %d of %d open a ticket", label, tickets[label], total[label])
	}
	if 2*tickets["blocked"] <= total["blocked"] || 5*tickets["none"] > total["none"] {
		t.Error("the rule misses most blocked authors, or opens a ticket for over a fifth of other notes")
	}
}
