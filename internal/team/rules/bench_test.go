package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/rules"
	"huddle/internal/team/target"
)

// BenchmarkLargeTeam measures calls among 1,000 agents, 100,000 touches and
// 20,000 notes.
func BenchmarkLargeTeam(b *testing.B) {
	large, now := rules.New(rules.Options{}), time.Now()
	do := func(agent int, c team.Call) {
		c.Who.Name = team.Name(fmt.Sprint("agent", agent%1000))
		r, _, err := large.Do(c, now)
		if err != nil {
			b.Fatal(err)
		}
		large.Settle(r.Receipt, true, now)
	}
	file := func(i int) target.Target { return target.Target(fmt.Sprintf("src/pkg%d/file%d.go", i%1000, i/1000)) }
	for i := range 20_000 {
		do(i, note(fmt.Sprintf("The ledger cache in %s holds entry %d", file(i), i)))
	}
	for i := range 1000 {
		do(i, intent(fmt.Sprint("Port ledger report ", i)))
	}
	for i := range 100_000 {
		do(i, touch("edit", file(i)))
	}
	for _, bm := range []struct {
		name string
		call func(i int) team.Call
	}{
		{"touch", func(i int) team.Call { return touch("edit", file(i%100_000)) }},
		{"intent", func(i int) team.Call { return intent(fmt.Sprint("Port ledger report ", i)) }},
		{"like intent", func(i int) team.Call {
			return intent(strings.Repeat("Port the ledger report to the new cache. ", 1+i%40))
		}},
		{"note", func(i int) team.Call {
			return note(fmt.Sprint("We decided that retries need a fix; can we cap them at ", i%9))
		}},
		{"ask words", func(int) team.Call { return team.Call{Question: "what did agent7 find in the ledger cache?"} }},
		{"ask folder", func(int) team.Call { return team.Call{Question: "is anyone in src/pkg7?"} }},
		{"ask top folder", func(int) team.Call { return team.Call{Question: "is anyone in src/?"} }},
		{"ask file name", func(int) team.Call { return team.Call{Question: "is anyone in file7.go?"} }},
	} {
		b.Run(bm.name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				do(i, bm.call(i))
			}
		})
	}
}

// BenchmarkTaskBegins measures a prompt that starts a task, and the first change to a file.
func BenchmarkTaskBegins(b *testing.B) {
	const preamble = "You are one of several agents on this repository. Keep commits small. Never push to main.\n\n"
	things := strings.Fields("invoice coupon webhook avatar search ledger export session thumbnail report basket")
	task := func(i int) string {
		return fmt.Sprintf("Add %s limits to the %s queue %d", things[i%len(things)], things[i/7%len(things)], i)
	}
	for _, agents := range []int{50, 2000} {
		crowd := rules.New(rules.Options{})
		now := time.Now()
		do := func(agent int, c team.Call) {
			c.Who.Name = team.Name(fmt.Sprint("agent", agent%agents))
			r, _, err := crowd.Do(c, now)
			if err != nil {
				b.Fatal(err)
			}
			crowd.Settle(r.Receipt, true, now)
		}
		for i := range agents {
			do(i, team.Call{Prompt: task(i)})
		}
		b.Run(fmt.Sprint("prompt/", agents), func(b *testing.B) {
			for i := agents; b.Loop(); i++ {
				do(i, team.Call{Prompt: preamble + "Task: " + task(i)})
			}
		})
		b.Run(fmt.Sprint("first change/", agents), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				do(i, touch("edit", target.Target(fmt.Sprintf("src/pkg%d/%s.go", i, things[i%len(things)]))))
			}
		})
	}
}
