package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/quote"
	"huddle/internal/team/target"
)

// twoDays returns a team with a day's work behind it and more under way.
func twoDays(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	alice, bob := w.agent("alice"), w.agent("bob")
	alice.intend("Upgrade the linter")
	alice.note("We chose Redis for caching.")
	alice.intend("")
	w.wait(24 * time.Hour)
	alice.intend("Add coupon codes")
	alice.edit("src/cart/coupon.go")
	alice.note("Coupons do not stack.")
	alice.intend("")
	w.wait(5 * time.Minute)
	alice.intend("Rotate signing keys")
	alice.edit("src/auth/keys.go")
	bob.intend("Polish slides")
	bob.edit("Q3 board deck")
	bob.edit("src/authz.go")
	bob.note("The projector is broken.")
	bob.open("person", "Need the revenue figures")
	return w
}

func TestQuestions(t *testing.T) {
	for _, tt := range []struct {
		question      string
		want, without []string
	}{
		{
			"Who is doing what?",
			[]string{`alice…"Rotate signing keys"…src/auth/keys.go`, `bob…"Polish slides"`},
			[]string{"carol"},
		},
		{
			"What has alice done today?",
			[]string{"Rotate signing keys", "Add coupon codes…src/cart/coupon.go", "Coupons do not stack"},
			[]string{"linter", "Redis", "bob"},
		},
		{"What did Alice do yesterday?", []string{"Upgrade the linter", "Redis"}, []string{"oupon"}},
		{"what's bob's status", []string{"Polish slides", "revenue figures"}, []string{"alice"}},
		{
			"is anyone in src/auth?",
			[]string{"In src/auth:\n- alice changed src/auth/keys.go"},
			[]string{"bob changed", "projector"},
		},
		{
			"is anyone in src/cart?",
			[]string{"No other agent is in src/cart now", "alice, until 5 min ago…coupon.go"},
			nil,
		},
		{"Is anybody editing keys.go?", []string{"alice changed src/auth/keys.go"}, []string{"No other agent"}},
		{"who is working on the Q3 board deck?", []string{"On this now:\n- bob"}, nil},
		{
			"What did we decide about the cache?",
			[]string{`alice noted (n1, 24 h ago): "We chose Redis for caching."`},
			[]string{"projector"},
		},
		{"any open tickets?", []string{"t1 from bob…revenue figures…open, for person"}, nil},
		{"t1", []string{"revenue figures"}, []string{"alice"}},
		{"kubernetes?", []string{"Nothing on record", "alice", "bob"}, []string{"Redis"}},
	} {
		t.Run(tt.question, func(t *testing.T) {
			answer := twoDays(t).agent("carol").ask(tt.question)
			contains(t, answer, tt.want...)
			lacks(t, answer, tt.without...)
		})
	}
}

func TestBestNoteComesFirst(t *testing.T) {
	w := newWorld(t)
	alice := w.agent("alice")
	alice.note("Webhook retries back off for a day.")
	for i := range 30 {
		alice.note(fmt.Sprint("Added webhook ", i))
	}
	contains(t, w.agent("bob").ask("how are webhooks retried?"), "Notes:\n- alice noted (n1,")
}

func TestQuestionAboutAnAgentIsNotCrowdedOut(t *testing.T) {
	w := newWorld(t)
	w.agent("alice").note("Webhooks are signed.")
	for i := range 100 {
		w.agent("bob").note(fmt.Sprint("Added webhook ", i))
	}
	contains(t, w.agent("carol").ask("what did alice say about webhooks?"), "Webhooks are signed.")
}

func TestExpiredWorkIsHistory(t *testing.T) {
	w := newWorld(t)
	w.agent("alice").intend("Rotate signing keys")
	w.agent("alice").edit("src/auth/keys.go")
	w.wait(2 * time.Hour)
	w.sweep()
	contains(
		t,
		w.agent("bob").ask("what has alice done today?"),
		"alice (gone",
		"Earlier work…Rotate signing keys…keys.go",
	)
	w.wait(team.Retention)
	w.sweep()
	lacks(t, w.agent("bob").ask("signing keys"), "alice")
}

func TestQuestionAboutAVastFolder(t *testing.T) {
	w := newWorld(t)
	for i := range 12_000 {
		w.wait(time.Millisecond)
		w.agent(team.Name(fmt.Sprint("agent", i%4))).edit(target.Target(fmt.Sprint("src/", i)))
	}
	contains(
		t,
		w.agent("bob").ask("is anyone in src/?"),
		"agent3 changed src/11999…agent2…agent1…agent0 changed src/11996",
	)
}

func TestAnswersAreBounded(t *testing.T) {
	w := newWorld(t)
	long := strings.Repeat("ledger ", 250)
	folder := "src/" + strings.Repeat("x", 190)
	for i := range 60 {
		a := w.agent(team.Name(fmt.Sprint("agent", i)))
		a.intend(long, "src")
		a.edit(target.Target(fmt.Sprint(folder, "/", i)))
		a.note(long, "src")
		a.open("person", long)
	}
	asker := w.agent("asker")
	answers := []string{asker.brief(), asker.do(ticket(team.ListTickets, "", "")).Answer}
	for _, q := range []string{
		"who is here?",
		"ledger",
		"agent1 agent2 agent3",
		fmt.Sprintf("ledger in src/ %s %[1]sa %[1]sb %[1]sc", folder),
	} {
		answers = append(answers, asker.ask(q))
	}
	for _, answer := range answers {
		if len(answer) == 0 || len(answer) > quote.MaxAnswer {
			t.Errorf("an answer has %d bytes: %.80s", len(answer), answer)
		}
	}
}
