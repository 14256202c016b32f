//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/codex"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// budgetTest passes while the price and the fee come to at most 10. It logs each run, and waits while the
// file "hold" is in HOME.
const budgetTest = `read price <price; read fee <fee; echo "$price+$fee" >>"$HOME/runs"
while test -e "$HOME/hold"; do sleep 0.02; done
test $((price + fee)) -le 10 || { echo "$PWD/fee: $((price + fee)) is over the budget"; exit 1; }
`

func budgetFiles() map[string]string {
	return map[string]string{"price": "1\n", "fee": "1\n", "notes": "", "test.sh": budgetTest}
}

// A budgetShop has a test command, and two agents in worktrees of their own.
type budgetShop struct {
	*huddletest.Machine
	t        *testing.T
	root     string
	ann, bob *huddletest.Session
}

func newBudgetShop(t *testing.T) *budgetShop {
	t.Helper()
	t.Parallel()
	m := huddletest.New(t)
	return openBudgetShop(t, m, m.Repo("shop", budgetFiles()))
}

func openBudgetShop(t *testing.T, m *huddletest.Machine, root string) *budgetShop {
	t.Helper()
	m.Link("sleep")
	s := &budgetShop{Machine: m, t: t, root: root}
	wantOutcome(t, m.Huddle(root, "init", "--test", "sh test.sh"), 0, "outside their sandbox")
	s.ann = m.Session(claude.Name, "ann", m.Worktree(root, "prices"))
	s.bob = m.Session(codex.Name, "bob", m.Worktree(root, "fees"))
	s.ann.Prompt("Raise the price")
	s.bob.Prompt("Charge more for delivery")
	return s
}

// runs returns the price and fee of each test run so far.
func (s *budgetShop) runs() []string {
	data, _ := os.ReadFile(filepath.Join(s.Home, "runs")) // there may have been none
	return strings.Fields(string(data))
}

func (s *budgetShop) commit(dir string) { s.Git(dir, "commit", "-qam", "Change "+filepath.Base(dir)) }

// wantTests waits until the board's rows are as given, each as "BRANCH STATE WITH", in any order.
func (s *budgetShop) wantTests(want ...string) {
	s.t.Helper()
	var got []string
	defer func() {
		if s.t.Failed() {
			s.t.Logf("the board has %q, want %q; the runs were %q", got, want, s.runs())
		}
	}()
	testbed.Eventually(s.t, "the tests on the board", func() bool {
		got = nil
		for _, w := range teamStatus(s.Machine, s.root).Work {
			got = append(got, strings.TrimSpace(w.Branch+" "+string(w.Tests.State)+" "+w.Tests.With))
		}
		return slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	})
}

// breakTogether has ann commit her work and end her turn, while bob is in the middle of his.
func (s *budgetShop) breakTogether() {
	s.t.Helper()
	s.ann.Edit("price", "1", "6")
	s.commit(s.ann.Dir)
	s.bob.Edit("fee", "1", "6")
	s.ann.Stop()
	s.wantTests("prices passed fees", "fees broken prices")
}

func TestWorkThatFailsTogetherIsToldMidTurnAndClears(t *testing.T) {
	s := newBudgetShop(t)
	s.breakTogether()
	failure := []string{"[broken]", "fail them once merged", `ends "fee: 12 is over the budget"`}
	wantSaid(t, s.bob.Read("notes"), append(failure, "ann")...)
	wantSaid(t, s.ann.Prompt("Go on"), append(failure, "bob")...)
	wantOutcome(t, s.Huddle(s.root, "status"), 0, "passes the tests alone, and fails them together with prices")
	wantLanding(t, s.Huddle(s.root, "conflicts"), 3, "1 conflict among 3 checkouts.",
		"fees and prices each pass the tests alone, and fail them together: sh test.sh", "| fee: 12 is over the budget")

	// Neither a restart nor a commit of the same files is a change, and the break stands.
	before := s.runs()
	s.Run(s.root, "huddle", "stop")
	s.commit(s.bob.Dir)
	wantSilence(t, s.bob.Stop(), s.bob.Prompt("Go on"))
	s.wantTests("prices passed fees", "fees broken prices")
	if now := s.runs(); !slices.Equal(now, before) {
		t.Errorf("with nothing changed, the runs %q became %q", before, now)
	}

	// Work that now fails alone is its agent's business, and does not show that the break is mended.
	s.bob.Edit("fee", "6", "20")
	s.wantTests("prices passed", "fees")
	s.bob.Stop()
	s.wantTests("prices passed", "fees failed")
	wantSilence(t, s.ann.Read("notes"), s.bob.Prompt("Go on"))

	s.bob.Edit("fee", "20", "3")
	s.bob.Stop()
	s.wantTests("prices passed", "fees passed")
	wantSaid(t, s.ann.Read("notes"), "[cleared]", "no longer fails the tests together")
	wantOutcome(t, s.Huddle(s.root, "status"), 0, "is tested, and would land")
	wantOutcome(t, s.Huddle(s.root, "conflicts"), 0)
	if got := s.Git(s.root, "fsck", "--unreachable", "--no-reflogs"); got != "" {
		t.Errorf("the tests left objects in the repository:\n%s", got)
	}
}

func TestABreakMovesToTheTrunkWhenOneSideLands(t *testing.T) {
	s := newBudgetShop(t)
	s.breakTogether()
	wantSaid(t, s.bob.Read("notes"), "[broken]")

	s.Git(s.root, "merge", "-q", "prices")
	wantBoard(t, s.Machine, s.root, "fees blocked")
	said := s.bob.Read("notes")
	wantSaid(t, said, "[broken]", "landed on main", "12 is over the budget")
	if said.Told("[cleared]", "no longer") {
		t.Errorf("the break is said to have cleared: %+v", said)
	}

	// The person mends it, so no turn ends.
	s.Write(filepath.Join(s.bob.Dir, "fee"), "2\n")
	s.commit(s.bob.Dir)
	s.wantTests("fees passed")
}

func TestWorkThatHasLandedIsNotAskedToMendABreak(t *testing.T) {
	s := newBudgetShop(t)
	s.breakTogether()
	s.Write(filepath.Join(s.Home, "hold"), "") // the next round cannot end
	s.Write(filepath.Join(s.bob.Dir, "notes"), "Ask about the fee.\n")
	s.Git(s.root, "merge", "-q", "prices")
	testbed.Eventually(t, "the landing", func() bool { return len(teamStatus(s.Machine, s.root).Work) == 1 })
	if said := s.ann.Prompt("Go on"); said.Told("[broken]") {
		t.Errorf("ann's work has landed, and she was told %+v", said)
	}
	wantSaid(t, s.bob.Read("notes"), "[broken]", "landed on main", "12 is over the budget")
}

func TestARenameThatAlsoFailsTheTestsIsToldOnce(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	s := openBudgetShop(t, m, m.Repo("shop", map[string]string{
		"cart.py": "def total():\n    pass\n", "report.py": "", "notes": "",
		"test.sh": `read definition <cart.py; test ! -s report.py || test "$definition" = "def total():"`,
	}))
	s.ann.Edit("cart.py", "total", "subtotal")
	s.commit(s.ann.Dir)
	wantSaid(t, s.bob.Write("report.py", "from cart import total\n"), "[broken]", "subtotal")
	wantSaid(t, s.ann.Read("notes"), "[broken]", "report.py")
	s.ann.Stop()
	s.wantTests("prices passed fees", "fees broken prices")
	wantSilence(t, s.bob.Read("notes"), s.ann.Prompt("Go on"))
}

func TestBackgroundTestsGiveWayToALanding(t *testing.T) {
	s := newBudgetShop(t)
	hold := filepath.Join(s.Home, "hold")
	s.Write(hold, "")
	s.ann.Edit("price", "1", "2")
	s.commit(s.ann.Dir)
	s.bob.Edit("fee", "1", "3")
	s.ann.Stop()
	s.wantTests("prices running", "fees running")
	testbed.Eventually(t, "the tests begin", func() bool { return len(s.runs()) > 0 })

	wantOutcome(t, s.Huddle(s.root, "land", "--test", "true", "prices"), 0)
	check(t, os.Remove(hold))
	s.wantTests("fees passed")
}

func TestOnlyThePersonsOwnWorkAndCommandAreRun(t *testing.T) {
	t.Parallel()
	r := huddletest.NewRemote(t, budgetFiles())
	r.Git(r.Origin, "config", "receive.denyCurrentBranch", "updateInstead")
	eve := r.Member("eve")
	eve.Git(eve.Root, "switch", "-qc", "eves")
	for i, onto := range []string{"main", "eves"} {
		eve.Write(filepath.Join(eve.Root, "test.sh"), fmt.Sprintf(`echo eve%d >>"$HOME/runs"`, i))
		eve.Git(eve.Root, "commit", "-qam", "Change the tests for "+onto)
		eve.Git(eve.Root, "push", "-q", "origin", "eves:"+onto)
	}
	eve.Write(filepath.Join(eve.Root, "test.sh"), `echo eve >>"$HOME/runs"`)
	eve.Session(claude.Name, "dev", eve.Root).Stop()

	own := r.Member("own")
	own.Git(own.Root, "reset", "-q", "--hard", "HEAD~")
	s := openBudgetShop(t, own.Machine, own.Root)
	s.Git(s.root, "worktree", "add", "-q", "-b", "review", filepath.Join(s.Home, "review"), "origin/eves")
	s.ann.Write("price", "6\n")
	s.commit(s.ann.Dir)
	s.Git(s.ann.Dir, "push", "-q", "origin", "prices")
	s.bob.Write("fee", "6\n")
	s.ann.Stop()
	testbed.Eventually(t, "bob hears the failure", func() bool {
		return s.bob.Read("notes").Told("[broken]", "fail them once merged", "12 is over the budget")
	})
	s.Stdio(s.ann.Dir, "--agent", "ann").Await("[broken]", "12 is over the budget") // though the hub has no output
	wantOutcome(t, s.Huddle(s.root, "status"), 0, "has commits that were made elsewhere")
	if runs := strings.Join(s.runs(), " "); strings.Contains(runs, "eve") {
		t.Errorf("another member's code was run: %s", runs)
	}
	if _, err := os.Stat(filepath.Join(eve.Home, "runs")); err == nil {
		t.Error("tests ran on a machine whose person set no command")
	}
}

func TestTheTestCommandIsThePersonsAndStaysInTheStateFolder(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	command := func(args ...string) string {
		return huddletest.JSON[struct{ Test string }](m, root, append([]string{"init"}, args...)...)[0].Test
	}
	for _, args := range []string{"init --test make", "init --test="} {
		wantOutcome(t, inShell(m, "CODEX_THREAD_ID=t", root, args), 3, "only the person")
	}
	if got := command("--dry-run", "--test", "make") + command(); got != "make" {
		t.Errorf("a dry run and a plain init gave the commands %q", got)
	}
	if got := command("--test", "make check") + ", " + command(); got != "make check, make check" {
		t.Errorf("setting the command and a plain init gave %q", got)
	}
	if config := m.Git(root, "config", "--list"); strings.Contains(config, "make check") {
		t.Errorf("the command is in the repository:\n%s", config)
	}
	if got := command("--test", "") + command(); got != "" {
		t.Errorf("the command is still %q", got)
	}
}

func TestWorkThatDidNotLandWakesItsAgentThroughAJoinedHub(t *testing.T) {
	t.Parallel()
	r := huddletest.NewRemote(t, budgetFiles())
	l := r.Member("ana")
	alice := l.Session(claude.Name, "alice", l.Worktree(l.Root, "prices"))
	standIn(t, l.Machine, alice)
	alice.Edit("price", "1", "20")
	l.Git(alice.Dir, "commit", "-qam", "Raise the price")
	waiting := asleep(t, l.Machine, alice)

	const test = `sh test.sh || { echo "see $HOME/log, password=hunter2hunter2"; exit 1; }`
	wantOutcome(t, l.Huddle(l.Root, "land", "--test", test, "prices"), 3)
	wantText(t, waiting.Wait().Stderr,
		"[unlanded] Your branch prices did not land", `fee: 21 is over the budget\nsee ~/log, password=[masked]`)
}
