package openclaw_test

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/openclaw"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/bridge/peer/peertest"
)

const token = "the-token"

func TestContract(t *testing.T) {
	keyFile := filepath.Join(t.TempDir(), "key.pem")
	peertest.Run(t, peertest.Subject{
		New:     func(url []string) bridge.Peer { return openclaw.New(url[0], token, keyFile) },
		Install: install,
		Remote:  true,
		Asks:    true,
		Reports: peertest.Reports{Output: true},
		Refuses: []peerkit.Option{
			peerkit.ReadOnly,
			peerkit.Allow,
			peerkit.Deny,
			peerkit.Steps,
		},
		Model:     "another-model",
		LoggedOut: "token mismatch",
	})
}

func TestKeyIsKeptAndNeverReplaced(t *testing.T) {
	url, keyFile := install(t, peertest.Permissive).Target[0], filepath.Join(t.TempDir(), "new", "key.pem")
	open := func() (key string, err error) {
		c, err := openclaw.New(url, token, keyFile).Open(t.Context(), bridge.Options{})
		if err == nil {
			c.Close()
		}
		data, _ := os.ReadFile(keyFile)
		return string(data), err
	}
	first, _ := open()
	if again, err := open(); err != nil || again != first {
		t.Errorf("got %v, and the same key: %t", err, again == first)
	}
	if info, err := os.Stat(keyFile); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v; want a file that only its owner reads", info, err)
	}
	if err := os.WriteFile(keyFile, []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	if key, err := open(); err == nil || !strings.Contains(err.Error(), keyFile) || key != "damaged" {
		t.Errorf("got %v and the key %q, want the file named and left alone", err, key)
	}
}

func TestCommandIsRefused(t *testing.T) {
	url := install(t, peertest.Permissive).Target[0]
	c, err := openclaw.New(url, token, filepath.Join(t.TempDir(), "key.pem")).Open(t.Context(), bridge.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	_, err = c.Prompt(t.Context(), peertest.Text(" /reset now"), &peertest.Recorder{})
	if err == nil || !strings.Contains(err.Error(), "/reset") {
		t.Errorf("got %v, want the command refused by name", err)
	}
}

func install(t *testing.T, s peertest.Setting) peertest.Rig {
	t.Helper()
	mind := peertest.NewFake(t, s)
	alive, crash := context.WithCancel(t.Context())
	var work sync.WaitGroup
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		work.Add(1)
		defer work.Done()
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer func() { _ = conn.CloseNow() }()
		(&gateway{Fake: mind, conn: conn, work: &work, decisions: make(chan string, 1)}).serve(alive)
	}))
	t.Cleanup(func() {
		server.Close()
		work.Wait()
	})
	return mind.Server("ws"+strings.TrimPrefix(server.URL, "http"), crash)
}

// A gateway is OpenClaw's side of one connection.
type gateway struct {
	peertest.Fake
	conn      *websocket.Conn
	work      *sync.WaitGroup
	decisions chan string
	model     string
}

type request struct {
	ID, Method string
	Params     params
}

type params struct {
	Key, Model, SessionKey, IdempotencyKey, Message, Decision string

	Attachments json.RawMessage
	Scopes      []string
	Client      struct{ Platform string }
	Auth        struct{ Token string }
	Device      struct{ ID, PublicKey, Signature string }
}

func (g *gateway) send(format string, values ...any) {
	_ = g.conn.Write(context.Background(), websocket.MessageText, []byte(peertest.JSON(format, values...)))
}

func (g *gateway) event(name, payload string, values ...any) {
	g.send(`{"type":"event","event":"`+name+`","payload":{`+payload+`}}`, values...)
}

func (p params) signed() bool {
	key, _ := base64.RawURLEncoding.DecodeString(p.Device.PublicKey)
	signature, _ := base64.RawURLEncoding.DecodeString(p.Device.Signature)
	text := fmt.Sprintf(
		"v3|%s|cli|cli|operator|%s|42|%s|once|%s|",
		p.Device.ID,
		strings.Join(p.Scopes, ","),
		p.Auth.Token,
		p.Client.Platform,
	)
	return ed25519.Verify(key, []byte(text), signature)
}

func (g *gateway) serve(alive context.Context) {
	g.event("connect.challenge", `"nonce":"once","ts":42`)
	running, abort := context.WithCancel(alive) // a run outlives its connection
	context.AfterFunc(alive, abort)
	for {
		var r request
		if wsjson.Read(alive, g.conn, &r) != nil {
			return
		}
		switch r.Method {
		case "connect": //nolint:usestdlibvars // not HTTP's
			if !r.Params.signed() || g.Setting() == peertest.LoggedOut {
				g.send(`{"type":"res","id":%s,"ok":false,"error":{"message":"unauthorized: token mismatch"}}`, r.ID)
				return
			}
		case "sessions.create":
			g.model = r.Params.Model
		case "chat.send":
			g.work.Go(func() { g.run(running, r.Params) })
		case "chat.abort":
			abort()
		case "exec.approval.resolve":
			g.decisions <- r.Params.Decision
		}
		g.send(`{"type":"res","id":%s,"ok":true,"payload":{"key":%s}}`, r.ID, r.Params.Key)
	}
}

func (g *gateway) run(ctx context.Context, p params) {
	id, whole := p.IdempotencyKey, ""
	g.event("chat", `"runId":"another","state":"final","message":{"content":[{"text":"Someone else's."}]}`)
	g.event("exec.approval.requested", `"id":"theirs","request":{"sessionKey":"another","command":"ls"}`)
	err := g.Turn(ctx, p.SessionKey, append(peertest.Strings(p.Attachments), p.Message, g.model), peertest.Wire{
		Think: func(text string) { g.event("agent", `"runId":%s,"stream":"thinking","data":{"delta":%s}`, id, text) },
		Say: func(text string) {
			if p.Message == peertest.LongPrompt {
				g.event("chat", `"runId":%s,"state":"delta","deltaText":%s`, id, text)
			} else if whole += text; !strings.Contains(text, "&") { // which is dropped, as for a slow reader
				g.event(
					"chat",
					`"runId":%s,"state":"delta","deltaText":%s,"message":{"content":[{"text":%s}]}`,
					id,
					text,
					whole,
				)
			}
		},
		Use: func(path string, run func()) {
			g.event("agent", `"runId":%s,"stream":"tool","data":{"phase":"start","name":"exec","toolCallId":"c"}`, id)
			if g.Setting() == peertest.Asking {
				g.event(
					"exec.approval.requested",
					`"id":"ours","request":{"sessionKey":%s,"command":%s}`,
					p.SessionKey,
					"touch "+path,
				)
				if <-g.decisions != "allow-once" {
					return
				}
			}
			run()
		},
	})
	g.event("agent", `"runId":%s,"stream":"usage","data":{"outputTokens":2}`, id)
	switch {
	case ctx.Err() != nil:
	case err != nil:
		g.event("chat", `"runId":%s,"state":"error","errorMessage":%s`, id, err.Error())
	default:
		g.event("chat", `"runId":%s,"state":"final","message":{"content":[{"text":%s}]}`, id, whole)
	}
}
