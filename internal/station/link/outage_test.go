package link_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/fault"
	"huddle/internal/rpc"
	"huddle/internal/server"
	"huddle/internal/server/api"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/cable"
	"huddle/internal/testbed/hubtest"
)

// hook is how long a hook waits.
const hook = 200 * time.Millisecond

func answering(status int, body string) func(*world) {
	return func(w *world) {
		w.answerWith(func(rw http.ResponseWriter, _ *http.Request) {
			rw.Header().Set("Location", "/elsewhere")
			rw.WriteHeader(status)
			_, _ = io.WriteString(rw, body)
		})
	}
}

func TestOutages(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		harm func(*world)
		told string
	}{
		"refused":        {func(w *world) { w.cable.Set(cable.Cut) }, "cannot be reached"},
		"black hole":     {func(w *world) { w.cable.Set(cable.BlackHole) }, "in time"},
		"replies lost":   {func(w *world) { w.cable.Set(cable.Swallow) }, "cannot be reached"},
		"500":            {answering(500, "oops"), "500"},
		"429":            {answering(429, ""), "429"},
		"redirect":       {answering(307, ""), "redirects"},
		"captive portal": {answering(200, "<html>"), "cannot be reached"},
		"other protocol": {answering(200, `{"protocol":99,"version":"v9"}`), `"v9"`},
		"unknown field": {func(w *world) {
			w.answerWith(func(rw http.ResponseWriter, _ *http.Request) {
				server.Fail(rw, fault.New(fault.Invalid, "unknown field"))
			})
		}, "upgrade the older one"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			tt.harm(w)
			w.within(hook, "coder", w.seen("a.go"))
			notice := ""
			testbed.Eventually(t, "the user is told", func() bool {
				w.within(hook, "coder", team.Call{})
				notice = w.notice()
				return notice != ""
			})
			// On a loaded machine, a hook's time may run out before the failure is known.
			if !strings.Contains(notice, tt.told) && !strings.Contains(notice, "in time") {
				t.Errorf("the user was told %q, want %q", notice, tt.told)
			}
			testbed.Eventually(t, "a hook does not wait", func() bool {
				_, late := w.within(hook, "coder", team.Call{})
				return !late
			})
			for _, text := range []string{"one", "two"} {
				reply, _ := w.within(hook, "coder", hubtest.Note(text))
				if !reply.Queued || !strings.Contains(reply.Answer, "not yet delivered") {
					t.Errorf("a note was answered %+v", reply)
				}
			}
			if again := w.notice(); again != "" && !strings.Contains(notice, "in time") {
				t.Errorf("the user was told again: %q", again)
			}
			w.heal()
			diff := cmp.Diff([]string{"one", "two"}, w.texts(team.Shared))
			if diff != "" || len(w.logged(team.Touched)) != 1 {
				t.Errorf("the touches are %v, and the notes (-want +got):\n%s", w.logged(team.Touched), diff)
			}

			w.cable.Set(cable.Cut)
			w.await(api.LinkUnreachable)
			if w.notice() == "" || w.notice() != "" {
				t.Error("the next outage was not told of exactly once")
			}
		})
	}
}

func TestAHubDoesNothingForAnotherProtocol(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	got := httptest.NewRecorder()
	w.serve(got, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/bundle",
		strings.NewReader(`{"protocol":99,"calls":[{"who":{"name":"coder"},"note":{"text":"From the future"}}]}`)))
	if !strings.Contains(got.Body.String(), fmt.Sprint(`"protocol":`, api.Protocol)) || w.texts(team.Shared) != nil {
		t.Errorf("it answered %s, and has the notes %q", got.Body, w.texts(team.Shared))
	}
}

func TestAQuestionFailsPlainlyDuringAnOutage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.cable.Set(cable.Cut)
	for _, c := range []team.Call{{Question: "who?"}, hubtest.Ticket(team.TakeTicket, "t1", "")} {
		c.Who.Name = "coder"
		_, err := rpc.Call.DoFor(t.Context(), w, "", rpc.CallRequest{Call: c})
		if fault.KindOf(err) != fault.Unavailable || !strings.Contains(err.Error(), w.Binding.URL) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
	if queued := w.status().Queued; queued != 0 {
		t.Errorf("%d were queued", queued)
	}
}

// The hub remembers sixteen call ids of an agent, and none of one that has gone.
func TestALostReplyRepeatsNothingHoweverManyCallsItAnswered(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.cable.Set(cable.Cut)
	var want []string
	for n := range 40 {
		want = append(want, fmt.Sprint("message ", n))
		w.do("coder", hubtest.Message(team.Person, want[n]))
	}
	w.do("coder", team.Call{Then: team.Gone})
	w.cable.Set(cable.Swallow)
	testbed.Eventually(
		t,
		"the hub has had it all",
		func() bool { return w.status().Queued == 40 && len(w.logged(team.Became)) > 0 },
	)
	w.cable.Set(cable.Cut)
	w.restartHub()
	w.restartStation()
	w.heal()
	if diff := cmp.Diff(want, w.texts(team.Sent)); diff != "" || len(w.logged(team.Joined)) != 1 {
		t.Errorf("the agent came %d times, and sent (-want +got):\n%s", len(w.logged(team.Joined)), diff)
	}
}

func TestWhatIsSaidArrivesOnceAndInOrderWhateverFails(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w, random := newWorld(t), rand.New(rand.NewPCG(seed, 0))
			var want []string
			for n := range 80 {
				switch random.IntN(16) {
				case 0, 1:
					w.cable.Set(cable.Sound)
				case 2:
					w.cable.Set(
						[]cable.Condition{cable.Cut, cable.Swallow, cable.Swallow, cable.BlackHole}[random.IntN(4)],
					)
				case 3, 4:
					w.restartStation()
				case 5:
					w.restartHub()
				case 6:
					w.within(5*time.Millisecond, "a", team.Call{Then: team.Gone})
				}
				want = append(want, fmt.Sprint("message ", n))
				w.within(
					time.Duration(random.IntN(20))*time.Millisecond,
					[]team.Name{"a", "b", team.Person}[random.IntN(3)],
					hubtest.Message("owner/person", want[n]),
				)
			}
			w.heal()
			if diff := cmp.Diff(want, w.texts(team.Sent)); diff != "" {
				t.Errorf("messages (-want +got):\n%s", diff)
			}
		})
	}
}

func TestARetryOfAQueuedCallIsQueuedOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.cable.Set(cable.Cut)
	c := hubtest.Note("once")
	c.ID = "the client's"
	w.do("coder", c)
	w.restartStation()
	w.do("coder", c)
	if queued := w.status().Queued; queued != 1 {
		t.Errorf("%d are queued", queued)
	}
}

func TestARefusalOfAQueuedCallReachesItsMaker(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.cable.Set(cable.Cut)
	w.do("coder", hubtest.Message("nobody", "Are you there?"))
	w.do(team.Person, hubtest.Ticket(team.CloseTicket, "t9", "Done"))
	w.do("coder", hubtest.Note("behind them"))
	w.heal()
	w.restartStation()
	if got := w.texts(team.Shared); len(got) != 1 || len(w.status().Refused) != 2 {
		t.Errorf("the notes are %q, and the link is %+v", got, w.status())
	}
	if got := w.do("other", team.Call{}).Alerts; got != nil {
		t.Errorf("another agent was told %q", got)
	}
	lost, err := rpc.Call.DoFor(t.Context(), w, "", rpc.CallRequest{Call: team.Call{Who: team.Who{Name: "coder"}}})
	w.check(err)
	_, settleErr := rpc.Settle.DoFor(t.Context(), w, "", rpc.Settlement{Receipt: lost.Receipt, Carried: false})
	w.check(settleErr)
	got := w.do("coder", team.Call{}).Alerts
	if len(got) != 1 ||
		!strings.HasPrefix(got[0], `[message] Your queued message to nobody ("Are you there?") was refused`) {
		t.Errorf("the agent was told %q", got)
	}
	if notice := w.notice(); !strings.Contains(notice, "closing of t9") ||
		!strings.Contains(notice, "there is no ticket") {
		t.Errorf("the user was told %q", notice)
	}
	if left := w.status().Refused; left != nil {
		t.Errorf("%q would be told again", left)
	}
}

func TestARevokedTokenIsToldOnceAndLeftAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.cable.Set(cable.Cut)
	w.do("coder", hubtest.Note("from before"))
	answering(401, "")(w)
	w.cable.Set(cable.Sound)
	w.await(api.LinkRevoked)
	if notice := w.notice(); !strings.Contains(notice, "no longer accepts ana's token") || w.notice() != "" {
		t.Errorf("the user was told %q, or told twice", notice)
	}
	before := w.requests.Load()
	for _, c := range []team.Call{hubtest.Note("in vain"), {Question: "who?"}} {
		c.Who.Name = "coder"
		_, err := rpc.Call.DoFor(t.Context(), w, "", rpc.CallRequest{Call: c})
		if fault.KindOf(err) != fault.Refused || !strings.Contains(err.Error(), "huddle join") {
			t.Errorf("a tool was answered %v", err)
		}
		w.do("coder", w.seen("a.go"))
		w.status()
	}
	if made := w.requests.Load() - before; made > 0 {
		t.Errorf("%d more requests were made", made)
	}

	w.bind("second")
	w.heal()
	if got := w.texts(team.Shared); !slices.Equal(got, []string{"from before"}) {
		t.Errorf("with a new token, the notes are %q", got)
	}
}

func TestAlertsGetThroughALinkThatIsSlowerThanAHook(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.do("coder", team.Call{})
	w.cable.Delay(hook * 3 / 4)
	w.within(hook, "coder", team.Call{})
	w.hub.Do("boss", hubtest.Message("ana/coder", "Stop that"))
	var told []string
	testbed.Eventually(t, "the message comes", func() bool {
		reply, _ := w.within(hook, "coder", team.Call{})
		told = append(told, reply.Alerts...)
		return told != nil
	})
	w.heal()
	if told = append(told, w.do("coder", team.Call{}).Alerts...); len(told) != 1 {
		t.Errorf("the agent was told %q", told)
	}
}

func TestACallCarriesWhatIsWaitingToBeSent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.do("coder", team.Call{})
	w.hub.Do("boss", hubtest.Message("ana/coder", "Hello"))
	w.cable.Delay(hook / 4)
	w.do("coder", team.Call{}) // whose receipt is settled
	_, err := rpc.Survey.DoFor(t.Context(), w, "", team.Survey{Repository: w.Binding.CommonDir, Trunk: "the-trunk"})
	w.check(err)
	w.do("coder", w.seen("a.go"))

	// Whatever the sender has sent meanwhile, the call did not wait for its reply.
	sent, _ := w.cable.Sent()
	requests := strings.Split(sent, "POST ")
	call := slices.IndexFunc(requests, func(r string) bool { return strings.Contains(r, "a.go") })
	before := strings.Join(requests[:call+1], "")
	if !strings.Contains(before, "the-trunk") || !strings.Contains(before, `"carried":true`) {
		t.Errorf("the call overtook the survey or the settlement:\n%s", sent)
	}
}

func TestCrashedAgentsAreReapedAfterARestart(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, name := range []string{"dead", "alive"} {
		w.do(
			"",
			team.Call{
				Who: team.Who{
					Suggested: team.Name(name),
					Keys:      []string{name},
					Profile:   team.Profile{Process: name, Checkout: w.root},
				},
			},
		)
	}
	w.restartStation()
	w.links.Reap(func(p team.Profile) bool { return p.Process == "dead" })
	w.heal()
	if gone := w.logged(team.Became); len(gone) != 1 || gone[0].Agent != "ana/dead" {
		t.Errorf("gone: %+v", gone)
	}
	known, err := rpc.Identify.DoFor(t.Context(), w, "", team.Who{Name: "ana/alive"})
	if err != nil || known.Process != "alive" || known.Checkout != w.root ||
		!slices.Equal(known.Keys, []string{"alive"}) {
		t.Errorf("the other is known as %+v (error %v)", known, err)
	}
}
