package hookcmd

import (
	"cmp"
	"sync"

	"huddle/internal/station"
	"huddle/internal/station/hook"
)

// An outcome is the result of one of an event's requests.
type outcome struct {
	station.HookResponse
	err     error
	omitted bool // its context did not fit in the answer, so its alerts are to come again
}

// sendAll sends the requests at the same time, and returns their outcomes in order.
func sendAll(requests []station.HookRequest, send func(station.HookRequest) (station.HookResponse, error)) []outcome {
	outcomes := make([]outcome, len(requests))
	run := func(i int) { outcomes[i].HookResponse, outcomes[i].err = send(requests[i]) }
	var others sync.WaitGroup
	for i := 1; i < len(requests); i++ {
		others.Go(func() { run(i) })
	}
	run(0) // There is usually one request, and running it here spares starting a thread.
	others.Wait()
	return outcomes
}

// combine makes one answer of the outcomes, and marks those that it has no room for.
func combine(outcomes []outcome) hook.Answer {
	var all hook.Answer
	for i, o := range outcomes {
		all.Hold = joinLines(all.Hold, o.Answer.Hold)
		all.Notice = cmp.Or(all.Notice, o.Answer.Notice)
		longer := joinLines(all.Context, o.Answer.Context)
		if len(longer) <= hook.MaxContext || all.Context == "" {
			all.Context = longer
		} else {
			outcomes[i].omitted = true
		}
	}
	return all
}

func joinLines(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n" + b
}
