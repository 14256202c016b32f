package link_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"huddle/internal/config"
	"huddle/internal/hub"
	"huddle/internal/hub/member"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/station/enrol"
	"huddle/internal/station/link"
	"huddle/internal/team"
	"huddle/internal/team/target"
	"huddle/internal/testbed"
	"huddle/internal/testbed/cable"
	"huddle/internal/testbed/hubtest"
)

// A world is a real hub behind the API and a cable, and the links of ana's machine.
type world struct {
	*link.Link
	t     *testing.T
	bed   *testbed.Bed
	root  string
	home  config.Home
	links *link.Links
	cable *cable.Cable

	restarting sync.RWMutex
	hub        *hubtest.Hub
	instead    atomic.Pointer[http.HandlerFunc] // answers in the hub's place
	requests   atomic.Int64
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{t: t, bed: testbed.New(t), hub: hubtest.New(t, hub.Options{})}
	w.root = w.bed.Repo("shop", map[string]string{".gitignore": "local/\n"})
	w.home = config.Home(filepath.Join(w.bed.Home, "huddle"))
	srv := httptest.NewServer(http.HandlerFunc(w.serve))
	t.Cleanup(srv.Close)
	var err error
	w.cable, err = cable.To(t.Context(), srv.Listener.Addr().String())
	w.check(err)
	t.Cleanup(w.cable.Close)
	w.bind("first")
	w.open()
	t.Cleanup(func() { w.links.Close() })
	w.await(api.LinkUp)
	return w
}

func (w *world) serve(rw http.ResponseWriter, r *http.Request) {
	w.requests.Add(1)
	if h := w.instead.Load(); h != nil {
		(*h)(rw, r)
		return
	}
	w.restarting.RLock()
	defer w.restarting.RUnlock()
	ana := member.Identity{Access: member.Member, Name: "ana", Team: team.Default}
	for _, route := range (api.Service{Hub: w.hub.Hub, Teams: w.hub, Stopping: context.Background()}).Routes() {
		if route.Pattern == "POST "+r.URL.Path {
			route.Handler.ServeHTTP(rw, r.WithContext(member.With(r.Context(), ana)))
		}
	}
}

func (w *world) answerWith(h http.HandlerFunc) { w.instead.Store(&h) }

// heal undoes any harm to the way to the hub, and waits until it has all that was queued.
func (w *world) heal() {
	w.t.Helper()
	w.instead.Store(nil)
	w.cable.Set(cable.Sound)
	w.cable.Delay(0)
	w.await(api.LinkUp)
}

func (w *world) bind(token string) {
	w.t.Helper()
	_, err := enrol.List{Home: w.home}.Bind(enrol.Binding{
		CommonDir: filepath.Join(w.root, ".git"), Checkout: w.root, URL: "http://" + w.cable.Addr(),
		Token: token, Team: team.Default, Member: "ana", Share: config.ShareCode,
	})
	w.check(err)
}

func (w *world) open() {
	w.links = link.Open(link.Options{Home: w.home, Logger: slog.New(slog.DiscardHandler)})
	w.Link = w.links.All()[0]
}

func (w *world) restartStation() {
	w.links.Close()
	w.open()
}

func (w *world) restartHub() {
	w.restarting.Lock()
	defer w.restarting.Unlock()
	w.hub.Restart()
}

func (w *world) status() api.LinkStatus {
	w.t.Helper()
	s, err := w.links.Status(w.t.Context(), w.Binding.Handle)
	w.check(err)
	return s
}

func (w *world) await(state api.LinkState) {
	w.t.Helper()
	testbed.Eventually(w.t, "the link is "+string(state), func() bool {
		s := w.status()
		return s.State == state && (state != api.LinkUp || s.Queued == 0)
	})
}

func (w *world) notice() string { return w.links.Notice(w.Binding.Handle) }

// within makes a call as an agent, which waits for a while, and settles its alerts.
// It also reports whether that while ran out.
func (w *world) within(requestTimeout time.Duration, agent team.Name, c team.Call) (_ team.Reply, late bool) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), requestTimeout)
	defer cancel()
	c.Who.Name, c.Who.Person = agent, agent == team.Person
	reply, err := rpc.Call.DoFor(ctx, w, "", rpc.CallRequest{Call: c})
	late = ctx.Err() != nil
	w.check(err)
	_, settleErr := rpc.Settle.DoFor(w.t.Context(), w, "", rpc.Settlement{Receipt: reply.Receipt, Carried: true})
	w.check(settleErr)
	return reply, late
}

func (w *world) do(agent team.Name, c team.Call) team.Reply {
	w.t.Helper()
	reply, _ := w.within(testbed.Timeout, agent, c)
	return reply
}

// seen is the call of a hook that has seen an edit.
func (w *world) seen(file target.Target) team.Call {
	c := hubtest.Edit("")
	c.Touches[0].Target, c.Touches[0].Checkout = file, w.root
	return c
}

// logged returns the team's events of a kind.
func (w *world) logged(kind team.EventKind) (events []team.Event) {
	w.t.Helper()
	w.check(w.hub.Log(w.t.Context(), team.Default, hub.LogQuery{All: true}, func(page []team.Event) error {
		for _, e := range page {
			if e.Kind == kind {
				events = append(events, e)
			}
		}
		return nil
	}))
	return events
}

func (w *world) texts(kind team.EventKind) (texts []string) {
	w.t.Helper()
	for _, e := range w.logged(kind) {
		texts = append(texts, e.Text)
	}
	return texts
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}
