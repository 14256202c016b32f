package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"huddle/internal/cli/demo/env"
	"huddle/internal/sleep"
)

// A player runs the story once. After its first failure every step does nothing, so that the scenes
// need no error handling.
type player struct {
	*narrator
	ctx context.Context
	env *env.Env
	err error

	alice, bob, carol, dave *actor
}

// playStory plays every scene. It fails at the first thing that Huddle should have said and did not.
func playStory(ctx context.Context, e *env.Env, n *narrator) error {
	p := &player{narrator: n, ctx: ctx, env: e}
	all := scenes()
	for i, scene := range all {
		p.pause(ctx)
		if ctx.Err() != nil {
			break
		}
		p.heading(fmt.Sprintf("%d/%d  %s", i+1, len(all), scene.title))
		p.prose(scene.setting)
		p.line("")
		scene.run(p)
		if p.err != nil {
			return fmt.Errorf("scene %d (%s): %w", i+1, scene.title, p.err)
		}
	}
	p.pause(ctx)
	return ctx.Err()
}

// personRuns runs a huddle command as the person would, and returns what it printed. It must succeed.
func (p *player) personRuns(args ...string) (printed string) {
	if p.err == nil {
		p.pause(p.ctx)
		p.row("you", gutter, "run "+env.CommandLine("huddle", args...))
		printed, p.err = p.env.Huddle(p.ctx, args...)
	}
	return printed
}

// An actor is an agent whose steps are narrated.
type actor struct {
	*player
	agent  *env.Agent
	last   env.Reply // to its latest step
	alerts []string  // the alerts that it has had and that no expectation has matched yet
}

// newActor returns an actor in a new worktree or, with no branch, in the main checkout.
func (p *player) newActor(opts env.AgentOptions, branch string) *actor {
	opts.Dir = p.env.Repo
	if branch != "" && p.err == nil {
		opts.Dir, p.err = p.env.Worktree(p.ctx, branch)
	}
	return &actor{player: p, agent: p.env.NewAgent(opts)}
}

// step prints what the actor does, unless what is "". Then it calls do, and prints each alert in the
// reply.
func (a *actor) step(what string, do func(context.Context) (env.Reply, error)) *actor {
	if a.err != nil {
		return a
	}
	if what != "" {
		a.pause(a.ctx)
		a.row(a.agent.Name, gutter, what)
	}
	a.last, a.err = do(a.ctx)
	for _, alert := range a.last.Alerts {
		a.quote(env.Kind(alert), alert)
	}
	a.alerts = append(a.alerts, a.last.Alerts...)
	return a
}

func (a *actor) isAsked(prompt string) {
	a.step(fmt.Sprintf("is asked: %q", prompt), func(ctx context.Context) (env.Reply, error) {
		return a.agent.Begin(ctx, prompt)
	})
}

func (a *actor) reads(path string) *actor {
	return a.step("reads "+path, func(ctx context.Context) (env.Reply, error) { return a.agent.Read(ctx, path) })
}

func (a *actor) edits(path, old, line string) *actor {
	what := fmt.Sprintf("edits %s: %s", path, strings.TrimSpace(line))
	return a.step(what, func(ctx context.Context) (env.Reply, error) { return a.agent.Edit(ctx, path, old, line) })
}

func (a *actor) calls(tool string, args env.Arguments, summary string) {
	a.step("calls "+tool+": "+summary, func(ctx context.Context) (env.Reply, error) {
		return a.agent.Call(ctx, env.NewCall(tool, args))
	})
}

func (a *actor) shares(note string, about ...string) {
	a.calls("share_context", env.Arguments{Content: note, About: about}, fmt.Sprintf("%q", note))
}

func (a *actor) runsGit(what string, args ...string) {
	a.step(what, func(ctx context.Context) (env.Reply, error) { return a.agent.Git(ctx, args...) })
}

// showAnswer prints the answer to the latest step, in the colour of a kind of alert.
func (a *actor) showAnswer(kind string) *actor {
	if a.err == nil {
		a.quote(kind, a.last.Answer)
	}
	return a
}

// lostTicket reports whether the actor was refused a ticket. In a paced story the user may have taken
// it first, on the dashboard. Otherwise the refusal fails the story.
func (a *actor) lostTicket() bool {
	if a.err != nil || a.last.Error == "" {
		return false
	}
	a.quote("ticket", a.last.Error)
	a.require(a.Paced, "%s was refused a [ticket]: %s", a.agent.Name, a.last.Error)
	a.remark("You got there first, on the dashboard. The story goes on.")
	return true
}

func (a *actor) remark(text string) {
	if a.err == nil {
		a.aside(text)
	}
}

func (a *actor) require(ok bool, format string, args ...any) {
	if !ok && a.err == nil {
		a.err = fmt.Errorf(format, args...)
	}
}

// find returns the index of an unmatched alert of this kind that contains mention, or -1.
func (a *actor) find(kind, mention string) int {
	return slices.IndexFunc(a.alerts, func(alert string) bool {
		return env.Kind(alert) == kind && strings.Contains(alert, mention)
	})
}

// expectAlert fails the story unless the actor has had such an alert by now.
func (a *actor) expectAlert(kind, mention string) {
	i := a.find(kind, mention)
	if i >= 0 {
		a.alerts = slices.Delete(a.alerts, i, i+1)
	}
	a.require(i >= 0, "%s should have had a [%s] alert that mentions %s, and did not", a.agent.Name, kind, mention)
}

// readsUntil reads a file again and again until the alert comes. It is for alerts that wait for the
// hub's next look at git.
func (a *actor) readsUntil(path, kind, mention string) {
	a.reads(path)
	const pollInterval = 50 * time.Millisecond
	deadline := time.Now().Add(env.Timeout)
	for a.err == nil && a.find(kind, mention) < 0 && time.Now().Before(deadline) {
		sleep.For(a.ctx, pollInterval)
		a.step("", func(ctx context.Context) (env.Reply, error) { return a.agent.Read(ctx, path) })
	}
	a.expectAlert(kind, mention)
}

// verifies has the reviewer judge a file, and requires a verdict.
func (a *actor) verifies(path, criterion, want string) {
	args := []string{"verify", "--criteria", criterion, path}
	a.step("runs "+env.CommandLine("huddle", args...), func(ctx context.Context) (env.Reply, error) {
		return a.agent.Huddle(ctx, args...)
	})
	first, _, _ := strings.Cut(a.last.Answer, "\n")
	verdict := strings.TrimPrefix(first, "Verdict: ")
	a.showAnswer(verdict).require(verdict == want, "the verdict should have been %s, and was %q", want, verdict)
}
