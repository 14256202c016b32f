package demo

import (
	"embed"
	"fmt"
	"strings"

	"huddle/internal/cli/demo/reviewer"
	"huddle/internal/cli/demo/stage"
)

// shop is the repository in which the story is set.
//
//go:embed shop
var shop embed.FS

const (
	checkoutFile = "src/checkout.py"
	refundFile   = "src/refund.py"
)

type scene struct {
	title, setting string
	play           func(*play)
}

func scenes() []scene {
	return []scene{
		{"Two agents reach for one file", "alice plays Claude Code, whose hooks report what she does. carol plays an MCP client with no hooks, so she says it herself.", overlap},
		{"A merge conflict is stopped before it is written", "bob plays Codex, in a worktree of his own. He cannot see alice's change, which she has not even committed.", conflict},
		{"A decision outlives the agent that made it", "alice has learnt something that is in no file. Her conversation is about to end, and dave's has not begun.", handoff},
		{"A call for help becomes a ticket", "dave is stuck, and only writes a note. carol has the role ops.", escalation},
		{"A second agent checks the work", "The bridge carries dave's file over A2A to a reviewer that has seen none of his work. It is a script too, but it really tries his code's condition.", verification},
	}
}

func overlap(p *play) {
	p.alice = p.cast(stage.Part{Name: "alice", Client: stage.Claude}, "slow-banks")
	p.carol = p.cast(stage.Part{Name: "carol", Role: "ops"}, "")

	p.alice.isAsked("Stop payments from timing out on slow banks")
	p.alice.edits(checkoutFile, "TIMEOUT = 10", "TIMEOUT = 30")
	p.carol.calls("report_activity", stage.Arguments{Action: "edit", Target: checkoutFile}, "edit "+checkoutFile).hears("overlap", "alice")
	p.carol.calls("update_intent", stage.Arguments{Intent: new("")}, "nothing for now, which frees the file")
}

func conflict(p *play) {
	p.bob = p.cast(stage.Part{Name: "bob", Client: stage.Codex}, "fast-page")

	p.bob.isAsked("Make the confirmation page load faster")
	p.bob.edits(checkoutFile, "    mailer.send_now(order.receipt)", "    mailer.queue(order.receipt)")
	p.bob.require(p.bob.find("conflict", "") < 0 && p.bob.find("overlap", "") < 0, "bob was alerted to an edit that merges cleanly").
		remark("Same file, but git could merge the two, so Huddle says nothing.")
	p.bob.edits(checkoutFile, "TIMEOUT = 10", "TIMEOUT = 3").hears("conflict", "alice")
	p.bob.require(p.bob.last.Held, "bob's edit should have been held, and was made").remark("bob leaves that line alone.")
	p.alice.runsGit("commits, and merges her branch into main", "commit", "-qam", "Give slow banks 30 seconds")
	p.alice.runsGit("", "-C", p.stage.Repo, "merge", "-q", "slow-banks")
	p.bob.readsUntil("README.md", "cleared", "alice")
	p.bob.step("", p.bob.agent.Rest)
}

func handoff(p *play) {
	p.alice.shares("We decided to keep amounts in whole cents: the bank rejects fractions.", refundFile)
	p.alice.step("leaves", p.alice.agent.Leave)

	p.dave = p.cast(stage.Part{Name: "dave", Client: stage.Claude}, "part-refunds")
	p.dave.isAsked("Let customers return part of an order")
	p.dave.reads(refundFile).hears("context", "whole cents").remark("He never asked, and could not have known to.")
}

func escalation(p *play) {
	const id, outcome = "t1", "Renewed. The new key is in the vault."
	p.dave.shares("I'm blocked: the bank's test key has expired. Can someone in ops renew it? It's urgent.").answered("ticket")
	p.dave.require(strings.Contains(p.dave.last.Answer, id), "dave's note should have become a [ticket], and did not")

	p.carol.calls("update_intent", stage.Arguments{Intent: new("Tidy the deploy scripts")}, `"Tidy the deploy scripts"`)
	if p.carol.calls("ticket", stage.Arguments{Action: "take", ID: id}, "take "+id).beaten() {
		return
	}
	p.carol.hears("ticket", id)
	if p.carol.calls("ticket", stage.Arguments{Action: "close", ID: id, Text: outcome}, fmt.Sprintf("close %s, %q", id, outcome)).beaten() {
		return
	}
	p.dave.reads("README.md").hears("ticket", id)
}

func verification(p *play) {
	const whole, each, sum = "    if amount != charge.total:", "    if amount > charge.total:", "    if charge.refunded + amount > charge.total:"
	p.dave.edits(refundFile, whole, each)
	p.dave.verifies(refundFile, reviewer.Criterion, "fail")
	p.dave.edits(refundFile, each, sum)
	p.dave.verifies(refundFile, reviewer.Criterion, "pass")

	const question = "Partial refunds passed review. May I ship them today?"
	p.dave.calls("ticket", stage.Arguments{Action: "open", To: "person", Text: question}, fmt.Sprintf("open, to the person, %q", question))
	p.dave.require(p.dave.last.ID != "", "dave's [ticket] for the person was not opened: %s", p.dave.last.Error).
		remark("The person is you: it is waiting on the dashboard.")
	p.dave.step("", p.dave.agent.Rest)
}
