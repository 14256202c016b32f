package api_test

import (
	"context"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/member"
	"huddle/internal/hub/member/registry"
	"huddle/internal/rpc"
	"huddle/internal/server"
	"huddle/internal/server/api"
	"huddle/internal/team"
	"huddle/internal/testbed/hubtest"
)

// A site is a real hub behind the real guard.
type site struct {
	url     string
	members *registry.Registry
	stop    context.CancelFunc

	requests atomic.Int32
	drops    atomic.Int32 // how many of the next requests are carried out, but lose their response
}

func newSite(t *testing.T) *site {
	t.Helper()
	h := hubtest.New(t, hub.Options{})
	members, err := registry.Open(t.Context(), h.Store, registry.Options{})
	check(t, err)
	stopping, stop := context.WithCancel(t.Context())
	s := &site{members: members, stop: stop}
	service := api.Service{Hub: h.Hub, Teams: h, Members: members, Stopping: stopping}
	guard := server.Routes{API: service.Routes()}.Loopback(server.Tokens{Owner: "owner", Members: members})
	srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if s.drops.Add(-1) >= 0 {
			guard.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		guard.ServeHTTP(w, r)
	}))
	t.Cleanup(srv.Close)
	s.url = srv.URL
	return s
}

func (s *site) client(token string) *api.Client {
	return api.NewRemoteClient(s.url, &http.Transport{DisableKeepAlives: true}, token)
}

func (s *site) member(t *testing.T, name string) *api.Client {
	t.Helper()
	_, token, err := s.members.Create(t.Context(), name, "shop", "")
	check(t, err)
	return s.client(token)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func note(who team.Who) rpc.CallRequest {
	return rpc.CallRequest{Call: team.Call{Who: who, Note: &team.Note{Text: "prices are in cents"}}}
}

// declaredPaths returns the path of each operation that is declared in some folders' source.
func declaredPaths(t *testing.T, dirs ...string) (paths []string) {
	t.Helper()
	for _, dir := range dirs {
		files, err := filepath.Glob(filepath.Join(dir, "*.go"))
		check(t, err)
		for _, name := range slices.DeleteFunc(files, func(f string) bool { return strings.HasSuffix(f, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
			check(t, err)
			for node := range ast.Preorder(file) {
				if literal, ok := node.(*ast.BasicLit); ok && strings.HasPrefix(literal.Value, `"/v1/`) {
					path, _ := strconv.Unquote(literal.Value)
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}

func TestEveryDeclaredOperationHasOneHandler(t *testing.T) {
	served := make(map[string]int)
	for _, route := range (api.Service{}).Routes() {
		_, path, _ := strings.Cut(route.Pattern, " ")
		served[path]++
	}
	paths := declaredPaths(t, ".", "../../rpc")
	if !slices.Contains(paths, rpc.Call.Path) || !slices.Contains(paths, api.Hook.Path) {
		t.Fatalf("found only these declarations: %q", paths)
	}
	for i, path := range paths {
		if served[path] != 1 {
			t.Errorf("%s has %d handlers", path, served[path])
		}
		if slices.Contains(paths[:i], path) {
			t.Errorf("%s is declared twice", path)
		}
	}
}

func TestAccessFollowsTheDeclaration(t *testing.T) {
	s := newSite(t)
	ana := s.member(t, "ana")
	if _, err := rpc.Status.DoFor(t.Context(), ana, "shop", rpc.None{}); err != nil {
		t.Errorf("a member's own status: %v", err)
	}
	if _, err := rpc.Status.DoFor(t.Context(), ana, "blog", rpc.None{}); fault.KindOf(err) != fault.Refused {
		t.Errorf("another team's status: %v", err)
	}
	if _, err := api.ListTokens.Do(t.Context(), ana, member.Identity{}); fault.KindOf(err) != fault.Refused {
		t.Errorf("a member lists the tokens: %v", err)
	}
	if got, err := api.ListTokens.Do(t.Context(), s.client("owner"), member.Identity{}); err != nil || len(got) != 1 {
		t.Errorf("the owner lists the tokens: %v, %v", got, err)
	}
	if _, err := rpc.Status.Do(t.Context(), s.client("wrong"), rpc.None{}); !errors.Is(err, api.ErrBadToken) {
		t.Errorf("an unknown token: %v", err)
	}
}

func TestAMembersCallIsStampedAloneAndInABundle(t *testing.T) {
	ana := newSite(t).member(t, "ana")
	posing := note(team.Who{Name: "bot", Profile: team.Profile{Member: "ben"}})
	alone, err := rpc.Call.DoFor(t.Context(), ana, "shop", posing)
	check(t, err)
	bundled, err := api.SendBundle.DoFor(t.Context(), ana, "shop", api.Bundle{Calls: []team.Call{posing.Call}})
	check(t, err)
	if alone.Agent != "ana/bot" || len(bundled.Replies) != 1 || bundled.Replies[0].Agent != "ana/bot" {
		t.Errorf("the calls were answered with %+v and %+v", alone, bundled)
	}
}

func TestOnlyARepeatableOperationIsSentAgainAndOnlyOnce(t *testing.T) {
	s := newSite(t)
	owner := s.client("owner")
	call := func() error {
		_, err := rpc.Call.DoFor(t.Context(), owner, "shop", note(team.Who{Name: "bot"}))
		return err
	}
	createToken := func() error {
		_, err := api.CreateToken.Do(t.Context(), owner, member.Identity{Name: "ana", Team: "shop"})
		return err
	}
	try := func(name string, do func() error, drops, wantRequests int32, wantLost bool) {
		t.Helper()
		s.requests.Store(0)
		s.drops.Store(drops)
		err := do()
		_, lost := errors.AsType[*api.LostError](err)
		if got := s.requests.Load(); got != wantRequests || lost != wantLost {
			t.Errorf("%s: %d requests, and %v", name, got, err)
		}
	}
	try("a call whose response is lost", call, 1, 2, false)
	if status, err := rpc.Status.DoFor(t.Context(), owner, "shop", rpc.None{}); err != nil || status.Notes != 1 {
		t.Errorf("the repeated call left %d notes: %v", status.Notes, err)
	}
	try("a call that is lost twice", call, 2, 2, true)
	try("an operation that is not repeatable", createToken, 1, 1, true)
}

func TestABlockedStreamEndsWhenTheHubStops(t *testing.T) {
	s := newSite(t)
	err := rpc.Log.DoFor(t.Context(), s.client("owner"), "shop", hub.LogQuery{Follow: true}, func([]team.Event) error {
		s.stop()
		return nil
	})
	if _, lost := errors.AsType[*api.LostError](err); lost || fault.KindOf(err) != fault.Unavailable {
		t.Errorf("the stream ended with %v", err)
	}
}

func TestANewStreamCarriesItsItemsAndItsFailure(t *testing.T) {
	count := &rpc.Stream[int, int]{Spec: rpc.Spec{Path: "/count"}, Stamp: rpc.NoCaller[int]}
	handlers := new(rpc.Mux)
	count.Handle(handlers, func(_ context.Context, _ string, n int, send func(int) error) error {
		for i := range min(n, 2) {
			if err := send(i); err != nil {
				return err
			}
		}
		if n > 2 {
			return fault.New(fault.Limit, "too many")
		}
		return nil
	})
	srv := httptest.NewServer(api.NewServeMux(handlers))
	defer srv.Close()
	for n, want := range map[int]fault.Kind{2: "", 3: fault.Limit} {
		var items []int
		err := count.Do(t.Context(), api.NewRemoteClient(srv.URL, srv.Client().Transport, ""), n, func(i int) error {
			items = append(items, i)
			return nil
		})
		if !slices.Equal(items, []int{0, 1}) || fault.KindOf(err) != want {
			t.Errorf("counting to %d gave %v, %v", n, items, err)
		}
	}
}

func TestAnUnknownFieldIsRefusedWithItsCauseApartFromTheAdvice(t *testing.T) {
	type newer struct{ Colour string }
	status := &rpc.Op[newer, hub.Status]{Spec: rpc.Status.Spec}
	_, err := status.Do(t.Context(), newSite(t).client("owner"), newer{})
	advised, ok := errors.AsType[*rpc.LocalAdviceError](err)
	if !ok || fault.KindOf(err) != fault.Invalid || strings.Contains(advised.Cause, "huddle stop") {
		t.Errorf("got %#v", err)
	}
}
