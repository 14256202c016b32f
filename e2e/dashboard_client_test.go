//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"huddle/e2e/agent"
	"huddle/e2e/model"
	"huddle/internal/bridge"
	"huddle/internal/testbed/huddletest"
)

func TestDashboardWakesARealClient(t *testing.T) {
	t.Parallel()
	p := newProject(t, agent.Claude)
	m := model.New(t, model.Say("Should the changelog be in English or in French?"))
	terminal := p.clients[0].Open(p.root, m, "Draft the changelog")
	terminal.Await("or in French")
	name := p.awaitIdle(t)

	page := chromium.Open(t, huddletest.JSON[struct{ URL string }](p.Machine, p.root, "ui")[0].URL)
	page.See(".work-rows li", "or in French?")
	m.Play(model.Say("French it is."))
	page.Click(".agents a", name)
	page.Type("dialog textarea", "In French, please\r")
	m.Await("In French, please")
	terminal.Await("French it is.")
	page.Miss(".work-rows li", "or in French?")
}

func TestDashboardAnswersARealPeersPermissions(t *testing.T) {
	t.Parallel()
	p := newProject(t, agent.Claude)
	p.Write(filepath.Join(p.Home, ".claude", "settings.json"), "{}") // so that it asks before it writes
	write := func(file string) model.Step { return model.Write(filepath.Join(p.root, file), "say \"hi\"\nand go\n") }
	m := model.New(t, write("allowed.txt"), write("denied.txt"), write("canceled.txt"), model.Say("Never said."))
	command, env := p.clients[0].Peer(m)
	commandList, _ := json.Marshal(command)
	envList, _ := json.Marshal(env)
	p.Write(p.State().Settings(), fmt.Sprintf("[peers.claude]\ncommand = %s\nenv = %s\n", commandList, envList))

	link := huddletest.JSON[struct{ URL, Team string }](p.Machine, p.root, "ui")[0]
	page := chromium.Open(t, link.URL)
	startTask(t, p.Machine, link.Team, bridge.Request{Peer: "claude", Dir: p.root}, "Write three files")
	page.See(".need .input pre", "say \"hi\"\nand go")
	photograph(t, page, "permission")
	page.Click(".need button", "Allow")
	page.Click("nav a", "Tasks")
	wantStatus := func(file, status string) {
		t.Helper()
		page.Await("[...document.querySelectorAll('.block.tool')].some((el) => "+
			"el.textContent.includes(%s) && el.firstChild.textContent === %s)", file, status)
	}
	wantStatus("allowed.txt", "done")
	wantStatus("denied.txt", "waiting")
	page.Click(".picked button", "Deny")
	wantStatus("canceled.txt", "waiting")
	wantStatus("denied.txt", "denied")
	photograph(t, page, "tools")
	page.Click(".picked button", "Cancel")
	page.See(".tasks .tag", "canceled")
	wantStatus("canceled.txt", "canceled")
	for file, want := range map[string]bool{"allowed.txt": true, "denied.txt": false, "canceled.txt": false} {
		if _, err := os.Stat(filepath.Join(p.root, file)); (err == nil) != want {
			t.Errorf("%s: %v; want it written: %t", file, err, want)
		}
	}
}
