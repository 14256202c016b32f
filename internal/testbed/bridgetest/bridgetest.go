// Package bridgetest is a real gateway with a scripted peer, for the tests of its shims.
package bridgetest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/hub/store"
)

// Actor names the scripted peer. Each word of its prompt's first part is a step:
//
//	think   think the Thought
//	tool    make the Tool call, and finish it with the output "ok"
//	permit  ask permission for the Tool call, and say "true" or "false"
//	ask     end the turn with a question
//	fail    fail with the cause "out of order"
//	hang    wait to be stopped
//	flood   say Flood
//	dir     say its folder
//	model   say its model
//	chain   say the chain of calls
//	recall  say the first parts of the context's earlier prompts
//
// It says any other word, and then repeats the other parts. Each turn uses 3 tokens
// in and 4 out.
const Actor = "actor"

// Thought is what the actor thinks.
const Thought = " hm,\n<so> \"é\" "

// Tool returns the call that the actor makes.
func Tool() bridge.ToolCall {
	return bridge.ToolCall{
		ID: "t1", Title: "Edit a.go", Kind: bridge.ToolEdit, Status: bridge.ToolRunning,
		Paths: []string{"/shop/a.go"}, Input: json.RawMessage(`{"path":"a.go"}`),
	}
}

// Flood returns a reply of 10 MB, which is more than clients take in one message.
func Flood() string { return strings.Repeat("語 0123456\n", 900_000) }

// New returns a gateway on a database of its own, and the one folder in which its
// actor works for remote callers.
func New(tb testing.TB, cfg bridge.Config) (g *bridge.Gateway, dir string) {
	tb.Helper()
	dir = Dir(tb)
	return On(tb, Store(tb), dir, cfg), dir
}

// Store returns an empty database.
func Store(tb testing.TB) *store.Store {
	tb.Helper()
	db, err := store.Open(tb.Context(), filepath.Join(tb.TempDir(), "huddle.db"))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { db.Close() })
	return db
}

// Dir returns an empty folder, with links resolved.
func Dir(tb testing.TB) string {
	tb.Helper()
	dir, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	return dir
}

// On is [New], with a given database and folder.
func On(tb testing.TB, db *store.Store, dir string, cfg bridge.Config) *bridge.Gateway {
	tb.Helper()
	g, err := bridge.New(tb.Context(), db, cfg)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(g.Close)
	err = g.Add(
		bridge.Spec{
			Name:       Actor,
			Kind:       "script",
			Peer:       actor{},
			Process:    true,
			Dirs:       []string{dir},
			Env:        []string{"KEY=secret"},
			Preference: 1,
		},
	)
	if err != nil {
		tb.Fatal(err)
	}
	return g
}

// Peer returns the [Actor], for a spec of the test's own.
func Peer() bridge.Peer { return actor{} }

type actor struct {
	opts   bridge.Options
	memory string
}

func (actor) Open(_ context.Context, opts bridge.Options) (bridge.Conversation, error) {
	return &actor{opts, opts.Resume}, nil
}

func (a *actor) Token() string { return a.memory }

func (*actor) Close() error { return nil }

func (a *actor) Prompt(ctx context.Context, prompt []bridge.Part, out bridge.Listener) (bridge.Result, error) {
	result := bridge.Result{Usage: bridge.Usage{InputTokens: new(int64(3)), OutputTokens: new(int64(4))}}
	say := func(text string) { out.Update(bridge.Update{Reply: &bridge.Part{Text: text}}) }
	for word := range strings.FieldsSeq(prompt[0].Text) {
		switch word {
		case "think":
			out.Update(bridge.Update{Thought: Thought})
		case "tool":
			out.Update(bridge.Update{Tool: new(Tool())})
			out.Update(bridge.Update{Tool: &bridge.ToolCall{ID: Tool().ID, Status: bridge.ToolDone, Output: "ok"}})
		case "permit":
			say(fmt.Sprint(out.Permit(ctx, bridge.Permission{Tool: Tool(), Reason: "it is outside"})))
		case "ask":
			result.NeedsInput = true
		case "fail":
			return result, errors.New("out of order")
		case "hang":
			<-ctx.Done()
			return result, ctx.Err()
		case "flood":
			say(Flood())
		case "dir":
			say(a.opts.Dir)
		case "model":
			say("model:" + a.opts.Model)
		case "chain":
			chain, _ := bridge.Lookup(a.opts.Env, bridge.ChainVariable)
			say(chain)
		case "recall":
			say(a.memory)
		default:
			say(word)
		}
	}
	for _, part := range prompt[1:] {
		out.Update(bridge.Update{Reply: &part})
	}
	a.memory += prompt[0].Text
	return result, nil
}
