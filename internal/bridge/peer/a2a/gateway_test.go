package a2a_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"huddle/internal/bridge"
	"huddle/internal/bridge/discover"
	"huddle/internal/bridge/peer/peertest"
	"huddle/internal/config"
	"huddle/internal/testbed"
	"huddle/internal/testbed/bridgetest"
)

// declare returns a gateway whose default peer is an agent, with its token in a file.
func declare(t *testing.T, b binding, agent executor) *bridge.Gateway {
	t.Helper()
	bed, home := testbed.New(t), config.Home(t.TempDir())
	bed.Enter()
	bed.Write(home.Path("secret"), token+"\n")
	bed.Write(
		home.Path("config.toml"),
		fmt.Sprintf(
			"default_peer = 'far'\n[peers.far]\nkind = 'a2a'\nurl = %q\ntoken_file = 'secret'",
			b.serve(t, streams, token, agent).URL,
		),
	)
	g, _ := bridgetest.New(t, bridge.Config{})
	if err := discover.New(g, home).Refresh(); err != nil {
		t.Fatal(err)
	}
	return g
}

func askThrough(t *testing.T, g *bridge.Gateway) bridge.Task {
	t.Helper()
	task, err := bridge.Ask(
		t.Context(),
		g,
		bridge.Caller{},
		bridge.Request{Context: "c", Prompt: peertest.Text("Paint.")},
		func(bridge.Event) error { return nil },
	)
	if err != nil {
		t.Fatal(err)
	}
	return task
}

func TestCancelingAQuestionEndsTheAgentsTask(t *testing.T) {
	for _, b := range bindings() {
		t.Run(b.name, func(t *testing.T) {
			g := declare(t, b, func(_ context.Context, task *a2asrv.ExecutorContext, emit func(sdk.Event)) {
				if task.StoredTask != nil {
					emit(status(task, sdk.TaskStateFailed, "it was taken for an answer"))
					return
				}
				emit(status(task, sdk.TaskStateInputRequired, "Which colour?"))
			})
			if _, err := g.Cancel(t.Context(), bridge.Caller{}, askThrough(t, g).ID); err != nil {
				t.Fatal(err)
			}
			if next := askThrough(t, g); !next.Asks() {
				t.Errorf("the next prompt is %s: %s", next.State, next.Cause)
			}
		})
	}
}

func TestATokenThatTheAgentEchoesIsMasked(t *testing.T) {
	g := declare(t, bindings()[0], func(_ context.Context, task *a2asrv.ExecutorContext, emit func(sdk.Event)) {
		emit(status(task, sdk.TaskStateFailed, token+" has expired"))
	})
	if cause := askThrough(t, g).Cause; !strings.HasSuffix(cause, ": [token_file] has expired") {
		t.Errorf("the cause is %q", cause)
	}
}
