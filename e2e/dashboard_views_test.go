//go:build e2e

package e2e

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"huddle/e2e/browser"
)

var shots = flag.String("shots", "", "a `folder` in which to save screenshots of each view of the dashboard")

// look waits until a view shows a text, and checks that it fits a desk's screen and a phone's.
func look(t *testing.T, p *browser.Page, stage, view, text string) {
	t.Helper()
	p.Click("nav a", view)
	p.See("main[data-view="+strings.ToLower(view)+"]", text)
	photograph(t, p, stage+"-"+strings.ToLower(view))
}

// overflows is true if the page, or the heading of a card, is wider than its room.
const overflows = "[document.documentElement, ...document.querySelectorAll('.about')]" +
	".some((el) => el.scrollWidth > el.clientWidth)"

// photograph checks that the page fits each screen and, with -shots, saves a picture of it in each theme.
func photograph(t *testing.T, p *browser.Page, name string) {
	t.Helper()
	for _, screen := range []struct {
		name, theme   string
		width, height int64
	}{
		{"phone", "light", 390, 1200},
		{"phone-dark", "dark", 390, 1200},
		{"dark", "dark", 1360, 1000},
		{"light", "light", 1360, 1000},
	} {
		if *shots == "" && screen.theme == "dark" {
			continue
		}
		p.Resize(screen.width, screen.height)
		if browser.Eval[bool](p, overflows) {
			t.Errorf("%s is wider than a screen of %d pixels", name, screen.width)
		}
		if *shots != "" {
			p.Prefer(screen.theme)
			browser.Eval[bool](p, "new Promise((drawn) => setTimeout(drawn, 200, true))")
			p.Screenshot(filepath.Join(*shots, name+"-"+screen.name+".png"))
		}
	}
}

func TestDashboardViews(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	p := chromium.Open(t, s.link())
	look(t, p, "empty", "Overview", "No agent is here yet")
	look(t, p, "empty", "Conflicts", "No checkout is being compared")
	look(t, p, "empty", "Timeline", "Nothing has happened yet")
	look(t, p, "empty", "Notes", "No notes yet")
	look(t, p, "empty", "Tasks", "No tasks yet")
	look(t, p, "empty", "Playbook", "This team has no playbook")

	s.playbook("gift-cards", "May gift cards pay for shipping?")
	s.collide("price := it.Price - coupon.Off(it)\n\t\tsum += price * it.Count",
		"sum += it.Taxed(region) * it.Count")
	s.crowd()
	s.Run(s.root, "huddle", "ask", "echo", "Review payments/retry.go for races")
	s.Run(s.root, "huddle", "ask", "echo", "Summarise what changed in the cart today")

	look(t, p, "busy", "Conflicts", "it.Taxed(region)")
	p.See(".hunk", "coupon.Off(it)")
	p.Click("nav a", "Overview")
	p.See(".need", "needs your go")
	p.See(".chart", "alerts acted on")
	p.See(".work-rows li", "Should the tax be rounded")
	look(t, p, "busy", "Overview", "should yield")
	p.Click(".agents a", "gemini-2")
	p.See("dialog", "mail/receipt.go")
	photograph(t, p, "busy-agent")
	p.Click("dialog button", "Close")
	p.Miss("dialog", "")
	p.Click("nav a", "Timeline")
	p.Type("[data-view=timeline] .filter", "duplicate")
	p.Click(".events a", "the same work as")
	p.Type(".filter", strings.Repeat("\b", len("duplicate")))
	p.See("[aria-label=Why]", "webhook")
	photograph(t, p, "busy-timeline")
	look(t, p, "busy", "Notes", "must be idempotent")
	p.Type(".filter", "PACKED order")
	p.Miss(".notes li", "must be idempotent")
	p.See(".notes mark", "packed")
	look(t, p, "busy", "Tasks", "Review payments")
	p.See(".block.reply", "Summarise what changed")
	look(t, p, "busy", "Playbook", "gift-cards")
}
