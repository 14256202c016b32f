package rules_test

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"huddle/internal/playbook/rules"
)

const day = 24 * time.Hour

// A scheduled folder carries out its agenda, one step at a time.
type scheduled struct {
	*folder
	running map[string]rules.Start
}

// newScheduled has a shop in a phase, and then the overrides.
func newScheduled(t *testing.T, phase string, overrides files) *scheduled {
	t.Helper()
	s := &scheduled{newFolder(t, files{shopState: inPhase(phase)}), map[string]rules.Start{}}
	maps.Copy(s.files, overrides)
	return s
}

func inPhase(phase string) string { return "- phase: " + phase + "\n- last_actor: none\n" }

func (s *scheduled) evidence() rules.Evidence {
	names := slices.Sorted(maps.Keys(s.files))
	return rules.Evidence{
		Digest: func(covers func(string) bool) (digest string, _ error) {
			for _, name := range names {
				if covers(name) {
					digest += name + s.files[name]
				}
			}
			return digest, nil
		},
		Sign:     func(seal string) (string, error) { return seal, nil },
		Signed:   func(seal, signature string) bool { return seal == signature },
		Accepted: func(string) bool { return true },
		Exists: func(globs []string) bool {
			return slices.ContainsFunc(names, func(name string) bool {
				matches, _ := path.Match(globs[0], name)
				return matches
			})
		},
	}
}

func (s *scheduled) agenda() rules.Agenda {
	s.Helper()
	return do(s.folder, func(b *rules.Board) (rules.Agenda, error) { return b.Agenda(s.evidence()) })
}

// next checks the agenda's tasks, each given as "AGENT PRODUCT REASON", and starts those that run an agent.
// It returns their briefs.
func (s *scheduled) next(want ...string) (briefs string) {
	s.Helper()
	agenda := s.agenda()
	var got []string
	for _, t := range agenda.Tasks {
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(t.Agent, t.Product, t.Reason)), " "))
	}
	if !slices.Equal(got, want) {
		s.Fatalf("the tasks are %q, want %q; the outlooks are %+v", got, want, agenda.Outlooks())
	}
	for _, t := range agenda.Tasks {
		if t.Agent != "" {
			start := do(s.folder, func(b *rules.Board) (rules.Start, error) { return b.StartRun(t, s.evidence()) })
			s.running[t.Agent] = start
			briefs += start.Brief.String()
		}
	}
	return briefs
}

func (s *scheduled) end(agent string, outcome rules.Outcome, tokens int64, note string) {
	s.Helper()
	s.now = s.now.Add(time.Second)
	start := s.running[agent]
	start.Run.Outcome = outcome
	start.Run.Tokens = &tokens
	start.Run.Note = note
	do(s.folder, func(b *rules.Board) (rules.Run, error) { return start.Run, b.EndRun(start) })
}

func (s *scheduled) succeed(agents ...string) {
	s.Helper()
	for _, agent := range agents {
		s.end(agent, rules.Succeeded, 1000, "")
	}
}

// work changes a file in the agent's run, and ends the run.
func (s *scheduled) work(agent, file string) {
	s.Helper()
	s.files[file] += "more\n"
	s.succeed(agent)
}

// waits checks that nothing starts, and returns the first product's most pressing wait.
func (s *scheduled) waits(kind rules.WaitKind, stuck bool) rules.Wait {
	s.Helper()
	s.next()
	waits := s.agenda().Products[0].Waits
	if len(waits) == 0 || waits[0].Kind != kind || waits[0].Stuck != stuck {
		s.Fatalf("the waits are %+v, want %s, stuck: %t", waits, kind, stuck)
	}
	return waits[0]
}

func (s *scheduled) decide(by string, approved bool, note string) rules.Approval {
	s.Helper()
	return do(s.folder, func(b *rules.Board) (rules.Approval, error) {
		return b.Decide(by, "shop", approved, note, s.evidence())
	})
}

func (s *scheduled) handoff(to, product string) string {
	s.Helper()
	n := rules.NewHandoff{From: rules.Person, To: to, Product: product, Action: "Do it by " + s.now.String()}
	return do(s.folder, func(b *rules.Board) (rules.Handoff, error) { return b.AddHandoff(n) }).ID
}

func (s *scheduled) step(id string, step rules.Step, by string) {
	s.Helper()
	do(s.folder, func(b *rules.Board) (rules.Handoff, error) { return b.MoveHandoff(id, step, by, "") })
}

// checkGates records a check of the shop's gates that did not move it.
func (s *scheduled) checkGates(outcome rules.Outcome, note string) {
	s.Helper()
	s.next("shop gates")
	do(s.folder, func(b *rules.Board) (rules.Run, error) {
		check, err := b.BeginGateCheck(rules.Task{Product: "shop", Reason: rules.ReasonGates}, s.evidence())
		if err != nil {
			return check, err
		}
		check.Outcome = outcome
		check.Note = note
		return check, b.EndGateCheck(check)
	})
}

func (s *scheduled) says(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

// twoPhases returns a plan in which WORK has these settings, and DONE follows it.
func twoPhases(settings string) files {
	return files{rules.PlanFile: "[[phase]]\nname = 'WORK'\n" + settings + "\n[[phase]]\nname = 'DONE'\n"}
}

func TestTurnsEndWithTheReviewersApproval(t *testing.T) {
	s := newScheduled(t, "DEVELOP", nil)
	s.next("builder shop turn")
	s.next()
	s.work("builder", "main.go")
	s.next("qa shop turn")
	if got := s.decide("qa", false, "The total is wrong").SentTo; got != "DEVELOP" {
		t.Errorf("it was sent to %s", got)
	}
	s.end("qa", rules.Errored, 5, "crashed before passing on its turn")
	s.says(s.next("builder shop turn"), "The total is wrong", "Your last run", "by itself")
	s.work("builder", "main.go")
	s.next("qa shop turn")
	s.decide("qa", true, "")
	refused(s.folder, "waits for qa to finish", func(b *rules.Board) (*rules.Product, error) {
		p, _, err := b.MayAdvance("qa", "shop", s.evidence())
		return p, err
	})
	s.succeed("qa")
	s.next("shop gates")
}

func TestARunThatChangedNothingWaitsForAChangeOrADay(t *testing.T) {
	s := newScheduled(t, "RESEARCH", nil)
	s.next("researcher shop phase")
	s.end("researcher", rules.Succeeded, 9, "I found nothing")
	w := s.waits(rules.WaitChange, true)
	s.says(fmt.Sprint(s.board().Check(s.evidence())), "shop is stuck", "I found nothing", "run researcher")
	if wake := s.agenda().Wake; !wake.Equal(w.Until) || w.Until.Sub(w.Run.Started) != day {
		t.Errorf("it wakes at %v, and waits with %+v", wake, w)
	}
	s.files["products/blog/notes.md"] = "Another product's file."
	s.now = w.Until.Add(-time.Second)
	s.next()
	s.now = w.Until
	s.says(s.next("researcher shop phase"), "I found nothing")
	s.succeed("researcher")
	s.files[shopState] += "- remaining: Look at the queues\n"
	s.next("researcher shop phase")
}

func TestAnAgentThatNeverFinishesGetsOneRunADay(t *testing.T) {
	s := newScheduled(t, "RESEARCH", nil)
	for range 5 {
		s.next("researcher shop phase")
		s.work("researcher", "notes.md")
	}
	s.now = s.waits(rules.WaitLimit, true).Until
	s.next("researcher shop phase")
	s.work("researcher", "notes.md")
	s.waits(rules.WaitLimit, true)
}

func TestEndlessRejectionsAreLimitedButThePersonIsHeard(t *testing.T) {
	s := newScheduled(t, "DEVELOP", nil)
	for range 10 {
		s.next("builder shop turn")
		s.work("builder", "main.go")
		s.next("qa shop turn")
		s.decide("qa", false, "No")
		s.succeed("qa")
	}
	s.waits(rules.WaitLimit, true)
	s.handoff("builder", "shop")
	s.next("builder shop turn")
}

func TestFailuresBackOff(t *testing.T) {
	for tokens, want := range map[int64]string{
		0:    "[1m0s 4m0s 16m0s 1h0m0s 1h0m0s 1h0m0s 1h0m0s]",
		1000: "[1m0s 4m0s 16m0s 1h4m0s 4h16m0s 17h4m0s 24h0m0s]",
	} {
		s := newScheduled(t, "DEVELOP", nil)
		var delays []time.Duration
		for i := range 7 {
			if brief := s.next("builder shop turn"); i > 0 {
				s.says(brief, `failed: "429"`)
			}
			s.end("builder", rules.Errored, tokens, "429")
			w := s.waits(rules.WaitRetry, i >= 3)
			delays = append(delays, w.Until.Sub(s.now))
			s.now = w.Until
		}
		if got := fmt.Sprint(delays); got != want {
			t.Errorf("after runs of %d tokens, the delays are %s", tokens, got)
		}
	}
}

func TestARateLimitHoldsAnAgentOnEveryProductButNotFromABug(t *testing.T) {
	s := newScheduled(t, "DEVELOP", files{blogState: inPhase("DEVELOP")})
	s.next("builder blog turn")
	s.end("builder", rules.Errored, 0, "429")
	s.next()
	s.files[shopState] += "- bugs_active: 1\n- bug_priority: P0\n"
	s.next("builder shop priority")
}

func TestWorkThatWasCutShortIsFinished(t *testing.T) {
	s := newScheduled(t, "CEO_GATE", nil)
	id := s.handoff("builder", "shop")
	s.next("builder shop handoff")
	s.step(id, rules.Finish, "builder")
	s.end("builder", rules.TimedOut, 50, "too slow")
	s.now = s.waits(rules.WaitRetry, false).Until
	s.says(s.next("builder shop unfinished"), "cut short", "too slow")
	s.succeed("builder")
	s.waits(rules.WaitApproval, false)
}

func TestABugIsOpenAgainIfItsFixDidNotLand(t *testing.T) {
	s := newScheduled(t, "EVOLVE", nil)
	bug := do(s.folder, func(b *rules.Board) (rules.Bug, error) {
		return b.AddBug(rules.Person, rules.NewBug{Priority: "P0", Text: "It loses orders"})
	})
	for _, outcome := range []rules.Outcome{rules.Errored, rules.Succeeded} {
		s.says(s.next("builder shop priority"), "It loses orders")
		do(s.folder, func(b *rules.Board) (rules.Bug, error) { return b.ClearBug(bug.ID, "builder", "") })
		s.end("builder", outcome, 5, "")
		s.now = s.now.Add(time.Minute)
	}
	s.says(s.files[shopState], "DONE (builder)")
}

func TestAnAnswerStartsItsAskerOnce(t *testing.T) {
	s := newScheduled(t, "WORK", twoPhases("gates = [{ approval = 'person' }]"))
	asked := do(s.folder, func(b *rules.Board) (rules.Escalation, error) {
		return b.Escalate(rules.NewEscalation{From: "qa", Tier: rules.TierPerson, Product: "shop", Question: "Cards?"})
	})
	do(s.folder, func(b *rules.Board) (rules.Escalation, error) { return b.Answer(asked.ID, rules.Person, "Cash") })
	for _, outcome := range []rules.Outcome{rules.Errored, rules.Succeeded} {
		s.says(s.next("qa shop handoff"), "Cash")
		s.end("qa", outcome, 5, "")
		s.now = s.now.Add(time.Minute)
	}
	s.waits(rules.WaitApproval, false)
}

func TestALostRunIsTriedAgain(t *testing.T) {
	s := newScheduled(t, "DEVELOP", nil)
	s.next("builder shop turn")
	s.now = s.now.Add(rules.DefaultTimeLimit + 5*time.Minute) // its work may be under test
	s.next()
	s.now = s.agenda().Wake
	s.says(s.next("builder shop turn"), "its scheduler was killed")
}

func TestProductsTakeTurnsFairly(t *testing.T) {
	s := newScheduled(t, "RESEARCH", files{
		blogState:               inPhase("RESEARCH"),
		"products/web/STATE.md": inPhase("RESEARCH"),
	})
	for range 3 {
		for _, product := range []string{"blog", "shop", "web"} {
			s.next("researcher " + product + " phase")
			s.work("researcher", "notes.md")
		}
	}
}

func TestDepartmentsWorkSideBySideAndTheGateWaitsForAll(t *testing.T) {
	s := newScheduled(t, "WORK", twoPhases(
		`agents = ["intelligence", "quality", "engineering"]`+"\ngates = [{ approval = 'qa' }]"))
	s.next("researcher shop phase", "builder shop phase", "devops shop phase")
	s.succeed("researcher", "builder")
	s.next()
	s.end("devops", rules.Errored, 0, "429")
	refused(s.folder, "waits for devops", func(b *rules.Board) (*rules.Product, error) {
		p, _, err := b.MayAdvance("builder", "shop", s.evidence())
		return p, err
	})
	s.now = s.waits(rules.WaitRetry, false).Until
	s.next("devops shop phase")
	s.succeed("devops")
	s.next("qa shop phase")
	s.decide("qa", true, "")
	s.succeed("qa")
	s.next("shop gates")
}

func TestOrdinarySubagentsAreStartedOnlyByName(t *testing.T) {
	s := newScheduled(t, "WORK", twoPhases(`agents = ["*"]`))
	s.files[rules.PlanFile] = "at_once = 9\n[schedule.qa]\ncron = 'never'\n" + s.files[rules.PlanFile]
	s.files[".claude/agents/a-linter.md"] = "---\ndescription: Lints\n---\n"
	s.next("auditor shop phase", "builder shop phase", "devops shop phase", "researcher shop phase")
	s.succeed("auditor", "builder", "devops", "researcher")
	s.files[shopState] = inPhase("DONE")
	s.handoff("all", "")
	s.next("auditor handoff")
	s.handoff("a-linter", "")
	s.next("a-linter handoff")
}

func TestARejectionSendsAProductBackToThoseWhoCanMendIt(t *testing.T) {
	for _, c := range []struct{ phase, by, want string }{
		{"POST_REFINE", "auditor", "REFINE"},
		{"CEO_GATE", rules.Person, "REFINE"},
		{"DEPLOY", rules.Person, "DEVELOP"},
	} {
		s := newScheduled(t, c.phase, nil)
		s.decide(c.by, false, "Too dear")
		if got := s.board().Products[0].Phase; got != c.want {
			t.Errorf("from %s it went to %s, want %s", c.phase, got, c.want)
		}
		brief, err := s.board().Brief("builder", "")
		s.says(fmt.Sprint(brief, err), "rejected in "+c.phase, "Too dear")
	}
}

func TestAStoredRejectionIsActedOnAndUnchangedFilesAreNotSentAgain(t *testing.T) {
	s := newScheduled(t, "DONE", twoPhases(`agents = ["builder"]`))
	s.files[rules.PlanFile] += "gates = [{ approval = 'auditor' }]\n[[phase]]\nname = 'LIVE'\n"
	seal := s.decide("auditor", true, "").Seal
	s.files[rules.ApprovalsFile] = "| Product | Phase | By | Decision | Note | Seal |\n|-|-|-|-|-|-|\n" +
		"| shop | DONE | auditor | REJECTED | No prices | " + seal + " |\n"
	s.next("shop rejected")
	do(s.folder, func(b *rules.Board) (rules.Approval, error) { return b.SendBack("shop") })
	s.says(s.next("builder shop phase"), "No prices")
	s.succeed("builder")
	s.says(s.waits(rules.WaitChange, true).Text, "since auditor rejected")
	s.files["prices.md"] = "Mended by hand."
	s.next("shop gates")
}

func TestAProductThatWaitsForThePersonCostsNothing(t *testing.T) {
	s := newScheduled(t, "DEVELOP", nil)
	s.next("builder shop turn")
	question := do(s.folder, func(b *rules.Board) (rules.Escalation, error) {
		return b.Escalate(
			rules.NewEscalation{From: "builder", Product: "shop", Question: "Cards?", Tier: rules.TierPerson},
		)
	})
	s.work("builder", "main.go")
	s.now = s.now.Add(30 * day)
	s.says(s.waits(rules.WaitAnswer, false).Text, "Cards?")
	do(s.folder, func(b *rules.Board) (rules.Escalation, error) { return b.Answer(question.ID, rules.Person, "Yes") })
	s.says(s.next("builder shop handoff"), "Yes")
	do(s.folder, func(b *rules.Board) (rules.Escalation, error) { return b.CloseEscalation(question.ID, "builder") })
	s.work("builder", "main.go")
	s.next("qa shop turn")
}

func TestAFailedCommandGoesToTheBuilderAndThePersonIsAskedLast(t *testing.T) {
	s := newScheduled(t, "WORK",
		twoPhases("agents = ['builder']\ngates = [{ command = 'smoke' }, { approval = 'person' }]"))
	s.next("builder shop phase")
	s.succeed("builder")
	s.checkGates(rules.CommandFailed, "port 80 is closed")
	s.says(s.next("builder shop phase"), "port 80 is closed")
	s.succeed("builder")
	s.checkGates(rules.CommandFailed, "port 80 is closed")
	s.waits(rules.WaitChange, true)
	s.now = s.agenda().Wake
	s.checkGates(rules.Succeeded, "")
	s.now = s.now.Add(30 * day)
	s.files["lib.go"] = "Another product's work."
	s.waits(rules.WaitApproval, false)
	s.decide(rules.Person, true, "")
	s.next("shop gates")
}

func TestAVerdictIsNotAskedAgainOnTheSameFiles(t *testing.T) {
	s := newScheduled(t, "WORK", twoPhases("agents = ['builder']\ngates = [{ verdict = 'codex', criteria = 'Clear' }]"))
	s.next("builder shop phase")
	s.work("builder", "spec.md")
	s.checkGates(rules.Errored, "429")
	s.now = s.waits(rules.WaitRetry, false).Until
	s.checkGates(rules.VerdictFailed, "It is vague")
	s.says(s.next("builder shop phase"), "It is vague")
	s.succeed("builder")
	s.now = s.waits(rules.WaitChange, true).Until
	s.next("builder shop phase")
	s.work("builder", "spec.md")
	s.next("shop gates")
}

func TestAPhaseWithNoGateEndsOnlyWithItsWorkers(t *testing.T) {
	s := newScheduled(t, "WORK", twoPhases(""))
	s.says(s.waits(rules.WaitWork, false).Text, "huddle playbook advance shop")
	s = newScheduled(t, "WORK", twoPhases("agents = ['builder']"))
	s.next("builder shop phase")
	s.succeed("builder")
	s.next("shop gates")
}

func TestALapsedApprovalIsRenewedWithNothingBesideIt(t *testing.T) {
	s := newScheduled(t, "DEVELOP", files{shopState: "- phase: DEVELOP\n- last_actor: builder\n"})
	s.next("qa shop turn")
	s.decide("qa", true, "")
	s.files[blogState] = inPhase("RESEARCH")
	s.next("researcher blog phase")
	s.succeed("qa")
	s.work("researcher", "shared.md")
	s.says(s.next("qa shop phase"), "files have changed since")
	s.next()
	s.decide("qa", true, "")
	s.succeed("qa")
	s.next("shop gates", "researcher blog phase")
}

func TestABugGoesToOneFixerAndStallsNoOtherProduct(t *testing.T) {
	const bug = "- bugs_active: 1\n- bug_priority: P0\n"
	s := newScheduled(t, "EVOLVE", files{rules.PlanFile: "fixers = ['builder']", blogState: inPhase("DEVELOP")})
	s.files[rules.PlanFile] += "\ndaily_tokens = 9_000_000"
	for range 7 { // the same words, each time a new bug
		s.files[shopState] = inPhase("EVOLVE") + bug
		s.next("builder shop priority")
		s.files[shopState] = strings.Replace(s.files[shopState], bug, "", 1)
		s.succeed("builder")
	}
	s.files[shopState] += bug
	s.next("builder shop priority")
	s.succeed("builder")
	s.next("builder blog turn")
	s.expect("builder", "", rules.ReasonTurn, "blog")
}

func TestSchedulesDriveTheLastPhase(t *testing.T) {
	s := newScheduled(t, "EVOLVE", files{
		rules.PlanFile: "[schedule.builder]\ncron = 'hourly'\n[schedule.qa]\ncron = '30 7 * * *'",
	})
	s.next("builder shop phase")
	s.work("builder", "main.go")
	var runs []string
	for end := s.now.Add(2 * day); ; {
		if s.now = s.waits(rules.WaitSchedule, false).Until; s.now.After(end) {
			break
		}
		agent := s.agenda().Tasks[0].Agent
		runs = append(runs, agent+s.now.Format(" 2 15:04"))
		s.next(agent + " shop phase")
		s.succeed(agent)
	}
	if got := strings.Join(runs, ", "); got != "builder 4 11:00, qa 5 07:30, builder 5 11:00, qa 6 07:30" {
		t.Errorf("the runs are %s", got)
	}
}

func TestAScheduleServesTheProductsInTurn(t *testing.T) {
	s := newScheduled(t, "EVOLVE", files{blogState: inPhase("EVOLVE"), rules.PlanFile: "[schedule.qa]\ncron = 'daily'"})
	s.now = s.agenda().Wake
	for _, product := range []string{"blog", "shop", "blog", "shop"} {
		s.next("qa " + product + " phase")
		s.succeed("qa")
		id := s.handoff("builder", "shop") // other work must not cost the shop its place
		s.next("builder shop handoff")
		s.step(id, rules.Finish, "builder")
		s.succeed("builder")
		s.now = s.agenda().Wake
	}
}

func TestEveryProductSaysWhyItWaits(t *testing.T) {
	for kind, overrides := range map[rules.WaitKind]files{
		rules.WaitHalt:     {rules.HaltFile: "HALT builder"},
		rules.WaitRepair:   {shopState: "phase: DEVELOP\nphase: DEPLOY\n"},
		rules.WaitTurn:     {shopState: inPhase("DEVELOP") + "- turn_held_by: qa until 2031-01-01T00:00:00Z\n"},
		rules.WaitApproval: {shopState: inPhase("CEO_GATE")},
		rules.WaitWork:     {shopState: inPhase("PAUSED")},
		rules.WaitNoAgent:  {rules.PlanFile: "[schedule.builder]\ncron = 'never'"},
		rules.WaitBudget: {rules.RunsFile: "| Started | Deadline | Agent | Outcome | Tokens |\n|-|-|-|-|-|\n" +
			"| 2030-03-04T01:00:00Z | 2030-03-04T02:00:00Z | qa | ok | 2000000 |\n"},
	} {
		newScheduled(t, "DEVELOP", overrides).waits(kind, kind == rules.WaitNoAgent)
	}
}
