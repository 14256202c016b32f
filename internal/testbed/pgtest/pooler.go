package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/testbed"
)

// Pooler starts a real PgBouncer in front of the server until the test ends, and returns
// its HOST:PORT. The settings are lines of its config, such as "pool_mode = session".
func (s *Server) Pooler(tb testing.TB, settings ...string) (addr string) {
	tb.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // where Debian puts it, which is not on a user's PATH
	}
	if addr, err = freeAddr(tb.Context()); err != nil {
		tb.Fatal(err)
	}
	config, err := s.writePoolerConfig(addr, settings)
	if err != nil {
		tb.Fatal(err)
	}
	cmd := exec.CommandContext(tb.Context(), program, config)
	cmd.Dir, cmd.Env = s.dir, []string{"LC_ALL=C"}
	dropRoot(cmd)
	if err := cmd.Start(); err != nil {
		tb.Fatalf("start PgBouncer, which apt-get install pgbouncer installs: %v", err)
	}
	tb.Cleanup(func() { _ = cmd.Wait() }) // the end of the test has killed it
	testbed.Eventually(tb, "PgBouncer listens", func() bool {
		conn, err := new(net.Dialer).DialContext(tb.Context(), "tcp", addr)
		return err == nil && conn.Close() == nil
	})
	return addr
}

// writePoolerConfig writes the files of a PgBouncer that listens at addr, and returns the config's path.
func (s *Server) writePoolerConfig(addr string, settings []string) (string, error) {
	host, port, _ := net.SplitHostPort(addr)
	_, serverPort, _ := net.SplitHostPort(s.Addr)
	config, users := filepath.Join(s.dir, "pgbouncer-"+port+".ini"), filepath.Join(s.dir, "users-"+port)
	lines := append([]string{
		"[databases]", "* = host=" + host + " port=" + serverPort,
		"[pgbouncer]", "listen_addr = " + host, "listen_port = " + port, "unix_socket_dir =",
		"auth_type = scram-sha-256", "auth_file = " + users,
	}, settings...)
	return config, errors.Join(os.WriteFile(config, []byte(strings.Join(lines, "\n")+"\n"), 0o600),
		os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", "huddle", s.Password), 0o600), giveAway(config, users))
}

// freeAddr returns a loopback address at which nothing listens.
func freeAddr(ctx context.Context) (string, error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return l.Addr().String(), l.Close()
}
