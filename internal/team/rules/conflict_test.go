package rules_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/rules"
	"huddle/internal/team/target"
	"huddle/internal/team/view"
)

const repository = "/app/.git"

// worker returns a hooked agent in the checkout of the given name.
func (w *world) worker(name team.Name, checkout string) actor {
	a := w.as(
		team.Who{
			Name:    name,
			Profile: team.Profile{Repository: repository, Checkout: "/" + checkout, Branch: checkout, Hooked: true},
		},
	)
	a.poll()
	return a
}

// write reports a change that a station saw in the agent's checkout.
func (a actor) write(file target.Target, attempts ...conflict.Conflict) reply {
	a.Helper()
	c := team.Call{Touches: []team.Touch{{Action: "edit", Target: file, Checkout: a.who.Checkout}}}
	for _, attempt := range attempts {
		c.Attempts = append(c.Attempts, team.Attempt{Checkout: a.who.Checkout, Conflict: attempt})
	}
	return a.do(c)
}

// clash returns a conflict on line 3 of a file, which the second checkout changed
// last. The checkout "main" is the trunk.
func clash(file, first, second string) conflict.Conflict {
	c := conflict.Conflict{File: file, Kind: conflict.Content}
	for i, name := range []string{first, second} {
		c.Sides[i] = conflict.Side{
			Checkout: strings.TrimSuffix("/"+name, "/main"), Name: name, Path: file, Changed: time.Unix(int64(i), 0),
			Hunks: []conflict.Hunk{{Start: 3, End: 3, Lines: []string{"x = " + name}, Base: []string{"x = 0"}}},
		}
	}
	if c.Sides[0].Checkout > c.Sides[1].Checkout {
		c.Sides[0], c.Sides[1] = c.Sides[1], c.Sides[0]
	}
	return c
}

// survey gives the team a survey, in which a, b and c are checkouts unless it lists any.
func (w *world) survey(s team.Survey) []team.Awaited {
	s.Repository, s.Trunk = repository, "main"
	if s.Checkouts == nil {
		s.Checkouts = []team.Checkout{{Root: "/a", Name: "a"}, {Root: "/b", Name: "b"}, {Root: "/c", Name: "c"}}
	}
	awaited, events := w.team.Survey(s, w.now)
	w.events = append(w.events, events...)
	return awaited
}

func (w *world) find(conflicts ...conflict.Conflict) []team.Awaited {
	return w.survey(team.Survey{Conflicts: conflicts})
}

// rivals returns alice and bob, who have changed f.go in that order.
func rivals(t *testing.T) (w *world, alice, bob actor) {
	t.Helper()
	w = newWorld(t)
	alice, bob = w.worker("alice", "a"), w.worker("bob", "b")
	w.find()
	alice.intend("raise the limit")
	alice.write("f.go").silent()
	w.wait(time.Second)
	bob.write("f.go").silent()
	w.wait(time.Second)
	return w, alice, bob
}

// warned is [rivals], once both have heard that they conflict.
func warned(t *testing.T) (w *world, alice, bob actor) {
	t.Helper()
	w, alice, bob = rivals(t)
	w.find(clash("f.go", "a", "b"))
	bob.poll().says(
		`[conflict] alice (on a; "raise the limit") changed f.go…at line 3. Theirs: line 3 now "x = a", was ` +
			`"x = 0". You should yield`,
	)
	alice.poll().says(`[conflict] bob (on b) changed f.go…"x = b"…You were first, so bob should yield`)
	return w, alice, bob
}

func TestConflictIsToldOnceAndThenCleared(t *testing.T) {
	w, alice, bob := warned(t)
	w.find(clash("f.go", "b", "a")) // alice saves the file again
	alice.write("f.go").silent()
	bob.poll().silent()
	w.find()
	alice.poll().says("[cleared] Your work no longer conflicts with bob in f.go.")
	bob.poll().says("[cleared] …with alice in f.go.")
}

func TestConflictNamesAllWhoChangedTheFileThere(t *testing.T) {
	w, _, bob := rivals(t)
	w.worker("carol", "a").write("f.go")
	w.find(clash("f.go", "a", "b"))
	bob.poll().says("[conflict] carol (on a), along with alice, changed f.go")
}

func TestConflictSaysWhyASecretIsNotQuoted(t *testing.T) {
	w, _, bob := rivals(t)
	w.find(clash(".env", "a", "b"))
	bob.poll().says("[conflict] …Theirs: line 3 (not quoted: the file may hold secrets).")
}

func TestConflictThatEndsUnheardIsNeverTold(t *testing.T) {
	w, alice, _ := rivals(t)
	w.find(clash("f.go", "a", "b"))
	alice.become(team.Idle)
	w.find()
	alice.poll().silent()
}

func TestNewcomerToAFileYieldsWhoeverSavedLast(t *testing.T) {
	w, alice, bob := rivals(t)
	w.survey(team.Survey{Checkouts: []team.Checkout{{Root: "/a", Changed: []string{"f.go"}}, {Root: "/b"}}})
	w.find(clash("f.go", "b", "a"))
	alice.poll().says("You were first")
	bob.poll().says("You should yield")
}

func TestStashAndPopChangeNothing(t *testing.T) {
	w, alice, bob := warned(t)
	w.find()
	bob.poll().says("[cleared]")
	w.find(clash("f.go", "b", "a"))
	alice.poll().silent()
	bob.poll().says("[conflict] …You should yield")
	w.find()
	alice.poll().says("[cleared]")
}

func TestHoldIsOnceAndItsRepeatIsSilent(t *testing.T) {
	w := newWorld(t)
	alice, bob, c := w.worker("alice", "a"), w.worker("bob", "b"), clash("f.go", "a", "b")
	w.find()
	alice.write("f.go")
	contains(
		t,
		bob.write("f.go", c).Hold,
		`[conflict] alice…with this edit at line 3…"x = a"…You should yield…repeat it`,
	)
	equal(t, "changes of a held edit", bob.status().Changes, 0)
	alice.poll().silent()
	equal(t, "second hold", bob.write("f.go", c).Hold, "")
	w.find(c)
	bob.poll().silent()
	alice.poll().says("[conflict] bob")
	w.find()
	bob.poll().says("[cleared]")
}

func TestAfterAHoldAnyOtherConflictIsTold(t *testing.T) {
	reworked := clash("f.go", "a", "b")
	reworked.Sides[1].Hunks[0].Lines = []string{"x = reworked"}
	for want, c := range map[string]conflict.Conflict{
		"You should yield": reworked,
		"You were first":   clash("f.go", "b", "a"),
	} {
		w, _, bob := rivals(t)
		bob.write("f.go", clash("f.go", "a", "b"))
		w.find(c)
		bob.poll().says("[conflict] alice…" + want)
	}
}

func TestHoldThatWasNotCarriedComesAgain(t *testing.T) {
	w, _, bob := rivals(t)
	attempt := team.Call{Attempts: []team.Attempt{{Checkout: "/b", Conflict: clash("f.go", "a", "b")}}}
	w.settle(bob.lease(attempt).Receipt, false)
	r := bob.do(attempt)
	r.silent()
	contains(t, r.Hold, "[conflict] alice")
}

func TestWhatHoldsNoEdit(t *testing.T) {
	generated, inherited := clash("f.go", "a", "b"), clash("f.go", "a", "b")
	generated.Generated, inherited.Inherited = true, true
	for name, c := range map[string]conflict.Conflict{
		"generated":  generated,
		"inherited":  inherited,
		"unattended": clash("f.go", "c", "b"),
	} {
		_, _, bob := rivals(t)
		equal(t, name, bob.write("f.go", c).Hold, "")
	}
}

func TestYielderHearsOfTheLanding(t *testing.T) {
	w, alice, bob := warned(t)
	awaited := w.find()
	equal(t, "awaited", len(awaited), 1)
	equal(t, "recognised", awaited[0].In(clash("f.go", "a", "b").Sides[0].Hunks), true)
	equal(t, "recognised in another's lines", awaited[0].In(clash("f.go", "b", "c").Sides[1].Hunks), false)
	alice.poll().says("[cleared]")
	equal(t, "still awaited", len(w.survey(team.Survey{Landed: awaited})), 0)
	bob.poll().says("[cleared] alice's work on f.go has reached main")
	alice.poll().silent()
}

func TestWhoeverGivesWayHearsOfTheLanding(t *testing.T) {
	w, alice, _ := warned(t)
	alice.write("f.go")
	w.find()
	alice.poll().says("[cleared]")
	w.survey(team.Survey{Landed: w.find()})
	alice.poll().says("bob's work on f.go has reached main")
}

func TestConflictThatLandsIsOneAlert(t *testing.T) {
	w, _, bob := warned(t)
	s := team.Survey{Conflicts: []conflict.Conflict{clash("f.go", "main", "b")}}
	s.Landed = w.survey(s)
	w.survey(s)
	bob.poll().says("[conflict] alice's work, which has reached main, changed f.go…rebase on or merge main")
}

func TestWhoAnswersForACheckout(t *testing.T) {
	t.Run("one who has finished, and not a bystander", func(t *testing.T) {
		w, alice, bob := rivals(t)
		carol := w.worker("carol", "a")
		w.find(clash("f.go", "a", "b"))
		alice.intend("").says("[conflict] bob")
		carol.poll().silent()
		bob.poll().says("[conflict] alice (on a) changed")
	})
	t.Run("one whose touch has lapsed, without the credit", func(t *testing.T) {
		w, alice, bob := rivals(t)
		alice.become(team.Idle)
		w.wait(3 * time.Hour)
		w.sweep()
		bob.write("f.go")
		w.find(clash("f.go", "a", "b"))
		bob.poll().says("[conflict] Work in the checkout of alice (on a) changed")
		alice.poll().says("[conflict] bob")
	})
	t.Run("a subagent, and then its parent", func(t *testing.T) {
		w := newWorld(t)
		alice := w.worker("alice", "a")
		sub := alice.subagent("x")
		sub.write("f.go")
		w.find(clash("f.go", "b", "a"))
		alice.poll().silent()
		sub.poll().says("[conflict]")
		sub.become(team.Gone)
		alice.poll().says("[conflict]")
	})
	t.Run("a subagent in a worktree of its own", func(t *testing.T) {
		w, alice, _ := rivals(t)
		sub := alice.subagent("x")
		sub.who.Checkout = "/c"
		sub.write("f.go")
		w.find(clash("f.go", "a", "c"))
		sub.poll().says("[conflict] alice…You should yield")
		alice.poll().says("[conflict] alice.1")
	})
}

func TestWorkLeftBehindIsNamedForItsCheckoutAndAgesOut(t *testing.T) {
	w, alice, bob := rivals(t)
	alice.become(team.Gone)
	s := team.Survey{
		Conflicts: []conflict.Conflict{clash("f.go", "a", "b")},
		Checkouts: []team.Checkout{{Root: "/a", Name: "a", LastChange: w.now}},
	}
	w.survey(s)
	bob.poll().says("[conflict] Work left in checkout a (no other agent is there) changed f.go")
	w.wait(team.Abandonment + time.Hour)
	w.sweep()
	w.worker("carol", "b").poll().silent()
	equal(t, "conflicts", len(view.Status(w.team.At(w.now)).Conflicts), 0)
}

func TestQuietCheckoutIsNeitherNewsNorOver(t *testing.T) {
	w, alice, bob := warned(t)
	w.survey(
		team.Survey{
			Checkouts: []team.Checkout{{Root: "/a", Quiet: true}},
			Conflicts: []conflict.Conflict{clash("g.go", "a", "b")},
		},
	)
	bob.poll().silent()
	w.find(clash("f.go", "a", "b"))
	bob.poll().silent()
	alice.poll().silent()
}

func TestGeneratedFilesGetOneMention(t *testing.T) {
	w, _, bob := rivals(t)
	var locks []conflict.Conflict
	for i, file := range []string{"go.sum", "yarn.lock", "x.pb.go"} {
		locks = append(locks, clash(file, "a", "b"))
		locks[i].Generated = true
	}
	w.find(locks[:2]...)
	r := bob.poll()
	r.says("the generated file go.sum too. Nothing to do now")
	lacks(t, r.Alerts[0], "x = a", "yield")
	w.find(locks...)
	bob.poll().silent()
	w.find()
	bob.poll().silent()
}

func TestLostContextBringsAConflictBack(t *testing.T) {
	_, _, bob := warned(t)
	bob.do(team.Call{Lost: team.LostDetail}).says("[conflict] alice")
	bob.poll().silent()
}

func TestRestartNeitherRepeatsNorLosesAConflict(t *testing.T) {
	w, alice, bob := rivals(t)
	w.find(clash("f.go", "a", "b"))
	bob.poll().says("[conflict]")
	alice.become(team.Idle)
	w.team = replay(t, w.events)
	alice.poll().silent() // nothing is known of the checkouts yet
	w.find(clash("f.go", "b", "a"))
	alice.poll().says("You were first")
	bob.poll().silent()
}

// crowdOn returns the conflicts among n checkouts, each with an agent, in one file.
func crowdOn(n int) (all []conflict.Conflict) {
	for j := range n {
		for i := range j {
			all = append(all, clash("f.go", fmt.Sprintf("w%02d", i), fmt.Sprintf("w%02d", j)))
		}
	}
	return all
}

func TestCrowdInOneFileIsNotToldOneByOne(t *testing.T) {
	const n = 12
	w, heard := newWorld(t), 0
	first := w.worker("first", "w00")
	for i := 1; i < n; i++ {
		next := w.worker(team.Name(fmt.Sprint("next", i)), fmt.Sprintf("w%02d", i))
		w.find(crowdOn(i + 1)...)
		next.poll().says("You should yield")
		heard += len(first.poll().Alerts)
	}
	equal(t, "conflicts heard of", heard, 3)
	equal(t, "sides in the status", len(view.Status(w.team.At(w.now)).Conflicts[0].Between), n)
	for i := n - 1; i > 0; i-- {
		w.find(crowdOn(i)...)
		equal(t, fmt.Sprint("cleared with checkouts left: ", i), first.poll().has(team.Cleared), i <= 3)
	}
}

func TestManyFilesAreFewAlerts(t *testing.T) {
	w, _, bob := rivals(t)
	var all []conflict.Conflict
	for i := range 200 {
		all = append(all, clash(fmt.Sprintf("f%03d.go", i), "a", "b"))
	}
	w.find(all...)
	bob.poll().says("f000.go", "f001.go", "f002.go", "f003.go…Also in conflict…and 191 more")
	w.find()
	bob.poll().says("[cleared] …and 195 more")
}

func TestStatusSetsCleanCheckoutsApart(t *testing.T) {
	w, _, bob := rivals(t)
	w.survey(team.Survey{
		Conflicts: []conflict.Conflict{clash("f.go", "a", "b")},
		Shared:    []conflict.Shared{{File: "f.go", Checkouts: []string{"/a", "/b", "/c"}}},
	})
	contains(
		t,
		bob.ask("who is in f.go?"),
		"Merge conflicts:\n- f.go: a, b (by alice, bob)",
		"merging cleanly:\n- f.go: c",
	)
}

func TestNoLineOfAConflictIsStored(t *testing.T) {
	w, _, bob := warned(t)
	bob.write("g.go", clash("g.go", "a", "b"))
	data, err := json.Marshal(w.events)
	if err != nil {
		t.Fatal(err)
	}
	lacks(t, string(data), "x = ")
}

func TestStaleNamesWhoChangedTheFile(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.worker("alice", "a"), w.worker("bob", "a")
	changed := func(file string, unsure bool) team.Call {
		return team.Call{
			Stale: []team.Stale{
				{
					Checkout: "/a",
					Path:     file,
					ReadAt:   w.now,
					Unsure:   unsure,
					Hunks:    clash(file, "a", "b").Sides[1].Hunks,
				},
			},
		}
	}
	alice.do(changed("f.go", false)).says(`[stale] Someone else changed f.go…line 3 now "x = b", was "x = 0"`)
	alice.do(changed("f.go", true)).silent()
	bob.write("f.go")
	alice.do(changed("f.go", true)).says("[stale] bob changed f.go")
	alice.subagent("x").write("g.go")
	alice.do(changed("g.go", false)).silent()
}

// BenchmarkCrowdedFile measures 50 checkouts that all conflict in one file.
func BenchmarkCrowdedFile(b *testing.B) {
	const n = 50
	crowded, now := rules.New(rules.Options{}), time.Now()
	call := func(i int) {
		root := fmt.Sprintf("/w%02d", i%n)
		who := team.Who{Name: team.Name(root[1:]), Profile: team.Profile{Repository: repository, Checkout: root}}
		r, _, err := crowded.Do(
			team.Call{Who: who, Touches: []team.Touch{{Action: "edit", Target: "f.go", Checkout: root}}},
			now,
		)
		if err != nil {
			b.Fatal(err)
		}
		crowded.Settle(r.Receipt, true, now)
	}
	all, fewer := team.Survey{
		Repository: repository,
		Conflicts:  crowdOn(n),
	}, team.Survey{
		Repository: repository,
		Conflicts:  crowdOn(n - 1),
	}
	crowded.Survey(all, now)
	for i := range n {
		call(i)
	}
	for name, step := range map[string]func(i int){
		"call":   call,
		"survey": func(int) { crowded.Survey(all, now) },
		"leave and come back": func(int) {
			for _, s := range []team.Survey{fewer, all} {
				crowded.Survey(s, now)
				for i := range n {
					call(i)
				}
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				step(i)
			}
		})
	}
}
