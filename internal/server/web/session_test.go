package web

import (
	"bufio"
	"io/fs"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/hub/member"
	"huddle/internal/team"
	"huddle/internal/testbed/hubtest"
)

func TestEachRouteOpensOnlyToWhatItShould(t *testing.T) {
	s := newSite(t)
	session := s.signIn(ownerToken, LinkRequest{})
	claims, signature, _ := strings.Cut(session, ".")
	foreign := New(Options{Secret: []byte("another")})
	admitted := func(token, path string) bool {
		status := s.status(token, path, none{})
		return status != http.StatusUnauthorized && status != http.StatusForbidden
	}
	nothing := func(route) bool { return false }
	for name, holder := range map[string]struct {
		token string
		opens func(route) bool
	}{
		"no token":           {"", nothing},
		"the tools' token":   {"mcp", nothing},
		"the bridge's token": {"bridge", nothing},
		"altered claims":     {claims + "A." + signature, nothing},
		"another's session":  {foreign.sign(signedClaims{Expires: time.Now().Add(time.Hour).Unix()}), nothing},
		"an old session":     {s.sign(signedClaims{Expires: time.Now().Unix()}), nothing},
		"an old link":        {s.sign(signedClaims{Link: "old", Expires: time.Now().Unix()}), nothing},
		"an unknown session": {s.sign(signedClaims{Expires: time.Now().Add(time.Hour).Unix()}), nothing},
		"a link":             {s.secret(ownerToken, LinkRequest{}), func(r route) bool { return r.name == "enter" }},
		"a watcher": {s.signIn(ownerToken, LinkRequest{WatchOnly: true}), func(r route) bool {
			return r.permission == mayRead
		}},
		"the owner": {session, func(r route) bool { return r.permission >= mayRead }},
		"a member": {s.signIn(s.ann("shop"), LinkRequest{}), func(r route) bool {
			return r.permission >= mayRead && r.needs == member.Member
		}},
	} {
		for _, r := range s.table() {
			if r.name == "sign-out" { // it would end the session for the routes after it
				continue
			}
			if got := admitted(holder.token, r.name); got != holder.opens(r) {
				t.Errorf("%s opens %s: %t", name, r.name, got)
			}
		}
		if admitted(holder.token, "/v1/call") || strings.Contains(holder.token, ".") && admitted(holder.token, "/mcp") {
			t.Errorf("%s opens more than the dashboard", name)
		}
	}
	for _, header := range [][]string{
		{"Origin", "http://127.0.0.1:1"},
		{"Origin", "null"},
		{"Sec-Fetch-Site", "cross-site"},
		{"Sec-Fetch-Site", "same-site"},
	} {
		if got := s.status(session, "session", none{}, header...); got != http.StatusForbidden {
			t.Errorf("with %s, the status is %d", header, got)
		}
	}
}

func TestALinkWorksOnceAndASessionOutlastsTheProcess(t *testing.T) {
	s := newSite(t)
	link := s.secret(ownerToken, LinkRequest{Team: "shop"})
	session := ask[signInReply](s, link, "enter", signInRequest{link}).Token
	next := s.serve(s.opts)
	for name, at := range map[string]*site{"this process": s, "the next": next} {
		if got := at.status(link, "enter", signInRequest{link}); got != http.StatusConflict {
			t.Errorf("in %s, a used link gets the status %d", name, got)
		}
		if got := ask[sessionReply](at, session, "session", none{}); got.Team != "shop" || got.Member != "" {
			t.Errorf("in %s, the session is %+v", name, got)
		}
	}
	if link := s.secret(ownerToken, LinkRequest{}); s.status(link, "enter",
		signInRequest{session}) != http.StatusConflict {
		t.Error("a session was renewed as if it were a link")
	}
}

func TestAMemberSeesItsTeamActsAsItselfAndIsCutOff(t *testing.T) {
	s := newSite(t)
	_, err := s.hub.Call(t.Context(), "payroll", team.Call{Who: team.Who{Name: "clerk"}})
	s.check(err)
	s.hub.Do("bob", team.Call{})
	session := s.signIn(s.ann(team.Default), LinkRequest{Team: "payroll"})
	want := sessionReply{Member: "ann", Team: team.Default, Teams: []string{team.Default}}
	if diff := cmp.Diff(want, ask[sessionReply](s, session, "session", none{})); diff != "" {
		t.Error(diff)
	}
	if teams := ask[sessionReply](s, s.signIn(ownerToken, LinkRequest{}), "session",
		none{}).Teams; !strings.Contains(strings.Join(teams, " "), "payroll") {
		t.Errorf("the owner's teams are %v", teams)
	}
	if got := s.status(session, "live", liveRequest{}, member.TeamHeader, "payroll"); got != http.StatusForbidden {
		t.Errorf("another team gets the status %d", got)
	}
	ask[confirmation](s, session, "send", team.Message{To: "bob", Text: "hello"})
	if alerts := s.hub.Do("bob", hubtest.Edit("a.go")).Alerts; len(alerts) != 1 ||
		!strings.Contains(alerts[0], "ann/person to you") {
		t.Errorf("bob hears %q", alerts)
	}

	_, body := s.post(session, "live", liveRequest{Stream: true})
	var v viewer
	lines := bufio.NewReader(body)
	v.take(lines)
	_, err = s.opts.Members.Revoke(t.Context(), "ann", "")
	s.check(err)
	s.ann(team.Default) // a new token does not revive the old one's sessions
	if got := s.status(session, "session", none{}); got != http.StatusUnauthorized {
		t.Errorf("after the token was revoked, the status is %d", got)
	}
	for v.take(lines) {
		if v.shows("after the end") {
			t.Fatal("the stream goes on")
		}
		s.hub.Do("bob", hubtest.Note("after the end"))
	}
}

func TestSigningOutEndsThatSessionAndItsStreams(t *testing.T) {
	s := newSite(t)
	for name, holder := range map[string]struct {
		token string
		link  LinkRequest
	}{
		"the owner": {token: ownerToken},
		"a watcher": {ownerToken, LinkRequest{WatchOnly: true}},
		"a member":  {token: s.ann(team.Default)},
	} {
		session, other := s.signIn(holder.token, holder.link), s.signIn(holder.token, holder.link)
		_, body := s.post(session, liveRoute, liveRequest{Stream: true})
		lines := bufio.NewReader(body)
		var v viewer
		v.take(lines)

		ask[none](s, session, "sign-out", none{})
		for v.take(lines) {
			if v.shows("after the end") && len(v.frames) > 20 {
				t.Fatalf("the stream of %s goes on", name)
			}
			s.hub.Do("bob", team.Call{Message: &team.Message{To: team.Person, Text: "after the end"}})
		}
		for place, at := range map[string]*site{"this process": s, "the next": s.serve(s.opts)} {
			if got := at.status(session, "session", none{}); got != http.StatusUnauthorized {
				t.Errorf("in %s, the ended session of %s gets the status %d", place, name, got)
			}
			ask[sessionReply](at, other, "session", none{})
		}
	}
}

func TestThePageIsGuardedAndSelfContained(t *testing.T) {
	s := newSite(t)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.url+"/ui", nil)
	s.check(err)
	resp, err := http.DefaultClient.Do(req)
	s.check(err)
	defer resp.Body.Close()
	for name, want := range map[string]string{
		"Content-Type": "text/html", "Content-Security-Policy": "default-src 'none'", "X-Frame-Options": "DENY",
		"Referrer-Policy": "no-referrer",
	} {
		if got := resp.Header.Get(name); !strings.Contains(got, want) || strings.Contains(got, "unsafe") {
			t.Errorf("%s is %q", name, got)
		}
	}
	forbidden := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|document\.write|\beval\(|https?://[^'"]*`)
	index, err := files.ReadFile("page/index.html")
	s.check(err)
	s.check(fs.WalkDir(files, ".", func(path string, signInRequest fs.DirEntry, err error) error {
		if err != nil || signInRequest.IsDir() {
			return err
		}
		if name := strings.TrimPrefix(path, "page/"); name != "index.html" &&
			!strings.Contains(string(index), `"`+name+`"`) {
			t.Errorf("index.html does not have %s loaded at once", name)
		}
		data, err := files.ReadFile(path)
		for _, found := range forbidden.FindAllString(string(data), -1) {
			if found != "http://www.w3.org/2000/svg" { // a name, and never fetched
				t.Errorf("%s has %s", path, found)
			}
		}
		return err
	}))
}
