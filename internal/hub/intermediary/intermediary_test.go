package intermediary_test

import (
	"fmt"
	"strings"
	"testing"

	"huddle/internal/config"
	"huddle/internal/hub/intermediary/model/modeltest"
	"huddle/internal/team"
	"huddle/internal/testbed"
)

const tellBob = `{"to":"bob","kind":"duplicate","with":"alice","text":"alice is after the same slowness."}`

// twoOnOneJob states the same work in words that no rule connects.
func (r *rig) twoOnOneJob() {
	r.Helper()
	r.silent(r.intend("alice", "speed up the monthly report"))
	r.silent(r.intend("bob", "find why invoices totals take minutes"))
}

func TestNoModelIsANilIntermediary(t *testing.T) {
	r := newRig(t, "", func(r *rig) { r.config.Model = config.Model{} })
	r.twoOnOneJob()
	r.catchUp()
	if r.m != nil || r.status() != nil {
		t.Errorf("got intermediary %v and status %v, want neither", r.m, r.status())
	}
}

func TestTheModelAddsWhatRulesCannotSee(t *testing.T) {
	r := newRig(t, config.Scaffolded)
	r.note("alice", "We keep sessions in Redis.")
	r.note("bob", "Decided: no stateful services besides the database.")
	r.catchUp(calls(
		"alert", `{"to":"alice","kind":"context","note":"n1","against":"n2","text":"These cannot both stand."}`,
		"alert", `{"to":"bob","kind":"context","note":"n1","against":"n2","text":"These cannot both stand."}`))
	r.has(r.last().Prompt, `alice noted n1: "We keep sessions in Redis."`, "bob noted n2")
	r.has(r.poll("alice"), `[context] Huddle's model advises, about bob: "These cannot both stand."`,
		"no stateful services")
	r.has(r.poll("bob"), "about alice", "Redis")
	r.has(r.log(), `by Huddle's model: "These cannot both stand."`)
}

func TestTheModelJudgesNearMisses(t *testing.T) {
	r := newRig(t, config.Scaffolded)
	r.poll("bob")
	r.note("alice", "Can someone look over the colour palette?")
	r.catchUp(modeltest.Use("open_ticket", `{"source":"n1","to":"bob","text":"alice needs the palette reviewed."}`))
	r.has(r.last().Prompt, "The rules nearly sent these", "a ticket, source n1")
	r.has(r.poll("bob"), `[ticket] Huddle's model opened t1: "alice needs the palette reviewed."`)
}

func TestNoCallWhenNothingChanged(t *testing.T) {
	r := newRig(t, config.Scaffolded)
	r.edit("alice", "alone.go")
	r.catchUp()
	r.asked(0)

	r.restart()
	r.twoOnOneJob()
	r.catchUp(calls("alert", tellBob, "remember", `{"text":"both are on the report"}`))
	r.has(r.poll("bob"), "[duplicate]")
	r.call("alice", team.Call{Question: "who is here?", Then: team.Idle})
	r.call("bob", team.Call{Touches: []team.Touch{{Action: "read", Target: "report.go"}}})
	r.poll("carol")
	r.catchUp()
	r.restart()
	r.catchUp()
	r.asked(2)
}

func TestATeamOfOneCostsNoCall(t *testing.T) {
	r := newRig(t, config.Agnostic)
	r.note("alice", "The invoice totals query needs an index on orders.")
	r.catchUp()
	r.call("alice", team.Call{Then: team.Gone})
	r.has(r.intend("bob", "speed up the invoice totals query"), "[context]") // at once, from the rules
	r.note("bob", "The index is in.")
	r.catchUp()
	r.asked(0)

	// The news of an agent that has since left still matters to the one that stays.
	r.note("carol", "Orders move to another database.")
	r.call("carol", team.Call{Then: team.Gone})
	r.catchUp()
	r.has(r.last().Prompt, "carol noted n3")
	r.lacks(r.last().Prompt, "bob noted n2")
}

func TestTheCursorAndMemoryOutliveARestart(t *testing.T) {
	r := newRig(t, config.Scaffolded)
	r.poll("bob")
	r.note("alice", "first thing")
	r.catchUp(modeltest.Use("remember", `{"text":"alice is terse"}`))
	r.restart()
	r.note("alice", "second thing")
	r.restart()
	r.start() // and nothing more happens
	testbed.Eventually(t, "the waiting batch", func() bool { return len(r.model.Requests()) == 3 })
	r.has(r.last().Prompt, `Your memory: "alice is terse"`, `alice noted n2: "second thing"`)
	r.lacks(r.last().Prompt, "alice noted n1")
}

func TestNewsReachesTheModelByItself(t *testing.T) {
	r := newRig(t, config.Scaffolded)
	r.poll("bob")
	r.catchUp()
	r.note("alice", "the ferry is late")
	testbed.Eventually(t, "the batch", func() bool { return strings.Contains(r.model.Heard(), "the ferry is late") })
}

func TestABurstIsReadInBoundedBatches(t *testing.T) {
	r := newRig(t, config.Scaffolded)
	r.poll("bob")
	const notes = 30
	for i := range notes {
		r.note("alice", fmt.Sprintf("finding%d %s", i, strings.Repeat("word ", 3000)))
	}
	r.catchUp()
	for i := range notes {
		if got := strings.Count(r.model.Heard(), fmt.Sprintf("alice noted n%d: ", i+1)); got != 1 {
			t.Errorf("note %d was news %d times", i+1, got)
		}
	}
	for _, request := range r.model.Requests() {
		if len(request.Prompt) > 20_000 {
			t.Errorf("a batch is %d bytes", len(request.Prompt))
		}
	}
}

func TestTheModelReadsAndSearches(t *testing.T) {
	r := newRig(t, config.Scaffolded)
	r.twoOnOneJob()
	r.edit("alice", "report/sql.go")
	r.note("alice", "Amounts are kept in cents.")
	r.catchUp(calls("read_team", `{}`, "read_team", `{"agent":"alice"}`, "search_notes", `{"query":"cents"}`,
		"search_notes", `{"query":"zeppelin"}`))
	for i, want := range []string{"find why invoices", "report/sql.go", "kept in cents", "Nothing on record"} {
		r.has(r.last().Results[i], want)
	}
}

func TestTheModelRefinesAVerdict(t *testing.T) {
	r := newRig(t, config.Scaffolded)
	r.edit("alice", "cart.go")
	r.has(r.edit("bob", "cart.go"), "[overlap]")
	for range 3 { // which the rules take for ignoring it
		r.edit("bob", "cart.go")
	}
	alerts, err := r.hub.Alerts(t.Context(), r.team, "bob", 1)
	r.check(err)
	r.catchUp(modeltest.Use("refine_verdict",
		fmt.Sprintf(`{"alert":%d,"verdict":"acted_on","grounds":"it waited"}`, alerts[0].ID)))
	if alerts, _ = r.hub.Alerts(t.Context(), r.team, "bob", 1); alerts[0].Verdict != team.ActedOn {
		t.Errorf("the verdict is %q after %s", alerts[0].Verdict, r.results())
	}
}

func TestPromptsReachTheModelOnlyIfShared(t *testing.T) {
	for _, mode := range []string{config.Scaffolded, config.Agnostic} {
		for _, shared := range []bool{false, true} {
			t.Run(fmt.Sprint(mode, shared), func(t *testing.T) {
				r := newRig(t, mode, func(r *rig) { r.config.SharePrompts, r.config.Model.Embedding = shared, "e-1" })
				r.call("gone", team.Call{Prompt: "tidy the zanzibar ledger export"})
				r.call("gone", team.Call{Then: team.Gone})
				r.call("alice", team.Call{Prompt: "rewrite the zanzibar ledger export for the auditors"})
				r.edit("alice", "ledger.go")
				r.edit("bob", "ledger.go")
				r.intend("bob", "rewrite the ledger export for the auditors")
				r.intend("carol", "document the ledger export format and its columns")
				r.call("carol", team.Call{Prompt: "rewrite the zanzibar ledger export for the auditors\nand quickly"})
				r.note("bob", "The ledger export is in UTC.")
				r.catchUp(calls("read_team", `{}`, "read_team", `{"agent":"alice"}`, "read_team", `{"agent":"gone"}`,
					"search_notes", `{"query":"ledger export"}`, "search_notes", `{"query":"what happened today"}`))
				if got := strings.Contains(r.model.Heard(), "zanzibar"); got != shared {
					t.Errorf("the model heard a prompt: %v, in:\n%s", got, r.model.Heard())
				}
				if !shared { // what the model cannot read, it is not left to decide
					r.has(r.poll("alice"), "[duplicate] bob")
				}
			})
		}
	}
}

func TestEmbeddingsWidenTheCandidates(t *testing.T) {
	r := newRig(t, config.Scaffolded, func(r *rig) { r.config.Model.Embedding = "e-1" })
	r.model.Alike("monthly report", "invoices totals")
	r.twoOnOneJob()
	r.intend("carol", "translate the footer")
	r.catchUp()
	_, nearest, _ := strings.Cut(r.last().Prompt, "Nearest in meaning")
	r.has(nearest, `alice's intent "speed up the monthly report", and bob's intent "find why`)
	r.lacks(nearest, "carol", "- bob's")

	r.note("carol", "The footer has five links.")
	r.catchUp()
	if got := r.model.Embedded(); len(got) != 4 || r.status().Day.Embedded != 4 {
		t.Errorf("embedded %q for %d tokens, want each text once, and counted", got, r.status().Day.Embedded)
	}
}

func TestAgnosticModeLeavesJudgementToTheModel(t *testing.T) {
	r := newRig(t, config.Agnostic)
	r.edit("alice", "cart.go")
	r.silent(r.edit("bob", "cart.go"))
	r.call("alice", team.Call{Message: &team.Message{To: "bob", Text: "hello"}})
	r.has(r.poll("bob"), "[message]")
	r.catchUp(modeltest.Use("alert",
		`{"to":"bob","kind":"overlap","with":"alice","target":"cart.go","text":"alice is in there."}`))
	r.has(r.last().System, "keep the team coherent")
	r.has(r.last().Prompt, "to bob, kind overlap, with alice, target cart.go")
	r.has(r.poll("bob"), `[overlap] Huddle's model advises, about alice and cart.go: "alice is in there."`)
	r.silent(r.poll("alice"))

	passed, err := r.hub.Alerts(t.Context(), r.team, "alice", 2)
	r.check(err)
	if len(passed) != 1 || passed[0].Stage() != team.StagePassed {
		t.Fatalf("alice's alerts are %+v, want the one that the model passed over", passed)
	}
	why, err := r.hub.Why(t.Context(), r.team, passed[0].ID)
	r.check(err)
	r.has(why.Unsaid, "m-1, which decided against")
	r.has(r.log(), "alice is not told [overlap] bob: cart.go")
	r.lacks(r.log(), "bob is not told")
}

func TestEachTeamGetsARound(t *testing.T) {
	r := newRig(t, config.Scaffolded)
	r.poll("bob")
	for range 100 {
		r.note("alice", strings.Repeat("chatter ", 200))
	}
	r.model.Play(modeltest.Stall())
	r.start()
	testbed.Eventually(t, "the busy team's batch", func() bool { return len(r.model.Requests()) == 1 })
	for i := range 6 {
		r.team = fmt.Sprint("quiet-", i)
		r.poll("alice")
		r.note("bob", "a word from "+r.team)
		r.catchUp()
		r.has(r.last().Prompt, r.team)
		r.lacks(r.last().Prompt, "chatter", fmt.Sprint("quiet-", i-1))
	}
}
