package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"huddle/internal/team/target"
)

// An author makes up what a team says and touches. Its phrases recur, so that intents
// partly resemble each other, and a few files draw much of the work.
type author struct {
	*rand.Rand
	files int
	heat  *rand.Zipf
}

func newAuthor(seed uint64, files int) *author {
	r := rand.New(rand.NewPCG(seed, 0))
	return &author{r, files, rand.NewZipf(r, 1.1, 4, uint64(files-1))}
}

const (
	areas = "billing|checkout|search|auth|catalog|shipping|inventory|reports|mail|admin|gateway|profile|reviews|" +
		"pricing|import|audit|mobile|webhooks|storage|scheduler"
	parts = "cache|handler|client|schema|queue|form|parser|worker|index|session|token|invoice|export|retry|limits|" +
		"config|router|template|ledger|filter|upload|cursor|locale|metrics|policy"
	verbs = "Fix|Add tests for|Refactor|Speed up|Document|Remove|Investigate|Migrate|Validate|Simplify|Log|Handle"
	ills  = "the race|the timeout|the rounding error|the memory leak|duplicate rows|stale reads|the missing header|" +
		"pagination|time zones|empty input|" +
		"the deadlock|unicode names|the flaky test|partial failures|the slow query|expired credentials|the legacy " +
		"flag|large payloads|clock skew|the null check"
	whens = "under load|after a restart|for guest users|on Safari|during the nightly job|behind the proxy|when the " +
		"list is empty|for refunds|in staging|" +
		"since the upgrade|with two tabs open|for European customers|on the first request|after a password reset|" +
		"at month end"
	finds = "We decided to keep|It turns out that nothing covers|Do not touch|The root cause of the outage was|" +
		"Production depends on|I worked around"
)

func (a *author) pick(choices string) string {
	all := strings.Split(choices, "|")
	return all[a.IntN(len(all))]
}

func (a *author) topic() string {
	return fmt.Sprintf("%s in the %s %s %s", a.pick(ills), a.pick(areas), a.pick(parts), a.pick(whens))
}

func (a *author) intent() string { return a.pick(verbs) + " " + a.topic() }

func (a *author) note() string {
	return fmt.Sprintf("%s %s. See %s, and mind %s.", a.pick(finds), a.topic(), a.file(), a.topic())
}

func (a *author) message() string {
	return fmt.Sprintf("I am about to change %s because of %s. Does that get in your way?", a.file(), a.topic())
}

func (a *author) question() string {
	return []string{
		"who is doing what?",
		"what happened yesterday?",
		fmt.Sprintf("is anyone in %s?", a.file()),
		fmt.Sprintf("who is working in src/%s?", a.pick(areas)),
		fmt.Sprintf("what do we know about %s?", a.topic()),
	}[a.IntN(5)]
}

func (a *author) file() target.Target { return a.near(a.IntN(a.files)) }

// near returns one of the few files of a job or, one time in ten, a hot one.
func (a *author) near(job int) target.Target {
	if a.IntN(10) == 0 {
		return fileName(int(a.heat.Uint64()))
	}
	return fileName((job + a.IntN(6)) % a.files)
}

func fileName(n int) target.Target {
	folders, names := strings.Split(areas, "|"), strings.Split(parts, "|")
	return target.Target(
		fmt.Sprintf("src/%s/%s_%d.go", folders[n%len(folders)], names[n/len(folders)%len(names)],
			n/len(folders)/len(names)),
	)
}
