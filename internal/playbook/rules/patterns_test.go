package rules_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/playbook/rules"
)

func TestBriefRanksTheRules(t *testing.T) {
	f := newFolder(t, files{shopState: "phase: CEO_GATE"})
	f.expect("qa", "", rules.ReasonNone)
	f.files[shopState] = "phase: DEPLOY"
	f.expect("qa", "", rules.ReasonPhase, "the person says go")
	f.files["dispatch/quality.md"] = "| Priority | Agent | Task | Source |\n|-|-|-|-|\n" +
		"| P2 | QA | Try the basket | builder |"
	f.expect("qa", "", rules.ReasonHandoff, "Try the basket")
	f.files[shopState] = "phase: DEVELOP"
	f.expect("qa", "", rules.ReasonTurn, "turn take qa --product shop", "Try the basket")
	f.files[blogState] = "phase: EVOLVE_B\n\n| # | Type | Priority | Description |\n|-|-|-|-|\n" +
		"| 1 | feature | P0 | a |\n| 2 | Bug | P1 | Slow feed |\n| 3 | bug | P0 | ~~old~~ |"
	if brief := f.expect("builder", "shop", rules.ReasonPriority, "P1", "Slow feed"); brief.Product != "blog" {
		t.Errorf("the bug is in %s", brief.Product)
	}
	f.files[rules.HaltFile], f.files[shopState] = "Current: ACTIVE", "phase: nonsense"
	f.expect("qa", "", rules.ReasonHalted)
}

func TestTurns(t *testing.T) {
	f := newFolder(t, nil)
	refused(f, "qa's turn", take("builder", "shop"))
	refused(f, "does not work", take("auditor", "shop"))
	refused(f, "take it first", finish("qa"))
	do(f, take("qa", "shop"))
	f.expect("qa", "", rules.ReasonTurn, "You hold the turn")
	refused(f, "qa holds", finish("builder"))

	f.now = f.now.Add(rules.DefaultTurnTTL) // the holder has crashed
	refused(f, "qa's turn", take("builder", "shop"))
	do(f, take("qa", "shop"))
	if turn := do(f, finish("qa")); !cmp.Equal(turn.Next, []string{"builder"}) {
		t.Errorf("next is %v", turn.Next)
	}
	for state, may := range map[string][2]bool{
		"last_actor: none":         {true, true},
		"":                         {true, true},
		"last_actor: ceo_approved": {true, false},
		"last_actor: builder\nautonomous_build: TRUE":           {true, true},
		"last_actor: builder\nbugs_active: 1\nbug_priority: p0": {true, true},
		"last_actor: builder\nbugs_active: 2\nbug_priority: P2": {false, true},
	} {
		for i, agent := range []string{"builder", "qa"} {
			folder := newFolder(t, files{shopState: "phase: DEVELOP\n" + state})
			if _, err := try(folder, take(agent, "")); (err == nil) != may[i] {
				t.Errorf("%q: %s's take gave %v", state, agent, err)
			}
		}
	}
}

func TestABugElsewhereComesBeforeATurn(t *testing.T) {
	f := newFolder(t, files{blogState: "phase: EVOLVE\nbugs_active: 1\nbug_priority: P0"})
	refused(f, "P0 bug in blog", take("builder", "shop"))
	f.files[rules.PlanFile] = `fixers = ["engineering"]`
	f.expect("devops", "", rules.ReasonPriority)
	f.expect("qa", "", rules.ReasonTurn)
	do(f, halt("blog"))
	f.expect("devops", "", rules.ReasonNone)
}

func TestAProductMayBeOnlyInThePipeline(t *testing.T) {
	f := newFolder(t, files{rules.PipelineFile: "| Phase | Product |\n|-|-|\n| develop | My App |\n| KILLED | old |"})
	do(f, take("builder", "my-app"))
	f.expect("builder", "My App", rules.ReasonTurn, "You hold")
	f.expect("builder", "old", rules.ReasonNone)
}

// Whatever is tried, in whatever order, finished turns alternate, a brief offers
// exactly the turns that can be taken, and the file's other lines stay.
func TestTurnsAlwaysAlternate(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 1))
		f := newFolder(t, nil)
		last := "builder"
		for range 60 {
			agent := []string{"builder", "qa"}[r.IntN(2)]
			switch r.IntN(4) {
			case 0:
				f.now = f.now.Add(40 * time.Minute)
			case 1:
				b := f.board()
				brief, _ := b.Brief(agent, "shop")
				if _, err := try(f, take(agent, "shop")); (err == nil) != (brief.Act && b.Holder(b.Products[0]) == "") {
					t.Fatalf("seed %d: the brief was %+v, but the take gave %v", seed, brief, err)
				}
			default:
				if _, err := try(f, finish(agent)); err == nil {
					if want := "- phase: DEVELOP\n- last_actor: \"" + agent + "\"\n"; agent == last ||
						f.files[shopState] != want {
						t.Fatalf("seed %d: %s went after %s, leaving %q", seed, agent, last, f.files[shopState])
					}
					last = agent
				}
			}
		}
	}
}

func TestHaltAndResume(t *testing.T) {
	for _, start := range []files{
		nil,
		{
			rules.HaltFile:     "## Current: CLEAR\r\n\r\n" + scopes,
			rules.DeptHaltFile: depts + "| quality | ACTIVE | — | — | — | — |\n",
		},
		{rules.HaltFile: "## Current: HALT devops\n"},
	} {
		f := newFolder(t, start)
		for _, scope := range []string{"all", "Shop", "quality", "qa"} {
			do(f, halt(scope))
			f.expect("qa", "", rules.ReasonHalted, "a | reason")
			refused(f, "is halted", take("qa", ""))
			if lifted := do(f, resume(scope)); len(lifted) == 0 {
				t.Errorf("resuming %s lifted nothing", scope)
			}
			f.expect("qa", "", rules.ReasonTurn)
		}
		do(f, halt("shop"))
		do(f, halt("engineering"))
		do(f, resume("shop"))
		f.expect("qa", "", rules.ReasonTurn)
		f.expect("builder", "", rules.ReasonHalted)
		do(f, halt("all"))
		refused(f, "resume all", resume("engineering"))
	}
	for _, text := range []string{"HALT ALL\n", "Current: HALT ALL", "Current: CLEAR\n" + scopes + "| shop | x | | |"} {
		f := newFolder(t, files{rules.HaltFile: text})
		do(f, resume("all"))
		f.expect("qa", "", rules.ReasonTurn)
	}
	if _, err := try(newFolder(t, files{rules.HaltFile: "nonsense"}), resume("all")); err == nil {
		t.Error("a file that still means stop was said to be resumed")
	}
}

func TestHandoffs(t *testing.T) {
	const after = "\r\nProse after.\r\n"
	f := newFolder(t, files{rules.GeneralFile: "| Status | To | Mood | From | Action |\r\n|-|-|-|-|-|\r\n" + after})
	add := func(b *rules.Board) (rules.Handoff, error) {
		return b.AddHandoff(rules.NewHandoff{From: "auditor", To: "engineering", Action: "Run a | b\n| DONE |"})
	}
	h, twin := do(f, add), do(f, add)
	if h.ID == twin.ID || h.Action != "Run a | b\n| DONE |" {
		t.Fatalf("added %+v and %+v", h, twin)
	}
	move := func(id string, step rules.Step, by, note string) func(*rules.Board) (rules.Handoff, error) {
		return func(b *rules.Board) (rules.Handoff, error) { return b.MoveHandoff(id, step, by, note) }
	}
	do(f, move(twin.ID, rules.Cancel, "auditor", ""))
	f.expect("builder", "", rules.ReasonHandoff, h.ID)
	refused(f, "only its receiver", move(h.ID, rules.Take, "qa", ""))
	do(f, move(h.ID, rules.Take, "devops", ""))
	f.expect("builder", "", rules.ReasonNone)
	refused(f, "in progress", move(h.ID, rules.Take, "builder", ""))
	refused(f, "devops has taken", move(h.ID, rules.Finish, "builder", ""))
	refused(f, "in progress", move(h.ID, rules.Verify, "auditor", ""))
	do(f, move(h.ID, rules.Finish, "devops", "see (b): c"))
	f.expect("auditor", "", rules.ReasonHandoff, "is done", "see (b): c")
	refused(f, "only its sender", move(h.ID, rules.Verify, "devops", ""))
	do(f, move(h.ID, rules.Verify, "auditor", ""))
	f.expect("auditor", "", rules.ReasonNone)

	const rest = ` | engineering | — | auditor | Run a \| b<br>\| DONE \| |` + "\r\n"
	want := "| Status | To | Mood | From | Action |\r\n|-|-|-|-|-|\r\n" +
		"| VERIFIED (auditor): see (b): c" + rest + "| CANCELLED (auditor)" + rest + after
	if diff := cmp.Diff(want, f.files[rules.GeneralFile]); diff != "" {
		t.Error(diff)
	}
}

func TestEscalationKeepsItsTrailAndBringsTheAnswerBack(t *testing.T) {
	f := newFolder(
		t,
		files{
			rules.BlockersFile: "| # | Date | Product | Blocker | Requested By | Status |\n|-|-|-|-|-|-|\n" +
				"| 7 | d | | Buy a domain? | Intelligence | PENDING |\n",
		},
	)
	id := do(f, func(b *rules.Board) (rules.Escalation, error) {
		return b.Escalate(rules.NewEscalation{From: "builder", Product: "shop", Question: "Cards | cash?"})
	}).ID
	raise := func(b *rules.Board) (rules.Escalation, error) { return b.Raise(id, "devops", "not ours") }
	answer := func(by string) func(*rules.Board) (rules.Escalation, error) {
		return func(b *rules.Board) (rules.Escalation, error) { return b.Answer("8", by, "Both.") }
	}
	f.expect("devops", "", rules.ReasonHandoff, "Cards | cash?")
	f.expect("auditor", "", rules.ReasonNone)
	do(f, raise)
	f.expect("devops", "", rules.ReasonNone)
	f.expect("auditor", "", rules.ReasonHandoff)
	do(f, raise)
	refused(f, "already with the person", raise)
	refused(f, "only they", answer("auditor"))
	if items := f.board().ForPerson(); len(items) != 2 {
		t.Errorf("the person has %v", items)
	}
	f.expect("builder", "", rules.ReasonNone)
	e := do(f, answer(rules.Person))
	if len(e.Trail) != 2 || e.Trail[0].File != "dispatch/engineering.md" || e.Trail[1].File != rules.GeneralFile ||
		e.Trail[1].By != "devops" {
		t.Errorf("the trail is %+v", e.Trail)
	}
	f.expect("builder", "", rules.ReasonHandoff, `person answered: "Both."`)
	do(f, func(b *rules.Board) (rules.Escalation, error) { return b.CloseEscalation(id, "builder") })
	f.expect("builder", "", rules.ReasonNone)

	pending := f.files[rules.BlockersFile]
	for _, typed := range []string{"**Approved** - the .org", "Take the .org"} {
		f.files[rules.BlockersFile] = strings.Replace(pending, "PENDING", typed, 1)
		f.expect("researcher", "", rules.ReasonHandoff, "the .org")
	}
}

func TestAQuestionThatNobodyWouldSeeGoesBackToItsAsker(t *testing.T) {
	f := newFolder(t, nil)
	do(f, func(b *rules.Board) (rules.Escalation, error) {
		return b.Escalate(rules.NewEscalation{From: "auditor", Question: "Who signs?"})
	})
	f.expect("auditor", "", rules.ReasonHandoff, "escalation raise")
}

func TestDueOncePerScheduledTime(t *testing.T) {
	zone := func(name string) *time.Location {
		loc, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		return loc
	}
	york, lisbon := zone("America/New_York"), zone("Europe/Lisbon")
	autumn := time.Date(2030, 11, 3, 0, 10, 0, 0, york)
	spring := time.Date(2030, 3, 10, 0, 10, 0, 0, york)
	for _, c := range []struct {
		name, cron string
		from       time.Time
		step, span time.Duration
		flyTo      *time.Location
		want       int
	}{
		{"the repeated hour", "30 1 * * *", autumn, time.Minute, 12 * time.Hour, nil, 1},
		{"the skipped hour", "30 2 * * *", spring, time.Minute, 12 * time.Hour, nil, 1},
		{"hourly through autumn", "hourly", autumn, time.Minute, 5 * time.Hour, nil, 5},
		{"hourly through spring", "hourly", spring, time.Minute, 5 * time.Hour, nil, 5},
		{"a week asleep", "3h", autumn, 7 * 24 * time.Hour, 7 * 24 * time.Hour, nil, 1},
		{"a flight west", "daily", time.Date(2030, 6, 1, 8, 0, 0, 0, lisbon), time.Minute, 12 * time.Hour, york, 1},
		{"on demand", "on-demand", autumn, time.Hour, 48 * time.Hour, nil, 0},
	} {
		table, err := newFolder(t, nil).board().Timetable(rules.Agent{Name: "qa", Frequency: c.cron})
		if err != nil {
			t.Fatal(err)
		}
		due := func(since, now time.Time) bool {
			next := table.Next(since, now)
			return !next.IsZero() && !next.After(now)
		}
		runs := 0
		since := c.from
		for now := c.from.Add(c.step); now.Sub(c.from) <= c.span; now = now.Add(c.step) {
			if due(since, now) {
				runs++
				since = now
				if c.flyTo != nil {
					now = now.In(c.flyTo)
				}
			}
		}
		if runs != c.want || due(since, since.Add(-48*time.Hour)) {
			t.Errorf("%s: %d runs, want %d, and none when the clock is set back", c.name, runs, c.want)
		}
	}
}
