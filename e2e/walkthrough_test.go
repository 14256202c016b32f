//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"huddle/internal/station/client/claude"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/manual"
)

func TestWalkthroughOfATeamsHub(t *testing.T) {
	t.Parallel()
	hub := huddletest.New(t)
	hub.Link("openssl")
	origin := hub.Repo("shop", map[string]string{"limits.py": "LIMIT = 10\n"})
	laptop := func(member string) (m *huddletest.Machine, clone string) {
		m = huddletest.New(t)
		for _, file := range []string{"cert.pem", member + ".token"} {
			data, err := os.ReadFile(filepath.Join(hub.Home, file))
			if err != nil {
				t.Fatal(err)
			}
			m.Write(filepath.Join(m.Home, file), string(data))
		}
		m.Git(m.Home, "clone", "-q", origin, "shop")
		return m, filepath.Join(m.Home, "shop")
	}

	var bobsAgent *huddletest.Session
	w := &huddletest.Walkthrough{Machine: hub, Dir: hub.Home}
	w.Replace = []string{"DNS:hub.example.com", "IP:127.0.0.1", "0.0.0.0:7477", "127.0.0.1:0"}
	w.Steps = map[string]func() string{
		"on Ann's laptop, after Bob has joined": func() string {
			url := regexp.MustCompile(`https://127\.0\.0\.1:\d+`).FindString(w.Transcript)
			w.Replace = append(w.Replace, "https://hub.example.com:7477", url)
			bob, clone := laptop("bob")
			bob.Run(clone, "sh", "-c", "huddle join "+url+" --ca ~/cert.pem --yes < ~/bob.token")
			bobsAgent = bob.Session(claude.Name, "", clone)
			w.Machine, w.Dir = laptop("ann")
			return ""
		},
		"both agents change the limit": func() string {
			annsAgent := w.Machine.Session(claude.Name, "", w.Dir)
			annsAgent.Start()
			bobsAgent.Start()
			bobsAgent.Prompt("Raise the upload limit")
			bobsAgent.Edit("limits.py", "10", "4096")
			testbed.Eventually(t, "Bob's change reaches Ann", func() bool {
				return strings.Contains(w.Machine.Huddle(w.Dir, "conflicts", "--json").Stdout, `"changed":1`)
			})
			return annsAgent.Edit("limits.py", "10", "20").Hold
		},
		"on the hub's machine": func() string {
			w.Machine, w.Dir = hub, hub.Home
			return ""
		},
	}
	w.Run(manual.Path(t, "walkthrough-team.md"))
}

func TestWalkthroughOfADay(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	m.Link("node")
	shop := m.Repo("shop", map[string]string{
		"package.json": `{"type": "module"}`,
		"cart.js":      "export function total(prices) {\n  return prices.reduce((a, b) => a + b, 0);\n}\n",
		"all.test.js": "import { readdirSync } from 'node:fs';\n" +
			"for (const file of readdirSync('.').filter((f) => /^\\w+\\.js$/.test(f))) await import('./' + file);\n",
	})
	refunds := func(sum string) string {
		return "import * as cart from './cart.js';\n\nexport const refund = (prices) => -cart." + sum + "(prices);\n"
	}
	start := func(branch, task string) *huddletest.Session {
		agent := m.Session(claude.Name, "", shop+"-"+branch)
		agent.Start()
		agent.Prompt(task)
		return agent
	}

	var first, second *huddletest.Session
	w := &huddletest.Walkthrough{Machine: m, Dir: m.Home, Steps: map[string]func() string{
		"one agent renames what the other uses": func() string {
			first = start("tax", "Add sales tax to the cart")
			second = start("refunds", "Let customers ask for refunds")
			first.Edit("cart.js", "total", "subtotal")
			return second.Write("refund.js", refunds("total")).Context
		},
		"the second agent mends it, and both finish": func() string {
			first.Shell("git commit -qam 'Add sales tax'")
			first.Stop()
			second.Shell("git rebase tax")
			second.Write("refund.js", refunds("subtotal"))
			second.Shell("git add -A && git commit -qm 'Add refunds'")
			second.Stop()
			testbed.Eventually(t, "both are ready and tested", func() bool {
				status := m.Run(shop, "huddle", "status", "--json")
				return strings.Count(status, `"state":"ready"`) == 2 && strings.Count(status, `"state":"passed"`) == 2
			})
			return ""
		},
	}}
	w.Run(manual.Path(t, "walkthrough-day.md"))
}
