//go:build e2e && unix

// Package postgres tests the store, and the real binary as replicas, on a real server.
package postgres

import (
	"context"
	"log"
	"testing"

	"huddle/internal/testbed/pgtest"
)

// server is shared by the tests, each of which has a schema of its own. One that
// restarts it is not parallel.
var server *pgtest.Server

func TestMain(m *testing.M) {
	var err error
	if server, err = pgtest.New(context.Background()); err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDatabase(t *testing.T) string {
	t.Helper()
	url, err := server.NewSchema(t.Context())
	check(t, err)
	return url
}

func exec(t *testing.T, db, script string) {
	t.Helper()
	check(t, server.Exec(t.Context(), db, script))
}

func value(t *testing.T, db, query string) string {
	t.Helper()
	v, err := server.Value(t.Context(), db, query)
	check(t, err)
	return v
}
