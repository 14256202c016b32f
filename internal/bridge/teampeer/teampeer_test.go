package teampeer_test

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/forward"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/bridge/peer/peertest"
	"huddle/internal/bridge/teampeer"
	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/hub/member/registry"
	"huddle/internal/hub/store"
	"huddle/internal/rpc"
	"huddle/internal/server"
	"huddle/internal/server/api"
	"huddle/internal/testbed"
	"huddle/internal/testbed/bridgetest"
)

const handle = "shop@hub"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A hub is a gateway behind the real guard.
type hub struct {
	*testing.T
	web     *httptest.Server
	members *registry.Registry
	gateway *bridge.Gateway
	tunnels chan net.Conn
}

func newHub(t *testing.T) *hub {
	t.Helper()
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "huddle.db"))
	check(t, err)
	t.Cleanup(func() { db.Close() })
	h := &hub{T: t, tunnels: make(chan net.Conn, 10)}
	h.members, err = registry.Open(t.Context(), db, registry.Options{})
	check(t, err)
	h.gateway, _ = bridgetest.New(t, bridge.Config{})
	host := teampeer.NewHost(h.gateway, func(string) bool { return true })
	service := api.Service{
		Tasks: rpc.BridgeHandlers(h.gateway), Stopping: t.Context(), FindPeers: func() error { return nil },
		Host: func(ctx context.Context, id member.Identity, conn net.Conn) {
			h.tunnels <- conn
			host.Serve(ctx, id, conn)
		},
	}
	h.web = httptest.NewServer(server.Routes{API: service.Routes()}.Loopback(server.Tokens{Members: h.members}))
	t.Cleanup(h.web.Close)
	return h
}

func (h *hub) token(name, teamName string) string {
	h.Helper()
	_, token, err := h.members.Create(h.Context(), name, teamName, "")
	check(h.T, err)
	return token
}

func (h *hub) member(name, teamName string) *api.Client {
	h.Helper()
	return api.NewRemoteClient(h.web.URL, h.web.Client().Transport, h.token(name, teamName))
}

// offer has a member's laptop offer a peer to some members, and returns its gateway.
func (h *hub) offer(as *api.Client, spec bridge.Spec, to ...string) *bridge.Gateway {
	h.Helper()
	laptop, _ := bridgetest.New(h.T, bridge.Config{})
	spec.Offers = []bridge.Offer{{Team: handle, To: to}}
	laptop.Put(spec)
	var offering sync.WaitGroup
	h.Cleanup(offering.Wait)
	offering.Go(func() { _ = teampeer.Offer(h.Context(), laptop, handle, as) })
	testbed.Eventually(h, "the peer is offered", func() bool {
		return strings.Contains(names(h.T, h.gateway, bridge.Caller{Team: "shop"}), "/"+spec.Name)
	})
	return laptop
}

func names(t *testing.T, s bridge.Service, by bridge.Caller) string {
	t.Helper()
	peers, err := s.Peers(t.Context(), by)
	check(t, err)
	var all []string
	for _, p := range peers {
		all = append(all, p.Name)
	}
	return strings.Join(all, " ")
}

// A fakePeer is a peer whose turns a [peertest.Fake] takes.
type fakePeer struct {
	peertest.Fake
	session string
	opts    bridge.Options
}

func (m fakePeer) Open(_ context.Context, opts bridge.Options) (bridge.Conversation, error) {
	if m.Setting() == peertest.LoggedOut {
		return nil, errors.New("please log in")
	}
	if m.session, m.opts = opts.Resume, opts; m.session == "" {
		m.session = rand.Text()
	}
	return m, nil
}

func (m fakePeer) Token() string { return m.session }

func (fakePeer) Close() error { return nil }

func (m fakePeer) Prompt(ctx context.Context, prompt []bridge.Part, out bridge.Listener) (bridge.Result, error) {
	heard := []string{m.opts.Model}
	for _, p := range prompt {
		heard = append(
			heard,
			p.Text,
			p.Name,
			p.URL,
			string(p.Data),
			string(p.Bytes),
			base64.StdEncoding.EncodeToString(p.Bytes),
		)
	}
	var relay peerkit.Relay
	defer relay.Open(ctx, out)()
	return bridge.Result{Usage: bridge.Usage{InputTokens: new(int64(3))}}, m.Turn(ctx, m.session, heard, peertest.Wire{
		Think: relay.Think,
		Say:   relay.Say,
		Use: func(path string, run func()) {
			relay.EndMessage()
			write := bridge.Permission{Tool: bridge.ToolCall{ID: "1", Title: "Write " + path}}
			if !m.opts.ReadOnly && (m.Setting() != peertest.Asking || out.Permit(ctx, write)) {
				run()
			}
		},
	})
}

// The contract holds from one member's station, through the hub, to another's.
func TestContract(t *testing.T) {
	t.Parallel()
	peertest.Core(t, peertest.Subject{
		Remote:    true,
		Asks:      true,
		Reports:   peertest.Reports{Input: true},
		Model:     "another-model",
		LoggedOut: "please log in",
		Refuses:   []peerkit.Option{peerkit.Allow},
		New: func(target []string) bridge.Peer {
			client := api.NewRemoteClient(target[0], nil, target[len(target)-1])
			return forward.Peer{
				Name:  "ann/mind",
				Where: target[0],
				Reach: func(string) bridge.Service { return client },
			}
		},
		Install: func(t *testing.T, s peertest.Setting) peertest.Rig {
			t.Helper()
			h, fake := newHub(t), peertest.NewFake(t, s)
			h.offer(h.member("ann", "shop"), bridge.Spec{Name: "mind", Peer: fakePeer{Fake: fake}}, bridge.WholeTeam)
			tunnel := <-h.tunnels
			rig := fake.Server(h.web.URL, func() { tunnel.Close() })
			rig.Target = append(rig.Target, h.token("bob", "shop"))
			return rig
		},
	})
}

func ask(t *testing.T, s bridge.Service, r bridge.Request, prompt string) (task bridge.Task, reply string, err error) {
	t.Helper()
	r.Prompt = peertest.Text(prompt)
	task, err = bridge.Ask(t.Context(), s, bridge.Caller{}, r, func(e bridge.Event) error {
		if e.Update != nil && e.Update.Reply != nil {
			reply += e.Update.Reply.Text
		}
		return nil
	})
	return task, reply, err
}

func actor(t *testing.T) bridge.Spec {
	t.Helper()
	return bridge.Spec{Name: "helper", Peer: bridgetest.Peer(), Process: true, Dirs: []string{t.TempDir()}}
}

func TestOnlyThoseItIsOfferedToKnowOfAPeer(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	laptop := h.offer(h.member("ann", "shop"), actor(t), "bob")
	bob := h.member("bob", "shop")
	task, _, err := ask(t, bob, bridge.Request{Peer: "ann/helper"}, "hello")
	if got := names(t, bob, bridge.Caller{}); err != nil || task.State != bridge.Completed || got != "ann/helper echo" {
		t.Fatalf("bob has the peers %q, and the task %+v, %v", got, task, err)
	}
	for who, other := range map[string]*api.Client{
		"a teammate": h.member("cy", "shop"), "bob in another team": h.member("bob", "blog"),
	} {
		claimed := bridge.Caller{Member: bridge.Membership("bob", "shop"), Team: "shop"}
		page, err := other.Tasks(t.Context(), claimed, bridge.Query{})
		check(t, err)
		_, _, reading := other.Task(t.Context(), claimed, task.ID)
		_, _, teams := ask(t, other, bridge.Request{Peer: "ann/helper"}, "hello")
		_, _, hubs := ask(t, other, bridge.Request{Peer: bridgetest.Actor}, "hello")
		_, _, usual := ask(t, other, bridge.Request{}, "hello")
		found := slices.ContainsFunc(
			[]error{reading, teams, hubs, usual},
			func(err error) bool { return fault.KindOf(err) != fault.NotFound },
		)
		if got := names(t, other, claimed); got != bridge.Echo || len(page.Tasks) > 0 || found {
			t.Errorf(
				"%s has the peers %q and the tasks %+v, and the errors %v; %v; %v; %v",
				who,
				got,
				page.Tasks,
				reading,
				teams,
				hubs,
				usual,
			)
		}
	}

	// The hub lets its owner try anything, and the laptop has the last word.
	task, err = bridge.Ask(
		t.Context(),
		h.gateway,
		bridge.Caller{Team: "shop"},
		bridge.Request{Peer: "ann/helper", Prompt: peertest.Text("hello")},
		func(bridge.Event) error { return nil },
	)
	if err != nil || !strings.Contains(task.Cause, "is offered to you") {
		t.Errorf("the owner's task: %+v, %v", task, err)
	}
	page, err := laptop.Tasks(t.Context(), bridge.Caller{}, bridge.Query{})
	if err != nil || len(page.Tasks) != 1 || page.Tasks[0].Caller.Member != "bob@"+handle ||
		page.Tasks[0].Caller.Local {
		t.Errorf("the laptop's tasks: %+v, %v; want one of bob's, as a remote caller", page.Tasks, err)
	}
}

func TestQuestionsAndContextsCross(t *testing.T) {
	t.Parallel()
	h, spec := newHub(t), actor(t)
	laptop, bob := h.offer(h.member("ann", "shop"), spec, bridge.WholeTeam), h.member("bob", "shop")
	asked, _, err := ask(t, bob, bridge.Request{Peer: "ann/helper", Dir: "/", Context: "talk"}, "ask")
	check(t, err)
	task, reply, err := ask(t, bob, bridge.Request{Task: asked.ID}, "recall dir")
	if err != nil || !asked.Asks() || !strings.HasPrefix(reply, "ask") ||
		!strings.HasSuffix(reply, filepath.Base(spec.Dirs[0])) ||
		*task.Usage.InputTokens != 6 {
		t.Errorf(
			"answering %+v gave %q and %+v, %v; want its history, the laptop's folder and two turns' usage",
			asked,
			reply,
			task,
			err,
		)
	}

	asked, _, err = ask(t, bob, bridge.Request{Peer: "ann/helper", Context: "talk"}, "ask")
	check(t, err)
	_, err = bob.Cancel(t.Context(), bridge.Caller{}, asked.ID)
	if left := laptop.Unfinished(func(bridge.Caller) bool { return true }); err != nil || len(left) > 0 {
		t.Errorf("after canceling a question (%v), the laptop still has %v", err, left)
	}
}

func TestWorkEndsWithItsOffer(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*hub, *bridge.Gateway){
		"the link is lost":       func(h *hub, _ *bridge.Gateway) { (<-h.tunnels).Close() },
		"the token is revoked":   func(h *hub, _ *bridge.Gateway) { _, _ = h.members.Revoke(h.Context(), "ann", "") },
		"the offer is withdrawn": func(h *hub, laptop *bridge.Gateway) { laptop.Put(actor(h.T)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHub(t)
			laptop, bob := h.offer(h.member("ann", "shop"), actor(t), bridge.WholeTeam), h.member("bob", "shop")
			var once sync.Once
			task, err := bridge.Ask(
				t.Context(),
				bob,
				bridge.Caller{},
				bridge.Request{Peer: "ann/helper", Prompt: peertest.Text("working hang")},
				func(e bridge.Event) error {
					if e.Update != nil {
						once.Do(func() { end(h, laptop) })
					}
					return nil
				},
			)
			if err != nil || task.State != bridge.Failed || !strings.Contains(task.Cause, "ann's machine") {
				t.Errorf("got %+v, %v; want a failure that names the machine", task, err)
			}
			testbed.Eventually(t, "the laptop has stopped, and its peer is not listed", func() bool {
				return len(laptop.Unfinished(func(bridge.Caller) bool { return true })) == 0 &&
					names(t, bob, bridge.Caller{}) == bridge.Echo
			})
		})
	}
}

// A flaky service breaks each stream after one event, as a proxy breaks a slow one.
type flaky struct{ bridge.Service }

func (f flaky) Events(
	ctx context.Context,
	by bridge.Caller,
	id string,
	after int,
	follow bool,
	use func(bridge.Event) error,
) error {
	return f.Service.Events(ctx, by, id, after, follow, func(e bridge.Event) error {
		if err := use(e); err != nil || e.Update == nil {
			return err
		}
		return fault.New(fault.Unavailable, "cut")
	})
}

func TestBrokenStreamIsTakenUp(t *testing.T) {
	t.Parallel()
	g, _ := bridgetest.New(t, bridge.Config{})
	c, err := forward.Peer{
		Name:  bridgetest.Actor,
		Reach: func(string) bridge.Service { return flaky{g} },
	}.Open(
		t.Context(),
		bridge.Options{},
	)
	check(t, err)
	defer c.Close()
	var out peertest.Recorder
	_, err = c.Prompt(t.Context(), peertest.Text("one think two"), &out)
	if err != nil || out.Reply != "onetwo" || out.Thoughts != bridgetest.Thought {
		t.Errorf("got %q and %q, %v; want each piece once", out.Reply, out.Thoughts, err)
	}
}
