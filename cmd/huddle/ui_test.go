package main

import (
	"encoding/json"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// postUI makes one of the page's requests, and returns the status and any token.
func postUI(t *testing.T, url, token, body string) (status int, given string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	var reply struct{ Token string }
	_ = json.NewDecoder(resp.Body).Decode(&reply) // most have none
	return resp.StatusCode, reply.Token
}

// signInUI does with a link what the page does, and returns where its routes are.
func signInUI(t *testing.T, link string) (routes, session string) {
	t.Helper()
	page, secret, _ := strings.Cut(link, "#link=")
	status, session := postUI(t, page+"api/enter", secret, `{"link":"`+secret+`"}`)
	if status != http.StatusOK {
		t.Fatalf("the link gets the status %d", status)
	}
	return page + "api/", session
}

func TestUIFindsAPortAndKeepsIt(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	m.Setenv("HUDDLE_ADDR", taken.Addr().String())
	opener, opened := filepath.Join(m.Bin, "opener"), filepath.Join(m.Home, "opened")
	if err := os.WriteFile(opener+".sh", []byte("#!/bin/sh\necho \"$1\" > ~/opened\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	m.Link("install")
	m.Run(m.Home, "install", opener+".sh", opener) // a program that this process had written could be busy
	m.Setenv("BROWSER", opener)

	m.Run(m.Home, "huddle", "ui", "--no-open")
	printed := m.Run(m.Home, "huddle", "ui")
	var link string
	testbed.Eventually(t, "the browser is given the link", func() bool {
		data, _ := os.ReadFile(opened)
		link = strings.TrimSpace(string(data))
		return link != "" && strings.Contains(printed, link)
	})
	routes, session := signInUI(t, link)
	info := strings.Replace(routes, "ui/api/", "v1/info", 1)
	if status, _ := postUI(t, info, m.Read("token"), "{}"); status != http.StatusNotFound {
		t.Errorf("the dashboard's own port answers for the API, with the status %d", status)
	}
	m.Run(m.Home, "huddle", "stop")
	m.Run(m.Home, "huddle", "tickets") // which starts another
	if status, _ := postUI(t, routes+"ticket", session, `{"action":"take","id":"t1"}`); status != http.StatusNotFound {
		t.Errorf("after a restart, a ticket that is not there gets the status %d", status)
	}

	m.Setenv("HUDDLE_AGENT", "alice")
	routes, session = signInUI(t, huddletest.JSON[struct{ URL string }](m, m.Home, "ui")[0].URL)
	if status, _ := postUI(t, routes+"playbook/act", session, `{"verb":"approve"}`); status != http.StatusUnauthorized {
		t.Errorf("a link from an agent's shell can act, with the status %d", status)
	}
}

func TestStatusWatchOutlastsTheHub(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	watch := m.Start(m.Command(m.Home, "huddle", "status", "--watch"))
	m.Run(m.Home, "huddle", "tickets", "open", "the first")
	watch.Await("the first")
	m.Run(m.Home, "huddle", "stop")
	m.Run(m.Home, "huddle", "tickets", "open", "the second")
	if out := watch.Await("the second"); strings.Count(out, "Team default") > 4 || strings.Contains(out, "\x1b") {
		t.Errorf("in a pipe, it prints:\n%q", out)
	}
	if err := watch.Cmd.Process.Signal(os.Interrupt); err != nil || watch.Wait().Code != 0 {
		t.Errorf("an interrupt ends it with %v, %+v", err, watch.Wait())
	}
}
