package rules_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"huddle/internal/team"
	"huddle/internal/team/target"
)

func TestRelatedWorkIsOneAlertWithItsFiles(t *testing.T) {
	w := newWorld(t)
	alice := w.as(team.Who{Name: "alice", Profile: team.Profile{Checkout: "/a", Branch: "ttl"}})
	alice.intend("Expire thumbnail cache entries after a day")
	alice.edit("cache/expiry.go")
	w.agent("bob").intend("Compress large previews on disk", "cache/disk.go")
	w.agent("dave").intend("Redraw the logo")

	carol := w.agent("carol")
	r := carol.intend("Expire large previews from the thumbnail cache")
	r.says("[related] Near your task: …If one of these is the same work as yours, agree who does it…carry on.")
	contains(t, r.Alerts[0],
		`alice is on "Expire thumbnail cache entries after a day" (changed cache/expiry.go, on ttl)`,
		`bob is on "Compress large previews on disk" (plans to change cache/disk.go)`)
	lacks(t, r.Alerts[0], "dave")
	alice.poll().silent()

	w.reload()
	carol.intend("Evict stale previews, so that thumbnail cache entries expire").silent()
}

func TestRelatedNamesAtMostThree(t *testing.T) {
	w := newWorld(t)
	topics := []string{"invoice totals", "coupon expiry", "webhook retries", "avatar uploads", "search ranking"}
	for i, topic := range topics {
		w.agent(team.Name(fmt.Sprint("other", i))).intend("Rework " + topic)
	}
	r := w.agent("alice").intend("Chart " + strings.Join(topics[:4], ", "))
	r.says("[related]")
	equal(t, "tasks named", strings.Count(r.Alerts[0], " is on "), 3)
}

func TestRelatedWorkMayBeFinished(t *testing.T) {
	w := newWorld(t)
	alice := w.agent("alice")
	alice.intend(looseOne)
	alice.edit("media/send.go")
	alice.intend("")
	w.agent("bob").intend(looseTwo).says("[related] …alice finished…(changed media/send.go)…look at it before you redo")
}

func TestRelatedIsDroppedWhenTheOtherGivesUp(t *testing.T) {
	w := newWorld(t)
	w.agent("alice").intend(looseOne)
	call := intent(looseTwo)
	call.Carry = team.CarryNone
	w.agent("bob").do(call)
	w.agent("alice").intend("Redraw the logo")
	w.agent("bob").poll().silent()
}

func TestRelatedStoresNoWordOfAPrompt(t *testing.T) {
	w := newWorld(t)
	w.agent("alice").prompt(looseOne)
	w.agent("bob").prompt(looseTwo).says("[related] …alice")
	for _, e := range w.events {
		if e.Kind == team.Raised {
			stored, err := json.Marshal(e)
			if err != nil {
				t.Fatal(err)
			}
			lacks(t, string(stored), "upload", "larg")
		}
	}
}

func TestEditorHearsOfATaskThatNamesItsFile(t *testing.T) {
	w := newWorld(t)
	w.agent("alice").intend("refactor the checkout payment flow")
	bob := w.agent("bob")
	bob.read("src/checkout.py").silent()
	bob.edit("src/checkout.py").says(`[related] alice is on "refactor the checkout payment flow"…src/checkout.py`)
	bob.edit("src/payment.py").silent()
}

func TestOtherFilesAreNotTakenForATask(t *testing.T) {
	const task = "refactor the checkout payment flow on main, and update the changelog"
	for _, file := range []target.Target{"src/cart.py", "src/checkout_test.py", "main.go", "CHANGELOG.md", "api.go"} {
		w := newWorld(t)
		w.agent("alice").intend(task)
		w.agent("bob").edit(file).silent()
	}
	w := newWorld(t)
	w.agent("alice").intend(task, "web/pay.ts") // its own files say where it is
	w.agent("bob").edit("src/checkout.py").silent()
}
