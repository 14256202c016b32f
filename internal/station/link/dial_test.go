package link_test

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"huddle/internal/station/enrol"
	"huddle/internal/station/link"
)

func TestParseURL(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		"https://Hub.Example.com/\r\n":     "https://hub.example.com",
		"hub.example.com:7477":             "https://hub.example.com:7477",
		"HTTPS://example.com/huddle/mcp/":  "https://example.com/huddle",
		"http://[::1]:7477":                "http://[::1]:7477",
		"http://localhost:7477/mcp":        "http://localhost:7477",
		"http://hub.example.com":           "error: --trusted-network",
		"http://localhost.example.com":     "error: --trusted-network",
		"https://ana:hush@hub.example.com": "error: standard input",
		"https://hub.example.com/?t=hush":  "error: standard input",
		"ftp://hub.example.com":            "error: must look like",
		"":                                 "error: must look like",
	} {
		got, err := link.ParseURL(typed, false)
		if part, fails := strings.CutPrefix(want, "error: "); fails != (err != nil) || !fails && got != want ||
			fails && (!strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "hush")) {
			t.Errorf("ParseURL(%q) = %q, %v; want %s", typed, got, err, want)
		}
	}
	if _, err := link.ParseURL("http://hub.example.com", true); err != nil {
		t.Errorf("on a trusted network: %v", err)
	}
}

func TestParseToken(t *testing.T) {
	t.Parallel()
	token := "huddle_" + strings.Repeat("K7", 13)
	for _, form := range []string{
		"T", "  T \r\n\n", `"T"`, "“T”", "`T`.", "Bearer T",
		"Authorization: Bearer T", "export HUDDLE_TOKEN='T'", `{"name":"ana","token":"T"}`,
		"\x1b[200~T\x1b[201~", "T\nT\n", "\u200bT\u00a0",
	} {
		text := strings.NewReplacer("TOKEN", "TOKEN", "T", token).Replace(form)
		if got, err := link.ParseToken(text); got != token {
			t.Errorf("ParseToken(%q) = %q, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"\n": "no token was given", "hush": "holds no token", token + " " + token + "2": "2 tokens",
	} {
		_, err := link.ParseToken(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("ParseToken(%q) gave %v, want %q", text, err, want)
		}
	}
}

func TestCheckSendsTheTokenOnlyWhereItShould(t *testing.T) {
	t.Parallel()
	third := httptest.NewServer(
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }),
	)
	defer third.Close()
	srv := httptest.NewUnstartedServer(http.RedirectHandler(third.URL, http.StatusTemporaryRedirect))
	srv.Config.ErrorLog = log.New(io.Discard, "", 0)
	srv.StartTLS()
	defer srv.Close()

	b := enrol.Binding{URL: srv.URL, Token: "hush"}
	if _, err := link.Check(t.Context(), b); err == nil || !strings.Contains(err.Error(), "--ca") {
		t.Errorf("an unknown authority gave %v", err)
	}
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("key")}))
	if _, err := link.ReadAuthority(strings.NewReader(key)); err == nil {
		t.Error("a key was taken for a certificate")
	}
	var err error
	b.CA, err = link.ReadAuthority(
		strings.NewReader(
			key + string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: srv.Certificate().Raw})),
		),
	)
	if err != nil || strings.Contains(b.CA, "KEY") {
		t.Fatalf("the authority is %q (error %v)", b.CA, err)
	}
	if _, err := link.Check(t.Context(), b); err == nil || !strings.Contains(err.Error(), "follows no redirect") {
		t.Errorf("a redirect gave %v", err)
	}
}
