package main

import "strings"

// The user starts each task with the same preamble, and ends it with the same checklist.
const (
	preamble = `You are working in a git worktree of our Go monorepo. Read AGENTS.md before you start and follow ` +
		`its conventions. Keep the change small, do not add dependencies, and do not touch generated files. ` +
		`Other agents are working in other worktrees, so stay on your own branch.

`
	checklist = `

When you are done, add a test, add a line to CHANGELOG.md under "Unreleased", run go test ./... and commit. ` +
		`Don't push.`
)

// The tasks. FUNC, FILE and PKG stand for the subject's function, file and package.
const (
	crashTask = `Here's a bug report from a user:

> Since upgrading on Tuesday the process dies about once an hour. We run it under systemd on Debian 12.
> panic: runtime error: index out of range [0] with length 0
> goroutine 41 [running]: PKG.FUNC(...)
> It seems to happen when the input is empty. Rolling back fixes it.

Find out why FUNC panics on empty input and fix it.`

	limitTask = `Some background first. Last week a customer fed us a 2 GB input and the machine ran out of memory. ` +
		`We agreed in the postmortem that everything should have an upper bound.

Please enforce a maximum input size in the PKG package, with a clear error when it is exceeded. ` +
		`FILE is probably the place.`

	timeoutTask = `Add a timeout parameter to FUNC in FILE, so that callers can bound how long it takes. ` +
		`Zero should mean no timeout, which keeps today's behaviour. Update the callers.`

	dryRunTask = `Add a dryRun parameter to FUNC in FILE, so that callers can see what it would do. ` +
		`False should keep today's behaviour. Update the callers.`

	metricsTask = `We're flying blind in production. I'd like to get to a dashboard eventually, but one step at a time.

For now, count the calls and failures of FUNC in the PKG package with expvar counters. ` +
		`A second PR will expose them, so keep this one to the counters.`

	endpointTask = `This branch is stacked on feat/counters, which is still in review.

Expose the new counters over HTTP at /debug/vars, behind a flag that is off by default. ` +
		`While you are there, give the failure counter a label for the kind of error.`

	cacheTask = `I profiled the slow start-up that people keep complaining about, and 40% of it is FUNC, ` +
		`which is called again and again with the same arguments.

Cache the results of FUNC so that repeated calls are cheap. It must be safe for concurrent use.`

	sameCacheTask = `From the issue tracker, #412 "Start-up takes 6 seconds":

> pprof shows PKG.FUNC recomputing the same result hundreds of times.

Can you memoize FUNC, so that start-up stops repeating that work? Mind that it's called from several goroutines.`

	loggingTask = `We are moving to structured logging, one package at a time. Today it is the turn of PKG.

Log what FUNC decides with log/slog at debug level, and run the formatter before you commit.`

	retryTask = `CI has been flaky all week and I finally have a lead: FUNC gives up at the first transient error.

Make it retry up to three times with a short backoff. See FILE.`
)

// opening returns the first prompt of a session whose task is about the subject.
func (s subject) opening(task string) string { return preamble + s.words(task) + checklist }

// words fills the subject's names into a text.
func (s subject) words(text string) string {
	return strings.NewReplacer("FUNC", s.name, "FILE", s.file, "PKG", s.pkg).Replace(text)
}
