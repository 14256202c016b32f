//go:build e2e && unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"huddle/e2e/browser"
	"huddle/internal/bridge"
	"huddle/internal/team"
	"huddle/internal/testbed/huddletest"
)

// garble has a page get an answer of the wrong shape from a route, and keeps it from reporting the errors.
const garble = `(() => {
	const real = fetch;
	window.onerror = () => true;
	window.fetch = (url, options) => url.endsWith('/' + %s) ? Response.json({board: {}, tasks: 1}) : real(url, options);
	return true;
})()`

func TestDashboardHidesNothingBehindAnError(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	link := s.link()
	s.playbook("gift-cards", "May we take cards?")
	s.Run(s.root, "huddle", "playbook", "accept", "--yes")
	s.ticket("bob", "Which port?")
	plan := filepath.Join(s.root, "playbook.toml")
	text, err := os.ReadFile(plan)
	check(t, err)
	s.Write(plan, string(text)+"\noops = =\n")
	p := chromium.Open(t, link)
	p.See(".need", fmt.Sprintf("playbook.toml:%d", strings.Count(string(text), "\n")+2))
	p.See(".need", "Which port?")
	photograph(t, p, "broken-playbook")
	p.Click("nav a", "Playbook")
	p.See("main", "playbook.toml:")

	browser.Eval[bool](p, garble, "playbook")
	p.See("main", "This cannot be shown")
	p.Click("nav a", "Overview")
	p.See(".need", "The playbook’s requests cannot be read")
	s.ticket("bob", "Which host?")
	p.See(".need", "Which host?")
}

// steps returns a file of 30 lines, each with a prefix, in which the 25th takes an argument.
func steps(prefix, argument string) string {
	var text strings.Builder
	for i := range 30 {
		fmt.Fprintf(&text, "%sstep(%d)\n", prefix, i+1)
	}
	return strings.Replace(text.String(), "(25)", "("+argument+")", 1)
}

// settings returns a file that has a value in 11 places.
func settings(value string) string {
	var text strings.Builder
	for i := range 11 {
		fmt.Fprintf(&text, "[section%d]\nname = %d\nlimit = %s\n", i, i, value)
	}
	return text.String()
}

func TestDashboardShowsAndFollowsAConflict(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Write(filepath.Join(s.root, "a.js"), steps("", "25"))
	s.Write(filepath.Join(s.root, "b.cfg"), settings("0"))
	s.Git(s.root, "add", ".")
	s.Git(s.root, "commit", "-qm", "Add two files")
	s.Run(s.root, "huddle", "init", "--team", sceneTeam, "--client", "claude")
	p := chromium.Open(t, s.link())
	p.Click("nav a", "Conflicts")
	p.See("[aria-label=Checkouts]", "main is the only checkout")

	// Only the first side has an agent, and the second should yield.
	first, second := s.Worktree(s.root, "first"), s.Worktree(s.root, "second")
	agent := s.Session("claude", "first", first)
	agent.Start()
	agent.Write("a.js", steps("\t", "gross"))
	agent.Write("b.cfg", settings("1"))
	s.Write(filepath.Join(second, "a.js"), steps("\t", "net"))
	s.Write(filepath.Join(second, "b.cfg"), settings("2"))
	p.Count("[aria-label=Conflicts] li", 2)
	p.Count(".matrix tbody tr", 3)
	p.Click(".list a", "a.js")
	p.See(".hunk mark", "gross")
	p.See(".hunk mark", "net")
	p.See(".picked", "Start an agent in second")
	p.Miss(".picked button", "Tell")
	photograph(t, p, "long-conflict")
	p.Click("button", "Show the whole conflict")
	p.Count(".line.now", 60)
	p.Count(".hunk mark", 2)

	p.Resize(390, 600)
	p.Click(".list a", "b.cfg")
	p.See(".picked", "Not shown: 3 more places")
	p.Await("document.querySelector('.picked .hunk').getBoundingClientRect().bottom < innerHeight")
	p.Click("button", "Show the whole conflict")
	p.Count(".hunk", 22)

	s.Git(first, "commit", "-qam", "Go first")
	s.Git(s.root, "merge", "-q", "first")
	p.See(".picked", "It now goes on as main × second")
	p.See(".subject", "b.cfg")

	// A conflict that has cleared is not taken for another that one of its sides still has.
	s.Write(filepath.Join(s.Worktree(s.root, "third"), "b.cfg"), settings("3"))
	p.See(".list a", "second × third")
	s.Write(filepath.Join(s.root, "b.cfg"), settings("0"))
	s.Git(s.root, "commit", "-qam", "Go back")
	p.See(".picked", "That conflict has cleared")
}

func TestDashboardShowsBreaksAndTestResults(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Write(filepath.Join(s.root, "cart.py"), "def total(items):\n    return sum(items)\n")
	s.Write(filepath.Join(s.root, "report.py"), "import cart\n\n\ndef report(items):\n    pass\n")
	s.Git(s.root, "add", ".")
	s.Git(s.root, "commit", "-qm", "Add a report")
	const test = `if [ -e price ] && [ -e fee ]; then echo '"12" is over the budget'; exit 1; fi`
	s.Run(s.root, "huddle", "init", "--team", sceneTeam, "--client", "claude", "--test", test)
	work := func(branch string, edit func(*huddletest.Session)) {
		agent := s.Session("claude", branch, s.Worktree(s.root, branch))
		agent.Start()
		agent.Prompt("Work on " + branch)
		edit(agent)
		agent.Send("Stop", huddletest.Fields{"last_assistant_message": "Done."})
	}
	work("rename", func(a *huddletest.Session) { a.Edit("cart.py", "total", "subtotal") })
	work("report", func(a *huddletest.Session) { a.Edit("report.py", "pass", "print(cart.total(items))") })
	work("prices", func(a *huddletest.Session) { a.Write("price", "6\n") })
	work("fees", func(a *huddletest.Session) { a.Write("fee", "6\n") })

	p := chromium.Open(t, s.link())
	p.See(".need", "report should mend it")
	p.See(".need", "The tests fail on the merge of")
	p.See(".work-rows .why", "tests fail passes the tests alone")
	p.See(".work-rows .why", "tests pass is tested, and would land")
	photograph(t, p, "breaks")
	p.Click(".need a", "report.py")
	p.See(".explanation", "rename replaced total by subtotal, and report added a use")
	p.See(".hunk", "cart.total(items)")
	photograph(t, p, "broken-use")
	p.Click(".list a", "The tests")
	p.See(".picked .output", `"12" is over the budget`)
	photograph(t, p, "broken-tests")
}

func TestDashboardTimelineAndNotes(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	p := chromium.Open(t, s.link())
	// Each edit alerts the other agent too, at its next call.
	s.do("alice", edits("a.go"))
	s.do("bob", edits("a.go"))
	p.See("[aria-label=Latest] a", "bob was warned of an overlap")
	p.See("[aria-label=Latest] a", "alice is yet to be warned of an overlap")
	s.do("bob", team.Call{Intent: &team.Intent{}})
	s.do("alice", team.Call{})
	p.See("[aria-label=Latest] a", "alice was never warned of an overlap")
	photograph(t, p, "dropped")

	p.Click("nav a", "Timeline")
	p.Click(".events a", "was never warned")
	p.See("[aria-label=Why]", "dropped")
	p.Click("nav a", "Overview")
	long := "Is it \"safe\"?\n" + strings.Repeat("And so on. ", 100) + "The end."
	s.ticket("alice", long)
	p.Click("[aria-label=Latest] a", "Is it \"safe\"?\n")
	p.See("[aria-label=Event] q", long)

	p.Click("nav a", "Notes")
	for i := range 160 {
		s.do("carol", team.Call{Note: &team.Note{Text: fmt.Sprintf("Step %d comes after step %d", i+1, i)}})
	}
	p.Type(".filter", "n1")
	p.Count(".notes li", 1)
	p.Press("\b\b\"after step 77\"")
	p.See(".notes mark", "after step 77")
	p.Count(".notes li", 1)
	p.Click("nav a", "Timeline")
	p.Miss(".events a", "noted n1:")
	p.Click("[aria-label=Events] button", "more")
	p.See(".events a", "noted n1:")
}

func TestDashboardLosesNoRequest(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	link := s.link()
	p := chromium.Open(t, link)
	s.ticket("bob", strings.Repeat("A line of the log\n", 40)+"Which port?")
	for i := range 4 {
		s.ticket("bob", fmt.Sprint("Question ", i))
	}
	s.messagePerson("alice", "Is the freeze on?")
	p.See(".more", "Show 1 more")
	p.Click(".agents a", "alice")
	p.Type("dialog textarea", "Please rebase\r")
	s.hears("alice", "Please rebase")
	p.See("[aria-label=Latest]", "Please rebase")
	p.Click(".more", "Show 1 more")
	p.See(".need", "Is the freeze on?")

	p.Miss(".need", "Which port?")
	p.Click(".need button", "Show all")
	p.See(".need", "Which port?")
	p.Type(".need textarea", "Meant for another\r")
	s.hears("bob", "Meant for another")
	p.Click("summary", "Settled lately")
	p.See(".settled", "Meant for another")
	photograph(t, p, "settled")
	p.Click(".settled button", "Reopen")
	p.See(".need", "opened t1")
	s.hears("bob", "reopened t1")

	p.Go(link)
	p.See(".notice", "That link has been used")
	p.See(".need", "opened t1")

	for i := range team.MaxInbox {
		s.messagePerson(team.Name(fmt.Sprint("writer-", i/10)), fmt.Sprint("Message ", i))
	}
	p.See("[aria-label='Needs you']", "Older ones are in huddle log")
}

func TestDashboardUndoesDecisionsAndRunsGates(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Link("sleep")
	s.playbook("gift-cards", "May we take cards?")
	s.Write(filepath.Join(s.root, "playbook.toml"), `phase = [
		{ name = "PROPOSED", gates = [{ approval = "person" }, { command = "sh check.sh" }] },
		{ name = "LIVE" },
	]`)
	s.Write(filepath.Join(s.root, "check.sh"),
		"echo checking; until test -e \"$HOME/go\"; do sleep 0.05; done; echo checked; test -e \"$HOME/pass\"")
	s.Git(s.root, "add", ".")
	s.Git(s.root, "commit", "-qm", "Add a check")
	s.Run(s.root, "huddle", "playbook", "accept", "--yes")
	p := chromium.Open(t, s.link())

	p.Type("[aria-label='Your answer to builder']", "Never\r")
	p.Miss(".need", "May we take cards?")
	p.Type("[aria-label='A note for the record']", "Too \"costly\"")
	p.Click(".need button", "Reject")
	p.See(".settled", `Too "costly"`)
	p.Click("nav a", "Playbook")
	p.See(".product", `you rejected it Too "costly"`)
	p.See("[aria-label=Escalations] .tag", "answered")
	p.See("[aria-label=Escalations]", "Never")
	photograph(t, p, "rejected")

	p.Click("nav a", "Overview")
	p.Click("summary", "Settled lately")
	photograph(t, p, "decisions")
	p.Click(".settled[data-tone=answered] button", "Take back")
	p.See(".need", "May we take cards?")
	p.Click(".settled[data-tone=rejected] button", "Take back")
	p.Miss(".settled", "")

	// The gate's command goes on through a reload, and its output stays.
	p.Click(".need button", "Approve")
	p.Click(".need button", "Advance")
	p.See(".output", "$ sh check.sh\nchecking\n")
	p.Go(browser.Eval[string](p, "location.href"))
	p.See("[aria-label='Gates of gift-cards'] .tag", "running")
	p.Click("button", "Stop")
	p.See("[aria-label='Gates of gift-cards'] .tag", "stopped")
	s.Write(filepath.Join(s.Home, "go"), "")
	p.Click(".need button", "Advance")
	p.See("[aria-label='Gates of gift-cards'] .tag", "not passed")
	p.See(".output", "checking\nchecked\n")
	photograph(t, p, "gates")
	const repeat = "import('./js/api.js').then((api) => api.ask('playbook/act', {verb: 'advance', id: 'gift-cards'}))"
	said := browser.Eval[string](p, repeat+".catch((e) => e.message)")
	if !strings.Contains(said, "just been checked") {
		t.Errorf("a request that was made before that attempt gets %q", said)
	}
	s.Write(filepath.Join(s.Home, "pass"), "")
	p.Click(".need button", "Advance")
	p.See(".output", "gift-cards moved from PROPOSED to LIVE")
	p.Click("[aria-label='Gates of gift-cards'] button", "Close")
	p.Go(browser.Eval[string](p, "location.href"))
	p.See(".need", "May we take cards?")
	p.Miss(".output", "")
}

func TestDashboardShowsAllOfALongTask(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	p := chromium.Open(t, s.link())
	prompt := "The start. " + strings.Repeat("And so on. ", 12_000) + "The end."
	startTask(t, s.Machine, sceneTeam, bridge.Request{Peer: bridge.Echo}, prompt)
	p.Click("nav a", "Tasks")
	p.See(".block.reply", "The end.")
	p.Click(".more", "Show the start")
	p.See(".block.prompt", prompt)
	p.Await("[...document.querySelectorAll('.block.reply')].map((el) => el.textContent).join('').includes(%s)", prompt)
}

func TestDashboardShowsATeamsPeerOnce(t *testing.T) {
	t.Parallel()
	hub := huddletest.New(t)
	hub.FakePeer("fake", fmt.Sprintf("dirs = [%q]\noffer = { shop = ['all'] }", hub.Home))
	r := &huddletest.Remote{
		Machine: hub,
		Hub:     hub.Serve(),
		Origin:  hub.Repo("origin", map[string]string{"a.js": steps("", "25")}),
	}
	ann := r.Member("ann", "--share", "code")
	link := huddletest.JSON[struct{ URL, Team string }](ann.Machine, ann.Root, "ui")[0]
	p := chromium.Open(t, link.URL)
	startTask(t, ann.Machine, link.Team, bridge.Request{Peer: "owner/fake"}, "permit")
	p.See(".need", "owner/fake asks to run")
	p.Settle()
	p.Count(".need", 1)
	p.Click(".need button", "Deny")
	p.Click("nav a", "Tasks")
	p.See(".block.reply", "denied")
	p.See(".block.tool .tag", "denied")
	p.Count(".tasks li", 1)

	// The hub has only the start of a conflict between two of her worktrees, and her own machine the rest.
	gross, net := ann.Worktree(ann.Root, "gross"), ann.Worktree(ann.Root, "net")
	ann.Write(filepath.Join(gross, "a.js"), steps("\t", "gross"))
	ann.Write(filepath.Join(net, "a.js"), steps("\t", "net"))
	p.Click("nav a", "Conflicts")
	p.Click("button", "Show the whole conflict")
	p.Count(".line.now", 60)
	p.Await("document.querySelector('.side').textContent.includes(document.querySelector('.hunk mark').textContent)")

	// One side lands on her own trunk, which she has not pushed, and its worktree goes later.
	ann.Git(gross, "commit", "-qam", "Use the gross price")
	ann.Git(ann.Root, "merge", "-q", "gross")
	p.See(".list .pair", "main")
	ann.Git(ann.Root, "worktree", "remove", gross)
	ann.Git(ann.Root, "branch", "-qd", "gross")
	p.See(".picked", "It now goes on as")
}

// timeOut has a page's requests to a route end as they do when the hub has not answered for two minutes.
const timeOut = `(() => {
	const real = fetch;
	const late = () => Promise.reject(new DOMException('', 'TimeoutError'));
	window.fetch = (url, options) => url.endsWith('/' + %s) ? late() : real(url, options);
	return true;
})()`

func TestDashboardSaysThatTheHubHangs(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	hub := s.Serve().Cmd.Process
	p := chromium.Open(t, s.link())
	p.See("main", "Nothing needs you")
	check(t, hub.Signal(syscall.SIGSTOP))
	defer hub.Signal(syscall.SIGCONT) //nolint:errcheck // It may be running already.
	p.See(".banner", "The hub does not answer")
	p.See(".link", "Not live")
	p.Miss("main", "Nothing needs you")
	check(t, hub.Signal(syscall.SIGCONT))
	p.See(".link", "Live")

	// Only one request hangs, while the stream goes on.
	p.See("main", "Nothing needs you")
	browser.Eval[bool](p, timeOut, "playbook")
	p.Click("nav a", "Playbook")
	p.Await("document.title.startsWith('(1)')")
	p.Click("nav a", "Overview")
	p.See(".need", "The hub does not answer")
}
