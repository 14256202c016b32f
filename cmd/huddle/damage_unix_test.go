//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/station/client/claude"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

// wantDoctor checks that doctor's report has each of the parts.
func wantDoctor(t *testing.T, m *huddletest.Machine, dir string, parts ...string) {
	t.Helper()
	report := m.Huddle(dir, "doctor").Stdout
	for _, part := range parts {
		if !strings.Contains(report, part) {
			t.Errorf("doctor does not say %q:\n%s", part, report)
		}
	}
}

func TestTruncatedDatabaseIsSetAsideAndThePersonIsTold(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	db, backup := m.State().Path("huddle.db"), filepath.Join(m.Home, "nightly.backup")
	m.Stdio(root, "--agent", "alice").Call("share_context", mcptest.Args{"content": "prices are in cents"})
	m.Run(root, "huddle", "backup", backup)
	truncate := func() {
		m.Run(root, "huddle", "stop")
		check(t, os.Truncate(db, 10_000))
	}

	truncate()
	kept := db + ".damaged-1"
	if said := m.Session(claude.Name, "bob", root).Start(); !strings.Contains(said.Notice, kept) {
		t.Errorf("the hook said %+v; want a notice of the damage", said)
	}
	if got := m.Huddle(root, "status"); got.Code != 0 || !strings.Contains(got.Stderr, kept) ||
		!strings.Contains(got.Stderr, "huddle restore --replace") {
		t.Errorf("status gave %+v; want it to work, and to say how to go on", got)
	}
	wantDoctor(t, m, root, "FAIL  hub: its database is whole", kept)
	wantOutcome(t, m.Huddle(root, "backup", backup), 3, "last copy")
	wantOutcome(t, m.Huddle(root, "restore", "--replace", backup), 0, "Restored 1 team")
	wantDoctor(t, m, root, "ok    hub: its database is whole", "ok    hub: it can store")

	for _, flags := range [][]string{nil, {"--db", db}} { // with no hub started first
		truncate()
		wantOutcome(t, m.Huddle(root, append([]string{"restore", "--replace", backup}, flags...)...), 0,
			"Restored 1 team")
		if got := m.Huddle(root, "log", "--all"); !strings.Contains(got.Stdout, "prices are in cents") ||
			got.Stderr != "" {
			t.Errorf("after the restore, log gave %+v", got)
		}
	}
	if info, err := os.Stat(kept); err != nil || info.Size() != 10_000 {
		t.Errorf("the damaged file is not kept: %v", err)
	}
}

func TestDoctorFailsWhenTheHubCannotStore(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	limited := func(blocks int, command string) string {
		return fmt.Sprintf("ulimit -f %d && exec huddle %s", blocks, command)
	}
	report := m.Feed("", m.Command(m.Home, "sh", "-c", limited(0, "doctor"))).Stdout
	if !strings.Contains(report, "FAIL  hub: its state folder can be written") {
		t.Errorf("with no room at all, doctor said:\n%s", report)
	}
	if got := m.Feed("", m.Command(m.Home, "sh", "-c", limited(1, "serve"))); got.Code == 0 {
		t.Errorf("a hub started with no room: %+v", got)
	}
	m.ServeWith(m.Command(m.Home, "sh", "-c", limited(400, "serve --json")))
	wantDoctor(t, m, m.Home, "ok    hub: its database is whole", "FAIL  hub: it can store")
}

func TestDoctorTriesTheModelAndTheTraceServer(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"gemini", "openai", "anthropic"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.ContentLength > 0 {
					t.Errorf("doctor sent %d bytes to %s", r.ContentLength, r.URL)
				}
				fmt.Fprint(w, "{}")
			}))
			defer server.Close()
			m := huddletest.New(t)
			key := filepath.Join(m.Home, "key")
			m.Write(key, "key-1")
			m.Write(m.State().Path("config.toml"), fmt.Sprintf(
				"[model]\nprovider = %q\nname = 'm-1'\nmode = 'agnostic'\napi_key_file = %q\nurl = %q\n[traces]\n"+
					"endpoint = %[3]q\n",
				provider,
				key,
				server.URL,
			))
			wantDoctor(t, m, m.Home, "ok    model: its endpoint answers", "ok    traces: their server answers")
			server.Close()
			wantDoctor(t, m, m.Home, "FAIL  model: its endpoint answers", "FAIL  traces: their server answers",
				"connection refused")
		})
	}
}
