// Package pgtest runs a real PostgreSQL server in a temporary folder, for tests and
// benchmarks. Its programs come from PATH, or else from Debian's folder.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// A Server listens on a loopback port of its own, and on no socket.
type Server struct {
	Addr     string // HOST:PORT
	Password string

	bin, dir string
	cmd      *exec.Cmd
	ended    chan struct{}
}

// New makes a server and starts it. The caller closes it.
func New(ctx context.Context) (_ *Server, err error) {
	s := &Server{Password: rand.Text()}
	if s.bin, err = findPrograms(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "huddle-postgres-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	password := filepath.Join(s.dir, "password")
	if err := errors.Join(os.WriteFile(password, []byte(s.Password), 0o600), giveAway(s.dir, password)); err != nil {
		return nil, err
	}
	// The collation is not the order of bytes, as on most real servers.
	out, err := s.command("initdb", "--pgdata=data", "--username=huddle", "--pwfile=password", "--auth=scram-sha-256",
		"--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US", "--no-sync").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("initdb: %w\n%s", err, out)
	}
	if s.Addr, err = freeAddr(ctx); err != nil {
		return nil, err
	}
	return s, s.Start(ctx)
}

func findPrograms() (string, error) {
	if path, err := exec.LookPath("initdb"); err == nil {
		path, err = filepath.EvalSymlinks(path)
		return filepath.Dir(path), err
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/[1-9][0-9]/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1]), nil
	}
	return "", errors.New(
		"PostgreSQL's initdb is neither on PATH nor under /usr/lib/postgresql: install version 15 or later",
	)
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.Env = s.dir, []string{"LC_ALL=C"}
	dropRoot(cmd)
	return cmd
}

// Start starts a server that is not running, and waits until it answers.
func (s *Server) Start(ctx context.Context) error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	host, port, _ := net.SplitHostPort(s.Addr)
	cmd := s.command("postgres", "-D", "data", "-h", host, "-p", port, "-k", "", "-c", "max_connections=300")
	ended := make(chan struct{})
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait(); close(ended) }()
	s.cmd, s.ended = cmd, ended
	for s.Exec(ctx, s.URL("postgres"), `SELECT 1`) != nil {
		select {
		case <-ended:
			said, _ := os.ReadFile(log.Name())
			return fmt.Errorf("postgres ended at once:\n%s", said)
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

// PID returns the id of the server's first process.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// Crash ends the server with no checkpoint, so that its next start is a recovery.
func (s *Server) Crash() {
	if s.cmd != nil {
		_ = s.cmd.Process.Signal(quit) // it may have ended already
		<-s.ended
	}
}

// Close ends the server and deletes its folder.
func (s *Server) Close() {
	s.Crash()
	os.RemoveAll(s.dir)
}

// URL returns that of one of the server's databases, with the password.
func (s *Server) URL(database string) string {
	return "postgres://huddle:" + s.Password + "@" + s.Addr + "/" + database + "?sslmode=disable"
}

// NewSchema makes an empty schema, which is far quicker than a database, and returns
// a URL that uses it.
func (s *Server) NewSchema(ctx context.Context) (string, error) {
	name := "s" + strings.ToLower(rand.Text()[:10])
	return s.URL("postgres") + "&search_path=" + name, s.Exec(ctx, s.URL("postgres"), `CREATE SCHEMA `+name)
}

// Exec runs SQL at one of the server's URLs.
func (s *Server) Exec(ctx context.Context, url, script string) error {
	return s.connected(ctx, url, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, script)
		return err
	})
}

// Value returns what a query gives, as text.
func (s *Server) Value(ctx context.Context, url, query string) (value string, err error) {
	err = s.connected(ctx, url, func(conn *pgx.Conn) error {
		return conn.QueryRow(ctx, `SELECT coalesce((`+query+`)::text, '')`).Scan(&value)
	})
	return value, err
}

func (s *Server) connected(ctx context.Context, url string, f func(*pgx.Conn) error) error {
	if !strings.Contains(url, "@"+s.Addr+"/") {
		return errors.New("the URL is not of the server at " + strconv.Quote(s.Addr))
	}
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return f(conn)
}
