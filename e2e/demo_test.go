//go:build e2e

package e2e

import (
	"os"
	"regexp"
	"testing"

	"huddle/e2e/browser"
	"huddle/internal/testbed/huddletest"
)

func TestDemoSandbox(t *testing.T) {
	t.Parallel()
	const erin, finn = "[data-agent=erin] ", "[data-agent=finn] "
	m := huddletest.New(t)
	demo := m.Start(m.Command(m.Home, "huddle", "demo"))
	printed := demo.Await("Ctrl-C ends")
	link := regexp.MustCompile(`(http://\S+/)#\w+\n`).FindStringSubmatch(printed)
	if link == nil {
		t.Fatalf("there is no link in:\n%s", printed)
	}

	p := chromium.Open(t, link[1])
	p.See("main", "This link has no key")
	p.Go(link[0])
	p.See(erin, "scripted, no model")
	photograph(t, p, "sandbox-empty")

	p.Click(".moves button", "erin")
	p.See(erin+".wire", `{"ok":true,"alerts":[]}`)
	p.Type(finn+"input", "edit src/tax.py and src/cart.py\r")
	p.See(finn+".told", "[overlap] erin is editing src/cart.py")
	p.Miss(finn, "working…")

	const markup = "<img src=x onerror=alert(1)>"
	p.Type(finn+"input", "tell erin "+markup+"\r")
	p.See(finn+".wire", "send_message")
	p.Miss(erin, "working…")
	p.Type(erin+"input", "Who is doing what?\r")
	p.See(erin+".told", markup)
	p.Go(link[0])
	p.See(erin+".told", markup)
	if browser.Eval[bool](p, "!!document.querySelector('.log img')") {
		t.Error("what was typed became markup")
	}
	photograph(t, p, "sandbox")

	p.Go(regexp.MustCompile(`http://\S+#link=\S+`).FindString(printed))
	p.See("main", "May I ship them today?")
	photograph(t, p, "demo-dashboard")

	p.Go(link[0])
	p.See(erin+".told", markup)
	if err := demo.Cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	demo.Wait()
	p.Type(erin+"input", "done\r")
	p.See(erin+".told", "The demo has ended")
}
