package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/modelinput"
	"huddle/internal/team/target"
)

// These are alike, but their words do not prove them the same.
const (
	looseOne = "Stop the uploader timing out on large videos"
	looseTwo = "Large uploads fail, send them in chunks"
)

func (w *world) lastReason() *team.Reason {
	var why *team.Reason
	for _, e := range w.events {
		if e.Kind == team.Raised && e.Alert.Kind != team.Overlap {
			why = e.Alert.Why
		}
	}
	if why == nil {
		w.Fatal("no alert has a reason")
	}
	return why
}

func TestSharedFilesProveNothing(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.agent("alice"), w.agent("bob")
	alice.intend("Add case_sensitive parameter to groupby()", "filters.py")
	alice.edit("filters.py")
	bob.intend("Add reverse parameter to groupby", "filters.py").says("[overlap] alice", "[related] …alice")
	bob.edit("filters.py").silent()
	alice.poll().says("[overlap] bob")
}

func TestSeparateDomainsAreNoDuplicate(t *testing.T) {
	for domain, want := range map[target.Target]bool{"src/mail": false, "src/cart/sum.go": true, "backend": true} {
		w := newWorld(t)
		w.agent("alice").intend("Remove the unused imports", "src/cart")
		r := w.agent("bob").intend("Remove unused imports", domain)
		equal(t, "duplicate in "+string(domain), r.has(team.Duplicate), want)
		equal(t, "related in "+string(domain), r.has(team.Related), !want)
	}
}

func TestPhraseMeansLessInACrowdThatUsesIt(t *testing.T) {
	phrases := []string{"Style coupon", "Audit basket", "Log expired"}
	for others, want := range map[int]bool{1: true, 48: false} {
		w := newWorld(t)
		for i := range others {
			w.agent(team.Name(fmt.Sprint("other", i))).intend(fmt.Sprint(phrases[i%3], " ", 100+i))
		}
		w.agent("alice").intend("Drop a basket coupon once it has run out")
		told := w.agent("bob").intend("Old coupons stay in baskets forever").has(team.Related)
		equal(t, fmt.Sprint("told among ", others), told, want)
	}
}

func TestThirdOnOneTaskIsToldOfBoth(t *testing.T) {
	w := newWorld(t)
	w.agent("alice").intend("Export invoices as CSV")
	w.agent("bob").intend("Add CSV export for invoices")
	w.agent("carol").intend("Export paid invoices to CSV").says("[duplicate] ", "[duplicate] ")
}

func TestLongIntentsMayShareWordsByChance(t *testing.T) {
	w := newWorld(t)
	const sessions = "Replace the session store with Redis, keep the cookie format, " +
		"migrate existing sessions lazily, add a config flag for the timeout, " +
		"and log failures so that we can watch the rollout on the dashboard"
	const thumbnails = "Generate thumbnails in a background worker, read sizes from the config, " +
		"retry failures after a timeout, store the results next to the originals " +
		"and show progress on the upload dashboard"
	w.agent("alice").intend(sessions)
	w.agent("bob").intend(thumbnails).silent()
}

func TestReasonKeepsNoWordOfAPrompt(t *testing.T) {
	w := newWorld(t)
	w.agent("alice").intend("Export invoices as CSV")
	w.agent("bob").prompt("please export the invoices as CSV").says("[duplicate] alice")
	lacks(t, fmt.Sprint(w.lastReason()), "invoic")
}

func TestFinishedWorkCountsForAWhileWithNoStation(t *testing.T) {
	w := newWorld(t)
	alice := w.agent("alice")
	alice.intend("Export invoices as CSV")
	alice.edit("billing/csv.go")
	alice.intend("")
	w.wait(10 * time.Minute)
	w.team = restore(t, nil, w.events)

	bob := w.agent("bob")
	const finished = `[duplicate] alice …finished…10 min ago: "Export invoices as CSV" (changed billing/csv.go). ` +
		`It may not be merged`
	bob.intend("Add CSV export for invoices").says(finished)
	bob.intend("Still adding the invoice CSV export").silent()
	bob.edit("billing/csv.go").silent()
	bob.become(team.Gone)
	alice.poll().silent()

	w.wait(team.DefaultIntentTTL)
	w.agent("carol").intend("Invoice CSV export").silent()
}

func TestFinishedWorkCountsUntilItLands(t *testing.T) {
	w := newWorld(t)
	in := func(name team.Name, checkout string) actor {
		return w.as(team.Who{Name: name, Profile: team.Profile{Repository: "/repo", Checkout: checkout, Branch: "csv"}})
	}
	unlanded := func(paths ...string) {
		w.team.Survey(team.Survey{Repository: "/repo", Checkouts: []team.Checkout{{Root: "/a", Changed: paths}}}, w.now)
	}
	try := func(name team.Name, checkout string) reply {
		defer in(name, checkout).become(team.Gone)
		return in(name, checkout).intend("Add CSV export for invoices")
	}
	alice := in("alice", "/a")
	alice.intend("Export invoices as CSV")
	alice.edit("billing/CSV.go")
	alice.become(team.Gone)
	unlanded("billing/CSV.go")
	w.wait(48 * time.Hour)

	try("bob", "/b").says("[duplicate] alice …2 days ago…(changed billing/CSV.go on csv). It is not merged yet")
	try("heir", "/a").silent() // it has the work before it
	unlanded()
	try("carol", "/c").silent()
}

func TestAMembersFinishedWorkCountsUntilItLands(t *testing.T) {
	w := newWorld(t)
	// Each member has a checkout at this path, on a machine of its own.
	in := func(member string) actor {
		return w.as(of(member, team.Who{Name: "dev", Profile: team.Profile{Repository: "/repo", Checkout: "/repo"}}))
	}
	ann := in("ann")
	ann.intend("Export invoices as CSV")
	ann.edit("billing/csv.go")
	ann.become(team.Gone)
	checkouts := []team.Checkout{{Root: "/repo", Changed: []string{"billing/csv.go"}}}
	w.team.Survey(team.Survey{Member: "ann", Repository: "/repo", Checkouts: checkouts}, w.now)
	w.wait(48 * time.Hour)

	in("ben").intend("Add CSV export for invoices").says("[duplicate] ann/dev …It is not merged yet")
}

func TestNearMisses(t *testing.T) {
	w := newWorld(t)
	w.agent("alice").intend(looseOne)
	w.agent("carol").intend("Redraw the logo")
	w.agent("carol").note("The disk limit is 512 MB.")
	w.agent("bob").intend(looseTwo).says("[related]")
	w.agent("dave").intend("Profile renderer disk spikes").silent()
	w.agent("carol").note("I am stuck on the brand colours.")
	before := w.team.Seq()

	summary := func(misses []team.NearMiss) (lines []string) {
		for _, m := range misses {
			equal(t, "under the threshold", m.Score > 0 && m.Score < m.Threshold, true)
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", m.Kind, m.Agent, m.With, m.Note)))
		}
		return lines
	}
	equal(t, "bob's", fmt.Sprint(summary(modelinput.NearMisses(w.team.At(w.now), "bob"))), "[duplicate bob alice]")
	equal(t, "dave's", fmt.Sprint(summary(modelinput.NearMisses(w.team.At(w.now), "dave"))), "[context dave carol n1]")
	equal(t, "n1's", fmt.Sprint(summary(modelinput.NoteNearMisses(w.team.At(w.now), "n1"))), "[context dave carol n1]")
	equal(t, "n2's", fmt.Sprint(summary(modelinput.NoteNearMisses(w.team.At(w.now), "n2"))), "[ticket carol carol n2]")
	equal(
		t,
		"of strangers",
		len(modelinput.NearMisses(w.team.At(w.now), "nobody"))+len(modelinput.NoteNearMisses(w.team.At(w.now), "n9")),
		0,
	)
	equal(t, "seq", w.team.Seq(), before)
}

func TestIgnoredAlertsNeedMoreEvidence(t *testing.T) {
	w := newWorld(t)
	told := func(round int, one, two string) (told bool) {
		alice, bob := w.agent(team.Name(fmt.Sprint("alice", round))), w.agent(team.Name(fmt.Sprint("bob", round)))
		alice.intend(one)
		told = bob.intend(two).has(team.Duplicate)
		bob.edits("a.go", "b.go", "c.go")
		alice.become(team.Gone)
		bob.become(team.Gone)
		w.wait(team.DefaultIntentTTL)
		return told
	}
	const one, two = "Export invoices as CSV", "Export paid invoices as CSV"
	equal(t, "at first", told(0, one, two), true)
	for round := 1; round < 20; round++ {
		equal(t, "the very same words", told(round, "Export invoices as CSV", "Export invoices as CSV"), true)
	}
	equal(t, "strictness", w.lastReason().Strictness > 0.9, true)
	equal(t, "at last", told(20, one, two), false)
}
