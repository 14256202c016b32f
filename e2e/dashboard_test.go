//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"huddle/e2e/browser"
	"huddle/internal/team"
	"huddle/internal/team/target"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// hears waits until an agent is given an alert with a text in it.
func (s *scene) hears(agent team.Name, text string) {
	s.t.Helper()
	testbed.Eventually(s.t, string(agent)+" hears "+text, func() bool {
		return strings.Contains(strings.Join(s.do(agent, team.Call{}).Alerts, "\n"), text)
	})
}

// hide has a page believe that it is "hidden" or "visible", as a window with no screen is never covered.
const hide = `(Object.defineProperty(document, 'hidden', {value: %s === 'hidden', configurable: true}), ` +
	`document.dispatchEvent(new Event('visibilitychange')))`

func TestDashboardSignsInOnceAndOutlastsTheHub(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	link := s.link()
	address, _, _ := strings.Cut(link, "#")
	s.do("alice", team.Call{Intent: &team.Intent{Text: "Rework the secret sauce"}})

	stranger := chromium.Open(t, address+"#/"+sceneTeam)
	stranger.See("h1", "Sign in from your terminal")
	p := chromium.Open(t, link)
	p.See(".agents", "Rework the secret sauce")
	if at := browser.Eval[string](p, "location.href + document.cookie"); at != address+"#/"+sceneTeam {
		t.Errorf("the address and cookies are %q, which should hold no secret", at)
	}
	stranger.Go(link)
	stranger.See("[role=alert]", "That link has been used")
	if text := stranger.Text(); strings.Contains(text, "alice") {
		t.Errorf("a used link shows the team:\n%s", text)
	}

	// Typing and a selection survive what arrives around them.
	s.ticket("alice", "Which region first?")
	p.Type(".need textarea", "Start with ")
	s.urgentTicket("aaron", "Production is down")
	p.See(".need:first-child", "Production is down")
	p.Press("Europe\r")
	s.hears("alice", "Start with Europe")
	p.Miss(".need", "Which region first?")
	browser.Eval[bool](p,
		"(getSelection().selectAllChildren([...document.querySelectorAll('td.intent')].at(-1)), true)")
	s.do("abel", edits("a.go"))
	s.do("alice", edits("sauce.go"))
	p.See(".agents", "sauce.go")
	if got := browser.Eval[string](p, "String(getSelection())"); got != "Rework the secret sauce" {
		t.Errorf("the selection has become %q", got)
	}

	// One page streams, and passes what it hears to the others.
	pages := []*browser.Page{p}
	for range 2 {
		pages = append(pages, p.OpenTab(address))
	}
	s.Run(s.root, "huddle", "stop")
	p.See(".banner", "The hub is away")
	s.Run(s.root, "huddle", "send", "alice", "Back again") // which starts another
	for _, page := range pages {
		page.See("[aria-label=Latest]", "Back again")
	}
	p.Miss(".banner", "")

	// Whichever has the stream, the others go on without it. One that is hidden draws only its title.
	browser.Eval[bool](pages[1], hide, "hidden")
	pages[2].Close()
	s.ticket("abel", "Is anybody there?")
	p.See(".need", "Is anybody there?")
	pages[1].Await("document.title.startsWith('(2)')")
	if strings.Contains(pages[1].Text(), "Is anybody there?") {
		t.Error("a hidden page has been drawn")
	}
	browser.Eval[bool](pages[1], hide, "visible")
	pages[1].See(".need", "Is anybody there?")
	p.Click("button", "Sign out")
	pages[1].See("h1", "Sign in from your terminal")
}

func TestDashboardAnswersWhatNeedsThePerson(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.FakePeer("fake", "")
	p := chromium.Open(t, s.link())
	s.playbook("gift-cards", "May we take cards?") // after the page has opened

	s.do("alice", team.Call{Message: &team.Message{To: team.Person, Text: "Is the freeze on?"}})
	s.do("bob", team.Call{Message: &team.Message{To: team.Person, Text: "Just so you know"}})
	p.Type("[aria-label='Reply to alice']", "From noon\r")
	s.hears("alice", "From noon")
	p.Miss(".need", "Is the freeze on?")
	p.Click(".need button", "Dismiss")
	p.Miss(".need", "Just so you know")

	// By keyboard alone. One Enter too many does not close a ticket with no answer.
	s.ticket("bob", "Which port?")
	p.See(".need:first-child", "Which port?")
	p.Settle()
	p.Press("j\r\r\r")
	p.Await("document.activeElement.matches('.need textarea')")
	p.Press("8443\r")
	s.hears("bob", "8443")
	p.Miss(".need", "Which port?")
	p.Press("\x1bmTake a")
	p.Settle()
	p.Press(" break\r")
	s.hears("bob", "Take a break")
	p.Miss("dialog", "")

	p.Type("[aria-label='Your answer to builder']", "Yes, all of them\r")
	p.Miss(".need", "May we take cards?")
	p.Type("[aria-label='A note for the record']", "Looks fine\r") // which could as well be a reason to reject
	p.Await("document.activeElement.textContent === 'Approve'")
	p.Press("\x1b\r")
	p.Click(".need button", "Advance")
	p.See(".output", "gift-cards moved from PROPOSED to BUILD")
	if log := s.Git(s.root, "log", "--format=%s"); !strings.Contains(log, "person answers") ||
		!strings.Contains(log, "person approves gift-cards") {
		t.Errorf("the playbook's log lacks what the person did:\n%s", log)
	}

	s.askPermission()
	p.See(".need", "rm -r build")
	p.Click(".need button", "Allow")
	p.Press("\x1b5")
	p.See(".block.reply", "allowed")
}

func TestDashboardShowsHostileTextAsText(t *testing.T) {
	t.Parallel()
	hostile := func(place string) string {
		const markup = `<img src=x onerror="window.ran=1" class=planted><script>window.ran=1</script>`
		return markup + "[" + place + "](javascript:ran=1)"
	}
	s := newScene(t)
	s.playbook("shop", hostile("blocker"))
	link := s.link()
	s.collide("// "+hostile("ours"), "// "+hostile("theirs"))
	file := target.Target(`<b class=planted>.go`)
	for _, name := range []team.Name{"alice", "bob"} {
		profile := team.Profile{Checkout: "/" + string(name), Branch: hostile("branch")}
		s.do(name, team.Call{Who: team.Who{Profile: profile}, Intent: &team.Intent{Text: hostile("intent")}})
		s.do(name, edits(file))
	}
	s.do("alice", team.Call{Note: &team.Note{Text: hostile("note"), About: []target.Target{file}}})
	s.do("alice", team.Call{Message: &team.Message{To: team.Person, Text: hostile("message")}})
	s.ticket("bob", hostile("ticket"))
	wide := strings.Repeat("W", team.MaxName)
	s.do(team.Name(wide), team.Call{Intent: &team.Intent{Text: wide + wide}})
	s.do(team.Name(wide), team.Call{Note: &team.Note{Text: wide + wide, About: []target.Target{target.Target(wide)}}})
	s.ticket(team.Name(wide), wide+wide)
	s.Run(s.root, "huddle", "ask", "echo", hostile("task"))

	p := chromium.Open(t, link)
	check := func(selector string, texts ...string) {
		t.Helper()
		for _, text := range texts {
			p.See(selector, text)
		}
		const planted = `!!(window.ran || document.querySelector('.planted, #app script, [href^="javascript"]'))`
		if browser.Eval[bool](p, planted) {
			t.Fatalf("markup was let in beside %s", texts)
		}
		photograph(t, p, "hostile-"+strings.Trim(selector, "[]"))
	}
	p.Click(".more", "Show 1 more")
	check("main", hostile("intent"), hostile("branch"), hostile("message"), hostile("ticket"), hostile("blocker"),
		string(file))
	p.Click(".agents a", "alice")
	check("dialog", hostile("intent"), string(file))
	p.Click("dialog button", "Close")
	p.Miss("dialog", "")
	for _, view := range [][]string{
		{"Conflicts", hostile("ours"), hostile("theirs")},
		{"Notes", hostile("note")},
		{"Tasks", hostile("task")},
		{"Playbook", hostile("blocker")},
		{"Timeline", "<img src=x"},
	} {
		p.Click("nav a", view[0])
		check("main[data-view="+strings.ToLower(view[0])+"]", view[1:]...)
	}
	p.Click(".events a", "an overlap with")
	check("[aria-label=Why]", string(file))
	p.Go(strings.Replace(link, "#link=", "#/"+sceneTeam+"//<img%20class=planted>/", 1))
	check("dialog h2", "<img class=planted>")

	const spell = "import('./js/parts.js').then((m) => m.spelled(%s))"
	if got := browser.Eval[string](p, spell, "rm \u202etxt.a\n\x1b"); got != "rm \\u{202e}txt.a\n\\u{1b}" {
		t.Errorf("a command to allow is shown as %q", got)
	}

	// Were a view ever to try, the browser would refuse.
	const parse = "try { document.createElement('p').innerHTML = '<b>'; true; } catch { false; }"
	if browser.Eval[bool](p, parse) {
		t.Error("the page may parse markup")
	}
}

func TestDashboardOfAJoinedRepository(t *testing.T) {
	t.Parallel()
	r := huddletest.NewRemote(t, map[string]string{filepath.Join("cart", "total.go"): prices})
	r.Hub.AgentOf("payroll", "clerk").Edit("salaries.csv")
	ann := r.Member("ann")
	bot := r.Hub.AgentOf(huddletest.RemoteTeam, "bot")
	bot.Edit("cart/total.go")
	var pages []*browser.Page
	for _, args := range [][]string{{"ui"}, {"ui", "--remote"}} {
		p := chromium.Open(t, huddletest.JSON[struct{ URL string }](ann.Machine, ann.Root, args...)[0].URL)
		p.See(".tools", "ann")
		p.Click(".agents a", "bot")
		p.Type("dialog textarea", "Hello\r")
		bot.Await("ann/person", "Hello")
		if text := p.Text(); strings.Contains(text, "payroll") {
			t.Errorf("huddle %s shows another team:\n%s", args, text)
		}
		pages = append(pages, p)
	}
	for _, args := range [][]string{{"ui"}, {"ui", "--remote"}} {
		p := chromium.Open(t, huddletest.JSON[struct{ URL string }](ann.Machine, ann.Root, args...)[0].URL)
		p.See(".agents", "bot")
		works := copySession(t, p)
		p.Click("button", "Sign out")
		if p.See("[role=alert]", "You have signed out"); works() {
			t.Errorf("the session of huddle %s works after signing out", args)
		}
	}
	r.Run(r.Home, "huddle", "token", "revoke", "ann")
	pages[0].See("main", "This team cannot be shown")
	pages[1].See("h1", "Sign in from your terminal")
}
