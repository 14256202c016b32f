package lastwords_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"huddle/internal/team/lastwords"
)

func TestQuestionFindsWhatIsAsked(t *testing.T) {
	for _, tt := range []struct{ before, question, after string }{
		{"I added the table. ", "Should the old rows be migrated or dropped?", ""},
		{"", "Postgres or SQLite?", ""},
		{"", "**Which database should I use?**", "\n\n1. Postgres. It scales.\n2. SQLite. It is simple."},
		{"", "Keep the old name?", "\n- a) yes\n- b) no"},
		{"", "Do you want the flag on by default?", " I would leave it off. That is safer."},
		{"Done. ", "Want me to push it?", "\n\nLet me know if you need anything else!"},
		{"There are two ways.\n\n", "Let me know which you prefer.", ""},
		{"This deletes 40 rows. ", "Please confirm before I run it.", ""},
		{"", "Should I delete `a.b?` too, e.g. the copy in v1.2?", ""},
		{"", "Shall I run this?", "\n```sh\nrm -r build\n```"},
		{"", "Is there anything else I must keep before I drop the table?", ""},
		{"已完成。", "要删除旧表吗？", ""},
		{"Fertig. ", "Soll ich die alte Tabelle löschen?", ""},
	} {
		message := tt.before + tt.question + tt.after
		if got := lastwords.Question(message); got != tt.question {
			t.Errorf("Question(%q) = %q, want %q", message, got, tt.question)
		}
	}
	const several = "I need two things:\n1. What is the limit?\n2. Who may change it?\n\nThanks!"
	if got := lastwords.Question(several); got != "What is the limit? Who may change it?" {
		t.Errorf("Question(%q) = %q", several, got)
	}
}

func TestQuestionPassesOverWhatNeedsNoAnswer(t *testing.T) {
	for _, message := range []string{
		"",
		"Done. All tests pass.",
		"Done. Let me know if you need anything else?",
		"Fixed it. Is there anything else you'd like me to do?",
		"Let me know if you’d like me to change the wording.",
		"That is how the cache works. Does that make sense?",
		"Hello! What would you like to work on today?",
		"Why did it fail? The lock was stale. I removed it.",
		`The dialog now says "Do you want to continue?"`,
		"The pattern is `colou?`",
		"I added:\n```go\n// Should you retry?\n```",
		"See https://example.com/search?q=you",
		"You asked:\n> Can you make it faster?\n\nIt now takes 2 ms.",
		"## What changed?\n- The parser\n- The docs",
		"What changed?\n- The parser\n- The docs\n\nAll tests pass.",
		"If it fails again, please provide the log.",
		"Should I use a map? I tried one. It was slower. So I kept the slice. The tests pass.",
	} {
		if got := lastwords.Question(message); got != "" {
			t.Errorf("Question(%q) = %q, want none", message, got)
		}
	}
}

func FuzzTailAndQuestion(f *testing.F) {
	f.Add("Größe? “ja” `x`\n1. a", uint8(5))
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		lastwords.Question(text)
		tail := lastwords.Tail(text, int(limit))
		kept := strings.TrimPrefix(tail, "…")
		if !strings.HasSuffix(text, kept) || len(kept) > int(limit) || lastwords.Tail(tail, int(limit)) != tail {
			t.Errorf("Tail(%q, %d) = %q", text, limit, tail)
		}
		if utf8.ValidString(text) && !utf8.ValidString(tail) {
			t.Errorf("Tail(%q, %d) cut a character", text, limit)
		}
	})
}
