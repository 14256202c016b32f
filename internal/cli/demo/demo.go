// Package demo shows Huddle at work on a throw-away machine: a story that scripted
// agents play against a real hub, and then a sandbox for the visitor.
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

	"huddle/internal/cli/demo/reviewer"
	"huddle/internal/cli/demo/sandbox"
	"huddle/internal/cli/demo/stage"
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
	return perform(ctx, opts, func(ctx context.Context, s *stage.Stage, n *narrator) error {
		if err := tell(ctx, s, n); err != nil {
			return err
		}
		n.heading("Every expected alert and verdict arrived.")
		return nil
	})
}

// Run plays the story, and serves the sandbox until ctx ends, which is no error.
func Run(ctx context.Context, opts Options) error {
	err := perform(ctx, opts, func(ctx context.Context, s *stage.Stage, n *narrator) error {
		link, err := s.Dashboard(ctx)
		if err != nil {
			return err
		}
		n.link("To watch on the dashboard too, open this link. It works once.", link)
		if n.Paced {
			n.line("")
			n.block("", "", 0, faint, "The story takes about a minute, and then it is your turn. --fast skips the pauses.")
		}
		if err := tell(ctx, s, n); err != nil {
			return err
		}
		return host(ctx, s, n, opts)
	})
	if err != nil && !errors.Is(err, errInterrupted) {
		return err
	}
	n := &narrator{Screen: opts.Screen, fail: func(error) {}} // all is done, and the terminal may have closed
	n.heading("The demo's hub has stopped, and its folder is gone.")
	n.prose("To give your own agents the same, run these in your repository:")
	n.line("")
	for _, step := range sandbox.NextSteps() {
		n.row(step.Command, 20, step.Does)
	}
	return nil
}

var errInterrupted = errors.New("the demo was interrupted")

// perform sets the stage for a show, and leaves nothing of it, however that ends.
func perform(ctx context.Context, opts Options, show func(context.Context, *stage.Stage, *narrator) error) (err error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// Once it has been stopped, what fails says nothing of the reason.
	explain := func(err error) error {
		if ctx.Err() != nil {
			return errInterrupted
		}
		return cmp.Or(context.Cause(running), err)
	}
	n := &narrator{Screen: opts.Screen, fail: stop}
	n.block("", "", 0, bold, "Huddle demo")
	n.prose("Four agents work on a small shop. They are scripted: no model plays them. The hub, the hooks and git are real, " +
		"and what stands behind a bar (│) is what Huddle gave the agent, word for word.")

	peer, err := serve(running, reviewer.Handler)
	if err != nil {
		return explain(err)
	}
	defer peer.close()
	files, _ := fs.Sub(shop, "shop") // the name is valid
	s, err := stage.New(running, stage.Options{
		Program: opts.Program, Name: "shop", Team: "scripted-demo", Files: files, Config: fmt.Sprintf(hubConfig, peer.url, stage.Patience),
	})
	if err != nil {
		return explain(err)
	}
	n.line("")
	n.block("", "", 0, faint, "It all happens in "+s.Root+", which is removed at the end. Nothing of yours is changed.")
	err = explain(show(running, s, n))
	return cmp.Or(s.Close(ctx), err) // to have left something behind is the worse news
}

const hubConfig = `default_peer = "reviewer"

[peers.reviewer]
kind = "a2a"
url = %q
description = "A script that checks refunds"
asks_first = true
timeout = "%v"
`

// host serves the sandbox until ctx ends.
func host(ctx context.Context, s *stage.Stage, n *narrator, opts Options) error {
	n.heading("Your turn")
	brain, about := findModel(opts.Model)
	if brain != nil {
		defer brain.Client.Close()
	}
	box, err := sandbox.New(ctx, s, brain)
	if err != nil {
		return err
	}
	page, err := serve(ctx, func(string) http.Handler { return box.Handler() })
	if err != nil {
		return err
	}
	defer page.close()
	dashboard, err := s.Dashboard(ctx)
	if err != nil {
		return err
	}
	n.prose("Two more agents have joined the shop. Type as either, and see Huddle's alerts arrive in its reply. " + about)
	n.link("The sandbox:", page.url+box.Path())
	n.link("The dashboard, with a new link that works once:", dashboard)
	n.line("")
	if opts.Browse != nil {
		if err := opts.Browse(page.url + box.Path()); err != nil {
			n.prose(fmt.Sprintf("Open the sandbox yourself: no browser was started (%v).", err))
		}
	}
	n.prose("Ctrl-C ends the demo.")
	n.linger(ctx)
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
	if m.Env != "" && os.Getenv(m.Env) == "" { // the client's own words for this are for a hub
		return unusable(fmt.Errorf("%s is not set here", m.Env))
	}
	client, err := intermediary.Connect(m)
	if err == nil {
		err = client.Ready()
	}
	if err != nil {
		return unusable(err)
	}
	return &sandbox.Model{Client: client, MaxTokens: m.MaxOutputTokens, Timeout: cmp.Or(m.Timeout.Duration, intermediary.DefaultTimeout)},
		fmt.Sprintf("They are driven by %s, from your model settings: what you type there goes to %s, at your cost. --no-model prevents that.", m.Name, m.URL)
}
