package main

import (
	"context"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"huddle/bench/rig"
	"huddle/internal/server/api"
)

const homeName = "state"

// A hub is one that comes back after each kill. Its callers reach whichever process
// is the latest, over connections that may be dropped.
type hub struct {
	*rig.Rig
	db  string
	mcp *rig.Hub // a way to call tools, and no process
	api *api.Client

	mu           sync.Mutex
	process      *rig.Hub
	conns        []net.Conn // the latest
	kills, drops int
}

func startHub(ctx context.Context, r *rig.Rig, db string) (*hub, error) {
	h := &hub{Rig: r, db: db}
	if err := h.restart(ctx); err != nil {
		return nil, err
	}
	transport := &http.Transport{DialContext: h.dial, MaxIdleConnsPerHost: 16, DisableCompression: true}
	h.mcp = &rig.Hub{URL: "http://127.0.0.1", Token: h.process.Token, HTTP: &http.Client{Transport: transport}}
	h.api = api.NewRemoteClient(h.mcp.URL, transport, h.mcp.Token)
	return h, nil
}

func (h *hub) current() *rig.Hub {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.process
}

func (h *hub) stop() { h.current().Kill() }

// restart kills the hub, if there is one, and starts another.
func (h *hub) restart(ctx context.Context) error {
	old := h.current()
	if old != nil {
		old.Kill()
	}
	next, err := h.Serve(ctx, homeName, "--db", h.db)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.process = next
	if old != nil {
		h.kills++
	}
	return nil
}

func (h *hub) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	const remembered = 32

	conn, err := new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(h.current().URL, "http://"))
	if err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.conns = append(h.conns[max(len(h.conns)-remembered, 0):], conn)
	}
	return conn, err
}

// dropConnections closes one at random every so often, whatever it is carrying.
func (h *hub) dropConnections(ctx context.Context, random *rand.Rand, every time.Duration) {
	for pause(ctx, random, every) {
		h.mu.Lock()
		if len(h.conns) > 0 {
			i := random.IntN(len(h.conns))
			if h.conns[i].Close() == nil {
				h.drops++
			}
			h.conns = slices.Delete(h.conns, i, i+1)
		}
		h.mu.Unlock()
	}
}

// endure kills the hub at random for the first half of the plan, and samples it
// during the second.
func (h *hub) endure(ctx context.Context, p plan) (samples []sample, err error) {
	const wanted = 60
	rough, stop := context.WithTimeout(ctx, p.span/2)
	defer stop()
	for random := p.random(-2); pause(rough, random, p.killEvery); {
		if err := h.restart(ctx); err != nil {
			return nil, err
		}
	}
	for range wanted {
		time.Sleep(p.span / 2 / wanted)
		s, err := measure(ctx, h.current())
		if err != nil {
			return nil, err
		}
		samples = append(samples, s)
	}
	return samples, nil
}
