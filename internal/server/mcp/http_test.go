package mcp

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"huddle/internal/testbed/mcptest"
)

func TestWhoARequestIsFrom(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		headers                  map[string]string
		agentID, team, wantAgent string
	}{
		{map[string]string{"X-Huddle-Agent": "alice", "X-PACL-Agent": "bob"}, "carol", "default", "alice "},
		{map[string]string{"X-PACL-Agent": "bob"}, "carol", "default", "bob "},
		{nil, " carol ", "default", "carol "},
		{map[string]string{"X-Huddle-Team": "shop", "X-Huddle-Role": "reviewer"}, "carol", "shop", "carol reviewer"},
	} {
		h := newHub(t)
		mcptest.Connect(t, mcptest.HTTP(listen(t, NewHandler(h)), tc.headers), mcptest.Options{}).
			Call("update_intent", mcptest.Args{"intent": "tidy up", "agent_id": tc.agentID})
		s, err := h.Status(t.Context(), tc.team)
		if err != nil || len(s.Agents) != 1 ||
			fmt.Sprintf("%s %s", s.Agents[0].Name, s.Agents[0].Role) != tc.wantAgent {
			t.Errorf(
				"%v, agent_id %q: team %s has %+v, %v; want %s",
				tc.headers,
				tc.agentID,
				tc.team,
				s.Agents,
				err,
				tc.wantAgent,
			)
		}
	}
}

func TestHeadersAreReadOnEachRequest(t *testing.T) {
	t.Parallel()
	headers := map[string]string{"X-Huddle-Agent": "alice"}
	a := mcptest.Connect(t, mcptest.HTTP(listen(t, NewHandler(newHub(t))), headers), mcptest.Options{})
	a.Edit("a.go")
	headers["X-Huddle-Agent"] = "bob"
	if r := a.Edit("a.go"); !r.Told("[overlap] alice") {
		t.Errorf("under another name: %q", r.Alerts)
	}
	headers["X-Huddle-Agent"], headers["X-Huddle-Team"] = "carol", "other"
	if r := a.Edit("a.go"); len(r.Alerts) > 0 {
		t.Errorf("in another team: %q", r.Alerts)
	}
}

func TestACallerNeedsANameOfItsOwn(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"": "X-Huddle-Agent header, or pass agent_id", "person": "reserved", "The person": "may hold only",
	} {
		r := connect(t, newHub(t), name).Refused("query", mcptest.Args{"question": "who is here?"})
		if !strings.Contains(r.Error, want) {
			t.Errorf("as %q: %q, want %q", name, r.Error, want)
		}
	}
}

func TestBodyLimit(t *testing.T) {
	t.Parallel()
	const mebibyte = 1 << 20
	h := NewHandler(newHub(t))
	for size, want := range map[int]string{mebibyte: `200 "ok":true`, mebibyte + 1: "413 1048576"} {
		for _, chunked := range []bool{false, true} {
			q := plainRequest("2025-11-25", "query", `{"question":"who is here?"}`)
			q.Body = strings.Repeat(" ", size-len(q.Body)) + q.Body
			r, w := q.build(t), httptest.NewRecorder()
			if chunked {
				r.ContentLength, r.Body = -1, io.NopCloser(strings.NewReader(q.Body))
			}
			h.ServeHTTP(w, r)
			code, text, _ := strings.Cut(want, " ")
			if fmt.Sprint(w.Code) != code || !strings.Contains(w.Body.String(), text) {
				t.Errorf("%d bytes, chunked %t: %d %s; want %s", size, chunked, w.Code, w.Body, want)
			}
		}
	}
}

func TestABodyThatIsCutShortDoesNothing(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	r, w := plainRequest("2025-11-25", "share_context", `{"content":"half said"}`).build(t), httptest.NewRecorder()
	r.ContentLength++
	r.Body = io.NopCloser(io.MultiReader(r.Body, iotest.ErrReader(io.ErrUnexpectedEOF)))
	NewHandler(h).ServeHTTP(w, r)
	if s, err := h.Status(t.Context(), "default"); w.Code != http.StatusBadRequest || s.Notes > 0 || err != nil {
		t.Errorf("status %d, and %d notes (%v)", w.Code, s.Notes, err)
	}
}
