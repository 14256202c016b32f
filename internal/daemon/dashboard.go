package daemon

import (
	"context"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"huddle/internal/atomicfile"
	"huddle/internal/fault"
	"huddle/internal/land/job"
	"huddle/internal/server"
	"huddle/internal/server/web"
	"huddle/internal/station/enrol"
	"huddle/internal/team"
	"huddle/internal/team/view"
)

// dashboardAddrFile, in the state folder, names a port that the kernel picked, where pages may be open.
const dashboardAddrFile = "ui-addr"

// A dashboardListener serves the dashboard to a browser on this machine. It uses the hub's own
// address if that is plain HTTP on loopback, and otherwise a port that serves nothing else.
// A port that the kernel picked is taken again after a restart, since open pages and their
// sessions belong to it.
type dashboardListener struct {
	d       *daemon
	ctx     context.Context // ends when the hub stops
	handler http.Handler

	mu      sync.Mutex
	addr    string
	picked  bool
	servers sync.WaitGroup
}

// addDashboard adds the dashboard to the routes. The hub listens at addr, which may be
// "". The caller then calls run, which returns once ctx has ended and its listeners are closed.
func (d *daemon) addDashboard(
	ctx context.Context, routes *server.Routes, tokens server.Tokens, addr string,
) (run func() error, _ error) {
	key, err := d.signingKey(ctx, tokens)
	if err != nil {
		return nil, err
	}
	w := &dashboardListener{d: d, ctx: ctx}
	landings := job.New(ctx, d.Home)
	advances := web.NewAdvances(ctx)
	dashboard := web.New(web.Options{
		Hub:           d.hub,
		Bridge:        d.bridge(),
		Feeds:         d.feeds,
		Members:       d.members,
		Store:         d.db,
		Secret:        key,
		Address:       w.open,
		Joined:        d.joinedTeams,
		WholeConflict: d.wholeConflict,
		Playbook:      d.playbookOf,
		Landings:      landings,
		Advances:      advances,
	})
	routes.API = append(routes.API, dashboard.Routes()...)
	routes.Session = dashboard.Identify
	routes.CheckSession = dashboard.CheckSession
	only := http.NewServeMux()
	only.Handle(web.Path, routes.Loopback(tokens))
	w.handler = only
	if d.listener.url(addr) == "http://"+addr && addr != "" && !d.listener.exposed {
		w.addr = addr
		w.picked = strings.HasSuffix(d.Config.Addr, ":0")
	}
	w.reopen()
	return func() error {
		<-ctx.Done()
		d.feeds.Close() // or the pages' streams would hold up the shutdown
		w.mu.Lock()
		defer w.mu.Unlock()
		w.servers.Wait()
		landings.Wait()
		advances.Wait()
		return nil
	}, nil
}

// signingKey returns the key that signs links and sessions. Replicas share one. A lone
// hub's is the owner's token, so that its database, or a backup, lets nobody in.
func (d *daemon) signingKey(ctx context.Context, tokens server.Tokens) ([]byte, error) {
	if d.cluster != nil {
		return d.db.Secret(ctx, "dashboard")
	}
	return []byte(tokens.Owner), nil
}

// reopen listens where pages may still be open, if it can.
func (w *dashboardListener) reopen() {
	path := w.d.Home.Path(dashboardAddrFile)
	info, err := os.Stat(path)
	if err != nil || time.Since(info.ModTime()) > web.SessionLife {
		return
	}
	last, _ := os.ReadFile(path) // if it cannot be read, it names no address
	host, _, err := net.SplitHostPort(string(last))
	if err != nil || !server.IsLoopback(host) || string(last) == w.addr {
		return
	}
	if addr, err := w.listen(string(last)); err != nil {
		w.d.Logger.Warn("pages that are open need a new link", "error", err)
	} else if w.addr == "" || w.picked {
		w.addr = addr
		w.picked = true
	}
}

func (w *dashboardListener) listen(addr string) (string, error) {
	l, err := new(net.ListenConfig).Listen(w.ctx, "tcp", addr)
	if err != nil {
		return "", err
	}
	w.servers.Go(func() {
		if err := w.d.serveHTTP(w.ctx, l, w.handler); err != nil {
			w.d.Logger.Warn("the dashboard's port has failed", "error", err)
		}
	})
	return l.Addr().String(), nil
}

// open is [web.Options.Address].
func (w *dashboardListener) open() (url string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.addr == "" && w.ctx.Err() != nil {
		return "", fault.New(fault.Unavailable, "the hub is stopping")
	}
	if w.addr == "" {
		if w.addr, err = w.listen("127.0.0.1:0"); err != nil {
			return "", fault.New(fault.Unavailable, "find a port for the dashboard: %w", err)
		}
		w.picked = true
	}
	if w.picked {
		err = atomicfile.Write(w.d.Home.Path(dashboardAddrFile), []byte(w.addr), 0o600)
	}
	return "http://" + w.addr, err
}

func (d *daemon) joinedTeams() (handles []string) {
	bindings, _ := enrol.List{Home: d.Home}.Bindings() // it gives those that it could read
	for _, b := range bindings {
		handles = append(handles, b.Handle)
	}
	return handles
}

// wholeConflict is [web.Options.WholeConflict]. A joined team knows this machine's checkouts by aliases.
func (d *daemon) wholeConflict(
	ctx context.Context, teamName, file string, checkouts [2]string,
) (team.ConflictLines, error) {
	local := checkouts
	if l, _ := d.teams.links.Of(teamName); l != nil { // without its link, no checkout is found
		for i, place := range checkouts {
			local[i] = l.Filter.Local(strings.TrimPrefix(place, team.PlacePrefix(l.Binding.Member)))
		}
	}
	c, err := d.station.WholeConflict(ctx, teamName, file, local)
	if c.Sides[0].Checkout != local[0] {
		c.Swap()
	}
	return view.Lines(&c), err
}
