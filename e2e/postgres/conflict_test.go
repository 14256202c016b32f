//go:build e2e && unix

package postgres

import (
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/station/client/claude"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// Neither work nor surveys are stored, so the next leader has only what the stations
// send it again.
func TestAConflictBetweenMachinesOutlastsItsLeader(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	leader, next := f.replicas[0], f.replicas[1]
	f.call(leader.url, "shop", "first", "report_activity", edit("README")) // whoever is asked first leads
	origin := leader.Repo("origin", map[string]string{"cart.go": "limit = 10\n"})
	join := func(name string) (*huddletest.Laptop, *huddletest.Session) {
		l := f.laptop(name, origin)
		agent := l.Session(claude.Name, "dev", l.Root)
		agent.Start()
		return l, agent
	}
	hears := func(agent *huddletest.Session, parts ...string) {
		testbed.Eventually(t, "an agent hears "+strings.Join(parts, " "),
			func() bool { return agent.Prompt("ok").Told(parts...) })
	}
	ana, anas := join("ana")
	ben, bens := join("ben")
	ana.Write(filepath.Join(ana.Root, "cart.go"), "limit = 20\n")
	ben.Write(filepath.Join(ben.Root, "cart.go"), "limit = 30\n")
	hears(anas, "[conflict]", "ben/dev", "limit = 30")
	hears(bens, "[conflict]", "ana/dev", "limit = 20")

	f.withdraw(leader)
	leader.hub.Kill()
	testbed.Eventually(t, "the next leader shows the conflict", func() bool {
		return strings.Contains(next.Huddle(next.Home, "status", "--team", "shop", "--json").Stdout,
			`"between":["ana:main","ben:main"]`)
	})
	ben.Write(filepath.Join(ben.Root, "cart.go"), "limit = 20\n")
	hears(anas, "[cleared]", "ben/dev")
	const conflicts = `SELECT count(*) FROM events WHERE body::jsonb->>'kind' = 'conflict'`
	if got := value(t, f.db, conflicts); got != "1" {
		t.Errorf("the conflict is stored %s times", got)
	}
	if got := value(t, f.db, `SELECT count(*) FROM events WHERE body LIKE '%limit = %'`); got != "0" {
		t.Errorf("%s events hold lines of the file", got)
	}
}
