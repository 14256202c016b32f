package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/rpc"
	"huddle/internal/team"
	"huddle/internal/testbed/mcptest"
)

// An echoHub answers each call with the call itself, so that a response shows all
// that was understood of its request.
type echoHub struct{}

func (echoHub) Invoke(ctx context.Context, r rpc.Request) error {
	var m rpc.Mux
	rpc.Call.Handle(&m, func(_ context.Context, teamName string, r rpc.CallRequest) (team.Reply, error) {
		text, err := json.Marshal(r.Call)
		return team.Reply{Answer: teamName + string(text), Alerts: []string{"<é\u2028\"&\x7f>"}}, err
	})
	rpc.Settle.Handle(&m, func(context.Context, string, rpc.Settlement) (rpc.None, error) { return rpc.None{}, nil })
	return m.Invoke(ctx, r)
}

type request struct {
	Method  string
	Headers map[string]string // a value has a line for each time that its header is sent
	Body    string
}

func plainRequest(version, tool, args string) request {
	q := request{Method: http.MethodPost, Headers: map[string]string{
		"Content-Type":         "application/json",
		"Accept":               "application/json, text/event-stream",
		"X-Huddle-Agent":       "alice",
		"Mcp-Protocol-Version": version,
	}}
	meta := `"progressToken":3`
	if version == sessionless {
		q.Headers["Mcp-Method"], q.Headers["Mcp-Name"] = "tools/call", tool
		meta += `,"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
			`"io.modelcontextprotocol/clientInfo":{"name":"c","version":"1"},` +
			`"io.modelcontextprotocol/clientCapabilities":{"roots":{"listChanged":true},"elicitation":{"form":{}}}`
	}
	q.Body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `",` +
		`"arguments":` + args + `,"_meta":{` + meta + `}}}`
	return q
}

func (q request) build(t *testing.T) *http.Request {
	t.Helper()
	r := httptest.NewRequestWithContext(t.Context(), q.Method, "/mcp", strings.NewReader(q.Body))
	for name, values := range q.Headers {
		for value := range strings.Lines(values) {
			r.Header.Add(name, strings.TrimSpace(value))
		}
	}
	return r
}

// A comparer sends each request down both paths.
type comparer struct {
	fast, slow *handler
	passedOn   atomic.Int64 // requests that fast left to the SDK
}

func newComparer() *comparer {
	c := &comparer{fast: NewHandler(echoHub{}).(*handler), slow: withoutShortcut(echoHub{})}
	inner := c.fast.sdk
	c.fast.sdk = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.passedOn.Add(1)
		inner.ServeHTTP(w, r)
	})
	return c
}

// compare reports whether the request took the shortcut.
func (c *comparer) compare(t *testing.T, q request) bool {
	t.Helper()
	respond := func(h http.Handler) []any {
		w := httptest.NewRecorder()
		h.ServeHTTP(w, q.build(t))
		var body any = w.Body.String()
		if json.Valid(w.Body.Bytes()) {
			dec := json.NewDecoder(w.Body)
			dec.UseNumber()
			check(t, dec.Decode(&body))
		}
		return []any{w.Code, w.Header(), body}
	}
	before := c.passedOn.Load()
	if diff := cmp.Diff(respond(c.slow), respond(c.fast)); diff != "" {
		t.Errorf("%s %v %.600q (-sdk +shortcut):\n%s", q.Method, q.Headers, q.Body, diff)
	}
	return c.passedOn.Load() == before
}

func plainRequests(version string) []request {
	return []request{
		plainRequest(version, "report_activity", `{"action":"edit","target":"src/a.go"}`),
		plainRequest(version, "update_intent", `{"intent":"fix <b>é</b>","domain":["src","docs"]}`),
		plainRequest(version, "ticket", `{"action":"open","text":"help","urgent":true,"agent_id":"bob"}`),
	}
}

func oddValues() []string {
	return []string{
		`null`,
		`true`,
		`0`,
		`-0`,
		`-1`,
		`01`,
		`1.0`,
		`1.5`,
		`1e2`,
		`1e999`,
		`999999999999999`,
		`9007199254740993`,
		`""`,
		`"x"`,
		`"2.0"`,
		`"query"`,
		`"tools/list"`,
		`"tools\/call"`,
		`"2025-11-25"`,
		`"2026-07-28"`,
		`"2099-01-01"`,
		`"\ud800"`,
		`"\u0000"`,
		`"\x"`,
		"\"\xff\"",
		"\"\n\"",
		`[]`,
		`[1,]`,
		`{}`,
		`{"name":7}`,
		`{"name":"query"}`,
		`{"roots":7}`,
		`{"Sampling":7}`,
		strings.Repeat("[", 1_100) + strings.Repeat("]", 1_100),
	}
}

func oddHeaders() map[string][]string {
	return map[string][]string{
		"Accept": {
			"",
			"*/*",
			"application/json",
			"text/event-stream,application/json",
			"application/json\ntext/event-stream",
			"application /json, text/event-stream",
		},
		"Content-Type":         {"", "text/plain", "application/json; charset=utf-8", "text/plain\napplication/json"},
		"Mcp-Protocol-Version": append(mcptest.Versions(), "", "1999-01-01", "2099-01-01", "2025-11-25\n2026-07-28"),
		"Mcp-Method":           {"", "tools/call", "tools/list", "TOOLS/CALL"},
		"Mcp-Name":             {"", "query", "=?base64?dGlja2V0?="},
		"Mcp-Session-Id":       {"stale"},
		"Mcp-Param-Target":     {"b.go"},
		"Last-Event-ID":        {"1", "\n"},
		"X-Huddle-Agent":       {"", "bob\nalice"},
	}
}

// mutants returns every request that differs from q in one header, or in one
// member of its body: replaced, repeated, renamed, or joined by a stranger.
func mutants(q request) (all []request) {
	for name, values := range oddHeaders() {
		for _, value := range values {
			headers := maps.Clone(q.Headers)
			headers[name] = value
			all = append(all, request{q.Method, headers, q.Body})
		}
	}
	bodies := []string{"", " " + q.Body + "\r\n", "\ufeff" + q.Body, q.Body + "x", q.Body + q.Body, "[" + q.Body + "]"}
	for _, at := range regexp.MustCompile(`"[^"]+":`).FindAllStringIndex(q.Body, -1) {
		before, key, rest := q.Body[:at[0]], q.Body[at[0]:at[1]], q.Body[at[1]:]
		var value json.RawMessage
		if json.NewDecoder(strings.NewReader(rest)).Decode(&value) != nil {
			continue
		}
		member, after := key+string(value), rest[len(value):]
		members := []string{
			strings.ToUpper(key) + string(value),
			fmt.Sprintf(`"\u%04x`, key[1]) + member[2:],
			`"other":1`,
		}
		for _, odd := range oddValues() {
			members = append(members, key+odd, key+odd+","+member, member+","+key+odd, member+`,"other":`+odd)
		}
		for _, m := range members {
			bodies = append(bodies, before+m+after)
		}
	}
	for _, body := range bodies {
		all = append(all, request{q.Method, q.Headers, body})
	}
	return append(all, request{http.MethodGet, q.Headers, q.Body}, request{http.MethodPut, q.Headers, q.Body})
}

func eachVersion(t *testing.T, f func(t *testing.T, version string)) {
	t.Helper()
	t.Parallel()
	for _, version := range append(mcptest.Versions(), "") {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			f(t, version)
		})
	}
}

// The older versions differ only in a header, so one stands for all here.
func TestShortcutAgreesOnEverySingleChange(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"2025-11-25", sessionless} {
		c, taken := newComparer(), 0
		all := mutants(plainRequests(version)[0])
		for _, q := range all {
			if c.compare(t, q) {
				taken++
			}
		}
		if taken < len(all)/10 || taken > len(all)*9/10 {
			t.Errorf("%s: %d of %d requests took the shortcut: too few try one of the paths", version, taken, len(all))
		}
	}
}

func TestShortcutAgreesOnSeededChanges(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		t.Helper()
		const alphabet = "{}[]\",:\\ \n\x00\xff01e-nu"
		c, random := newComparer(), rand.New(rand.NewPCG(1, uint64(crc32.ChecksumIEEE([]byte(version)))))
		names, odd := slices.Sorted(maps.Keys(oddHeaders())), oddHeaders()
		for _, plain := range plainRequests(version) {
			all := slices.DeleteFunc(
				mutants(plain),
				func(q request) bool { return q.Body == plain.Body || q.Body == "" },
			)
			for range 100 {
				q := plain
				if random.IntN(2) == 0 {
					q = all[random.IntN(len(all))]
				}
				if name := names[random.IntN(len(names))]; random.IntN(3) == 0 {
					q.Headers = maps.Clone(q.Headers)
					q.Headers[name] = odd[name][random.IntN(len(odd[name]))]
				}
				for range random.IntN(3) {
					at, letter := random.IntN(len(q.Body)), random.IntN(len(alphabet))
					q.Body = q.Body[:at] + alphabet[letter:letter+random.IntN(2)] + q.Body[at+random.IntN(2):]
				}
				c.compare(t, q)
			}
		}
	})
}

func TestGoClientTakesTheShortcut(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		t.Helper()
		c := newComparer()
		a := mcptest.Connect(t, mcptest.HTTP(listen(t, c.fast), nil), mcptest.Options{Version: version})
		before := c.passedOn.Load()
		a.Edit("a.go")
		a.Meta = map[string]any{"progressToken": 1, "claudecode/toolUseId": "toolu_1"}
		a.Edit("a.go")
		if n := c.passedOn.Load() - before; n > 0 {
			t.Errorf("%d calls went through the SDK", n)
		}
	})
}

// The end-to-end tests check that the clients still send what is recorded here.
func TestTypeScriptClientsTakeTheShortcut(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/typescript.json")
	check(t, err)
	var recorded map[string]request
	if check(t, json.Unmarshal(data, &recorded)); len(recorded) == 0 {
		t.Fatal("no request is recorded")
	}
	for client, q := range recorded {
		if !newComparer().compare(t, q) {
			t.Errorf("the call of the %s client went through the SDK", client)
		}
	}
}
