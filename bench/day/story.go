package main

import (
	"path/filepath"
	"time"
)

const subjectCount = 5

// A story is the script of the day. Its agents are named for their tasks.
type story struct {
	*day
	input, options, counted, slow, logged subject

	crash, limit, timeout, dryRun, counters, endpoint, cache, logging *agent
}

func newStory(d *day, s []subject) *story {
	return &story{day: d, input: s[0], options: s[1], counted: s[2], slow: s[3], logged: s[4]}
}

func (s *story) play() {
	s.firstTasks()
	s.firstEdits()
	s.stack()
	s.sameStatement()
	s.siblings()
	s.formatter()
	s.landing()
	s.amendedParent()
	s.duplicate()
	s.removedWorktree()
	s.evening()
}

// begin starts an agent on a new branch, with a task about a subject.
func (s *story) begin(branch, base string, about subject, task string) *agent {
	a := s.start(branch, base)
	a.prompt(about.opening(task))
	a.read(about.file, about.tests)
	return a
}

func (s *story) firstTasks() {
	s.scene("Seven agents get their tasks. Two add different parameters to %s; no two have the same task.",
		s.options.name)
	s.crash = s.begin("fix/empty-input", "main", s.input, crashTask)
	s.limit = s.begin("feat/size-limit", "main", s.input, limitTask)
	s.timeout = s.begin("feat/timeout", "main", s.options, timeoutTask)
	s.dryRun = s.begin("feat/dry-run", "main", s.options, dryRunTask)
	s.counters = s.begin("feat/counters", "main", s.counted, metricsTask)
	s.cache = s.begin("perf/cache", "main", s.slow, cacheTask)
	s.logging = s.begin("chore/slog", "main", s.logged, loggingTask)
}

func (s *story) firstEdits() {
	s.scene("They add imports, helpers, tests and changelog entries. All of these can be kept side by side.")
	s.crash.edit(s.input.addTest("EmptyInput"), s.input.addImport("unicode/utf16"))
	s.limit.edit(s.input.addImport("math/bits"), s.input.addHelper("withinLimit", "bits.UintSize > 32"))
	s.counters.edit(s.counted.addImport("expvar"), s.counted.addFirstStatement(`calls.Add("total", 1)`))
	s.limit.edit(s.input.addTest("SizeLimit"), logChange("Inputs over 64 MB are refused."))
	s.timeout.edit(s.options.addTest("Timeout"))
	s.cache.edit(s.slow.addImport("sync/atomic"), s.slow.addHelper("cached", "hits.Load() > 0"))
	s.counters.edit(s.counted.addTest("Counters"), logChange("Calls and failures are counted."))
	s.counters.test()
	s.counters.commit("Count calls and failures")
	s.counters.stop()
}

func (s *story) stack() {
	s.scene("An eighth agent starts on top of %s, and changes a line that its parent added.", s.counters.branch)
	s.endpoint = s.begin("feat/debug-vars", s.counters.branch, s.counted, endpointTask)
	s.endpoint.edit(
		replace(s.counted.file, "changes its parent's line", `calls.Add("total", 1)`, `calls.Add(kindOf(err), 1)`),
		s.counted.addTest("DebugVars"),
		logChange("The counters are served at /debug/vars."),
	)
	s.endpoint.commit("Serve the counters")
}

func (s *story) sameStatement() {
	s.scene("Two agents rewrite one condition of %s in different ways. The second reworks its edit if it is held.",
		s.input.name)
	s.crash.edit(s.input.setCondition("len(input) == 0"), logChange("Empty input no longer panics."))
	s.crash.test()
	s.expect("one statement is changed two ways", s.limit, s.crash, s.input.file)
	s.limit.editOrRework(s.input.setCondition("size > maxSize"), s.input.addFirstStatement("mustFit(size)"))
	s.limit.test()
	s.endExpectations()
	s.crash.commit("Do not panic on empty input")
	s.crash.stop()
	s.limit.commit("Refuse huge inputs")
	s.limit.stop()
}

func (s *story) siblings() {
	s.scene("The two sibling features each add their parameter to %s.", s.options.name)
	s.timeout.edit(s.options.addParameter("timeout time.Duration"), logChange("A timeout can be given."))
	s.expect("one signature gains two parameters", s.dryRun, s.timeout, s.options.file)
	s.dryRun.edit(s.options.addParameter("dryRun bool"), s.options.addTest("DryRun"), logChange("There is a dry run."))
	s.dryRun.test()
	s.endExpectations()
	s.timeout.commit("Add a timeout")
	s.timeout.stop()
	s.dryRun.stop()

	s.scene("The user sends follow-ups and chores. No task changes.")
	s.dryRun.prompt("Looks good. Can you also add a test for the error path, and then commit?")
	s.dryRun.edit(s.options.addTest("DryRunError"))
	s.dryRun.commit("Add a dry run")
	s.dryRun.stop()
	for _, a := range []*agent{s.timeout, s.limit} {
		a.prompt("run the tests again and fix any lint warnings")
		a.test()
		a.stop()
	}
}

func (s *story) formatter() {
	s.scene("%s runs a formatter, which re-indents files that others are changing.", s.logging.name)
	s.logging.edit(s.logged.addImport("log/syslog"), s.logged.addFirstStatement(`slog.Debug("deciding")`))
	s.expect("a formatter rewrites lines that others changed", s.logging, nil, s.input.file, s.counted.file, "format")
	s.logging.format(s.logged.file, s.input.file, s.input.tests, s.options.file, s.counted.file, s.slow.file)
	s.logging.edit(logChange("Decisions are logged."))
	s.logging.test()
	s.endExpectations()
	s.cache.edit(s.slow.setCondition("cached()"), s.slow.addTest("Cache"))
	s.endpoint.test()
	s.logging.stop()

	s.scene("The user has it undo the formatting of other packages.")
	s.logging.prompt("That touched far too many files. Revert the formatting outside your package, then commit.")
	s.logging.git("checkout", "--", s.input.file, s.input.tests, s.options.file, s.counted.file, s.slow.file)
	s.logging.commit("Log decisions")
	s.logging.stop()
	s.cache.test()
	s.endpoint.stop()
}

func (s *story) landing() {
	s.scene("The user merges %s, and asks three agents to rebase.", s.crash.branch)
	s.git(s.trunk(), "merge", "-q", "--ff-only", s.crash.branch)
	s.crash.exit()
	time.Sleep(thinkingTime)
	for _, a := range []*agent{s.limit, s.timeout, s.logging} {
		a.prompt("rebase on main")
		a.rebase("main")
		a.test()
		a.stop()
	}

	s.scene("%s, which has not rebased, rewrites the condition that has just landed.", s.cache.name)
	s.cache.compact()
	s.cache.read(s.input.file)
	s.expect("a statement is changed that has changed on the trunk", s.cache, nil, s.input.file)
	s.cache.editOrRework(s.input.setCondition("hit, ok := lookup(key); ok"), s.input.addFirstStatement("warmCache()"))
	s.cache.test()
	s.endExpectations()
}

func (s *story) amendedParent() {
	s.scene("After review, %s amends the commit that %s is stacked on.", s.counters.name, s.endpoint.name)
	oldParent := s.git(s.trunk(), "rev-parse", "--short", s.counters.branch)
	s.counters.prompt("Review feedback: the counter should be called requests, not total. Amend your commit.")
	s.counters.edit(replace(s.counted.file, "changes its own line", `calls.Add("total"`, `calls.Add("requests"`))
	s.expect("a stack's parent is amended", s.endpoint, s.counters, s.counted.file, "--onto")
	s.counters.git("commit", "-qa", "--amend", "--no-edit")
	s.counters.stop()
	s.endpoint.prompt("continue")
	s.endpoint.test()
	s.endExpectations()
	s.endpoint.rebase("--onto", s.counters.branch, oldParent)
	s.endpoint.test()
	s.endpoint.stop()
}

func (s *story) duplicate() {
	s.scene("The user forgets that %s is caching %s, and starts the same task in other words.",
		s.cache.name, s.slow.name)
	s.git(s.trunk(), "worktree", "remove", s.crash.root)
	again := s.start("fix/issue-412", "main")
	s.expectSameTask(again, s.cache)
	again.prompt(s.slow.opening(sameCacheTask))
	again.read(s.slow.file)
	s.endExpectations() // it is too late once the work has begun
	again.edit(s.slow.addImport("container/list"), s.slow.addHelper("memoized", "recent.Len() > 0"))
	again.stop()
	again.prompt("Sorry, someone is already on that. Throw your changes away.")
	again.git("checkout", "--", ".")
	again.stop()
	again.exit()
	s.cache.edit(logChange("Start-up is faster."))
	s.cache.commit("Cache results")
	s.cache.stop()
}

func (s *story) removedWorktree() {
	s.scene("%s exits and its worktree is removed, with %s unmerged. A new agent rewrites the same condition.",
		s.cache.name, s.cache.branch)
	s.cache.exit()
	s.git(s.trunk(), "worktree", "remove", s.cache.root)
	time.Sleep(thinkingTime)
	retry := s.begin("fix/flaky-ci", "main", s.slow, retryTask)
	s.expect("a statement is changed that a branch with no worktree changed", retry, s.cache, s.slow.file)
	retry.edit(s.slow.setCondition("attempt < maxAttempts"))
	retry.test()
	s.endExpectations()

	s.scene("By mistake, it edits the changelog of the main checkout, and then puts that right.")
	entry := logChange("Transient errors are retried.")
	misplaced := entry
	misplaced.file = filepath.Join(s.trunk(), changelog)
	s.expect("an agent edits another checkout than its own", retry, nil, "checkout")
	retry.edit(misplaced)
	s.endExpectations()
	retry.git("-C", "../main", "checkout", "--", changelog)
	retry.edit(entry)
	retry.commit("Retry transient errors")
	retry.stop()
}

func (s *story) evening() {
	s.scene("%s exits, and %s lands. A new session takes over the worktree of %s.",
		s.dryRun.name, s.timeout.branch, s.dryRun.branch)
	s.dryRun.exit()
	s.git(s.trunk(), "merge", "-q", "--ff-only", s.timeout.branch)
	s.timeout.exit()
	time.Sleep(thinkingTime)
	s.expect("a new session inherits a conflict with the trunk", s.nextAgent(), nil, s.options.file)
	heir := s.startIn(s.dryRun.root, s.dryRun.branch)
	heir.prompt(s.options.words("Pick up where the last session left off: document the dryRun parameter of FUNC."))
	heir.read(s.options.file)
	heir.edit(s.options.addHelper("isDryRun", "dryRunFlag.Load()"))
	heir.test()
	s.endExpectations()
	heir.stop()

	s.scene("The user asks those who are left for a summary, and runs huddle conflicts.")
	for _, a := range []*agent{s.limit, s.counters, s.endpoint, s.logging} {
		a.prompt("Summarise what you changed, for the PR description.")
		a.git("diff", "--stat", "main...")
		a.stop()
	}
	s.showConflicts()
}
