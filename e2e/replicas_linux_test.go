//go:build e2e

package e2e

import (
	"net"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/testbed/cable"
	"huddle/internal/testbed/pgtest"
)

// Each replica reaches the database through a socket, which tells it nothing of the
// address at which the other can reach it.
func TestReplicasOnTwoHosts(t *testing.T) {
	t.Parallel()
	db, err := pgtest.New(t.Context())
	check(t, err)
	t.Cleanup(db.Close)
	first := newHost(t, nil)
	second := newHost(t, first)
	first.wire(t, second, 2)
	_, port, _ := net.SplitHostPort(db.Addr)
	socket, err := new(net.ListenConfig).Listen(t.Context(), "unix", filepath.Join(first.Home, ".s.PGSQL."+port))
	check(t, err)
	t.Cleanup(cable.On(socket, db.Addr).Close)
	url := "postgres://huddle:" + db.Password + "@/postgres?port=" + port + "&host=" + first.Home

	leader := first.Serve("--db", url, "--replica-addr", hubIP+":7478")
	second.Setenv("HUDDLE_REPLICA_ADDR", ":7478")
	second.Setenv("HUDDLE_REPLICA_ADVERTISE", "192.0.2.2:7478")
	second.Serve("--db", url)
	wantTicket := func(h *host, teamName string) {
		t.Helper()
		if got := h.Run(h.Home, "huddle", "tickets", "--team", teamName); !strings.Contains(got, "Mend the "+teamName) {
			t.Errorf("the tickets of %s are:\n%s", teamName, got)
		}
	}
	first.Run(first.Home, "huddle", "tickets", "open", "--team", "shop", "Mend the shop")
	second.Run(second.Home, "huddle", "tickets", "open", "--team", "blog", "Mend the blog")
	wantTicket(second, "shop")
	wantTicket(first, "blog")
	leader.Kill()
	wantTicket(second, "shop")
}
