package main

import (
	"path/filepath"
	"testing"

	"huddle/internal/station/client/claude"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

// product clones a starter, and gives the clone an origin of its own.
func product(m *huddletest.Machine, starter, name string) string {
	root := filepath.Join(m.Home, name)
	m.Git(m.Home, "clone", "-q", starter, root)
	m.Git(root, "remote", "set-url", "origin", "https://example.com/acme/"+name)
	return root
}

func TestProductsOfOneStarterDoNotMeet(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	starter := m.Repo("starter", map[string]string{"a.txt": "a\n"})
	shop, blog := product(m, starter, "shop"), product(m, starter, "blog")
	m.Run(shop, "huddle", "init")
	m.Run(shop, "huddle", "token", "create", "ann", "--yes")
	wantOutcome(t, m.Huddle(blog, "init"), 0, "Enrolled")
	m.Session(claude.Name, "seller", shop).Write("a.txt", "shop\n")
	if said := m.Session(claude.Name, "writer", blog).Write("a.txt", "blog\n"); said.Hold != "" || said.Told("seller") {
		t.Errorf("the other product's agent was told %+v", said)
	}
	if agents := teamStatus(m, blog).Agents; len(agents) != 1 {
		t.Errorf("the blog's team has the agents %+v", agents)
	}
}

func TestNotesStayWithARepositoryThatWasNeverEnrolled(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	starter := m.Repo("starter", nil)
	shop, blog := product(m, starter, "shop"), product(m, starter, "blog")
	note := mcptest.Args{"content": "prices are in cents"}
	m.Stdio(shop, "--team", "repo-"+m.Git(shop, "rev-parse", "HEAD")[:12]).Call("share_context", note)
	m.Run(m.Home, "huddle", "stop")

	m.Run(m.Home, "huddle", "tickets") // which starts a hub on the stored team
	m.Stdio(shop).Call("share_context", mcptest.Args{"content": "tax is added last"})
	m.Git(shop, "remote", "set-url", "origin", "https://example.com/acme/renamed")
	if own, other := teamStatus(m, shop).Notes, teamStatus(m, blog).Notes; own != 2 || other != 0 {
		t.Errorf("the repository has %d notes and the other product %d, want 2 and 0", own, other)
	}
}
