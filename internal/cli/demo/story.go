package demo

import (
	"embed"
	"fmt"
	"strings"

	"huddle/internal/cli/demo/env"
	"huddle/internal/cli/demo/reviewer"
)

// shop is the repository in which the story is set.
//
//go:embed shop
var shop embed.FS

const (
	checkoutFile = "src/checkout.py"
	refundFile   = "src/refund.py"
	pageFile     = "src/page.py"
	retryFile    = "src/retry.py"
)

type scene struct {
	title, setting string
	run            func(*player)
}

func scenes() []scene {
	return []scene{
		{
			title: "Two agents reach for one file",
			setting: "alice plays Claude Code, whose hooks report what she does. " +
				"carol plays an MCP client with no hooks, so she says it herself.",
			run: overlap,
		},
		{
			title: "A merge conflict is stopped before it is written",
			setting: "bob plays Codex, in a worktree of his own. " +
				"He cannot see alice's change, which she has not even committed.",
			run: conflict,
		},
		{
			title: "A decision outlives the agent that made it",
			setting: "alice has learnt something that is in no file. " +
				"Her conversation is about to end, and dave's has not begun.",
			run: handoff,
		},
		{
			title:   "A call for help becomes a ticket",
			setting: "dave is stuck, and only writes a note. carol has the role ops.",
			run:     escalation,
		},
		{
			title: "A second agent checks the work",
			setting: "The bridge carries dave's file over A2A to a reviewer that has seen none of his work. " +
				"It is a script too, but it really tries his code's condition.",
			run: verification,
		},
		{
			title: "Work that fails only together is caught, and then lands",
			setting: "Once you name a test command, Huddle runs it on the merge of everyone's work whenever a turn " +
				"ends. gail plays Claude Code, and changes no file that bob does.",
			run: landing,
		},
	}
}

func overlap(p *player) {
	p.alice = p.newActor(env.AgentOptions{Name: "alice", Client: env.Claude}, "slow-banks")
	p.carol = p.newActor(env.AgentOptions{Name: "carol", Role: "ops"}, "")

	p.alice.isAsked("Stop payments from timing out on slow banks")
	p.alice.edits(checkoutFile, "TIMEOUT = 10", "TIMEOUT = 30")
	p.carol.calls("report_activity", env.Arguments{Action: "edit", Target: checkoutFile}, "edit "+checkoutFile)
	p.carol.expectAlert("overlap", "alice")
	p.carol.calls("update_intent", env.Arguments{Intent: new("")}, "nothing for now, which frees the file")
}

func conflict(p *player) {
	p.bob = p.newActor(env.AgentOptions{Name: "bob", Client: env.Codex}, "fast-page")

	p.bob.isAsked("Make the confirmation page load faster")
	p.bob.edits(checkoutFile, "    mailer.send_now(order.receipt)", "    mailer.queue(order.receipt)")
	quiet := p.bob.find("conflict", "") < 0 && p.bob.find("overlap", "") < 0
	p.bob.require(quiet, "bob was alerted to an edit that merges cleanly")
	p.bob.remark("Same file, but git could merge the two, so Huddle says nothing.")
	p.bob.edits(checkoutFile, "TIMEOUT = 10", "TIMEOUT = 3").expectAlert("conflict", "alice")
	p.bob.require(p.bob.last.Held, "bob's edit should have been held, and was made")
	p.bob.remark("bob leaves that line alone.")
	p.alice.runsGit("commits, and merges her branch into main", "commit", "-qam", "Give slow banks 30 seconds")
	p.alice.runsGit("", "-C", p.env.Repo, "merge", "-q", "slow-banks")
	p.bob.readsUntil("README.md", "cleared", "alice")
	p.bob.step("", p.bob.agent.EndTurn)
}

func handoff(p *player) {
	p.alice.shares("We decided to keep amounts in whole cents: the bank rejects fractions.", refundFile)
	p.alice.step("leaves", p.alice.agent.Leave)

	p.dave = p.newActor(env.AgentOptions{Name: "dave", Client: env.Claude}, "part-refunds")
	p.dave.isAsked("Let customers return part of an order")
	p.dave.reads(refundFile).expectAlert("context", "whole cents")
	p.dave.remark("He never asked, and could not have known to.")
}

func escalation(p *player) {
	const (
		id      = "t1"
		outcome = "Renewed. The new key is in the vault."
	)
	p.dave.shares("I'm blocked: the bank's test key has expired. Can someone in ops renew it? It's urgent.")
	p.dave.showAnswer("ticket")
	p.dave.require(strings.Contains(p.dave.last.Answer, id), "dave's note should have become a [ticket], and did not")

	p.carol.calls("update_intent", env.Arguments{Intent: new("Tidy the deploy scripts")}, `"Tidy the deploy scripts"`)
	p.carol.calls("ticket", env.Arguments{Action: "take", ID: id}, "take "+id)
	if p.carol.lostTicket() {
		return
	}
	p.carol.expectAlert("ticket", id)
	closeTicket := env.Arguments{Action: "close", ID: id, Text: outcome}
	p.carol.calls("ticket", closeTicket, fmt.Sprintf("close %s, %q", id, outcome))
	if p.carol.lostTicket() {
		return
	}
	p.dave.reads("README.md").expectAlert("ticket", id)
}

func verification(p *player) {
	const (
		wholeOnly = "    if amount != charge.total:"
		limitEach = "    if amount > charge.total:"
		limitSum  = "    if charge.refunded + amount > charge.total:"
	)
	p.dave.edits(refundFile, wholeOnly, limitEach)
	p.dave.verifies(refundFile, reviewer.Criterion, "fail")
	p.dave.edits(refundFile, limitEach, limitSum)
	p.dave.verifies(refundFile, reviewer.Criterion, "pass")

	const question = "Partial refunds passed review. May I ship them today?"
	openTicket := env.Arguments{Action: "open", To: "person", Text: question}
	p.dave.calls("ticket", openTicket, fmt.Sprintf("open, to the person, %q", question))
	p.dave.require(p.dave.last.ID != "", "dave's [ticket] for the person was not opened: %s", p.dave.last.Error)
	p.dave.remark("The person is you: it is waiting on the dashboard.")
	p.dave.step("", p.dave.agent.EndTurn)
}

func landing(p *player) {
	p.personRuns("init", "--test", env.TestCommand)
	p.bob.isAsked("Give up on a page that takes over a minute")
	p.bob.edits(pageFile, "TIME_LIMIT = 120", "TIME_LIMIT = 60")
	gail := p.newActor(env.AgentOptions{Name: "gail", Client: env.Claude}, "retries")
	gail.isAsked("Try a declined card again")
	gail.edits(retryFile, "ATTEMPTS = 1", "ATTEMPTS = 3")
	p.bob.runsGit("commits, and ends his turn", "commit", "-qam", "Speed up the confirmation page")
	p.bob.step("", p.bob.agent.EndTurn)

	gail.readsUntil("README.md", "broken", "a payment can take 90 s")
	gail.remark("Git would merge the two without a word, and she has not even committed.")
	gail.edits(retryFile, "ATTEMPTS = 3", "ATTEMPTS = 2")
	gail.runsGit("commits, and ends her turn", "commit", "-qam", "Try a declined card twice")
	gail.step("", gail.agent.EndTurn)

	printed := p.personRuns("land", "fast-page", "retries")
	if p.err == nil {
		p.quote("pass", printed)
		p.aside("main is now exactly the tree that passed.")
	}
}
