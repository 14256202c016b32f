package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"huddle/internal/station/client"
	"huddle/internal/station/install"
)

// These are [client.ErrNotLoaded] and [client.ErrBusy] in Codex's own words, for the user.
var (
	errNotLoaded = wakeError{client.ErrNotLoaded, "no Codex daemon has the thread loaded"}
	errBusy      = wakeError{client.ErrBusy, "the Codex thread is in a turn"}
)

// A wakeError gives one of the [client.Waker] errors another message.
type wakeError struct {
	cause   error
	message string
}

func (e wakeError) Error() string { return e.message }
func (e wakeError) Unwrap() error { return e.cause }

// toolName is the tool that the model takes the text to have come from.
const toolName = "huddle"

// maxMessage bounds a message from the daemon. A thread's description quotes its
// first prompt, which can be long.
const maxMessage = 16 << 20

// Waker is the [client.Waker] for Codex, whose hooks cannot stay behind.
type Waker struct{}

// Address returns Codex's configuration folder, which holds the socket of its daemon.
func (Waker) Address() string {
	home, _ := os.UserHomeDir() // Without one, Codex is not woken.
	return configFolder(install.Place{Home: home, Override: os.Getenv(homeVariable)})
}

// Wake starts a turn in an idle thread of the daemon that serves the terminals
// of codexHome (usually ~/.codex). The model receives text as a tool's output,
// never as the user's words. Wake returns once the turn has begun, or when ctx
// ends.
//
// It never loads or joins the thread, so approvals go to the user's terminal
// alone. The daemon sets two limits. It cannot start a turn only if idle, so text
// joins one that the user starts between the check and the start. And it keeps a
// thread for a minute after its terminal closes, with no sign of that, so a
// wake-up in that minute runs unwatched.
func (Waker) Wake(ctx context.Context, codexHome, threadID, text string) (err error) {
	defer func() {
		if err != nil && ctx.Err() != nil { // The end of ctx closes the connection, which may be noticed first.
			err = ctx.Err()
		}
	}()
	d, err := dial(ctx, codexHome)
	if err != nil {
		return err
	}
	defer func() { _ = d.conn.CloseNow() }() // nothing is pending on it

	if err := d.initialize(ctx); err != nil {
		return err
	}
	if err := d.checkIdle(ctx, threadID); err != nil {
		return err
	}
	type toolOutput struct {
		Name   string `json:"name"`
		Output string `json:"output"`
	}
	params := struct {
		thread
		Input      [0]struct{} `json:"input"`
		ToolOutput toolOutput  `json:"toolOutput"`
	}{thread: thread{threadID}, ToolOutput: toolOutput{toolName, text}}
	return d.call(ctx, "turn/start", params, &struct{}{})
}

// A daemon is a connection to Codex's app server, which speaks JSON-RPC over a
// WebSocket. It carries one call at a time.
type daemon struct {
	conn   *websocket.Conn
	lastID int
}

type thread struct {
	ID string `json:"threadId"`
}

type request struct {
	ID     int    `json:"id,omitempty"` // 0 in a notification
	Method string `json:"method"`
	Params any    `json:"params,omitempty"`
}

func dial(ctx context.Context, codexHome string) (*daemon, error) {
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			// Codex links this path to one that is short enough for a socket.
			link := filepath.Join(codexHome, "app-server-control", "app-server-control.sock")
			socket, err := filepath.EvalSymlinks(link)
			if err != nil {
				return nil, err
			}
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}}
	//nolint:bodyclose // the body is the connection
	conn, _, err := websocket.Dial(ctx, "ws://localhost/", options)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, errNotLoaded
	}
	if err != nil {
		return nil, fmt.Errorf("connect to the Codex daemon: %w", err)
	}
	conn.SetReadLimit(maxMessage)
	return &daemon{conn: conn}, nil
}

func (d *daemon) initialize(ctx context.Context) error {
	const params = `{"clientInfo":{"name":"` + toolName + `","version":"1"}}`
	if err := d.call(ctx, "initialize", json.RawMessage(params), &struct{}{}); err != nil {
		return err
	}
	return wsjson.Write(ctx, d.conn, request{Method: "initialized"})
}

// checkIdle consults the list first because thread/read reports an unknown
// thread with the same code as any other bad request.
func (d *daemon) checkIdle(ctx context.Context, threadID string) error {
	var loaded struct {
		IDs []string `json:"data"`
	}
	if err := d.call(ctx, "thread/loaded/list", struct{}{}, &loaded); err != nil {
		return err
	}
	if !slices.Contains(loaded.IDs, threadID) {
		return errNotLoaded
	}
	var read struct {
		Thread struct {
			Status struct {
				Type string `json:"type"`
			} `json:"status"`
		} `json:"thread"`
	}
	if err := d.call(ctx, "thread/read", thread{threadID}, &read); err != nil {
		return err
	}
	switch read.Thread.Status.Type {
	case "idle", "systemError": // the latter is idle after a failed turn
		return nil
	case "notLoaded":
		return errNotLoaded
	}
	return errBusy
}

// call sends a request and decodes its result. It passes over the daemon's own
// notifications and requests, whose ids overlap ours.
func (d *daemon) call(ctx context.Context, method string, params, result any) error {
	d.lastID++
	if err := wsjson.Write(ctx, d.conn, request{ID: d.lastID, Method: method, Params: params}); err != nil {
		return fmt.Errorf("codex %s: %w", method, err)
	}
	for {
		var reply struct {
			ID     json.RawMessage `json:"id"`
			Method string          `json:"method"`
			Result json.RawMessage `json:"result"`
			Error  *struct {
				Message string `json:"message"`
			} `json:"error"`
		}
		err := wsjson.Read(ctx, d.conn, &reply)
		switch {
		case err != nil:
			return fmt.Errorf("codex %s: %w", method, err)
		case reply.Method != "" || string(reply.ID) != fmt.Sprint(d.lastID):
		case reply.Error != nil:
			return fmt.Errorf("codex %s: %s", method, reply.Error.Message)
		default:
			return json.Unmarshal(reply.Result, result)
		}
	}
}
