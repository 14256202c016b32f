//go:build e2e

package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"huddle/e2e/browser"
	"huddle/internal/bridge"
	"huddle/internal/team"
	"huddle/internal/testbed"
)

// watchRequests has a page record each request that acts in window.acts. While
// window.loseReplies is set, the hub gets such a request and the page gets no reply. While
// window.freeze names a route, the page gets no answer from it.
const watchRequests = `(() => {
	const real = fetch;
	window.acts = [];
	window.fetch = async (url, options) => {
		const acts = /\/(send|ticket|dismiss|permit|cancel|act)$/.test(url);
		if (acts) window.acts.push(url);
		const response = await real(url, options);
		if (acts && window.loseReplies || url.endsWith('/' + window.freeze)) throw new TypeError('lost');
		return response;
	};
	return true;
})()`

// wantActs checks how many requests that act a page has made.
func wantActs(t *testing.T, p *browser.Page, want int) {
	t.Helper()
	if acts := browser.Eval[[]string](p, "window.acts"); len(acts) != want {
		t.Fatalf("the page has asked for %q; want %d requests", acts, want)
	}
}

func (s *scene) messagePerson(agent team.Name, text string) {
	s.t.Helper()
	s.do(agent, team.Call{Message: &team.Message{To: team.Person, Text: text}})
}

// askPermission starts a task whose peer asks to run a command.
func (s *scene) askPermission() {
	s.t.Helper()
	startTask(s.t, s.Machine, sceneTeam, bridge.Request{Peer: "fake", Dir: s.root}, "permit")
}

func TestDashboardActsOnlyOnWhatWasSeen(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.FakePeer("fake", "")
	p := chromium.Open(t, s.link())
	browser.Eval[bool](p, watchRequests)

	acts := 0
	for _, card := range []struct {
		button string
		add    func()
	}{
		{"Allow", s.askPermission},
		{"Close ticket", func() { s.ticket("bob", "Which port?") }},
		{"Dismiss", func() { s.messagePerson("bob", "Just so you know") }},
	} {
		card.add()
		card.add()
		p.Count(".need", 2)
		at := p.Locate(".need button", card.button)
		first := time.Now()
		p.ClickAt(at, 1, first)
		p.Count(".need", 1) // the next card is now under the pointer

		// A system may report the second click as part of a double click, or not.
		p.ClickAt(at, 1, first.Add(200*time.Millisecond))
		p.See(".notice", "Nothing was done")
		p.Settle()
		p.ClickAt(at, 2, time.Now())
		wantActs(t, p, acts+1)

		p.ClickAt(at, 1, time.Now())
		p.Count(".need", 0)
		acts += 2
	}

	// A card that arrives pushes the one that the person was aiming at out of the way.
	s.ticket("alice", "Which region?")
	at := p.Locate(".need button", "Close ticket")
	aimed := time.Now()
	s.urgentTicket("aaron", "Production is down")
	p.Count(".need", 2)
	p.ClickAt(at, 1, aimed)

	// Enter in an empty field moves to the button. Doubled or held, it does not press it.
	p.Type(".need textarea", "\r\r")
	p.Await("document.activeElement.textContent === 'Close ticket'")
	p.Press("\x1b")
	p.Repeat('\r')

	// A click that closes a dialog does not reach the button behind it.
	at = p.Locate("button", "Sign out")
	p.Press("m")
	p.See("dialog", "All agents")
	p.Settle()
	closed := time.Now()
	p.ClickAt(at, 1, closed)
	p.Miss("dialog", "")
	p.ClickAt(at, 1, closed)
	p.Settle()
	p.See(".need", "Production is down")
	wantActs(t, p, acts)
}

func TestDashboardKeepsDraftsAndSendsThemOnce(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	p := chromium.Open(t, s.link())
	const draftIs = "document.querySelector(%s)?.value === %s"

	// The card goes while the person types. The rest of the keys would all be shortcuts.
	s.ticket("bob", "Which port?")
	p.Type(".need textarea", "Use 84")
	s.do("bob", team.Call{Ticket: &team.TicketRequest{Action: team.CloseTicket, ID: "t1"}})
	p.Count(".need", 0)
	p.Press("43, my team\r too")
	p.Await(draftIs, ".draft textarea", "Use 8443, my team too")
	photograph(t, p, "draft")
	p.Click("nav a", "Notes")
	p.Await(draftIs, "[data-view=notes] .draft textarea", "Use 8443, my team too")
	p.Go(browser.Eval[string](p, "location.href.replace('/notes', '')"))
	p.Click(".draft button", "Send to bob")
	s.hears("bob", "Use 8443, my team too")
	p.Miss(".draft", "")

	// With nothing typed there is no draft, and still the keys are not shortcuts.
	s.ticket("bob", "Which host?")
	p.Type(".need textarea", "")
	s.do("bob", team.Call{Ticket: &team.TicketRequest{Action: team.CloseTicket, ID: "t2"}})
	p.Count(".need", 0)
	p.Press("3 more")
	p.See(".notice", "Press Esc")
	p.Await("document.querySelector('[data-view=overview]') && !document.querySelector('dialog')")

	// The hub stores a reply, but the page does not hear so. Then both start afresh.
	s.messagePerson("alice", "Is the freeze on?")
	s.messagePerson("alice", "And is staging up?")
	p.Count(".need", 2)
	browser.Eval[bool](p, watchRequests+" && (window.loseReplies = true)")
	p.Type("[aria-label='Reply to alice']", "From noon\r")
	p.See(".draft", "it may have arrived")
	s.hears("alice", "From noon")
	s.Run(s.root, "huddle", "stop")
	s.Run(s.root, "huddle", "send", "bob", "Back again")
	p.Go(browser.Eval[string](p, "location.href"))
	p.See(".need", "And is staging up?") // a reply answers only its own card
	p.Click(".draft button", "Send to alice")
	p.See(".notice", "sent already")
	p.Miss(".draft", "")
	if alerts := s.do("alice", team.Call{}).Alerts; len(alerts) > 0 {
		t.Errorf("alice hears again: %q", alerts)
	}
}

func TestDashboardApprovesOnlyTheFilesThatItShowed(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.playbook("gift-cards", "May we take cards?")
	p := chromium.Open(t, s.link())
	p.Click(".signs button", "more")
	p.See(".signs", "cart/total.go")

	browser.Eval[bool](p, watchRequests+" && !!(window.freeze = 'playbook')")
	s.Write(filepath.Join(s.root, "backdoor.go"), "package shop\n")
	p.Type("[aria-label='A note for the record']", "Looks fine")
	p.Click(".need button", "Approve")
	p.See(".notice", "have changed since they were shown")

	browser.Eval[bool](p, "!(window.freeze = '')")
	p.See(".signs li:first-child", "backdoor.go")
	p.See(".changed", "Its files have changed")
	p.Miss(".need button", "Approve")
	photograph(t, p, "changed")
	p.Click(".need button", "I have looked again")
	p.Click(".need button", "Approve")
	p.See(".need button", "Advance")

	// Resume lifts no halt that the page has not shown.
	s.Run(s.root, "huddle", "playbook", "halt", "--reason", "The tests fail")
	p.Click("nav a", "Playbook")
	p.See(".banner", "The tests fail")
	browser.Eval[bool](p, "!!(window.freeze = 'playbook')")
	s.Run(s.root, "huddle", "playbook", "resume")
	s.Run(s.root, "huddle", "playbook", "halt", "--reason", "Data is being lost")
	p.Click(".banner button", "Resume")
	p.See(".notice", "has changed since it was shown")
	browser.Eval[bool](p, "!(window.freeze = '')")
	p.See(".banner", "Data is being lost")
	p.Click(".banner button", "Resume")
	p.Miss(".banner", "")

	log := s.Git(s.root, "log", "--format=%s")
	if strings.Count(log, "person approves") != 1 || !strings.Contains(log, "Looks fine") {
		t.Errorf("the playbook's log should have one approval, with its note:\n%s", log)
	}
}

// copySession returns a function that reports whether the hub takes a copy of a page's session.
func copySession(t *testing.T, p *browser.Page) (works func() bool) {
	t.Helper()
	url := browser.Eval[string](p, "location.origin") + "/ui/api/session"
	token := browser.Eval[string](p, "localStorage.getItem('huddle.session')")
	return func() bool {
		t.Helper()
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader("{}"))
		if err != nil {
			t.Fatal(err)
		}
		req.Header.Set("Authorization", "Bearer "+token)
		req.Close = true
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		return resp.StatusCode != http.StatusUnauthorized
	}
}

func TestDashboardSignOutEndsTheSessionAndClearsDrafts(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	p := chromium.Open(t, s.link())
	s.messagePerson("alice", "Is the freeze on?")
	p.See(".need", "Is the freeze on?")
	replaced := copySession(t, p)
	p.Go(s.link())
	testbed.Eventually(t, "the session that a new link replaced has ended", func() bool { return !replaced() })

	p.Type(".need textarea", "A private thought")
	works := copySession(t, p)
	if !works() {
		t.Fatal("the session does not work")
	}
	s.Run(s.root, "huddle", "stop")
	p.Click("button", "Sign out")
	p.See("[role=alert]", "until the hub answers")
	s.Run(s.root, "huddle", "send", "alice", "Back again")
	p.See("[role=alert]", "You have signed out")
	if left := browser.Eval[[]string](p, "Object.keys(localStorage)"); works() || len(left) > 0 {
		t.Errorf("after signing out, the copy works: %t; the storage has %q", works(), left)
	}
}
