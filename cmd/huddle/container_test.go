package main

import (
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/testbed/huddletest"
)

// deploy/Containerfile gives the hub no git, no shell and no browser.
func TestATeamsHubNeedsNoOtherProgram(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	m.Setenv("PATH", filepath.Join(m.Home, "empty"))
	const public = "https://huddle.example.com"
	hub := m.Serve("--behind-proxy", "--public-url", public)
	m.Run(m.Home, "huddle", "token", "create", "ann", "--team", "shop")
	wantOutcome(t, m.Huddle(m.Home, "status", "--team", "shop"), 0, "Team shop")
	wantOutcome(t, m.Huddle(m.Home, "backup", "saved"), 0, "1 token")

	link := huddletest.JSON[struct{ URL string }](m, m.Home, "ui", "--team", "shop", "--remote")[0].URL
	path, ok := strings.CutPrefix(link, public)
	if !ok {
		t.Fatalf("the link is %s", link)
	}
	signInUI(t, "http://"+hub.Addr+path)
	hub.Kill() // it would drain for two seconds
}
