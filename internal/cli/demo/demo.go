// Package demo shows Huddle at work in a temporary environment. Scripted agents first play
// a story against a real hub, and then the user gets a sandbox to try.
//
// Only its command imports it, and the product knows nothing of it.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"

	"huddle/internal/cli/demo/env"
	"huddle/internal/cli/demo/reviewer"
	"huddle/internal/cli/demo/sandbox"
	"huddle/internal/config"
	"huddle/internal/hub/intermediary"
)

// Options say how to run the demo.
type Options struct {
	Screen

	Program string // the huddle binary

	// Model returns the user's model settings, for the sandbox. Nil means that none is used.
	Model func() (config.Model, error)

	// Browse opens the sandbox's link. Nil means that it is only printed.
	Browse func(url string) error
}

// Check plays the story, and fails if Huddle does not say all that it should.
func Check(ctx context.Context, opts Options) error {
	return withEnv(ctx, opts, func(ctx context.Context, e *env.Env, n *narrator) error {
		if err := playStory(ctx, e, n); err != nil {
			return err
		}
		n.heading("Every expected alert and verdict arrived.")
		return nil
	})
}

// Run plays the story, and serves the sandbox until ctx ends, which is no error.
func Run(ctx context.Context, opts Options) error {
	err := withEnv(ctx, opts, func(ctx context.Context, e *env.Env, n *narrator) error {
		link, err := e.Dashboard(ctx)
		if err != nil {
			return err
		}
		n.link("To watch on the dashboard too, open this link. It works once.", link)
		if n.Paced {
			n.line("")
			n.footnote("The story takes about a minute, and then it is your turn. --fast skips the pauses.")
		}
		if err := playStory(ctx, e, n); err != nil {
			return err
		}
		return serveSandbox(ctx, e, n, opts)
	})
	if err != nil && !errors.Is(err, errInterrupted) {
		return err
	}
	n := &narrator{Screen: opts.Screen, fail: func(error) {}} // all is done, and the terminal may have closed
	n.heading("The demo's hub has stopped, and its folder is gone.")
	n.prose("To give your own agents the same, run these in your repository:")
	n.line("")
	const commandWidth = 20
	for _, step := range sandbox.NextSteps() {
		n.row(step.Command, commandWidth, step.Does)
	}
	return nil
}

var errInterrupted = errors.New("the demo was interrupted")

// A demoFunc is the part of the demo that runs once the environment is ready.
type demoFunc func(context.Context, *env.Env, *narrator) error

// withEnv sets up the environment, calls run, and removes the environment however run ends.
func withEnv(ctx context.Context, opts Options, run demoFunc) (err error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// Once the demo has been stopped, the error of whatever then fails hides the real cause.
	explain := func(err error) error {
		if ctx.Err() != nil {
			return errInterrupted
		}
		return cmp.Or(context.Cause(running), err)
	}
	n := &narrator{Screen: opts.Screen, fail: stop}
	n.block("", "", 0, bold, "Huddle demo")
	n.prose("Four agents work on a small shop. They are scripted: no model plays them. " +
		"The hub, the hooks and git are real, " +
		"and what stands behind a bar (│) is what Huddle gave the agent, word for word.")

	peer, err := serve(running, reviewer.Handler)
	if err != nil {
		return explain(err)
	}
	defer peer.close()
	files, _ := fs.Sub(shop, "shop") // the name is valid
	e, err := env.New(running, env.Options{
		Program: opts.Program,
		Name:    "shop",
		Team:    "scripted-demo",
		Files:   files,
		Config:  fmt.Sprintf(hubConfig, peer.url, env.Timeout),
	})
	if err != nil {
		return explain(err)
	}
	n.line("")
	n.footnote("It all happens in " + e.Root + ", which is removed at the end. Nothing of yours is changed.")
	err = explain(run(running, e, n))
	return cmp.Or(e.Close(ctx), err) // a failure to clean up matters more
}

const hubConfig = `default_peer = "reviewer"

[peers.reviewer]
kind = "a2a"
url = %q
description = "A script that checks refunds"
asks_first = true
timeout = "%v"
`

// serveSandbox serves the sandbox until ctx ends.
func serveSandbox(ctx context.Context, e *env.Env, n *narrator, opts Options) error {
	n.heading("Your turn")
	model, about := findModel(opts.Model)
	if model != nil {
		defer model.Client.Close()
	}
	box, err := sandbox.New(ctx, e, model)
	if err != nil {
		return err
	}
	page, err := serve(ctx, func(string) http.Handler { return box.Handler() })
	if err != nil {
		return err
	}
	defer page.close()
	dashboard, err := e.Dashboard(ctx)
	if err != nil {
		return err
	}
	n.prose(
		"Two more agents have joined the shop. Type as either, and see Huddle's alerts arrive in its reply. " + about,
	)
	n.link("The sandbox:", page.url+box.Path())
	n.link("The dashboard, with a new link that works once:", dashboard)
	n.line("")
	if opts.Browse != nil {
		if err := opts.Browse(page.url + box.Path()); err != nil {
			n.prose(fmt.Sprintf("Open the sandbox yourself: no browser was started (%v).", err))
		}
	}
	n.prose("Ctrl-C ends the demo.")
	n.waitForEnd(ctx)
	return nil
}

// findModel returns the user's model if there is one that can be used, and what to tell them.
func findModel(settings func() (config.Model, error)) (*sandbox.Model, string) {
	const none = "what you type becomes a tool call by simple rules."
	unusable := func(err error) (*sandbox.Model, string) {
		return nil, fmt.Sprintf("Your model cannot be used (%v), so %s", err, none)
	}
	if settings == nil {
		return nil, "No model is used, so " + none
	}
	m, err := settings()
	if err != nil {
		return unusable(err)
	}
	if !m.On() {
		return nil, "You have no model configured, so " + none
	}
	if m.Env != "" && os.Getenv(m.Env) == "" { // the client's own error for this is worded for a hub
		return unusable(fmt.Errorf("%s is not set here", m.Env))
	}
	client, err := intermediary.Connect(m)
	if err == nil {
		err = client.Ready()
	}
	if err != nil {
		return unusable(err)
	}
	model := &sandbox.Model{
		Client:    client,
		MaxTokens: m.MaxOutputTokens,
		Timeout:   cmp.Or(m.Timeout.Duration, intermediary.DefaultTimeout),
	}
	return model, fmt.Sprintf(
		"They are driven by %s, from your model settings: what you type there goes to %s, at your cost. "+
			"--no-model prevents that.",
		m.Name, m.URL)
}
